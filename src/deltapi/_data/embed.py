"""From time series to a table of lagged candidates."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deltapi._data.clock import GROUP, holds_times, steps
from deltapi._data.columns import read, too_sparse
from deltapi._data.containers import Data, aligned, as_frame, has_index, has_names
from deltapi._data.limits import MAX_CANDIDATES, check_limit, check_size
from deltapi._kernels.serial import decaying_sums

Lags = int | Iterable[int]
HalfLives = Iterable[float]
_SPUN_UP = 0.75  # of an average's usual weight: two half-lives of data


class Candidate(NamedTuple):
    column: Hashable
    lag: int
    half_life: float = 0  # of the average that ends at this lag; 0 for the value itself

    @property
    def label(self) -> str:
        lag, average = (
            f"-{self.lag}" * bool(self.lag),
            f"~{self.half_life:g}" * bool(self.half_life),
        )
        return f"{self.column}[t{lag}{average}]"


def embed(
    data: Data,
    *,
    target: Hashable | None = None,
    lags: Lags | Mapping[Hashable, Lags] = (),
    averages: HalfLives | Mapping[Hashable, HalfLives] = (),
    groups: Any = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Turn time series into a table of lagged candidates, and a target.

    Lags follow the index as a clock, so they never bridge a missing value, an absent time or the
    join between two records. Rows that lack a value are dropped; the rest keep their index. A
    column that is missing in most rows costs none: it keeps its gaps, and is skipped later.

    Parameters
    ----------
    data : column or table
        One series, or a column for each.
    target : label, optional
        The column to explain. It is needed where there are several.
    lags : int, list of int, or a mapping of column to either
        A count means 1…L. Lag 0 is the same time step, which the target itself never gets.
    averages : list of float, or a mapping of column to one
        Half-lives h, in steps. Each gives an average in which a value of age a has the weight
        2^(−a/h). It ends at the column's shortest lag, or else at lag 1, and is missing until two
        half-lives have passed.
    groups : label or column, optional
        The name of a column or index level, or a label for each row, that marks separate records.

    Returns
    -------
    X : pandas.DataFrame
        With labels such as `rain[t-2]`, and `rain[t-1~32]` for a half-life of 32.
    y : pandas.Series

    Examples
    --------
    >>> data = {"rain": [0, 5, 1, 0], "flow": [2, 2, 6, 4]}
    >>> X, y = deltapi.embed(data, target="flow", lags={"rain": [0, 1], "flow": 1})
    >>> X
       rain[t]  rain[t-1]  flow[t-1]
    1        5          0          2
    2        1          5          2
    3        0          1          6
    """
    frame = on_its_clock(data, groups)
    if target is None and frame.shape[1] > 1:
        raise ValueError(f"name the target: one of {list(frame.columns)}")
    target = frame.columns[0] if target is None else target
    wanted = candidates(frame, target, lags, averages)
    X, measured = lagged(frame, wanted), frame[target].notna().to_numpy()
    filled = X.notna().to_numpy().T & measured

    # A column that would be skipped for its gaps, or whatever its gaps, must not cost rows here.
    gappy = {name for name in {each.column for each in wanted} if frame[name].hasnans}
    unfit = {name for name in gappy if read(frame[name]).why_unfit()}
    counts = filled.sum(axis=1) * [each.column not in unfit for each in wanted]
    patchy = too_sparse(counts) & [each.column in gappy for each in wanted]
    complete = measured & filled[~patchy].all(axis=0)
    if not complete.any():
        worst = np.argmin(np.where(patchy, len(frame), counts))
        raise ValueError(
            f"too few rows: none of the {len(frame):,} has the target and all its lags; "
            f"{wanted[worst].label!r} fills only {filled[worst].sum():,}. Ask for fewer lags."
        )
    whole = [c.label for c, spared in zip(wanted, patchy, strict=True) if not spared]
    types = {c.label: frame[c.column].dtype for c in wanted if not c.half_life}
    changed = {
        name: types[name] for name in whole if types.get(name, X[name].dtype) != X[name].dtype
    }
    return X[complete].astype(changed) if changed else X[complete], frame[target][complete]


def candidates(
    frame: pd.DataFrame,
    target: Hashable,
    lags: Lags | Mapping[Hashable, Lags],
    averages: HalfLives | Mapping[Hashable, HalfLives],
    horizon: int = 1,
) -> list[Candidate]:
    """A count of lags starts at the `horizon`."""
    numeric = [name for name, cells in frame.items() if cells.dtype.kind in "biuf"]
    lags = lags if isinstance(lags, Mapping) else dict.fromkeys(frame, lag_list(lags, horizon))
    if not isinstance(averages, Mapping):
        averages = dict.fromkeys(numeric, _half_lives(averages))
    for name in (target, *lags, *averages):
        if name not in frame.columns:
            raise ValueError(f"there is no column {name!r}: the columns are {list(frame.columns)}")
    wanted = [
        Candidate(name, lag)
        for name, some in lags.items()
        for lag in lag_list(some, horizon)
        if (name, lag) != (target, 0)
    ]
    for name, some in averages.items():
        if name not in numeric:
            raise ValueError(f"column {name!r} holds no numbers to average")
        lag = min((each.lag for each in wanted if each.column == name), default=horizon)
        wanted += [Candidate(name, lag, half_life) for half_life in _half_lives(some)]
    if not wanted:
        raise ValueError("these lags give no candidate: the target cannot explain itself at lag 0")
    check_size(len(frame), len(wanted))
    return wanted


def lagged(frame: pd.DataFrame, wanted: list[Candidate]) -> pd.DataFrame:
    """For every row, with gaps where there is no value."""
    time = steps(frame.index)
    clock = pd.Index(time)
    source = {lag: clock.get_indexer(time - lag) for lag in {each.lag for each in wanted}}
    columns = {}
    for each in wanted:
        cells = frame[each.column]
        cells = _average(cells, time, each.half_life) if each.half_life else cells
        columns[each.label] = cells.array.take(source[each.lag], allow_fill=True)
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _average(cells: pd.Series, time: np.ndarray, half_life: float) -> pd.Series:
    """Of the values that there are, each weighted by its age."""
    order = np.argsort(time, kind="stable")
    values, gaps = read(cells).values[order], np.diff(time[order], prepend=time.min())
    present = ~np.isnan(values)
    sums = np.array([np.where(present, values, 0), present])
    decaying_sums(sums, 0.5 ** (gaps / half_life))
    usual = np.median(sums[1, present]) if present.any() else 1.0
    enough = sums[1] >= _SPUN_UP * usual
    result = np.full(len(time), np.nan)
    result[order[enough]] = sums[0, enough] / sums[1, enough]
    return pd.Series(result)


def _half_lives(given: Any) -> list[Any]:
    some = list(given) if isinstance(given, Iterable) else [None]
    if not all(isinstance(each, Real) and 0 < float(each) < np.inf for each in some):
        raise ValueError(f"averages must be a list of half-lives above 0, in steps, not {given!r}")
    return list(dict.fromkeys(some))


def on_its_clock(data: Any, groups: Any) -> pd.DataFrame:
    """Indexed by time, after the group if there is one."""
    frame = as_frame(data)
    if frame.shape[1] == 1 and not has_names(frame) and np.ndim(data) == 1:
        frame = frame.set_axis(["x"], axis=1)
    if groups is not None:
        frame, groups = _take_groups(frame, groups, has_index(data))
    if frame.index.nlevels == 1 and frame.index.dtype.kind in "iu":
        dates = [name for name, cells in frame.items() if _holds_dates(cells)]
        if len(dates) > 1:
            raise ValueError(f"any of {dates} could be the time: make one of them the index")
        frame = frame.set_index(dates[0]) if dates else frame
    if groups is None:
        return frame
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    return frame.set_axis(pd.MultiIndex.from_arrays([pd.Index(groups, name=GROUP), *levels]))


def _take_groups(frame: pd.DataFrame, groups: Any, indexed: bool) -> tuple[pd.DataFrame, Any]:
    """The frame without the column or level of the groups, and the group of each row."""
    if not np.isscalar(groups):
        if len(groups) != len(frame):
            raise ValueError(f"groups has length {len(groups)} but the data have {len(frame)} rows")
        labels = aligned([frame, groups], by_label=indexed)[1].iloc[:, 0]
    elif groups in frame.columns:
        frame, labels = frame.drop(columns=groups), frame[groups]
    elif frame.index.nlevels > 1 and groups in frame.index.names:
        frame, labels = frame.droplevel(groups), frame.index.get_level_values(groups)
    else:
        raise ValueError(f"there is no column {groups!r} to take the groups from")
    if labels.hasnans:
        raise ValueError(f"the group of row {np.argmax(labels.isna())} (from 0) is missing")
    return frame, labels.to_numpy()


def _holds_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "biufm":
        return False
    first = cells.dropna()[:1].astype(str).tolist()  # four digits alone may be a station's number
    return bool(first) and not first[0].isdecimal() and holds_times(pd.Index(cells))


def lag_list(spec: Any, horizon: int) -> list[int]:
    if isinstance(spec, Integral) and int(spec) >= 0:
        check_limit("lags", int(spec), MAX_CANDIDATES)
        return list(range(horizon, horizon + int(spec))) or [0]
    lags: list[Any] = list(spec) if isinstance(spec, Iterable) else [None]
    if not all(isinstance(lag, Integral) and int(lag) >= 0 for lag in lags):
        raise ValueError(f"lags must be whole numbers from 0 up, not {spec!r}")
    return list(dict.fromkeys(map(int, lags)))
