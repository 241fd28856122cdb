"""Turns a table with a row for each year and a column for each month into one series."""

import re
from typing import Any

import numpy as np
import pandas as pd

from deltapi.study.options import option
from deltapi.study.reading.notes import Notes, listed
from deltapi.study.reading.parts import YEAR
from deltapi.study.reading.values import mostly, without_codes

INITIALS = ["[jeg]", "f", "m", "a", "m", "[jg]", "[jl]", "a", "s", "o", "n", "d"]


def first_month(names: list[str], month: int = 1) -> int | None:
    """Where twelve months start with `month`: numbered, or with the initials usual in Europe."""
    months = [*range(month, 13), *range(1, month)]
    initials = "".join(INITIALS[number - 1] for number in months)
    plain = [re.sub(r"^(month|m)?[ _]?0?(?=\d)", "", name.lower()) for name in names]
    for start in range(len(names) - 11):
        twelve = plain[start : start + 12]
        if re.fullmatch(initials, "".join(n[:1] for n in twelve)) or twelve == [*map(str, months)]:
            return start
    return None


def year_and_months(table: pd.DataFrame, notes: Notes) -> list[str]:
    """The column of years and the twelve of months, in a table that has a row for each year."""
    names = list(table)
    start = first_month(names)
    if names == [f"column {i + 1}" for i in range(13)]:
        consecutive = pd.to_numeric(table[names[0]], errors="coerce").diff().abs().median() == 1
        start = 1 if consecutive else None
    if start is not None:
        years = [name for name in names[:start] if mostly(YEAR, table[name])]
        return [max(years, key=lambda n: table[n].nunique()), *names[start:][:12]] if years else []
    if any(first_month(names, month) for month in range(2, 13)):
        notes.add(
            "The columns look like the months of a water year, which may be named for its start or "
            "its end, so each year stays one row. For a monthly series, give each month a row with "
            f"its date. To keep them without this warning, name the years with {option('time')}.",
            warn=True,
        )
    return []


def as_series(
    table: pd.DataFrame, years: pd.Series, months: list[str], codes: list[Any] | None, notes: Notes
) -> tuple[pd.DataFrame, pd.Series]:
    labels = list(table)[: list(table).index(months[0])]
    if years.is_unique:  # else the first columns tell the records apart
        labels, years = [], years.sort_values()
    notes.add(
        f"Columns {months[0]!r} to {months[-1]!r} are read as the months of one series, 'value'. "
        f"To keep a row for each year, pass {option('time', years.name)}.",
        warn=months[0].startswith("column "),
    )
    if others := [name for name in table if name not in months + labels]:
        notes.add(f"Left out what is not a month: {listed(others)}.")
    long = table.loc[years.index.repeat(12), labels]
    long["value"] = table.loc[years.index, months].to_numpy().ravel()
    long["value"] = without_codes(long["value"], codes, notes)
    since_1970 = np.add.outer(12 * (years.to_numpy(int) - 1970), range(12)).ravel()
    times = pd.Series(since_1970.astype("M8[M]").astype("M8[us]"), long.index, name="time")
    # Whole years are printed, wherever in them the record starts and ends.
    filled = long["value"].notna().to_numpy()
    inside = slice(filled.argmax(), len(filled) - filled[::-1].argmax())
    if count := len(filled) - len(filled[inside]):
        notes.add(f"Left out {count} empty months before the first value and after the last.")
    return long.iloc[inside], times.iloc[inside]
