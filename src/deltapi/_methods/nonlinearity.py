"""A test of whether the linear residual still depends on the inputs in its mean."""

import numpy as np

from deltapi._methods.autocorrelation import prewhitening
from deltapi._methods.basis import Basis
from deltapi._methods.covariance import Response
from deltapi._methods.independence import BLOCKS, product_strength
from deltapi._methods.residual import Cells
from deltapi._methods.sieve import Fit

_SIZES = BLOCKS["curve"] + BLOCKS["ripple"]


def curvature_p_value(basis: Basis, linear: np.ndarray, residual: np.ndarray) -> float:
    """Tries curves of each input, and the best product of two, against the `linear` terms' fit.

    Rows are weighted by their spread, which leaves a linear mean linear. Otherwise the verdict on
    a river would hang on a few floods.
    """
    columns = basis.table.usable
    if not columns or basis.n < len(linear) + 5 or residual.std() < 1e-7:
        return 1.0
    curves = basis.curves(columns, _SIZES[-1])
    weights = _precision(curves[:, :2].reshape(-1, basis.n), residual)
    terms, target = linear * weights, residual * weights
    white = prewhitening(
        target - np.linalg.lstsq(terms @ terms.T, terms @ target)[0] @ terms, basis.run
    )
    fit = Fit(terms, np.empty(0), target, white)
    response = Response(fit, Cells(np.empty((0, basis.n))), bend=False)

    weighted = curves * weights.astype(np.float32)
    log_p = min(found.log_p for found in response.test(weighted, _SIZES)) + np.log(len(columns))
    if len(columns) > 1:
        strength = product_strength(weighted[:, 0], curves[:, 0], response.plain.values)
        np.fill_diagonal(strength, -1)
        a, b = np.unravel_index(strength.argmax(), strength.shape)
        pair = response.test((weighted[a, 0] * curves[b, 0])[None, None], [1])[0].log_p
        log_p = min(log_p, pair + np.log(len(columns) * (len(columns) - 1) / 2)) + np.log(2)
    return float(np.exp(min(log_p, 0)))


def _precision(curves: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """One over the spread, whose logarithm is linear in the curves (Harvey 1976)."""
    terms = np.vstack([np.ones(len(residual)), curves[: len(residual) // 10]])
    size = np.log(abs(residual) + abs(residual).mean() / 10)
    weights = np.exp(-np.linalg.lstsq(terms @ terms.T, terms @ size)[0] @ terms)
    return weights / weights.mean()
