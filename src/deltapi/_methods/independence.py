"""Does the target depend on a candidate, given some inputs? In its mean, or in its spread.

Each basis block is one small family of functions of the candidate, with its share of alpha. Blocks
and candidates add up by Bonferroni's rule.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.basis import SLOWEST
from deltapi._methods.covariance import Cells, Residual, log_p_value
from deltapi._methods.season import SURE_HARMONICS, Cycle
from deltapi._methods.sieve import Fit, Regression, cycle_owner

CURVE_BLOCKS = 1, 2, 5, 12
PRODUCT_BLOCKS = 3, 9
SHARES = {"line": 0.1, "mean": 0.3, "product": 0.35, "spread": 0.15, "pair": 0.1}  # of alpha


@dataclass(frozen=True)
class Finding:
    columns: tuple[int, ...]
    kind: str
    pic: float  # eq. 5 for the information in the best block, taken as Gaussian
    log_p: float  # allows for every candidate and block
    strength: float  # the same, were the noise white and even: it ranks the inputs that pass

    @property
    def p_value(self) -> float:
        return float(np.exp(min(self.log_p, 0)))


class Response:
    """One fit's residual as it is, and prewhitened if it is autocorrelated."""

    def __init__(self, fit: Fit, cells: Cells, bend: bool = True) -> None:
        self.fit, self.plain = fit, Residual(fit, cells, None, bend)
        self.residuals = [self.plain]
        if fit.filter:
            self.residuals.append(Residual(fit, cells, fit.filter, bend))

    def test(
        self, terms: np.ndarray, sizes: Sequence[int], log_alpha: float = 0.0
    ) -> list[tuple[float, float, float]]:
        """PIC, log p and strength for each (block, term, row), by the best of its first `sizes`."""
        best = [(0.0, 0.0, 0.0)] * len(terms)
        penalty = np.log(len(sizes) * len(self.residuals))
        for residual in reversed(self.residuals):
            slopes = residual.regress(terms)
            shares, counts = slopes.shares(sizes)
            bounds = log_p_value(shares, counts, residual.dof - counts) + penalty
            for block, bound in enumerate(bounds):
                if not best[block][0]:
                    best[block] = np.sqrt(shares[block, bound.argmin()]), 0.0, bound.min()
                for i in np.argsort(bound):  # Allowances only ever raise a p-value.
                    pic, least, strength = best[block]
                    if bound[i] >= min(least, log_alpha):
                        break
                    weights = slopes.of(block, sizes[i])
                    fitted = weights @ slopes.terms[block]
                    log_p = residual.log_p(fitted, counts[block, i]) + penalty
                    if log_p < log_alpha and not self._feeds_back(residual, weights @ terms[block], fitted):
                        if not least or bound[i] < strength:
                            pic, strength = np.sqrt(shares[block, i]), bound[i]
                        best[block] = pic, min(log_p, least), strength
        return best

    def _feeds_back(self, residual: Residual, raw: np.ndarray, fitted: np.ndarray) -> bool:
        """A filter mixes in the past noise, which a candidate may carry (Hausman 1978)."""
        if residual is self.plain:
            return False
        slope = fitted @ residual.plain / (fitted @ fitted)
        return self.plain.contradicts(slope * self.plain.remove_fit(raw))


class Tests:
    """Of candidates against one fit. P-values allow for `among` candidates."""

    def __init__(
        self,
        regression: Regression,
        given: Sequence[int],
        among: int,
        without: Collection[int] = (),
    ) -> None:
        self.sieve, self.basis = regression.sieve, regression.sieve.basis
        self.given, self.among, self.without = (
            [j for j in given if j not in without],
            among,
            without,
        )
        self.given.sort(key=lambda j: self.basis.position(j)[:20].tolist())
        points = np.array([self.basis.position(j) for j in self.given]).reshape(-1, self.basis.n)
        self.cells = Cells(points)
        self.mean = Response(regression.fit(without), self.cells)

    def stages(self, columns: list[int], alpha: float = 1.0) -> Iterator[list[Finding]]:
        """The findings for each column, kind by kind, and the cheapest kind first."""
        lines = self._test("line", self.mean, self._lines, [1], columns, alpha)
        curves = self._test("mean", self.mean, self._curves, CURVE_BLOCKS, columns, alpha)
        yield lines + curves
        if self.given:
            alike = alpha, len(self.given)
            yield self._test("product", self.mean, self._products, PRODUCT_BLOCKS, columns, *alike)
        yield self._test("spread", self.spread, self._curves, CURVE_BLOCKS[:3], columns, alpha)

    def of(self, column: int) -> Finding:
        """The best finding for one column, however weak."""
        found = [finding for findings in self.stages([column]) for finding in findings]
        return min(found, key=lambda finding: (min(finding.log_p, 0), finding.strength))

    def _test(
        self,
        kind: str,
        response: Response,
        terms: Callable[[list[int], int], np.ndarray],
        sizes: Sequence[int],
        columns: list[int],
        alpha: float,
        tries: int = 1,
    ) -> list[Finding]:
        penalty = self._penalty(kind, self.among * tries)

        def test(part: slice) -> list[tuple[float, float, float]]:
            return response.test(terms(columns[part], sizes[-1]), sizes, np.log(alpha) - penalty)

        batches = pieces(len(columns), 1 + 2**20 // (sizes[-1] * self.basis.n))
        found = [each for batch in in_parallel(test, batches) for each in batch]
        return [
            Finding((j,), kind, float(pic), log_p + penalty, strength + penalty)
            for j, (pic, log_p, strength) in zip(columns, found, strict=True)
        ]

    def season(self, owner: int) -> Finding:
        """Of one cycle that this fit is without: its first harmonic, four of them, or all."""
        waves = self.basis.waves[cycle_owner(owner)]
        ((pic, log_p, strength),) = self.mean.test(waves[None], (2, 2 * SURE_HARMONICS, len(waves)))
        penalty = np.log(len(self.basis.cycles))
        return Finding((), "season", float(pic), log_p + penalty, strength + penalty)

    def pair(self, columns: list[int]) -> Finding:
        """The best product of two candidates' curves, or sum of two that nearly cancel."""
        residual, m = self.mean.residuals[-1], len(columns)
        curves = self.mean.plain.remove_fit(self._curves(columns, 2))
        flat = curves.reshape(2 * m, -1)
        strength = product_strength(flat, flat, residual.values).reshape(m, 2, m, 2)
        strength[np.arange(m), :, np.arange(m)] = -1
        a, first, b, second = np.unravel_index(strength.argmax(), strength.shape)
        tried = {(a, b): curves[a, [first]] * curves[b, second]}

        lines = residual.regress(curves[:, :1]).terms[:, 0]
        lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-9
        overlap, link = lines @ lines.T, lines @ residual.values
        strength = link**2 + (link[:, None] - overlap * link) ** 2 / (1.0001 - overlap**2)
        np.fill_diagonal(strength, -1)
        c, d = np.unravel_index(strength.argmax(), strength.shape)
        penalty, findings = self._penalty("pair", 5 * m * (m - 1) / 2), []
        for pair, terms in [*tried.items(), ((c, d), curves[[c, d], 0])]:
            ((pic, log_p, plain),) = self.mean.test(terms[None], [len(terms)])
            both = tuple(sorted(columns[i] for i in pair))
            findings.append(Finding(both, "pair", float(pic), log_p + penalty, plain + penalty))
        return min(findings, key=lambda finding: finding.log_p)

    @cached_property
    def spread(self) -> Response:
        size = abs(self.mean.plain.bent) * self.mean.plain.values.any()
        return Response(Regression(self.sieve, size[None]).fit(self.without), self.cells, False)

    def _lines(self, columns: list[int], count: int) -> np.ndarray:
        return self.basis.table.x[columns, None].astype(np.float32)

    def _curves(self, columns: list[int], count: int) -> np.ndarray:
        return np.array([self.basis.curves(j)[:count] for j in columns])

    def _products(self, columns: list[int], count: int) -> np.ndarray:
        """Three cosines of each candidate, alone and times two curves of its likeliest partner."""
        n, partners = self.basis.n, self._partners
        curves = self.mean.plain.remove_fit(np.array([self.basis.curves(j)[SLOWEST] for j in columns]))
        residual = self.mean.residuals[-1].values
        strength = product_strength(curves.reshape(-1, n), partners.reshape(-1, n), residual)
        likeliest = strength.reshape(len(columns), 3, -1, 2).sum(axis=(1, 3)).argmax(axis=1)
        products = (partners[likeliest, :, None] * curves[:, None]).reshape(len(columns), -1, n)
        return np.hstack([curves[:, :2], products[:, :1], curves[:, 2:], products[:, 1:]])

    @cached_property
    def _partners(self) -> np.ndarray:
        return self._curves(self.given, 2)

    def _penalty(self, kind: str, tries: float) -> float:
        """Bonferroni's. With no input given, the products' share goes to the others."""
        return float(np.log(tries * (1 - SHARES["product"] * (not self.given)) / SHARES[kind]))


def cycles_that_matter(regression: Regression, given: Sequence[int], alpha: float) -> list[Cycle]:
    """Those that still tell something of the target, given these inputs."""
    cycles = regression.sieve.basis.cycles

    def matters(owner: int) -> bool:
        return Tests(regression, given, 1, [owner]).season(owner).p_value <= alpha

    return list(compress(cycles, in_parallel(matters, map(cycle_owner, range(len(cycles))))))


def product_strength(a: np.ndarray, b: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """(a, b): about the t² of each product against the residual."""
    return ((a * residual) @ b.T) ** 2 / ((a**2 * abs(residual)) @ b.T**2 + 1e-9)
