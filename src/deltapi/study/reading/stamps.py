"""Reads dates, times of day and time zones from cells, without guessing."""

import re

import pandas as pd

from deltapi.study.options import option
from deltapi.study.reading.notes import Notes

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{8}(?=[T ]\d)"
    rf"|(?:\d+(?:st|nd|rd|th)?[-/. ]*)?{MONTH}[-/., ]*(?:\d\d?(?:st|nd|rd|th)?[-/., ]+)?\d{{2,4}}"
)
_UP_TO_ZONE = r"^[^:]*:[\d:.]*(?: ?[AaPp][Mm])? ?"
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.I)
DATE = re.compile(rf"{_WEEKDAY}(?:{_DAY})(?:[T, ]+\d[\d:.]* ?(?:[ap]m)? ?[a-z]*[-+\d:]*)?", re.I)
_NAMED = ["%d {} %Y", "{} %d %Y", "%Y {} %d", "{} %Y", "%Y {}", "%d{}%Y", "%d {} %y"]
FORMATS = ["%Y %m %d", "%Y %m", "%m %Y", *(f.format(m) for f in _NAMED for m in ("%b", "%B"))]
ZONES = dict(Z=0, UTC=0, GMT=0, WET=0, WEST=1, BST=1, CET=1, CEST=2, MEZ=1, MESZ=2, EET=2, EEST=3)
ZONES |= dict(AST=-4, ADT=-3, EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7)
ZONES |= dict(AKST=-9, AKDT=-8, HST=-10, AEST=10, AEDT=11, NZST=12, NZDT=13)


def unreadable(line: int, *columns: pd.Series) -> ValueError:
    cells = " ".join(written(column.loc[[line]]).item() for column in columns)
    return ValueError(
        f"Line {line}: {cells!r} in column {columns[0].name!r} is not a time. Write it like "
        f"2024-01-31 13:00, or name other columns with {option('time')}, the year first, or pass "
        f"{option('time', False)}."
    )


def written(column: pd.Series) -> pd.Series:
    cells = column.astype(str).where(column.notna(), "").str.strip()
    return cells.str.removesuffix(".0") if column.dtype.kind == "f" else cells


def split_zones(column: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """The times as a wall clock shows them, and the zones written after them, if any."""
    if column.dtype.kind == "M" or not re.match(f"(?>{_UP_TO_ZONE})\\S", str(column.iloc[0])):
        return column, None
    cells = written(column)
    wall = cells.str.replace(f"({_UP_TO_ZONE}).*", r"\1", regex=True).str.rstrip()
    return wall, cells.str.replace(_UP_TO_ZONE, "", regex=True)


def hours_east(zone: str) -> float | None:
    if found := re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d):?([0-5]\d)?", zone):
        return (int(found[2]) + int(found[3] or 0) / 60) * int(f"{found[1]}1")
    return ZONES.get(zone.upper())


def in_utc(times: pd.Series, zones: pd.Series, notes: Notes) -> pd.Series:
    hours = {zone: hours_east(zone) for zone in zones.unique()}
    if (east := zones.map(hours).astype(float)).isna().any():
        raise unreadable(east.isna().idxmax(), zones)
    named = "".join(f" {zone} is UTC{hours[zone]:+}." for zone in hours if ZONES.get(zone))
    notes.add(f"The times carry a time zone, and are given in UTC.{named}")
    return (times - (3600 * east).astype("timedelta64[s]")).dt.tz_localize("UTC")


def read_dates(column: pd.Series, dayfirst: bool | None, notes: Notes) -> pd.Series:
    if column.dtype.kind == "M":
        return column
    cells = written(column)
    if (first := cells.iloc[0]).isdigit():
        alike = cells.where(cells.str.len() == len(first))
        return by_formats(alike, ["%Y%m%d%H%M%S"[: len(first) - 2]])
    if re.match(r"\d{4}", first):
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        if times.notna().all():
            return times.dt.tz_localize(None)

    halves = cells.str.extract(rf"(?i)^{_WEEKDAY}(.*?)(?:[T, ]+(\d\d?:.*))?$")
    days = halves[0].drop_duplicates()
    spaced = days.str.replace(r"(?<=\d)(st|nd|rd|th)\b|[-/., ]", " ", regex=True)
    spaced = spaced.str.replace(r"(?i)\bsept\b", "Sep", regex=True).str.split().str.join(" ")
    order = "%d %m" if _is_dayfirst(days.rename(column.name), dayfirst, notes) else "%m %d"
    dates = by_formats(spaced, [f"{order} %Y", f"{order} %y", *FORMATS])
    if (short := ~days.str.contains(r"\d{4}") & dates.notna()).any():
        dates = dates.mask(short & (dates > pd.Timestamp.now()), dates - pd.DateOffset(years=100))
        span = f"{dates.min().year} to {dates.max().year}"
        notes.add(f"The years have two digits, and are read as {span}.", warn=True)
    times = halves[0].map(dates.set_axis(days))
    return times + time_of_day(halves[1].fillna("0:00").rename(column.name))


def by_formats(cells: pd.Series, formats: list[str]) -> pd.Series:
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
            f"first. Pass {option('dayfirst', True)} or {option('dayfirst', False)}."
        )
    first = "day" if fields[0][lines[0]] > 12 else "month"
    notes.add(f"Dates have the {first} first, as {days[lines[0]]} on line {lines[0]} shows.")
    return first == "day"


def time_of_day(column: pd.Series) -> pd.Series:
    cells = written(column)
    distinct = cells.drop_duplicates()
    fields = distinct.str.lower().str.extract(f"^{CLOCK.pattern}$")
    hour, minute, second = (fields[i].astype(float) for i in range(3))
    hour = hour.where(fields[3].isna(), hour % 12 + 12 * (fields[3] == "pm"))
    seconds = 3600 * hour + 60 * minute + second.fillna(0)
    if not (valid := (seconds <= 86_400) & (minute < 60)).all():  # 24:00 ends the day
        raise unreadable(valid.idxmin(), column)
    return cells.map(pd.to_timedelta(seconds, unit="s").dt.round("us").set_axis(distinct))
