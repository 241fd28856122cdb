"""Tests of whether the target depends on a candidate, given some inputs.

If it does not, no function of the candidate covaries with the target's residual, or with that
residual's size, once the given inputs are removed from both. Each *view* is one small family of
such functions, with its share of alpha. Shares and candidates add up by Bonferroni's rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _smooth
from .._kernels import regression
from .._kernels.threads import in_parallel, pieces
from .._ranks import Ranked
from .._serial import Residual, drifts, log_p_value
from .._smooth import Region, in_time_order, waves

MEAN, SPREAD = 0, 1
_CURVES = 12  # functions of a candidate alone: its normal score, the square, then cosines
_JOINT = 6  # products of the first two with three cosines of a given input, or of the fit
_ALONE = {  # (view, number of curves): share of alpha
    (MEAN, 1): 0.25,
    (MEAN, 2): 0.12,
    (MEAN, 4): 0.08,
    (MEAN, 7): 0.04,
    (MEAN, 12): 0.03,
    (SPREAD, 1): 0.09,
    (SPREAD, 2): 0.04,
    (SPREAD, 5): 0.02,
}
_WITH_GIVEN = {(MEAN, 1): 0.08, (MEAN, 6): 0.06, (SPREAD, 1): 0.02}
_PAIR_SUM, _PAIR_PRODUCT = 0.04, 0.08
_COLLINEAR = 1e-4


@dataclass(frozen=True)
class Finding:
    columns: tuple[int, ...]
    pic: float
    p_value: float  # allows for every candidate and view of the step
    naive_p_value: float  # the same, were the rows independent and the noise even
    view: int


class Evidence:
    """All the tests for one set of given inputs."""

    def __init__(
        self, ranked: Ranked, given: Sequence[int], candidates: list[int], *, serial: bool
    ) -> None:
        self.ranked, self.given, self.candidates = ranked, list(given), candidates
        self.regions = _smooth.fit(ranked, given)
        self.drifting = serial and any(drifts(view) for view in self._views())
        if self.drifting:
            self.regions = _smooth.fit(ranked, given, drift=True)
        self.freedom = sum(region.freedom for region in self.regions)
        self.residuals = [Residual(view, self.freedom, serial=serial) for view in self._views()]

        views = {(view, 0, count): share for (view, count), share in _ALONE.items()}
        partners = len(given) + (len(given) > 1)
        for first in range(_CURVES, _CURVES + _JOINT * partners, _JOINT):
            for (view, count), share in _WITH_GIVEN.items():
                views[view, first, first + count] = share / partners
        self.views = np.array(list(views))
        self.penalty = np.log(max(len(candidates), 1) / np.array(list(views.values())))
        self._findings: dict[int, Finding] = {}
        self._screen()

    @cached_property
    def ranking(self) -> list[int]:
        """The candidates, from the one that explains most."""
        order = np.argsort(self.naive.min(axis=1).round(6), kind="stable")
        return [self.candidates[i] for i in order]

    def best(self, alpha: float) -> Finding:
        """The leading candidate that passes at `alpha`, or else the nearest miss."""
        tried = []
        for column in self.ranking:
            if tried and self.naive[self.candidates.index(column)].min() > np.log(alpha):
                break
            tried.append(self.test(column))
            if tried[-1].p_value <= alpha:
                break
        return min(tried, key=lambda finding: finding.p_value)

    def pic(self, column: int) -> float:
        """The correlation between the residual and the candidate's best view of it."""
        i = self.candidates.index(column)
        return float(np.sqrt(min(self.share[i, self.naive[i].argmin()], 1.0)))

    def test(self, column: int) -> Finding:
        if column not in self._findings:
            i = self.candidates.index(column)
            terms = list(in_parallel(lambda region: self._terms(region, [column])[0], self.regions))
            least, best = 0.0, self.naive[i].argmin()
            for v in np.argsort(self.naive[i]):
                if self.naive[i, v] >= least:  # the corrections only ever raise a p-value
                    break
                view, first, stop = self.views[v]
                log_p = self._log_p([part[first:stop] for part in terms], view)[0] + self.penalty[v]
                least, best = min((least, best), (log_p, v))
            chances = np.exp([least, min(self.naive[i].min(), 0)]).tolist()
            finding = Finding(
                (column,), self.pic(column), chances[0], chances[1], self.views[best, 0]
            )
            self._findings[column] = finding
        return self._findings[column]

    def best_pair(self) -> Finding:
        """The two candidates that do most together, as a product or as a near-cancelling sum."""
        count = len(self.candidates)

        def sums(region: Region) -> np.ndarray:
            curves = self._curves(region, self.candidates, 2).reshape(2 * count, -1)
            weighted = curves * region.views[MEAN]
            return np.array([weighted @ curves.T, weighted**2 @ (curves**2).T])

        covariance, variance = _total(sums, self.regions)
        products = covariance**2 / (variance + 1e-6)
        products.reshape(count, 2, count, 2)[np.arange(count), :, np.arange(count)] = 0
        a, b = np.unravel_index(products.argmax(), products.shape)
        pair = [self.candidates[a // 2], self.candidates[b // 2]]
        curves = [self._curves(region, pair, 2) for region in self.regions]
        terms = [both[0, [a % 2]] * both[1, b % 2] for both in curves]
        terms = [region.remove_fit(term) for region, term in zip(self.regions, terms, strict=True)]
        findings = [self._pair_finding(pair, terms, _PAIR_PRODUCT / 4)]

        gram = _total(
            lambda region: _gram(self._curves(region, self.candidates, 1)[:, 0]), self.regions
        )
        size = np.sqrt(gram.diagonal() + 1e-6)
        overlap, link = gram / size / size[:, None], self.cross[:, MEAN, 0] / size
        joint = link**2 + (link[:, None] - overlap * link) ** 2 / (1 + _COLLINEAR - overlap**2)
        np.fill_diagonal(joint, -1)
        pair = [self.candidates[i] for i in sorted(np.unravel_index(joint.argmax(), joint.shape))]
        terms = [self._curves(region, pair, 1)[:, 0] for region in self.regions]
        findings.append(self._pair_finding(pair, terms, _PAIR_SUM))
        return min(findings, key=lambda finding: finding.p_value)

    def _pair_finding(self, pair: list[int], terms: list[np.ndarray], share: float) -> Finding:
        log_p, pic = self._log_p(terms, MEAN)
        pairs = len(self.candidates) * (len(self.candidates) - 1) / 2
        p_value = min(1.0, np.exp(log_p) * pairs / share)
        return Finding(tuple(sorted(pair)), pic, p_value, p_value, MEAN)

    def _views(self) -> np.ndarray:
        return in_time_order(self.regions, [region.views for region in self.regions])

    def _curves(self, region: Region, columns: list[int], count: int) -> np.ndarray:
        """(column, curve, row), with the given inputs removed."""
        at = np.ix_(columns, region.rows)
        score = self.ranked.score[at]
        curves = waves(self.ranked.position[at], max(count, 2))
        curves[:, 0], curves[:, 1] = score, score**2
        return region.remove_fit(np.ascontiguousarray(curves[:, :count]))

    def _terms(self, region: Region, columns: list[int]) -> np.ndarray:
        """(column, term, row): the curves, then their products with each partner."""
        curves = self._curves(region, columns, _CURVES)
        if not self.given:
            return curves
        partners = self.ranked.position[np.ix_(self.given, region.rows)]
        partners = waves(
            np.vstack([partners, region.level]) if len(self.given) > 1 else partners, 3
        )
        products = partners[:, :, None] * curves[:, None, None, :2]
        return np.concatenate(
            [curves, products.reshape(len(columns), -1, len(region.rows))], axis=1
        )

    def _screen(self) -> None:
        """Every view of every candidate by the plain F-test, in one pass over the rows."""
        width = self.views[:, 2].max()
        batches = pieces(len(self.candidates), 1 + 2**18 // (width * len(self.regions[0].rows)))
        jobs = [(region, batch) for region in self.regions for batch in batches]

        def products(job: tuple[Region, slice]) -> tuple[np.ndarray, np.ndarray]:
            terms = self._terms(job[0], self.candidates[job[1]])
            return _gram(terms), job[0].views @ terms.mT

        gram = np.zeros((len(self.candidates), width, width))
        self.cross = np.zeros((len(self.candidates), 2, width))
        for (_, batch), parts in zip(jobs, in_parallel(products, jobs), strict=True):
            gram[batch] += parts[0]
            self.cross[batch] += parts[1]
        gains, ranks = np.empty((2, len(self.candidates), len(self.views)))
        collinear = _COLLINEAR, 1e-8 * self.freedom
        regression.explained(gram, self.cross, self.views, collinear, gains, ranks)
        totals = np.array([residual.total for residual in self.residuals])
        self.share = gains / totals[self.views[:, 0]]
        self.naive = log_p_value(self.share, ranks, self.freedom) + self.penalty

    def _log_p(self, parts: list[np.ndarray], view: int) -> tuple[float, float]:
        """The corrected test of one view, and its correlation, from its terms in each region."""
        gram = np.sum([_gram(part) for part in parts], axis=0, dtype=float)
        links = [
            part @ region.views[view] for part, region in zip(parts, self.regions, strict=True)
        ]
        cross, order = np.sum(links, axis=0, dtype=float), np.arange(len(gram))
        rules, kept, gains = (
            (1e300, _COLLINEAR, 1e-8 * self.freedom),
            order.copy(),
            np.zeros(len(gram)),
        )
        kept = kept[: regression.forward(gram, cross, 1.0, order, rules, kept, gains)]
        slopes = np.linalg.solve(gram[kept][:, kept], cross[kept]).astype(np.float32)
        fitted = in_time_order(self.regions, [slopes @ part[kept] for part in parts])
        residual = self.residuals[view]
        return residual.log_p_value(fitted, len(kept)), np.sqrt(gains.sum() / residual.total)


def _gram(terms: np.ndarray) -> np.ndarray:
    return terms @ terms.mT


def _total(work, regions):
    return sum(part.astype(float) for part in in_parallel(work, regions))
