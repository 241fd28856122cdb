"""Weighted neighbours over a smooth fit, with a bootstrap of the errors at near rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels import tree
from deltapi._kernels.threads import pieces
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.season import Cycle, harmonics, with_phases
from deltapi._methods.smooth import CURVED, Quadratic, Root
from deltapi._methods.theiler import theiler
from deltapi._papers.weights import tied_means

_SIZES = (3, 6, 12, 24, 48, 96)
_RIDGE = 1e-4
_TRIAL_ROWS, _ERROR_ROWS = 1_500, 20_000


class Forecaster:
    """Works in the table's standard units. The neighbours correct what the smooth fit leaves.

    They are sought among inputs stretched by their weights, and at a like time of any `seasons`.
    """

    def __init__(
        self,
        table: Table,
        weights: np.ndarray,
        k: int | None,
        degree: int | None,
        seasons: Sequence[Cycle] = (),
    ) -> None:
        self.units, self.seasons = table.rows(np.arange(0)), seasons
        phase = (weights.mean() if len(weights) else 1) / 2
        self.weights = np.r_[weights, [phase] * 2 * len(seasons)]
        self._fit_smooth(table)
        terms, y = self._terms(table.x, table.axis), self.root(table.y)
        self.pool = pool = Neighbours(self._points(terms), y - self.smooth(terms), table.time)
        self.window = theiler(with_phases(table, seasons)).window if len(self.weights) else 0
        self._choose_shape(k, degree)

        centres = pool.some(_ERROR_ROWS)
        local = self._left_out(centres, self.shape)
        # Neighbours count for as much as they help: not at all, where the smooth fit is right.
        self.trust = float(np.clip(local @ pool.y[centres] / (local @ local + 1e-300), 0, 1))
        rows = pool.tree.rows[centres]
        forecasts = (self.smooth.held_out[rows] + self.trust * local) * bool(len(self.weights))
        errors = y[rows] - forecasts
        size = abs(errors) / (abs(errors).mean() + 1e-300)
        self.widening = np.linalg.lstsq(np.vander(forecasts, 2), size)[0]
        errors /= self._width(forecasts)
        self.shifts = self.root.shifts(forecasts, table.y[rows])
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
        centres = self._centres(self._terms(x, axis))
        means = self.root.undo(centres + np.interp(centres, *self.shifts))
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

    def _fit_smooth(self, table: Table) -> None:
        """Skewed columns are taken as they are, or as roots: whichever gives the lesser error."""
        strongest = np.argsort(-self.weights.round(6), kind="stable")[:CURVED]
        plain = (Root(),) * (1 + len(table.x))
        rooted = tuple(map(Root.of, (table.y, *table.x))) if len(self.weights) else plain
        # The fourth power of the order is the penalty of a periodic spline (Wahba 1990).
        orders = [np.arange(2, cycle.harmonics + 1).repeat(2) for cycle in self.seasons]
        roughness = np.concatenate([0 * self.weights, *orders]) ** 4
        fits = {}
        for roots in dict.fromkeys([rooted, plain]):
            self.root, *self.roots = roots
            terms = self._terms(table.x, table.axis)
            fit = Quadratic(terms, self.root(table.y), strongest, roughness)
            fits[abs(self.root.undo(fit.held_out) - table.y).mean()] = roots, fit
        (self.root, *self.roots), self.smooth = fits[min(fits)]

    def _choose_shape(self, k: int | None, degree: int | None) -> None:
        pool = self.pool
        room = pool.room(self.window)
        shapes = [
            (size, power, _RIDGE)
            for size in sorted({min(size, room) for size in ([k] if k else _SIZES)})
            for power in ((0, 1) if degree is None else [degree])
        ]
        trial = pool.some(_TRIAL_ROWS)
        risks = [((pool.y[trial] - self._left_out(trial, shape)) ** 2).mean() for shape in shapes]
        self.shape = shapes[np.argmin(np.round(risks, 10))]

    def _ensembles(self, x: np.ndarray, axis: np.ndarray) -> Iterator[np.ndarray]:
        """Batches of (row, member) in rising order: the forecast plus the errors at near rows."""
        for part in pieces(len(axis), 8_192):
            terms, errors = self._terms(x[:, part], axis[part]), self.errors
            centres, never = self._centres(terms)[:, None], np.zeros(terms.shape[1], np.int64)
            asked = self._points(terms), self.members, errors.time, never, -1
            near = np.sort(errors.y[tree.nearest(errors.tree, *asked)[0]], axis=1)
            members = self.root.undo(centres + self._width(centres) * near)
            yield np.clip(members, self.low, self.high)

    def _centres(self, terms: np.ndarray) -> np.ndarray:
        centres = self.smooth(terms)
        if self.trust and len(centres):
            queries = self._points(terms)
            order = tree.build(queries, 256).rows  # neighbouring queries share the cache
            local = self.pool.combine(queries[:, order], self.shape, self.pool.mean)
            centres[order] += self.trust * local
        return centres

    def _width(self, forecasts: np.ndarray) -> np.ndarray:
        """Errors grow with the forecast along a line (Glejser 1969)."""
        return np.maximum(np.polyval(self.widening, forecasts), 0.25)

    def _terms(self, x: np.ndarray, axis: np.ndarray) -> np.ndarray:
        """The inputs on their scales, the phases of the seasons, and their higher harmonics."""
        waves = [harmonics([cycle], axis) for cycle in self.seasons]
        inputs = [root(values) for root, values in zip(self.roots, x, strict=True)]
        parts = *inputs, *(each[:2] for each in waves), *(each[2:] for each in waves)
        return np.vstack([np.empty((0, len(axis))), *parts])

    def _points(self, terms: np.ndarray) -> np.ndarray:
        """All at one place if there is no input."""
        points = self.smooth.inside(terms)[: len(self.weights)] * self.weights[:, None]
        return points if len(points) else np.zeros((1, terms.shape[1]))

    def _left_out(self, centres: np.ndarray, shape: tuple[int, int, float]) -> np.ndarray:
        """Corrections that see neither the row itself nor those that share its noise."""
        pool = self.pool
        asked = pool.tree.points[:, centres], shape, pool.mean, pool.time[centres], self.window
        return pool.combine(*asked) * bool(len(self.weights))
