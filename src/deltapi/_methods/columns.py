"""Tables that would mislead a test on ranks: twin columns, steep trends, and sorted rows."""

from dataclasses import replace

import numpy as np

from deltapi._data.table import Table
from deltapi._methods import smooth
from deltapi._methods.ranks import Ranked
from deltapi._methods.serial import detrended, is_white, monotone

_STEEP = 0.01  # the share of the target's variance that a steep trend leaves


def distinct(ranked: Ranked, forced: list[int]) -> list[int]:
    """Of columns that order the rows alike, or in reverse, only the first: they say the same."""
    sample = ranked.position[:, :: 1 + ranked.table.n // 1_000]
    signature = sample @ np.linspace(1, 2, sample.shape[1]) / sample.shape[1]
    kept = list(forced)
    for column in ranked.table.usable:
        suspects = np.array(kept, int)[abs(signature[kept] - signature[column]) < 1e-7]
        if not any(
            np.allclose(ranked.position[j], ranked.position[column], 0, 1e-6) for j in suspects
        ):
            kept.append(column)
    return sorted(kept)


def most_alike(ranked: Ranked, column: int, candidates: list[int], count: int) -> list[int]:
    """The `count` candidates that follow `column` most closely, in sign or in size."""
    scores = ranked.score[:, :: 1 + ranked.table.n // 2_000][[column, *candidates]]
    sizes = abs(scores) - abs(scores).mean(axis=1, keepdims=True)
    likeness = abs(scores[1:] @ scores[0]) + abs(sizes[1:] @ sizes[0])
    likeness[candidates.index(column)] = np.inf
    return sorted(candidates[i] for i in np.argsort(-likeness, kind="stable")[:count])


def without_steep_trend(table: Table) -> Table | None:
    """Where the target is nearly all trend its ranks only tell the time, so remove trends first."""
    if detrended(table.y[None, :: 1 + table.n // 2_000]).var() > _STEEP:
        return None
    x = detrended(table.x)
    steady = x.var(axis=1) > 0.5
    x[steady] = table.x[steady]
    columns = np.vstack([x, detrended(table.y[None])]).round(11)  # an exact trend leaves nothing
    columns /= np.maximum(columns.std(axis=1, keepdims=True), 1e-300)
    return replace(table, x=columns[:-1], y=columns[-1])


def merely_sorted(ranked: Ranked, chosen: list[int]) -> bool:
    """Whether the rows look like a drifting series only because a column put them in order."""
    if monotone(ranked.table.y):  # ranks would match any column that only rises
        return False
    for column in ranked.table.usable:
        position = ranked.position[column]
        if column not in chosen and monotone(position[:100]) and monotone(position):
            after = smooth.fit(ranked, [*chosen, column])
            white = not after.drifting and is_white(after.residuals[0].values)
            if white and smooth.fit(ranked, chosen).drifting:
                return True
    return False
