"""The generalised covariance measure (Shah and Peters 2020), for one fit.

If the target does not depend on a candidate given some inputs, then no function of the candidate
covaries with the target's residual, once those inputs are removed from both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltapi._methods.residual import OTHER, Cells, Residual, log_p_value
from deltapi._methods.sieve import Fit, cholesky, forward

BEYOND_DOUBT = np.log(1e-12)  # a p-value that need not be improved on


class Effect(NamedTuple):
    """The function of a candidate that best follows a residual."""

    residual: Residual
    fitted: np.ndarray
    terms: int
    lag: int
    penalty: float  # Bonferroni's, for the blocks and residuals that were tried


class Evidence(NamedTuple):
    pic: float
    log_p: float
    strength: float
    effect: Effect | None


class Response:
    """One fit's residual as it is, and prewhitened if it is autocorrelated."""

    def __init__(self, fit: Fit, cells: Cells, bend: bool = True) -> None:
        self.plain = Residual(fit, cells, None, bend)
        self.residuals = [self.plain]
        if fit.filter:
            self.residuals.append(Residual(fit, cells, fit.filter, bend))

    def test(
        self,
        terms: np.ndarray,
        sizes: Sequence[int],
        log_alpha: float = 0.0,
        lags: Sequence[int] | int = OTHER,
    ) -> list[Evidence]:
        """For each (block, term, row), by the best of its first `sizes`.

        Blocks that cannot reach `log_alpha` get a log p of 0. A filter would take away the
        evidence of those with `lags`.
        """
        blocks, lag = np.arange(len(terms)), np.broadcast_to(lags, len(terms))
        pic, least, strength = np.zeros((3, len(terms)))
        effects: list[Effect | None] = [None] * len(terms)
        penalty = np.log(len(sizes) * len(self.residuals))
        for residual in reversed(self.residuals):
            slopes = residual.regress(terms)
            shares, counts = slopes.shares(sizes)
            bounds = log_p_value(shares, counts, residual.dof - counts) + penalty
            fair = (lag == OTHER) | (residual.filter is None)
            first = fair & (pic == 0)
            pic[first] = np.sqrt(shares[blocks, bounds.argmin(axis=1)])[first]
            strength[first] = bounds.min(axis=1)[first]
            for size in np.argsort(bounds).T:  # Allowances only ever raise a p-value.
                bound = bounds[blocks, size]
                settled = (least < BEYOND_DOUBT) & (bound >= strength)
                some = np.flatnonzero(fair & ~settled & (bound < np.minimum(least, log_alpha)))
                if not len(some):
                    break
                fitted = slopes.fitted(some, np.take(sizes, size[some]))
                asked = fitted, counts[some, size[some]], lag[some], log_alpha - penalty
                found = residual.log_p(*asked) + penalty
                for b, log_p, effect, count in zip(some, found, *asked[:2], strict=True):
                    if log_p < log_alpha:
                        if not least[b] or bound[b] < strength[b]:
                            pic[b], strength[b] = np.sqrt(shares[b, size[b]]), bound[b]
                            effects[b] = Effect(residual, effect, count, lag[b], penalty)
                        least[b] = min(log_p, least[b])
        return list(map(Evidence, pic.tolist(), least.tolist(), strength.tolist(), effects))


def in_turn(effects: list[Effect]) -> list[tuple[int, float, float]]:
    """Forward regression on effects, from the first: the position, PIC and log p of each further.

    So like lags can enter in one step, and a proxy does not enter beside what it stands for.
    """
    (residual, *_), fitted, terms, lags, penalty = map(np.array, zip(*effects, strict=True))
    gram = (fitted @ fitted.T) * (1 + 1e-4 * np.eye(len(fitted)))  # outweighs rounding
    cross, anything = (fitted @ residual.values).astype(float), np.ones(len(fitted), bool)
    order = forward(gram, cross, 1.0, max(residual.dof, 3), np.zeros(1, np.int64), anything)[1]
    new = np.linalg.inv(cholesky(gram[np.ix_(order, order)]))[1:].astype(np.float32) @ fitted[order]
    slopes, order = new @ residual.values, order[1:]
    log_p = residual.log_p(slopes[:, None] * new, terms[order], lags[order]) + penalty[order]
    return list(zip(order.tolist(), abs(slopes).tolist(), log_p.tolist(), strict=True))
