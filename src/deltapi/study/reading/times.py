"""Finds the columns that hold the time, and those that only repeat it or count the rows."""

import re
from contextlib import suppress

import pandas as pd

from deltapi.study.reading import stamps
from deltapi.study.reading.notes import Notes, listed
from deltapi.study.reading.values import is_whole, mostly

YEAR = r"(1[6-9]|20)\d\d(\.0)?"
COMPACT = r"[12]\d{3}(0[1-9]|1[0-2])([0-3]\d([0-2]\d([0-5]\d){0,2})?)?(\.0)?"
TIME_NAME = re.compile(r"date|datum|time|year|\byy", re.I)
DATE_NAME = re.compile(r"date|datum|date[ _]?time|timestamp|yyyymm(dd)?|.*[ _](date|datum)", re.I)
COUNTER = r"#|n[or°]\.?|id|(rec|record|row|line|scan|seq|obs)[ _]?(no\.?|num|number|#)?|index"
# The names that prove a part; those that need the values to agree; the range of the values.
PARTS = {
    "year": (r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|ann[ée]e|año", r"[yja]\w?|jaar|ann?o"),
    "month": ("month|mon|mo|mm|mnth|mth|monat|mois|mes", r"m\w{0,4}"),
    "day": ("day|dy|dd|tag|jour|d[ií]a", r"d\w{0,2}|t|tt|j|jj|giorno"),
    "hour": ("hour|hr|hh|stunde", r"h\w{0,4}|std|uur|ora"),
    "minute": ("minute|mn", r"m|mm|mi\w{0,5}"),
    "second": ("second|sec|ss", r"s|se\w{0,6}"),
    "dayofyear": ("doy|[jy]day|day[ _]?of[ _]?year", ""),
}
LARGEST = {"year": 2099, "month": 12, "day": 31, "hour": 24, "minute": 59.999, "second": 59.999}
WITHIN_DAY = ["hour", "minute", "second"]


def take_time(
    table: pd.DataFrame, chosen: list[str], text: list[str], dayfirst: bool | None, notes: Notes
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The table without its time columns, and their times. `chosen` limits where to look."""
    free = table.drop(columns=text)
    columns = table[chosen] if chosen else free
    dated = [name for name in columns if _holds_dates(columns[name])]
    clocks = [name for name in columns if mostly(stamps.CLOCK, columns[name])]
    parts, zones = _parts(columns, dated[:1], [n for n in chosen if n not in dated + clocks]), None
    if used := dated[:1]:
        wall, zones = stamps.split_zones(columns[dated[0]])
        times = stamps.read_dates(wall, dayfirst, notes)
    elif "year" in parts and parts.keys() & {"month", "dayofyear"}:
        by_month = "month" in parts and ("day" in parts or "dayofyear" not in parts)
        wanted = ["year", "month", "day"] if by_month else ["year", "dayofyear"]
        used = [parts[part] for part in wanted if part in parts]
        year, *rest = (stamps.written(columns[name]) for name in used)
        formats = [form for form in stamps.FORMATS if form[:2] == "%Y"] if by_month else ["%Y %j"]
        times = stamps.by_formats(year.str.cat(rest, sep=" "), formats)
    elif used := chosen[:1] or [name for name in columns if _holds_years(columns[name])][:1]:
        times = pd.to_numeric(columns[used[0]], errors="coerce")
        times = times.astype("int64") if is_whole(times) else times
    elif unread := [name for name in columns if DATE_NAME.fullmatch(name)]:
        raise stamps.unreadable(table.index[0], table[unread[0]])
    else:
        for name in filter(TIME_NAME.fullmatch, columns):
            notes.add(f"Column {name!r} is read as data. To make it the time, pass time={name!r}.")
        return table.drop(columns=_idle(free, None, dayfirst, notes)), None
    if times.isna().any():
        raise stamps.unreadable(times.isna().idxmax(), *(table[name] for name in used))
    label = used[0] if dated or len(used) == 1 else "time"

    if times.dtype.kind == "M" and (times == times.dt.normalize()).all():
        needed = chosen or times.duplicated().any()  # else a clock may be, say, the sunrise
        if clocks and (needed or clocks[0].lower() == "time"):
            times, used = times + stamps.time_of_day(columns[clocks[0]]), [*used, clocks[0]]
        elif "hour" in parts and needed:
            for part in (part for part in WITHIN_DAY if part in parts):
                numbers = pd.to_numeric(columns[parts[part]], errors="coerce")
                if not (valid := numbers.between(0, LARGEST[part])).all():
                    raise stamps.unreadable(valid.idxmin(), columns[parts[part]])
                times, used = times + pd.to_timedelta(numbers, unit=part), [*used, parts[part]]
    wall = times
    if times.dtype.kind == "M" and times.dt.tz is None and times.dt.hour.any():
        for name in free.filter(regex=r"(?i)(\b|_)tz|zone|offset"):
            if zones is None and stamps.hours_east(str(free[name].iloc[0])) is not None:
                zones, used = stamps.written(free[name]), [*used, name]
    if unused := [name for name in chosen if name not in used]:
        raise ValueError(f"Column {unused[0]!r} is not a date, a time of day or a part of one.")
    times = times if zones is None else stamps.in_utc(times, zones, notes)
    notes.add(f"The time is read from {' and '.join(map(repr, used))}.")
    idle = _idle(free.drop(columns=used, errors="ignore"), wall, dayfirst, notes)
    return table.drop(columns=used + idle), times.rename(label)


def _holds_dates(column: pd.Series) -> bool:
    name, start = str(column.name), column.head(200)
    if column.dtype.kind == "M" or mostly(stamps.DATE, column):
        return True
    if TIME_NAME.search(name) or name.lower() in ("day", "month"):
        return mostly(COMPACT, column)
    # Under any other name, only a calendar counts up for this long without an impossible date.
    cells = stamps.written(start)
    return (
        cells.str.fullmatch(COMPACT).all() and cells.is_monotonic_increasing and len({*cells}) > 31
    )


def _holds_years(column: pd.Series) -> bool:
    """Years that mostly repeat label the rows, as beside a season, and do not order them."""
    name = str(column.name).lstrip("#").lower()
    vague = name in ("date", "time")
    named = vague or re.fullmatch(PARTS["year"][0], name)
    digits = YEAR if vague else r"\d{1,4}(\.0)?"
    return bool(named) and mostly(digits, column) and 2 * column.nunique() > len(column)


def _named_parts(names: list[str]) -> dict[str, str]:
    pairs = ((part, name) for part in PARTS for name in reversed(names))
    return {p: name for p, name in pairs if re.fullmatch(PARTS[p][0], name.lstrip("#"), re.I)}


def _parts(columns: pd.DataFrame, dated: list[str], chosen: list[str]) -> dict[str, str]:
    """The column of each part of the time: by its name, or by its place after the larger part."""
    names, parts = list(columns), _named_parts(list(columns))
    others = [name for name in chosen if name not in parts.values()]
    if chosen and not dated and "month" not in parts:
        for name in others[0 if "year" in parts else 1 :][:1]:
            if pd.to_numeric(columns[name], errors="coerce").max() > 31:
                parts["dayofyear"] = others.pop(others.index(name))
    by_day = "dayofyear" in parts and "month" not in parts
    order = WITHIN_DAY if dated else ["year", "dayofyear", *WITHIN_DAY] if by_day else [*LARGEST]
    if chosen:
        return parts | dict(zip([p for p in order if p not in parts], others, strict=False))
    larger = list(dated)
    for part in order:
        nearby = names[names.index(larger[-1]) + 1 :][:1] if larger else names
        for name in nearby:
            if part not in parts and _counts(columns[name], part, columns[larger]):
                parts[part] = name
        if part not in parts:
            break
        larger.append(parts[part])
    return parts


def _counts(column: pd.Series, part: str, larger: pd.DataFrame) -> bool:
    """Whether `column` counts up, as `part` does, while the larger parts stand still."""
    nameless = str(column.name).startswith("column ")
    if not (nameless or re.fullmatch(PARTS[part][1], str(column.name), re.I)):
        return False
    numbers, top = pd.to_numeric(column, errors="coerce"), LARGEST[part]
    if not (is_whole(numbers) and numbers.between(1600 * (part == "year"), top).all()):
        return False
    steps = numbers.diff()[(larger == larger.shift()).all(axis=1)]
    counting = (steps < 0).mean() < 0.02 or (part == "minute" and numbers.nunique() == 1)
    return counting and (not nameless or numbers.max() >= 0.75 * top)


def _idle(
    columns: pd.DataFrame, times: pd.Series | None, dayfirst: bool | None, notes: Notes
) -> list[str]:
    """The columns that would pass for inputs, though they only say where a row stands."""
    unnamed = r"|unnamed: 0" + "|column 1" * ("column 2" not in columns)
    counters = columns.filter(regex=f"(?i)^({COUNTER}{unnamed})$")
    steps = {name: pd.to_numeric(counters[name], errors="coerce").diff() for name in counters}
    idle = [name for name in steps if (steps[name] == 1).mean() > 0.5 and columns.shape[1] > 1]
    if times is not None and times.dtype.kind == "M":
        for part, name in _named_parts(list(columns)).items():
            numbers = pd.to_numeric(columns[name], errors="coerce")
            fixed = part in WITHIN_DAY and numbers.nunique() == 1
            idle += [name] * bool(fixed or (numbers == getattr(times.dt, part)).all())
        for name in (name for name in columns if _holds_dates(columns[name])):
            with suppress(ValueError):
                other = stamps.read_dates(stamps.split_zones(columns[name])[0], dayfirst, Notes())
                apart = other.dt.tz_localize(None) - times.dt.tz_localize(None)
                # The ends of months lie 28 to 31 days after their starts.
                idle += [name] * (apart.max() - apart.min() <= pd.Timedelta(days=3))
    if idle:
        notes.add(f"Left out what only repeats the time or counts the rows: {listed(idle)}.")
    return idle
