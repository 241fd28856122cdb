"""The one form in which every method sees its data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deltapi._data.columns import Scale, in_order_of
from deltapi._data.containers import as_frame, has_names


@dataclass(frozen=True)
class Table:
    """Complete rows in time order, every column with mean 0 and deviation 1."""

    x: np.ndarray  # (column, row); a skipped column is all zero
    y: np.ndarray
    time: np.ndarray  # whole steps; separate records lie far apart
    axis: np.ndarray  # the time that fixes a row's season, in any table with a like index
    dated: bool  # whether that is local time in days since 1970, or the index's own numbers
    labels: list[Hashable]
    scales: list[Scale]
    target: Scale
    notes: list[str]  # a sentence for all that was dropped or reinterpreted

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def usable(self) -> list[int]:
        return [j for j, scale in enumerate(self.scales) if scale.spread]

    @property
    def skipped(self) -> list[Hashable]:
        return self.names([j for j, scale in enumerate(self.scales) if not scale.spread])

    @cached_property
    def responses(self) -> np.ndarray:
        """(response, row): the target, or the standardised indicator of each of its classes."""
        if self.target.levels is None or len(classes := np.unique(self.y)) < 3:
            return self.y[None]
        indicators = self.y == classes[:, None]
        share = indicators.mean(axis=1, keepdims=True)
        return (indicators - share) / np.sqrt(share * (1 - share))

    def names(self, columns: Sequence[int]) -> list[Hashable]:
        return [self.labels[j] for j in columns]

    def standardise(self, X: Any) -> np.ndarray:
        """New rows in this table's units, as (column, row). Named columns are matched by name."""
        frame = as_frame(X)
        named = has_names(frame) and self.labels != list(range(len(self.labels)))
        if set(self.labels) <= set(frame.columns) and has_names(frame):
            frame = frame[self.labels]
        elif named or frame.shape[1] != len(self.labels):
            raise ValueError(f"expected the columns {self.labels}, not {list(frame.columns)}")
        x = np.zeros(frame.shape[::-1])
        for j in self.usable:
            x[j] = self.scales[j].apply(frame.iloc[:, j])
        return x

    def rows(self, kept: np.ndarray | slice) -> "Table":
        x = np.ascontiguousarray(self.x[:, kept])
        return replace(self, x=x, y=self.y[kept], time=self.time[kept], axis=self.axis[kept])

    def columns(self, kept: Sequence[int]) -> "Table":
        if list(kept) == list(range(len(self.x))):
            return self
        scales = [self.scales[j] for j in kept]
        return replace(self, x=self.x[list(kept)], labels=self.names(kept), scales=scales)

    def for_forecasts(self) -> "Table":
        """With categories in order of the target, so that a rare one borrows from its like."""
        pairs = [in_order_of(self.y, *each) for each in zip(self.x, self.scales, strict=True)]
        x = np.array([values for values, _ in pairs]).reshape(self.x.shape)
        return replace(self, x=x, scales=[scale for _, scale in pairs])
