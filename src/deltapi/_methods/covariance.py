"""The generalised covariance measure (Shah and Peters 2020), for one fit.

If the target does not depend on a candidate given some inputs, then no function of the candidate
covaries with the target's residual, once those inputs are removed from both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import betainc, betaln

from deltapi._kernels import regression, tree
from deltapi._methods.autocorrelation import Filter, correlogram, inflation
from deltapi._methods.basis import bent
from deltapi._methods.sieve import Fit, cholesky

CELL_ROWS = 32  # at most; at least half of it
SOAK = 20.0  # the margin for the slow noise that each term can soak up by chance
SIGNAL = 1.5  # the most by which a true effect may be taken to inflate the sandwich
_PAIRS = 2_000
_EXACT = 1e-6  # a smaller residual is rounding error


class Cells:
    """Rows that are close in the given inputs. What a fit missed is much the same in all of them."""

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

    def of(self, block: int, size: int) -> np.ndarray:
        return (self.steps[block, :size] @ self.inverse[block, :size]).astype(np.float32)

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
        lower = cholesky(terms @ terms.T)
        basis = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False) @ terms
        self.plain = target - (basis @ target) @ basis
        self.plain -= (basis @ self.plain) @ basis
        self.basis = basis.astype(np.float32)
        self.dof = len(target) - len(basis) - len(cells.sizes) + 1
        size = abs(self.plain).mean()
        self.bent = bent(self.plain) if bend else self.plain
        self.values = self.remove_fit(self.bent.astype(np.float32) * (size > _EXACT))
        self.values /= max(np.linalg.norm(self.values), 1e-30)

    def remove_fit(self, terms: np.ndarray) -> np.ndarray:
        flat = terms.reshape(-1, terms.shape[-1])
        flat = flat - (flat @ self.basis.T) @ self.basis
        regression.centre(flat, self.cells.cell, self.cells.sizes)
        return flat.reshape(terms.shape)

    def regress(self, terms: np.ndarray) -> Slopes:
        """On (block, term, row) functions of candidates."""
        terms = self.remove_fit(self.filter(terms) if self.filter else terms)
        gram, cross = (terms @ terms.mT).astype(float), (terms @ self.values).astype(float)
        gram *= 1 + 1e-5 * np.eye(gram.shape[1])  # outweighs single-precision rounding
        slopes = Slopes(terms, np.zeros_like(gram), np.zeros_like(cross))
        regression.nested(gram, cross, 1e-9 * self.dof, slopes.inverse, slopes.steps)
        return slopes

    def log_p(self, fitted: np.ndarray, terms: int) -> float:
        """Of the residual's fit by so many terms."""
        share = float(fitted @ self.values) ** 2 / (float(fitted @ fitted) + 1e-30)
        if not share:
            return 0.0
        # What the fit missed in both can correlate by this much, and proves nothing.
        spurious = self._misfit and np.sqrt(self._misfit * self.cells.misfit(fitted))
        share = max(np.sqrt(share) - spurious, 0) ** 2
        unbent = self.plain.astype(np.float32)
        unbent -= fitted @ unbent / (fitted @ fitted) * fitted
        own, after = correlogram(np.array([fitted, unbent]))
        serial = inflation(self._correlogram, own)
        # Autocorrelation counts, unless the candidate accounts for it, as the target's past does.
        serial = min(serial, inflation(after, own) * (1 + SOAK * terms * serial / self.dof))
        uneven = sandwich(fitted, self.values)
        return float(log_p_value(share, terms, (self.dof / serial - terms) / uneven))

    def contradicts(self, fitted: np.ndarray) -> bool:
        """Whether adding these values to the fit would clearly make it worse."""
        size = float(fitted @ fitted)
        slope, own = fitted @ self.plain / (size + 1e-30), correlogram(fitted)
        variance = max(fitted**2 @ self.plain**2 / (size + 1e-30), self.plain.var())
        error = np.sqrt(variance * inflation(self._correlogram, own) / (size + 1e-30))
        return bool(slope + 2 * error < 0.5)

    @cached_property
    def _misfit(self) -> float:
        return self.cells.misfit(self.values)

    @cached_property
    def _correlogram(self) -> np.ndarray:
        return correlogram(self.values)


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
