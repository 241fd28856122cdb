"""Which columns, lags and averages a study tries, unless it is told."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from deltapi._data.clock import RECORD_GAP, steps
from deltapi._data.embed import Candidate
from deltapi._methods.autocorrelation import correlogram
from deltapi.study.seasonal import covers_seasons, without_cycle
from deltapi.study.timing import Step

LAST_READING = " (last reading)"  # of a sparse target
_LAGS, _MOST_CANDIDATES = (12, 6, 3, 2), 120
_FLAG = re.compile(r"(^|[\W_])(cd|flags?|qc)$", re.IGNORECASE)
_FORGOTTEN = 0.2  # an autocorrelation


def why_unfit(column: pd.Series, *, named: bool) -> str:
    text = column.dtype.kind not in "biuf"
    if column.nunique(dropna=not text) < 2:
        return "constant or empty"
    if column.dtype.kind == "M" or (text and column.nunique() > len(column) / 2):
        return "names the rows"
    if not named and text and _FLAG.search(str(column.name)):
        return "a quality flag"
    return "mostly missing" if not named and not text and column.isna().mean() > 0.5 else ""


def default_lags(inputs: pd.DataFrame, measured: np.ndarray, horizon: int) -> int:
    """The most lags that a short, wide or patchy record can afford."""
    time = pd.Index(steps(inputs.index))
    whole = time[inputs.notna().all(axis=1)]
    present = [(time[measured] - lag).isin(whole) for lag in range(horizon, horizon + _LAGS[0])]
    rows = np.logical_and.accumulate(present).sum(axis=1)
    for count in _LAGS:
        enough = rows[count - 1] >= max(0.75 * rows[0], 10 * count)
        if enough and count * inputs.shape[1] <= _MOST_CANDIDATES:
            return count
    return 1


def default_averages(target: pd.Series, lags: int, drivers: pd.DataFrame) -> list[float]:
    """Half-lives that double up to four times the target's memory, if that outlasts the lags."""
    time, known = steps(target.index), target.notna().to_numpy()
    ranks = target.rank().to_frame()
    if covers_seasons(target.index.get_level_values(-1)[known]):
        ranks = without_cycle(ranks, known)
    record = time // RECORD_GAP
    departures = ranks - ranks.groupby(record).transform("mean")
    correlation = correlogram(departures.to_numpy()[known, 0][np.argsort(time[known])])
    memory = (np.argmax(np.r_[correlation, 0] < _FORGOTTEN) - 1) * sampling_gap(target)
    # An average needs two half-lives to start, which may cost an eighth of a record.
    longest = min(4 * memory, drivers.notna().all(axis=1).sum() / len(set(record)) / 16)
    half_lives = [2.0**power for power in range(2, 30) if 2**power <= longest]
    if memory < lags or longest < lags:
        return []
    return half_lives[:: -1 - drivers.shape[1] * len(half_lives) // _MOST_CANDIDATES][::-1]


def sampling_gap(column: pd.Series) -> float:
    """The usual number of steps between its values."""
    gaps = np.diff(np.sort(steps(column.index)[column.notna().to_numpy()]))
    return float(np.median(gaps[gaps < RECORD_GAP // 2])) if (gaps < RECORD_GAP // 2).any() else 1


def last_known(column: pd.Series, lag: int, oldest: float = RECORD_GAP // 2) -> np.ndarray:
    """Its latest value from `lag` to `oldest` steps before each row."""
    time = steps(column.index)
    known = pd.Series(column.to_numpy(float, na_value=np.nan), time).dropna().sort_index()
    return known.reindex(time - lag, method="ffill", tolerance=int(oldest)).to_numpy()


def named(candidate: Candidate, step: Step) -> str:
    """Such as "rain, 1 day earlier"."""
    column, lag, half_life = candidate
    if str(column).endswith(LAST_READING):
        return str(column)
    if half_life:
        return f"{column}, average with a half-life of {step.times(half_life)}"
    return f"{column}, {step.times(lag)} earlier" if lag else f"{column}, the same {step.name}"


def uses(candidates: Iterable[Candidate]) -> str:
    """Of one column, such as "lags 1 to 3, 12"."""
    lags = np.unique([each.lag for each in candidates if not each.half_life])
    half_lives = ", ".join(f"{each.half_life:g}" for each in candidates if each.half_life)
    parts = [f"lags {spans(lags)}"] if len(lags) else []
    return "; ".join(parts + [f"averages with half-lives of {half_lives}"] * bool(half_lives))


def spans(numbers: Iterable[int]) -> str:
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
