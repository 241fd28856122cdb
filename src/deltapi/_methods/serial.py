"""How much less a series is worth than as many independent rows."""

from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import betainc

from deltapi._data.table import Table
from deltapi._kernels.tree import shuffled

_DRIFT_DEGREE = 8
_DRIFT_LEVEL = 1e-3
_WHITE = 0.25  # the largest lag-one autocorrelation that passes for none
_MEMORY = 24  # the highest autoregressive order


def drift_terms(n: int, rows: np.ndarray) -> np.ndarray:
    """(term, row) polynomials in time: the trends and slow swings that a record sees only once."""
    degree = max(1, min(_DRIFT_DEGREE, n // 12))
    return legvander(2 * (rows + 0.5) / n - 1, degree).T[1:]


def detrended(series: np.ndarray, *also: np.ndarray) -> np.ndarray:
    """(series, row) less their slow trends, and less whatever `also` explains."""
    n = series.shape[1]
    terms = np.vstack([np.ones(n), drift_terms(n, np.arange(n)), *also])
    return series - np.linalg.lstsq(terms @ terms.T, terms @ series.T)[0].T @ terms


def drifts(series: np.ndarray) -> bool:
    """Whether slow trends explain more of a series than they would of white noise."""
    stride = 1 + len(series) // 2_000
    means = series[: len(series) // stride * stride].reshape(-1, stride).mean(axis=1)
    terms = drift_terms(len(means), np.arange(len(means)))
    share = ((terms @ means) ** 2 / (terms**2).sum(axis=1)).sum() / max(means @ means, 1e-300)
    return bool(
        betainc((len(means) - 1 - len(terms)) / 2, len(terms) / 2, 1 - min(share, 1)) < _DRIFT_LEVEL
    )


def monotone(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def is_white(series: np.ndarray) -> bool:
    return bool(autocorrelation(series - series.mean(), 1)[1] < _WHITE)


def unsorted(table: Table) -> Table:
    """Shuffled, if y is in order and most inputs only scatter about the trend that gives them."""
    if not monotone(table.y) or 2 * sum(map(is_white, detrended(table.x, table.y))) < len(table.x):
        return table
    note = "The rows are sorted by the target, so their order is not taken for time."
    return replace(table.rows(shuffled(table.n)), time=table.time, notes=[*table.notes, note])


def autocorrelation(series: np.ndarray, lags: int) -> np.ndarray:
    """At lags 0…`lags`, of a series with mean zero."""
    if lags < 50:
        products = np.array([series[lag:] @ series[: len(series) - lag] for lag in range(lags + 1)])
    else:
        products = np.fft.irfft(_power(series, 2 * len(series)))[: lags + 1]
    return products / products[0] if products[0] else np.eye(lags + 1)[0]


def inflation(power: np.ndarray | None, other: np.ndarray) -> float:
    """By how much serial correlation widens the variance of a covariance (Bartlett's formula).

    `power` is the `spectrum` of one series, and `other` is the second.
    """
    if power is None:
        return 1.0
    weight = _power(other, 2 * len(power) - 2)
    return max(1.0, float(weight @ power / max(weight.sum(), 1e-300)))


def cycles(series: np.ndarray) -> int:
    """How often a series swings in the record, at the frequency that halves its power."""
    power = np.cumsum(_power(series, len(series)))
    return int(power.searchsorted(power[-1] / 2))


def spectrum(series: np.ndarray) -> np.ndarray | None:
    """The power at each frequency, 1 on average, of a series with mean zero. None for white noise.

    That of the best autoregression, raised in each octave that clearly holds more: a short
    autoregression cannot follow slow swings under fast noise.
    """
    n, lags = len(series), np.arange(min(_MEMORY, len(series) // 10) + 1)
    correlation = autocorrelation(series, lags[-1])
    matrix = correlation[abs(lags - lags[:, None])] + 1e-9 * np.eye(len(lags))
    innovation = np.linalg.cholesky(matrix).diagonal() ** 2
    order = np.argmin(n * np.log(innovation) + 3 * lags)
    slopes = np.linalg.solve(matrix[:order, :order], correlation[1 : order + 1])
    size = 1 << (n - 1).bit_length()
    power = innovation[order] / _power(np.r_[1, -slopes], size) if order else np.ones(size // 2 + 1)

    octaves = np.r_[0, 2 ** np.arange(3, max(size.bit_length() - 2, 3))]
    widths = np.diff(octaves, append=len(power))
    seen = _power(series, size) / max(series @ series, 1e-300)
    excess = np.add.reduceat(seen / power, octaves) / widths
    clear = excess > np.exp(4 / np.sqrt(widths * n / size))
    if not (order or clear.any()):
        return None
    return power * np.repeat(np.where(clear, excess, 1), widths)


def _power(series: np.ndarray, size: int) -> np.ndarray:
    transform = np.fft.rfft(series, size)
    return transform.real**2 + transform.imag**2
