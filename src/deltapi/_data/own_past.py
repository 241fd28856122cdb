"""Which columns are lags of the target. They are known by their values, so arrays serve too."""

import numpy as np

from deltapi._data.table import Table

_ROWS, _LONGEST = 64, 400


def own_past(table: Table) -> dict[int, int]:
    """The columns that, at one lag, equal the target wherever the table has it; and that lag."""
    rows = np.unique(np.linspace(0, table.n - 1, _ROWS).astype(int))
    wanted = table.time[rows] - np.c_[1 : min(_LONGEST, table.n) + 1]
    earlier = table.time.searchsorted(wanted)
    known = table.time[earlier] == wanted  # (lag, row)
    past = np.where(known, table.y[earlier], np.nan)
    varies = np.fmax.reduce(past, axis=1) > np.fmin.reduce(past, axis=1)
    lags = 1 + np.flatnonzero(varies & (known.sum(axis=1) >= 5))
    past = past[lags - 1]

    def matches(j: int) -> np.ndarray:
        scale, target = table.scales[j], table.target
        origin, values = scale.origin, scale.spread * table.x[j, rows]
        if scale.levels is not None and target.levels is not None:  # Each has codes of its own.
            codes = scale.codes(table.x[j, rows])
            origin, values = 0, target.levels.get_indexer(scale.levels)[codes]
        values = (origin - target.origin + values) / target.spread
        return lags[(~(abs(past - values) > 1e-5)).all(axis=1)]

    with np.errstate(over="ignore"):
        return {j: int(lag) for j in table.usable for lag in matches(j)[:1]}
