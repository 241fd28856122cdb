"""Puts a regular record back on its clock, after drifted times or a logger's events."""

import pandas as pd

from deltapi._data.clock import steps
from deltapi.study.reading.notes import Notes, listed

MAX_DRIFT = 1 / 500  # of a step


def without_drift(times: pd.Series, notes: Notes) -> pd.Series:
    """Spreadsheets hold times as fractions of a day, and adding those up leaves an error."""
    fraction = pd.to_timedelta(times.dt.microsecond, "us")
    drift = fraction - fraction.dt.round("s")  # rounding local times fails when the clocks go back
    if drift.nunique() == 1:
        return times
    rounded = (times - drift).drop_duplicates().sort_values()  # several stations share one clock
    if not drift.abs().max() <= rounded.diff().median() * MAX_DRIFT:
        return times
    if _is_regular(times) or not _is_regular(rounded):
        return times
    notes.add("The times drift by fractions of a second, and are rounded to the second.")
    return times - drift


def without_events(
    table: pd.DataFrame, times: pd.Series, text: list[str], notes: Notes
) -> tuple[pd.DataFrame, pd.Series]:
    """Leaves out rows without a number, if only they break the clock. Columns in `text` stay."""
    read = table.select_dtypes("number").notna().any(axis=1).to_numpy()
    if read.all() or read.sum() < 2 or _is_regular(times) or not _is_regular(times[read]):
        return table, times
    remarks = [name for name in table if table[name].count() and not table[name][read].count()]
    offset = (times - times.where(read).ffill().bfill()) % times[read].diff().median()
    doubled = times.duplicated(keep=False) & table[remarks].notna().any(axis=1)
    events = ~read & ((offset > pd.Timedelta(0)) | doubled)
    notes.skipped("rows that hold no reading and are off the clock", times.index[events])
    table = table[~events]
    if emptied := [name for name in remarks if name not in text and not table[name].count()]:
        notes.add(f"Left out what is filled only on those rows: {listed(emptied)}.")
    return table.drop(columns=emptied), times[~events]


def report_disorder(times: pd.Series, notes: Notes) -> None:
    if (back := times < times.shift()).any():
        notes.add(
            f"The times are out of order, first on line {back.idxmax()}: {times[back].iloc[0]} "
            f"follows {times.iloc[back.argmax() - 1]}. The rows are kept in the file's order.",
            warn=True,
        )


def _is_regular(times: pd.Series) -> bool:
    try:
        steps(pd.Index(times))
    except ValueError:
        return False
    return True
