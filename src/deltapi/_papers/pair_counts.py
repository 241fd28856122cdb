"""Cumulative pair counts for the δ-test: of every pair, or of enough pairs at each δ.

For one set of inputs they are an array (1 + block, δ, ε) of the pairs with |Δx| ≤ δ and |Δy| ≤ ε:
first all of them, then those that remain without each block of rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from math import ceil, log

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels import pairs, tree
from deltapi._kernels.threads import in_parallel, pieces

BLOCKS = 8  # stretches of the record, left out in turn for the error bars
_COARSE_GROUP = 32  # rows that all meet one another, for the largest δ
_TREE_ROWS = 8_192  # in a smaller group a tree does not pay
_GROWTH = 16  # at most, from one size of group to the next
_KEPT = 1_500_000  # pairs to count for each d and size of group
_MEASURED = 150_000_000  # distances that may be measured to find them
_EXTREME, _EXTREME_PAIRS = 4.0, 4_000_000  # standard deviations; the most pairs spent on such rows
_SAMPLED_ROWS = 131_072  # rows that take part while the groups are smaller than this


def _tally(total: np.ndarray, by_block: np.ndarray) -> np.ndarray:
    within = np.concatenate([total[None], total - by_block], dtype=np.int64)
    np.cumsum(within, axis=2, out=within)
    for row in range(1, within.shape[1]):  # several times faster than cumsum along this axis
        within[:, row] += within[:, row - 1]
    return within


def count_exactly(table: Table, window: int, shape: tuple[int, int]) -> Iterator[np.ndarray]:
    """Counts for d = 1…D from all N²/2 pairs."""
    partners_from = np.searchsorted(table.time, table.time + window, side="right")
    bounds = np.arange(BLOCKS + 1) * table.n // BLOCKS
    tiles = [
        (a, b, (bounds[a] + part.start, bounds[a] + part.stop))
        for a, b in combinations_with_replacement(range(BLOCKS), 2)
        for part in pieces(bounds[a + 1] - bounds[a], 2**27 // table.n)
    ]

    def count(tile: tuple[int, int, tuple[int, int]]) -> np.ndarray:
        counts = np.zeros((len(table.x), *shape), np.uint32)
        others = bounds[tile[1]], bounds[tile[1] + 1]
        pairs.count_all(table.x, table.y, partners_from, tile[2], others, counts)
        return counts

    total = np.zeros((len(table.x), *shape), np.int64)
    by_block = np.zeros((BLOCKS, *total.shape), np.int64)
    for (a, b, _), counts in zip(tiles, in_parallel(count, tiles), strict=True):
        total += counts
        for block in {a, b}:
            by_block[block] += counts
    for d in range(len(table.x)):
        yield _tally(total[d], by_block[:, d])


def count_enough(table: Table, window: int, delta: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """Estimated counts for d = 1…D in near-linear time.

    Rows are dealt at random into groups, and only pairs within a group are counted, which is a
    fair sample. In the place of a small group, each row meets the next few. Groups grow as δ
    shrinks, and at the smallest δ one group holds every row. The few rows with an extreme target
    sway eq. 7 too much to be sampled, so they meet every row.
    """
    extreme = np.flatnonzero(abs(table.y) > _EXTREME)
    extreme = extreme[np.argsort(-abs(table.y[extreme]))[: max(32, _EXTREME_PAIRS // table.n)]]
    shuffled = tree.shuffled(table.n)
    shuffled = shuffled[~np.isin(shuffled, extreme)]
    n = len(shuffled)
    levels = 1 + ceil(log(max(n / _COARSE_GROUP, 1), _GROWTH))
    sizes = np.geomspace(n, _COARSE_GROUP, levels).round().astype(int)[::-1].tolist()

    def count(d: int) -> np.ndarray:
        counter = _Counter(table, d, window, delta, width)
        within, reach = np.zeros((BLOCKS + 1, len(delta), width)), len(delta)
        for size in sizes:
            if treeless := size < min(n, _TREE_ROWS):
                rows, span = shuffled[:_SAMPLED_ROWS], size // 2
                met = span * (2 * len(rows) - span - 1)
            else:
                groups = [shuffled[part] for part in pieces(n, size)[: 1 + _SAMPLED_ROWS // size]]
                met = sum(len(rows) * (len(rows) - 1) for rows in groups)
            share = met / (n * (n - 1))
            reach = int(np.searchsorted(within[0, :reach, -1] * share, _KEPT, side="right"))
            finer = (
                counter.in_a_row(rows, len(rows), span, reach)
                if treeless
                else counter.in_groups(groups, reach)
            )
            reach = finer.shape[1]
            within[:, :reach] = finer / share
        if len(extreme):
            within += counter.in_a_row(np.r_[extreme, shuffled], len(extreme), table.n, len(delta))
        return within

    return reversed(list(in_parallel(count, range(len(table.x), 0, -1))))  # the dearest first


@dataclass(frozen=True)
class _Counter:
    table: Table
    d: int
    window: int
    delta: np.ndarray
    width: int

    def in_groups(self, groups: list[np.ndarray], reach: int) -> np.ndarray:
        """Pairs within groups, for the first `reach` values of δ, or as many as are cheap."""
        counts, budget = self._empty(), max(_MEASURED, 400 * self.table.n) / len(groups)
        for number, rows in enumerate(groups):
            if not reach:
                break
            boxes = tree.build(self.table.x[: self.d].take(rows, axis=1), pairs.LEAF)
            count = partial(self._count, boxes, rows[boxes.rows], len(rows))
            # In many dimensions a tree prunes little, so δ gives way until the work is affordable.
            if number == 0 and len(rows) ** 2 > 2 * budget:
                every = len(rows) // 128
                while reach and every * count((0, len(rows), every), reach, self._empty()) > budget:
                    reach -= 1
            if reach:
                count((0, len(rows), 1), reach, counts)
        return self._cumulative(counts[:, :reach])

    def in_a_row(self, rows: np.ndarray, count: int, span: int, reach: int) -> np.ndarray:
        """Each of the first `count` rows meets the next `span`, by a tree of a single leaf."""
        counts, everywhere = self._empty(), np.full((1, self.d), self.delta[-1])
        points = self.table.x[: self.d].take(rows, axis=1)
        leaf = tree.Tree(points, rows, np.array([0, len(rows)]), -everywhere, everywhere)
        if reach:
            self._count(leaf, rows, span, (0, count, 1), reach, counts)
        return self._cumulative(counts[:, :reach])

    def _count(
        self,
        boxes: tree.Tree,
        rows: np.ndarray,
        span: int,
        queries: tuple,
        reach: int,
        counts: np.ndarray,
    ) -> int:
        table, limits = self.table, (self.delta[reach - 1], self.window, span)
        block = ((rows * BLOCKS + BLOCKS - 1) // table.n).astype(np.uint8)
        about_rows = table.y[rows], table.time[rows], block
        return pairs.count_close(tuple(boxes), *about_rows, queries, limits, counts)

    def _empty(self) -> np.ndarray:
        return np.zeros((BLOCKS + 1, len(self.delta), self.width), np.int32)

    @staticmethod
    def _cumulative(counts: np.ndarray) -> np.ndarray:
        return _tally(counts.sum(axis=0) // 2, counts[:-1])
