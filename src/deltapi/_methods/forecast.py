"""Weighted nearest-neighbour prediction, with a bootstrap of the neighbours' errors."""

from collections.abc import Iterator, Sequence

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels import tree
from deltapi._kernels.threads import pieces
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.season import Cycle, harmonics, seasonal_slopes, with_phases
from deltapi._methods.theiler import theiler
from deltapi._papers.weights import tied_means

_SIZES = (3, 6, 12, 24, 48, 96)
_RIDGE = 1e-4
_TRIAL_ROWS, _ERROR_ROWS = 1_500, 20_000


class Forecaster:
    """Works in the table's standard units, on inputs stretched by their weights.

    With `seasons`, neighbours also come from a like time of the cycle. With `anomalies`, the mean
    cycle is taken out of the target first, and that time counts for less.
    """

    def __init__(
        self,
        table: Table,
        weights: np.ndarray,
        k: int | None,
        degree: int | None,
        seasons: Sequence[Cycle] = (),
        anomalies: bool = False,
    ) -> None:
        self.units, self.seasons = table.rows(np.arange(0)), seasons
        phase = (weights.mean() if len(weights) else 1) / (4 if anomalies else 1)
        self.weights = np.r_[weights, [phase] * 2 * len(seasons)]
        self.slopes = seasonal_slopes(table, seasons) if anomalies else None
        points, cycle = self._placed(table.x, table.axis)
        self.pool = pool = Neighbours(points, table.y - cycle, table.time)
        self.window = theiler(with_phases(table, seasons)).window if len(self.weights) else 0
        room = pool.room(self.window)
        shapes = [
            (size, power, _RIDGE)
            for size in sorted({min(size, room) for size in ([k] if k else _SIZES)})
            for power in ((0, 1) if degree is None else [degree])
        ]
        # The same rows under any weights, so that two forecasters' risks compare.
        trial = np.flatnonzero(tree.shuffled(table.n)[pool.tree.rows] < _TRIAL_ROWS)
        risks = [(self._errors(trial, shape) ** 2).mean().round(10) for shape in shapes]
        self.risk, self.shape = min(risks), shapes[np.argmin(risks)]

        centres = pool.some(_ERROR_ROWS)
        errors = self._errors(centres, self.shape) if len(self.weights) else pool.y[centres]
        self.errors = Neighbours(pool.tree.points[:, centres], errors, pool.time[centres])
        self.members = min(
            int(np.clip(table.n // 12, 19, 199)) if len(self.weights) else 999, len(centres)
        )
        pool.y = tied_means(pool.tree.points, pool.y)
        # Where many values crowd against an extreme, as flows do against zero, it is a bound.
        ends = [(table.y.min(), -np.inf), (table.y.max(), np.inf)]
        self.low, self.high = [
            end if (abs(table.y - end) < 0.1).mean() > 0.05 else far for end, far in ends
        ]

    def mean(self, x: np.ndarray, axis: np.ndarray) -> np.ndarray:
        """For (column, row) inputs at these times."""
        if not len(self.weights) or not len(axis):
            return np.zeros(len(axis))
        queries, means = self._placed(x, axis)
        order = tree.build(queries, 256).rows  # neighbouring queries share the cache
        means[order] += self.pool.combine(queries[:, order], self.shape, self.pool.mean)
        return np.clip(means, self.low, self.high)

    def quantiles(self, x: np.ndarray, axis: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Weibull's positions: a new error is as likely to fall in any gap between the old ones."""
        parts = self._ensembles(x, axis)
        return np.vstack([np.quantile(part, levels, axis=1, method="weibull").T for part in parts])

    def sample(self, x: np.ndarray, axis: np.ndarray, size: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        draws = [
            np.take_along_axis(part, rng.integers(self.members, size=(len(part), size)), 1)
            for part in self._ensembles(x, axis)
        ]
        return np.vstack(draws)

    def _ensembles(self, x: np.ndarray, axis: np.ndarray) -> Iterator[np.ndarray]:
        """Batches of (row, member) in rising order: the mean plus the errors at near rows."""
        means, errors = self.mean(x, axis), self.errors
        for part in pieces(len(means), 8_192):
            queries = self._placed(x[:, part], axis[part])[0]
            never = np.zeros(queries.shape[1], np.int64)
            found, _ = tree.nearest(errors.tree, queries, self.members, errors.time, never, -1)
            yield np.clip(means[part, None] + np.sort(errors.y[found], axis=1), self.low, self.high)

    def _placed(self, x: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows as points, all at one if there is no input, and their mean cycle."""
        points = np.vstack([x, harmonics(self.seasons, axis, 1)]) * self.weights[:, None]
        cycle = 0 * axis if self.slopes is None else self.slopes @ harmonics(self.seasons, axis)
        return points if len(points) else np.zeros((1, len(axis))), cycle

    def _errors(self, centres: np.ndarray, shape: tuple[int, int, float]) -> np.ndarray:
        """Of forecasts that see neither the row itself nor those that share its noise."""
        pool = self.pool
        asked = pool.tree.points[:, centres], shape, pool.mean, pool.time[centres], self.window
        return pool.y[centres] - pool.combine(*asked)
