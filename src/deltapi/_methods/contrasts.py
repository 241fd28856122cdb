"""Squares of a row minus its neighbours' polynomial, scaled so that pure noise gives σ²."""

from dataclasses import dataclass
from math import comb

import numpy as np

from deltapi._data.limits import MIN_ROWS
from deltapi._kernels import tree
from deltapi._kernels.threads import in_parallel
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.theiler import Theiler

MOST_TERMS = 60  # of a local polynomial
CLEAR = 0.5  # standard errors by which a higher degree must predict better
_BATCHES = 32


@dataclass(frozen=True)
class Sample:
    """Rows that each stand for a `share` of the table (Horvitz and Thompson 1952)."""

    rows: np.ndarray  # rising
    share: np.ndarray

    def error(self, values: np.ndarray) -> float:
        """The standard error of `share @ values`: by rows, or by batches if they are correlated."""
        parts = self.share * (values - self.share @ values)
        batches = np.bincount(np.arange(len(parts)) * _BATCHES // len(parts), parts)
        return float(max(np.linalg.norm(parts), np.linalg.norm(batches)))


class Contrasts:
    """Of `y`, which is what a linear fit leaves: a low degree then serves where rows are sparse."""

    def __init__(self, points: np.ndarray, y: np.ndarray, time: np.ndarray, apart: Theiler) -> None:
        self.points, self.y, self.time, self.window = points, y, time, apart.window
        # Neighbours that share their noise with one another would cancel it as if it were signal.
        self.members = np.arange(0, len(y), apart.stride)
        self.pool = self._pool(self.members)
        self.room = self.pool.room(self.window)
        if self.room < MIN_ROWS // 2:
            raise ValueError(f"too few rows: excluding {self.window} steps leaves no neighbours")

    def sample(self, count: int) -> Sample:
        """About so many rows. The larger a residual, the likelier its row: no flood is missed."""
        n = len(self.y)
        size = 1 + self.y**2 / max(self.y.var(), 1e-300)
        chance = np.minimum(count * size / size.sum(), 1) if count < n else np.ones(n)
        rows = np.flatnonzero(np.diff(np.floor(0.5 + np.cumsum(chance)), prepend=0))
        return Sample(rows, 1 / chance[rows] / (1 / chance[rows]).sum())

    def best_degree(self, trial: Sample) -> int:
        """A higher degree must predict better. One that extrapolates wildly to the isolated rows
        would all but drop them from the mean, and they are often the noisiest."""
        best, least = 0, np.zeros(len(trial.rows))
        for degree in range(4):
            terms = comb(len(self.points) + degree, degree)
            if degree > best + 2 or (degree and terms > min(MOST_TERMS, self.room / 3)):
                break
            shape = min(2 * self._neighbours(degree), self.room), degree, 1e-9
            squares = self._errors(trial.rows, shape, self.pool)[0] ** 2
            gain = least - squares
            # Where a lower degree has failed, luck on one flood is likelier: the error must halve.
            needed = 0.75 * trial.share @ least if degree > best + 1 else 0
            if not degree or trial.share @ gain > max(needed, CLEAR * trial.error(gain)):
                best, least = degree, squares
        return best

    def squares(
        self, rows: np.ndarray, degree: int, pool: Neighbours | None = None
    ) -> tuple[np.ndarray, float]:
        """The squares, and by how much shared neighbours widen the variance of their mean."""
        errors, norms = self._errors(
            rows, (self._neighbours(degree), degree, 1e-9), pool or self.pool
        )
        overlap = 1 + 3 * np.mean(norms / (1 + norms)) * len(rows) / len(self.y)
        return errors**2 / (1 + norms), overlap

    def with_fewer_rows(self, rows: np.ndarray, degree: int) -> dict[int, np.ndarray]:
        """The squares when neighbours come from all rows, a half, a quarter and an eighth."""
        shuffled = self.members[tree.shuffled(len(self.members))]

        def thinned(factor: int) -> np.ndarray | None:
            pool = self.pool if factor == 1 else self._pool(shuffled[::factor])
            enough = pool.room(self.window) >= self._neighbours(degree)
            return self.squares(rows, degree, pool)[0] if enough else None

        found = zip((1, 2, 4, 8), in_parallel(thinned, (1, 2, 4, 8)), strict=True)
        return {factor: squares for factor, squares in found if squares is not None}

    def gap(self, rows: np.ndarray) -> float:
        """The median distance to the nearest neighbour, over that between two rows at random."""
        asked = self.points[:, rows], 1, self.pool.time, self.time[rows], self.window
        squared = tree.nearest(self.pool.tree, *asked)[1]
        return float(np.sqrt(np.median(squared) / (2 * len(self.points))))

    def _errors(
        self, rows: np.ndarray, shape: tuple[int, int, float], pool: Neighbours
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row less its neighbours' polynomial, and the sum of their squared weights."""

        def reduce(found: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.array([pool.mean(found, weights), np.einsum("qk,qk->q", weights, weights)])

        fitted, norms = pool.combine(
            self.points[:, rows], shape, reduce, self.time[rows], self.window
        )
        return self.y[rows] - fitted, norms

    def _pool(self, rows: np.ndarray) -> Neighbours:
        return Neighbours(self.points.take(rows, axis=1), self.y[rows], self.time[rows])

    def _neighbours(self, degree: int) -> int:
        return min(self.room, round(1.5 * comb(len(self.points) + degree, degree)) + 7)
