"""Finds the table in a text: its separator, its header, and where its rows start and end."""

import csv
import io
import re
from itertools import pairwise, repeat, takewhile, zip_longest
from statistics import multimode
from typing import NamedTuple

import numpy as np
import pandas as pd

from deltapi.study.options import option
from deltapi.study.reading.months import first_month
from deltapi.study.reading.notes import Notes
from deltapi.study.reading.stamps import CLOCK, DATE
from deltapi.study.reading.times import COMPACT, DATE_NAME, TIME_NAME
from deltapi.study.reading.values import MISSING, QUANTITY, Marks, proven_marks

HEAD, TAIL = 300, 50  # how many lines at each end are inspected; pandas parses the rest
SINGLE = "\x1f"  # occurs in no text, so it leaves a single column
SEPARATORS = ["\t", ";", "|", ",", " ", "  ", SINGLE]
# Before 3.1, pandas can be off in the last digit by default; 3.1 deprecates the option.
_INEXACT = pd.__version__.startswith(("2.", "3.0."))
EXACT_FLOATS = {"float_precision": "round_trip"} if _INEXACT else {}

# Not a comment: a spreadsheet error, or a first cell such as #1.
COMMENT = re.compile(r" *#(?!(?:N/A|DIV/0!|[A-Z]+[!?])(?!\w)|\w+[,;\t|])")
SUMMARY = re.compile(
    r"(grand )?totals?\b.*|.*:|(sum|summe|mean|average|avg)\b(?-i:(?! [A-Z]).*)"
    r"|(min|max|count)\b\W*([(\d].*)?",
    re.I,
)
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
    commented: Rows  # and the comments that could, as numpy.savetxt writes them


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


def _layout(lines: list[str], comments: dict[int, str], separator: str) -> Layout | None:
    """How the first lines look when split at `separator`, or None if they hold no table."""
    rows = _split(lines, separator)
    valued = [cells for cells in rows.values() if any(map(is_value, cells))]
    if not valued:
        return None
    body = valued[len(valued) // 3 :]
    width = max(multimode(map(len, body)))
    if width == 1 and separator != SINGLE:
        return None
    columns = list(zip_longest(*body, fillvalue=""))[:width]
    numeric = {i for i, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) >= len(body)}

    def is_data(cells: list[str]) -> bool:
        telling = _filled([cell for i, cell in enumerate(cells) if i in numeric] or cells)
        dashes = set(cells) <= {"", "-"}  # units of dimensionless columns
        return is_value(telling[0]) if telling else not dashes

    data = [line for line, cells in rows.items() if is_data(cells) and len(cells) >= min(width, 2)]
    # A title may be a year, a date or a span of years: rows of data come in runs, and are as wide.
    order, found = list(rows), {n for n in data if 3 * len(rows[n]) > width}
    runs = (line for i, line in enumerate(order) if found.issuperset(order[i : i + 2]))
    start = next(runs, data[0] if data else 0)
    data = [line for line in data if line >= start]
    above = {line: cells for line, cells in rows.items() if line < start}
    for cells in above.values():
        if len(cells) == width - 1 and first_month(cells) == 0:  # the years often have no name
            cells.insert(0, "")
    used, widest = sum(map(any, columns)), width if separator in (" ", "  ") else np.inf
    names = {n: sum(map(bool, cells)) for n, cells in above.items() if used <= len(cells) <= widest}
    needed = max(min(used, max(names.values(), default=0)), used - 1)
    headers = [line for line, count in names.items() if count >= needed]
    last = [n for n in comments if max(above, default=0) < n < start and comments[n]][-2:]
    remarks = (row for n in reversed(last) for row in _split([comments[n]], separator, n).items())
    commented = dict(takewhile(lambda row: len(row[1]) == width, remarks))
    return Layout(separator, rows, data, width, numeric, headers, commented) if data else None


def _preference(layout: Layout) -> tuple[bool, bool, int]:
    """The first separator that gives names, and leaves no "1980 10 01" in one cell."""
    crammed = any(re.fullmatch(r"\d{4}( +\d\d?){2,}", c) for c in layout.rows[layout.data[0]])
    return not (layout.headers or layout.commented), crammed, SEPARATORS.index(layout.separator)


def _is_units(cells: list[str]) -> bool:
    units = [bool(UNIT.fullmatch(cell) or is_value(cell)) for cell in cells if cell]
    return 2 * sum(units) >= len(units)


def _is_title(cells: list[str]) -> bool:
    return any(is_value(cell) or re.search(":| = |( .*){4}", cell) for cell in cells)


def _is_metadata(cells: list[str], below: str) -> bool:
    """Above rows that start with a date, "elevation,230" is neither data nor names."""
    keyed = [is_value(cell) for cell in cells if cell][-2:] == [False, True]
    dated = DATE.fullmatch(below) or re.fullmatch(COMPACT, below)
    return bool(keyed and dated and not TIME_NAME.fullmatch(cells[0]))


def _header(layout: Layout) -> int:
    """The line of the column names, as against titles above it and units below it, or 0."""
    rows, lines, commented = layout.rows, layout.headers, layout.commented
    timed = {n for n in lines if any(map(TIME_NAME.search, rows[n]))}
    titles = {n for n in lines if _is_title(rows[n])}
    dated = {n for n in timed - titles if any(map(DATE_NAME.fullmatch, rows[n]))}
    only_units = lines and all(map(_is_units, commented.values()))
    if commented and titles.issuperset(lines) and not only_units:
        upper, lower = min(commented), max(commented)
        names_time = any(map(TIME_NAME.fullmatch, commented[upper]))
        return upper if names_time and any(map(UNIT.fullmatch, commented[lower])) else lower
    if len(lines) > 1 and not dated and _is_metadata(rows[lines[-1]], rows[layout.data[0]][0]):
        return 0
    if not titles.issuperset(lines):  # a row such as "Ice,0.5" is data, not names
        lines = [n for n in lines if n in timed or not any(map(is_value, rows[n]))]
    for lower, upper in pairwise(reversed(lines)):
        if upper in titles or (lower in timed and upper not in timed):
            return lower
        if _is_units(rows[lower]) or (upper in dated and upper == lower - 1 and lower not in timed):
            continue
        if upper == lower - 1:
            raise ValueError(
                f"Lines {upper} and {lower} could both hold the column names. "
                f"Pass {option('header', upper)} or {option('header', lower)}, or "
                f"{option('header', 0)} if neither does."
            )
        return lower
    return lines[0] if lines else 0


def _footer(lines: list[str], layout: Layout) -> list[int]:
    """Closing lines that hold remarks or totals."""
    early = layout.data[: (len(layout.data) + 1) // 2]
    labels = {cell for line in early for cell in [*filter(None, layout.rows[line])][:1]}
    counted = all(map(is_value, _filled([*labels])))  # else "Min River" may be one more label
    footer: list[int] = []
    for line in range(len(lines), max(len(lines) - TAIL, layout.data[0]), -1):
        for cells in _split([lines[line - 1]], layout.separator).values():
            first, values = [*_filled(cells), ""][0], sum(map(is_value, cells))
            word, misfit = bool(first) and not is_value(first), len(cells) != layout.width
            prose = not values and (counted or len(_filled(cells)) == sum(map(bool, cells)))
            summary = (SUMMARY.match if counted else SUMMARY.fullmatch)(first)
            remark = word and first not in labels and (summary or prose or counted and misfit)
            if counted and layout.separator == " " and layout.width > 2:  # prose splits anyhow
                remark = remark or (misfit and values < 2) or (word and 3 * values < len(cells))
            if not remark or lines[line - 1].count('"') % 2:
                return footer
            footer.insert(0, line)
    return footer


def parse(
    text: str, separators: list[str], header: int | None, decimal: str | None, notes: Notes
) -> tuple[pd.DataFrame, Marks]:
    lines, comments = text.rstrip("\n").split("\n"), {}
    for number, line in enumerate(lines if "#" in text else [], 1):
        if "#" in line and number != header and COMMENT.match(line):
            comments[number], lines[number - 1] = line.lstrip("# "), ""
    preamble = next((i for i, line in enumerate(lines) if line.strip()), 0)
    head = lines[: max(preamble, header or 0) + HEAD]
    layouts = [found for s in {*separators, SINGLE} if (found := _layout(head, comments, s))]
    if not layouts:
        raise ValueError("The file holds no table of numbers.")
    most = max(len(found.data) for found in layouts)
    layout = min((found for found in layouts if 2 * len(found.data) >= most), key=_preference)
    separator, rows, start = layout.separator, layout.rows, layout.data[0]

    if header and header not in rows:
        raise ValueError(f"{option('header', header)}, but that line holds no column names.")
    line_above = rows.get(max((n for n in rows if n < start), default=0), [])
    unfit = header is None and not layout.headers and not _is_title(line_above)
    header = _header(layout) if header is None else header
    if names := (rows | layout.commented).get(header, []):
        start = next((n for n in rows if n > header and (n >= start or _has_number(rows[n]))), 0)
        if not start:
            raise ValueError(f"There are no rows below the column names on line {header}.")
    elif unfit and len(line_above) >= max(2, layout.width / 2):
        raise ValueError(
            f"Line {start} has {len(rows[start])} cells, but no line above it has as many names. "
            f"Give each column one name, or pass its line as {option('header')}, or "
            f"{option('header', 0)} for no names."
        )
    else:
        notes.add("The file has no column names, so the columns are numbered.", warn=True)
    footer = _footer(lines, layout)
    body = lines[start - 1 : footer[0] - 1 if footer else None]
    notes.skipped("comments", [n for n in comments if n != header])
    notes.skipped("text above the table", [n for n in rows if n < (header or start)])
    notes.skipped("units or formats", [n for n in rows if 0 < header < n < start])
    notes.skipped("text below the table", footer)
    padding = f'" \t{separator}'
    while not body[-1].strip(padding):
        body.pop()
    filled = np.fromiter(map(str.lstrip, body, repeat(padding)), bool, len(body))
    empty = [n for n in (start + np.flatnonzero(~filled)).tolist() if n not in comments]
    # In a single column an empty line is a missing value, and skipping it would close a gap.
    gaps = separator == SINGLE and 2 * len(empty) < len(body) - 1
    names_line = lines[header - 1] if header in rows else None
    repeats = [n for n, line in enumerate(body, start) if line == names_line]
    notes.skipped("empty rows", [] if gaps else empty)
    notes.skipped("repeated column names", repeats)
    for number in empty + repeats:
        body[number - start] = "nan" if gaps and not filled[number - start] else ""

    proven = proven_marks(cell for line in layout.data for cell in rows[line])
    marks = Marks(decimal, proven, separator)
    width = max(len(names), len(rows[start]), layout.width + (not names))
    return _named(_read_rows(body, start, width, layout.numeric, marks), names, layout), marks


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
    numbers = start + np.flatnonzero(np.fromiter(lines, bool, len(lines)))
    return table.set_axis(pd.Index(numbers[: len(table)]))  # fewer if a cell spans lines


def _named(table: pd.DataFrame, names: list[str], layout: Layout) -> pd.DataFrame:
    count = len(names) or layout.width
    if layout.separator in (" ", "  ") and (short := table[count - 1].isna()).any():
        raise ValueError(
            f"Line {short.idxmax()} has fewer than {count} cells, and spaces cannot show "
            "which is absent. Write NA in its place."
        )
    extra = table.iloc[:, count:].dropna(how="all")
    if not names:  # a flag may follow some rows, but a further number is a fault
        names, extra = [""] * table.shape[1], extra[extra.map(is_value).any(axis=1)]
    if len(extra):
        raise ValueError(f"Line {extra.index[0]} has more cells than the {count} columns.")
    kept = {i: n or f"column {i + 1}" for i, n in enumerate(names) if n or table[i].count()}
    labels = pd.Index(kept.values())
    if labels.has_duplicates:
        raise ValueError(f"Two columns are named {labels[labels.duplicated()][0]!r}. Rename one.")
    return table[list(kept)].set_axis(labels, axis=1)
