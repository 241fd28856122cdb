"""Reads a time whose year, month, day or hour have columns of their own."""

import re

import pandas as pd

from deltapi.study.reading import stamps
from deltapi.study.reading.values import is_whole

NAMES = {
    "year": r"((water|calendar)[ _]?)?year|yr|yy|yyyy|jahr|ann[ée]e|año",
    "month": "month|mon|mo|mm|mnth|mth|monat|mois|mes",
    "day": "day|dy|dd|tag|jour|d[ií]a",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute|mn",
    "second": "second|sec|ss",
    "dayofyear": "doy|[jy]day|day[ _]?of[ _]?year",
}
# These may also name measurements, so the column's place and values must agree.
HINTS = {
    "year": r"[yja]\w?|jaar|ann?o",
    "month": "mn?|mt|mnt|mnd|months|maand|mese|m[åe]n[ae]d",
    "day": "d|da|days|dag|tt?|jj?|giorno",
    "hour": "h|hrs|hours|h[hr]?m[mn]?|h?ora|heure|std|uur|time",
    "minute": r"mm?|mi|min(s|ut\w*)?",
    "second": r"s|se[ck](s|[ou]nd\w*)?",
}
LARGEST = {"year": 2099, "month": 12, "day": 31, "hour": 24, "minute": 59.999, "second": 59.999}
WITHIN_DAY = ["hour", "minute", "second"]


def find_parts(columns: pd.DataFrame, dated: list[str], chosen: list[str]) -> dict[str, str]:
    """The column of each part: by its name, or else by its place after the larger part."""
    names = list(columns)
    parts = {
        part: name
        for part, pattern in NAMES.items()
        for name in reversed(names)
        if re.fullmatch(pattern, name.lstrip("#"), re.I)
    }
    others = [name for name in chosen if name not in parts.values()]
    if not dated and "month" not in parts:
        for name in (others if "year" in parts else others[1:])[:1]:  # the one after the year
            if pd.to_numeric(columns[name], errors="coerce").max() > LARGEST["day"]:
                parts["dayofyear"] = name
                others.remove(name)
    by_day = "dayofyear" in parts and "month" not in parts
    order = WITHIN_DAY if dated else ["year", "dayofyear", *WITHIN_DAY] if by_day else [*LARGEST]
    if chosen:
        return parts | dict(zip([p for p in order if p not in parts], others, strict=False))
    larger = list(dated)
    for part in order:
        for name in names[names.index(larger[-1]) + 1 :][:1] if larger else names:
            if part not in parts and _counts_up(columns[name], part, columns[larger]):
                parts[part] = name
        if part not in parts:
            break
        larger.append(parts[part])
    return parts


def join_date(columns: pd.DataFrame, parts: dict[str, str]) -> tuple[pd.Series, list[str]]:
    """The dates, and the columns that they are made of."""
    by_month = "month" in parts and ("day" in parts or "dayofyear" not in parts)
    wanted = ["year", "month", "day"] if by_month else ["year", "dayofyear"]
    used = [parts[part] for part in wanted if part in parts]
    year, *rest = (stamps.written(columns[name]) for name in used)
    formats = [form for form in stamps.FORMATS if form[:2] == "%Y"] if by_month else ["%Y %j"]
    return stamps.by_formats(year.str.cat(rest, sep=" "), formats), used


def duration(column: pd.Series, part: str) -> pd.Series:
    numbers = _numbers(column, part)
    if not (valid := numbers.between(0, LARGEST[part])).all():
        raise stamps.unreadable(valid.idxmin(), column)
    return pd.to_timedelta(numbers, part).dt.round("us")


def _numbers(column: pd.Series, part: str) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    hhmm = part == "hour" and numbers.max() >= 100 and (numbers % 100 < 60).all()
    return numbers // 100 + numbers % 100 / 60 if hhmm else numbers


def _counts_up(column: pd.Series, part: str, larger: pd.DataFrame) -> bool:
    """Whether `column` counts up, as `part` does, while the larger parts stand still."""
    hinted = bool(re.fullmatch(HINTS[part], str(column.name), re.I))
    if not (hinted or str(column.name).startswith("column ")):
        return False
    numbers, top = _numbers(column, part), LARGEST[part]
    whole = is_whole(pd.to_numeric(column, errors="coerce"))
    if not (whole and numbers.between(1600 if part == "year" else 0, top).all()):
        return False
    if hinted and part == "minute" and numbers.nunique() == 1:
        return True
    still = (larger == larger.shift()).all(axis=1)
    # A counter of sites or ensemble members starts again too, but long before the end.
    reaches = numbers.max() >= top * (0.5 if hinted else 0.75) or (hinted and still.iloc[1:].all())
    return reaches and (numbers.diff()[still] < 0).mean() < 0.02
