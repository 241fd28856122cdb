"""Errors of the flexible fit on stretches of the record that it has not seen."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.sieve import Fit, Sieve, cholesky, forward, inner

FOLDS = 10


def held_out_residuals(sieve: Sieve, y: np.ndarray) -> np.ndarray:
    """On the sieve's rows. Each fold chooses its terms anew, or a flood would fit itself."""
    y, anything = y[sieve.rows], np.ones(len(sieve.gram), bool)
    cross, total = inner(y[None], sieve.terms)[0], y @ y

    def residuals(fold: slice) -> np.ndarray:
        terms, held = sieve.terms[:, fold].astype(float), y[fold]
        others = sieve.gram - terms @ terms.T, cross - terms @ held, total - held @ held
        slopes = forward(*others, len(y) - len(held), sieve.core, anything)[2]
        return held - np.clip(slopes @ terms, y.min(), y.max())

    return np.concatenate(list(in_parallel(residuals, folds(len(y)))))


def gains(fits: list[Fit], table: Table, order: Sequence[int]) -> np.ndarray:
    """The share of the calendar's held-out squared error that each input removes, in turn."""
    errors = [_squared_errors(*each, order) for each in zip(fits, table.responses, strict=True)]
    left = variances(table) @ np.array(errors)
    return -np.diff(left) / max(left[0], 1e-300)


def variances(table: Table) -> np.ndarray:
    """Of the responses before they were standardised, so that classes sum to Brier's score."""
    return np.ptp(table.responses, axis=1) ** -2.0


def _squared_errors(fit: Fit, y: np.ndarray, order: Sequence[int]) -> np.ndarray:
    turn = np.zeros(fit.owners.shape, int)
    for place, column in enumerate(order, 1):
        turn[fit.owners == column] = place
    turn = turn.max(axis=1)
    terms = fit.terms[np.argsort(turn, kind="stable")]
    last = np.cumsum(np.bincount(turn, minlength=len(order) + 1)) - 1
    gram, cross = terms @ terms.T, terms @ y

    def squares(fold: slice) -> np.ndarray:
        """One factorisation gives the fits on the first 1, 2, … terms."""
        held = terms[:, fold]
        lower = cholesky(gram - held @ held.T + np.diag(1e-10 * gram.diagonal()))
        steps = solve_triangular(lower, cross - held @ y[fold], lower=True)
        slopes = solve_triangular(lower.T, steps[:, None] * (np.c_[: len(steps)] <= last))
        return ((y[fold] - np.clip(slopes.T @ held, y.min(), y.max())) ** 2).sum(axis=1)

    return np.sum(list(in_parallel(squares, folds(len(y)))), axis=0)


def folds(n: int) -> list[slice]:
    return pieces(n, -(-n // FOLDS))
