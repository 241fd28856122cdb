"""The Theiler window: rows so close in time that they share their noise are not neighbours."""

from dataclasses import dataclass

import numpy as np

from deltapi._data.clock import RECORD_GAP
from deltapi._data.table import Table
from deltapi._methods.autocorrelation import correlogram
from deltapi._methods.basis import bent
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.sorting import monotone

GONE, WEAK = 0.1, 0.4  # autocorrelations
_ROWS = 4_000  # looked at in one go; a longer window is then sought in every eighth row


@dataclass(frozen=True)
class Theiler:
    window: int = 0  # rows this many steps apart, or fewer, may share their noise
    stride: int = 1  # of every so many rows, one brings fresh noise


def theiler(table: Table, exclude: int | None = None) -> Theiler:
    """Measured from the data (Theiler 1986). `exclude` overrides the window."""
    # Rows that follow one another are neighbours only as far as the inputs move slowly.
    persistence = [table.x[j, 1:] @ table.x[j, :-1] / table.n for j in table.usable]
    autocorrelated = sum(persistence) > GONE * len(persistence)
    found = _measure(table, 1) if autocorrelated and exclude != 0 else Theiler()
    return found if exclude is None else Theiler(bounded(exclude), found.stride)


def bounded(exclude: int) -> int:
    """No window reaches from one record into the next."""
    return min(exclude, RECORD_GAP // 4)


def _measure(table: Table, every: int) -> Theiler:
    start = max(0, (table.n - _ROWS * every) // 2)
    part = table.rows(slice(start, start + _ROWS * every, every)).columns(table.usable)
    longest, rows = part.n // 8, np.arange(part.n)
    inputs = correlogram(part.x - part.x.mean(axis=1, keepdims=True)).mean(axis=0)[: longest + 1]

    # Errors of forecasts from other visits to the same place. A sorted column makes only one.
    apart = 0 if any(map(monotone, part.x)) else _first_below(inputs, GONE)
    pool = Neighbours(part.x, part.y, rows)
    shape = min(20 + 3 * len(part.x), part.n // 2), 1, 1e-3
    errors = part.y - pool.combine(part.x, shape, pool.mean, rows, apart)
    errors = bent(errors - errors.mean())
    noise = correlogram(errors - errors.mean())[: longest + 1]
    if noise[1] < GONE + 2 / part.n**0.5:
        return Theiler()

    both = np.minimum(noise, inputs)
    if _first_below(both, GONE) > _ROWS // 40 and table.n >= 2 * _ROWS * every:
        return _measure(table, 8 * every)
    step = int(np.clip(np.median(np.diff(part.time)), 1, 1000 * every))
    stride = min(_first_below(both, WEAK), max(1, part.n // 32))
    return Theiler(min(2 * _first_below(both, GONE), longest) * step, stride * every)


def _first_below(correlation: np.ndarray, level: float) -> int:
    return int(np.argmax(np.r_[correlation[:-1], 0] < level))
