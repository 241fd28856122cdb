"""Two ways to allow for autocorrelated noise: filter it out, or count the rows that it is worth."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from deltapi._kernels import serial

MAX_ORDER = 24
WHITE = 0.1  # noise passes for white if its past explains less of its variance than this


def runs(time: np.ndarray) -> np.ndarray:
    """How many rows lead up to each one without a gap or a join."""
    rows, gaps = np.arange(len(time)), np.diff(time)
    starts = np.r_[True, gaps > 1.5 * np.median(gaps)]
    return rows - np.maximum.accumulate(rows * starts)


@dataclass(frozen=True)
class Filter:
    """Prewhitening (Cochrane and Orcutt 1949). After a gap it uses the shorter past that there is,
    and scales those rows to the same variance (Prais and Winsten 1954)."""

    taps: np.ndarray  # (order, lag)
    run: np.ndarray

    def __call__(self, terms: np.ndarray) -> np.ndarray:
        """Filter (..., row) terms."""
        flat = np.ascontiguousarray(terms).reshape(-1, len(self.run))
        out = np.empty_like(flat)
        serial.innovations(flat, self.run, self.taps.astype(flat.dtype), out)
        return out.reshape(terms.shape)


def prewhitening(residual: np.ndarray, run: np.ndarray) -> Filter | None:
    """The filter of the autoregression with the least BIC, or None for nearly white noise."""
    reflections = np.empty(min(MAX_ORDER, len(run) // 10))
    serial.burg(residual - residual.mean(), run, reflections)
    left = np.cumprod(np.r_[1, np.maximum(1 - reflections**2, 1e-12)])
    rows = np.cumsum(np.bincount(np.minimum(run, len(left)), minlength=len(left) + 1)[::-1])[::-1]
    bic = rows[1 : len(left)] * np.diff(np.log(left)) + np.log(len(run))
    order = int(np.argmin(np.r_[0, np.cumsum(bic)]))
    if left[order] > 1 - WHITE:
        return None
    taps = np.zeros((order + 1, order + 1))
    taps[:, 0] = 1
    for p in range(1, order + 1):  # Levinson's recursion
        taps[p, 1 : p + 1] = taps[p - 1, 1 : p + 1] - reflections[p - 1] * taps[p - 1, p - 1 :: -1]
    return Filter(taps * np.sqrt(left[order] / left[: order + 1, None]), run)


def correlogram(series: np.ndarray) -> np.ndarray:
    """Of (..., row) series with mean zero, up to a fifth of the rows (Pyper and Peterman 1998)."""
    lags = series.shape[-1] // 5
    size = fft.next_fast_len(series.shape[-1] + lags, real=True)
    products = fft.irfft(abs(fft.rfft(series, size)) ** 2, size)[..., : lags + 1]
    return products / np.maximum(products[..., :1], 1e-30)


def inflation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much two correlograms widen the variance of a covariance (Bartlett 1935).

    The sum stops at its highest, since the far lags of a sample lean negative. That would add about
    a standard error to the sum for white noise, so one is taken off.
    """
    error = np.linalg.norm(other[..., 1:], axis=-1) / np.sqrt(5 * other.shape[-1])
    return np.maximum(1.0, 2 * (np.cumsum(one * other, axis=-1).max(axis=-1) - error) - 1)
