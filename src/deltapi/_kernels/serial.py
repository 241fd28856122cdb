"""Recursions on series with gaps. `run[t]` counts the rows that lead up to t without one."""

import numpy as np

from deltapi._kernels.threads import kernel


@kernel
def burg(series: np.ndarray, run: np.ndarray, reflections: np.ndarray) -> None:
    """Fill in the partial autocorrelations at lags 1, 2, … by Burg's recursion."""
    forward, backward = series.copy(), series.copy()
    for order in range(1, len(reflections) + 1):
        cross, total = 0.0, 1e-300
        # backward[t] is the error at t - order + 1 of the prediction from the rows after it.
        ahead, behind, unbroken = forward[order:], backward[: len(series) - order], run[order:]
        for t in range(len(ahead)):
            counts = 1.0 if unbroken[t] >= order else 0.0
            cross += counts * ahead[t] * behind[t]
            total += counts * (ahead[t] ** 2 + behind[t] ** 2)
        k = reflections[order - 1] = 2 * cross / total
        for t in range(len(ahead)):
            ahead[t], behind[t] = ahead[t] - k * behind[t], behind[t] - k * ahead[t]


@kernel
def innovations(terms: np.ndarray, run: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    """out[j, t] = Σ_i taps[p, i] terms[j, t - i], with p as high as run[t] allows."""
    order, n = len(taps) - 1, len(run)
    early = [t for t in range(n) if run[t] < order]
    for j in range(len(terms)):
        for t in range(n):
            out[j, t] = 0
        for lag in range(order + 1):
            tap, source, result = taps[order, lag], terms[j, : n - lag], out[j, lag:]
            for t in range(n - lag):
                result[t] += tap * source[t]
        for t in early:
            out[j, t] = 0
            for lag in range(run[t] + 1):
                out[j, t] += taps[run[t], lag] * terms[j, t - lag]


@kernel
def decaying_sums(terms: np.ndarray, decay: np.ndarray) -> None:
    """In place: terms[j, t] += decay[t] terms[j, t - 1]."""
    for term in terms:
        for t in range(1, len(decay)):
            term[t] += decay[t] * term[t - 1]
