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
DATE_NAME = re.compile(r"(?i)(.*[ _])?dat(e|um)|date[ _]?time|timestamp(_start|_end)?|yyyymm(dd)?")
COUNTER = (
    r"#|n[or°]\.?|id|(rec|record|row|line|scan|seq|obs)[ _]?(no\.?|num|number|#)?|index|unnamed: 0"
)
# For each part, the names that prove it, and those that need its place and values to agree.
PARTS = {
    "year": (r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|ann[ée]e|año", r"[yja]\w?|jaar|ann?o"),
    "month": (
        "month|mon|mo|mm|mnth|mth|monat|mois|mes",
        "mn?|mt|mnt|mnd|months|maand|mese|m[åe]n[ae]d",
    ),
    "day": ("day|dy|dd|tag|jour|d[ií]a", "d|da|days|dag|tt?|jj?|giorno"),
    "hour": ("hour|hr|hh|stunde", "h|hrs|hours|h[hr]?m[mn]?|h?ora|heure|std|uur|time"),
    "minute": ("minute|mn", r"mm?|mi|min(s|ut\w*)?"),
    "second": ("second|sec|ss", r"s|se[ck](s|[ou]nd\w*)?"),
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
                numbers = _numbers(columns[parts[part]], part)
                if not (valid := numbers.between(0, LARGEST[part])).all():
                    raise stamps.unreadable(valid.idxmin(), columns[parts[part]])
                times = times + pd.to_timedelta(numbers, part).dt.round("us")
                used.append(parts[part])
    wall = times
    for name in free.filter(regex=r"(\b|_)(tz|TZ)(\b|_)|(?i:(time|zeit).?zone|utc.?offset)"):
        local = zones is None and times.dtype.kind == "M" and not times.dt.tz
        if local and times.dt.hour.any() and stamps.hours_east(str(free[name].iloc[0])) is not None:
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


def _numbers(column: pd.Series, part: str) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    hhmm = part == "hour" and numbers.max() >= 100 and (numbers % 100 < 60).all()
    return numbers // 100 + numbers % 100 / 60 if hhmm else numbers


def _counts(column: pd.Series, part: str, larger: pd.DataFrame) -> bool:
    """Whether `column` counts up, as `part` does, while the larger parts stand still."""
    nameless = str(column.name).startswith("column ")
    if not (nameless or re.fullmatch(PARTS[part][1], str(column.name), re.I)):
        return False
    numbers, top = _numbers(column, part), LARGEST[part]
    whole = is_whole(pd.to_numeric(column, errors="coerce"))
    if not (whole and numbers.between(1600 * (part == "year"), top).all()):
        return False
    still = (larger == larger.shift()).all(axis=1)
    short = still.iloc[1:].all()
    # A counter of sites or ensemble members starts again too, but long before the end.
    reaches = numbers.max() >= top * (0.75 if nameless else 0.5) or (short and not nameless)
    fixed = part == "minute" and numbers.nunique() == 1 and not nameless
    return fixed or (reaches and (numbers.diff()[still] < 0).mean() < 0.02)


def _repeats(column: pd.Series, part: str | None, times: pd.Series, dayfirst: bool | None) -> bool:
    if _holds_dates(column):
        other = stamps.read_dates(stamps.split_zones(column)[0], dayfirst, Notes())
        apart = other.dt.tz_localize(None) - times.dt.tz_localize(None)
        return apart.max() - apart.min() <= pd.Timedelta(days=3)  # as the lengths of months vary
    if mostly(stamps.CLOCK, column):
        return (stamps.time_of_day(column) == times - times.dt.normalize()).all()
    if part == "month" and mostly(f"(?i){stamps.MONTH}", column):
        return column.groupby(times.dt.month).nunique().max() == 1
    if part:
        fixed = part in WITHIN_DAY and column.nunique() == 1
        return fixed or (pd.to_numeric(column) == getattr(times.dt, part)).all()
    decimal = re.search(r"(?i)(\b|_)(date|time|year)(\b|_)", str(column.name)) and len(column) > 9
    return bool(decimal) and pd.to_numeric(column).corr(times.astype("int64")) > 0.99999


def _idle(
    columns: pd.DataFrame, times: pd.Series | None, dayfirst: bool | None, notes: Notes
) -> list[str]:
    """The columns that would pass for inputs, though they only say where a row stands."""
    counter = COUNTER + "|column 1" * ("column 2" not in columns)  # as R and pandas write it
    parts = {name: part for part, name in _named_parts(list(columns)).items()}
    idle = []
    for name, column in columns.items():
        with suppress(ValueError):  # what cannot be read as a count or a time is none
            if re.fullmatch(counter, name, re.I) and (times is not None or columns.shape[1] > 1):
                steps, distinct = pd.to_numeric(column).diff(), column.nunique()
                idle += [name] * int(2 * min((steps == 1).sum(), distinct) > len(column))
            elif times is not None and times.dtype.kind == "M":
                idle += [name] * int(_repeats(column, parts.get(name), times, dayfirst))
    if idle:
        notes.add(f"Left out what only repeats the time or counts the rows: {listed(idle)}.")
    return idle
