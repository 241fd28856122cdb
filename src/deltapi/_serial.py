"""How much less a series is worth than as many independent rows."""

import numpy as np
from scipy.special import betainc

_DRIFT_DEGREE = 8
_DRIFT_LEVEL = 1e-3
_WHITE = 0.25  # the largest lag-one autocorrelation that passes for none
_MEMORY = 24  # the highest autoregressive order


def drift_terms(n: int, rows: np.ndarray) -> np.ndarray:
    """(term, row) polynomials in time: the trends and slow swings that a record sees only once."""
    degree = max(1, min(_DRIFT_DEGREE, n // 12))
    return np.polynomial.legendre.legvander(2 * (rows + 0.5) / n - 1, degree).T[1:]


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


def sorted_by_target(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether y is in order, and most inputs only scatter about the trend which that gives them."""
    if not monotone(y):
        return False
    terms = np.vstack([np.ones(len(y)), y, drift_terms(len(y), np.arange(len(y)))])
    rest = x - np.linalg.lstsq(terms.T, x.T)[0].T @ terms
    return 2 * sum(map(is_white, rest)) >= len(rest)


def autocorrelation(series: np.ndarray, lags: int) -> np.ndarray:
    """At lags 0…`lags`, of a series with mean zero."""
    if lags < 50:
        products = np.array([series[lag:] @ series[: len(series) - lag] for lag in range(lags + 1)])
    else:
        products = np.fft.irfft(abs(np.fft.rfft(series, 2 * len(series))) ** 2)[: lags + 1]
    return products / products[0] if products[0] else np.eye(lags + 1)[0]


def inflation(power: np.ndarray | None, other: np.ndarray) -> float:
    """By how much serial correlation widens the variance of a covariance (Bartlett's formula).

    `power` is the `spectrum` of one series, and `other` is the second.
    """
    if power is None:
        return 1.0
    weight = np.abs(np.fft.rfft(other, 2 * len(power) - 2)) ** 2
    return max(1.0, float(weight @ power / weight.sum()))


def spectrum(series: np.ndarray) -> np.ndarray | None:
    """Of the best autoregression, scaled to unit variance. None for white noise."""
    lags = np.arange(min(_MEMORY, len(series) // 10) + 1)
    correlation = autocorrelation(series, lags[-1])
    matrix = correlation[abs(lags - lags[:, None])] + 1e-9 * np.eye(len(lags))
    innovation = np.linalg.cholesky(matrix).diagonal() ** 2
    order = np.argmin(len(series) * np.log(innovation) + 3 * lags)
    if not order:
        return None
    slopes = np.linalg.solve(matrix[:order, :order], correlation[1 : order + 1])
    response = np.fft.rfft(np.r_[1, -slopes], 1 << (len(series) - 1).bit_length())
    return innovation[order] / np.abs(response) ** 2
