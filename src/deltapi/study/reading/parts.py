"""Reads a time whose year, month, day or hour have columns of their own."""

import re
from itertools import pairwise

import pandas as pd

from deltapi.study.reading import stamps

YEAR = r"(1[6-9]|20)\d\d(\.0)?"
NAMES = {
    "year": r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|jaar|ann[ée]e|año",
    "month": "month|mon|mo|mm|mnth|mth|monat|maand|mois|mes",
    "day": "day|dy|dd|da|tag|dag|jour|d[ií]a",
    "hour": "hour|hr|hh|hhmm|stunde",
    "minute": "minute|mn",
    "second": "second|sec|ss",
    "dayofyear": "doy|day[ _]?of[ _]?year",
}
WITHIN_DAY = {"hour": 24, "minute": 59.999, "second": 59.999}  # and the largest value of each


def find_parts(names: list[str]) -> dict[str, str]:
    """The column of each part that its name gives away."""
    parts = {}
    for before, name in pairwise(["", *names]):
        if (before.lower(), name.lower()) == ("hh", "mm"):
            parts["minute"] = name
        for part, pattern in NAMES.items():
            if re.fullmatch(pattern, name.lstrip("#"), re.I):
                parts.setdefault(part, name)
    return parts


def assign_parts(columns: pd.DataFrame, dated: bool) -> dict[str, str]:
    """The part that each column of `time=` holds: by its name, or else from the year down."""
    parts = {p: n for p, n in find_parts(list(columns)).items() if p in WITHIN_DAY or not dated}
    others = [name for name in columns if name not in parts.values()]
    if not dated and "year" not in parts and others:
        parts["year"] = others.pop(0)
    if dated or "dayofyear" in parts:
        order = [*WITHIN_DAY]
    elif others and "month" not in parts and pd.to_numeric(columns[others[0]], "coerce").max() > 31:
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
    numbers = pd.to_numeric(column, errors="coerce")
    if part == "hour" and numbers.max() >= 100 and (numbers % 100 < 60).all():  # 1330 for 13:30
        numbers = numbers // 100 + numbers % 100 / 60
    if not (valid := numbers.between(0, WITHIN_DAY[part])).all():
        raise stamps.unreadable(valid.idxmin(), column)
    return pd.to_timedelta(numbers, part).dt.round("us")
