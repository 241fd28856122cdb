"""Histograms of pairs of rows by |Δy| and by max-norm |Δx|.

Bin edges are floats with a short mantissa, so a bin is the top bits of a distance and needs no
logarithm. Bin b holds the distances in (edge[b - 1], edge[b]].
"""

import numpy as np

from deltapi._kernels.threads import kernel

_DELTA_SHIFT, _EPSILON_SHIFT = 52 - 2, 52 - 3  # four and eight bins to an octave
_SMALLEST = int(np.float64(2.0**-16).view(np.int64))
LEAF = 256  # rows of a tree's leaf, at most
_CELLS = 25  # to a standard deviation, in the one-byte copy of the points
_RUN = 512  # rows at a time, so the scratch arrays stay in the first-level cache


def _edges(largest: float, shift: int) -> np.ndarray:
    count = ((int(np.float64(largest).view(np.int64)) - _SMALLEST) >> shift) + 2
    return (_SMALLEST + (np.arange(count) << shift)).view(np.float64)


def delta_edges(largest: float) -> np.ndarray:
    return _edges(largest, _DELTA_SHIFT)


def epsilon_edges(largest: float) -> np.ndarray:
    return _edges(largest, _EPSILON_SHIFT)


@kernel
def _bin(distance: float, shift: int) -> np.uint32:
    bits = np.float64(max(distance, 2.0**-16)).view(np.uint64)
    return np.uint32((bits - np.uint64(_SMALLEST + 1 - (1 << shift))) >> np.uint64(shift))


@kernel
def count_all(
    x: np.ndarray,
    y: np.ndarray,
    partners_from: np.ndarray,
    rows: tuple[int, int],
    others: tuple[int, int],
    counts: np.ndarray,
) -> None:
    """Add to counts[d - 1, δ, ε] each pair of i in `rows` and j ≥ partners_from[i] in `others`."""
    width = np.uint32(counts.shape[2])
    cells = counts.reshape(len(counts), -1)
    reach, column, cell = np.empty(_RUN), np.empty(_RUN, np.uint32), np.empty(_RUN, np.uint32)
    for run in range(others[0], others[1], _RUN):
        stop = min(run + _RUN, others[1])
        for i in range(rows[0], rows[1]):
            start = max(run, partners_from[i])
            values, own = y[start:stop], y[i]
            for j in range(stop - start):
                reach[j], column[j] = 0.0, _bin(abs(values[j] - own), _EPSILON_SHIFT)
            for d in range(len(x)):
                values, own, histogram = x[d, start:stop], x[d, i], cells[d]
                for j in range(stop - start):
                    reach[j] = max(reach[j], abs(values[j] - own))
                    cell[j] = _bin(reach[j], _DELTA_SHIFT) * width + column[j]
                for j in range(stop - start):
                    histogram[cell[j]] += 1


@kernel
def count_close(
    tree: tuple,
    y: np.ndarray,
    time: np.ndarray,
    block: np.ndarray,
    queries: tuple[int, int, int],
    limits: tuple[float, int, int],
    counts: np.ndarray,
) -> int:
    """Count the pairs within a radius and beyond a time window, by the tree.

    `limits` are those two, and how many of the points after it each query meets. `queries` are a
    start, a stop and a step. counts[b, δ, ε] takes the pairs with a row in block b, and
    counts[-1] those with both rows in one block. The other arrays are in leaf order. Returns the
    number of pairs that had to be looked at.

    A byte for each coordinate, which wraps round, rules out most pairs 32 to an instruction.
    """
    points, _, starts, low, high = tree
    radius, window, span = limits
    first_leaf, measured, stack = len(starts) - 2, 0, np.empty((64, 3), np.int64)
    cells, rows = np.zeros((len(points), len(y) + LEAF), np.uint8), np.empty(points.shape[::-1])
    for axis in range(len(points)):
        for i in range(len(y)):
            cells[axis, i] = np.int64(np.floor(points[axis, i] * _CELLS)) & 255
            rows[i, axis] = points[axis, i]
    cut = [np.argmax(high[node] - low[node]) for node in range(max(first_leaf, 1))]
    spare = min(int(radius * _CELLS) + 1, 128)  # cells on either side
    widest = np.uint8(min(2 * spare, 255))
    gaps, close = np.empty(LEAF, np.uint8), np.empty(LEAF, np.uint64)
    words = gaps.view(np.uint64)
    for i in range(queries[0], queries[1], queries[2]):
        stack[0, 0], stack[0, 1], stack[0, 2], depth = 0, 0, len(starts) - 1, 1
        while depth:
            depth -= 1
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            start, stop = max(starts[first], i + 1), min(starts[last], i + 1 + span)
            axis = int(cut[max(node - 1, 0) // 2])  # Only the parent's cut can have moved the box.
            at = rows[i, axis]
            if start >= stop or max(low[node, axis] - at, at - high[node, axis]) > radius:
                continue
            if node < first_leaf:
                middle = (first + last) // 2
                stack[depth, 0], stack[depth, 2] = 2 * node + 1, middle
                depth += 1
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = 2 * node + 2, middle, last
                depth += 1
                continue
            measured += stop - start
            for run in range(start, stop, LEAF):
                for j in range(LEAF):
                    gaps[j] = 0
                for axis in range(len(points)):
                    least = np.uint8(cells[axis, i] - spare)
                    for j in range(LEAF):
                        gaps[j] = max(gaps[j], np.uint8(cells[axis, np.uint64(run + j)] - least))
                found = np.uint8(0)
                for j in range(LEAF):
                    gaps[j] = gaps[j] <= widest
                    found = np.uint8(found | gaps[j])
                if not found:
                    continue
                kept = np.uint64(0)
                for word in range((min(LEAF, stop - run) + 7) // 8):
                    if words[word]:
                        for j in range(8 * word, 8 * word + 8):
                            close[kept] = run + j
                            kept += np.uint64(gaps[j] & (run + j < stop))
                for m in range(kept):
                    other, reach = close[m], 0.0
                    for axis in range(len(points)):
                        reach = max(reach, abs(rows[other, axis] - rows[i, axis]))
                    if reach <= radius and abs(time[other] - time[i]) > window:
                        row = _bin(reach, _DELTA_SHIFT)
                        column = _bin(abs(y[other] - y[i]), _EPSILON_SHIFT)
                        partner = block[other] if block[other] != block[i] else len(counts) - 1
                        counts[block[i], row, column] += 1
                        counts[np.uint64(partner), row, column] += 1
    return measured
