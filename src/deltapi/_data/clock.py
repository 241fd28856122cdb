"""Turn a pandas index into whole time steps."""

import numpy as np
import pandas as pd

RECORD_GAP = 2**36  # steps between separate records: beyond any lag or window


def steps(index: pd.Index) -> np.ndarray:
    """The step of each row, or an error that names the first time that has no place.

    The last level of a MultiIndex is the time, and the others name the record. An index that
    holds neither numbers nor dates counts rows.
    """
    record, times = _records(index)
    if times.hasnans:
        raise ValueError(f"the time of row {np.argmax(times.isna())} (from 0) is missing")
    order = np.argsort(record, kind="stable")
    record, times = record[order], times[order]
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
        exact = gaps / _unit(gaps)
        moves[follows] = np.rint(exact)
        slack = 0.02 if gaps.dtype.kind == "f" else 1e-9  # decimal years are rounded
        refuse((abs(exact - moves[follows]) > slack) | (exact < 0.5), "the times are irregular")
    result = np.empty_like(moves)
    result[order] = np.cumsum(moves) + record * RECORD_GAP
    return result


def order_and_steps(index: pd.Index, *, strict: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows in time order, and their steps, for rows that may be masked or shuffled.

    Where the index is no regular clock, `strict` raises; otherwise rows count as steps.
    """
    record, times = _records(index)
    rows = np.arange(len(index))
    ticks = _ticks(times) if index.is_unique and not times.hasnans else rows
    if isinstance(index, pd.MultiIndex) or not index.is_monotonic_increasing:
        rows = np.lexsort((ticks, record))
    if index.is_unique and times.dtype.kind in "iu":  # masking must not change the unit
        return rows, (ticks + record * RECORD_GAP)[rows]
    try:
        return rows, steps(index[rows])
    except ValueError:
        if strict:
            raise
        return rows, np.arange(len(index))


def _records(index: pd.Index) -> tuple[np.ndarray, pd.Index]:
    record = np.zeros(len(index), np.int64)
    if isinstance(index, pd.MultiIndex):
        record, index = pd.factorize(index.droplevel(-1))[0], index.get_level_values(-1)
    if index.inferred_type in ("string", "date", "datetime"):
        try:
            index = pd.to_datetime(index, format="ISO8601")
        except ValueError:
            index = pd.RangeIndex(len(index))
    return record, index


def _ticks(times: pd.Index) -> np.ndarray:
    """Numbers that grow evenly along a regular clock."""
    if isinstance(times, pd.DatetimeIndex) and len(times):
        return _calendar_ticks(times)
    if isinstance(times, pd.PeriodIndex | pd.TimedeltaIndex):
        return times.asi8
    if times.dtype.kind in "iuf":
        return times.to_numpy(float if times.dtype.kind == "f" else np.int64)
    return np.arange(len(times))


def _calendar_ticks(times: pd.DatetimeIndex) -> np.ndarray:
    if times.freq is not None and times.is_monotonic_increasing:
        return np.arange(len(times))
    wall = times.tz_localize(None).to_numpy()
    days = wall.astype("datetime64[D]")
    if np.ptp(wall - days) > np.timedelta64(0, "s"):  # within days, the clock ignores summer time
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


def _unit(gaps: np.ndarray) -> float:
    """The shortest gap that is common: a stray time must not set the clock."""
    rough = np.round(np.log(gaps), 1) if gaps.dtype.kind == "f" else gaps
    sizes, counts = np.unique(rough, return_counts=True)
    return float(gaps[rough == sizes[np.argmax(3 * counts >= counts.max())]].mean())
