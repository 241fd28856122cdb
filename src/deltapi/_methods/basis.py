"""The functions of each column, and of time, that fits and tests are built from."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from deltapi._data.own_past import own_past
from deltapi._data.table import Table
from deltapi._methods.autocorrelation import runs
from deltapi._methods.season import HARMONICS, Cycle
from deltapi._methods.sorting import in_order, monotone

CURVES = 18
BEND = 3.0  # mean absolute residuals
KNOTS = 12
_CACHED_VALUES = 50_000_000


class Basis:
    """Curves of a column's ranks, so that skew, outliers and units do not matter."""

    def __init__(self, table: Table, cycles: Sequence[Cycle] = (), trend: bool = True) -> None:
        self.table, self.n, self.run, self.cycles = table, table.n, runs(table.time), list(cycles)
        self.line = (table.axis - table.axis.mean()) / max(table.axis.std(), 1e-9)
        # Columns that put the rows in order, such as a year, may be why the target drifts. One that
        # follows the time is then the trend itself, and a line would take its place.
        self.clocks = {j for j in table.usable if in_order(table.x[j]) and not monotone(table.y)}
        self.trend = trend and all(abs(table.x[j] @ self.line) < 0.9 * self.n for j in self.clocks)
        self.waves = [cycle.waves(table.axis).astype(np.float32) for cycle in cycles]
        # Where in its cycle each row lies, if that recurs and is finer than its harmonics.
        self.phases = [
            table.axis / cycle.period % 1
            for cycle in cycles
            if cycle.harmonics >= HARMONICS and np.ptp(table.axis) > 1.5 * cycle.period
        ]
        # Each response on the scales among which a fit may choose.
        numeric = table.target.levels is None
        self.responses = [np.array([y, normalised(y)] if numeric else [y]) for y in table.responses]
        self.own_past = own_past(table)
        self._scores = ndtri(np.arange(2 * self.n).clip(1) / (2 * self.n)).astype(np.float32)
        self.position = lru_cache(None)(self._position)
        self.curves = lru_cache(1 + _CACHED_VALUES // (CURVES * table.n))(self._curves)

    def ordered(self, columns: Iterable[int]) -> list[int]:
        """By their values, so that no result depends on the order of the columns."""
        return sorted(columns, key=lambda j: self.position(j)[:20].tolist())

    def _position(self, column: int) -> np.ndarray:
        position = positions(self.table.x[column])
        # The sign of a column must not matter: the first row off the middle is made a low one.
        flip = position[np.argmax(abs(position - 0.5) > 1e-9)] > 0.5
        return (1 - position if flip else position).astype(np.float32)

    def _curves(self, column: int) -> np.ndarray:
        """(curve, row): the normal score, its square, then cosines cos kπu of the rank u."""
        position = self.position(column)
        curves = np.empty((CURVES, self.n), np.float32)
        cosines(position, curves[2:])
        # The first two cosines resemble the score and its square, so they wait for a later block.
        curves[2:7] = curves[[4, 5, 6, 2, 3]]
        curves[0] = self._scores[np.rint(position * (2 * self.n)).astype(np.int32)]
        curves[1] = curves[0] ** 2 - 1
        return curves


def cosines(position: np.ndarray, out: np.ndarray) -> None:
    """Fill out[k] with cos((k + 1) π position), by Chebyshev's recurrence."""
    out[0] = np.cos(np.float32(np.pi) * position)
    twice = 2 * out[0]
    for k in range(1, len(out)):
        np.multiply(twice, out[k - 1], out=out[k])
        out[k] -= out[k - 2] if k > 1 else 1


def bent(residual: np.ndarray) -> np.ndarray:
    """With its tails bent in, so that a few floods do not drown the other rows."""
    width = BEND * abs(residual).mean() + 1e-300
    return width * np.tanh(residual / width)


def normalised(y: np.ndarray) -> np.ndarray:
    """y bent towards its normal scores by a broken line.

    It is scaled so that its sum of squares compares with that of y as their likelihoods do (Box
    and Cox 1964), less Schwarz's penalty for the knots.
    """
    ordered, n = np.sort(y), len(y)
    reach = ndtri(0.5 / n)
    knots = np.unique(ordered[(n * ndtr(np.linspace(reach, -reach, KNOTS))).astype(int)])
    scores = ndtri((ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * n))
    slopes = np.diff(scores) / np.diff(knots)
    segment = np.clip(knots.searchsorted(y, "right") - 1, 0, len(slopes) - 1)
    schwarz = (len(slopes) - 1) * np.log(n) / (2 * n)
    return np.interp(y, knots, scores) * np.exp(schwarz - np.log(slopes)[segment].mean())


def positions(values: np.ndarray) -> np.ndarray:
    """Mid-ranks scaled into (0, 1)."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[level]
