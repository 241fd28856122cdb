"""Local polynomial weights over nearest neighbours, for the noise floor and for prediction."""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from deltapi._kernels import local, tree
from deltapi._kernels.threads import in_parallel, pieces


@cache
def _terms(dimensions: int, degree: int) -> np.ndarray:
    """Each monomial but the constant, as an earlier one times an axis."""
    number: dict[tuple[int, ...], int] = {(): 0}
    terms = []
    for power in range(1, degree + 1):
        for axes in combinations_with_replacement(range(dimensions), power):
            terms.append((number[axes[:-1]], axes[-1]))
            number[axes] = len(number)
    return np.array(terms, np.int64).reshape(-1, 2)


class Neighbours:
    """Rows to search, with their target and time. The attributes are in the tree's order."""

    def __init__(self, points: np.ndarray, y: np.ndarray, time: np.ndarray) -> None:
        self.tree = tree.build(points)
        self.y, self.time = y[self.tree.rows], time[self.tree.rows]

    def some(self, count: int) -> np.ndarray:
        """Up to `count` positions, spread evenly through the tree."""
        count = min(count, len(self.y))
        return np.arange(count) * len(self.y) // count

    def room(self, window: int) -> int:
        """How many rows are sure to lie beyond `window` of any time."""
        time = np.sort(self.time) if window > 0 else self.time[:1]
        return len(self.y) - int(
            (time.searchsorted(time + 2 * window, "right") - np.arange(len(time))).max()
        )

    def combine(
        self,
        queries: np.ndarray,
        shape: tuple[int, int, float],
        reduce: Callable[[np.ndarray, np.ndarray], np.ndarray],
        time: np.ndarray | None = None,
        window: int = -1,
    ) -> np.ndarray:
        """`reduce(positions, weights)` over each query's neighbours, joined along the last axis.

        `shape` is the number of neighbours, the degree and the ridge. Rows within `window` of the
        query's `time` are passed over.
        """
        k, degree, ridge = shape
        times = np.zeros(queries.shape[1], np.int64) if time is None else time

        def work(part: slice) -> np.ndarray:
            asked = np.ascontiguousarray(queries[:, part])
            found, _ = tree.nearest(self.tree, asked, k, self.time, times[part], window)
            weights, terms = np.empty(found.shape), _terms(len(queries), degree)
            local.polynomial_weights(self.tree.points, asked, found, terms, ridge, weights)
            return reduce(found, weights)

        return np.concatenate(list(in_parallel(work, pieces(len(times), 256))), axis=-1)

    def mean(self, found: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.einsum("qk,qk->q", self.y[found], weights)
