"""The functions of each column, and of time, that fits and tests are built from."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from deltapi._data.own_past import own_past
from deltapi._data.table import Table
from deltapi._methods.autocorrelation import runs
from deltapi._methods.season import CALENDAR, HARMONICS, Cycle, many_days, times_of_week
from deltapi._methods.sorting import in_order, monotone
from deltapi._papers.linear import commonest

CURVES = 18
BEND = 3.0  # mean absolute residuals
KNOTS = 12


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
        # The daily cycle follows the sunrise through the year, and work through the week.
        self.year, self.slots = np.empty((0, self.n), np.float32), None
        if many_days(cycles, table.axis):
            self.year = Cycle("year", CALENDAR["year"], 4).waves(table.axis).astype(np.float32)
            self.phases = [table.axis % 1, positions(table.axis % CALENDAR["year"])]
            self.slots = times_of_week(table.axis)
        # Each response on the scales among which a fit may choose.
        numeric = table.target.levels is None
        self.responses = [np.array([y, normalised(y)] if numeric else [y]) for y in table.responses]
        self.own_past = own_past(table)
        self._scores = ndtri(np.arange(2 * self.n).clip(1) / (2 * self.n)).astype(np.float32)
        self.position, self.levels = cache(self._position), cache(partial(commonest, table))

    def ordered(self, columns: Iterable[int]) -> list[int]:
        """By their values, so that no result depends on the order of the columns."""
        return sorted(columns, key=lambda j: self.position(j)[:20].tolist())

    def _position(self, column: int) -> np.ndarray:
        position = positions(self.table.x[column])
        # The sign of a column must not matter: the first row off the middle is made a low one.
        flip = position[np.argmax(abs(position - 0.5) > 1e-9)] > 0.5
        return (1 - position if flip else position).astype(np.float32)

    def calendar(self, number: int, rows: Any) -> np.ndarray:
        """(term, row): a cycle's harmonics. The day's come again, times each of the year's."""
        waves = self.waves[number][:, rows]
        year = self.year[: None if self.cycles[number].name == "day" else 0, rows]
        return np.vstack([waves, *(waves * wave for wave in year)])

    def curves(
        self, columns: Sequence[int], count: int = CURVES, rows: Any = slice(None)
    ) -> np.ndarray:
        """(column, curve, row): the normal score, its square, then cos kπu of the rank u."""
        position = np.array([self.position(j)[rows] for j in columns])
        curves = np.empty((max(count, 7 if count > 2 else 2), *position.shape), np.float32)
        self._scores.take(
            np.rint(position * (2 * self.n)).astype(np.intp), out=curves[0], mode="clip"
        )
        curves[1] = curves[0] ** 2 - 1
        if count > 2:  # The first two cosines resemble those, so they wait for a later block.
            cosines: list[Any] = [1, *(curves[slot] for slot in [5, 6, 2, 3, 4, *range(7, count)])]
            twice = 2 * np.cos(np.float32(np.pi) * position, out=cosines[1])
            for k in range(2, len(cosines)):  # Chebyshev's recurrence
                np.multiply(twice, cosines[k - 1], out=cosines[k])
                cosines[k] -= cosines[k - 2]
        return np.ascontiguousarray(curves[:count].swapaxes(0, 1))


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
    if len(knots) < 2:  # A part of a table may hold no event.
        return y
    scores = ndtri((ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * n))
    slopes = np.diff(scores) / np.diff(knots)
    segment = np.clip(knots.searchsorted(y, "right") - 1, 0, len(slopes) - 1)
    schwarz = (len(slopes) - 1) * np.log(n) / (2 * n)
    return np.interp(y, knots, scores) * np.exp(schwarz - np.log(slopes)[segment].mean())


def positions(values: np.ndarray) -> np.ndarray:
    """Mid-ranks scaled into (0, 1)."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[level]
