"""The door: every function and estimator gets its `Table` here."""

import os
import sys
import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.clock import read_clock
from deltapi._data.columns import (
    Column,
    Scale,
    ranked,
    read,
    read_labels,
    standardise,
    too_sparse,
    wild,
)
from deltapi._data.containers import aligned
from deltapi._data.copies import originals
from deltapi._data.limits import MIN_ROWS, check_count, check_size
from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel

# How much farther out than all the rest a cell may lie. The target's outliers are its noise, so
# they stay until they leave the other values no digits.
_WILD_INPUT, _WILD_TARGET = 10.0, 1e4


def prepare(
    X: Any,
    y: Any,
    *,
    exclude: int | None = None,
    needed: Collection[Hashable] = (),
    by_label: bool = True,
    classes: bool = False,
    ranks: bool = False,
) -> Table:
    """Align, check and standardise. All that is dropped is named in `.notes`.

    Args:
        exclude: a window in steps, which needs a true clock.
        needed: columns to keep however few rows they fill.
        by_label: pair the rows of X and y by their indexes, and not by position.
        classes: the target may be text.
        ranks: keep only the order of each column's values, numbered from 0.
    """
    check_count("exclude", exclude, 0)
    frame, outcome = aligned([X, y], by_label=by_label)
    check_size(*frame.shape)
    if outcome.shape[1] != 1:
        raise ValueError(f"the target must be one column, not {outcome.shape[1]}")
    if len(frame) < MIN_ROWS:
        raise ValueError(f"too few rows: {len(frame)} samples, and at least {MIN_ROWS} are needed")
    target = (read_labels if classes else read)(outcome.iloc[:, 0].rename("the target"))
    if target.kind == "text" and not classes:
        raise ValueError("the target holds text: it must be numeric")
    labels, columns = list(frame.columns), [read(cells) for _, cells in frame.items()]
    if ranks:
        target, *columns = in_parallel(ranked, [target, *columns])

    skipped = _unfit(columns, ~np.isnan(target.values), [label in needed for label in labels])
    used = {f"{labels[j]!r}": column for j, column in enumerate(columns) if j not in skipped}
    rows, notes, alarms = _good_rows(used, target, frame.index)
    copies = rows[~originals([c.values[rows] for c in used.values()], target.values[rows])]
    if len(copies):
        alarms.append(f"Dropped {_rows(len(copies))} as copies of other rows.")

    # Incomplete rows still mark their time, and copies would mark it twice.
    timed = np.delete(np.arange(len(frame)), copies)
    clock = read_clock(frame.index[timed] if len(copies) else frame.index)
    if clock.fault and exclude:
        raise ValueError(f"exclude needs a regular clock, but {clock.fault}")
    if clock.fault:
        notes.append(f"The rows count as successive steps, since {clock.fault}.")
    kept = np.isin(timed[clock.order], rows, kind="table")
    rows = timed[clock.order][kept]

    x, standard, scales = np.zeros((len(columns), len(rows))), np.empty(len(rows)), []
    if why := (target := replace(target, values=target.values[rows])).why_unfit():
        raise ValueError(f"the target is {why}: there is nothing to explain")
    for j, column in enumerate(columns):
        column = replace(column, values=column.values[rows])
        if why := skipped.get(j) or column.why_unfit():
            skipped[j] = why
        scales.append(Scale() if why else standardise(column, x[j]))
    alarms = _skipping(labels, skipped) + alarms
    for alarm in alarms:
        warn(alarm)
    when = clock.steps[kept], clock.axis[kept], clock.dated
    unit = standardise(target, standard)
    return Table(x, standard, *when, labels, scales, unit, alarms + notes)


def prepare_variables(variables: Sequence[Any], **options: Any) -> Table:
    """Columns or tables that are all needed. The first column stands as the target."""
    frame = pd.concat(aligned(variables), axis=1)
    names = [str(name) for name in frame.columns]
    frame.columns = names if len(set(names)) == len(names) else range(len(names))
    return prepare(frame.iloc[:, 1:], frame.iloc[:, 0], needed=frame.columns, **options)


def warn(message: str) -> None:
    """Warn at the user's own line."""
    package, frame, level = str(Path(__file__).parents[1]) + os.sep, sys._getframe(), 1
    while frame.f_back and (
        frame.f_code.co_filename.startswith(package)
        or frame.f_globals.get("__name__") == "contextlib"
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message[0].lower() + message[1:], stacklevel=level)


def _unfit(columns: list[Column], measured: np.ndarray, needed: list[bool]) -> dict[int, str]:
    """The columns to skip, before they can cost a row, and why."""
    why = {j: column.why_unfit() for j, column in enumerate(columns)}
    filled = [
        0 if why[j] else (measured & ~np.isnan(c.values)).sum() for j, c in enumerate(columns)
    ]
    for j in np.flatnonzero(too_sparse(np.array(filled))).tolist():
        if not (why[j] or needed[j]):
            why[j] = f"filled in only {filled[j]:,} of {_rows(measured.sum())}"
    return {j: reason for j, reason in why.items() if reason}


def _good_rows(
    inputs: dict[str, Column], target: Column, index: pd.Index
) -> tuple[np.ndarray, list[str], list[str]]:
    """The rows with no missing or wild value, notes on the missing, and notes on the wild."""
    good, gaps = np.ones(len(index), bool), {}
    for name, column in {"the target": target, **inputs}.items():
        missing = np.isnan(column.values)
        gaps[name] = missing.sum()
        good &= ~missing
    worst = max(gaps, key=gaps.__getitem__)
    cause = f"{worst} is missing in {gaps[worst]:,}"
    if good.sum() < MIN_ROWS:
        raise ValueError(
            f"too few rows: {good.sum()} of {len(index):,} are complete, and at least {MIN_ROWS} "
            f"are needed; {cause}. Fill its gaps{'' if worst == 'the target' else ', or drop it'}."
        )
    lost = len(index) - good.sum()
    notes = [f"Dropped {_rows(lost)} with a missing value; {cause}."] if lost else []

    rows = np.flatnonzero(good)
    far, first = np.zeros(len(rows), bool), ""
    for name, column in {"the target": target, **inputs}.items():
        cells = wild(column.values[rows], _WILD_TARGET if column is target else _WILD_INPUT)
        if cells.any() and not first:
            at = rows[np.argmax(cells)]
            first = f"{column.values[at]:g} in {name} at row {index[at]}"
        far |= cells
    if not far.any() or (~far).sum() < MIN_ROWS:
        return rows, notes, []
    alarm = f"Dropped {_rows(far.sum())} with a value far beyond all others, such as {first}."
    return rows[~far], notes, [alarm]


def _skipping(labels: list[Hashable], skipped: dict[int, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for j, why in sorted(skipped.items()):
        names.setdefault(why, []).append(repr(labels[j]))
    return [f"Skipped as {why}: {', '.join(some)}." for why, some in names.items()]


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
