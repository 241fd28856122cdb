"""Weights on a point's neighbours that reproduce any polynomial at the point."""

import numpy as np

from deltapi._kernels.threads import kernel

_TAPER = 0.9  # the farthest neighbour keeps a tenth of the weight


@kernel
def polynomial_weights(
    points: np.ndarray,
    queries: np.ndarray,
    found: np.ndarray,
    terms: np.ndarray,
    ridge: float,
    weights: np.ndarray,
) -> None:
    """Weighted least squares on the neighbours points[:, found[q]], read off at queries[:, q].

    Term t + 1 is term terms[t, 0] times the offset along axis terms[t, 1]; term 0 is the constant.
    The ridge spares the constant, so the weights sum to 1.
    """
    k, size = found.shape[1], len(terms) + 1
    offsets, design = np.empty((len(points), k)), np.empty((size, k))
    lower, solution = np.empty((size, size)), np.empty(size)
    for q in range(len(found)):
        for j in range(k):
            design[0, j] = 0.0
        for axis in range(len(points)):
            for j in range(k):
                offsets[axis, j] = points[axis, np.uint64(found[q, j])] - queries[axis, q]
                design[0, j] += offsets[axis, j] ** 2
        farthest = 1e-300
        for j in range(k):
            farthest = max(farthest, design[0, j])
        for j in range(k):
            design[0, j] = np.sqrt(1 - _TAPER * design[0, j] / farthest)
        scale = 1 / np.sqrt(farthest)
        for t in range(size - 1):
            parent, axis = terms[t, 0], terms[t, 1]
            for j in range(k):
                design[t + 1, j] = design[parent, j] * offsets[axis, j] * scale

        for a in range(size):  # Cholesky's factor of the normal equations, with inverse diagonal
            for b in range(a + 1):
                value = 0.0
                for j in range(k):
                    value += design[a, j] * design[b, j]
                for c in range(b):
                    value -= lower[a, c] * lower[b, c]
                if b < a:
                    lower[a, b] = value * lower[b, b]
                else:
                    lower[a, a] = 1 / np.sqrt(max(value, 0.0) + (ridge * k if a else 0.0))
            value = 0.0 if a else 1.0
            for c in range(a):
                value -= lower[a, c] * solution[c]
            solution[a] = value * lower[a, a]
        for j in range(k):
            weights[q, j] = 0.0
        for a in range(size - 1, -1, -1):
            value = solution[a] * lower[a, a]
            for c in range(a):
                solution[c] -= lower[a, c] * value
            for j in range(k):
                weights[q, j] += value * design[a, j]
        for j in range(k):
            weights[q, j] *= design[0, j]
