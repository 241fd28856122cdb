"""From time series to a table of lagged candidates."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.clock import GROUP, holds_times, steps
from deltapi._data.columns import read, too_sparse
from deltapi._data.containers import aligned, as_frame, has_index, has_names
from deltapi._data.limits import check_size

Lags = int | Iterable[int]


def embed(
    data: Any,
    *,
    target: Hashable | None = None,
    lags: Lags | Mapping[Hashable, Lags],
    groups: Any = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the candidates X, labelled like `rain[t-2]`, and the target y.

    Lags follow the index as a clock, so they never bridge a missing value, an absent time or
    the join between two records. Rows that lack a value are dropped; the rest keep their index.
    A column that is missing in most rows costs none: it keeps its gaps, and is skipped later.

    Args:
        data: one series, or a table with a column for each.
        target: the column to explain. Needed where there are several.
        lags: a count (1…L of every column), a list, or a mapping of column to either. Lag 0 is
            the same time step, which the target itself never gets.
        groups: the name of a column or index level, or a label for each row, that marks
            separate records.
    """
    frame = _on_its_clock(data, groups)
    if target is None and frame.shape[1] > 1:
        raise ValueError(f"name the target: one of {list(frame.columns)}")
    target = frame.columns[0] if target is None else target
    by_column = lags if isinstance(lags, Mapping) else dict.fromkeys(frame.columns, lags)
    for name in (target, *by_column):
        if name not in frame.columns:
            raise ValueError(f"there is no column {name!r}: the columns are {list(frame.columns)}")
    wanted = [
        (name, lag)
        for name, spec in by_column.items()
        for lag in _lag_list(spec, len(frame))
        if (name, lag) != (target, 0)
    ]
    if not wanted:
        raise ValueError("these lags give no candidate: the target cannot explain itself at lag 0")
    check_size(len(frame), len(wanted))

    time = steps(frame.index)
    clock = pd.Index(time)
    source = {lag: clock.get_indexer(time - lag) for lag in {lag for _, lag in wanted}}
    present = {name: frame[name].notna().to_numpy() for name in (target, *by_column)}
    filled = {
        (name, lag): present[target] & (source[lag] >= 0) & present[name][source[lag]]
        for name, lag in wanted
    }
    # A column that would be skipped for its gaps, or whatever its gaps, must not cost rows here.
    unfit = {
        name for name in by_column if not present[name].all() and read(frame[name]).why_unfit()
    }
    counts = np.array([0 if name in unfit else filled[name, lag].sum() for name, lag in wanted])
    patchy = too_sparse(counts) & [not present[name].all() for name, _ in wanted]
    complete = present[target].copy()
    for (name, lag), spared in zip(wanted, patchy, strict=True):
        complete &= spared or filled[name, lag]
    if not complete.any():
        name, lag = wanted[np.argmin(np.where(patchy, len(frame), counts))]
        raise ValueError(
            f"too few rows: none of the {len(frame):,} has the target and all its lags; "
            f"{_label(name, lag)!r} fills only {filled[name, lag].sum():,}. Ask for fewer lags."
        )
    columns = {
        _label(name, lag): frame[name].array.take(source[lag][complete], allow_fill=True)
        for name, lag in wanted
    }
    X = pd.DataFrame(columns, index=frame.index[complete], copy=False)
    return X, frame[target][complete]


def _label(name: Hashable, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else f"{name}[t]"


def _on_its_clock(data: Any, groups: Any) -> pd.DataFrame:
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


def _lag_list(spec: Any, rows: int) -> list[int]:
    if isinstance(spec, Integral) and int(spec) >= 0:
        if int(spec) >= rows:
            raise ValueError(f"too few rows: {rows} cannot give {spec} lags")
        return list(range(1, int(spec) + 1)) or [0]
    lags: list[Any] = list(spec) if isinstance(spec, Iterable) else [None]
    if not all(isinstance(lag, Integral) and int(lag) >= 0 for lag in lags):
        raise ValueError(f"lags must be whole numbers from 0 up, not {spec!r}")
    return list(dict.fromkeys(map(int, lags)))
