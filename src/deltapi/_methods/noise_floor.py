"""The noise floor: the error that no model of these inputs can get below."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from deltapi import _plots
from deltapi._data.limits import MIN_ROWS, check_limit
from deltapi._data.prepare import prepare
from deltapi._kernels.threads import serial_blas
from deltapi._methods.contrasts import Contrasts, Squares
from deltapi._methods.memory import noise_memory
from deltapi._methods.nonlinearity import curvature_p_value
from deltapi._methods.serial import unsorted
from deltapi._papers.linear import LinearFit
from deltapi._results import Result

MAX_INPUTS = 100
_TRIAL_ROWS = 1_000  # contrasts that choose the degree and draw the curve
_ALL_ROWS = 16_000  # up to here every row gets a contrast; in long tables, one in six
_WIDEST_GAP = 0.33  # between nearest neighbours, over the gap between any two rows
_MOST_BIAS = 0.25  # as a share of the variance
_ROUNDING = 1e-10  # a smaller share of the variance is no noise at all
_LEVEL = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class NoiseFloor(Result):
    """The standard deviation of what the inputs cannot explain, in the units of y."""

    sigma: float
    interval: tuple[float, float]  # 95%; from 0 where the floor is not resolved
    fraction: float  # sigma over the standard deviation of y
    linear_sigma: float
    nonlinear: bool  # whether the mean of y is nonlinear in the inputs, at the 1% level
    nonlinear_p_value: float
    resolved: bool  # if not, the rows are too sparse and sigma is only an upper bound
    curve: pd.DataFrame  # sigma and its standard error, by the number of rows used
    degree: int  # of the local polynomials that were cancelled
    rows: int
    excluded: int  # rows this many steps apart or fewer were not taken as neighbours
    skipped: list[Hashable]
    notes: list[str]  # all that was dropped or reinterpreted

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
        shape = "The dependence is nonlinear" if self.nonlinear else "No nonlinearity shows"
        return f"{floor} {shape}: a linear model leaves {self.linear_sigma:.3g}."

    def to_frame(self) -> pd.DataFrame:
        return self.curve

    def plot(self, ax: Any = None) -> Any:
        """The estimate against the rows used. While it still falls, more data would lower it."""
        return _plots.noise_curve(self, ax)


@serial_blas()
def noise_floor(X: Any, y: Any, *, exclude: int | None = None) -> NoiseFloor:
    """Estimate σ in y = F(X) + noise without fitting F, and test whether F is nonlinear.

    Each row is set against its neighbours with weights that depend on X alone and cancel any
    local polynomial, so what remains is noise. What is not cancelled can only add, so sparse data
    give an upper bound. Where the noise varies from row to row, σ² is its mean variance, and
    reads low if the noisiest rows are also the most isolated.

    Args:
        exclude: never take rows this many time steps apart, or fewer, as neighbours. By default,
            as many as the noise stays correlated for, which is none for most data.
    """
    whole = prepare(X, y, exclude=exclude)
    whole = whole if exclude else unsorted(whole)
    table = whole.columns(whole.usable or [0])
    check_limit("inputs for the noise floor", len(table.x), MAX_INPUTS)
    contrasts = Contrasts(table, noise_memory(table, exclude))
    degree, trial = contrasts.best_degree(contrasts.centres(_TRIAL_ROWS))
    rows = contrasts.centres(max(_ALL_ROWS, table.n // 6))
    squares = contrasts.squares(rows, degree) if len(rows) > len(trial.rows) else trial
    variance, error = max(squares.values.mean(), 1e-300), squares.error()

    # The same contrasts with fewer rows to draw on show how fast the bias shrinks.
    rises = {1: (0.0, 0.0)}
    for factor, sparser in contrasts.with_fewer_rows(trial.rows, degree).items():
        rise = sparser.values - trial.values
        rises[factor] = rise.mean(), sparser.error(rise) + 1e-100
    least_bias, most_bias = _bias(rises, len(table.x), degree)
    settled = least_bias < _MOST_BIAS * variance and most_bias < 3 * variance
    dense = settled and contrasts.gap(trial.rows) < _WIDEST_GAP

    linear = LinearFit.on_all(table)
    freedom = table.n - len(linear.basis)
    linear_squares = linear.residual**2 * table.n / max(freedom, 1)
    # A plane is one of the models, so the floor cannot lie above what it leaves.
    ceiling = max(linear_squares.mean(), 1e-300) if freedom >= MIN_ROWS else np.inf
    sigmas = np.sqrt(np.clip([variance + rise for rise, _ in rises.values()], 1e-300, ceiling))
    errors = np.hypot(error, [rise_error for _, rise_error in rises.values()]) / (2 * variance)

    # A sample of squares errs low more often than high, and then understates its own error too.
    doubt, variance = error / variance, min(variance, ceiling)
    exact = variance < _ROUNDING
    unbiased = max(variance - most_bias, variance / 4) if dense and not exact else 0.0
    low = unbiased * np.exp(-2 * doubt)
    high = variance * np.exp(2 * doubt + 4 * doubt**2)

    p_value = min(1.0, 2 * curvature_p_value(table), 2 * _below(squares, linear_squares[rows]))

    unit = table.target.spread
    curve = {"sigma": unit * sigmas, "error": unit * sigmas * errors}
    return NoiseFloor(
        sigma=float(unit * variance**0.5),
        interval=(float(unit * low**0.5), float(unit * high**0.5)),
        fraction=float(variance**0.5),
        linear_sigma=float(unit * linear_squares.mean() ** 0.5),
        nonlinear=bool(p_value < _LEVEL),
        nonlinear_p_value=float(p_value),
        resolved=bool(exact or dense),
        curve=pd.DataFrame(curve, pd.Index([table.n // f for f in rises], name="rows"))[::-1],
        degree=degree,
        rows=table.n,
        excluded=contrasts.memory.window,
        skipped=whole.skipped,
        notes=whole.notes,
    )


def _bias(rises: dict[int, tuple[float, float]], inputs: int, degree: int) -> tuple[float, float]:
    """The least and the most bias in the variance that fit its rise as rows are taken away.

    Bias falls as a power of the rows: slowly across a jump in F, and fast where F is smooth.
    """
    if len(rises) == 1:
        return np.inf, np.inf
    factors, (rise, error) = np.array(list(rises)[1:]), np.array(list(rises.values())[1:]).T
    rates = np.geomspace(1, 2 * (degree + 1), 12)[:, None] / inputs
    shapes, rise = (factors**rates - 1) / error, rise / error
    bias = np.maximum(shapes @ rise / (shapes**2).sum(axis=1), 0)
    misfit = ((rise - bias[:, None] * shapes) ** 2).sum(axis=1)
    plausible = misfit < misfit.min() + 2.7  # a 90% range
    doubt = 1 / np.sqrt((shapes**2).sum(axis=1))
    return bias[plausible].min(), np.minimum(bias + doubt, 2 * bias)[plausible].max()


def _below(squares: Squares, linear_squares: np.ndarray) -> float:
    """The p-value for a floor well under the linear residual, which catches curves of any shape."""
    if linear_squares.mean() < _ROUNDING:
        return 1.0
    # Capping only lowers the linear side, and stops a few huge residuals from hiding the rest.
    capped = np.minimum(linear_squares, 20 * squares.values.mean() + np.median(linear_squares))
    gain = 0.85 * capped - squares.values
    return float(ndtr(-gain.mean() / max(squares.error(gain), 1e-300)))
