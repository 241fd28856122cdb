"""A target's response to its drivers, as a mixture of their lags and exponential averages."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaincinv

from deltapi._methods.held_out import folds
from deltapi._methods.selection import Selection
from deltapi._methods.sieve import SAMPLE, solve
from deltapi.study.record import Record

_WORTHWHILE, _CLEARLY = 0.02, 0.1  # shares of the squared error
_DRIVERS = 4
_SHAPES = 0.5, 0.75, 1, 1.25, 1.5, 2, 3


def further_averages(record: Record, selection: Selection) -> list[Hashable]:
    """By forward regression on the error over folds of successive rows.

    Without the target's own past, the noise is as autocorrelated as the averages. The test then
    proves only a few of them, though the response needs more for its shape.
    """
    averages = [label for label, each in record.candidates.items() if each.half_life]
    chosen = [label for label in selection.selected if record.X[label].dtype.kind in "biuf"]
    if set(averages).isdisjoint(chosen) or any(map(record.is_own_past, chosen)):
        return []
    labels = list(dict.fromkeys([*chosen, *averages]))
    X, y = record.X.loc[~record.held, labels].astype(float), record.y[~record.held]
    terms = np.vstack([(X - X.mean()).T, np.ones(len(y)), y - y.mean()])
    parts = [terms[:, fold] @ terms[:, fold].T for fold in folds(len(y))]
    total = np.sum(parts, axis=0)

    def error(columns: list[int]) -> float:
        used, squares = [*columns, -2, -1], 0.0
        for part in parts:
            others = (total - part)[np.ix_(used, used)]
            slopes = np.r_[solve(others[:-1, :-1], others[:-1, -1]), -1]
            squares += slopes @ part[np.ix_(used, used)] @ slopes
        return squares

    kept = list(range(len(chosen)))
    while errors := {error([*kept, j]): j for j in range(len(labels)) if j not in kept}:
        if min(errors) > (1 - _WORTHWHILE) * error(kept):
            break
        kept.append(errors[min(errors)])
    return [labels[j] for j in kept[len(chosen) :]]


def response_times(record: Record, inputs: list[Hashable]) -> pd.DataFrame:
    """For each driver whose average is an input: the effect of a lasting rise of one unit, and the
    steps until half of it, and nine tenths, have come.

    The target is fitted as a sum of gamma responses (Nash 1957; von Asmuth et al. 2002). They share
    one shape at first, and then a driver takes its own where that clearly fits better.
    """
    offered = record.candidates
    averaged = [offered[j].column for j in inputs if j in offered and offered[j].half_life]
    if not averaged:
        return pd.DataFrame()
    longest = max(each.half_life for each in offered.values())
    shape, mean = map(np.ravel, np.meshgrid(_SHAPES, np.geomspace(1, 2 * longest, 60)))
    # A driver that was not selected may still carry the season, which would bend the others.
    others = [each.column for each in offered.values() if each.half_life]
    drivers = list(dict.fromkeys(averaged + others))[: max(_DRIVERS, len(set(averaged)))]
    rows = np.flatnonzero(~record.held)[:: 1 + len(record.y) // SAMPLE]
    routed = np.array([_routed(record, rows, name, shape, mean) for name in drivers])
    y = record.y.to_numpy()[rows]

    def fit(choice: np.ndarray) -> tuple[float, np.ndarray]:
        terms = routed[range(len(drivers)), choice]
        effects = solve(terms @ terms.T, terms @ y)
        return (y - effects @ terms).var(), effects

    def best(choices: list[np.ndarray]) -> np.ndarray:
        return min(choices, key=lambda choice: fit(choice)[0])

    choice = best([np.full(len(drivers), i) for i in range(len(mean))])
    for own in np.eye(len(drivers), dtype=bool):
        other = best([np.where(own, i, choice) for i in range(len(mean))])
        choice = other if fit(other)[0] < (1 - _CLEARLY) * fit(choice)[0] else choice
    half, most = gammaincinv(shape[choice], np.c_[[0.5, 0.9]]) * (mean / shape)[choice]
    table = {"effect": fit(choice)[1], "half": half, "nine tenths": most}
    return pd.DataFrame(table, pd.Index(drivers, name="driver"))[: len(set(averaged))]


def _routed(
    record: Record, rows: np.ndarray, driver: Hashable, shape: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """(response, row): the driver through each gamma response, as its candidates best mimic it."""
    own = {label: each for label, each in record.candidates.items() if each.column == driver}
    _, lag, half_life = (np.c_[list(each)] for each in zip(*own.values(), strict=True))
    after = np.unique(np.geomspace(1, lag.max() + 20 * half_life.max(), 400).round()) - 1
    steps = 1 - 0.5 ** (np.maximum(after - lag + 1, 0) / np.maximum(half_life, 1e-9))
    wanted = gammainc(np.c_[shape], np.c_[shape / mean] * (after + 1))
    mixtures = solve(steps @ steps.T + 1e-4 * np.eye(len(steps)), steps @ wanted.T)
    values = record.X[list(own)].to_numpy(float)[rows]
    return mixtures.T @ (values - values.mean(axis=0)).T
