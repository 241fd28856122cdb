"""I(x; y | z) from counts of neighbours (Kraskov, Stögbauer and Grassberger 2004).

Each row's k-th nearest neighbour in all variables sets a radius. With n the rows that lie within it
in some of them, I is the mean of ψ(n_xyz) - ψ(n_xz) - ψ(n_yz) + ψ(n_z) (Frenzel and Pompe 2007).
All rows that tie at the radius count, which makes it hold for discrete and mixed variables too (Gao
et al. 2017; Mesner and Shalizi 2021).
"""

import numpy as np
from scipy.special import digamma

from deltapi._kernels import boxes, tree
from deltapi._kernels.threads import in_parallel, pieces

FEW = 4  # neighbours; the estimate is made with so many, and with four times as many
CLEAR = 3.0  # standard errors: a gap between the two starts to count here, and fully at twice it
WIDEST = 0.1  # nats of that gap, beyond which it no longer grows as a root


def kraskov(
    x: np.ndarray, y: np.ndarray, z: np.ndarray, time: np.ndarray, rows: np.ndarray, window: int
) -> float:
    """From (column, row) variables in time order, as the mean over `rows`."""
    spans = np.column_stack(
        [time.searchsorted(time[rows] - window), time.searchsorted(time[rows] + window, "right")]
    )
    others = len(time) - np.diff(spans)[:, 0]
    if others.min() < 4:
        raise ValueError(f"too few rows: excluding {window} steps leaves no neighbours")
    k = int(np.clip(others.min() // 4, 1, FEW))
    spaces = [np.vstack(parts) for parts in [(x, y, z), (x, z), (y, z), (z,)][: 3 + bool(len(z))]]
    trees = list(in_parallel(tree.build, spaces))
    times, place = time[trees[0].rows], np.empty(len(time), int)
    place[trees[0].rows] = np.arange(len(time))
    order = np.argsort(place[rows])  # Neighbouring queries share the cache.

    def terms(part: slice) -> np.ndarray:
        """(k, row)."""
        some = order[part]
        queries = [space.T[rows[some]] for space in spaces]
        near = np.empty((len(some), 4 * k))
        boxes.radii(tuple(trees[0]), times, queries[0], time[rows[some]], window, near)
        logs, counts = np.empty((4, 2, len(some))), np.empty((len(some), 2), np.int64)
        for i, radius in enumerate(near.T[[k - 1, -1]]):
            logs[3, i] = digamma(others[some] + (radius > 0))
            for j, asked in enumerate(queries):
                boxes.count(tuple(trees[j]), asked, radius, counts)
                boxes.uncount(spaces[j], spans[some], asked, radius, counts)
                logs[j, i] = digamma(np.maximum(counts[:, 0] + 1, counts[:, 1]))
        return logs[0] - (logs[1] + logs[2]) + logs[3]

    few, many = np.hstack(list(in_parallel(terms, pieces(len(rows), 1024))))
    # At a sharp edge of the density the bias grows as √k. Where that shows, extrapolate to k = 0.
    gap, error = np.mean(few - many), np.std(few - many) / len(rows) ** 0.5 + 1e-12
    return float(few.mean() + min(gap, WIDEST) * np.clip(gap / (CLEAR * error) - 1, 0, 1))
