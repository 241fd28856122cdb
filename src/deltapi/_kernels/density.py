"""Leave-one-out Gaussian kernel sums with a bandwidth for each centre and axis."""

import numpy as np

from deltapi._kernels.threads import kernel

_CUTOFF = 200.0  # squared distances beyond this add nothing
_LIFT = 48  # terms are carried times 2^48, which keeps exp(-100) a normal float32


@kernel
def _lifted_exp2(power: np.float32) -> np.float32:
    """2^(48 - power) to seven digits. Unlike the library's exp, this vectorises."""
    whole = np.int32(power + np.float32(0.5))
    t = (np.float32(whole) - power) * np.float32(np.log(2.0))
    series = np.float32(1 / 120) + t * np.float32(1 / 720)
    series = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * series)
    series = np.float32(1) + t * (np.float32(1) + t * (np.float32(1 / 2) + t * series))
    return series * np.int32((127 + _LIFT - whole) << 23).view(np.float32)


@kernel
def kernel_sums(
    x: np.ndarray,
    bandwidth: np.ndarray,
    sets: np.ndarray,
    whiten: np.ndarray,
    rows: tuple[int, int],
    sums: np.ndarray,
) -> None:
    """Fill sums[s, i], for i in `rows`, with Σ_{j≠i} exp(-|W (x_i - x_j) / h_j|² / 2) / Π h_j.

    `x` (float32) and `bandwidth` are (column, row). Only the columns in sets[s] take part, and
    W = whiten[s] is lower triangular.
    """
    start, stop = rows
    count, base_two = stop - start, np.sqrt(0.5 / np.log(2.0))
    cutoff = np.float32(_CUTOFF * base_two**2)
    power, offset = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for s in range(len(sets)):
        total, unit = np.zeros(count, np.float32), 1.0
        for column in sets[s]:
            unit *= bandwidth[column, 0]  # keeps the heights near 1 in any dimension
        for j in range(x.shape[1]):
            height = unit
            for a in range(sets.shape[1]):
                height /= bandwidth[sets[s, a], j]
                for b in range(a + 1):
                    values, centre = x[sets[s, b], start:stop], x[sets[s, b], j]
                    scale = np.float32(base_two * whiten[s, a, b] / bandwidth[sets[s, b], j])
                    if b < a:
                        for i in range(count):
                            offset[i] += scale * (values[i] - centre)
                    else:
                        for i in range(count):
                            whole = offset[i] + scale * (values[i] - centre)
                            power[i] += whole * whole
                            offset[i] = 0
            if start <= j < stop:
                power[j - start] = 2 * cutoff
            for i in range(count):
                term = np.float32(height) * _lifted_exp2(min(power[i], cutoff))
                total[i] += term if power[i] <= cutoff else np.float32(0)
                power[i] = 0
        for i in range(count):
            sums[s, start + i] = total[i] * 2.0**-_LIFT / unit
