"""Neighbours in the maximum norm, for Kraskov's estimate of information, from a `tree.Tree`."""

import numpy as np

from deltapi._kernels.threads import kernel


@kernel
def radii(
    tree: tuple,
    time: np.ndarray,
    queries: np.ndarray,
    query_time: np.ndarray,
    window: int,
    out: np.ndarray,
) -> None:
    """Fill (query, k) `out` with the distances to the nearest rows beyond `window`, rising."""
    points, _, starts, low, high = tree
    k, first_leaf = out.shape[1], len(starts) - 2
    distance, stack, gaps = np.empty(starts[1] + 1), np.empty(64, np.int64), np.empty(64)
    for q in range(len(queries)):
        best, depth = out[q], 1
        best[:], stack[0], gaps[0] = 1e300, 0, 0.0
        while depth:
            depth -= 1
            node = stack[depth]
            if gaps[depth] >= best[k - 1]:
                continue
            if node < first_leaf:
                left = right = 0.0
                for axis in range(len(points)):
                    at, a, b = queries[q, axis], 2 * node + 1, 2 * node + 2
                    left = max(left, low[a, axis] - at, at - high[a, axis])
                    right = max(right, low[b, axis] - at, at - high[b, axis])
                swap = left < right  # The nearer child goes on top.
                stack[depth], stack[depth + 1] = 2 * node + 1 + swap, 2 * node + 2 - swap
                gaps[depth], gaps[depth + 1] = max(left, right), min(left, right)
                depth += 2
                continue
            start, stop = starts[node - first_leaf], starts[node - first_leaf + 1]
            _distances(points, start, stop, queries[q], distance)
            for i in range(stop - start):
                if distance[i] < best[k - 1] and abs(time[start + i] - query_time[q]) > window:
                    carried = distance[i]
                    for j in range(k):  # no branch, which would be mispredicted
                        best[j], carried = min(best[j], carried), max(best[j], carried)


@kernel
def count(tree: tuple, queries: np.ndarray, radius: np.ndarray, out: np.ndarray) -> None:
    """Fill (query, 2) `out` with the points nearer than `radius`, and those no farther."""
    points, _, starts, low, high = tree
    first_leaf = len(starts) - 2
    distance, stack = np.empty(starts[1] + 1), np.empty((64, 3), np.int64)
    for q in range(len(queries)):
        r, inside, within, depth = radius[q], 0, 0, 1
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, first_leaf + 1  # a node, and its leaves
        while depth:
            depth -= 1
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            near = far = 0.0
            for axis in range(len(points)):
                below, above = (
                    low[node, axis] - queries[q, axis],
                    queries[q, axis] - high[node, axis],
                )
                near, far = max(near, below, above), max(far, -below, -above)
            if near > r:
                continue
            start, stop = starts[first], starts[last]
            if far < r or near == far:
                inside += (stop - start) * (far < r)
                within += stop - start
            elif node < first_leaf:
                middle = (first + last) // 2
                stack[depth, 0], stack[depth, 2] = 2 * node + 1, middle
                stack[depth + 1, 0], stack[depth + 1, 1] = 2 * node + 2, middle
                stack[depth + 1, 2] = last
                depth += 2
            else:
                _distances(points, start, stop, queries[q], distance)
                for i in range(stop - start):
                    inside += distance[i] < r
                    within += distance[i] <= r
        out[q, 0], out[q, 1] = inside, within


@kernel
def uncount(
    points: np.ndarray, spans: np.ndarray, queries: np.ndarray, radius: np.ndarray, out: np.ndarray
) -> None:
    """Take each query's span of `points`, its Theiler window, out of those counts again."""
    distance = np.empty((spans[:, 1] - spans[:, 0]).max())
    for q in range(len(queries)):
        _distances(points, spans[q, 0], spans[q, 1], queries[q], distance)
        inside = within = 0
        for i in range(spans[q, 1] - spans[q, 0]):
            inside += distance[i] < radius[q]
            within += distance[i] <= radius[q]
        out[q, 0] -= inside
        out[q, 1] -= within


@kernel
def _distances(
    points: np.ndarray, start: int, stop: int, query: np.ndarray, out: np.ndarray
) -> None:
    for i in range(stop - start):
        out[i] = 0.0
    for axis in range(len(points)):
        at = query[axis]
        for i in range(stop - start):
            out[i] = max(out[i], abs(points[axis, np.uint64(start + i)] - at))
