"""Information from ranks alone: the greater of two estimates that both tend to read low."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from deltapi._data.table import Table
from deltapi._kernels import tree
from deltapi._methods.autocorrelation import correlogram, inflation
from deltapi._methods.kraskov import kraskov
from deltapi._methods.sieve import SAMPLE, forward, stretches
from deltapi._methods.theiler import bounded, theiler

WAVES = 16  # cosines of each given column, in the fit that is taken out
SPREAD_OUT = 0.05  # A column is continuous if no value fills a greater share of its rows.


class Sides(NamedTuple):
    """(column, row) each."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray


class Ranked:
    """The columns of a table of dense ranks. Column -1 is the target."""

    def __init__(self, table: Table, exclude: int | None) -> None:
        self.table, self.exclude = table, exclude
        self.text = np.array([each.levels is not None for each in [*table.scales, table.target]])
        columns = zip([*table.x, table.y], [*table.scales, table.target], strict=True)
        self.levels = np.array([scale.codes(x) for x, scale in columns])

    def information(self, x: list[int], y: list[int], z: list[int]) -> float:
        """I(x; y | z) in nats."""
        used = [*x, *y, *z]
        # Neighbours gain little from more rows than this, and cost more in each further dimension.
        most = max(SAMPLE, 2_000_000 // len(used) ** 3)
        pool = np.sort(tree.shuffled(self.table.n)[:most]) if self.table.n > most else slice(None)
        table, levels = self.table.rows(pool), {j: self.levels[j, pool] for j in used}
        x, y, z = ([j for j in side if np.ptp(levels[j])] for side in (x, y, z))
        scores = {j: _normal_scores(levels[j]) for j in used}
        if z:
            given = np.array([scores[j] for j in z])
            smooth = [j for j in (*x, *y) if not self.text[j] and _continuous(levels[j])]
            for j, left in zip(smooth, _without(given, [scores[j] for j in smooth]), strict=True):
                levels[j] = _dense(left * (left.std() > 1e-6))
                scores[j] = _normal_scores(levels[j])
        x, y = ([j for j in side if levels[j].any()] for side in (x, y))
        if not (x and y):
            return 0.0

        places = {j: 1.0 * levels[j] if self.text[j] else _uniform(levels[j]) for j in used}
        normal, uniform = (
            Sides(*(np.array([of[j] for j in side]).reshape(-1, table.n) for side in (x, y, z)))
            for of in (scores, places)
        )
        window = _window(table, *normal) if self.exclude is None else bounded(self.exclude)
        asked = table.time, np.sort(tree.shuffled(table.n)[: max(SAMPLE, table.n // 8)]), window
        return max(0.0, kraskov(*uniform, *asked), _gaussian(*normal, *asked))


def _gaussian(
    x: np.ndarray, y: np.ndarray, z: np.ndarray, time: np.ndarray, rows: np.ndarray, window: int
) -> float:
    """The information that the correlations of normal scores imply (Ince et al. 2017).

    Where one side is Gaussian it is a lower bound, and it keeps its power in many dimensions.
    """
    both = np.vstack([x, y])
    noise = [correlogram(side[:, stretches(len(time))]).mean(axis=0) for side in (x, y) if window]
    worth = len(time) / (inflation(*noise) if window else 1)
    if len(z):  # Between neighbours in z, whatever the fit has missed of it cancels too.
        boxes = tree.build(z)
        asked = z[:, rows], 1, time[boxes.rows], time[rows], window
        changes = both[:, rows] - both[:, boxes.rows[tree.nearest(boxes, *asked)[0][:, 0]]]
        both = np.array([_normal_scores(_dense(change)) for change in changes])
        worth *= len(rows) / len(time) / 2
    correlation = both @ both.T / both.shape[1]
    np.fill_diagonal(correlation, 1)  # as if ties were broken at random, which adds no information
    parts = slice(len(x)), slice(len(x), None), slice(None)
    of_x, of_y, of_both = (np.linalg.slogdet(correlation[part, part])[1] for part in parts)
    # Akaike's penalty turns the fit into what new rows would give.
    return float((of_x + of_y - of_both) / 2 - len(x) * len(y) / max(worth - len(both), 1e-9))


def _window(table: Table, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> int:
    """Rows close in time mislead only if each side has autocorrelated noise of its own."""

    def for_noise_of(own: np.ndarray, other: np.ndarray) -> int:
        inputs = np.vstack([other, z])
        scales = [table.target] * len(inputs)
        return theiler(replace(table, x=inputs, y=own[0], scales=scales)).window

    first = for_noise_of(y, x)
    return first and min(first, for_noise_of(x, y))


def _without(given: np.ndarray, columns: list[np.ndarray]) -> list[np.ndarray]:
    """Each less a smooth function of the given. That changes no partial information, but it spares
    the neighbours a thin curve."""
    d, n = given.shape
    turn = np.pi * (given - given.min(axis=1, keepdims=True)) / np.ptp(given, axis=1, keepdims=True)
    waves = np.cos(np.arange(1, 1 + max(1, min(WAVES, 4 * WAVES // d)))[:, None, None] * turn)
    a, b = np.triu_indices(min(d, 8), 1)
    terms = np.vstack([np.ones(n), given, *waves, given[a] * given[b]])
    gram, options = terms @ terms.T, (n, np.arange(1 + d), np.ones(len(terms), bool))
    return [
        each - forward(gram, terms @ each, each @ each, *options)[2] @ terms for each in columns
    ]


def _dense(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _continuous(levels: np.ndarray) -> bool:
    return bool(np.bincount(levels).max() <= 1 + SPREAD_OUT * len(levels))


def _uniform(levels: np.ndarray) -> np.ndarray:
    """Mid-ranks, rippled so that two distances are equal only where values tie."""
    counts = np.bincount(levels)
    middle = (np.cumsum(counts) - counts / 2) / len(levels) - 0.5
    return (middle + 1e-9 * np.sin(1e3 * middle) * abs(middle))[levels]


def _normal_scores(levels: np.ndarray) -> np.ndarray:
    """The mean of a standard normal over each value's share of the rows."""
    counts = np.bincount(levels)
    density = np.exp(-(ndtri(np.r_[0, np.cumsum(counts)] / len(levels)) ** 2) / 2)
    return (-np.diff(density) * len(levels) / (2 * np.pi) ** 0.5 / counts.clip(1))[levels]
