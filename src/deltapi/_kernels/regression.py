"""Building blocks of regressions on short series of cosines. Arrays are (term, row)."""

import numpy as np

from deltapi._kernels.threads import kernel


@kernel
def cosines(first: np.ndarray, out: np.ndarray) -> None:
    """Fill out[j, k] with cos((k + 1) θ), given first[j] = cos θ."""
    for j in range(len(first)):
        for i in range(first.shape[1]):
            out[j, 0, i], out[j, 1, i] = first[j, i], 2 * first[j, i] ** 2 - 1
        for k in range(2, out.shape[1]):
            for i in range(first.shape[1]):
                out[j, k, i] = (first[j, i] + first[j, i]) * out[j, k - 1, i] - out[j, k - 2, i]


@kernel
def centre(terms: np.ndarray, starts: np.ndarray) -> None:
    """Subtract from each term its mean in each cell, starts[c]:starts[c + 1]."""
    for term in terms:
        for cell in range(len(starts) - 1):
            start, stop = np.uint64(starts[cell]), np.uint64(starts[cell + 1])
            total = term[start]
            for i in range(start + np.uint64(1), stop):
                total += term[i]
            mean = term.dtype.type(total / (stop - start))
            for i in range(start, stop):
                term[i] -= mean


@kernel
def forward(
    gram: np.ndarray,
    cross: np.ndarray,
    total: float,
    forced: np.ndarray,
    rules: tuple[float, float, float],
    chosen: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Forward regression from products of terms (`gram`), and of terms and target (`cross`).

    Takes the `forced` terms in order, then the best while it removes a share of what is left of
    the sum of squares, `total`. `rules` are that share, and the relative and absolute size under
    which a term counts as collinear. Fills `chosen` and `gains`, and returns how many it took.
    """
    least_share, relative, absolute = rules
    terms, count = len(gram), 0
    factor, left, link = np.empty((len(chosen), terms)), np.empty(terms), np.empty(terms)
    for j in range(terms):
        left[j], link[j] = gram[j, j], cross[j]
    for turn in range(len(forced) + len(chosen)):
        best, gain = -1, -1.0 if turn < len(forced) else max(least_share * total, 1e-16)
        first, last = (forced[turn], forced[turn] + 1) if turn < len(forced) else (0, terms)
        for j in range(first, last):
            if left[j] > relative * gram[j, j] + absolute and link[j] ** 2 > gain * left[j]:
                best, gain = j, link[j] ** 2 / left[j]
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
        chosen[count], gains[count] = best, gain
        count, total = count + 1, total - gain
    return count


@kernel
def explained(
    gram: np.ndarray,
    cross: np.ndarray,
    views: np.ndarray,
    collinear: tuple[float, float],
    gains: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Regress each target on the terms that views[view, target] marks, for each candidate.

    Fills gains[candidate, view, target] with the fitted sum of squares, and marks in
    kept[candidate, view, target] the terms that were not collinear.
    """
    rules = 1e300, collinear[0], collinear[1]
    for j in range(len(gram)):
        for v in range(len(views)):
            for target in range(views.shape[1]):
                terms = np.flatnonzero(views[v, target])
                chosen, each = np.empty(len(terms), np.int64), np.zeros(len(terms))
                count = forward(gram[j], cross[j, target], 1.0, terms, rules, chosen, each)
                for i in range(count):
                    gains[j, v, target] += each[i]
                    kept[j, v, target, chosen[i]] = True
