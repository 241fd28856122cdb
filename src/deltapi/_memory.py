"""How long the noise stays correlated, which decides the rows that may count as neighbours."""

from dataclasses import dataclass

import numpy as np

from . import _smooth
from ._prepare import Table
from ._ranks import rank
from ._serial import autocorrelation

_ROWS, _INPUTS = 4_000, 12  # the most that the fit looks at


@dataclass(frozen=True)
class Memory:
    window: int  # rows this many steps apart or fewer may share their noise
    correlation: np.ndarray  # of the noise, by lag in steps


def noise_memory(table: Table, exclude: int | None = None) -> Memory:
    """Measured on the residual of a smooth fit, unless `exclude` sets the window."""
    correlation = np.ones(1)
    # Rows that follow one another are neighbours only if every input moves slowly.
    series = [table.y, *(table.x[j] for j in table.usable)]
    if exclude != 0 and all(autocorrelation(values, 1)[1] > 0.1 for values in series):
        correlation = _correlation(table)
    if exclude is None:
        span = (table.n // 8) * _step(table.time)
        exclude = min(3 * (len(correlation) - 1), span)
    return Memory(exclude, correlation)


def _step(time: np.ndarray) -> int:
    return int(np.clip(np.median(np.diff(time[:_ROWS])), 1, 1000))


def _correlation(table: Table, stride: int = 1) -> np.ndarray:
    """Up to the lag where it has died away. A longer memory is looked for in every eighth row."""
    start = max(0, (table.n - _ROWS * stride) // 2)
    part = table.rows(slice(start, start + _ROWS * stride, stride)).columns(table.usable[:_INPUTS])
    residual = _smooth.fit(rank(part), range(len(part.x))).residuals[0].values
    by_row = autocorrelation(residual, part.n // 8)
    if by_row[1] < 0.1 + 2 / part.n**0.5:
        return np.ones(1)
    lags = int(np.argmax(np.r_[by_row, 0] < 0.05))
    if lags > _ROWS // 100 and table.n >= 2 * _ROWS * stride:
        longer = _correlation(table, 8 * stride)
        if len(longer) > lags * _step(part.time):
            return longer
    step = _step(part.time)
    return np.interp(np.arange(lags * step) / step, np.arange(lags + 1), np.r_[by_row[:lags], 0])
