"""Cumulative pair counts for the δ-test: of every pair, or of enough pairs at each δ.

For one set of inputs they are an array (1 + block, δ, ε) of the pairs with |Δx| ≤ δ and |Δy| ≤ ε:
first all of them, then those that remain without each block of rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations_with_replacement
from math import ceil, log

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels import pairs, tree
from deltapi._kernels.threads import in_parallel, pieces

BLOCKS = 8  # stretches of the record, left out in turn for the error bars
_COARSE_GROUP = 32  # rows that all meet one another, for the largest δ
_TREE_ROWS = 8_192  # in a smaller group a tree does not pay
_CELL = 0.04  # standard deviations, at most, in the one-byte copy of the points
_GROWTH = 16  # at most, from one size of group to the next
_KEPT = 1_500_000  # pairs to count for each d and size of group
_MEASURED = 150_000_000  # distances that may be measured to find them
_EXTREME, _EXTREME_PAIRS = 4.0, 4_000_000  # standard deviations; the most pairs spent on such rows
_SAMPLED_ROWS = 131_072  # rows that take part while the groups are smaller than this

Count = Callable[[int, int], np.ndarray]  # for d inputs and so many values of δ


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
    fair sample. Groups grow as δ shrinks, and at the smallest δ one group holds every row. The few
    rows with an extreme target sway eq. 7 too much to be sampled, so they meet every row.
    """
    extreme = np.flatnonzero(abs(table.y) > _EXTREME)
    extreme = extreme[np.argsort(-abs(table.y[extreme]))[: max(32, _EXTREME_PAIRS // table.n)]]
    shuffled = tree.shuffled(table.n)
    shuffled = shuffled[~np.isin(shuffled, extreme)]
    counter, n = _Counter(table, table.x.T.copy(), window, delta, width), len(shuffled)
    sizes = np.geomspace(n, _COARSE_GROUP, 1 + ceil(log(max(n / _COARSE_GROUP, 1), _GROWTH)))

    def level(size: int) -> tuple[float, Count]:
        """The share of all pairs that groups of this size hold, and how to count those."""
        groups = [shuffled[part] for part in pieces(n, size)[: 1 + _SAMPLED_ROWS // size]]
        share = sum(len(rows) * (len(rows) - 1) for rows in groups) / (n * (n - 1))
        count = counter.swept(groups) if size < _TREE_ROWS else partial(counter.by_trees, groups)
        return share, count

    levels = list(in_parallel(level, sizes.round().astype(int)[::-1].tolist()))
    everyone = counter.laid_out(np.r_[extreme, shuffled], len(table.x)) if len(extreme) else ()

    def count(d: int) -> np.ndarray:
        within, reach = np.zeros((BLOCKS + 1, len(delta), width)), len(delta)
        for share, count_level in levels:
            if reach := int(np.searchsorted(within[0, :reach, -1] * share, _KEPT, side="right")):
                finer = count_level(d, reach)
                reach = finer.shape[1]
                within[:, :reach] = finer / share
        if everyone:
            within += counter.in_a_row(everyone, np.full(len(extreme), table.n), d, len(delta))
        return within

    return reversed(list(in_parallel(count, range(len(table.x), 0, -1))))  # the dearest first


@dataclass(frozen=True)
class _Counter:
    table: Table
    by_row: np.ndarray  # its inputs
    window: int
    delta: np.ndarray
    width: int

    def by_trees(self, groups: list[np.ndarray], d: int, reach: int) -> np.ndarray:
        """Pairs within groups, for the first `reach` values of δ, or as many as are cheap."""
        counts, budget = self._empty(), max(_MEASURED, 400 * self.table.n) / len(groups)
        for rows in groups:
            boxes, n = tree.build(self.table.x[:d].take(rows, axis=1), pairs.LEAF), len(rows)
            leaves = np.arange(len(boxes.starts) - 1)
            # In many dimensions a tree prunes little, so δ gives way until the work is affordable.
            some = np.linspace(0, len(leaves), 33)[1::2].astype(int)
            while reach and rows is groups[0] and n**2 > 2 * budget:
                _, start, stop = pairs.close_leaves(tuple(boxes), some, self.delta[reach - 1]).T
                if (stop - start).sum() * len(leaves) / len(some) <= budget:
                    break
                reach -= 1
            if not reach:
                break
            laid_out = self.laid_out(rows[boxes.rows], d, self.delta[reach - 1])
            for part in pieces(len(leaves), 16):
                spans = pairs.close_leaves(tuple(boxes), leaves[part], self.delta[reach - 1])
                pairs.count_close(laid_out, spans, d, self.delta[reach - 1], self.window, counts)
        return _cumulative(counts[:, :reach])

    def swept(self, groups: list[np.ndarray]) -> Count:
        """Small groups are sorted by the first input, and a row meets those within δ in that."""
        rows, group = np.concatenate(groups), np.repeat(range(len(groups)), list(map(len, groups)))
        place = self.table.x[0, rows] + 3 * self.delta[-1] * group
        order = np.argsort(place)
        place, laid_out = place[order], self.laid_out(rows[order], len(self.table.x))
        until = cache(lambda reach: place.searchsorted(place + self.delta[reach - 1] + 1e-6))
        return lambda d, reach: self.in_a_row(laid_out, until(reach), d, reach)

    def in_a_row(self, laid_out: tuple, until: np.ndarray, d: int, reach: int) -> np.ndarray:
        """Row i meets those after it and before until[i]."""
        counts, rows = self._empty(), np.arange(len(until))
        spans = np.column_stack([rows, rows + 1, until])
        pairs.count_close(laid_out, spans, d, self.delta[reach - 1], self.window, counts)
        return _cumulative(counts[:, :reach])

    def laid_out(self, rows: np.ndarray, d: int, radius: float = np.inf) -> tuple:
        table, width = self.table, min(_CELL, radius / 8)
        points = self.by_row[:, :d].take(rows, axis=0)
        block = ((rows * BLOCKS + BLOCKS - 1) // table.n).astype(np.uint8)
        about_rows = table.y[rows], table.time[rows], block
        return pairs.coarse(points, width), width, points, *about_rows

    def _empty(self) -> np.ndarray:
        return np.zeros((BLOCKS + 1, len(self.delta), self.width), np.int32)


def _cumulative(counts: np.ndarray) -> np.ndarray:
    return _tally(counts.sum(axis=0) // 2, counts[:-1])
