"""Building blocks of regressions on short series of cosines. Arrays are (term, row)."""

import numpy as np

from deltapi._kernels.threads import kernel


@kernel
def products(factors: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    """Fill out[j] with the product of the two factors in pairs[j]."""
    for j in range(len(pairs)):
        a, b = factors[pairs[j, 0]], factors[pairs[j, 1]]
        for i in range(len(a)):
            out[j, i] = np.float64(a[i]) * b[i]


@kernel
def centre(terms: np.ndarray, cell: np.ndarray, sizes: np.ndarray, means: np.ndarray) -> None:
    """Subtract from each term its mean over the rows of the same cell. `means` is scratch."""
    for j in range(len(terms)):
        term = terms[j]
        for c in range(len(sizes)):
            means[c] = 0
        for i in range(len(cell)):
            means[cell[i]] += term[i]
        for c in range(len(sizes)):
            means[c] /= sizes[c]
        for i in range(len(cell)):
            term[i] -= means[cell[i]]


@kernel
def forward(
    gram: np.ndarray,
    cross: np.ndarray,
    total: float,
    forced: np.ndarray,
    allowed: np.ndarray,
    least_t_squared: float,
    rows: int,
    chosen: np.ndarray,
) -> int:
    """Forward regression from products of terms (`gram`), and of terms and target (`cross`).

    Takes the `forced` terms in order, then the best `allowed` one while its t² is high enough.
    `total` is the target's sum of squares. Fills `chosen`, and returns how many it took.
    """
    terms, count, rounding = len(gram), 0, 1e-14 * total
    factor, left, link = np.empty((len(chosen), terms)), np.empty(terms), np.empty(terms)
    for j in range(terms):
        left[j], link[j] = gram[j, j] * allowed[j], cross[j]
    for turn in range(len(forced) + len(chosen)):
        best, gain = -1, max(least_t_squared * total / (rows - count), rounding)
        first, last = 0, terms
        if turn < len(forced):
            first, last, gain = forced[turn], forced[turn] + 1, -1.0
        for j in range(first, last):
            # Of terms that are equally good but for rounding, the first wins.
            if left[j] > 1e-9 * gram[j, j] + 1e-9 and link[j] ** 2 > gain * left[j]:
                best, gain = j, link[j] ** 2 / left[j] * (1 + 1e-4)
        if count == len(chosen) or (best < 0 and turn >= len(forced)):
            break
        if best < 0:
            continue
        new, scale = factor[count], 1 / np.sqrt(left[best])
        for j in range(terms):
            new[j] = gram[best, j]
        for earlier in range(count):
            overlap = factor[earlier, best]
            for j in range(terms):
                new[j] -= overlap * factor[earlier, j]
        step = link[best] * scale
        for j in range(terms):
            new[j] *= scale
            left[j] -= new[j] ** 2
            link[j] -= new[j] * step
        chosen[count] = best
        count, total = count + 1, total - step**2
    return count


@kernel
def nested(
    gram: np.ndarray, cross: np.ndarray, least: float, inverse: np.ndarray, steps: np.ndarray
) -> None:
    """Gram-Schmidt on each block of terms, from its `gram` and its `cross` with a target.

    Row t of inverse[block] makes the t-th orthonormal direction out of the terms, and
    steps[block, t] is the target's slope on it. Both stay zero for a term that adds under `least`
    to the sum of squares of those before it, or that single precision cannot tell from them.
    """
    size = gram.shape[1]
    for block in range(len(gram)):
        g, w = gram[block], inverse[block]
        for t in range(size):
            left = g[t, t]
            w[t, t] = 1.0
            for earlier in range(t):
                overlap = 0.0
                for j in range(earlier + 1):
                    overlap += w[earlier, j] * g[t, j]
                left -= overlap**2
                for j in range(earlier + 1):
                    w[t, j] -= overlap * w[earlier, j]
            scale = 1 / np.sqrt(left) if left > 1e-4 * g[t, t] + least else 0.0
            for j in range(t + 1):
                w[t, j] *= scale
                steps[block, t] += w[t, j] * cross[block, j]
