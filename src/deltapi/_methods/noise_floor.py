"""The noise floor: the error that no model of these inputs can get below."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr

from deltapi import _plots
from deltapi._data.containers import Data
from deltapi._data.limits import MIN_ROWS, check_limit
from deltapi._data.prepare import prepare
from deltapi._data.table import Table
from deltapi._kernels.threads import serial_blas
from deltapi._methods.basis import Basis
from deltapi._methods.contrasts import Contrasts, Sample
from deltapi._methods.held_out import held_out_residuals
from deltapi._methods.independence import cycles_that_matter
from deltapi._methods.nonlinearity import curvature_p_value
from deltapi._methods.season import Cycle, Season, cycles, in_words, linear_fit, with_phases
from deltapi._methods.sieve import SAMPLE, Sieve, regressions, stretches
from deltapi._methods.sorting import unsorted
from deltapi._methods.theiler import theiler
from deltapi._papers.linear import LinearFit
from deltapi._progress import watched
from deltapi._results import Result

MAX_INPUTS = 100
LEVEL = 0.01  # of the tests for a season and for nonlinearity
WIDEST_GAP = 0.33  # between nearest neighbours, over the gap between any two rows
MOST_BIAS = 0.25  # as a share of the variance
_TRIAL_ROWS = 1_000  # contrasts that choose the degree and draw the curve
_ROUNDING = 1e-10  # a smaller share of the variance is no noise at all


@dataclass(frozen=True, repr=False, eq=False)
class NoiseFloor(Result):
    """The standard deviation of what the inputs cannot explain.

    Attributes
    ----------
    sigma : float
        In the units of y.
    interval : tuple of float
        At 95%. It starts at 0 where the floor is not resolved.
    fraction : float
        `sigma` over the standard deviation of y.
    linear_sigma : float
        What a linear fit leaves.
    nonlinear : bool
        Whether the mean of y is nonlinear in the inputs, at the 1% level.
    nonlinear_p_value : float
        Of that test.
    resolved : bool
        If not, the rows are too sparse and `sigma` is only an upper bound.
    curve : pandas.DataFrame
        `sigma` and its standard error, by the number of rows used. While it still falls, more data
        would lower it.
    degree : int
        Of the local polynomials that were cancelled.
    season : list of str
        The cycles that matter, and that count among the inputs.
    excluded : int
        The Theiler window that was used, in time steps.
    rows : int
        How many were used.
    skipped : list
        The columns that could not be used.
    notes : list of str
        All that was dropped or reinterpreted.

    Examples
    --------
    >>> X, y = deltapi.embed(deltapi.systems.tar2(2000), lags=2)
    >>> low, high = deltapi.noise_floor(X, y).interval
    >>> low < 1 < high
    True
    """

    sigma: float
    interval: tuple[float, float]
    fraction: float
    linear_sigma: float
    nonlinear: bool
    nonlinear_p_value: float
    resolved: bool
    curve: pd.DataFrame
    degree: int
    season: list[str]
    rows: int
    excluded: int
    skipped: list[Hashable]
    notes: list[str]

    @property
    def best_r2(self) -> float:
        """The highest R² that the floor allows; a lower bound on it if not `resolved`."""
        return max(0.0, 1 - self.fraction**2)

    def _findings(self) -> str:
        low, high = self.interval
        if self.resolved:
            floor = (
                f"The noise floor is {self.sigma:.3g} (95%: {low:.3g} to {high:.3g}), so no model"
            )
            floor += f" of these inputs can do much better than R² = {self.best_r2:.3f}."
        else:
            floor = f"The rows are too sparse to resolve the noise: {self.sigma:.3g} is an upper"
            floor += f" bound, and the best R² is {self.best_r2:.3f} or more."
        linear = f"a linear model leaves {self.linear_sigma:.3g}"
        if self.nonlinear:
            shape = f"The dependence is nonlinear: {linear}."
        elif self.sigma > 0.9 * self.linear_sigma or self.fraction**2 < _ROUNDING:
            shape = f"No nonlinearity shows: {linear}."
        else:
            shape = f"The rows are too few to tell whether it is nonlinear, though {linear}."
        if LEVEL / 4 < self.nonlinear_p_value < 4 * LEVEL:  # A few rows could tip it.
            shape += f" That is a close call, at p = {self.nonlinear_p_value:.2g}."
        season = f" The season counts as an input: {in_words(self.season)}." if self.season else ""
        return f"{floor} {shape}{season}"

    def to_frame(self) -> pd.DataFrame:
        return self.curve

    def plot(self, ax: Any = None) -> Any:
        """The estimate against the rows used. While it still falls, more data would lower it."""
        return _plots.noise_curve(self, ax)


@watched("noise_floor")
@serial_blas()
def noise_floor(
    X: Data, y: Data, *, exclude: int | None = None, season: Season = "auto"
) -> NoiseFloor:
    """Estimate σ in y = F(X) + noise, and test whether F is nonlinear.

    Each row is set against its neighbours with weights that cancel a local polynomial, so what
    remains is noise. What is not cancelled can only add, so sparse data give an upper bound. Where
    the noise varies from row to row, σ² is its mean variance.

    With e the residual of a linear fit and w those weights, σ² is the mean over rows i of (eᵢ − Σⱼ
    wᵢⱼ eⱼ)² / (1 + Σⱼ wᵢⱼ²).

    Parameters
    ----------
    X : table
        The inputs, a column for each: numbers, text or dates. A pandas index is the clock. Pass
        only those that matter: each idle one raises the estimate.
    y : column
        The target.
    exclude : int, optional
        Rows this many time steps apart, or fewer, are never neighbours (the Theiler window). By
        default, as many as the noise stays correlated for, which is none for most data.
    season : "auto", float, list of float or None
        As in `select`. A cycle that matters counts as one more input.

    Returns
    -------
    NoiseFloor

    References
    ----------
    Gasser, Sroka and Jennen-Steinmetz (1986), Biometrika 73, 625–633.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr(2000, noise=0.5)
    >>> floor = deltapi.noise_floor(X[["x1", "x2", "x3"]], y)
    >>> round(floor.sigma, 1), floor.nonlinear
    (0.5, True)
    """
    whole = prepare(X, y, exclude=exclude)
    whole = whole if exclude else unsorted(whole, season)
    table = whole.columns(whole.usable or [0])
    check_limit("inputs for the noise floor", len(table.x), MAX_INPUTS)
    some = table.rows(stretches(table.n))
    seasons = _seasons(some, cycles(table, season))
    linear, points = linear_fit(table, seasons), with_phases(table, seasons)
    dof = table.n - len(linear.basis)
    linear_variance = max(linear.residual @ linear.residual / max(dof, 1), 1e-300)

    estimate = _estimate(points, linear.residual, exclude)
    variance, low, error, rise, rise_error = estimate[:5]

    basis = Basis(some, seasons, trend=False)
    ceiling = linear_variance * _ceiling(basis, linear, dof) if dof >= MIN_ROWS else np.inf
    variances = np.minimum(variance * (1 + rise), ceiling)
    variance, exact = variances[1], variances[1] < _ROUNDING
    squares_dof = 2 / max(error, 1e-9) ** 2  # Satterthwaite's
    low, high = [min(low, variance), variance] / chdtri(squares_dof, [0.025, 0.975]) * squares_dof

    # A floor under the linear residual shows curves of any shape.
    below = ndtr(np.log(variance / linear_variance) / (error + 1e-9)) if dof >= MIN_ROWS else 1.0
    rows = stretches(table.n)
    curved = curvature_p_value(basis, linear.basis[:, rows], linear.residual[rows])
    p_value = min(1.0, 2 * curved, 2 * below) if linear_variance > _ROUNDING else 1.0

    unit = table.target.spread
    curve = pd.DataFrame({"sigma": unit * variances**0.5})
    curve["error"] = curve["sigma"] * np.hypot(error, rise_error / (1 + rise)) / 2
    return NoiseFloor(
        sigma=float(unit * variance**0.5),
        interval=(0.0 if exact else float(unit * low**0.5), float(unit * high**0.5)),
        fraction=float(variance**0.5),
        linear_sigma=float(unit * linear_variance**0.5),
        nonlinear=bool(p_value < LEVEL),
        nonlinear_p_value=float(p_value),
        resolved=bool(exact or estimate.dense),
        curve=curve.set_axis(pd.Index(table.n // rise.index, name="rows"))[::-1],
        degree=estimate.degree,
        season=[cycle.name for cycle in seasons],
        rows=table.n,
        excluded=estimate.window,
        skipped=whole.skipped,
        notes=whole.notes,
    )


class _Estimate(NamedTuple):
    variance: float
    low: float  # the variance less the most bias that may be left in it
    error: float  # its relative standard error
    rise: pd.Series  # as from `_rises`
    rise_error: pd.Series
    dense: bool  # whether the rows are close enough to resolve it
    degree: int
    window: int


def _estimate(points: Table, residual: np.ndarray, exclude: int | None) -> _Estimate:
    # Neighbours come from the same category wherever it has enough rows.
    apart = np.c_[[1 if scale.levels is None else 10 * scale.spread for scale in points.scales]]
    contrasts = Contrasts(points.x * apart, residual, points.time, theiler(points, exclude))
    trial = contrasts.sample(_TRIAL_ROWS)
    sample = contrasts.sample(int(np.clip(points.n // 8, SAMPLE, 4 * SAMPLE)))
    degree = contrasts.best_degree(trial)
    squares, overlap = contrasts.squares(sample.rows, degree)
    variance = max(sample.share @ squares, 1e-300)
    # A calm sample understates its own error, so that of so many fresh Gaussian rows is the least.
    error = max(sample.error(squares) / variance, (2 / len(contrasts.members)) ** 0.5)
    error *= overlap**0.5
    rise, rise_error = _rises(trial, contrasts.with_fewer_rows(trial.rows, degree))

    # Bias falls as a power of the rows: half as fast across a jump as where F has a slope.
    fewer, rate = rise.index[:3][-1], max(2, degree + 1) / len(points.x)
    bias = (rise[fewer] - rise_error[fewer]) / (fewer**rate - 1) if fewer > 1 else np.inf
    dense = bias < MOST_BIAS and contrasts.gap(trial.rows) < WIDEST_GAP
    low = (
        variance * np.clip(1 - (rise + rise_error)[fewer] / (fewer ** (rate / 2) - 1), 1 / 4, 1)
        if dense
        else 0.0
    )
    return _Estimate(variance, low, error, rise, rise_error, dense, degree, contrasts.window)


def _seasons(table: Table, offered: list[Cycle]) -> list[Cycle]:
    if not offered:
        return []
    basis = Basis(table, offered)
    return cycles_that_matter(basis, [regressions(basis, table.usable)[0].fit()], LEVEL)


def _rises(trial: Sample, squares: dict[int, np.ndarray]) -> tuple[pd.Series, pd.Series]:
    """By what share the mean square rises with so many times fewer rows, and its standard error."""
    mean = max(trial.share @ squares[1], _ROUNDING**2)
    changes = {factor: (values - squares[1]) / mean for factor, values in squares.items()}
    rise = pd.Series({factor: trial.share @ change for factor, change in changes.items()})
    return rise, pd.Series({factor: trial.error(change) for factor, change in changes.items()})


def _ceiling(basis: Basis, linear: LinearFit, dof: int) -> float:
    """No floor lies above a model's held-out error. That is given as a share of the linear one."""
    residuals = held_out_residuals(Sieve(basis, basis.table.usable), basis.table.y)
    plane = linear.residual[stretches(len(linear.residual))]
    return float(
        min(1, residuals @ residuals / max(plane @ plane, 1e-300) * dof / len(linear.residual))
    )
