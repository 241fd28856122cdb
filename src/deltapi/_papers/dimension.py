"""The embedding dimension: the d at which Peterson's P_d(ε) saturates."""

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels import tree

_SLACK = 0.2  # set on three flows and two maps, at 1,000 to 20,000 rows
_POOL, _QUERIES = 50_000, 1_000


def saturation(miss: np.ndarray) -> int:
    """The least d that misses little more than the best d. `miss` is 1 - Σλ̄ for d = 0…D.

    The slack grows with the noise, since each further input averages a little of it away.
    """
    least = max(miss.min(), 1e-4)
    return int(np.argmax(miss <= least + _SLACK * least**0.5))


def lawful(table: Table, window: int, linear_noise: float) -> bool:
    """Whether eq. 7 leaves under half of eq. 2, the paper's signature of nonlinearity.

    Eq. 7 is taken with one pair for each row, its nearest. Among all close pairs the crowded rows
    would outvote the rest, and any river would look deterministic at low flow.
    """
    if linear_noise < 1e-7:
        return True
    table = table.rows(slice(None, None, 1 + table.n // _POOL))
    window = min(window, int(np.ptp(table.time)) // 3)  # Every row must keep a partner.
    boxes, rows = tree.build(table.x), np.arange(0, table.n, 1 + table.n // _QUERIES)
    asked = table.x.take(rows, axis=1), 1, table.time[boxes.rows], table.time[rows], window
    nearest = boxes.rows[tree.nearest(boxes, *asked)[0][:, 0]]
    return bool(np.mean((table.y[rows] - table.y[nearest]) ** 2) / 2 < (linear_noise / 2) ** 2)
