"""Columns on scales that skew, outliers and units cannot touch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel, pieces


@dataclass(frozen=True)
class Ranked:
    table: Table
    position: np.ndarray  # (column, row) in (0, 1)
    score: np.ndarray  # (column, row) normal scores of the positions
    target_score: np.ndarray

    def rows(self, kept: np.ndarray) -> "Ranked":
        position, score = self.position.take(kept, axis=1), self.score.take(kept, axis=1)
        return Ranked(self.table.rows(kept), position, score, self.target_score[kept])

    def take(self, columns: list[int], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions and scores of some columns at some rows."""
        at = np.array(columns)[:, None] * self.table.n + rows
        return self.position.take(at), self.score.take(at)


def rank(table: Table) -> Ranked:
    position, score = np.empty((2, *table.x.shape), np.float32)

    def fill(part: slice) -> None:
        for j in range(part.start, part.stop):
            # Categories are numbered by the target's mean, which a test must not see.
            values = table.x[j] if table.scales[j].levels is None else pd.factorize(table.x[j])[0]
            # A tie takes room by the root of its size: dry days stand apart from wet ones, and
            # still leave the wet ones room to differ.
            exact = positions(values, tie_power=0.5)
            # Nor may the sign of a column matter: the first row off the middle is made a low one.
            exact = exact if exact[np.argmax(abs(exact - 0.5) > 1e-9)] < 0.5 else 1 - exact
            position[j], score[j] = exact, ndtri(exact)

    list(in_parallel(fill, pieces(len(table.x), 1 + 50_000 // table.n)))
    return Ranked(table, position, score, ndtri(positions(table.y)))


def positions(values: np.ndarray, tie_power: float = 1.0) -> np.ndarray:
    """Mid-ranks scaled into (0, 1)."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    room = counts**tie_power
    return ((np.cumsum(room) - room / 2) / room.sum())[level]
