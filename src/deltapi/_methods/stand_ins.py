"""Columns that tell the season, for models that will not be told the date."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deltapi._data.table import Table
from deltapi._methods.basis import Basis
from deltapi._methods.season import Cycle, harmonics, seasonal_slopes
from deltapi._methods.sieve import stretches
from deltapi._papers.linear import LinearFit

WORTHWHILE = 0.01  # the share of the error without the season that a column must remove


def stand_ins(table: Table, chosen: list[int], seasons: Sequence[Cycle], cap: int) -> list[int]:
    """By forward regression of the target's seasonal part on curves of the other columns."""
    if not seasons:
        return []
    table, kept = table.rows(stretches(table.n)), list(chosen)
    for response in table.responses:
        kept = _extended(replace(table, y=response), kept, seasons, cap)
    return kept[len(chosen) :]


def _extended(table: Table, chosen: list[int], seasons: Sequence[Cycle], cap: int) -> list[int]:
    basis, fit, kept = Basis(table), LinearFit(table), list(chosen)
    cycle = seasonal_slopes(table.columns(chosen), seasons) @ harmonics(seasons, table.axis)

    def terms(column: int) -> np.ndarray:
        return np.vstack([table.x[column], basis.curves([column], 7)[0]])

    for column in chosen:
        fit.add_terms(terms(column))
    while len(kept) < cap and (rest := [j for j in table.usable if j not in kept]):
        gains = [((fit.new_directions(terms(j)) @ cycle) ** 2).sum() for j in rest]
        if max(gains) < WORTHWHILE * fit.residual @ fit.residual + 1e-6 * table.n:
            break
        kept.append(rest[np.argmax(gains)])
        fit.add_terms(terms(kept[-1]))
    return kept
