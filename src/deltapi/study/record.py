"""From a table as it was read to candidates, a target and a held-out end."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deltapi._data.clock import read_axis, steps
from deltapi._data.embed import Lags, embed
from deltapi._data.limits import MAX_CANDIDATES, MIN_ROWS, check_limit
from deltapi._methods.season import CALENDAR, SURE_HARMONICS, Cycle, harmonics

_DEFAULT_LAGS, _DEFAULT_CANDIDATES, _HARMONICS = (12, 6, 3, 2), 120, 6
_FLAG = re.compile(r"(^|[\W_])(cd|flags?|qc)$", re.IGNORECASE)


@dataclass(frozen=True)
class Record:
    X: pd.DataFrame
    y: pd.Series
    held: np.ndarray  # whether each row belongs to the held-out end
    persistence: pd.Series  # the target one horizon earlier; all NaN without lags
    rows: pd.DataFrame  # what became of the file's rows
    columns: pd.DataFrame  # and of its columns
    notes: list[str]  # what the answer must be read with


def prepare_record(
    table: pd.DataFrame,
    target: str,
    *,
    columns: Sequence[str] | None = None,
    lags: Lags | None = None,
    lags_by_column: Mapping[str, Lags] | None = None,
    horizon: int = 1,
    group: str | None = None,
    months: Sequence[int] | None = None,
    deseasonalise: bool = False,
    held_out: float = 0.2,
) -> Record:
    """Lag the columns and split the rows, as docs/study.md says. No held-out value has a say."""
    special = dict(lags_by_column or {})
    named = [*(columns or []), *special]
    check_names([target, *named, *([group] if group else [])], table.columns, "column")
    if table[target].dtype.kind not in "biuf" or table[target].isna().all():
        raise ValueError(f"The target {target!r} holds no numbers.")
    if group in (target, *named):
        raise ValueError(f"{group!r} marks the groups, so it cannot be the target or an input.")
    if horizon < 1 or not 0 < held_out < 1:
        raise ValueError("Set horizon= to 1 or more, and held_out= to a share between 0 and 1.")
    if (months or deseasonalise) and not isinstance(table.index, pd.DatetimeIndex):
        raise ValueError("Seasons need dates, and none were read. Name their columns with time=.")
    timed = not isinstance(table.index, pd.RangeIndex) or table.index.name is not None
    series = timed or bool(group) or horizon > 1 or table.shape[1] == 1
    lagged = bool(special) or (series if lags is None else lags not in (0, [0]))
    frame = _on_its_clock(table, group, timed) if lagged else table
    time = frame.index.get_level_values(-1)

    measured = frame[target].notna().to_numpy()
    wanted = measured & time.month.isin(months) if months else measured
    if wanted.sum() <= MIN_ROWS:
        raise ValueError(f"Too few rows: {wanted.sum()} have a value of {target!r} to explain.")
    first_held = time[wanted].sort_values()[-max(1, round(held_out * wanted.sum()))]
    early = time < first_held

    offered = [target, *named] if columns else named if special and lags is None else list(table)
    unused = {name: "not asked for" for name in table if name not in offered}
    for name in [name for name in frame if name in offered and name != target]:
        if why := _why_unfit(frame[name][early & wanted], named=name in named):
            unused[name] = why
    unused |= {group: "marks the groups"} if group else {}
    inputs = [name for name in frame if name not in unused and (lagged or name != target)]
    if not inputs:
        raise ValueError(f"No column can serve as an input. For the past of {target!r}, set lags=.")
    frame = frame[list(dict.fromkeys([target, *inputs]))].copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):  # A blank label costs no row.
        frame[name] = frame[name].astype(object).fillna("(blank)").astype("category")
    notes = [f"Only targets in the months {_spans(months)} are used."] if months else []
    if deseasonalise:
        frame = _without_cycle(frame, early)
        notes.append("The seasonal cycle is removed: all figures are for departures from it.")

    if lagged:
        lags = _default_lags(frame[early], target, horizon) if lags is None else lags
        plan = {name: _lag_list(special.get(name, lags), horizon) for name in inputs}
        if any(0 < lag < horizon for lag in plan.get(target, [])):
            raise ValueError(f"At a horizon of {horizon}, the target's lags start at {horizon}.")
        X, y = embed(frame, target=target, lags=plan)
        X, y = X.dropna(), y[X.notna().all(axis=1)]  # A sparse column is here only if asked for.
        # A series of ones lacks a lag only where the clock does.
        reach = [lag for lag in set().union(*plan.values()) if lag]
        ones = pd.Series(1, frame.index)
        reached = frame.index.isin(embed(ones, lags=reach)[1].index if reach else frame.index)
        complete = frame.index.isin(y.index)
        clock = pd.Series(frame[target].to_numpy(float), steps(frame.index))
        before = clock.reindex(clock.index - horizon).to_numpy()
        if target in plan:
            plan[target] = [lag for lag in plan[target] if lag]
        uses = {name: f"lags {_spans(some)}" for name, some in plan.items() if some}
        unit = ("time step" if timed else "row") + "s" * (horizon > 1)
        notes.append(f"The forecast looks {horizon} {unit} ahead.")
        if soon := [name for name, some in plan.items() if min(some, default=horizon) < horizon]:
            notes.append(f"Values of {', '.join(soon)} within the horizon are taken as known.")
    else:
        complete, reached = frame.notna().all(axis=1).to_numpy(), True
        X, y = frame.loc[complete, inputs], frame.loc[complete, target]
        before, uses = np.full(len(frame), np.nan), dict.fromkeys(inputs, "same row")
        notes.append("No lags were tried. If the rows are steps in time, ask for lags.")

    used = wanted & complete
    fates = {
        "in the file": np.ones(len(frame), bool),
        "dropped: the target is missing": ~measured,
        "dropped: outside the chosen months": measured & ~wanted,
        "dropped: a lag falls before the start or on an absent time": wanted & ~np.array(reached),
        "dropped: an input is missing": wanted & reached & ~complete,
        "used to select and fit": used & early,
        "held out": used & ~early,
    }
    counts = pd.Series({fate: rows.sum() for fate, rows in fates.items()}, name="rows")
    if (used & early).sum() < MIN_ROWS or not (used & ~early).any():
        gaps = frame[wanted].isna().sum()
        cause = f"; {gaps.idxmax()!r} is missing in {gaps.max()}" if gaps.any() else ""
        raise ValueError(
            f"Too few complete rows: {counts.iloc[-2]} to fit and {counts.iloc[-1]} held out, of "
            f"{len(frame)}{cause}. Try fewer lags= or columns=, or another share in held_out=."
        )
    own_past = f"; {uses[target]}" if target in uses else ""
    uses |= {name: f"left out: {why}" for name, why in unused.items()}
    uses[target] = f"target{own_past}"
    return Record(
        X=X[wanted[complete]],
        y=y[wanted[complete]].astype(float),
        held=~early[used],
        persistence=pd.Series(before[used], frame.index[used]),
        rows=counts[counts > 0].rename_axis("what").to_frame(),
        columns=pd.DataFrame({"use": uses, "missing": table.isna().sum()}, table.columns),
        notes=notes,
    )


def linear_terms(inputs: pd.DataFrame, season: Sequence[str]) -> np.ndarray:
    """With the season, or a model that knows the date would seem to gain by being nonlinear."""
    cycles = [Cycle(name, CALENDAR[name], SURE_HARMONICS) for name in season]
    waves = harmonics(cycles, read_axis(inputs.index)[0])
    return np.column_stack([pd.get_dummies(inputs).to_numpy(float), waves.T])


def check_names(names: Iterable[str], known: pd.Index, kind: str) -> None:
    for name in names:
        if name not in known:
            alike = [other for other in known if other.casefold().startswith(name.casefold())]
            hint = "Did you mean" if alike else "Is it one of"
            choices = ", ".join(map(repr, (alike or list(known))[:30]))
            raise ValueError(f"There is no {kind} {name!r}. {hint} {choices}?")


def _on_its_clock(table: pd.DataFrame, group: str | None, timed: bool) -> pd.DataFrame:
    if group:
        if table[group].isna().any():
            raise ValueError(f"The group column {group!r} has empty cells.")
        time = table.index if timed else table.groupby(group).cumcount()
        index = pd.MultiIndex.from_arrays([table[group], time], names=["group", "time"])
        table = table.drop(columns=group).set_axis(index)
    try:
        steps(table.index)
    except ValueError as error:
        raise ValueError(
            f"Lags need a regular clock, but {error}. Mark separate records with group=, or count "
            "rows as steps with time=False and lags=, or use no lags with lags=0."
        ) from error
    return table


def _why_unfit(column: pd.Series, *, named: bool) -> str:
    text = column.dtype.kind not in "biuf"
    if column.nunique(dropna=not text) < 2:
        return "constant or empty"
    if column.dtype.kind == "M" or (text and column.nunique() > len(column) / 2):
        return "names the rows"
    if not named and text and _FLAG.search(str(column.name)):
        return "a quality flag"
    return "mostly missing" if not named and not text and column.isna().mean() > 0.5 else ""


def _default_lags(frame: pd.DataFrame, target: str, horizon: int) -> int:
    """The most lags that a short, wide or patchy record can afford."""
    time = pd.Index(steps(frame.index))
    whole, measured = time[frame.notna().all(axis=1)], time[frame[target].notna()]
    present = [(measured - lag).isin(whole) for lag in range(horizon, horizon + _DEFAULT_LAGS[0])]
    rows = np.logical_and.accumulate(present).sum(axis=1)
    for count in _DEFAULT_LAGS:
        enough = rows[count - 1] >= max(0.75 * rows[0], 10 * count)
        if enough and count * frame.shape[1] <= _DEFAULT_CANDIDATES:
            return count
    return 1


def _lag_list(lags: Lags, horizon: int) -> list[int]:
    if not isinstance(lags, int):
        return list(lags)
    check_limit("lags", lags, MAX_CANDIDATES)
    return list(range(horizon, horizon + lags)) if lags else [0]


def _spans(numbers: Iterable[int]) -> str:
    """1, 2, 3, 12 as "1 to 3, 12"."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)


def _without_cycle(frame: pd.DataFrame, early: np.ndarray) -> pd.DataFrame:
    """Subtract from each numeric column its yearly cycle, as fitted to the early rows."""
    time = frame.index.get_level_values(-1)
    if (time[early].max() - time[early].min()).days < 700 or time[early].month.nunique() < 2:
        raise ValueError("A seasonal cycle needs two years of seasons before the held-out end.")
    # With one value a month, six harmonics give each month its own mean.
    monthly = time.unique().size == pd.unique(12 * time.year + time.month).size
    phase = time.month / 12 if monthly else (time.dayofyear - 1) / (365 + time.is_leap_year)
    angles = 2 * np.pi * np.outer(phase, range(_HARMONICS + 1))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(frame), -1)
    frame = frame.copy()
    for name in frame.select_dtypes("number"):
        values = frame[name].to_numpy(float, na_value=np.nan)
        known = early & np.isfinite(values)
        frame[name] = _departures(values - values[known].mean(), waves, known)
    return frame


def _departures(values: np.ndarray, waves: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A needless harmonic would add noise to the column, so Schwarz's criterion sets how many."""
    rows, fits = known.sum(), {}
    for terms in range(2, waves.shape[1] + 1, 2):
        left = values - waves[:, :terms] @ np.linalg.lstsq(waves[known, :terms], values[known])[0]
        fits[left[known].var() * rows ** (terms / rows)] = left
    return fits[min(fits)]
