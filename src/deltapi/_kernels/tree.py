"""A balanced k-d tree, for cells of equal size and for neighbours that are apart in time.

scipy's tree offers neither. Node i has children 2i + 1 and 2i + 2, and all leaves are equally
deep. Points are stored as (dimension, row).
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from deltapi._kernels.threads import in_parallel, kernel, pieces


class Tree(NamedTuple):
    points: np.ndarray  # in leaf order
    rows: np.ndarray  # the original row of each point
    starts: np.ndarray  # leaf j holds points starts[j]:starts[j + 1]
    low: np.ndarray  # (node, dimension) corners of the bounding boxes
    high: np.ndarray


def shuffled(n: int) -> np.ndarray:
    """The same random order of n rows on every call."""
    return _shuffle(n).copy()


@lru_cache(4)
def _shuffle(n: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n)


def build(points: np.ndarray, leaf_size: int = 32) -> Tree:
    """Halve the rows along their widest dimension until at most `leaf_size` remain."""
    dimensions, n = points.shape
    leaves = 1 << ((n - 1) // leaf_size).bit_length()
    rows = shuffled(n)  # or tied rows would share a leaf by time
    low, high = np.empty((2, 2 * leaves - 1, dimensions))
    starts = np.arange(leaves + 1) * n // leaves
    tree = Tree(points.take(rows, axis=1).astype(float, copy=False), rows, starts, low, high)
    _split(*tree)
    return tree


def nearest(
    tree: Tree,
    queries: np.ndarray,
    k: int,
    time: np.ndarray,
    query_time: np.ndarray,
    window: int,
    *,
    leaves: int = 256,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in leaf order and squared distances of each query's k neighbours, unsorted.

    Points within `window` of the query's time are passed over: 0 leaves out the row itself and
    -1 nothing. `time` is in leaf order. Once it has k, a search opens at most so many more
    `leaves`: in many dimensions it would otherwise open them all.
    """
    queries = np.ascontiguousarray(queries.T)
    found, squared = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))

    def search(part: slice) -> None:
        boxes = tree.starts, tree.low, tree.high
        asked = queries[part], query_time[part], window, leaves
        _search(tree.points, time, *boxes, *asked, found[part], squared[part])

    list(in_parallel(search, pieces(len(queries), 256)))
    return found, squared


@kernel
def _smallest_first(keys: np.ndarray, tags: np.ndarray, count: int, k: int) -> None:
    """Quickselect: put the k-th smallest of keys[:count] at k - 1, with none larger before it."""
    left, right = 0, count
    while right - left > 1:
        a, b, c = keys[left], keys[(left + right) // 2], keys[right - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = np.uint64(left)
        for i in range(np.uint64(left), np.uint64(right)):  # swaps always: a branch costs more
            key, tag = keys[i], tags[i]
            keys[i], tags[i] = keys[edge], tags[edge]
            keys[edge], tags[edge] = key, tag
            edge += np.uint64(key < pivot)
        below: Any = np.int64(edge)
        if below >= k:
            right = below
        elif below > left:
            left = below
        else:  # the pivot is the minimum: step over all its ties
            for j in range(left, right):
                if keys[j] == pivot:
                    keys[j], keys[left] = keys[left], keys[j]
                    tags[j], tags[left] = tags[left], tags[j]
                    left += 1
            if left >= k:
                return


@kernel
def _split(
    points: np.ndarray, rows: np.ndarray, starts: np.ndarray, low: np.ndarray, high: np.ndarray
) -> None:
    leaves = len(starts) - 1
    keys, moved = np.empty(len(rows)), np.empty(len(rows), np.int64)
    span, first = leaves, 0
    for node in range(len(low)):
        start, stop = starts[first], starts[first + span]
        count, widest = stop - start, 0
        for axis in range(len(points)):
            values = points[axis, start:stop]
            least, most = np.inf, -np.inf
            for i in range(count):
                least, most = min(least, values[i]), max(most, values[i])
            low[node, axis], high[node, axis] = least, most
            if most - least > high[node, widest] - low[node, widest]:
                widest = axis
        if span > 1:
            values = points[widest, start:stop]
            for i in range(count):
                keys[i], moved[i] = values[i], i
            _smallest_first(keys, moved, count, starts[first + span // 2] - start)
            for axis in range(len(points)):
                values = points[axis, start:stop]
                for i in range(count):
                    keys[i] = values[np.uint64(moved[i])]
                for i in range(count):
                    values[i] = keys[i]
            for i in range(count):
                moved[i] = rows[start + moved[i]]
            for i in range(count):
                rows[start + i] = moved[i]
        first += span
        if first == leaves:
            span, first = span // 2, 0


@kernel
def _search(
    points: np.ndarray,
    time: np.ndarray,
    starts: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    queries: np.ndarray,
    query_time: np.ndarray,
    window: int,
    most_leaves: int,
    found: np.ndarray,
    squared: np.ndarray,
) -> None:
    k, first_leaf, room = found.shape[1], len(starts) - 2, starts[1] + 1
    keys, tags = np.empty(2 * k + room), np.empty(2 * k + room, np.int64)
    distance, stack, gaps = np.empty(room), np.empty(64, np.int64), np.empty(64)
    for q in range(len(queries)):
        count, bound, depth, now = np.int64(0), np.inf, 1, query_time[q]
        stack[0], gaps[0] = 0, 0.0
        allowed = most_leaves
        while depth and allowed:
            depth -= 1
            node = stack[depth]
            if gaps[depth] >= bound:
                continue
            if node < first_leaf:
                left = right = 0.0
                for axis in range(len(points)):
                    at, a, b = queries[q, axis], 2 * node + 1, 2 * node + 2
                    to_a = max(max(low[a, axis] - at, at - high[a, axis]), 0.0)
                    to_b = max(max(low[b, axis] - at, at - high[b, axis]), 0.0)
                    left, right = left + to_a * to_a, right + to_b * to_b
                # The nearer child goes on top. Ties go by the time, so tied rows all get used.
                swap = left < right if left != right else (now >> (depth % 16)) & 1 == 1
                stack[depth], stack[depth + 1] = 2 * node + 1 + swap, 2 * node + 2 - swap
                gaps[depth], gaps[depth + 1] = max(left, right), min(left, right)
                depth += 2
                continue
            start, stop = starts[node - first_leaf], starts[node - first_leaf + 1]
            for i in range(stop - start):
                distance[i] = 0.0
            for axis in range(len(points)):
                at = queries[q, axis]
                for i in range(stop - start):
                    distance[i] += (points[axis, np.uint64(start + i)] - at) ** 2
            for i in range(stop - start):
                keys[np.uint64(count)], tags[np.uint64(count)] = distance[i], start + i
                count += (distance[i] < bound) & (abs(time[np.uint64(start + i)] - now) > window)
            allowed -= bound < np.inf
            if count >= (k if bound == np.inf else k + k // 2 + 1):
                _smallest_first(keys, tags, count, k)
                count, bound = k, keys[k - 1]
        if count < k:
            raise ValueError("too few rows are left to serve as neighbours")
        _smallest_first(keys, tags, count, k)
        for i in range(k):
            found[q, i], squared[q, i] = tags[i], keys[i]
