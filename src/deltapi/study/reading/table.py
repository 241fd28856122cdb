"""Files as people hand them over, read into a table of numbers, text and times."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from deltapi.study.reading import months, timeline
from deltapi.study.reading.formats import read_cells
from deltapi.study.reading.notes import Notes
from deltapi.study.reading.times import take_time
from deltapi.study.reading.values import convert, without_codes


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
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, space-aligned text, Excel or Parquet, indexed by time where the file has it.

    Where a file can be read in two ways, a ValueError names the line and the option that settles
    it.

    Parameters
    ----------
    path : str or pathlib.Path
        The file.
    time : str, list of str or False, optional
        The column or columns that hold the time, or False for none.
    dayfirst : bool, optional
        Whether 01/02/2024 is 1 February.
    decimal : {".", ","}, optional
        The decimal mark.
    missing : float, str or list, optional
        Further values that mean "not measured". `[]` keeps every number, even -999.
    text : str or list of str
        Columns to keep as text.
    header : int, optional
        The line, from 1, that holds the column names, or 0 if none does.
    sheet : str, optional
        The name of an Excel sheet.
    encoding : str, optional
        That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    pandas.DataFrame
        In the file's order. `.attrs["notes"]` says what was skipped or changed.

    Examples
    --------
    >>> from deltapi.compendium import DATA
    >>> deltapi.read_table(DATA / "observed" / "fulda.csv").index[0]
    Timestamp('1979-01-01 00:00:00')
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    notes = Notes()
    table, marks = read_cells(Path(path), header, sheet, encoding, decimal, notes)
    clock, labels = _listed(time or ()), _listed(text)
    if unknown := [name for name in clock + labels if name not in table]:
        raise ValueError(f"There is no column {unknown[0]!r}. The columns are {list(table)}.")
    wide = months.year_and_months(table.drop(columns=labels), notes) if time is None else []
    times, codes = None, None if missing is None else _listed(missing)
    if time is not False:
        table, times = take_time(table, clock or wide[:1], labels, dayfirst, notes)
    for name, cells in table.items():
        if name in labels:
            table[name] = cells.astype(str).where(cells.notna())
        else:
            table[name] = convert(cells, marks, codes or [], notes)
        if not wide:  # else codes are judged against the whole series
            table[name] = without_codes(table[name], codes, notes)
    if wide:
        table, times = months.as_series(table, times, wide[1:], codes, notes)
    if times is not None:
        if times.dtype.kind == "M":
            times = timeline.without_drift(times, notes)
            table, times = timeline.without_events(table, times, labels, notes)
        timeline.report_disorder(times, notes)
    table.index = pd.RangeIndex(len(table)) if times is None else pd.Index(times)
    table.attrs = {"notes": notes.sentences}
    for sentence in notes.warnings:
        warnings.warn(sentence, stacklevel=2)
    return table


def _listed(value: Any) -> list[Any]:
    return [value] if np.isscalar(value) else list(value)
