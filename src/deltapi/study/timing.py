"""A record's clock for people: its step in words, and the times that follow its end."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from deltapi._data.clock import steps

DAY = pd.Timedelta(days=1)
STALE = 3  # usual gaps, after which a sparse column's last reading no longer stands
_UNITS = {"year": 365.25, "month": 30.44, "week": 7, "day": 1, "hour": 1 / 24}
_UNITS |= {"minute": 1 / 1440, "second": 1 / 86400}


class Step(NamedTuple):
    size: float
    unit: str

    @property
    def name(self) -> str:
        """What one step is called."""
        return self.unit if self.size == 1 else "step"

    def times(self, count: float) -> str:
        """Such as "90 minutes"."""
        length = count * self.size
        return f"{length:,.{0 if length >= 10 else 1}f} {self.unit}{'s' * (length != 1)}".replace(
            ".0 ", " "
        )


def spacing(times: pd.Index) -> pd.Timedelta:
    return (times[1:] - times[:-1]).to_series().median()


def step_of(index: pd.Index) -> Step:
    times = index.get_level_values(-1)
    moves = np.diff(times.to_numpy() if not isinstance(times, pd.DatetimeIndex) else times.asi8)
    successive = np.flatnonzero(np.diff(steps(index)) == 1)
    if not isinstance(times, pd.DatetimeIndex) or not len(successive):
        yearly = str(times.name).casefold() in ("year", "yr") and (moves[successive] == 1).all()
        return Step(1, "year" if yearly else "step")
    days = (times[successive + 1] - times[successive]).to_series() / DAY
    days = days[days < 1.5 * days.median()].mean()  # A weekend is no step.
    for unit, length in _UNITS.items():
        count = days / length
        if round(count) and abs(count / round(count) - 1) < (0.03 if length >= 1 else 1e-3):
            return Step(round(count), unit)
    return Step(1, "step")


def extended(frame: pd.DataFrame, count: int) -> pd.DataFrame:
    """With so many empty rows after each record."""
    if frame.index.nlevels > 1:
        records = frame.groupby(level=0, sort=False, observed=True)
        new = [
            (key, time) for key, rows in records for time in _onward(rows.index.droplevel(0), count)
        ]
        more = pd.MultiIndex.from_tuples(new, names=frame.index.names) if new else frame.index[:0]
    else:
        more = _onward(frame.index, count).rename(frame.index.name)
    longer = frame.index.append(more)
    try:
        before, after = (np.diff(steps(each)[: len(frame)]) == 1 for each in (frame.index, longer))
        sound = (before == after).all()
    except ValueError:
        sound = False
    return frame.reindex(longer) if sound else frame


def _onward(times: pd.Index, count: int) -> pd.Index:
    breaks = np.flatnonzero(np.diff(steps(times)) != 1) + 1
    run = times[max(np.split(np.arange(len(times)), breaks), key=len)[-60:]]
    if len(run) < 3:
        return times[:0]
    if not isinstance(times, pd.DatetimeIndex):
        step = run[1] - run[0] if times.dtype.kind != "f" else (run[-1] - run[0]) / (len(run) - 1)
        return pd.Index(times[-1] + step * np.arange(1, count + 1))
    if frequency := pd.DatetimeIndex(run, freq="infer").freq:
        return pd.date_range(times[-1], periods=count + 1, freq=frequency, unit=times.unit)[1:]
    again = times + pd.DateOffset(years=1)  # half months and dekads
    return again[again > times[-1]][:count]
