"""Whether the order of the rows is time, or only the work of a sort."""

from dataclasses import replace

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels.tree import shuffled
from deltapi._methods.autocorrelation import WHITE


def monotone(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def in_order(values: np.ndarray) -> bool:
    """Monotone, or with the rows of each value together, as after a sort by category."""
    changes = int(np.count_nonzero(np.diff(values)))
    return monotone(values) or (changes < len(values) / 2 and changes < len(np.unique(values)))


def unsorted(table: Table, season: object = None) -> Table:
    """Shuffled, if a column put undated rows in order and most others only scatter about it."""
    columns = [table.y, *(table.x[j] for j in table.usable)]
    others = [column for column in columns if not in_order(column)]
    timed = table.dated or not (isinstance(season, str) or season is None or season is False)
    if timed or len(others) == len(columns) or 2 * sum(map(_scatters, others)) < len(others):
        return table
    if not others and len(columns) > 2:  # such as running totals
        return table
    note = "The rows are sorted by a column, so their order is not taken for time."
    mixed = table.rows(shuffled(table.n))
    return replace(mixed, time=table.time, axis=table.axis, notes=[*table.notes, note])


def _scatters(values: np.ndarray) -> bool:
    """Whether the departures from the means of short stretches are white."""
    length = min(16, len(values))
    stretches = values[: len(values) // length * length].reshape(-1, length)
    rest = (stretches - stretches.mean(axis=1, keepdims=True)).ravel()
    return bool(rest[1:] @ rest[:-1] < WHITE**0.5 * rest @ rest)
