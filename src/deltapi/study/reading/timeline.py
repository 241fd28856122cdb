"""Keeps a regular record on its clock, despite drifted times and a logger's events."""

import pandas as pd

from deltapi.study.reading.months import Timed
from deltapi.study.reading.notes import Notes, listed


def steady(table: pd.DataFrame, times: pd.Series, text: list[str], notes: Notes) -> Timed:
    """`text` names columns that stay whatever they hold. Times out of order are only reported."""
    read = table.select_dtypes("number").notna().any(axis=1).to_numpy()
    if times.dtype.kind == "M" and read.any() and (not read.all() or times.dt.microsecond.any()):
        remarks = [name for name in table if table[name].count() and name not in text]
        remarks = [name for name in remarks if not table[name].notna().to_numpy()[read].any()]
        whole = times.dt.tz_convert("UTC").dt.round("s") if times.dt.tz else times.dt.round("s")
        gaps = whole[read].drop_duplicates().diff()
        step, drift = gaps.median(), times - whole
        regular = step > pd.Timedelta(0) and 2 * (gaps == step).sum() >= gaps.count()
        if regular and drift.nunique() > 1 and drift.abs().max() <= step / 500:
            times = times - drift
            notes.add("The times drift by fractions of a second, and are rounded to the second.")
        if regular and step <= pd.Timedelta(days=1) and not read.all():
            offset = (times - times.where(read).ffill().bfill()) % step
            doubled = times.duplicated(keep=False) & table[remarks].notna().any(axis=1)
            events = ~read & ((offset > pd.Timedelta(0)) | doubled)
            notes.skipped("rows that hold no reading and are off the clock", times.index[events])
            table, times = table[~events], times[~events]
        remarks = [n for n in remarks if n.startswith("column ") or not table[n].count()]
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
