"""Files as people hand them over, read into a table of numbers, text and times."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from deltapi.study.reading.formats import read_cells
from deltapi.study.reading.notes import Notes
from deltapi.study.reading.times import index_by_time
from deltapi.study.reading.values import convert, without_codes

__all__ = ["read_table"]


def read_table(
    path: str | Path,
    *,
    time: str | Sequence[str] | Literal[False] | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    missing: float | str | Sequence[float | str] | None = None,
    text: str | Sequence[str] = (),
    header: int | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read CSV, TSV, space-aligned text, Excel or Parquet, indexed by time where the file has it.

    Rows keep the file's order. `.attrs["notes"]` says what was skipped or changed. Where a file
    can be read in two ways, a ValueError names the line and the option that settles it:

    time: the column or columns that hold the time, or False for none.
    dayfirst: whether 01/02/2024 is 1 February.
    decimal: the decimal mark, "." or ",".
    missing: further values that mean "not measured". `[]` keeps every number, even -999.
    text: columns to keep as text.
    header: the line, from 1, that holds the column names.
    sheet: the name of an Excel sheet.
    encoding: that of a text file.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    notes = Notes()
    table, marks = read_cells(Path(path), header, sheet, encoding, decimal, notes)
    clock, labels = _listed(time or ()), _listed(text)
    if unknown := [name for name in clock + labels if name not in table]:
        raise ValueError(f"There is no column {unknown[0]!r}. The columns are {list(table)}.")
    if time is not False:
        table, index = index_by_time(table, clock, labels, dayfirst, notes)
    else:
        index = None
    codes = None if missing is None else _listed(missing)
    for name in table:
        if name in labels:
            table[name] = table[name].astype(str).where(table[name].notna())
        else:
            column = convert(table[name], marks, codes or [], notes)
            table[name] = without_codes(column, codes, notes)
    table.index = pd.RangeIndex(len(table)) if index is None else index
    table.attrs = {"notes": notes.sentences}
    for sentence in notes.warnings:
        warnings.warn(sentence, stacklevel=2)
    return table


def _listed(value: Any) -> list[Any]:
    return [value] if np.isscalar(value) else list(value)
