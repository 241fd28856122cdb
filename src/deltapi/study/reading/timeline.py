"""Gives each step in time one row: months side by side, drifted times and a logger's events."""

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
    labels = [] if years.is_unique else list(table)[: list(table).index(months[0])]
    notes.add(
        f"Columns {months[0]!r} to {months[-1]!r} are read as the months of one series, 'value'. "
        f"To keep a row for each year, pass time={years.name!r}.",
        warn=months[0].startswith("column "),
    )
    if others := [name for name in table if name not in months + labels]:
        notes.add(f"Left out what is not a month: {listed(others)}.")
    long = table[labels].loc[table.index.repeat(12)].assign(value=table[months].to_numpy().ravel())
    count = np.add.outer(12 * (years.to_numpy(int) - 1970), range(12)).ravel()
    return long, pd.Series(count.astype("M8[M]").astype("M8[us]"), long.index, name="time")


def trim_months(table: pd.DataFrame, times: pd.Series, notes: Notes) -> Timed:
    """Whole years are printed, wherever in them the record starts and ends."""
    filled = table["value"].notna().to_numpy()
    inside = slice(filled.argmax(), len(filled) - filled[::-1].argmax())
    if count := len(filled) - len(filled[inside]):
        notes.add(f"Left out {count} empty months before the first value and after the last.")
    return table.iloc[inside], times.iloc[inside]


def steady(table: pd.DataFrame, times: pd.Series, text: list[str], notes: Notes) -> Timed:
    """Remove what keeps a regular record off its clock, and report times out of order."""
    read = table.select_dtypes("number").notna().any(axis=1).to_numpy()
    if times.dtype.kind == "M" and read.any():
        remarks = [name for name in table.select_dtypes(exclude="number") if table[name].count()]
        whole = times.dt.tz_convert("UTC").dt.round("s") if times.dt.tz else times.dt.round("s")
        gaps = whole[read].drop_duplicates().diff()
        step, drift = gaps.median(), times - whole
        regular = step > pd.Timedelta(0) and 2 * (gaps == step).sum() >= gaps.count()
        if regular and drift.nunique() > 1 and drift.abs().max() <= step / 500:
            times = times - drift
            notes.add("The times drift by fractions of a second, and are rounded to the second.")
        if regular and step <= pd.Timedelta(days=1) and not read.all():
            offset = (times - times.where(read).ffill().bfill()) % step
            doubled = times.duplicated(keep=False) & times[read].is_unique
            events = ~read & ((offset > pd.Timedelta(0)) | doubled)
            notes.skipped("rows that hold no reading and are off the clock", times.index[events])
            table, times, read = table[~events], times[~events], read[~events]
        remarks = [name for name in remarks if name not in text and not table[name][read].count()]
        if remarks:
            notes.add(f"Left out what is filled only on rows without a reading: {listed(remarks)}.")
        table = table.drop(columns=remarks)
    if (back := times < times.shift()).any():
        notes.add(
            f"The times are out of order, first on line {back.idxmax()}: {times[back].iloc[0]} "
            f"follows {times.iloc[back.argmax() - 1]}. The rows are kept in the file's order.",
            warn=True,
        )
    return table, times
