"""Building blocks of regressions on short series of cosines. Arrays are (term, row)."""

import numpy as np

from deltapi._kernels.threads import kernel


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
