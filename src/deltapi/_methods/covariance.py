"""The generalised covariance measure (Shah and Peters 2020), for one fit.

If the target does not depend on a candidate given some inputs, then no function of the candidate
covaries with the target's residual, once those inputs are removed from both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betainc, betaln

from deltapi._kernels import regression, tree
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.autocorrelation import Filter, correlogram, inflation
from deltapi._methods.basis import bent
from deltapi._methods.sieve import Fit, cholesky, gram_of

CELL_ROWS = 32  # at most; at least half of it
SIGNAL = 2.0  # the most by which a true effect may be taken to inflate the sandwich
BEYOND_DOUBT = np.log(1e-12)  # a p-value that need not be improved on
_PAIRS = 1_000
_EXACT = 1e-6  # a smaller residual is rounding error

# For a candidate that may be why the residual is autocorrelated: which lag of the target it is, or
# 0 for a function of time. For any other, None.
Lag = int | None


class Cells:
    """Rows that are close in the given inputs, and so share what a fit has missed."""

    def __init__(self, points: np.ndarray) -> None:
        n = points.shape[1]
        self.cell, self.pairs = np.zeros(n, np.uint32), np.empty((2, 0), int)
        if len(points):
            boxes = tree.build(points, CELL_ROWS)
            self.cell[boxes.rows] = np.repeat(range(len(boxes.starts) - 1), np.diff(boxes.starts))
            some = slice(None, None, 1 + n // _PAIRS)
            rows, window = boxes.rows[some].copy(), min(10, n // 4)  # or they would share noise too
            asked = boxes.points[:, some], 1, boxes.rows, rows, window
            self.pairs = np.array(
                [rows, boxes.rows[tree.nearest(boxes, *asked, leaves=3)[0][:, 0]]]
            )
        self.sizes = np.bincount(self.cell)

    def misfit(self, values: np.ndarray) -> float:
        """A lower bound on the share of variance that is still a function of the inputs."""
        a, b = values[self.pairs].astype(float)
        shared = max(0.0, a @ b - 2 * np.linalg.norm(a * b))
        return 2 * shared / (a @ a + b @ b + 1e-300)


@dataclass(frozen=True)
class Slopes:
    """Regressions of a residual on the first 1, 2, … terms of some blocks."""

    terms: np.ndarray  # (block, term, row), less all that the given inputs explain
    inverse: np.ndarray
    steps: np.ndarray

    def fitted(self, block: int, size: int) -> np.ndarray:
        slopes = self.steps[block, :size] @ self.inverse[block, :size]
        return slopes.astype(np.float32) @ self.terms[block]

    def shares(self, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """(block, size): the share of the residual explained, and by how many terms."""
        at = np.minimum(sizes, self.steps.shape[1]) - 1
        used = self.inverse.diagonal(axis1=1, axis2=2) != 0
        return np.cumsum(self.steps**2, axis=1)[:, at], np.cumsum(used, axis=1)[:, at]


class Residual:
    """What a fit leaves, as it is or prewhitened, with its tails bent in and a norm of 1."""

    def __init__(self, fit: Fit, cells: Cells, white: Filter | None, bend: bool = True) -> None:
        self.cells, self.filter = cells, white
        terms, target = (white(fit.terms), white(fit.target)) if white else (fit.terms, fit.target)
        gram = gram_of(terms) if white or fit.gram is None else fit.gram
        inverse, self.plain = np.linalg.inv(cholesky(gram)), target
        for _ in range(2):  # The second pass removes what rounding left.
            self.plain = self.plain - inverse @ (terms @ self.plain) @ inverse @ terms
        self.basis = np.empty(terms.shape, np.float32)

        def fill(part: slice) -> None:
            self.basis[:, part] = inverse @ terms[:, part]

        list(in_parallel(fill, pieces(len(target), 2**11)))
        self.dof = len(target) - len(terms) - len(cells.sizes) + 1
        size = abs(self.plain).mean()
        self.bent = bent(self.plain) if bend else self.plain
        self.values = self.remove_fit(self.bent.astype(np.float32) * (size > _EXACT))
        self.values /= max(np.linalg.norm(self.values), 1e-30)

    def remove_fit(self, terms: np.ndarray) -> np.ndarray:
        flat = terms.reshape(-1, terms.shape[-1])
        fit = (flat @ self.basis.T) @ self.basis
        flat = np.subtract(flat, fit, out=fit)
        sizes = self.cells.sizes
        regression.centre(flat, self.cells.cell, sizes, np.empty(len(sizes), flat.dtype))
        return flat.reshape(terms.shape)

    def regress(self, terms: np.ndarray) -> Slopes:
        """On (block, term, row) functions of candidates."""
        terms = self.remove_fit(self.filter(terms) if self.filter else terms)
        gram, cross = (terms @ terms.mT).astype(float), (terms @ self.values).astype(float)
        gram *= 1 + 1e-5 * np.eye(gram.shape[1])  # outweighs single-precision rounding
        slopes = Slopes(terms, np.zeros_like(gram), np.zeros_like(cross))
        regression.nested(gram, cross, 1e-9 * self.dof, slopes.inverse, slopes.steps)
        return slopes

    def log_p(self, fitted: np.ndarray, terms: int, lag: Lag, enough: float = 0.0) -> float:
        """Of the residual's fit by so many terms. Above `enough`, it is only a lower bound."""
        size = float(fitted @ fitted)
        if not size:
            return 0.0
        # What the fit missed in both can correlate by this much, and proves nothing.
        spurious = self._misfit and np.sqrt(self._misfit * self.cells.misfit(fitted))
        share = max(fitted @ self.values / np.sqrt(size) - spurious, 0) ** 2
        widening = sandwich(fitted, self.values)
        if enough and (bound := log_p_value(share, terms, (self.dof - terms) / widening)) > enough:
            return float(bound)
        noise = self._correlogram if lag is None else self._left_by(fitted, lag)
        rows = self.dof / inflation(noise, correlogram(fitted))
        return float(log_p_value(share, terms, (rows - terms) / widening))

    def _left_by(self, fitted: np.ndarray, lag: int) -> np.ndarray:
        """The correlogram of what the candidate leaves, which alone counts against it."""
        rest = self.plain - fitted @ self.plain / (fitted @ fitted) * fitted
        if lag:  # The null allows no correlation at this lag, so what remains is more evidence.
            rest[lag:] -= rest[lag:] @ rest[:-lag] / (rest @ rest + 1e-300) * rest[:-lag]
        return correlogram(rest)

    @cached_property
    def _misfit(self) -> float:
        return self.cells.misfit(self.values)

    @cached_property
    def _correlogram(self) -> np.ndarray:
        return correlogram(self.values)


class Response:
    """One fit's residual as it is, and prewhitened if it is autocorrelated."""

    def __init__(self, fit: Fit, cells: Cells, bend: bool = True) -> None:
        self.fit, self.plain = fit, Residual(fit, cells, None, bend)
        self.residuals = [self.plain]
        if fit.filter:
            self.residuals.append(Residual(fit, cells, fit.filter, bend))

    def test(
        self,
        terms: np.ndarray,
        sizes: Sequence[int],
        log_alpha: float = 0.0,
        lags: Sequence[Lag] = (),
    ) -> list[tuple[float, float, float]]:
        """PIC, log p and strength for each (block, term, row), by the best of its first `sizes`.

        Blocks that cannot reach `log_alpha` get a log p of 0. A filter would take away the
        evidence of those with `lags`.
        """
        best = [(0.0, 0.0, 0.0)] * len(terms)
        lags = lags or [None] * len(terms)
        penalty = np.log(len(sizes) * len(self.residuals))
        for residual in reversed(self.residuals):
            slopes = residual.regress(terms)
            shares, counts = slopes.shares(sizes)
            bounds = log_p_value(shares, counts, residual.dof - counts) + penalty
            for block, bound in enumerate(bounds):
                if residual.filter and lags[block] is not None:
                    continue
                if not best[block][0]:
                    best[block] = np.sqrt(shares[block, bound.argmin()]), 0.0, bound.min()
                for i in np.argsort(bound):  # Allowances only ever raise a p-value.
                    pic, least, strength = best[block]
                    settled = least < BEYOND_DOUBT and bound[i] >= strength
                    if settled or bound[i] >= min(least, log_alpha):
                        break
                    fitted = slopes.fitted(block, sizes[i])
                    asked = fitted, counts[block, i], lags[block], log_alpha - penalty
                    log_p = residual.log_p(*asked) + penalty
                    if log_p < log_alpha:
                        if not least or bound[i] < strength:
                            pic, strength = np.sqrt(shares[block, i]), bound[i]
                        best[block] = pic, min(log_p, least), strength
        return best


def sandwich(fitted: np.ndarray, residual: np.ndarray) -> float:
    """By how much heteroscedasticity widens the variance of the slope (White 1980).

    Never under 1 (Angrist and Pischke 2009). The errors are those left after the fit, unless it
    rests on so few rows that it has used them up.
    """
    weights, rest = len(fitted) * fitted**2 / (fitted @ fitted), residual - fitted
    return max(1.0, weights @ rest**2 / (rest @ rest + 1e-9), weights @ residual**2 / SIGNAL)


def log_p_value(share: Any, terms: Any, dof: Any) -> np.ndarray:
    """Of the F-test: that so many terms explain this share of white noise."""
    a, b = np.maximum(dof, 1e-9) / 2, np.maximum(terms, 1) / 2
    left = np.clip(1 - share, 1e-12, 1 - 1e-12)
    p = betainc(a, b, left)
    far_tail = a * np.log(left) + (b - 1) * np.log1p(-left) - np.log(a) - betaln(a, b)
    return np.where(p > 1e-300, np.log(np.maximum(p, 1e-300)), far_tail)
