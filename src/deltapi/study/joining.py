"""Several files as one table, on the clock of the file that holds the target."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.clock import steps
from deltapi._data.limits import MAX_ROWS, check_limit
from deltapi.study.reading import read_table
from deltapi.study.timing import DAY, STALE, spacing

_FULL = 0.75  # of the values in a step, for their mean to stand for it


def read_files(
    files: str | Path | Sequence[str | Path], target: str, group: str | None = None, **options: Any
) -> pd.DataFrame:
    """Read and join. In `.attrs`, "notes" say what was done, and "warnings" what to check."""
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    tables, notes, warned = {}, [], []
    for path in dict.fromkeys(paths):
        name = path.name if path.name not in tables else str(path)
        prefix = f"{name}: " * (len(paths) > 1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                tables[name] = read_table(path, **options)
            except ValueError as error:
                error.args = (f"{prefix}{error}",)
                raise
        # Separate records each start their clock anew.
        own = [n for n in tables[name].attrs["notes"] if not (group and "out of order" in n)]
        notes += [prefix + note for note in own]
        warned += [prefix + str(each.message) for each in caught if str(each.message) in own]
    table = join(tables, target, group, notes) if len(tables) > 1 else tables[name]
    table.attrs = {"notes": notes, "warnings": warned}
    return table


def join(
    tables: dict[str, pd.DataFrame], target: str, group: str | None, notes: list[str]
) -> pd.DataFrame:
    """No value is placed at a step before the one in which it was known."""
    tables = _named_apart(tables, group, notes)
    _check_times(tables)
    first = next((name for name, table in tables.items() if target in table), next(iter(tables)))
    tables = {first: tables[first]} | tables
    if group not in tables[first]:
        return _join(tables, notes)
    records, said = [], []  # type: ignore[var-annotated]
    for label in tables[first][group].unique():
        if pd.isna(label):
            raise ValueError(f"The group column {group!r} has empty cells.")
        own = {
            name: table[table[group] == label].drop(columns=group) if group in table else table
            for name, table in tables.items()
        }
        records.append(
            _join({n: t for n, t in own.items() if len(t)}, said).assign(**{str(group): label})
        )
    notes += dict.fromkeys(said)
    return pd.concat(records)


def _join(tables: dict[str, pd.DataFrame], notes: list[str]) -> pd.DataFrame:
    """The first table holds the target."""
    regular = {name: _is_regular(name, table.index) for name, table in tables.items()}
    if not isinstance(next(iter(tables.values())).index, pd.DatetimeIndex):
        return pd.concat(tables.values(), axis=1).sort_index()
    gaps = {name: spacing(table.index) for name, table in tables.items()}
    first, *others = tables
    finer = [name for name in others if regular[name] and gaps[name] <= gaps[first]]
    keeper = first if regular[first] else max(finer, key=gaps.__getitem__, default=None)
    # Readings a few days or weeks apart are samples, not the means of a calendar period.
    if keeper == first and DAY < gaps[first] < 28 * DAY and finer:
        keeper = max(finer, key=gaps.__getitem__)
    step = gaps[keeper] if keeper else min(DAY, *gaps.values())
    times = pd.DatetimeIndex(np.concatenate([t.index[[0, -1]] for t in tables.values()]))
    clock = _clock(tables[keeper or first].index[0], times.min(), times.max(), step)
    columns = []
    for name, table in tables.items():
        if name == first or gaps[name] < 1.2 * step:
            count = step / gaps[name] if regular[name] else 0
            columns.append(_means(table, clock, _FULL * count))
            notes += [f"{name} was averaged over each time step."] * (count > 1.2)
        else:  # A regular value may be the mean of the period that it opens.
            known = table.shift(1) if regular[name] else table
            reach = (1.1 if regular[name] else STALE) * gaps[name]
            columns.append(known.reindex(clock, method="ffill", tolerance=reach))
            notes.append(f"{name} is less frequent, so each step takes its last known value.")
    return pd.concat(columns, axis=1).rename_axis(tables[first].index.name)


def _clock(anchor: pd.Timestamp, start: pd.Timestamp, end: pd.Timestamp, step: pd.Timedelta) -> Any:
    """The start of each step. Days, months and years follow the calendar."""
    check_limit("time steps", (end - start) // step, MAX_ROWS)
    if step >= 28 * DAY:
        unit, count = pd.DateOffset(months=1), round(step / DAY / 30.44)
        anchor = anchor.normalize().replace(day=1, month=1 if count == 12 else anchor.month)
    elif step >= DAY:
        unit, count, anchor = pd.DateOffset(days=1), round(step / DAY), anchor.normalize()
    else:
        return pd.date_range(anchor + (start - anchor) // step * step, end, freq=step)
    early = int(np.ceil((anchor - start) / step * 1.1))
    clock = pd.date_range(anchor - unit * (count * early), end, freq=unit * count)
    return pd.DatetimeIndex(clock[clock.searchsorted(start, "right") - 1 :], freq=None)


def _means(table: pd.DataFrame, clock: pd.DatetimeIndex, least: float) -> pd.DataFrame:
    """Over each step that holds at `least` so many values. Text takes its last value."""
    within = table.groupby(clock.searchsorted(table.index, "right") - 1)
    how = {name: "mean" if cells.dtype.kind in "biuf" else "last" for name, cells in table.items()}
    return within.agg(how).where(within.count() >= least).reindex(range(len(clock))).set_axis(clock)


def _is_regular(name: str, times: pd.Index) -> bool:
    wrong = np.flatnonzero(times[1:] <= times[:-1])
    if len(wrong) or len(times) < 2:
        at = f": {times[wrong[0] + 1]} comes after {times[wrong[0]]}" if len(wrong) else ""
        raise ValueError(f"To be joined, {name} needs times that rise from row to row{at}.")
    try:
        return bool(np.mean(np.diff(steps(times)) == 1) > 0.5)
    except ValueError:
        return False


def _check_times(tables: dict[str, pd.DataFrame]) -> None:
    def kind(times: pd.Index) -> str:
        if not isinstance(times, pd.DatetimeIndex):
            return "no time" if times.name is None else "numbers for its times"
        return "dates with a time zone" if times.tz else "dates without a time zone"

    kinds = {name: kind(table.index) for name, table in tables.items()}
    if len(set(kinds.values())) > 1 or "no time" in kinds.values():
        found = "; ".join(f"{name} has {what}" for name, what in kinds.items())
        raise ValueError(f"Files are joined on times of one kind, but {found}.")


def _named_apart(
    tables: dict[str, pd.DataFrame], group: str | None, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """A name stays with the first file that has it."""
    taken: set[str] = set()
    apart = {}
    for name, table in tables.items():
        new = {old: f"{old} ({name})" for old in table if old in taken and old != group}
        notes += [f"The column {old} of {name} is called {new[old]}." for old in new]
        apart[name] = table.rename(columns=new)
        taken.update(table)
    return apart
