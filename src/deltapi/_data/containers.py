"""Whatever holds a table becomes a DataFrame, with its names, its index and its masks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deltapi._data.clock import holds_times

#: A column or a table. pandas, polars, Arrow and xarray all convert to arrays.
Data = ArrayLike | Mapping[Any, ArrayLike]


def as_frame(data: Any) -> pd.DataFrame:
    """Columns without a name, and rows without a label, are numbered from 0."""
    if _is_xarray(data):
        data = _from_xarray(data)
    elif not isinstance(data, pd.DataFrame | pd.Series | Mapping):
        data = _from_other(data)
    frame = pd.DataFrame(data, copy=False)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    return frame


def has_index(data: Any) -> bool:
    return isinstance(data, pd.DataFrame | pd.Series) or (_is_xarray(data) and bool(data.indexes))


def has_names(frame: pd.DataFrame) -> bool:
    return not frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def aligned(parts: Sequence[Any], *, by_label: bool = True) -> list[pd.DataFrame]:
    """The parts on one index: that of the first which has one.

    Without `by_label` rows pair by position, as in scikit-learn.
    """
    frames, indexed = [as_frame(part) for part in parts], [has_index(part) for part in parts]
    index = frames[np.argmax(indexed)].index
    for frame in frames:
        if len(frame) != len(frames[0]):
            raise ValueError(f"the lengths differ: {len(frames[0])} rows against {len(frame)}")
    return [
        _reordered(frame, index, by_label) if labelled else frame.set_axis(index)
        for frame, labelled in zip(frames, indexed, strict=True)
    ]


def _reordered(frame: pd.DataFrame, index: pd.Index, by_label: bool) -> pd.DataFrame:
    if frame.index.equals(index):
        return frame
    if not by_label:
        if set(frame.index) == set(index):
            raise ValueError(
                "X and y have the same row labels in another order, and estimators pair rows by "
                "position: pass y.loc[X.index], or y.to_numpy() if the positions are right"
            )
        return frame.set_axis(index)
    if index.has_duplicates or frame.index.has_duplicates:
        raise ValueError("the indexes differ, and cannot be aligned since labels repeat")
    positions = frame.index.get_indexer(index)
    if positions.min() < 0:
        lone = index[np.argmin(positions)]
        raise ValueError(f"the indexes cannot be aligned: {lone} is in only one of them")
    return frame.iloc[positions]


def _is_xarray(data: Any) -> bool:
    return type(data).__module__.startswith("xarray.")


def _from_xarray(data: Any) -> pd.DataFrame | pd.Series:
    if hasattr(data, "data_vars"):
        return data.to_dataframe()[list(data.data_vars)]
    table = data.to_pandas()
    across = table.ndim == 2 and holds_times(table.columns) and not holds_times(table.index)
    return table.T if across else table


def _from_other(data: Any) -> Any:
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):  # NumPy would lose the type.
        return pd.Series(data)
    if not isinstance(data, np.ndarray | Sequence):
        import narwhals  # here, so that users of NumPy and pandas do not wait for it

        table = narwhals.from_native(data, pass_through=True, allow_series=True)
        table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
        if isinstance(table, narwhals.DataFrame | narwhals.Series):
            named = table.to_pandas()
            return named.rename(None) if named.ndim == 1 and not named.name else named
    array = np.asanyarray(data)
    if array.ndim not in (1, 2):
        kind = type(data).__name__
        raise ValueError(f"expected a column or a table, not {kind} of {array.ndim} dimensions")
    if array.dtype.names:
        return {name: pd.Series(array[name]) for name in array.dtype.names}
    # NumPy turns the numbers of a mixed list into text, NaN among them.
    return np.array(data, object) if array.dtype.kind == "U" and array is not data else array
