"""What lies beneath the neighbours of a forecast: a scale for each column, and a smooth fit."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.held_out import FOLDS
from deltapi._methods.sieve import SAMPLE, solve

SKEWED = 1.0
CURVED = 12  # so many of the columns enter products
PENALTIES = 1e6, 1.0, 0.1, 0.01, 1e-3, 1e-5  # on the products, for each row
STIFFNESS = 0.1, 1e-3, 1e-6
_LEVELS = 20
_OFFSET = 0.01  # of the way from a column's end to its mean, so that the root's slope is finite


@dataclass(frozen=True)
class Root:
    """The cube root from the short end of a skewed column, in standard units again.

    It makes a gamma variable nearly normal (Wilson and Hilferty 1931), and keeps zeros finite.
    """

    sign: float = 0.0  # of the skew; 0 leaves the column as it is
    end: float = 0.0
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray) -> "Root":
        """For values in standard units."""
        skew = values**2 @ values / len(values)
        if abs(skew) < SKEWED:
            return cls()
        sign = np.sign(skew)
        end = (1 + _OFFSET) * (sign * values).min()
        roots = np.cbrt(sign * values - end)
        return cls(sign, end, roots.mean(), roots.std())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if not self.sign:
            return values
        return self.sign * (np.cbrt(self.sign * values - self.end) - self.mean) / self.spread

    def undo(self, roots: np.ndarray) -> np.ndarray:
        if not self.sign:
            return roots
        roots = self.sign * roots * self.spread + self.mean
        return self.sign * (roots * roots * roots + self.end)

    def shifts(self, forecasts: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Levels of a forecast of the root, and what to add there so that it gives the mean.

        The cube of a mean is too low (Duan 1983), by an amount that depends on the level.
        """
        count = int(np.clip(len(values) // 100, 1, _LEVELS))
        edges = np.quantile(forecasts, np.arange(1, count) / count)
        level = np.unique(edges.round(9).searchsorted(forecasts.round(9)), return_inverse=True)[1]
        centre, wanted, got = (
            np.bincount(level, each) / np.bincount(level)
            for each in (forecasts, values, self.undo(forecasts))
        )
        return np.array([centre, (self(wanted) - self(got)) * abs(self.sign)])


class Quadratic:
    """Ridge regression on (column, row) inputs and the products of the `curved` ones.

    Inputs are penalised by their `roughness`, which is 0 but for high harmonics. The penalties have
    the least error over folds of successive rows. Beyond an input's range only the plane goes on.
    """

    def __init__(
        self, x: np.ndarray, y: np.ndarray, curved: np.ndarray, roughness: np.ndarray
    ) -> None:
        self.low, self.high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
        self.curved, (a, b) = curved, np.triu_indices(len(curved))

        def terms(rows: slice) -> np.ndarray:
            some = x[:, rows]
            return np.vstack([np.ones(some.shape[1]), some, some[curved[a]] * some[curved[b]]])

        def sums(rows: slice) -> np.ndarray:
            some = terms(rows)
            return np.c_[some @ some.T, some @ y[rows]]

        def fitted(sums: np.ndarray, penalty: tuple[float, float]) -> np.ndarray:
            ridge = np.r_[0, 1e-14 + penalty[0] * roughness, [penalty[1]] * len(a)] * len(y)
            return solve(sums[:, :-1] + np.diag(ridge), sums[:, -1])

        penalties = list(product(STIFFNESS[: 3 if roughness.any() else 1], PENALTIES))
        parts = pieces(len(y), min(-(-len(y) // FOLDS), SAMPLE))
        each = list(in_parallel(sums, parts))
        total = np.sum(each, axis=0)

        def held_out(fold: int) -> np.ndarray:
            slopes = [fitted(total - each[fold], penalty) for penalty in penalties]
            return np.clip(slopes @ terms(parts[fold]), y.min(), y.max())

        trials = np.hstack(list(in_parallel(held_out, range(len(parts)))))
        best = np.argmin(((trials - y) ** 2).mean(axis=1).round(10))
        self.held_out = trials[best].copy()  # the forecast of each row by the other folds
        self.plane, products = np.split(fitted(total, penalties[best]), [1 + len(x)])
        self.form = np.zeros((len(curved), len(curved)))
        self.form[a, b] = products

    def __call__(self, x: np.ndarray) -> np.ndarray:
        inside = self.inside(x)[self.curved]
        return self.plane[0] + self.plane[1:] @ x + (self.form @ inside * inside).sum(axis=0)

    def inside(self, x: np.ndarray) -> np.ndarray:
        return np.clip(x, self.low, self.high)
