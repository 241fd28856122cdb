"""Histograms of pairs of rows by |Δy| and by max-norm |Δx|.

Bin edges are floats with a short mantissa, so a bin is the top bits of a distance and needs no
logarithm. Bin b holds the distances in (edge[b - 1], edge[b]].
"""

import numpy as np

from deltapi._kernels.threads import kernel, pieces

_DELTA_SHIFT, _EPSILON_SHIFT = 52 - 2, 52 - 3  # four and eight bins to an octave
_SMALLEST = int(np.float64(2.0**-16).view(np.int64))
LEAF = 256  # rows of a tree's leaf, at most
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


def coarse(points: np.ndarray, width: float) -> np.ndarray:
    """(dimension, row) bytes, which wrap round. They rule out 32 pairs to an instruction."""
    cells = np.zeros((points.shape[1], len(points) + LEAF), np.uint8)
    for part in pieces(len(points), 2**12):
        cells[:, part] = np.floor(points[part] / width).astype(np.int64).T
    return cells


@kernel
def count_close(
    rows: tuple, spans: np.ndarray, d: int, radius: float, window: int, counts: np.ndarray
) -> None:
    """Count the pairs within a radius in d dimensions, and beyond a time window.

    Each span is a row, and the start and stop of its partners. counts[b, δ, ε] takes the pairs with
    a row in block b, and counts[-1] those with both rows in one block. Beyond the radius the
    counts are incomplete.
    """
    cells, width, points, y, time, block = rows
    spare = min(int(radius / width) + 1, 128)  # cells on either side
    gaps, bits = np.zeros(LEAF, np.uint8), np.empty(32, np.uint8)
    words, widest = bits.view(np.uint64), np.uint8(min(2 * spare, 255))
    for span in range(len(spans)):
        i, stop = np.uint64(spans[span, 0]), spans[span, 2]
        for run in range(spans[span, 1], stop, LEAF):
            for axis in range(0, d, 2):
                a, b = np.uint64(axis), np.uint64(min(axis + 1, d - 1))
                one, two = np.uint8(cells[a, i] - spare), np.uint8(cells[b, i] - spare)
                for j in range(LEAF):
                    x, z = cells[a, np.uint64(run + j)], cells[b, np.uint64(run + j)]
                    gaps[j] = max(gaps[j], np.uint8(x - one), np.uint8(z - two))
            last = np.uint8(min(stop - run, LEAF) - 1)
            for j in range(32):  # Bit g of byte j marks partner 32g + j, if it may be close.
                byte = np.uint8(0)
                for g in range(8):
                    close = (gaps[32 * g + j] <= widest) & (np.uint8(32 * g + j) <= last)
                    byte, gaps[32 * g + j] = np.uint8(byte | close << g), 0
                bits[j] = byte
            for w in range(4):
                word = words[w]
                while word:
                    word, before = word & (word - np.uint64(1)), word
                    bit = (np.float64(word ^ before).view(np.int64) >> 52) - 1023  # its logarithm
                    other, reach = np.uint64(run + 32 * (bit & 7) + 8 * w + (bit >> 3)), 0.0
                    for axis in range(d):
                        reach = max(reach, abs(points[other, axis] - points[i, axis]))
                    row, apart = _bin(reach, _DELTA_SHIFT), abs(time[other] - time[i]) > window
                    column = _bin(abs(y[other] - y[i]), _EPSILON_SHIFT)
                    partner = block[other] if block[other] != block[i] else len(counts) - 1
                    counts[block[i], row, column] += apart
                    counts[np.uint64(partner), row, column] += apart


@kernel
def close_leaves(tree: tuple, leaves: np.ndarray, radius: float) -> np.ndarray:
    """The spans in which the rows of these leaves may find a later row within the radius."""
    points, _, starts, low, high = tree
    first_leaf, stack, gaps = len(starts) - 2, np.empty((64, 2), np.int64), np.empty(LEAF)
    spans, count = np.empty((16 * LEAF * len(leaves), 3), np.int64), 0
    for leaf in leaves:
        own, begin, size = first_leaf + leaf, starts[leaf], starts[leaf + 1] - starts[leaf]
        stack[0, 0], stack[0, 1], depth = 0, first_leaf + 1, 1  # a node, and how many leaves it has
        while depth:
            depth -= 1
            node, width, gap = stack[depth, 0], stack[depth, 1], 0.0
            for axis in range(len(points)):
                gap = max(gap, low[node, axis] - high[own, axis], low[own, axis] - high[node, axis])
            if gap > radius or (node + 2) * width - 2 < own:  # or all its leaves come earlier
                continue
            if width > 1:
                stack[depth, 0], stack[depth + 1, 0] = 2 * node + 2, 2 * node + 1
                stack[depth, 1] = stack[depth + 1, 1] = width // 2
                depth += 2
                continue
            for j in range(LEAF):
                gaps[j] = 0
            for axis in range(len(points)):
                least, most = low[node, axis], high[node, axis]
                if max(least - low[own, axis], high[own, axis] - most) > radius:
                    for j in range(size):
                        at = points[axis, np.uint64(begin + j)]
                        gaps[j] = max(gaps[j], least - at, at - most)
            if count + size > len(spans):
                spans = np.concatenate((spans, spans))
            start, stop = starts[node - first_leaf], starts[node - first_leaf + 1]
            for j in range(size):
                if gaps[j] <= radius:
                    spans[count, 0], spans[count, 2] = begin + j, stop
                    spans[count, 1] = max(start, begin + j + 1)
                    count += 1
    return spans[:count]
