"""The one place where users' data are checked and turned into clean arrays."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.clock import order_and_steps
from deltapi._data.serial import sorted_by_target
from deltapi._kernels.tree import shuffled

MIN_ROWS = 10
MAX_ROWS = 20_000_000
MAX_CANDIDATES = 2_000
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class Scale:
    """How one column maps to standard units. Categories count up in order of the target's mean."""

    origin: float
    spread: float  # 0 for a column that is skipped
    levels: pd.Index | None = None

    def apply(self, column: pd.Series) -> np.ndarray:
        """Standardise new values. A category not seen before lands in the middle."""
        if self.levels is None:
            values = _numbers(column)
            if values is None:
                raise ValueError(f"column {column.name!r} holds text where it held numbers")
        else:
            codes = self.levels.get_indexer(column)
            values = np.where(column.isna(), np.nan, np.where(codes < 0, self.origin, codes))
        return (values - self.origin) / self.spread


@dataclass(frozen=True)
class Table:
    """Complete rows in time order, every column with mean 0 and deviation 1."""

    x: np.ndarray  # (column, row); a skipped column is all zero
    y: np.ndarray
    time: np.ndarray
    labels: list[Hashable]
    scales: list[Scale]
    target: Scale

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def usable(self) -> list[int]:
        return [j for j, scale in enumerate(self.scales) if scale.spread]

    @property
    def skipped(self) -> list[Hashable]:
        return self.names([j for j, scale in enumerate(self.scales) if not scale.spread])

    def names(self, columns: Sequence[int]) -> list[Hashable]:
        return [self.labels[j] for j in columns]

    def standardise(self, X: Any) -> np.ndarray:
        """New rows in this table's units, as (column, row). Named columns are matched by name."""
        frame = as_frame(X)
        if set(self.labels) <= set(frame.columns) and _has_index(X):
            frame = frame[self.labels]
        elif frame.shape[1] != len(self.labels) or (_has_index(X) and self.labels[0] != 0):
            raise ValueError(f"expected the columns {self.labels}, not {list(frame.columns)}")
        x = np.zeros(frame.shape[::-1])
        for j in self.usable:
            x[j] = self.scales[j].apply(frame.iloc[:, j])
        return x

    def rows(self, kept: np.ndarray | slice) -> "Table":
        x = np.ascontiguousarray(self.x[:, kept])
        return replace(self, x=x, y=self.y[kept], time=self.time[kept])

    def columns(self, kept: Sequence[int]) -> "Table":
        if list(kept) == list(range(len(self.x))):
            return self
        scales = [self.scales[j] for j in kept]
        return replace(self, x=self.x[list(kept)], labels=self.names(kept), scales=scales)


def prepare(X: Any, y: Any, *, exclude: int | None = None) -> Table:
    """Align, check and standardise. `exclude` is a window in steps, which needs a true clock."""
    check_count("exclude", exclude, 0)
    frame, target = _aligned(X, y)
    outcome = _numbers(target)
    if outcome is None:
        raise ValueError("the target holds text: it must be numeric")
    columns = [column for _, column in frame.items()]
    numbers = [_numbers(column) for column in columns]

    complete = ~np.isnan(outcome)
    for column, values in zip(columns, numbers, strict=True):
        missing = column.isna().to_numpy() if values is None else np.isnan(values)
        if not missing.all():
            complete &= ~missing
    order, time = order_and_steps(frame.index, strict=bool(exclude))
    kept, time = order[complete[order]], time[complete[order]]
    if len(kept) < MIN_ROWS:
        raise ValueError(
            f"too few rows: {len(kept)} of {len(frame)} samples are complete, "
            f"and at least {MIN_ROWS} are needed"
        )

    standard, x = np.empty(len(kept)), np.zeros((len(columns), len(kept)))
    target_scale = _standardise(outcome[kept], standard)
    if not target_scale.spread:
        raise ValueError("the target is constant: there is nothing to explain")
    scales = [
        _encode(column.iloc[kept], standard, out)
        if values is None
        else _standardise(values[kept], out)
        for column, values, out in zip(columns, numbers, x, strict=True)
    ]
    table = Table(x, standard, time, list(frame.columns), scales, target_scale)
    if table.skipped:
        message = f"skipped as constant, empty or mere row names: {table.skipped}"
        warnings.warn(message, stacklevel=3)
    table = _without_copies(table)
    if not exclude and sorted_by_target(table.x, table.y):  # that order is not time
        return replace(table.rows(shuffled(table.n)), time=table.time)
    return table


def as_frame(data: Any) -> pd.DataFrame:
    """A DataFrame as it is; anything else with positions for labels."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        data = data if isinstance(data, Mapping) else _as_array(data)
    frame = pd.DataFrame(data, copy=False)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    return frame


def side_by_side(parts: Sequence[Any]) -> pd.DataFrame:
    """Columns or tables joined by index where they have one, labelled by position."""
    parts = sorted(enumerate(parts), key=lambda part: not _has_index(part[1]))
    first = as_frame(parts[0][1])
    joined = {i: _like(first, part, _has_index(part)) for i, part in parts}
    return pd.concat([joined[i] for i in sorted(joined)], axis=1, ignore_index=True)


def check_size(rows: int, candidates: int) -> None:
    if not candidates:
        raise ValueError("there are no input columns")
    check_limit("rows", rows, MAX_ROWS)
    check_limit("candidates", candidates, MAX_CANDIDATES)
    check_limit("values (rows times candidates)", rows * candidates, MAX_VALUES)


def check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"too many {what}: {count:,}, and the limit is {limit:,}")


def check_count(name: str, value: Any, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")


def _as_array(data: Any) -> np.ndarray:
    if np.ma.isMaskedArray(data):
        return np.ma.filled(data.astype(float), np.nan)
    array = np.asarray(data)
    if array.ndim not in (1, 2):
        raise ValueError(f"expected a column or a table, not {array.ndim} dimensions")
    return array


def _has_index(data: Any) -> bool:
    return isinstance(data, pd.DataFrame | pd.Series)


def _aligned(X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
    frame = as_frame(X)
    check_size(*frame.shape)
    target = _like(frame, y, _has_index(X) and _has_index(y))
    if target.shape[1] != 1:
        raise ValueError(f"the target must be one column, not {target.shape[1]}")
    if _has_index(y) and not _has_index(X):
        frame = frame.set_axis(y.index)
    return frame, target.iloc[:, 0].rename("the target")


def _like(frame: pd.DataFrame, data: Any, by_index: bool) -> pd.DataFrame:
    """`data` with its rows in the order of `frame`."""
    other = as_frame(data)
    if len(other) != len(frame):
        raise ValueError(f"the lengths differ: {len(frame)} rows against {len(other)}")
    if not by_index or other.index.equals(frame.index):
        return other.set_axis(frame.index)
    if frame.index.has_duplicates or other.index.has_duplicates:
        raise ValueError("the indexes differ, and cannot be aligned since labels repeat")
    positions = other.index.get_indexer(frame.index)
    if positions.min() < 0:
        lone = frame.index[np.argmin(positions)]
        raise ValueError(f"the indexes cannot be aligned: {lone} is in only one of them")
    return other.iloc[positions]


def _numbers(column: pd.Series) -> np.ndarray | None:
    """The column as floats, or None where it is categorical."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype.kind == "c":
        raise ValueError(f"column {column.name!r} is complex: pass its two parts")
    if column.dtype.kind in "mM":
        column = (column - column.min()).dt.total_seconds()
    elif column.dtype.kind not in "biuf":
        parsed = pd.to_numeric(column, errors="coerce")
        words = column[parsed.isna() & column.notna()]
        if len(words) and (parsed.nunique() <= 20 or parsed.nunique() < words.nunique()):
            return None
        if len(words):
            raise ValueError(f"column {column.name!r} mixes numbers with text: {words.iloc[0]!r}")
        column = parsed
    values = column.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        at = column.index[np.argmax(np.isinf(values))]
        raise ValueError(f"column {column.name!r} holds an infinite value, first at row {at}")
    return values


def _standardise(values: np.ndarray, out: np.ndarray) -> Scale:
    least, most = values.min(), values.max()
    if not most - least > 4 * np.spacing(max(-least, most)):  # constant but for rounding, or empty
        return Scale(float(least), 0.0)
    np.subtract(values, least, out=out)  # first, so that a large offset costs no digits
    out /= most - least  # and squares neither overflow nor vanish
    mean, deviation = out.mean(), out.std()
    out -= mean
    out /= deviation
    return Scale(float(least + mean * (most - least)), float(deviation * (most - least)))


def _encode(column: pd.Series, y: np.ndarray, out: np.ndarray) -> Scale:
    codes, levels = pd.factorize(column)
    if not 0 < len(levels) <= len(codes) / 2:
        return Scale(0.0, 0.0)
    order = np.argsort(np.bincount(codes, y) / np.bincount(codes), kind="stable")
    scale = _standardise(np.argsort(order)[codes].astype(float), out)
    return replace(scale, levels=pd.Index(list(levels[order])))


def _without_copies(table: Table) -> Table:
    """Keep one of each copied row: twins would pass for noise-free neighbours and fresh evidence.

    Rows also repeat by chance in coarse data. Then equal inputs come with unequal targets and
    equal targets with unequal inputs, and all rows stay.
    """
    if np.diff(np.sort(table.y)).all():
        return table
    inputs = np.zeros(table.n, np.uint64)
    for column in table.x:
        inputs = pd.util.hash_array(inputs ^ column.view(np.uint64))
    first = ~pd.Index(inputs ^ table.y.view(np.uint64)).duplicated()
    if not 3 * MIN_ROWS <= first.sum() < table.n:
        return table
    for side in (inputs, table.y):
        group = pd.factorize(side)[0]
        repeated, alike = np.bincount(group) > 1, np.bincount(group[first]) == 1
        if alike[repeated].mean() > 0.8:
            return table.rows(first)
    return table
