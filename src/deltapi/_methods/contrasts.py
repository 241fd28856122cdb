"""Squares of y minus its neighbours' polynomial, scaled so that pure noise gives σ²."""

from dataclasses import dataclass
from math import comb

import numpy as np

from deltapi._data.limits import MIN_ROWS
from deltapi._data.table import Table
from deltapi._kernels import tree
from deltapi._kernels.threads import in_parallel
from deltapi._methods.memory import Memory
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.serial import spectrum

_MOST_TERMS = 130


@dataclass(frozen=True)
class Squares:
    rows: np.ndarray
    values: np.ndarray
    overlap: float  # by how much shared neighbours widen the variance of the mean

    def error(self, values: np.ndarray | None = None) -> float:
        """The standard error of the mean of these values, or of others at the same rows."""
        values = self.values if values is None else values
        power = spectrum((values - values.mean())[np.argsort(self.rows)])
        serial = 1.0 if power is None else max(1.0, power[0])
        return float(values.std() * (self.overlap * serial / len(values)) ** 0.5)


class Contrasts:
    def __init__(self, table: Table, memory: Memory) -> None:
        self.table, self.memory = table, memory
        # Neighbours come from the same category wherever it has enough rows.
        apart = [1 if scale.levels is None else 10 * scale.spread for scale in table.scales]
        self.points = table.x * np.c_[apart]
        # Neighbours that share their noise with one another would cancel it as if it were signal.
        self.members = np.arange(0, table.n, memory.stride)
        self.pool = self._pool(self.members)
        self.room = self.pool.room(memory.window)
        if self.room < MIN_ROWS // 2:
            raise ValueError(f"too few rows: excluding {memory.window} steps leaves no neighbours")

    def centres(self, count: int) -> np.ndarray:
        """Up to `count` rows, spread evenly over the inputs."""
        if self.memory.stride == 1:
            return self.pool.tree.rows[self.pool.some(count)]
        return np.unique(np.linspace(0, self.table.n - 1, count).astype(int))

    def squares(self, rows: np.ndarray, degree: int, pool: Neighbours | None = None) -> Squares:
        source = pool or self.pool

        def reduce(found: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.array([source.mean(found, weights), np.einsum("qk,qk->q", weights, weights)])

        shape, time = (self._neighbours(degree), degree, 1e-9), self.table.time[rows]
        fitted, norms = source.combine(
            self.points[:, rows], shape, reduce, time, self.memory.window
        )
        overlap = 1 + 3 * np.mean(norms / (1 + norms)) * len(rows) / self.table.n
        return Squares(rows, (self.table.y[rows] - fitted) ** 2 / (1 + norms), overlap)

    def best_degree(self, rows: np.ndarray) -> tuple[int, Squares]:
        """Quadratic where the rows allow it, unless a degree next to it clearly cancels more."""
        most = min(_MOST_TERMS, self.room / 3)
        degrees = [p for p in range(4) if comb(len(self.points) + p, p) <= most]
        usual = min(2, degrees[-1])
        tried = {p: self.squares(rows, p) for p in degrees if abs(p - usual) <= 1}
        change = {p: squares.values - tried[usual].values for p, squares in tried.items()}
        best = min(tried, key=lambda p: change[p].mean() + tried[p].error(change[p]) / 1.3)
        return best, tried[best]

    def with_fewer_rows(self, rows: np.ndarray, degree: int) -> dict[int, Squares]:
        """The squares when neighbours come from a half, a quarter and an eighth of the rows."""
        shuffled = self.members[tree.shuffled(len(self.members))]
        needed = self._neighbours(degree)

        def thinned(factor: int) -> Squares | None:
            pool = self._pool(shuffled[::factor])
            return (
                self.squares(rows, degree, pool)
                if pool.room(self.memory.window) >= needed
                else None
            )

        found = zip((2, 4, 8), in_parallel(thinned, (2, 4, 8)), strict=True)
        return {factor: squares for factor, squares in found if squares}

    def gap(self, rows: np.ndarray) -> float:
        """The median distance to the nearest neighbour, over that between two rows at random."""
        asked = self.points[:, rows], 1, self.pool.time, self.table.time[rows], self.memory.window
        squared = tree.nearest(self.pool.tree, *asked)[1]
        return float(np.sqrt(np.median(squared) / (2 * len(self.points))))

    def _pool(self, rows: np.ndarray) -> Neighbours:
        return Neighbours(self.points.take(rows, axis=1), self.table.y[rows], self.table.time[rows])

    def _neighbours(self, degree: int) -> int:
        return min(self.room, round(1.5 * comb(len(self.points) + degree, degree)) + 7)
