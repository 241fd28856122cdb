"""Cumulative pair counts for the δ-test: of every pair, or of enough pairs at each δ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from ._kernels import pairs, tree
from ._kernels.threads import in_parallel, pieces
from ._prepare import Table

BLOCKS = 8  # stretches of the record, left out in turn for the error bars
_COARSE_GROUP = 256  # rows that all meet one another, for the largest δ
_GROWTH = 8  # from one size of group to the next
_KEPT = 1_500_000  # pairs to count for each d and size of group
_MEASURED = 150_000_000  # distances that may be measured to find them
_SAMPLED_ROWS = 131_072  # rows that take part while the groups are smaller than this


@dataclass(frozen=True)
class Counts:
    """Pairs with |Δx| ≤ δ and |Δy| ≤ ε, for one set of inputs."""

    within: np.ndarray  # (1 + block, δ, ε): all pairs, then those that remain without each block
    represented: np.ndarray  # (δ,): the pairs in the whole table that each row stands for


def _tally(total: np.ndarray, by_block: np.ndarray) -> np.ndarray:
    return np.concatenate([total[None], total - by_block]).cumsum(axis=1).cumsum(axis=2)


def count_exactly(table: Table, window: int, shape: tuple[int, int]) -> Iterator[Counts]:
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
        within = _tally(total[d], by_block[:, d])
        yield Counts(within, within[0, :, -1])


def count_enough(table: Table, window: int, delta: np.ndarray, width: int) -> Iterator[Counts]:
    """Counts for d = 1…D in near-linear time.

    Rows are dealt at random into groups, and only pairs within a group are counted, which is a
    fair sample. Groups grow as δ shrinks, and at the smallest δ one group holds every row.
    """
    shuffled = np.random.default_rng(0).permutation(table.n)
    sizes = [table.n]
    while sizes[0] > _COARSE_GROUP:
        sizes.insert(0, -(-sizes[0] // _GROWTH))

    def count(d: int) -> Counts:
        within = np.zeros((BLOCKS + 1, len(delta), width), np.int64)
        represented, reach = np.zeros(len(delta)), len(delta)
        for size in sizes:
            groups = [shuffled[part] for part in pieces(table.n, size)]
            groups = groups[: max(1, _SAMPLED_ROWS // size)]
            offered = sum(len(rows) * (len(rows) - 1) / 2 for rows in groups)
            share = offered / (table.n * (table.n - 1) / 2)
            reach = int(np.searchsorted(represented[:reach] * share, _KEPT, side="right"))
            if not reach:
                break
            finer = _count_groups(table, d, groups, window, delta[:reach], width)
            reach = finer.shape[1]
            within[:, :reach], represented[:reach] = finer, finer[0, :, -1] / share
        return Counts(within, represented)

    return in_parallel(count, range(1, len(table.x) + 1))


def _count_groups(
    table: Table, d: int, groups: list[np.ndarray], window: int, delta: np.ndarray, width: int
) -> np.ndarray:
    counts = np.zeros((BLOCKS + 1, len(delta), width), np.int64)
    reach = len(delta)
    for number, rows in enumerate(groups):
        boxes = tree.build(table.x[:d].take(rows, axis=1), 64)
        rows = rows[boxes.rows]
        block = ((rows * BLOCKS + BLOCKS - 1) // table.n).astype(np.uint8)
        group = tuple(boxes), table.y[rows], table.time[rows], block
        # In many dimensions a tree prunes little, so δ gives way until the work is affordable.
        while number == 0 and reach and len(rows) ** 2 * len(groups) > 2 * _MEASURED:
            probe = (0, len(rows), len(rows) // 128), (delta[reach - 1], window)
            measured = pairs.count_close(*group, *probe, np.zeros_like(counts)) * probe[0][2]
            if measured * len(groups) <= max(_MEASURED, 400 * table.n):
                break
            reach -= 1
        if reach:
            pairs.count_close(*group, (0, len(rows), 1), (delta[reach - 1], window), counts)
    return _tally(counts[:, :reach].sum(axis=0) // 2, counts[:-1, :reach])
