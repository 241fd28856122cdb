"""A test of whether the linear residual still depends on the inputs in its mean."""

from itertools import combinations

import numpy as np

from deltapi._data.table import Table
from deltapi._methods.ranks import rank
from deltapi._methods.significance import Residual, deviance, log_p_value
from deltapi._methods.smooth import waves
from deltapi._papers.linear import LinearFit

_ROWS, _PAIRED_INPUTS = 10_000, 20


def curvature_p_value(table: Table) -> float:
    """Tries curves of each input and products of two, and allows for trying them all."""
    table = table.rows(slice(None, None, 1 + table.n // _ROWS))
    linear, ranked = LinearFit.on_all(table), rank(table)
    freedom, residual = table.n - len(linear.basis), linear.residual
    if freedom < 5 or residual.std() < 1e-7:
        return 1.0
    curves = waves(ranked.position.astype(float), 3)
    families = [
        np.vstack([score**2, score**3, wave[1:]])
        for score, wave in zip(ranked.score, curves, strict=True)
    ]
    for a, b in combinations(range(min(len(curves), _PAIRED_INPUTS)), 2):
        families.append(ranked.score[[a]] * ranked.score[b])

    def fitted(terms: np.ndarray) -> tuple[np.ndarray, int]:
        directions = linear.new_directions(terms)
        return (directions @ residual) @ directions, len(directions)

    def plain_log_p(fit: tuple[np.ndarray, int]) -> float:
        share = fit[0] @ fit[0] / (residual @ residual)
        return float(log_p_value(deviance(share, fit[1], freedom), fit[1]))

    def log_p(fit: tuple[np.ndarray, int]) -> float:
        # Each row's own square stands for its variance, so uneven noise is not taken for a curve.
        variance, no_twins = (residual - fit[0]) ** 2, np.empty((2, 0), np.int64)
        evidence = Residual(residual, variance, no_twins, freedom, serial=True).deviance(*fit)
        return float(log_p_value(evidence, fit[1]))

    least = min(map(log_p, sorted(map(fitted, families), key=plain_log_p)[:3]))
    return float(min(1.0, np.exp(least) * len(families)))
