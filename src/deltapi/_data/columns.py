"""One column as numbers: what it holds, whether it can serve, and its standard units."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from deltapi._data.clock import as_times, holds_times
from deltapi._kernels.tree import shuffled

Kind = Literal["numbers", "dates", "durations", "text"]
_FARTHEST = 1e9  # standard deviations: no square or cube of a new value may overflow
_NUMBERED_LABELS = 20  # among more numbers than this, a word is a slip and not one more label
_WILD_SHARE = 0.05


@dataclass(frozen=True)
class Column:
    values: np.ndarray  # floats, NaN where missing; for text, positions in `levels`
    kind: Kind
    levels: pd.Index | None = None

    def why_unfit(self) -> str:
        """Why the column can say nothing, whichever rows are used."""
        least, most = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        if np.isnan(least):
            return "empty"
        if not most / 2 - least / 2 > 4 * np.spacing(max(-least, most) / 2):  # but for rounding
            return "constant"
        if self.levels is not None and 2 * len(self.levels) > (~np.isnan(self.values)).sum():
            return "text that differs in most rows"
        return ""


@dataclass(frozen=True)
class Scale:
    """How a column maps to standard units. Categories count up in the order of `levels`."""

    origin: float = 0.0
    spread: float = 0.0  # 0 for a column that is skipped
    kind: Kind = "numbers"
    levels: pd.Index | None = None

    def codes(self, x: np.ndarray) -> np.ndarray:
        """The whole numbers behind standardised categories or ranks."""
        return np.rint(x * self.spread + self.origin).astype(int)

    def apply(self, cells: pd.Series) -> np.ndarray:
        """Standardise new values, each by itself. A new category lands in the middle."""
        if self.levels is not None:
            codes = self.levels.get_indexer(cells.astype(object))
            values = np.where(cells.isna(), np.nan, np.where(codes < 0, self.origin, codes))
        else:
            column = read(cells.astype(object) if cells.dtype == "category" else cells)
            if column.kind != self.kind and cells.notna().any():
                raise ValueError(f"column {cells.name!r} holds {column.kind}, not {self.kind}")
            values = column.values
        with np.errstate(over="ignore"):
            return np.clip((values - self.origin) / self.spread, -_FARTHEST, _FARTHEST)


def read(cells: pd.Series) -> Column:
    """Dates become seconds since 1970, and durations seconds."""
    if cells.dtype.kind == "c":
        raise ValueError(f"column {cells.name!r} is complex: pass its two parts")
    if cells.dtype == "category":
        return _categories(cells)
    if cells.dtype.kind not in "biuf":
        labels = pd.Index(cells)
        if labels.dropna().inferred_type != "string" and holds_times(labels):
            return _seconds(as_times(labels))
        parsed = pd.to_numeric(cells.astype(object), errors="coerce")
        words = cells[parsed.isna().to_numpy() & cells.notna().to_numpy()]
        if len(words) and parsed.nunique() <= max(_NUMBERED_LABELS, words.nunique() - 1):
            return _categories(cells)
        if len(words):
            raise ValueError(f"column {cells.name!r} mixes numbers with text: {words.iloc[0]!r}")
        cells = parsed
    values = cells.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        at = cells.index[np.argmax(np.isinf(values))]
        raise ValueError(f"column {cells.name!r} holds an infinite value, first at row {at}")
    return Column(values, "numbers")


def read_labels(cells: pd.Series) -> Column:
    """As `read`, but a few numbers written as text name classes."""
    written = cells.dtype.kind not in "biuf" and pd.api.types.infer_dtype(cells) == "string"
    return _categories(cells) if written and cells.nunique() <= _NUMBERED_LABELS else read(cells)


def ranked(column: Column) -> Column:
    """Dense ranks. They lose no digits in standard units, and none of them is wild."""
    if column.levels is not None:
        return column
    ranks = np.unique(column.values, return_inverse=True)[1]
    return Column(np.where(np.isnan(column.values), np.nan, ranks), "numbers")


def wild(values: np.ndarray, ratio: float) -> np.ndarray:
    """The few cells that lie `ratio` times farther from the median than all the others.

    A long tail thins out by degrees. Such a jump is a slip or a code, and would set the units.
    """
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.inf)] / 2
    centre = ordered[len(ordered) // 2]
    off = np.count_nonzero(ordered != centre)
    few = int(_WILD_SHARE * off) + 1
    ends = (
        ordered if len(ordered) <= 2 * few + 2 else np.r_[ordered[: few + 1], ordered[-few - 1 :]]
    )
    far = np.sort(abs(ends - centre))[-few - 1 :]
    jumps = far[1:] / ratio > far[:-1]
    if off < 5 or not jumps.any():
        return np.zeros(len(values), bool)
    return abs(values / 2 - centre) > far[np.argmax(jumps)]


def too_sparse(filled: np.ndarray) -> np.ndarray:
    """Which columns would cost the fullest one most of its rows, given how many each fills."""
    return 2 * filled < filled.max(initial=0)


def standardise(column: Column, out: np.ndarray) -> Scale:
    """Fill `out` with a complete column that varies, at mean 0 and deviation 1."""
    values, levels = column.values, column.levels
    if levels is not None:
        # An order that follows neither the labels, nor the target, nor the order of the rows.
        codes, present = pd.factorize(values.astype(int))
        order = shuffled(len(present))
        values, levels = np.argsort(order)[codes].astype(float), levels[present[order]]
    least, half = values.min(), values.max() / 2 - values.min() / 2
    np.subtract(values / 2, least / 2, out=out)  # first, so that a large offset costs no digits
    out /= half  # and squares neither overflow nor vanish
    mean, deviation = out.mean(), out.std()
    out -= mean
    out /= deviation
    origin = least + mean * half + mean * half
    return Scale(float(origin), float(2 * deviation * half), column.kind, levels)


def in_order_of(y: np.ndarray, x: np.ndarray, scale: Scale) -> tuple[np.ndarray, Scale]:
    """Categories renumbered by their mean of y. Forecasts gain by that; a test must not see it."""
    if scale.levels is None:
        return x, scale
    codes = scale.codes(x)
    order = np.argsort(np.bincount(codes, y) / np.bincount(codes), kind="stable")
    out = np.empty(len(x))
    new = standardise(Column(np.argsort(order)[codes].astype(float), "text"), out)
    return out, replace(new, levels=scale.levels[order])


def _categories(cells: pd.Series) -> Column:
    codes, levels = pd.factorize(cells)
    return Column(np.where(codes < 0, np.nan, codes), "text", pd.Index(list(levels), dtype=object))


def _seconds(times: pd.Index) -> Column:
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if isinstance(times, pd.TimedeltaIndex):
        return Column(times.to_numpy() / np.timedelta64(1, "s"), "durations")
    instants = (times.tz_convert(None) if times.tz else times).to_numpy()
    return Column((instants - np.datetime64(0, "s")) / np.timedelta64(1, "s"), "dates")
