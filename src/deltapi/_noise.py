"""The noise floor: the error that no model of these inputs can get below."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from . import _plots
from ._kernels import local, tree
from ._kernels.threads import in_parallel, serial_blas
from ._linear import LinearFit
from ._memory import Memory, noise_memory
from ._neighbours import Neighbours
from ._nonlinearity import curvature_p_value
from ._prepare import MIN_ROWS, Table, check_limit, prepare
from ._results import Result
from ._serial import spectrum

MAX_INPUTS = 100
_MOST_TERMS = 130
_TRIAL_ROWS = 1_000  # contrasts that choose the degree and draw the curve
_ALL_ROWS = 16_000  # up to here every row gets a contrast; in long tables, one in six
_WIDEST_GAP = 0.33  # between nearest neighbours, over the gap between any two rows
_MOST_BIAS = 0.25  # as a share of the variance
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

    @property
    def best_r2(self) -> float:
        """The highest R² that the floor allows; a lower bound on it if not `resolved`."""
        return max(0.0, 1 - self.fraction**2)

    def summary(self) -> str:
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
    give an upper bound. Where the noise varies from row to row, σ² is its mean variance.

    Args:
        exclude: never take rows this many time steps apart, or fewer, as neighbours. By default,
            as many as the noise stays correlated for, which is none for most data.
    """
    whole = prepare(X, y, exclude=exclude)
    table = whole.columns(whole.usable or [0])
    check_limit("inputs for the noise floor", len(table.x), MAX_INPUTS)
    contrasts = _Contrasts(table, noise_memory(table, exclude))
    trial = contrasts.pool.some(_TRIAL_ROWS)
    degree, at_trial = contrasts.best_degree(trial)
    centres = contrasts.pool.some(max(_ALL_ROWS, table.n // 6))
    squares, shared = contrasts.squares(centres, degree) if len(centres) > len(trial) else at_trial
    variance, error = squares.mean(), contrasts.error(squares, shared, centres)

    # The same contrasts with fewer rows to draw on show how fast the bias shrinks.
    sparser = contrasts.with_fewer_rows(trial, degree)
    rises = {rows: more - at_trial[0] for rows, more in sparser.items()}
    bias = _bias(rises, table.n, min(2 * (degree + 1) / len(table.x), 1.0))
    exact = variance < 1e-10
    resolved = exact or (bias < _MOST_BIAS * variance and contrasts.gap(trial) < _WIDEST_GAP)
    margin = np.exp(1.96 * error / max(variance, 1e-300))
    low = max(variance - bias, 0) / margin if resolved and not exact else 0.0

    linear = LinearFit.on_all(table)
    linear_squares = linear.residual**2 * table.n / max(table.n - len(linear.basis), 1)
    gain = 0.9 * linear_squares[contrasts.pool.tree.rows[centres]] - squares
    below_linear = ndtr(-gain.mean() / max(contrasts.error(gain, shared, centres), 1e-12))
    p_value = min(1.0, 2 * min(curvature_p_value(table), below_linear))

    unit = table.target.spread
    points = {
        rows: (variance + rise.mean(), np.hypot(error, _plain_error(rise)))
        for rows, rise in rises.items()
    }
    curve = pd.DataFrame({**points, table.n: (variance, error)}, ["sigma", "error"]).T.sort_index()
    root = np.sqrt(curve["sigma"].clip(lower=1e-300))
    return NoiseFloor(
        sigma=float(unit * variance**0.5),
        interval=(float(unit * low**0.5), float(unit * (variance * margin) ** 0.5)),
        fraction=float(variance**0.5),
        linear_sigma=float(unit * linear_squares.mean() ** 0.5),
        nonlinear=bool(p_value < _LEVEL),
        nonlinear_p_value=float(p_value),
        resolved=bool(resolved),
        curve=unit
        * curve.assign(sigma=root, error=curve["error"] / (2 * root)).rename_axis("rows"),
        degree=degree,
        rows=table.n,
        excluded=contrasts.memory.window,
        skipped=whole.skipped,
    )


def _plain_error(values: np.ndarray) -> float:
    return float(values.std() / len(values) ** 0.5)


def _bias(rises: dict[int, np.ndarray], n: int, rate: float) -> float:
    """The bias left at n rows, if it falls as n^-rate, from its rise at about a quarter of them."""
    if not rises:
        return np.inf
    rows = min(rises, key=lambda rows: abs(np.log(4 * rows / n)))
    return max(0.0, rises[rows].mean()) / ((n / rows) ** rate - 1)


class _Contrasts:
    """Squares of y minus its neighbours' polynomial, scaled so that pure noise gives σ²."""

    def __init__(self, table: Table, memory: Memory) -> None:
        self.memory, self.dimensions = memory, len(table.x)
        # Neighbours come from the same category wherever it has enough rows.
        apart = [1 if scale.levels is None else 10 * scale.spread for scale in table.scales]
        self.pool = Neighbours(table.x * np.c_[apart], table.y, table.time)
        self.room = self.pool.room(memory.window)
        if self.room < MIN_ROWS // 2:
            raise ValueError(f"too few rows: excluding {memory.window} steps leaves no neighbours")

    def neighbours(self, degree: int) -> int:
        return min(self.room, round(1.5 * comb(self.dimensions + degree, degree)) + 7)

    def squares(
        self, centres: np.ndarray, degree: int, pool: Neighbours | None = None
    ) -> np.ndarray:
        """(2, centre): the square, and the share of its noise that comes from the neighbours."""
        source, correlation = pool or self.pool, self.memory.correlation

        def reduce(found: np.ndarray, weights: np.ndarray) -> np.ndarray:
            norms = np.einsum("qk,qk->q", weights, weights)
            if len(correlation) > 1:
                local.correlated_norms(weights, source.time[found], correlation, norms)
            return np.array([source.mean(found, weights), norms])

        shape = self.neighbours(degree), degree, 1e-9
        queries, time = self.pool.tree.points[:, centres], self.pool.time[centres]
        fitted, norms = source.combine(queries, shape, reduce, time, self.memory.window)
        return np.array([(self.pool.y[centres] - fitted) ** 2, norms]) / (1 + norms)

    def best_degree(self, centres: np.ndarray) -> tuple[int, np.ndarray]:
        """Quadratic where the rows allow it, unless another degree clearly cancels more."""
        most = min(_MOST_TERMS, self.room / 3)
        degrees = [p for p in range(4) if comb(self.dimensions + p, p) <= most]
        usual = min(2, degrees[-1])
        tried = {p: self.squares(centres, p) for p in degrees if abs(p - usual) <= 1}
        change = {p: squares[0] - tried[usual][0] for p, squares in tried.items()}
        best = min(tried, key=lambda p: change[p].mean() + _plain_error(change[p]))
        return best, tried[best]

    def with_fewer_rows(self, centres: np.ndarray, degree: int) -> dict[int, np.ndarray]:
        """The squares when neighbours come from a half, a quarter and an eighth of the rows."""
        run = self.pool.tree.rows // (1 + self.memory.window)  # smooth records thin by stretches
        lot = np.random.default_rng(0).permutation(run.max() + 1)[run]

        def thinned(factor: int) -> dict[int, np.ndarray]:
            kept = lot % factor == 0
            if kept.sum() <= self.neighbours(degree):
                return {}
            pool = Neighbours(
                self.pool.tree.points[:, kept], self.pool.y[kept], self.pool.time[kept]
            )
            if pool.room(self.memory.window) < self.neighbours(degree):
                return {}
            return {int(kept.sum()): self.squares(centres, degree, pool)[0]}

        return {
            rows: squares
            for part in in_parallel(thinned, (2, 4, 8))
            for rows, squares in part.items()
        }

    def error(self, squares: np.ndarray, shared: np.ndarray, centres: np.ndarray) -> float:
        """Of the mean. Contrasts overlap in their neighbours, and may be correlated in time."""
        overlap = 1 + 3 * shared.mean() * len(centres) / len(self.pool.y)
        power = spectrum((squares - squares.mean())[np.argsort(self.pool.time[centres])])
        serial = 1.0 if power is None else max(1.0, power[0])
        return _plain_error(squares) * (overlap * serial) ** 0.5

    def gap(self, centres: np.ndarray) -> float:
        """The median distance to the nearest neighbour, over that between two rows at random."""
        pool = self.pool
        asked = pool.tree.points[:, centres], 1, pool.time, pool.time[centres], self.memory.window
        return float(np.sqrt(np.median(tree.nearest(pool.tree, *asked)[1]) / (2 * self.dimensions)))
