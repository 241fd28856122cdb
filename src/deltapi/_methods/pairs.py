"""Pairs of candidates that act only together, so that neither shows alone."""

import numpy as np

from deltapi._kernels.threads import in_parallel
from deltapi._methods.evidence import COLLINEAR, MEAN, Evidence, Finding
from deltapi._methods.significance import log_p_value
from deltapi._methods.smooth import Region, in_time_order

_PRODUCT_SHARE, _SUM_SHARE = 0.07, 0.03  # of alpha


def best_pair(evidence: Evidence) -> Finding:
    """The best product of two candidates' curves, or sum of two that nearly cancel."""
    count = len(evidence.candidates)

    def sums(region: Region) -> tuple[np.ndarray, ...]:
        curves = evidence.curves(region, evidence.candidates, 2)
        flat, straight = curves.reshape(2 * count, -1), curves[:, 0]
        squares = flat**2 * abs(region.views[MEAN])
        return (flat * region.views[MEAN]) @ flat.T, squares @ squares.T, straight @ straight.T

    covariance = variance = gram = np.zeros((), np.float32)
    for parts in in_parallel(sums, evidence.regions):
        covariance, variance, gram = covariance + parts[0], variance + parts[1], gram + parts[2]
    findings = _product(evidence, covariance**2 / (variance + 1e-6)), _sum(evidence, gram)
    return min(findings, key=lambda finding: finding.p_value)


def _product(evidence: Evidence, strength: np.ndarray) -> Finding:
    each = np.arange(len(evidence.candidates))
    strength = strength.reshape(len(each), 2, len(each), 2)
    strength[each, :, each] = -1
    a, first, b, second = np.unravel_index(strength.argmax(), strength.shape)
    pair = [evidence.candidates[a], evidence.candidates[b]]

    def product(region: Region) -> np.ndarray:
        curves = evidence.curves(region, pair, 2)
        return region.remove_fit(curves[0, [first]] * curves[1, second])

    return _test(evidence, pair, list(in_parallel(product, evidence.regions)), _PRODUCT_SHARE / 4)


def _sum(evidence: Evidence, gram: np.ndarray) -> Finding:
    size = np.sqrt(gram.diagonal() + 1e-6)
    overlap, link = gram / size / size[:, None], evidence.cross[:, MEAN, 0] / size
    strength = link**2 + (link[:, None] - overlap * link) ** 2 / (1 + COLLINEAR - overlap**2)
    np.fill_diagonal(strength, -1)
    pair = [evidence.candidates[i] for i in np.unravel_index(strength.argmax(), strength.shape)]
    terms = in_parallel(lambda region: evidence.curves(region, pair, 2)[:, 0], evidence.regions)
    return _test(evidence, pair, list(terms), _SUM_SHARE)


def _test(evidence: Evidence, pair: list[int], parts: list[np.ndarray], share: float) -> Finding:
    residual, terms = evidence.residuals[MEAN], in_time_order(evidence.regions, parts)
    ridge = 1e-8 * evidence.freedom * np.eye(len(terms))
    fitted = np.linalg.solve(terms @ terms.T + ridge, terms @ residual.values) @ terms
    pairs = len(evidence.candidates) * (len(evidence.candidates) - 1) / 2
    log_p = log_p_value(
        residual.deviance(fitted, len(terms), evidence.drift(pair)), len(terms)
    ) + np.log(pairs / share)
    pic = np.sqrt(fitted @ fitted / residual.total)
    return Finding(tuple(sorted(pair)), float(pic), float(np.exp(min(log_p, 0))), float(log_p))
