"""The public δ-test: the paper's, with a Theiler window that is measured from the data."""

from typing import Any

from deltapi._data.limits import check_limit
from deltapi._data.prepare import prepare
from deltapi._kernels.threads import serial_blas
from deltapi._methods.sorting import unsorted
from deltapi._methods.theiler import theiler
from deltapi._papers.delta import DeltaTest, measure

MAX_INPUTS = 100
MAX_EXACT_ROWS = 1_000_000


@serial_blas()
def delta_test(
    X: Any, y: Any, *, exclude: int | None = None, exact: bool = False, limit: str = "bound"
) -> DeltaTest:
    """Measure how y depends on each column of X, given the columns before it.

    If y is a continuous function of the inputs plus noise, rows with close inputs differ only
    by that noise (Peterson, "Determining dependency structures and estimating nonlinear
    regression errors without doing regression"). Where no close rows exist, the noise reads high.
    Where the noise varies, it is that of the crowded rows: low flows, say, and not floods.

    Args:
        exclude: leave out pairs this many time steps apart or fewer. By default, as many as
            the residuals stay correlated for, which is none for most data.
        exact: count every pair, at a cost of N². Otherwise long tables have their many distant
            pairs sampled.
        limit: how δ → 0 is taken for each ε. "bound" takes the δ with the highest lower confidence
            bound. "maximum" is the paper's rule: the highest P(ε|δ) from δ = 10⁻⁴ up, among bins of
            five pairs or more. It scatters more, and reads noise low.
    """
    whole = prepare(X, y, exclude=exclude)
    whole = whole if exclude else unsorted(whole)
    table = whole.columns(whole.usable or [0])
    check_limit("inputs for the δ-test", len(table.x), MAX_INPUTS)
    if exact:
        check_limit("rows for exact counting", table.n, MAX_EXACT_ROWS)
    return measure(whole, theiler(table, exclude).window, exact, limit)
