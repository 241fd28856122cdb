"""What a fit leaves, and the p-value of a regression of that on functions of a candidate."""

from collections.abc import Sequence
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
_PAIRS = 1_000
_EXACT = 1e-6  # a smaller residual is rounding error

# A lag of the target, or a function of time (lag 0), may be why the residual is autocorrelated.
# Any other candidate has this for its lag.
OTHER = -1


class Cells:
    """Rows that are close in the given inputs, and so share what a fit has missed.

    Rows in one of the `slots` share a mean of their own too.
    """

    def __init__(self, points: np.ndarray, slots: np.ndarray | None = None) -> None:
        n, self.slots = points.shape[1], slots
        self.cell, self.pairs = np.zeros(n, np.uint32), np.empty((2, 0), int)
        if len(points):
            boxes = tree.build(points, CELL_ROWS)
            self.cell[boxes.rows] = np.repeat(range(len(boxes.starts) - 1), np.diff(boxes.starts))
            some = slice(None, None, 1 + n // _PAIRS)
            rows, window = boxes.rows[some].copy(), min(10, n // 4)  # or they would share noise too
            asked = boxes.points[:, some], 1, boxes.rows, rows, window
            nearest = tree.nearest(boxes, *asked, leaves=3)[0][:, 0]
            self.pairs = np.array([rows, boxes.rows[nearest]])
        self.means = int(self.cell.max()) + (0 if slots is None else int(slots.max()))

    def misfit(self, values: np.ndarray) -> np.ndarray:
        """A lower bound on the share of variance that is still a function of the inputs."""
        a, b = (values.take(rows, axis=-1).astype(float) for rows in self.pairs)
        shared = np.maximum(np.vecdot(a, b) - 2 * np.linalg.norm(a * b, axis=-1), 0)
        return 2 * shared / (np.vecdot(a, a) + np.vecdot(b, b) + 1e-300)


class Slopes:
    """Regressions of a residual on the first 1, 2, … terms of each (block, term, row).

    A term counts for nothing if single precision cannot tell it from those before it.
    """

    def __init__(self, terms: np.ndarray, residual: np.ndarray) -> None:
        gram, size = (terms @ terms.mT) * (1 + 1e-5 * np.eye(terms.shape[1])), terms.shape[1]
        least = 1e-4 * gram.diagonal(axis1=1, axis2=2) + 1e-9 * len(residual)
        both = np.concatenate([gram, np.broadcast_to(np.eye(size), gram.shape)], axis=2)
        for t in range(size):  # Cholesky's elimination, which turns the identity into the inverse
            left = both[:, t, t]
            both[:, t] /= np.sqrt(np.where(left > least[:, t], left, np.inf))[:, None]
            both[:, t + 1 :] -= both[:, t, t + 1 : size, None] * both[:, t, None]
        self.terms, self.inverse = terms, both[..., size:]
        self.steps = np.vecdot(self.inverse, (terms @ residual)[:, None])

    def fitted(self, blocks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(block, row), by so many of each block's terms."""
        steps = self.steps[blocks] * (np.arange(self.steps.shape[1]) < sizes[:, None])
        slopes = (steps[:, None] @ self.inverse[blocks])[:, 0].astype(np.float32)
        return np.array([each @ self.terms[b] for b, each in zip(blocks, slopes, strict=True)])

    def shares(self, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """(block, size): the share of the residual explained, and by how many terms."""
        at = np.minimum(sizes, self.steps.shape[1]) - 1
        used = self.inverse.any(axis=2)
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
            np.matmul(inverse, terms[:, part], out=self.basis[:, part], dtype=np.float32)

        list(in_parallel(fill, pieces(len(target), 2**11)))
        self.dof = len(target) - len(terms) - cells.means
        size = abs(self.plain).mean()
        self.bent = bent(self.plain) if bend else self.plain
        self.values = self.remove_fit(self.bent.astype(np.float32) * (size > _EXACT))
        self.values /= max(np.linalg.norm(self.values), 1e-30)

    def remove_fit(self, terms: np.ndarray) -> np.ndarray:
        flat = terms.reshape(-1, terms.shape[-1])
        if self.cells.slots is not None:
            flat = _centred(flat.copy(), self.cells.slots)
        fit = (flat @ self.basis.T) @ self.basis
        return _centred(np.subtract(flat, fit, out=fit), self.cells.cell).reshape(terms.shape)

    def regress(self, terms: np.ndarray) -> Slopes:
        """On (block, term, row) functions of candidates."""
        return Slopes(self.remove_fit(self.filter(terms) if self.filter else terms), self.values)

    def log_p(
        self, fitted: np.ndarray, terms: np.ndarray, lags: np.ndarray, enough: float = 0.0
    ) -> np.ndarray:
        """Of each (fit, row) by so many terms. Above `enough`, it is only a lower bound."""
        slope = fitted @ self.values / np.sqrt(np.vecdot(fitted, fitted) + 1e-30)
        if self._misfit:  # What the fit missed in both can correlate by this much.
            slope = slope - np.sqrt(self._misfit * self.cells.misfit(fitted))
        share, widening = np.maximum(slope, 0, dtype=float) ** 2, sandwich(fitted, self.values)
        rows = np.full(len(fitted), float(self.dof))
        log_p = log_p_value(share, terms, (rows - terms) / widening)
        if len(hopeful := np.flatnonzero(log_p < enough)):
            noise = np.tile(self._correlogram, (len(hopeful), 1))
            if (own := lags[hopeful] != OTHER).any():
                noise[own] = correlogram(self._left_by(fitted[hopeful[own]], lags[hopeful[own]]))
            rows[hopeful] /= inflation(noise, correlogram(fitted[hopeful]))
            log_p = log_p_value(share, terms, (rows - terms) / widening)
        return log_p

    def _left_by(self, fitted: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """What each candidate leaves, whose autocorrelation alone counts against it."""
        plain = (self.plain / np.linalg.norm(self.plain)).astype(np.float32)
        rests = plain - (fitted @ plain / np.vecdot(fitted, fitted))[:, None] * fitted
        for rest, lag in zip(rests, lags, strict=True):
            if lag:  # The null allows no correlation at this lag, so what remains is more evidence.
                rest[lag:] -= rest[lag:] @ rest[:-lag] / (rest @ rest + 1e-30) * rest[:-lag]
        return rests

    @cached_property
    def _misfit(self) -> float:
        return float(self.cells.misfit(self.values))

    @cached_property
    def _correlogram(self) -> np.ndarray:
        return correlogram(self.values)


def _centred(terms: np.ndarray, group: np.ndarray) -> np.ndarray:
    sizes = np.bincount(group)
    regression.centre(terms, group, sizes, np.empty(len(sizes), terms.dtype))
    return terms


def sandwich(fitted: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """By how much heteroscedasticity widens the variance of each slope (White 1980).

    Never under 1 (Angrist and Pischke 2009). The errors are those left after the fit, unless it
    rests on so few rows that it has used them up.
    """
    weights, errors = fitted**2, (residual - fitted) ** 2
    after = np.vecdot(weights, errors) / (errors.sum(axis=1) + 1e-9)
    worst = np.maximum(after, weights @ residual**2 / SIGNAL)
    return np.maximum(1.0, worst / (weights.mean(axis=1) + 1e-30))


def log_p_value(share: Any, terms: Any, dof: Any) -> np.ndarray:
    """Of the F-test: that so many terms explain this share of white noise."""
    a, b = np.maximum(dof, 1e-9) / 2, np.maximum(terms, 1) / 2
    left = np.clip(1 - share, 1e-12, 1 - 1e-12)
    p = betainc(a, b, left)
    far_tail = a * np.log(left) + (b - 1) * np.log1p(-left) - np.log(a) - betaln(a, b)
    return np.where(p > 1e-300, np.log(np.maximum(p, 1e-300)), far_tail)
