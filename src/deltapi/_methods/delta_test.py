"""The public δ-test: the paper's, with a Theiler window that is measured from the data."""

from deltapi._data.containers import Data
from deltapi._data.limits import check_limit
from deltapi._data.prepare import prepare
from deltapi._kernels.threads import serial_blas
from deltapi._methods.sorting import unsorted
from deltapi._methods.theiler import theiler
from deltapi._papers.delta import DeltaTest, measure
from deltapi._progress import watched

MAX_INPUTS = 100
MAX_EXACT_ROWS = 1_000_000


@watched("delta_test")
@serial_blas()
def delta_test(
    X: Data, y: Data, *, exclude: int | None = None, exact: bool = False, limit: str = "bound"
) -> DeltaTest:
    """Measure how y depends on each column of X, given the columns before it.

    If y is a continuous function of the inputs plus noise, rows with close inputs differ only by
    that noise. The test counts P(ε|δ), the share of pairs with inputs within δ whose targets lie
    within ε, and takes δ → 0. Where no close rows exist, the noise reads high. Where the noise
    varies, it is that of the crowded rows: low flows, say, and not floods.

    Parameters
    ----------
    X : table
        The inputs, a column for each: numbers, text or dates. A pandas index is the clock. Put the
        likeliest first.
    y : column
        The target.
    exclude : int, optional
        Rows this many time steps apart, or fewer, are never neighbours (the Theiler window). By
        default, as many as the noise stays correlated for, which is none for most data.
    exact : bool
        Count every pair, at a cost of N². Otherwise long tables have their many distant pairs
        sampled.
    limit : {"bound", "maximum"}
        How δ → 0 is taken for each ε. "bound" takes the δ with the highest lower confidence bound.
        "maximum" is the paper's rule: the highest P(ε|δ) from δ = 10⁻⁴ up, among bins of five pairs
        or more. It scatters more, and reads noise low.

    Returns
    -------
    DeltaTest

    References
    ----------
    Peterson, "Determining dependency structures and estimating nonlinear regression errors without
    doing regression", eqs. 2 to 9.

    Examples
    --------
    >>> X, y = deltapi.embed(deltapi.systems.logistic(), lags=3)
    >>> deltapi.delta_test(X, y).dependability.abs().round(2).tolist()
    [1.0, 0.0, 0.0]
    """
    whole = prepare(X, y, exclude=exclude)
    whole = whole if exclude else unsorted(whole)
    table = whole.columns(whole.usable or [0])
    check_limit("inputs for the δ-test", len(table.x), MAX_INPUTS)
    if exact:
        check_limit("rows for exact counting", table.n, MAX_EXACT_ROWS)
    return measure(whole, theiler(table, exclude).window, exact, limit)
