"""Finds the columns that hold the time, and reads them without guessing."""

import re

import pandas as pd

from deltapi.study.reading.notes import Notes
from deltapi.study.reading.values import is_whole

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}"
    rf"|(?:\d+(?:st|nd|rd|th)?[-/. ]*)?{_MONTH}[-/., ]*(?:\d\d?(?:st|nd|rd|th)?[-/., ]+)?\d{{2,4}}"
    r"|\d{8}(?=[T ]\d)"
)
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
CLOCK = re.compile(_CLOCK, re.I)
DATE = re.compile(
    rf"{_WEEKDAY}(?:{_DAY})(?:[T, ]+\d[\d:.]* ?(?:[ap]m)? ?(?:[a-z]+|[-+][\d:]+)?)?", re.I
)
TIME_NAME = re.compile(r"date|datum|time|year", re.I)
DATE_NAME = re.compile(r"date|datum|date[ _]?time|timestamp|yyyymm(dd)?|.*[ _](date|datum)", re.I)
PARTS = {
    "year": r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|ann[ée]e|año",
    "month": "month|mon|mo|mm|monat|mois|mes",
    "day": "day|dy|dd|tag|jour|d[ií]a",
    "dayofyear": "doy|day[ _]?of[ _]?year",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute|mn",
    "second": "second|sec|ss",
}
NAMED_MONTHS = ["%d {} %Y", "{} %d %Y", "%Y {} %d", "{} %Y", "%Y {}", "%d{}%Y", "%d {} %y"]
FORMATS = ["%Y %m %d", "%Y %m", "%m %Y"]
FORMATS += [form.format(month) for form in NAMED_MONTHS for month in ("%b", "%B")]


def index_by_time(
    table: pd.DataFrame, chosen: list[str], text: list[str], dayfirst: bool | None, notes: Notes
) -> tuple[pd.DataFrame, pd.Index | None]:
    """The table without its time columns, and their times. `chosen` limits where to look."""
    columns = {name: table[name] for name in chosen or table if name not in text}
    parts = {
        part: name
        for part, pattern in PARTS.items()
        for name in reversed(columns)
        if re.fullmatch(pattern, str(name).lstrip("#"), re.I)
    }
    dated = [name for name, column in columns.items() if _holds_dates(column)]
    if dated:
        used, times = dated[:1], _dates(columns[dated[0]], dayfirst, notes)
    elif "year" in parts and parts.keys() & {"month", "dayofyear"}:
        times, used = _from_parts(columns, parts)
    elif len(chosen) == 1:
        used, times = chosen, pd.to_numeric(table[chosen[0]], errors="coerce")
    elif years := [name for name in columns if _holds_years(columns[name])]:
        used, times = years[:1], pd.to_numeric(columns[years[0]], errors="coerce")
    elif unread := chosen or [name for name in columns if DATE_NAME.fullmatch(str(name))]:
        column = table[unread[0]]
        raise _unreadable(column, column.index[0])
    else:
        for name in filter(TIME_NAME.fullmatch, map(str, columns)):
            notes.add(
                f"Column {name!r} is read as data. To use it as the time, pass time={name!r}."
            )
        return table, None
    if times.isna().any():
        raise _unreadable(table[used[0]], times.isna().idxmax(), table[used[1:]])
    if times.dtype.kind == "M" and (times == times.dt.normalize()).all():
        clocks = [name for name in columns if name not in used and _mostly(CLOCK, columns[name])]
        hours = [part for part in ("hour", "minute", "second") if part in parts]
        needed = chosen or times.duplicated().any()  # else a clock may be, say, the sunrise
        if clocks and (needed or str(clocks[0]).lower() == "time"):
            times, used = times + _time_of_day(columns[clocks[0]]), [*used, clocks[0]]
        elif "hour" in parts and needed:
            for part in hours:
                times = times + pd.to_timedelta(_within_day(columns[parts[part]], part), unit=part)
                used = [*used, parts[part]]
    if unused := [name for name in chosen if name not in used]:
        raise ValueError(f"Column {unused[0]!r} is not a date, a time of day or a part of one.")
    if times.dtype.kind == "f" and is_whole(times):
        times = times.astype("int64")

    notes.add(f"The time is read from {' and '.join(map(repr, used))}.")
    if (back := times < times.shift()).any():
        line = back.idxmax()
        notes.add(
            f"The times are out of order, first on line {line}: {times[line]} follows "
            f"{times.iloc[back.argmax() - 1]}. The rows are kept in the file's order.",
            warn=True,
        )
    return table.drop(columns=used), pd.Index(
        times, name=used[0] if dated or len(used) == 1 else "time"
    )


def _unreadable(column: pd.Series, line: int, rest: pd.DataFrame | None = None) -> ValueError:
    cells = [column[line], *([] if rest is None else rest.loc[line])]
    written = " ".join("" if pd.isna(cell) else str(cell) for cell in cells)
    return ValueError(
        f"Line {line}: {written!r} in column {column.name!r} is not a time. Write it like "
        "2024-01-31 13:00, or name other columns with time=, or pass time=False."
    )


def _mostly(pattern: re.Pattern[str], column: pd.Series) -> bool:
    sample = column.dropna().head(50)
    return 2 * sum(bool(pattern.fullmatch(str(cell).strip())) for cell in sample) > len(sample)


def _holds_dates(column: pd.Series) -> bool:
    name = str(column.name)
    compact = re.compile(r"[12]\d{3}[01]\d([0-3]\d(\d\d){0,3})?(\.0)?")
    named = DATE_NAME.fullmatch(name) or name.lower() in ("time", "day", "month")
    return (
        column.dtype.kind == "M"
        or _mostly(DATE, column)
        or bool(named and _mostly(compact, column))
    )


def _holds_years(column: pd.Series) -> bool:
    """Years that mostly repeat label the rows, as beside a season, and do not order them."""
    name = str(column.name).lstrip("#").lower()
    vague = name in ("date", "time")
    named = vague or re.fullmatch(PARTS["year"], name)
    digits = re.compile(r"(1[6-9]|20)\d\d(\.0)?" if vague else r"\d{1,4}(\.0)?")
    return bool(named) and _mostly(digits, column) and 2 * column.nunique() > len(column)


def _from_parts(
    columns: dict[str, pd.Series], parts: dict[str, str]
) -> tuple[pd.Series, list[str]]:
    wanted = ["year", "month", "day"] if "month" in parts else ["year", "dayofyear"]
    if "month" in parts and "day" not in parts and "dayofyear" in parts:
        wanted = ["year", "dayofyear"]
    used = [parts[part] for part in wanted if part in parts]
    cells = [_written(columns[name]) for name in used]
    written = cells[0].str.cat(cells[1:], sep=" ")
    formats = ["%Y %j"] if "dayofyear" in wanted else FORMATS
    return _by_formats(written, [form for form in formats if form.startswith("%Y")]), used


def _written(column: pd.Series) -> pd.Series:
    cells = column.astype(str).fillna("").str.strip()
    return cells.str.removesuffix(".0") if column.dtype.kind == "f" else cells


def _dates(column: pd.Series, dayfirst: bool | None, notes: Notes) -> pd.Series:
    if column.dtype.kind == "M":
        return column
    cells = _written(column)
    first = cells.iloc[0]
    if first.isdigit():
        form = "%Y%m%d%H%M%S"[: len(first) - 2]
        return pd.to_datetime(
            cells.where(cells.str.len() == len(first)), format=form, errors="coerce"
        )
    if re.match(r"\d{4}", first):
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        zoned = re.search(r":\d\d.*(Z|[-+]\d\d)", first)
        if zoned:
            notes.add("The times carry a time zone, and are given in UTC.")
        if zoned or times.notna().all():
            return times if zoned else times.dt.tz_localize(None)

    halves = cells.str.extract(rf"(?i)^{_WEEKDAY}(.*?)(?:[T, ]+(\d\d?:.*?)(?: ?(?:UTC|GMT|Z))?)?$")
    days = halves[0].drop_duplicates()
    spaced = days.str.replace(r"(?<=\d)(st|nd|rd|th)\b|[-/., ]", " ", regex=True)
    spaced = spaced.str.replace(r"(?i)\bsept\b", "Sep", regex=True).str.split().str.join(" ")
    order = "%d %m" if _is_dayfirst(days.rename(column.name), dayfirst, notes) else "%m %d"
    dates = _by_formats(spaced, [f"{order} %Y", f"{order} %y", *FORMATS])
    if (short := ~days.str.contains(r"\d{4}") & dates.notna()).any():
        dates = dates.mask(short & (dates > pd.Timestamp.now()), dates - pd.DateOffset(years=100))
        span = f"{dates.min().year} to {dates.max().year}"
        notes.add(f"The years have two digits, and are read as {span}.", warn=True)
    times = halves[0].map(dates.set_axis(days))
    return times + _time_of_day(halves[1].fillna("0:00").rename(column.name))


def _by_formats(cells: pd.Series, formats: list[str]) -> pd.Series:
    dates = pd.to_datetime(cells, format=formats[0], errors="coerce")
    for form in formats[1:]:
        if dates.isna().any():
            dates = dates.fillna(pd.to_datetime(cells[dates.isna()], format=form, errors="coerce"))
    return dates


def _is_dayfirst(days: pd.Series, dayfirst: bool | None, notes: Notes) -> bool:
    fields = days.str.extract(r"^(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d").dropna().astype(int)
    if dayfirst is not None or (fields[0] == fields[1]).all():
        return bool(dayfirst)
    lines = [(fields[i] > 12).idxmax() for i in (0, 1) if (fields[i] > 12).any()]
    if len(lines) == 2:
        raise ValueError(
            f"Column {days.name!r} has the day first on line {lines[0]} ({days[lines[0]]}) and the "
            f"month first on line {lines[1]} ({days[lines[1]]}). Write all dates one way."
        )
    if not lines:
        line = (fields[0] != fields[1]).idxmax()
        raise ValueError(
            f"Line {line}: {days[line]!r} in column {days.name!r} may have the day or the month "
            "first. Pass dayfirst=True or dayfirst=False."
        )
    dayfirst = bool(fields[0][lines[0]] > 12)
    first = "day" if dayfirst else "month"
    notes.add(f"Dates have the {first} first, as {days[lines[0]]} on line {lines[0]} shows.")
    return dayfirst


def _time_of_day(column: pd.Series) -> pd.Series:
    cells = _written(column)
    distinct = cells.drop_duplicates()
    fields = distinct.str.lower().str.extract(f"^{_CLOCK}$")
    hour, minute, second = (fields[i].astype(float) for i in range(3))
    hour = hour.where(fields[3].isna(), hour % 12 + 12 * (fields[3] == "pm"))
    seconds = 3600 * hour + 60 * minute + second.fillna(0)
    if not (valid := (seconds <= 86_400) & (minute < 60)).all():  # 24:00 ends the day
        raise _unreadable(column, valid.idxmin())
    return cells.map(pd.to_timedelta(seconds, unit="s").dt.round("us").set_axis(distinct))


def _within_day(column: pd.Series, part: str) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    if not (valid := numbers.between(0, 24 if part == "hour" else 59.999)).all():
        raise _unreadable(column, valid.idxmin())
    return numbers
