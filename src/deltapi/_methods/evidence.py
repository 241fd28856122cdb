"""Tests of whether the target depends on a candidate, given some inputs.

If it does not, no function of the candidate covaries with the target's residual, or with that
residual's size, once the given inputs are removed from both. Each *view* is one small family of
such functions, with its share of alpha. Shares and candidates add up by Bonferroni's rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from deltapi._kernels import regression
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods import smooth
from deltapi._methods.ranks import Ranked
from deltapi._methods.serial import detrended, inflation, spectrum
from deltapi._methods.significance import deviance, log_p_value
from deltapi._methods.smooth import Region, in_time_order, waves

MEAN, SPREAD = 0, 1
COLLINEAR = 1e-4
_VIEWS_TRIED = 4
_BEYOND_DOUBT = 50  # minus the log of a p-value that no other view need improve on

# A candidate's curves are its normal score, the square of that, then cosines of rising frequency.
# Its products with a partner (a given input, or the fit) are the first two curves times the
# partner's first three. A view takes the first so many of each, for the mean and for the spread.
_CURVES, _PRODUCTS = 14, 6
_WEIGHTS = {  # (curves, products) for the mean, the same for the spread: claim on alpha
    ((1, 0), (0, 0)): 16,
    ((2, 0), (0, 0)): 6,
    ((4, 0), (0, 0)): 6,
    ((7, 0), (0, 0)): 2,
    ((14, 0), (0, 0)): 2,
    ((0, 0), (1, 0)): 5,
    ((0, 0), (2, 0)): 2,
    ((0, 0), (5, 0)): 1,
    ((0, 1), (0, 0)): 3,
    ((0, 0), (0, 1)): 1,
    ((2, 1), (0, 0)): 10,
    ((3, 2), (2, 0)): 30,
    ((3, 6), (0, 0)): 2,
}
# The views of one candidate overlap, so together they spend less of alpha than the sum of their
# shares. More so with partners, whose views all repeat the first curves.
_BUDGET_ALONE, _BUDGET_WITH_PARTNERS = 0.9, 1.1


@dataclass(frozen=True)
class Finding:
    columns: tuple[int, ...]
    pic: float
    p_value: float  # allows for every candidate and view of the step
    naive_log_p: float  # the same, were the rows independent and the noise even
    spread_only: bool = False


@cache
def _views(partners: int) -> tuple[np.ndarray, np.ndarray]:
    """Which terms each view takes, as (view, mean or spread, term), and its share of alpha."""
    masks, shares = [], []
    for counts, share in _WEIGHTS.items():
        joint = any(products for _, products in counts)
        copies = max(partners, 1) if joint else 1
        for first in range(_CURVES, _CURVES + _PRODUCTS * copies, _PRODUCTS):
            mask = np.zeros((2, _CURVES + _PRODUCTS * partners), bool)
            for row, (curves, products) in zip(mask, counts, strict=True):
                row[:curves] = row[first : first + products] = True
            masks.append(mask)
            shares.append(share / copies)
    distinct, which = np.unique(masks, axis=0, return_inverse=True)  # with no partner, some repeat
    budget = _BUDGET_WITH_PARTNERS if partners else _BUDGET_ALONE
    return distinct, budget * np.bincount(which, shares) / sum(shares)


class Evidence:
    """The tests of every candidate for one set of given inputs.

    P-values allow for `among` candidates, of which these may be only some.
    """

    def __init__(
        self,
        ranked: Ranked,
        given: Sequence[int],
        candidates: list[int],
        among: int,
        order: smooth.Order,
    ) -> None:
        self.ranked, self.given, self.candidates = ranked, list(given), candidates
        fit = smooth.fit(ranked, given, order)
        self.regions, self.residuals, self.drifting = fit.regions, fit.residuals, fit.drifting
        self.freedom = self.residuals[MEAN].freedom
        self.views, shares = _views(len(given) + (len(given) > 1))
        self.penalty = np.log(among / shares)
        self.gram, self.cross = self._products()

        gains = np.zeros((len(candidates), *self.views.shape[:2]))
        self.kept = np.zeros((len(candidates), *self.views.shape), bool)
        collinear = COLLINEAR, 1e-8 * self.freedom
        regression.explained(self.gram, self.cross, self.views, collinear, gains, self.kept)
        self.share = np.minimum(gains / [residual.total for residual in self.residuals], 1)
        terms = self.kept.sum(axis=3)
        evidence = deviance(self.share, terms, self.freedom).sum(axis=2)
        self.naive = log_p_value(evidence, terms.sum(axis=2)) + self.penalty  # (candidate, view)
        leaders = np.argsort(self.naive.min(axis=1).round(6), kind="stable")
        self.ranking = [candidates[i] for i in leaders]
        self._findings: dict[int, Finding] = {}

    def best(self, alpha: float) -> Finding:
        """The leading candidate that passes at `alpha`, or else the nearest miss."""
        tried: list[Finding] = []
        for column in self.ranking:
            if tried and self.naive_log_p(column) > np.log(alpha):
                break
            tried.append(self.test(column))
            if tried[-1].p_value <= alpha:
                break
        return min(tried, key=lambda finding: finding.p_value)

    def naive_log_p(self, column: int) -> float:
        return float(self.naive[self.candidates.index(column)].min())

    def pic(self, column: int) -> float:
        """Eq. 5 for the information in the candidate's best view, taken as Gaussian."""
        i = self.candidates.index(column)
        return float(np.sqrt(1 - np.prod(1 - self.share[i, self.naive[i].argmin()])))

    def test(self, column: int) -> Finding:
        """Correct the plain tests of one candidate. That only ever raises a p-value."""
        if column not in self._findings:
            i, least, drift = self.candidates.index(column), 0.0, self.drift([column])
            terms = list(in_parallel(lambda region: self._terms(region, [column])[0], self.regions))
            for view in np.argsort(self.naive[i])[:_VIEWS_TRIED]:
                if self.naive[i, view] >= least or least < -_BEYOND_DOUBT:
                    break
                evidence = 0.0
                for residual, cross, kept in zip(
                    self.residuals, self.cross[i], self.kept[i, view], strict=True
                ):
                    if kept.any():
                        slopes = np.linalg.solve(self.gram[i][kept][:, kept], cross[kept])
                        fitted = [slopes.astype(np.float32) @ part[kept] for part in terms]
                        evidence += residual.deviance(
                            in_time_order(self.regions, fitted), kept.sum(), drift
                        )
                least = min(
                    least, log_p_value(evidence, self.kept[i, view].sum()) + self.penalty[view]
                )
            spread_only = not self.views[self.naive[i].argmin(), MEAN].any()
            numbers = self.pic(column), float(np.exp(least)), self.naive_log_p(column)
            self._findings[column] = Finding((column,), *numbers, spread_only)
        return self._findings[column]

    def drift(self, columns: Sequence[int]) -> float:
        """Under drift, the inflation that a plain linear fit on the given inputs would show.

        A flexible fit on slow inputs chops slow noise into pieces that look fast, and are not.
        """
        if not self.drifting:
            return 1.0
        series = np.vstack([self.ranked.target_score, self.ranked.score[list(columns)]])
        target, *others = detrended(series, *self.ranked.score[self.given])
        power = spectrum(target)
        return max(inflation(power, other) for other in others)

    def curves(self, region: Region, columns: list[int], count: int) -> np.ndarray:
        """(column, curve, row), with the given inputs removed."""
        return region.remove_fit(_curves(*self.ranked.take(columns, region.rows), count))

    def _terms(self, region: Region, columns: list[int]) -> np.ndarray:
        """(column, term, row): the curves, then their products with each partner."""
        curves = self.curves(region, columns, _CURVES)
        if not self.given:
            return curves
        position, score = self.ranked.take(self.given, region.rows)
        if len(self.given) > 1:
            position, score = (
                np.vstack([position, region.level]),
                np.vstack([score, ndtri(region.level)]),
            )
        products = _curves(position, score, 3)[:, :, None] * curves[:, None, None, -2:]
        return np.hstack([curves, products.reshape(len(columns), -1, len(region.rows))])

    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        """Sums of products among each candidate's terms, and with the two residuals."""
        count, width = len(self.candidates), self.views.shape[2]
        batches = pieces(count, 1 + 2**18 // (width * len(self.regions[0].rows))) if count else []
        jobs = [(region, batch) for region in self.regions for batch in batches]

        def products(job: tuple[Region, slice]) -> tuple[np.ndarray, np.ndarray]:
            terms = self._terms(job[0], self.candidates[job[1]])
            return terms @ terms.mT, job[0].views @ terms.mT

        gram, cross = np.zeros((count, width, width)), np.zeros((count, 2, width))
        for (_, batch), parts in zip(jobs, in_parallel(products, jobs), strict=True):
            gram[batch] += parts[0]
            cross[batch] += parts[1]
        # The ridge outweighs single-precision rounding, which collinear terms would blow up.
        return gram * (1 + COLLINEAR / 10 * np.eye(width)), cross


def _curves(position: np.ndarray, score: np.ndarray, count: int) -> np.ndarray:
    curves = waves(position, count)
    if count == _CURVES:
        curves[:, -2:] = curves[:, :2]
    curves[:, 0], curves[:, 1] = score, score**2 - 1
    return curves
