"""From time series to a table of lagged candidates."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.clock import steps
from deltapi._data.prepare import as_frame, check_size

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

    Args:
        data: one series, or a table with a column for each.
        target: the column to explain. Needed where there are several.
        lags: a count (1…L of every column), a list, or a mapping of column to either. Lag 0 is
            the same time step, which the target itself never gets.
        groups: a column name, or a label for each row, that marks separate records.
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
    complete = present[target].copy()
    for name, lag in wanted:
        if present[name].any():  # an empty column must not cost every row; it is skipped later
            complete &= (source[lag] >= 0) & present[name][source[lag]]
    if not complete.any():
        raise ValueError(f"too few rows: none of the {len(frame)} has the target and all its lags")
    columns = {
        f"{name}[t-{lag}]" if lag else f"{name}[t]": frame[name].array[source[lag][complete]]
        for name, lag in wanted
    }
    X = pd.DataFrame(columns, index=frame.index[complete], copy=False)
    return X, frame[target][complete]


def _on_its_clock(data: Any, groups: Any) -> pd.DataFrame:
    frame = as_frame(data)
    if np.ndim(data) == 1 and getattr(data, "name", None) is None:
        frame = frame.set_axis(["x"], axis=1)
    if isinstance(groups, str | int):
        if groups not in frame.columns:
            raise ValueError(f"there is no column {groups!r} to take the groups from")
        frame, groups = frame.drop(columns=groups), frame[groups]
    if groups is not None and len(groups) != len(frame):
        raise ValueError(f"groups has length {len(groups)} but the data have {len(frame)} rows")
    if isinstance(groups, pd.Series) and isinstance(data, pd.Series | pd.DataFrame):
        groups = groups if groups.index.equals(frame.index) else groups.reindex(frame.index)
    dates = [name for name, kind in frame.dtypes.items() if kind.kind == "M"]
    if len(dates) == 1 and frame.index.dtype.kind in "iu":
        frame = frame.set_index(dates[0])
    if groups is None:
        return frame
    if pd.isna(groups).any():
        raise ValueError(f"the group of row {np.argmax(pd.isna(groups))} (from 0) is missing")
    return frame.set_axis(pd.MultiIndex.from_arrays([np.asarray(groups), frame.index]))


def _lag_list(spec: Any, rows: int) -> list[int]:
    if isinstance(spec, Integral) and int(spec) >= 0:
        if int(spec) >= rows:
            raise ValueError(f"too few rows: {rows} cannot give {spec} lags")
        return list(range(1, int(spec) + 1)) or [0]
    lags: list[Any] = list(spec) if isinstance(spec, Iterable) else [None]
    if not all(isinstance(lag, Integral) and int(lag) >= 0 for lag in lags):
        raise ValueError(f"lags must be whole numbers from 0 up, not {spec!r}")
    return list(dict.fromkeys(map(int, lags)))
