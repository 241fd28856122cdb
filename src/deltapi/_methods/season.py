"""The cycles of the calendar, which series share without driving one another."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from deltapi._data.columns import Scale
from deltapi._data.table import Table
from deltapi._papers.linear import LinearFit

Season = Literal["auto", False] | float | Sequence[float] | None
HARMONICS = 12
SURE_HARMONICS = 4  # are always in a fit; the others must earn their place
CALENDAR = {"year": 365.2425, "week": 7.0, "day": 1.0}


class Cycle(NamedTuple):
    name: str
    period: float  # on the table's `axis`
    harmonics: int  # as many as the rows are close enough to show

    def waves(self, axis: np.ndarray) -> np.ndarray:
        """(term, row): the cosine and sine of each harmonic."""
        turns = np.exp(2j * np.pi * (axis / self.period % 1))
        turns = np.cumprod(np.broadcast_to(turns, (self.harmonics, len(axis))), axis=0)
        return np.stack([turns.real, turns.imag], axis=1).reshape(-1, len(axis))


def cycles(table: Table, season: Season) -> list[Cycle]:
    """Those that are asked for, or that the dates cover at least half of."""
    if season is None or season is False:
        return []
    moves, steps = np.diff(table.axis), np.diff(table.time)
    onward = (moves > 0) & (steps > 0)
    gap = np.median(moves[onward]) if onward.any() else np.inf
    if isinstance(season, str) and season == "auto":
        span = np.ptp(table.axis) * table.dated
        periods = {name: days for name, days in CALENDAR.items() if 2 * span >= days}
    else:
        given: list[Any] = np.atleast_1d(np.array(season, object)).tolist()
        if not all(isinstance(period, Real) and 2 <= float(period) < np.inf for period in given):
            raise ValueError(
                f"season must be 'auto', None or a period of 2 steps or more, not {season!r}"
            )
        onward &= steps < 2 * np.median(steps)
        step = moves[onward].sum() / steps[onward].sum() if onward.any() else 1.0
        periods = {f"{period:g} steps": period * step for period in given}
    most = min(HARMONICS, max(SURE_HARMONICS, table.n // 50))
    # Until a cycle has come twice, its harmonics would pass any slow movement off as a season.
    shown = {
        name: min(most if np.ptp(table.axis) + gap >= 2 * period else 1, round(period / gap) // 2)
        for name, period in periods.items()
    }
    return [Cycle(name, periods[name], count) for name, count in shown.items() if count]


def many_days(seasons: Sequence[Cycle], axis: np.ndarray) -> bool:
    """Whether the rows show the daily cycle, and for long enough to show it change."""
    return "day" in [cycle.name for cycle in seasons] and np.ptp(axis) >= 2 * CALENDAR["week"]


def times_of_week(axis: np.ndarray) -> np.ndarray | None:
    """Each row's quarter of an hour of the week, numbered from 0, if those recur."""
    quarters, slot = np.unique(np.rint(axis * 96) % (7 * 96), return_inverse=True)
    return slot.astype(np.uint32) if 2 * len(quarters) <= len(axis) else None


def harmonics(seasons: Sequence[Cycle], axis: np.ndarray, count: int = HARMONICS) -> np.ndarray:
    """(term, row): up to so many harmonics of each cycle."""
    waves = [cycle._replace(harmonics=min(cycle.harmonics, count)).waves(axis) for cycle in seasons]
    return np.vstack([np.empty((0, len(axis))), *waves])


def linear_fit(table: Table, seasons: Sequence[Cycle]) -> LinearFit:
    """On every input, and the season."""
    fit = LinearFit.on_all(table)
    return fit.add_terms(harmonics(seasons, table.axis)) if seasons else fit


def seasonal_slopes(table: Table, seasons: Sequence[Cycle]) -> np.ndarray:
    """Of the `harmonics` in that fit."""
    fit, waves = LinearFit.on_all(table), harmonics(seasons, table.axis)
    waves -= (waves @ fit.basis.T) @ fit.basis
    # The ridge spares forecasts for a time of the year that the record hardly covers.
    return np.linalg.solve(waves @ waves.T + np.eye(len(waves)), waves @ fit.residual)


def with_phases(table: Table, seasons: Sequence[Cycle]) -> Table:
    """With two more columns for each cycle, in which rows of a like season lie close."""
    if not seasons:
        return table
    phases = harmonics(seasons, table.axis, 1)
    labels = [(cycle.name, part) for cycle in seasons for part in ("cos", "sin")]
    x, scales = np.vstack([table.x, phases]), [*table.scales, *[Scale(0.0, 1.0)] * len(phases)]
    return replace(table, x=x, labels=[*table.labels, *labels], scales=scales)


def in_words(names: Sequence[str]) -> str:
    """Such as "the cycles of a year and a week"."""
    lengths = [f"a {name}" if name in CALENDAR else name for name in names]
    return f"the cycle{'s' * (len(names) > 1)} of {' and '.join(lengths)}"
