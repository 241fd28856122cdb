"""A flexible regression on some inputs and the calendar: terms chosen from a large dictionary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
from scipy.linalg import cho_solve

from deltapi._kernels import regression
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.autocorrelation import WHITE, Filter, prewhitening, runs
from deltapi._methods.basis import Basis
from deltapi._methods.season import SURE_HARMONICS

PRODUCTS = 120  # of two curves, in the dictionary
LEAST_T_SQUARED = 5.0  # for a term to enter
FEW_ROWS = 150  # double that bar: lucky terms would soak up what the candidates have to show
ROUNDS = 4  # at most, of fitting and filtering in turn
LONG, SAMPLE = 32_000, 16_000  # rows: the terms for a long table are chosen on a sample
TREND = -1  # the owner of the line in time. Cycles are -2, -3, …, and inputs count from 0
_NOBODY = -99


def cycle_owner(number: int) -> int:
    """From a cycle's position to its number as an owner, and back."""
    return TREND - 1 - number


@dataclass(frozen=True)
class Fit:
    terms: np.ndarray  # (term, row)
    owners: np.ndarray  # (term, 2): the inputs or cycles that each term is a function of
    target: np.ndarray
    filter: Filter | None  # that makes the residual white
    gram: np.ndarray | None = None  # of the terms, where it is known already


class Sieve:
    """The dictionary. Each term is the product of two factors, of which the first is 1."""

    def __init__(self, basis: Basis, given: Sequence[int], earlier: "Sieve | None" = None) -> None:
        self.basis, self.rows = basis, stretches(basis.n) if basis.n > LONG else np.arange(basis.n)
        self.own_past = set(basis.own_past) & set(given)
        self.run = np.minimum(basis.run[self.rows], runs(self.rows))
        # For each owner, how many of its factors always enter.
        sure = dict.fromkeys([_NOBODY, TREND][: 1 + basis.trend], 1)
        sure |= dict.fromkeys(basis.ordered(given), 2)
        sure |= {cycle_owner(c): 2 * SURE_HARMONICS for c in range(len(basis.waves))}
        rows = self.rows if len(self.rows) < basis.n else slice(None)
        families = list(in_parallel(partial(self._factors, rows=rows), sure))
        self.terms = np.empty((sum(map(len, families)) + PRODUCTS, len(self.rows)), np.float32)
        np.concatenate(families, out=self.terms[: len(self.terms) - PRODUCTS])
        self.owner = owner = np.repeat(list(sure), list(map(len, families)))
        self.place = place = np.concatenate([np.arange(len(family)) for family in families])
        core = np.flatnonzero(place < np.array([sure[each] for each in owner]))
        self.core = core[np.argsort(place[core], kind="stable")]
        products = self._promising_products(owner, place)
        self.pairs = np.vstack([np.c_[: len(owner)] * [1, 0], products])
        self.owners, self.terms = owner[self.pairs], self.terms[: len(self.pairs)]
        _multiply(self.terms, products, self.terms[len(owner) :])
        self.names = list(map(tuple, np.hstack([self.owners, place[self.pairs]]).tolist()))
        self._earlier = earlier if earlier and "gram" in vars(earlier) else None

    @cached_property
    def gram(self) -> np.ndarray:
        """A step of the search changes few terms, so most of it is the earlier sieve's."""
        earlier, self._earlier = self._earlier, None
        where = {name: i for i, name in enumerate(earlier.names if earlier else [])}
        at = np.array([where.get(name, -1) for name in self.names])
        new = np.flatnonzero(at < 0)
        if not earlier or 2 * len(new) > len(at):
            return gram_of(self.terms)
        gram = earlier.gram[np.ix_(at, at)]
        gram[new] = inner(self.terms[new], self.terms)
        gram[:, new] = gram[new].T
        return gram

    def on_all_rows(self, chosen: np.ndarray) -> np.ndarray:
        """These terms. A long table has no room to keep every factor, so they are made again."""
        if len(self.rows) == self.basis.n:
            return self.terms[chosen]
        used, pairs = np.unique(self.pairs[chosen], return_inverse=True)
        owner, place = self.owner[used], self.place[used]
        terms = np.empty((len(chosen), self.basis.n), np.float32)

        def fill(rows: slice) -> None:
            families = {each: self._factors(each, rows) for each in set(owner)}
            factors = [families[each][at] for each, at in zip(owner, place, strict=True)]
            _multiply(factors, pairs.reshape(-1, 2), terms[:, rows])

        list(in_parallel(fill, pieces(self.basis.n, SAMPLE)))
        return terms

    def filter(
        self, residual: np.ndarray, run: np.ndarray, without: Collection[int] = ()
    ) -> Filter | None:
        """None where the target's own past is an input: filtered, that would carry the noise."""
        return None if self.own_past - set(without) else prewhitening(residual, run)

    def core_residuals(self, targets: np.ndarray) -> np.ndarray:
        core, gram = self._core
        return targets - solve(gram, core @ targets.T).T @ core

    @cached_property
    def _core(self) -> tuple[np.ndarray, np.ndarray]:
        core = self.terms[self.core[: len(self.rows) // 3]].astype(float)
        return core, gram_of(core)

    def _factors(self, owner: int, rows: np.ndarray | slice) -> np.ndarray:
        basis = self.basis
        if owner == _NOBODY:
            return np.ones_like(basis.line[None, rows], np.float32)
        if owner == TREND:
            return np.cumprod([basis.line[rows]] * 3, axis=0).astype(np.float32)
        if owner < 0:
            return basis.calendar(cycle_owner(owner), rows)
        x, curves = basis.table.x[owner, rows], basis.curves([owner], rows=rows)[0]
        levels = x == basis.levels(owner)[:, None]
        return np.vstack([x, curves, x * x, x * x * x, levels], dtype=np.float32)

    def _promising_products(self, owner: np.ndarray, place: np.ndarray) -> np.ndarray:
        """(product, 2): those of two owners' first factors that best follow the residual."""
        count = len(set(owner) - {_NOBODY})
        depth = max(3, min(9, 27 // max(count, 1)))
        first = np.flatnonzero((place < depth) & (owner != _NOBODY))
        a, b = np.nonzero(np.triu(owner[first, None] != owner[first]))
        if len(a) > PRODUCTS:
            residual = self.core_residuals(self.basis.responses[0][-1:, self.rows])[0]
            white = self.filter(residual, self.run)
            residual = (white(residual) if white else residual).astype(np.float32)
            values = self.terms[first] - self.terms[first].mean(axis=1, keepdims=True)
            strength = ((values * residual) @ values.T) ** 2 / (values**2 @ values.T**2 + 1e-9)
            best = np.sort(np.argsort(-strength[a, b], kind="stable")[:PRODUCTS])
            a, b = a[best], b[best]
        return np.column_stack([first[a], first[b]])


class Regression:
    """A target on a sieve, by generalised least squares. One Gram matrix serves every subset.

    `scales` are (scale, row) versions of the target, and the fit takes the likeliest.
    """

    def __init__(self, sieve: Sieve, scales: np.ndarray) -> None:
        self.sieve, self.scales, sample = sieve, scales, scales[:, sieve.rows]
        residuals = sample if sieve.own_past else sieve.core_residuals(sample)
        residual = residuals[np.argmin(np.diff(residuals).var(axis=1))]
        # A better fit gives a sharper filter, in which weaker terms show.
        left = np.inf
        for _ in range(ROUNDS):
            white = sieve.filter(residual, sieve.run)
            if (white(residual) if white else residual).var() >= (1 - WHITE) * left:
                break
            terms, self.filtered = white(sieve.terms) if white else sieve.terms, bool(white)
            self.targets = white(sample) if white else sample
            self.gram = gram_of(terms) if white else sieve.gram
            self.cross = inner(self.targets, terms)
            scale, chosen, slopes = self._likeliest(np.ones(len(self.gram), bool))
            if sieve.own_past:  # No filter will come.
                break
            residual = sample[scale] - slopes[chosen] @ sieve.terms[chosen]
            left = (white(residual) if white else residual).var()

    def _likeliest(self, allowed: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        core = self.sieve.core[allowed[self.sieve.core]]
        fits = [
            forward(self.gram, cross, target @ target, len(target), core, allowed)
            for target, cross in zip(self.targets, self.cross, strict=True)
        ]
        scale = int(np.argmin([risk for risk, _, _ in fits]))
        return scale, *fits[scale][1:]

    def fit(self, without: Collection[int] = ()) -> Fit:
        """The fit that uses no term of these owners."""
        allowed = ~np.logical_or(*np.isin(self.sieve.owners.T, list(without)))
        scale, chosen, slopes = self._likeliest(allowed)
        terms = self.sieve.on_all_rows(chosen).astype(float)
        residual = self.scales[scale] - slopes[chosen] @ terms
        white = self.sieve.filter(residual, self.sieve.basis.run, without)
        known = not self.filtered and len(self.sieve.rows) == len(residual)
        gram = self.gram[np.ix_(chosen, chosen)] if known else None
        return Fit(terms, self.sieve.owners[chosen], self.scales[scale], white, gram)


def regressions(
    basis: Basis, given: Sequence[int], earlier: Sequence[Regression] = ()
) -> list[Regression]:
    """One for each response, on one sieve."""
    sieve = Sieve(basis, given, earlier[0].sieve if earlier else None)
    return [Regression(sieve, scales) for scales in basis.responses]


def forward(
    gram: np.ndarray,
    cross: np.ndarray,
    total: float,
    n: int,
    forced: np.ndarray,
    allowed: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """Forward regression on n rows: its generalised cross-validation error, terms and slopes."""
    chosen, slopes = np.empty(min(len(cross), n // 3), np.int64), np.zeros(len(cross))
    least = LEAST_T_SQUARED * (1 + FEW_ROWS / n)
    count = regression.forward(gram, cross, total, forced, allowed, least, n, chosen)
    chosen = chosen[:count]
    slopes[chosen] = solve(gram[np.ix_(chosen, chosen)], cross[chosen])
    return (total - slopes @ cross) / (n - count) ** 2, chosen, slopes


def gram_of(terms: np.ndarray) -> np.ndarray:
    return inner(terms, terms)


def inner(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b.T in double precision, by stretches of rows that stay in the cache."""

    def product(rows: slice) -> np.ndarray:
        one = np.asarray(a[:, rows], float)
        return one @ (one if b is a else np.asarray(b[:, rows], float)).T

    return reduce(np.add, in_parallel(product, pieces(a.shape[1], 2**10)))


def cholesky(gram: np.ndarray) -> np.ndarray:
    """With a ridge that outweighs rounding, which nearly collinear terms would blow up."""
    return np.linalg.cholesky(gram + np.diag(1e-12 * gram.diagonal() + 1e-20))


def _multiply(factors: np.ndarray | list, pairs: np.ndarray, out: np.ndarray) -> None:
    for (a, b), term in zip(pairs.tolist(), out, strict=True):
        np.multiply(factors[a], factors[b], out=term)


def solve(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    return cho_solve((cholesky(gram), True), cross, check_finite=False)


def stretches(n: int, rows: int = SAMPLE) -> np.ndarray:
    """All the rows, or stretches spread evenly over a long record."""
    length = n if n <= rows else rows // 16
    starts = np.linspace(0, n - length, min(n, rows) // length).astype(int)
    return (starts[:, None] + np.arange(length)).ravel()
