"""Finds the columns that hold the time, and takes them out of the table."""

import re

import pandas as pd

from deltapi.study.options import option
from deltapi.study.reading import parts, stamps
from deltapi.study.reading.notes import Notes, listed
from deltapi.study.reading.values import is_whole, mostly

COMPACT = r"[12]\d{3}(0[1-9]|1[0-2])([0-3]\d([0-2]\d([0-5]\d){0,2})?)?(\.0)?"
TIME_NAME = re.compile(r"date|datum|time|year|\byy", re.I)
DATE_NAME = re.compile(r"(?i)(.*[ _])?dat(e|um)|date[ _]?time|timestamp(_start|_end)?|yyyymm(dd)?")
ZONE_NAME = re.compile(r"(\b|_)(tz|TZ)(\b|_)|(?i:(time|zeit).?zone|utc.?offset)")
COUNTER = r"#|n[or°]\.?|(rec|record|row|line|scan|seq)[ _]?(no\.?|num|number|#)?"


def take_time(
    table: pd.DataFrame, chosen: list[str], text: list[str], dayfirst: bool | None, notes: Notes
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The table without its time columns, and their times. `chosen` limits where to look."""
    free = table.drop(columns=text)
    columns = table[chosen] if chosen else free
    dated = [name for name in columns if _holds_dates(columns[name])]
    clocks = [name for name in columns if mostly(stamps.CLOCK, columns[name])]
    rest = columns.drop(columns=dated + clocks)
    found = parts.assign_parts(rest, bool(dated)) if chosen else parts.find_parts(list(rest))
    zones = None
    if used := dated[:1]:
        cells, zones = stamps.split_zones(columns[dated[0]])
        times = stamps.read_dates(cells, dayfirst, notes)
    elif "year" in found and found.keys() & {"month", "dayofyear"}:
        times, used = parts.join_date(columns, found)
    elif used := chosen[:1] or [name for name in columns if _holds_years(columns[name])][:1]:
        times = pd.to_numeric(columns[used[0]], errors="coerce")
        times = times.astype("int64") if is_whole(times) else times
    elif unread := [name for name in columns if DATE_NAME.fullmatch(name)]:
        raise stamps.unreadable(table.index[0], table[unread[0]])
    else:
        for name in filter(TIME_NAME.fullmatch, columns):
            how = option("time", name)
            notes.add(f"Column {name!r} is read as data. To make it the time, pass {how}.")
        return table, None
    if times.isna().any():
        raise stamps.unreadable(times.isna().idxmax(), *(table[name] for name in used))
    label = used[0] if len(used) == 1 else "time"

    if times.dtype.kind == "M" and (times == times.dt.normalize()).all():
        needed = chosen or times.duplicated().any()  # else a clock may be, say, the sunrise
        if clocks and (needed or clocks[0].lower() == "time"):
            times, used = times + stamps.time_of_day(columns[clocks[0]]), [*used, clocks[0]]
        elif "hour" in found and needed:
            for part in filter(found.get, parts.WITHIN_DAY):
                times = times + parts.duration(columns[found[part]], part)
                used.append(found[part])
    if zones is None and (name := _zone_column(free, times)):
        zones, used = stamps.written(free[name]), [*used, name]
    if unused := [name for name in chosen if name not in used]:
        raise ValueError(f"Column {unused[0]!r} is not a date, a time of day or a part of one.")
    idle = [n for n in free if n not in used and _restates_time(free[n], times, dayfirst)]
    if zones is not None:
        times = stamps.in_utc(times, zones, notes)
    notes.add(f"The time is read from {' and '.join(map(repr, used))}.")
    if idle:
        notes.add(f"Left out what only repeats the time or counts the rows: {listed(idle)}.")
    return table.drop(columns=used + idle), times.rename(label)


def _zone_column(columns: pd.DataFrame, times: pd.Series) -> str | None:
    """Dates without a time of day stay local: in UTC they could fall on another day."""
    if times.dtype.kind != "M" or times.dt.tz or not times.dt.hour.any():
        return None
    named = filter(ZONE_NAME.search, columns)
    return next((n for n in named if stamps.hours_east(str(columns[n].iloc[0])) is not None), None)


def _holds_dates(column: pd.Series) -> bool:
    name, start = str(column.name), column.head(200)
    if column.dtype.kind == "M" or mostly(stamps.DATE, column):
        return True
    if DATE_NAME.fullmatch(name) or name.lower() in ("time", "day", "month"):
        return mostly(COMPACT, column)
    # Under other names, only a calendar counts up for a month without an impossible date.
    cells = stamps.written(start)
    enough = cells.nunique() > (1 if TIME_NAME.search(name) and len(cells.iloc[0]) > 7 else 31)
    return enough and cells.is_monotonic_increasing and cells.str.fullmatch(COMPACT).all()


def _holds_years(column: pd.Series) -> bool:
    """Years that mostly repeat label the rows, as beside a season, and do not order them."""
    name = str(column.name).lstrip("#").lower()
    vague = name in ("date", "time")
    named = vague or re.fullmatch(parts.NAMES["year"], name)
    digits = parts.YEAR if vague else r"\d{1,4}(\.0)?"
    return bool(named) and mostly(digits, column) and 2 * column.nunique() > len(column)


def _restates_time(column: pd.Series, times: pd.Series, dayfirst: bool | None) -> bool:
    """Whether `column` would pass for an input, though it only says where a row stands."""
    name = str(column.name)
    if re.fullmatch(COUNTER, name, re.I):
        counts_up = (pd.to_numeric(column, errors="coerce").diff() == 1).mean() > 0.5
        return counts_up and 2 * column.nunique() > len(column)  # else it numbers, say, stations
    if re.fullmatch(parts.NAMES["hour"], name, re.I):
        return column.nunique() == 1
    if times.dtype.kind != "M" or not _holds_dates(column):
        return False
    try:
        other = stamps.read_dates(stamps.split_zones(column)[0], dayfirst, Notes())
    except ValueError:
        return False
    apart = other.dt.tz_localize(None) - times.dt.tz_localize(None)
    return apart.max() - apart.min() <= pd.Timedelta(days=3)  # as the lengths of months vary
