"""What an index says about time: the record that a row belongs to, and its step in it."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

RECORD_GAP = 2**36  # steps between separate records: beyond any lag or window
GROUP = "group"  # the name of the level that `embed` adds
_TIME_NAME = re.compile(r"(date|time|year|month|week|day|hour|minute|second|step|t\b)", re.I)
_HOUR, _DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")


class Clock(NamedTuple):
    order: np.ndarray  # the rows, by record and time
    steps: np.ndarray  # in that order
    axis: np.ndarray  # in that order: local time in days since 1970, or the index's numbers
    dated: bool
    fault: str  # why the rows had to count as successive steps, if they had to


def steps(index: pd.Index) -> np.ndarray:
    """The step of each row, or an error that names the first time that has no place."""
    record, times = _records_and_times(index)
    order = np.argsort(record, kind="stable")
    result = np.empty(len(index), np.int64)
    result[order] = _steps(record[order], times[order])
    return result


def read_clock(index: pd.Index) -> Clock:
    """The clock of rows that may have been masked or shuffled."""
    order = np.arange(len(index))
    try:
        record, times = _records_and_times(index)
    except ValueError as error:
        return Clock(order, order, order.astype(float), False, str(error))
    if index.is_unique and (record.any() or not times.is_monotonic_increasing):
        order = np.lexsort((times.argsort().argsort(), record))
    elif record.any():
        order = np.argsort(record, kind="stable")
    record, times = record[order], times[order]
    try:
        return Clock(order, _steps(record, times), *_axis(times), "")
    except ValueError as error:
        return Clock(order, np.arange(len(index)) + record * RECORD_GAP, *_axis(times), str(error))


def read_axis(index: pd.Index) -> tuple[np.ndarray, bool]:
    """`Clock.axis` and `Clock.dated` for rows as they come."""
    return _axis(_records_and_times(index)[1])


def as_times(labels: pd.Index) -> pd.Index:
    """Dates, periods, durations or numbers in pandas' own types, however they were stored.

    Anything else is returned as objects.
    """
    if isinstance(labels.dtype, np.dtype | pd.DatetimeTZDtype | pd.PeriodDtype):
        if labels.dtype != object:
            return labels
    else:
        labels = labels.astype(object)
    known = labels.dropna()
    first = known[0] if len(known) else None
    if known.inferred_type == "string" and not re.match(r"\d{4}", str(first)):
        return labels
    if known.inferred_type in ("string", "date", "datetime", "datetime64"):
        for utc in (False, True):  # offsets that change with the season fit no one time zone
            with suppress(ValueError):
                if (times := pd.to_datetime(labels, format="ISO8601", utc=utc)).dtype != object:
                    return times
        return labels
    return labels.infer_objects()


def holds_times(labels: pd.Index) -> bool:
    """Whether these are dates, periods or durations."""
    return isinstance(as_times(labels), pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex)


def _records_and_times(index: pd.Index) -> tuple[np.ndarray, pd.Index]:
    record = np.zeros(len(index), np.int64)
    if index.nlevels > 1:
        level = _time_level(index)
        record = pd.factorize(index.droplevel(level), use_na_sentinel=False)[0]
        index = index.get_level_values(level)
    times = as_times(index.get_level_values(0))
    if times.hasnans:
        raise ValueError(f"the time of row {np.argmax(times.isna())} (from 0) is missing")
    if len(times) and times.dtype.kind not in "iufmM" and not isinstance(times, pd.PeriodIndex):
        raise ValueError(
            f"the index holds labels such as {times[0]!r}, which are neither numbers nor ISO dates "
            "(convert them with pd.to_datetime, or count rows with reset_index(drop=True))"
        )
    return record, times


def _time_level(index: pd.MultiIndex) -> int:
    """The one level that can be the time. The others name the record."""
    levels = [(i, level) for i, level in enumerate(index.levels) if level.name != GROUP]
    dated = [i for i, level in levels if holds_times(level) and level.inferred_type != "string"]
    named = [i for i, level in levels if _TIME_NAME.match(str(level.name))]
    found = (
        sorted({*dated, *named})
        or [i for i, level in levels if holds_times(level)]
        or [i for i, level in levels if as_times(level).dtype.kind in "iuf"]
    )
    if len(found) != 1:
        raise ValueError(
            f"it is not clear which level of the index {list(index.names)} is the time "
            "(give one level the whole date, or name one 'time')"
        )
    return found[0]


def _steps(record: np.ndarray, times: pd.Index) -> np.ndarray:
    """For rows that are grouped by record."""
    ticks = _ticks(times)
    follows = np.flatnonzero(record[1:] == record[:-1]) + 1
    gaps = ticks[follows] - ticks[follows - 1]

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            at = follows[np.argmax(wrong)]
            raise ValueError(f"{fault}: {times[at]} comes after {times[at - 1]}")

    repeats = (gaps <= 0).any() and gaps[np.argmax(gaps <= 0)] == 0
    refuse(gaps <= 0, "duplicate times" if repeats else "the times are out of order")
    moves = np.zeros(len(ticks), np.int64)
    if len(gaps):
        # Whole numbers are their own steps if any two are neighbours, however few a mask has left.
        exact = gaps if times.dtype.kind in "iu" and gaps.min() == 1 else gaps / _unit(gaps)
        whole = np.rint(np.minimum(exact, RECORD_GAP))
        slack = 0.02 if gaps.dtype.kind == "f" else 1e-9  # decimal years are rounded
        refuse(~(abs(exact - whole) <= slack) | (exact < 0.5), "the times are irregular")
        moves[follows] = whole
    return np.cumsum(moves) + record * RECORD_GAP


def _ticks(times: pd.Index) -> np.ndarray:
    """Numbers that grow evenly along a regular clock."""
    if isinstance(times, pd.DatetimeIndex) and len(times):
        return _calendar_ticks(times)
    if isinstance(times, pd.PeriodIndex | pd.TimedeltaIndex):
        return times.asi8
    return times.to_numpy(float if times.dtype.kind == "f" else np.int64)


def _calendar_ticks(times: pd.DatetimeIndex) -> np.ndarray:
    if times.freq is not None and times.is_monotonic_increasing:
        return np.arange(len(times))
    days = _whole_days(times.tz_localize(None).to_numpy())
    if days is None:  # within days, the clock ignores summer time
        return times.asi8
    months = days.astype("datetime64[M]")
    in_month, day = (days - months).astype(np.int64), days.astype(np.int64)
    if np.ptp(in_month) <= 5 and np.ptp(day) >= 28 and np.median(abs(np.diff(day))) >= 28:
        return months.astype(np.int64)
    month_end = (days + np.timedelta64(1, "D")).astype("datetime64[M]") > months
    for marks in ((0, 14), (0, 15), (14, -1), (0, 10, 20), (9, 19, -1)):  # half months and dekads
        part = pd.Index(marks).get_indexer(np.where(month_end, -1, in_month))
        if part.min() >= 0:
            return len(marks) * months.astype(np.int64) + part
    if np.ptp(day) >= 21 and np.is_busday(days).all() and (np.diff(day) == 1).any():
        return np.busday_count(days.min(), days)
    return day


def _whole_days(wall: np.ndarray) -> np.ndarray | None:
    """The days, if all times are at one hour of the day. In UTC, summer time moves that hour."""
    for shifted in (wall, wall + _HOUR):
        days = shifted.astype("datetime64[D]")
        hours = pd.unique(shifted - days)
        two = len(hours) == 2 and np.ptp(hours) == _HOUR
        if len(hours) == 1 or (two and len(pd.unique(days)) == len(pd.unique(wall))):
            return days
    return None


def _unit(gaps: np.ndarray) -> float:
    """The shortest gap that is common: a stray time must not set the clock."""
    rough = np.round(np.log(gaps), 1) if gaps.dtype.kind == "f" else gaps
    sizes, counts = np.unique(rough, return_counts=True)
    return float(gaps[rough == sizes[np.argmax(3 * counts >= counts.max())]].mean())


def _axis(times: pd.Index) -> tuple[np.ndarray, bool]:
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if isinstance(times, pd.DatetimeIndex):
        return (times.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / _DAY, True
    return (times.to_numpy() / _DAY if times.dtype.kind == "m" else times.to_numpy(float)), False
