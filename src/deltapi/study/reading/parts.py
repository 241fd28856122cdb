"""Reads a time whose year, month, day or hour have columns of their own."""

import re
from itertools import pairwise, product

import pandas as pd

from deltapi.study.reading import stamps
from deltapi.study.reading.values import mostly

YEAR = r"(1[6-9]|20)\d\d(\.0)?"
NAMES = {
    "year": r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|ann[ée]e|año",
    "month": "month|mon|mo|mm|mnth|mth|monat|mois|mes",
    "day": "day|dy|dd|tag|jour|d[ií]a",
    "hour": "hour|hr|hh|hhmm|stunde",
    "minute": "minute|mn",
    "second": "second|sec|ss",
    "dayofyear": "doy|day[ _]?of[ _]?year",
}
WITHIN_DAY = {"hour": 24, "minute": 59.999, "second": 59.999}  # and the largest value of each


def find_parts(columns: pd.DataFrame) -> dict[str, str]:
    """The column of each part, by its name or by its place."""
    names = list(columns)
    parts = _named(names)
    for hour, name in pairwise(names):  # elsewhere these are millimetres or a minimum
        if hour == parts.get("hour") and name.lower() in ("mm", "mi", "min"):
            parts.setdefault("minute", name)
    if not parts.keys() >= {"year", "month", "day"}:
        for three in zip(names, names[1:], names[2:], strict=False):
            if _is_calendar(*(columns[name] for name in three)):
                return parts | dict(zip(NAMES, three, strict=False))
    return parts


def assign_parts(columns: pd.DataFrame, dated: bool) -> dict[str, str]:
    """The part that each column of `time=` holds: by its name, or else from the year down."""
    parts = _named(list(columns))
    others = [name for name in columns if name not in parts.values()]
    if not dated and "year" not in parts and others:
        parts["year"] = others.pop(0)
    if dated or "dayofyear" in parts:
        order = [*WITHIN_DAY]
    elif others and "month" not in parts and _numbers(columns[others[0]]).max() > 31:
        order = ["dayofyear", *WITHIN_DAY]
    else:
        order = ["month", "day", *WITHIN_DAY]
    return parts | dict(zip([part for part in order if part not in parts], others, strict=False))


def join_date(columns: pd.DataFrame, parts: dict[str, str]) -> tuple[pd.Series, list[str]]:
    """The dates, and the columns that they are made of."""
    by_month = "month" in parts and ("day" in parts or "dayofyear" not in parts)
    wanted = ["year", "month", "day"] if by_month else ["year", "dayofyear"]
    used = [parts[part] for part in wanted if part in parts]
    year, *rest = (stamps.written(columns[name]) for name in used)
    formats = [form for form in stamps.FORMATS if form[:2] == "%Y"] if by_month else ["%Y %j"]
    return stamps.by_formats(year.str.cat(rest, sep=" "), formats), used


def duration(column: pd.Series, part: str) -> pd.Series:
    numbers = _numbers(column)
    if part == "hour" and numbers.max() >= 100 and (numbers % 100 < 60).all():  # 1330 for 13:30
        numbers = numbers // 100 + numbers % 100 / 60
    if not (valid := numbers.between(0, WITHIN_DAY[part])).all():
        raise stamps.unreadable(valid.idxmin(), column)
    return pd.to_timedelta(numbers, part).dt.round("us")


def _named(names: list[str]) -> dict[str, str]:
    pairs = product(NAMES, reversed(names))  # so that the first of two names wins
    return {part: name for part, name in pairs if re.fullmatch(NAMES[part], name.lstrip("#"), re.I)}


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce")


def _is_calendar(year: pd.Series, month: pd.Series, day: pd.Series) -> bool:
    """Under any names: counters of sites or plots do not step through a month a day at a time."""
    if not mostly(YEAR, year):
        return False
    cells = stamps.written(year).str.cat([stamps.written(month), stamps.written(day)], sep=" ")
    dates = stamps.by_formats(cells, ["%Y %m %d"])
    daily = (dates.diff() == pd.Timedelta(days=1)).sum()
    return dates.notna().all() and dates.dt.day.max() >= 28 and 2 * daily >= dates.nunique()
