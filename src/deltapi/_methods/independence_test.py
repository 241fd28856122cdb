"""Is this link real, and how much does it add? The public call and its result."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deltapi import _plots
from deltapi._data.containers import Data, aligned
from deltapi._data.prepare import prepare
from deltapi._kernels.threads import in_parallel, serial_blas
from deltapi._methods.basis import Basis
from deltapi._methods.contrasts import Sample
from deltapi._methods.held_out import FOLDS, held_out_residuals, variances
from deltapi._methods.independence import Tests, best, testable
from deltapi._methods.season import Season, cycles
from deltapi._methods.sieve import Sieve, regressions
from deltapi._methods.sorting import unsorted
from deltapi._progress import watched
from deltapi._results import Result, chance


@dataclass(frozen=True, repr=False, eq=False)
class IndependenceTest(Result):
    """Whether y depends on the candidates, beyond the given columns, the season and a trend.

    Attributes
    ----------
    p_value : float
        That it depends on none of them.
    gain : float
        What they add out of sample, as a share of the variance beyond season and trend.
    interval : tuple of float
        Of the gain, at 95%.
    candidates : list
        Their labels.
    rows : int
        How many were used.
    skipped : list
        The columns that could not be used.
    notes : list of str
        All that was dropped or reinterpreted.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> low, high = deltapi.independence_test(y, X.x3).interval
    >>> 0.5 < low < high < 1
    True
    """

    p_value: float
    gain: float
    interval: tuple[float, float]
    candidates: list[Hashable]
    rows: int
    skipped: list[Hashable]
    notes: list[str]

    def _findings(self) -> str:
        low, high = self.interval
        return (
            f"The test of {', '.join(map(str, self.candidates))} on {self.rows:,} rows gives "
            f"{chance(self.p_value)}. Out of sample, the gain is {self.gain:.1%} of the variance "
            f"beyond any season and trend (95%: {low:.1%} to {high:.1%})."
        )

    def to_frame(self) -> pd.DataFrame:
        names = ["p_value", "gain", "low", "high"]
        return pd.DataFrame([[self.p_value, self.gain, *self.interval]], columns=names)

    def plot(self, ax: Any = None) -> Any:
        """The gain and its interval."""
        return _plots.gain(self, ax)


@watched("independence_test")
@serial_blas()
def independence_test(
    y: Data, candidates: Data, *, given: Data | None = None, season: Season = "auto"
) -> IndependenceTest:
    """Test whether y depends on a column, or on any of a group, in its mean or its spread.

    It is the test of `select`, with the same allowance for the season, trends, autocorrelation and
    heteroscedasticity. A group is also tried as one sum, which finds many weak links together.

    Parameters
    ----------
    y : column
        Numbers, or class labels.
    candidates : column or table
        What is tested.
    given : column or table, optional
        What is already known, such as the past of y.
    season : "auto", float, list of float or None
        As in `select`.

    Returns
    -------
    IndependenceTest

    References
    ----------
    Shah and Peters (2020), Annals of Statistics 48, 1514–1538.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> [deltapi.independence_test(y, X[name], given=X.x3).p_value < 0.01 for name in ("x2", "x7")]
    [True, False]
    """
    target, *parts = aligned([y, candidates, *([] if given is None else [given])])
    frame, count = pd.concat(parts, axis=1), parts[0].shape[1]
    if not count:
        raise ValueError("there are no candidates")
    if frame.columns.has_duplicates:  # as when both are arrays
        frame.columns = [*parts[0], *(f"{label} (given)" for label in parts[-1])]
    table = testable(unsorted(prepare(frame, target, needed=frame.columns, classes=True), season))
    basis = Basis(table, cycles(table, season))
    tested = basis.ordered(j for j in table.usable if j < count)
    known = [j for j in table.usable if j >= count]
    gain, error = _gain(basis, known, tested)
    reach = float(stdtrit(FOLDS - 1, 0.975)) * error
    p_value = _p_value(basis, known, tested) if tested else 1.0
    # Two fits differ by luck too, so the interval leaves out 0 only if the test agrees.
    low = gain - reach if p_value < 0.05 else min(gain - reach, 0.0)
    return IndependenceTest(
        p_value=p_value,
        gain=gain,
        interval=(low, min(gain + reach, 1.0)),
        candidates=table.labels[:count],
        rows=table.n,
        skipped=table.skipped,
        notes=table.notes,
    )


def _p_value(basis: Basis, known: list[int], tested: list[int]) -> float:
    tests = Tests(regressions(basis, known), known, len(tested))
    if len(tested) == 1:
        return tests.of(*tested).p_value
    found = [tests.of(*tested), tests.pair(tested)]
    if len(tested) < basis.n / 3:
        found.append(tests.sum(tested))
    return min(1.0, 2 * best(found).p_value)  # Half of alpha goes to the sum.


def _gain(basis: Basis, known: list[int], tested: list[int]) -> tuple[float, float]:
    """The fall in held-out squared error, and its standard error."""

    def squares(columns: list[int]) -> np.ndarray:
        sieve = Sieve(basis, columns)
        errors = np.array([held_out_residuals(sieve, y) for y in basis.table.responses])
        return variances(basis.table) @ errors**2

    models = [[], known, known + tested] if known else [[], tested]
    errors = list(in_parallel(squares, models))
    calendar, before, after = errors[0], errors[-2], errors[-1]
    total, n = max(calendar.mean(), 1e-300), len(calendar)
    gain = float((before - after).mean() / total)
    rows = Sample(np.arange(n), np.full(n, 1 / n))
    return gain, rows.error((before - after - gain * calendar) / total)
