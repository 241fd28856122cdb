"""How much less a series is worth than as many independent rows."""

import numpy as np
from scipy.special import betainc, gammaln

_DRIFT_DEGREE = 8
_DRIFT_LEVEL = 1e-3
_MEMORY = 24  # the highest autoregressive order
_LEAST_ROWS = 25  # a record free of drift is worth at least this many, however regular it is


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
    return bool(log_p_value(share, len(terms), len(means) - 1) < np.log(_DRIFT_LEVEL))


def autocorrelation(series: np.ndarray, lags: int) -> np.ndarray:
    """At lags 0…`lags`, of a series with mean zero."""
    products = np.array([series[lag:] @ series[: len(series) - lag] for lag in range(lags + 1)])
    return products / products[0] if products[0] else np.eye(lags + 1)[0]


def log_p_value(share: np.ndarray | float, terms: np.ndarray | int, rows: float) -> np.ndarray:
    """Of the F-test that so many `terms` explain this `share` of the variance of white noise."""
    share = np.clip(share, 1e-300, 1 - 1e-12)
    a, b = np.maximum(terms, 1) / 2, np.maximum(rows - terms, 1) / 2
    exact = betainc(b, a, 1 - share)
    far_tail = b * np.log1p(-share) + (a - 1) * np.log(b * share) - gammaln(a)
    return np.where(exact > 1e-290, np.log(np.maximum(exact, 1e-290)), far_tail)


class Residual:
    """A residual in time order, and the significance of whatever is fitted to it."""

    def __init__(self, values: np.ndarray, freedom: int, *, serial: bool = True) -> None:
        self.values, self.freedom, self.total = values, freedom, max(values @ values, 1e-300)
        self.spectrum = _spectrum(values) if serial else None

    def inflation(self, fitted: np.ndarray) -> float:
        """By how much serial correlation widens the variance of a covariance (Bartlett)."""
        if self.spectrum is None:
            return 1.0
        power = np.abs(np.fft.rfft(fitted, 2 * len(self.spectrum) - 2)) ** 2
        return max(1.0, float(power @ self.spectrum / power.sum()))

    def log_p_value(self, fitted: np.ndarray, terms: int) -> float:
        """The F-test of a least-squares fit, on the rows that the fit is really worth.

        That is fewer where both series are autocorrelated, and where the fit rests on a few rows
        with large residuals, as under ties, skew or uneven noise.
        """
        squares = fitted**2
        if not squares.any():
            return 0.0
        share = (fitted @ self.values) ** 2 / (squares.sum() * self.total)
        # For Gaussian variables the ratio is 1 + 2 share, which the F-test already allows for.
        uneven = squares @ self.values**2 / (squares.mean() * self.total) / (1 + 2 * share)
        rows = max(self.freedom / self.inflation(fitted), min(self.freedom, _LEAST_ROWS))
        return float(log_p_value(share, terms, rows / max(uneven, 1.0)))


def _spectrum(series: np.ndarray) -> np.ndarray | None:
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
