"""Turns a table with a row for each year and a column for each month into one series."""

import re

import numpy as np
import pandas as pd

from deltapi.study.reading.notes import Notes, listed
from deltapi.study.reading.times import YEAR
from deltapi.study.reading.values import mostly

Timed = tuple[pd.DataFrame, pd.Series]  # both indexed by line number


def first_month(names: list[str]) -> int | None:
    """Where twelve months start: 1 to 12, or by initials, which most of Europe shares."""
    for start in range(len(names) - 11):
        twelve = [re.sub(r"^(month|m)?[ _]?0?(?=\d)", "", n.lower()) for n in names[start:][:12]]
        named = re.fullmatch("[jeg]fmam[jg][jl]asond", "".join(name[:1] for name in twelve))
        if named or twelve == [str(month) for month in range(1, 13)]:
            return start
    return None


def year_and_months(table: pd.DataFrame) -> list[str]:
    """The column of years and the twelve of months, in a table that has a row for each year."""
    names, start = list(table), first_month(list(table))
    if names in ([f"column {i + 1}" for i in range(count)] for count in (13, 14)):
        numbers = table.head(300).apply(pd.to_numeric, errors="coerce")
        annual = numbers.iloc[:, 1:13].mean(axis=1).rank()
        if len(names) == 13 or annual.corr(numbers.iloc[:, 13].rank()) > 0.95:
            start = 1 if numbers.iloc[:, 0].diff().abs().median() == 1 else None
    years = [name for name in names[: start or 0] if mostly(YEAR, table[name])]
    return [max(years, key=lambda n: table[n].nunique()), *names[start:][:12]] if years else []


def stack_months(table: pd.DataFrame, years: pd.Series, months: list[str], notes: Notes) -> Timed:
    labels = list(table)[: list(table).index(months[0])]
    if years.is_unique:  # else the first columns tell the records apart
        labels, years = [], years.sort_values()
    notes.add(
        f"Columns {months[0]!r} to {months[-1]!r} are read as the months of one series, 'value'. "
        f"To keep a row for each year, pass time={years.name!r}.",
        warn=months[0].startswith("column "),
    )
    if others := [name for name in table if name not in months + labels]:
        notes.add(f"Left out what is not a month: {listed(others)}.")
    long = table.loc[years.index.repeat(12), labels]
    long["value"] = table.loc[years.index, months].to_numpy().ravel()
    count = np.add.outer(12 * (years.to_numpy(int) - 1970), range(12)).ravel()
    return long, pd.Series(count.astype("M8[M]").astype("M8[us]"), long.index, name="time")


def trim_months(table: pd.DataFrame, times: pd.Series, notes: Notes) -> Timed:
    """Whole years are printed, wherever in them the record starts and ends."""
    filled = table["value"].notna().to_numpy()
    inside = slice(filled.argmax(), len(filled) - filled[::-1].argmax())
    if count := len(filled) - len(filled[inside]):
        notes.add(f"Left out {count} empty months before the first value and after the last.")
    return table.iloc[inside], times.iloc[inside]
