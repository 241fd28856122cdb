"""How long the noise stays correlated, which decides the rows that may count as neighbours."""

from dataclasses import dataclass

import numpy as np

from deltapi._data.clock import RECORD_GAP
from deltapi._data.table import Table
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.serial import autocorrelation, monotone

_ROWS = 4_000  # looked at in one go; a longer memory is then sought in every eighth row
_GONE, _WEAK = 0.1, 0.4  # autocorrelations


@dataclass(frozen=True)
class Memory:
    window: int = 0  # rows this many steps apart, or fewer, may share their noise
    stride: int = 1  # of every so many rows, one brings fresh noise


def noise_memory(table: Table, exclude: int | None = None) -> Memory:
    """Measured from the data. `exclude` overrides the window."""
    # Rows that follow one another are neighbours only as far as the inputs move slowly.
    slowness = [autocorrelation(table.x[j], 1)[1] for j in table.usable]
    slow = sum(slowness) > _GONE * len(slowness)
    memory = _measure(table, 1) if slow and exclude != 0 else Memory()
    return memory if exclude is None else Memory(min(exclude, RECORD_GAP // 4), memory.stride)


def _measure(table: Table, every: int) -> Memory:
    start = max(0, (table.n - _ROWS * every) // 2)
    part = table.rows(slice(start, start + _ROWS * every, every)).columns(table.usable)
    longest, rows = part.n // 8, np.arange(part.n)
    inputs = np.mean([autocorrelation(x - x.mean(), longest) for x in part.x], axis=0)

    # Errors of forecasts from other visits to the same place. A sorted column makes only one.
    apart = 0 if any(map(monotone, part.x)) else _first_below(inputs, _GONE)
    pool = Neighbours(part.x, part.y, rows)
    shape = min(20 + 3 * len(part.x), part.n // 2), 1, 1e-3
    errors = part.y - pool.combine(part.x, shape, pool.mean, rows, apart)
    errors = np.tanh((errors - errors.mean()) / (3 * abs(errors).mean() + 1e-12))
    noise = autocorrelation(errors - errors.mean(), longest)
    if noise[1] < _GONE + 2 / part.n**0.5:
        return Memory()

    both = np.minimum(noise, inputs)
    if _first_below(both, _GONE) > _ROWS // 40 and table.n >= 2 * _ROWS * every:
        return _measure(table, 8 * every)
    step = int(np.clip(np.median(np.diff(part.time)), 1, 1000 * every))
    stride = min(_first_below(both, _WEAK), max(1, part.n // 32))
    return Memory(min(2 * _first_below(both, _GONE), longest) * step, stride * every)


def _first_below(correlation: np.ndarray, level: float) -> int:
    return int(np.argmax(np.r_[correlation[:-1], 0] < level))
