"""Does the target depend on a candidate, given some inputs? In its mean, or in its spread.

Each basis block is one small family of functions of the candidate, with its share of alpha. Blocks,
candidates and the classes of a target add up by Bonferroni's rule.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress

import numpy as np

from deltapi._data.limits import MAX_CLASSES, check_limit
from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.basis import Basis
from deltapi._methods.covariance import Effect, Evidence, Response, in_turn
from deltapi._methods.residual import OTHER, Cells, Residual
from deltapi._methods.season import SURE_HARMONICS, Cycle
from deltapi._methods.sieve import Fit, Regression, cycle_owner, stretches

# For each kind of test, the sizes of its nested blocks, and its share of alpha.
BLOCKS = {"line": [1], "curve": [1, 2, 5], "ripple": [12], "product": [3, 9], "spread": [1, 2, 5]}
SHARES = dict(line=0.1, curve=0.225, ripple=0.075, product=0.35, spread=0.15, pair=0.1)
STAGES = [["line", "curve"], ["ripple", "product"], ["spread"]]  # the cheapest first
DOUBLE = 0.98  # a correlation of normal scores
_MOST_ROWS = 2_000_000  # enough to show a PIC of 0.004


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


def testable(table: Table) -> Table:
    """Within the limits of the tests."""
    if table.target.levels is not None:
        check_limit("classes of the target", len(table.target.levels), MAX_CLASSES)
    if table.n <= _MOST_ROWS:
        return table
    note = f"The tests use {_MOST_ROWS:,} rows, in stretches from all over the {table.n:,}."
    return replace(table.rows(stretches(table.n, _MOST_ROWS)), notes=[*table.notes, note])


class Tests:
    """Of candidates against the fit on the `given`. P-values allow for `among` candidates."""

    def __init__(
        self,
        regressions: list[Regression],
        given: Sequence[int],
        among: int,
        without: Collection[int] = (),
    ) -> None:
        basis = regressions[0].sieve.basis
        given = basis.ordered(j for j in given if j not in without)
        points = np.array([*map(basis.position, given), *basis.phases], np.float32)
        cells = Cells(points.reshape(-1, basis.n), basis.slots)
        self.each = [_OneResponse(one, given, among, without, cells) for one in regressions]

    def run(self, kinds: Sequence[str], columns: list[int], alpha: float = 1.0) -> list[Finding]:
        """A finding of each kind for each column."""
        found = [one.run(kinds, columns, alpha) for one in self.each]
        return list(map(best, zip(*found, strict=True)))

    def of(self, *columns: int) -> Finding:
        """The best finding for any of the columns by itself, however weak."""
        return best(finding for kind in BLOCKS for finding in self.run([kind], list(columns)))

    def in_turn(self, findings: list[Finding]) -> list[Finding]:
        """Each column's first finding of the last run, tested beside those before it."""
        effects = {key: effect for tests in self.each for key, effect in tests.effects.items()}
        groups: dict[Residual, list[Finding]] = {}
        first = {finding.columns: finding for finding in reversed(findings)}
        for finding in sorted(first.values(), key=findings.index):
            groups.setdefault(effects[finding].residual, []).append(finding)
        found = []
        for group in groups.values():
            turns = in_turn([effects[finding] for finding in group])
            found += [group[0], *(replace(group[i], pic=pic, log_p=p) for i, pic, p in turns)]
        return found

    def pair(self, columns: list[int]) -> Finding:
        """The best product of two candidates' curves, or sum of two that nearly cancel."""
        return best(tests.pair(columns) for tests in self.each)

    def sum(self, columns: list[int]) -> Finding:
        """The best linear combination of all the columns, which has no share of alpha."""
        return best(tests.sum(columns) for tests in self.each)


def best(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=lambda finding: (min(finding.log_p, 0), finding.strength))


class _OneResponse:
    def __init__(
        self,
        regression: Regression,
        given: list[int],
        among: int,
        without: Collection[int],
        cells: Cells,
    ) -> None:
        self.sieve, self.basis = regression.sieve, regression.sieve.basis
        self.given, self.among, self.without, self.cells = given, among, without, cells
        self.mean = Response(regression.fit(without), cells)

    def run(self, kinds: Sequence[str], columns: list[int], alpha: float) -> list[Finding]:
        self.effects: dict[Finding, Effect] = {}
        return [finding for kind in kinds for finding in self._test(kind, columns, alpha)]

    def _test(self, kind: str, columns: list[int], alpha: float) -> list[Finding]:
        tries, sizes = len(self.given) if kind == "product" else 1, BLOCKS[kind]
        # A class's spread follows from its mean.
        if not (tries and columns) or (
            kind == "spread" and self.basis.table.target.levels is not None
        ):
            return []
        terms = {"line": self._lines, "product": self._products}.get(kind, self._curves)
        response = self.spread if kind == "spread" else self.mean
        penalty = self._penalty(kind, self.among * tries)
        lags = self.basis.own_past | dict.fromkeys(self.basis.clocks, 0)

        def test(part: slice) -> list[Evidence]:
            own = [lags.get(j, OTHER) for j in columns[part]]
            blocks = terms(columns[part], sizes[-1])
            return response.test(blocks, sizes, np.log(alpha) - penalty, own)

        values = len(columns) * max(sizes[-1], 3) * self.basis.n
        count = 2 * round(values / 2**21 + 0.4) or 1  # even, so that no core waits for the last
        batches = in_parallel(test, pieces(len(columns), -(-len(columns) // count)))
        found = [each for batch in batches for each in batch]
        findings = []
        for j, (pic, log_p, strength, effect) in zip(columns, found, strict=True):
            findings.append(Finding((j,), kind, pic, log_p + penalty, strength + penalty))
            if effect:
                self.effects[findings[-1]] = effect._replace(penalty=effect.penalty + penalty)
        return findings

    def sum(self, columns: list[int]) -> Finding:
        blocks = np.hstack([self._lines(columns, 1), self._curves(columns, 1)]).swapaxes(0, 1)
        timely = not set(columns).isdisjoint([*self.basis.own_past, *self.basis.clocks])
        found = self.mean.test(blocks.copy(), [len(columns)], lags=0 if timely else OTHER)
        penalty = np.log(len(blocks) * len(self.basis.responses))
        return best(Finding(tuple(columns), "sum", a, b + penalty, c) for a, b, c, _ in found)

    def pair(self, columns: list[int]) -> Finding:
        residual, m = self.mean.residuals[-1], len(columns)
        curves = np.empty((m, 2, self.basis.n), np.float32)

        def fill(part: slice) -> None:
            curves[part] = self.mean.plain.remove_fit(self._curves(columns[part], 2))

        list(in_parallel(fill, pieces(m, 1 + 2**22 // self.basis.n)))
        flat = curves.reshape(2 * m, -1)
        strength = product_strength(flat, flat, residual.values).reshape(m, 2, m, 2)
        strength[np.arange(m), :, np.arange(m)] = -1
        a, first, b, second = np.unravel_index(strength.argmax(), strength.shape)
        product = (a, b), curves[a, [first]] * curves[b, second]

        lines = residual.regress(curves[:, :1]).terms[:, 0]
        lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-9
        overlap, link = lines @ lines.T, lines @ residual.values
        strength = link**2 + (link[:, None] - overlap * link) ** 2 / (1.0001 - overlap**2)
        np.fill_diagonal(strength, -1)
        c, d = np.unravel_index(strength.argmax(), strength.shape)
        # Each pair has four products and a sum.
        penalty, findings = self._penalty("pair", 5 * m * (m - 1) / 2), []
        for pair, terms in [product, ((c, d), curves[[c, d], 0])]:
            ((pic, log_p, plain, _),) = self.mean.test(terms[None], [len(terms)])
            both = tuple(sorted(columns[i] for i in pair))
            findings.append(Finding(both, "pair", pic, log_p + penalty, plain + penalty))
        return min(findings, key=lambda finding: finding.log_p)

    @cached_property
    def spread(self) -> Response:
        size = abs(self.mean.plain.bent) * self.mean.plain.values.any()
        return Response(Regression(self.sieve, size[None]).fit(self.without), self.cells, False)

    def _lines(self, columns: list[int], count: int) -> np.ndarray:
        return self.basis.table.x[columns, None].astype(np.float32)

    def _curves(self, columns: list[int], count: int) -> np.ndarray:
        """Less the same curves of a given input with nearly the candidate's ranks. The fit keeps
        only some of those, and the candidate must not take the credit for the others."""
        curves = self.basis.curves(columns, count)
        if self.given:
            scores = curves[:, 0]
            likeness = abs(scores @ self._partners[:, 0].T) / np.vecdot(scores, scores)[:, None]
            for i in np.flatnonzero(likeness.max(axis=1) > DOUBLE):
                (same,) = self.basis.curves([self.given[likeness[i].argmax()]], count)
                slopes = np.vecdot(curves[i], same) / (np.vecdot(same, same) + 1e-9)
                curves[i] -= slopes[:, None] * same
        return curves

    def _products(self, columns: list[int], count: int) -> np.ndarray:
        """Three curves of each candidate, alone and times two curves of its likeliest partner."""
        n, partners = self.basis.n, self._partners
        curves = self.mean.plain.remove_fit(self._curves(columns, 3))
        residual = self.mean.residuals[-1].values
        strength = product_strength(curves.reshape(-1, n), partners.reshape(-1, n), residual)
        likeliest = strength.reshape(len(columns), 3, -1, 2).sum(axis=(1, 3)).argmax(axis=1)
        products = (partners[likeliest, :, None] * curves[:, None]).reshape(len(columns), -1, n)
        return np.hstack([curves[:, :2], products[:, :1], curves[:, 2:], products[:, 1:]])

    @cached_property
    def _partners(self) -> np.ndarray:
        return self.basis.curves(self.given, 2)

    def _penalty(self, kind: str, tries: float) -> float:
        """Bonferroni's. With no input given, the products' share goes to the others."""
        tries *= len(self.basis.responses)
        return float(np.log(tries * (1 - SHARES["product"] * (not self.given)) / SHARES[kind]))


def cycles_that_matter(basis: Basis, fits: list[Fit], alpha: float) -> list[Cycle]:
    """Those whose first harmonic, or first four, or all, add to the rest of the fit."""

    def shows(number: int, fit: Fit) -> bool:
        others = (fit.owners != cycle_owner(number)).all(axis=1)
        without = replace(fit, terms=fit.terms[others], gram=None)
        residual = Residual(without, Cells(np.empty((0, basis.n))), fit.filter)
        slopes, sizes = residual.regress(basis.waves[number][None]), [2, 2 * SURE_HARMONICS, 99]
        zeros = np.zeros(len(sizes), int)
        fitted = slopes.fitted(zeros, np.array(sizes))
        log_p = residual.log_p(fitted, slopes.shares(sizes)[1][0], lags=zeros).min()
        return log_p <= np.log(alpha / len(sizes) / len(basis.cycles) / len(fits))

    def matters(number: int) -> bool:
        return any(shows(number, fit) for fit in fits)

    return list(compress(basis.cycles, in_parallel(matters, range(len(basis.cycles)))))


def product_strength(a: np.ndarray, b: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """(a, b): about the t² of each product against the residual."""

    def sums(rows: slice) -> np.ndarray:
        one, other, r = a[:, rows], b[:, rows], residual[rows]
        return np.array([(one * r) @ other.T, (one**2 * abs(r)) @ other.T**2])

    link, variance = reduce(np.add, in_parallel(sums, pieces(len(residual), 2**16)))
    return link**2 / (variance + 1e-9)
