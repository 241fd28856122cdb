"""Leave-one-out Gaussian kernel sums with a bandwidth for each centre and axis."""

import numpy as np

from .threads import kernel

_CUTOFF = 200.0  # squared distances beyond this add nothing
_LIFT = 48  # terms are carried times 2^48, which keeps exp(-100) a normal float32
_RUN = 1024


@kernel
def _lifted_exp2(power: np.float32) -> np.float32:
    """2^(48 - power) to seven digits. Unlike the library's exp, this vectorises."""
    whole = np.floor(power + np.float32(0.5))
    t = (whole - power) * np.float32(np.log(2.0))
    series = np.float32(1 / 120) + t * np.float32(1 / 720)
    series = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * series)
    series = np.float32(1) + t * (np.float32(1) + t * (np.float32(1 / 2) + t * series))
    return series * np.int32((127 + _LIFT - np.int32(whole)) << 23).view(np.float32)


@kernel
def kernel_sums(x: np.ndarray, bandwidth: np.ndarray, whiten: np.ndarray, sums: np.ndarray) -> None:
    """Add to sums[i], over j ≠ i, exp(-|whiten (x_i - x_j) / h_j|² / 2) / prod(h_j).

    `x` (float32) and `bandwidth` are (dimension, row); `whiten` is lower triangular.
    """
    dimensions, n = x.shape
    base_two = np.sqrt(0.5 / np.log(2.0))
    cutoff = np.float32(_CUTOFF * base_two**2)
    power, offset = np.empty(_RUN, np.float32), np.empty(_RUN, np.float32)
    total = np.empty(_RUN, np.float32)
    unit = np.exp(np.log(bandwidth).sum() / n)  # keeps the heights near 1 in any dimension
    for start in range(0, n, _RUN):
        count = min(_RUN, n - start)
        for i in range(count):
            total[i] = power[i] = offset[i] = 0
        for j in range(n):
            height = unit
            for a in range(dimensions):
                height /= bandwidth[a, j]
                for b in range(a + 1):
                    values, centre = x[b, start : start + count], x[b, j]
                    scale = np.float32(base_two * whiten[a, b] / bandwidth[b, j])
                    if b < a:
                        for i in range(count):
                            offset[i] += scale * (values[i] - centre)
                    else:
                        for i in range(count):
                            whole = offset[i] + scale * (values[i] - centre)
                            power[i] += whole * whole
                            offset[i] = 0
            if start <= j < start + count:
                power[j - start] = 2 * cutoff
            for i in range(count):
                term = np.float32(height) * _lifted_exp2(min(power[i], cutoff))
                total[i] += term if power[i] <= cutoff else np.float32(0)
                power[i] = 0
        for i in range(count):
            sums[start + i] += total[i] * 2.0**-_LIFT / unit
