"""Opens text, Excel and Parquet files."""

import re
from pathlib import Path

import charset_normalizer
import pandas as pd

from deltapi._data.clock import holds_times
from deltapi._extras import require
from deltapi.study.options import option
from deltapi.study.reading.layout import HEAD, SEPARATORS, is_value, parse
from deltapi.study.reading.notes import Notes
from deltapi.study.reading.values import Marks

MAX_MEGABYTES, MAX_EXCEL_MEGABYTES = 1000, 100
EXCEL = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_cells(
    path: Path,
    header: int | None,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    notes: Notes,
) -> tuple[pd.DataFrame, Marks]:
    """The table under its column names, indexed by line number, with doubtful cells as text."""
    suffix = path.suffix.lower()
    limit = MAX_EXCEL_MEGABYTES if suffix in EXCEL else MAX_MEGABYTES
    if path.stat().st_size > limit * 10**6:
        raise ValueError(f"{path.name} is larger than the limit of {limit:,} MB.")
    if suffix in (".parquet", ".pq"):
        return _parquet(path, notes), Marks(decimal, set(), ",")
    if suffix in EXCEL:
        return parse(_sheet_as_text(path, sheet, notes), ["\t"], header, decimal, notes)
    if not encoding:
        # Ranked as prose, a table in UTF-8 can lose to cp1252, so the first that decodes is taken.
        matches = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=100)
        fitting = [name for match in matches for name in match.could_be_from_charset]
        if (encoding := min(fitting, key=ENCODINGS.index, default="utf_8")) == "cp1252":
            notes.add(
                f"The text is read as Windows-1252. If it looks wrong, pass {option('encoding')}."
            )
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path.name} is not {encoding} text. Save it as UTF-8, or pass {option('encoding')}."
        ) from error
    return parse(text, SEPARATORS, header, decimal, notes)


def _parquet(path: Path, notes: Notes) -> pd.DataFrame:
    require("pyarrow", "notebooks")
    table = pd.read_parquet(path)
    if isinstance(table.index, pd.PeriodIndex):
        table = table.to_timestamp()
    index = table.index
    if index.names == [None] and index.dtype.kind in "iu":
        if not isinstance(index, pd.RangeIndex):
            notes.add("Left out the index, which has no name and only numbers the rows.")
    else:
        names = ["time"] if index.names == [None] and holds_times(index) else index.names
        names = [f"{name} (index)" if name in table else name for name in names]
        table = table.rename_axis(names).reset_index()
    return table.rename(columns=str).set_axis(pd.RangeIndex(1, len(table) + 1))


def _sheet_as_text(path: Path, sheet: str | None, notes: Notes) -> str:
    calamine = require("python_calamine", "notebooks")
    try:
        book = pd.read_excel(
            path,
            [sheet] if sheet else None,
            engine="calamine",
            header=None,
            dtype=object,
            na_filter=False,
        )
    except calamine.CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from error
    tables = [
        name for name, cells in book.items() if cells.head(HEAD).map(is_value).sum().sum() > 1
    ]
    if len(tables) > 1:
        raise ValueError(f"The sheets {tables} all hold data. Choose one with {option('sheet')}.")
    name = (tables or list(book))[0]
    notes.add(f"Read the sheet {name!r}.")
    cells = book[name].map(_cell_as_text)
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def _cell_as_text(cell: object) -> str:
    """The number 1.234 becomes 1.2340, which no one can take for a thousand and more."""
    unclear = isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(cell))
    return f"{cell}0" if unclear else str(cell)
