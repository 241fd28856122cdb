"""The functions of each column, and of time, that fits and tests are built from."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from deltapi._data.table import Table
from deltapi._kernels import regression
from deltapi._methods.autocorrelation import runs
from deltapi._methods.season import Cycle
from deltapi._methods.sorting import monotone

CURVES = 18
BEND = 3.0  # mean absolute residuals
SLOWEST = [5, 6, 2]  # where cos πu, cos 2πu and cos 3πu stand among the curves
KNOTS = 12
_CACHED_VALUES = 50_000_000


class Basis:
    """Curves of a column's ranks, so that skew, outliers and units do not matter."""

    def __init__(self, table: Table, cycles: Sequence[Cycle] = (), trend: bool = True) -> None:
        # An input that rises with the time is the trend, and a line would take its place.
        timed = not monotone(table.y) and any(monotone(table.x[j]) for j in table.usable)
        self.table, self.n, self.run = table, table.n, runs(table.time)
        self.cycles, self.trend = list(cycles), trend and not timed
        self.waves = [cycle.waves(table.axis).astype(np.float32) for cycle in cycles]
        self.line = ((table.axis - table.axis.mean()) / max(table.axis.std(), 1e-9))[None]
        self.scales = np.array([table.y, normalised(table.y)])
        self.position = lru_cache(None)(self._position)
        self.curves = lru_cache(1 + _CACHED_VALUES // (CURVES * table.n))(self._curves)

    def _position(self, column: int) -> np.ndarray:
        # A tie takes room by the root of its size: dry days stand apart from wet ones, and still
        # leave the wet ones room to differ.
        position = positions(self.table.x[column], tie_power=0.5)
        # The sign of a column must not matter: the first row off the middle is made a low one.
        flip = position[np.argmax(abs(position - 0.5) > 1e-9)] > 0.5
        return (1 - position if flip else position).astype(np.float32)

    def _curves(self, column: int) -> np.ndarray:
        """(curve, row): the normal score, its square, then cosines cos kπu of the rank u."""
        position = self.position(column)
        curves = np.empty((CURVES, self.n), np.float32)
        regression.cosines(np.cos(np.float32(np.pi) * position), curves[2:])
        # The first two cosines resemble the score and its square, so they wait for a later block.
        curves[2:7] = curves[[4, 5, 6, 2, 3]]
        curves[0] = ndtri(position)
        curves[1] = curves[0] ** 2 - 1
        return curves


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


def positions(values: np.ndarray, tie_power: float = 1.0) -> np.ndarray:
    """Mid-ranks scaled into (0, 1)."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    room = counts**tie_power
    return ((np.cumsum(room) - room / 2) / room.sum())[level]
