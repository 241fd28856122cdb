"""Finds the table in a text: its separator, its header, and where its rows start and end."""

import csv
import io
import re
from collections.abc import Callable
from itertools import zip_longest
from statistics import multimode
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltapi.study.reading.notes import Notes
from deltapi.study.reading.times import CLOCK, DATE, TIME_NAME
from deltapi.study.reading.values import MISSING, QUANTITY, Marks, proven_marks

HEAD, TAIL = 300, 50  # how many lines at each end are inspected; pandas parses the rest
SEPARATORS = ["\t", ";", "|", ",", " ", "  ", "\x1f"]  # the last stands for a single column
# Before 3.1, pandas can be off in the last digit by default; 3.1 deprecates the option.
_INEXACT = pd.__version__.startswith(("2.", "3.0."))
EXACT_FLOATS = {"float_precision": "round_trip"} if _INEXACT else {}

# Not a comment: a spreadsheet error, or a first cell such as #1.
COMMENT = re.compile(r"\n *#(?!(?:N/A|DIV/0!|[A-Z]+[!?])(?!\w)|\w+[,;\t|])[^\n]*")
SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average|avg|min|max|count)\b.*|.*:", re.I)
UNIT = re.compile(
    r"[\[(].*[\])]|[-=_ ]+|\d+[sdn]|1|units?:?|utc|[ymdh]{2,4}([-./: ]+[ymdhs]{2,4})*|deg.*"
    r"|[^\s\[(_]*[°%/²³][^\s\[(]*|[kcmµnh]?(m|g|s|l|pa|w|v|j|hz|bar)([ .]?[a-z]*\^?-?\d)*"
    r"|[ckfhd]|cfs|cms|ft|in|mb|pp[mb]|min|days?|years?|celsius|kelvin|percent|met(re|er)s",
    re.I,
)

Rows = dict[int, list[str]]  # the cells of each line that has any, by line number


class Layout(NamedTuple):
    separator: str
    rows: Rows
    data: list[int]  # the lines that hold measurements
    width: int
    numeric: set[int]  # the columns of numbers or times
    headers: list[int]  # the lines that could hold the names


def is_value(cell: object) -> bool:
    return any(kind.fullmatch(str(cell).strip()) for kind in (QUANTITY, DATE, CLOCK))


def _split(lines: list[str], separator: str, first: int = 1) -> Rows:
    if separator == "  ":
        lines, separator = _tabbed("\n".join(lines)).split("\n"), "\t"
    elif separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, line = {}, first
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows[line] = cells
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(f"Line {line} cannot be split into cells: {error}.") from error
    return rows


def _tabbed(text: str) -> str:
    """Columns set apart by two spaces or more, whose cells may hold single spaces."""
    return re.sub(r" {2,}", "\t", re.sub(r"(?m)^ +| +$", "", text))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in MISSING]


def _layout(lines: list[str], separator: str) -> Layout | None:
    """How the first lines look when split at `separator`, or None if they hold no table."""
    rows = _split(lines, separator)
    valued = [cells for cells in rows.values() if any(map(is_value, cells))]
    if not valued:
        return None
    body = valued[len(valued) // 3 :]
    width = max(multimode(map(len, body)))
    if width == 1 and separator != SEPARATORS[-1]:
        return None
    columns = list(zip_longest(*body, fillvalue=""))[:width]
    numeric = {i for i, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) >= len(body)}

    def is_data(cells: list[str]) -> bool:
        telling = _filled([cell for i, cell in enumerate(cells) if i in numeric] or cells)
        dashes = set(cells) <= {"", "-"}  # units of dimensionless columns
        return is_value(telling[0]) if telling else not dashes

    data = [line for line, cells in rows.items() if is_data(cells) and len(cells) >= min(width, 2)]
    # A title may be a lone year or date: rows of data come in runs.
    order, found = list(rows), set(data)
    runs = (line for i, line in enumerate(order) if found.issuperset(order[i : i + 2]))
    start = next(runs, data[0] if data else 0)
    data = [line for line in data if line >= start]
    used = sum(map(any, columns))
    names = {
        line: sum(map(bool, cells))
        for line, cells in rows.items()
        if line < start
        and used <= len(cells)
        and (len(cells) <= width or not separator.isspace() or separator == "\t")
    }
    needed = max(min(used, max(names.values(), default=0)), used - 1)
    headers = [line for line, count in names.items() if count >= needed]
    return Layout(separator, rows, data, width, numeric, headers) if data else None


def _header(layout: Layout) -> int:
    """The line of the column names, as against titles above it and units below it, or 0."""
    rows, lines = layout.rows, list(layout.headers)

    def mostly(test: Callable[[str], object], line: int) -> bool:
        cells = [cell for cell in rows[line] if cell]
        return 2 * sum(bool(test(cell)) for cell in cells) >= len(cells)

    def names_time(line: int) -> bool:
        return any(map(TIME_NAME.search, rows[line]))

    def is_title(line: int) -> bool:
        return any(is_value(c) or ":" in c or c.count(" ") > 3 for c in rows[line])

    if not all(map(is_title, lines)):  # a row such as "Ice,0.5" is data, not names
        lines = [n for n in lines if names_time(n) or not any(map(is_value, rows[n]))]
    while len(lines) > 1 and not is_title(lines[-2]):
        upper, lower = lines[-2:]
        if names_time(lower) and not names_time(upper):
            break
        if mostly(UNIT.fullmatch, lower) or mostly(is_value, lower):
            lines.pop()
        elif upper == lower - 1:
            raise ValueError(
                f"Lines {upper} and {lower} could both hold the column names. "
                f"Pass header={upper} or header={lower}."
            )
        else:
            break
    return lines[-1] if lines else 0


def _footer(lines: list[str], layout: Layout) -> list[int]:
    """Closing lines that hold remarks or totals."""
    first = max(len(lines) - TAIL, layout.data[0])
    labels = {layout.rows[line][0] for line in layout.data[: len(layout.data) // 2]} - {""}
    footer: list[int] = []
    for line in range(len(lines), first, -1):
        for cells in _split([lines[line - 1]], layout.separator).values():
            filled = _filled(cells)
            summary = filled and SUMMARY.fullmatch(filled[0]) and filled[0] not in labels
            prose = filled and not is_value(filled[0]) and all(map(is_value, labels - MISSING))
            remark = filled and not any(map(is_value, cells)) and filled[0] not in labels
            in_quotes = lines[line - 1].count('"') % 2
            if in_quotes or not (summary or remark or (prose and len(cells) != layout.width)):
                return footer
            footer.insert(0, line)
    return footer


def parse(
    text: str, separators: list[str], header: int | None, decimal: str | None, notes: Notes
) -> tuple[pd.DataFrame, Marks]:
    lines = text.rstrip("\n").split("\n")
    comments = {
        number: line
        for number, line in enumerate(lines, 1)
        if "#" in line and number != header and COMMENT.match("\n" + line)
    }
    for number in comments:
        lines[number - 1] = ""
    preamble = next((i for i, line in enumerate(lines) if line.strip()), 0)
    head = lines[: max(preamble, header or 0) + HEAD]
    layouts = [found for s in {*separators, SEPARATORS[-1]} if (found := _layout(head, s))]
    if not layouts:
        raise ValueError("The file holds no table of numbers.")
    most = max(len(found.data) for found in layouts)
    layout = min(
        (found for found in layouts if 2 * len(found.data) >= most),
        key=lambda found: (not found.headers, SEPARATORS.index(found.separator)),
    )
    separator, rows, start = layout.separator, layout.rows, layout.data[0]

    if header is not None and header not in rows:
        raise ValueError(f"header={header}, but line {header} holds no column names.")
    header = header or _header(layout)
    if header:
        names = rows[header]
        start = next((n for n in rows if n > header and (n >= start or _has_number(rows[n]))), 0)
        if not start:
            raise ValueError(f"There are no rows below the column names on line {header}.")
    elif (above := min(rows)) < start:
        raise ValueError(
            f"Line {start} has {len(rows[start])} cells, but no line above it has as many names. "
            "Give each column one name, or pass its line as header=."
        )
    else:  # numpy.savetxt, among others, writes the names as a comment
        remarks = [line.lstrip("# ") for number, line in comments.items() if number < above]
        fitting = [c for c in _split(remarks[-1:], separator).values() if len(c) == layout.width]
        names = fitting[0] if fitting else [""] * layout.width
        if not fitting:
            notes.add("The file has no column names, so the columns are numbered.", warn=True)
    footer = _footer(lines, layout)
    body = lines[start - 1 : footer[0] - 1 if footer else None]
    notes.skipped("comments", list(comments))
    notes.skipped("text above the table", [n for n in rows if n < header])
    notes.skipped("units or formats", [n for n in rows if header < n < start])
    notes.skipped("text below the table", footer)
    padding = f'" \t{separator}'
    while not body[-1].strip(padding):
        body.pop()
    empty = [n for n, line in enumerate(body, start) if not line.strip(padding)]
    empty = [n for n in empty if n not in comments]
    # In a single column an empty line is a missing value, and skipping it would close a gap.
    gaps = separator == SEPARATORS[-1] and 2 * len(empty) < len(body) - 1
    for number in empty:
        body[number - start] = "nan" if gaps else ""
    notes.skipped("empty rows", [] if gaps else empty)
    if header and lines[header - 1] in body:
        repeats = [n for n, line in enumerate(body, start) if line == lines[header - 1]]
        notes.skipped("repeated column names", repeats)
        for number in repeats:
            body[number - start] = ""

    proven = proven_marks(cell for line in layout.data for cell in rows[line])
    marks = Marks(decimal, proven, separator)
    width = max(len(names), len(rows[start]), layout.width)
    table = _read_rows(body, start, width, layout.numeric, marks)
    return _named(table, names, separator), marks


def _has_number(cells: list[str]) -> bool:
    return any(is_value(cell) and cell != "1" for cell in cells)  # 1 is also a unit


def _read_rows(
    lines: list[str], start: int, width: int, numeric: set[int], marks: Marks
) -> pd.DataFrame:
    text, separator = "\n".join([*lines, ""]), marks.separator
    known = {marks.given} if marks.given else marks.proven
    # With spaces, only a short row may come back empty, so that it can be told apart.
    empty = [""] if separator in (" ", "  ") else ["", "nan", "NaN"]
    absent = empty if len(empty) == 1 else [*empty, "NA", "N/A", "#N/A", "null"]
    try:
        table = pd.read_csv(
            # The padding makes pandas count lines as the file does.
            io.BytesIO(
                ("\n" * (start - 1) + (_tabbed(text) if separator == "  " else text)).encode()
            ),
            skiprows=start - 1,
            sep={" ": r"\s+", "  ": "\t"}.get(separator, separator),
            names=range(width),
            decimal=min(known, default="."),
            dtype=None if len(known) == 1 else str,
            keep_default_na=False,
            na_values={i: absent if i in numeric else empty for i in range(width)},
            skipinitialspace=True,
            low_memory=False,
            **EXACT_FLOATS,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"The rows do not line up: {str(error).split(':')[-1].strip()}."
        ) from error
    numbers = start + np.flatnonzero(list(map(bool, lines)))
    return table.set_axis(pd.Index(numbers[: len(table)]))  # fewer if a cell spans lines


def _named(table: pd.DataFrame, names: list[str], separator: str) -> pd.DataFrame:
    if separator in (" ", "  ") and (short := table[len(names) - 1].isna()).any():
        raise ValueError(
            f"Line {short.idxmax()} has fewer than {len(names)} cells, and spaces cannot show "
            "which is absent. Write NA in its place."
        )
    if (long := table.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise ValueError(f"Line {long.idxmax()} has more cells than the {len(names)} column names.")
    kept = {
        i: name or f"column {i + 1}" for i, name in enumerate(names) if name or table[i].count()
    }
    labels = pd.Index(kept.values())
    if labels.has_duplicates:
        raise ValueError(f"Two columns are named {labels[labels.duplicated()][0]!r}. Rename one.")
    return table[list(kept)].set_axis(labels, axis=1)
