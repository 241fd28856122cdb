"""The significance of a least-squares fit to a residual that is not white Gaussian noise."""

from typing import Any

import numpy as np
from scipy.special import gammaincc, gammaln

from deltapi._methods.serial import cycles, inflation, spectrum

_CAUTION = 1.2  # a fitted spectrum understates the slowest swings, the more so the fewer they are
_LEAST_ROWS = 25  # however regular a cycle, each turn of it is worth a row, up to this many
_BINS, _TILTS = 48, 2 ** np.linspace(-4, 1, 21)


def deviance(share: Any, terms: Any, rows: float) -> Any:
    """Where so many `terms` explain this `share` of white noise, a χ² variable (Bartlett)."""
    return -np.maximum(rows - terms / 2 - 1, 0) * np.log1p(-np.minimum(share, 1 - 1e-12))


def log_p_value(deviance: Any, terms: Any) -> Any:
    a, x = np.maximum(terms, 1) / 2, np.maximum(deviance, 1e-9) / 2
    far_tail = (a - 1) * np.log(x) - x - gammaln(a)
    return np.where(x < 600, np.log(gammaincc(a, np.minimum(x, 600))), far_tail)


class Residual:
    """A residual in time order, its `variance` given the inputs, and `twins`: (2, pair) rows whose
    inputs are close."""

    def __init__(
        self,
        values: np.ndarray,
        variance: np.ndarray,
        twins: np.ndarray,
        freedom: int,
        serial: bool,
    ) -> None:
        self.values, self.variance, self.twins, self.freedom = values, variance, twins, freedom
        self.total = max(values @ values, 1e-300)
        self.misfit = self._shared_by_twins(values)
        self.spectrum = spectrum(values) if serial else None

    def deviance(self, fitted: np.ndarray, terms: int, drift: float = 1.0) -> float:
        """The evidence of a fit, on the number of rows that it is really worth.

        `drift` is the least inflation of the variance, where the series are known to drift.
        """
        explained = fitted @ fitted
        if not explained:
            return 0.0
        # What the fit missed in both can correlate by this much, and proves nothing.
        spurious = np.sqrt(self.misfit * self._shared_by_twins(fitted)) if self.misfit else 0
        correlation = max(fitted @ self.values / np.sqrt(explained * self.total) - spurious, 0)
        rows = self.freedom / self._serial(fitted, drift)
        if rows < _LEAST_ROWS:
            rows = max(rows, min(cycles(fitted), self.freedom / 4, _LEAST_ROWS))
        uneven = fitted**2 @ self.variance / (explained * max(self.variance.mean(), 1e-300))
        share = correlation**2 / max(self._sparse(fitted), 1)
        return float(deviance(share, terms, rows / max(uneven, 1)))

    def _serial(self, fitted: np.ndarray, least: float) -> float:
        """Autocorrelation counts, unless the fit itself accounts for it, as a lag would."""
        before = max(inflation(self.spectrum, fitted), least)
        if before == 1:
            return 1.0
        after = inflation(spectrum(self.values - fitted), fitted)
        return min(1 + (_CAUTION + 5 * before / self.freedom) * (before - 1), after**3)

    def _shared_by_twins(self, values: np.ndarray) -> float:
        """A lower bound on the share of variance that is still a function of the inputs."""
        a, b = values[self.twins]
        products = a * b
        shared = max(0.0, products.sum() - 2 * np.sqrt(products @ products))
        return 2 * shared / (a @ a + b @ b + 1e-300)

    def _sparse(self, fitted: np.ndarray) -> float:
        """How far the normal law overstates a fit that rests on few rows, as with many zeros.

        Chernoff's exponent for shuffled residuals is set against the Gaussian one.
        """
        n = len(fitted)
        (u, u_share), (g, g_share) = _binned(self.values), _binned(fitted)
        variance = u_share @ u**2
        target = n * (g_share @ g**2)
        tilts = _TILTS / variance
        exponent = np.minimum((tilts[:, None] * g)[:, :, None] * u, 700)
        rate = (tilts * target - n * np.log(np.exp(exponent) @ u_share) @ g_share).max()
        return float(target / (2 * variance) / rate) if rate > 0 else 1.0


def _binned(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and shares of the occupied bins of a histogram."""
    bins = ((values - values.min()) * ((_BINS - 1) / max(np.ptp(values), 1e-300))).astype(int)
    counts = np.bincount(bins)
    occupied = counts > 0
    return np.bincount(bins, values)[occupied] / counts[occupied], counts[occupied] / len(bins)
