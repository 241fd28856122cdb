"""Turns a column's cells into numbers, missing values or text."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deltapi.study.options import option
from deltapi.study.reading.notes import Notes, listed, where

MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "-", "--", "---", "–", "—"}
MISSING |= {".", "?", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
GROUPING = " '’\u00a0\u202f\u2009"


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{GROUPING}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:[eEdD][-+]?[0-9]+)?|[iI]nf(?:inity)?)")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_EITHER = f"{NUMBER['.'].pattern}|{NUMBER[','].pattern}"
QUANTITY = re.compile(rf"([<>$€£]?) ?({_EITHER})(\s?[%°$€£]\w?|\s[a-zA-Zµ][\w/²³]{{0,5}})?")
LOOKALIKE = r"\W*\d[\d,]*(?:\.\d+)?\W*[a-zA-Z]{0,4}"  # (1.5), 1.5-, 1.5*, 1.5mm

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 9) for part in range(4)]
CODES = [*_NINES, *(-code for code in _NINES), -9.9, -9.99, -9.999, 32767, -32767, -32768]
CODES += [-777, -888, -7777, -8888, 1e20, -1e20, 1e30, -1e30, 9.96921e36, -9.96921e36]


class Marks(NamedTuple):
    """What is known about a file's decimal mark."""

    given: str | None
    proven: set[str]  # by the first rows of any column
    separator: str


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell requires: 1.5 and 1,234.5 prove a point, 1.234 nothing."""
    fits = ([mark for mark in NUMBER if NUMBER[mark].fullmatch(cell)] for cell in cells)
    return {marks[0] for marks in fits if len(marks) == 1}


def convert(column: pd.Series, marks: Marks, missing: list[Any], notes: Notes) -> pd.Series:
    """`column` as numbers if it holds numbers, and otherwise as it was written."""
    if not (column.dtype == object or isinstance(column.dtype, pd.StringDtype)):
        return column
    name = column.name
    cells = column.dropna().astype(str).str.strip().astype(object)
    cells = cells[~cells.isin(["", *map(str, missing)])]
    distinct = cells.drop_duplicates()  # indexed by the line of first appearance
    distinct = distinct[~distinct.str.lower().isin(MISSING)]
    parts = distinct.str.extract(f"^(?:{QUANTITY.pattern})$")
    words = distinct[parts[1].isna()]
    labels = words[~words.str.fullmatch(LOOKALIKE)] if len(distinct) > 10 else words
    if 2 * len(labels) > len(distinct):
        if len(alike := distinct[distinct.str.casefold().duplicated()]):
            place = f"Column {name!r}: {alike.iloc[0]!r} on line {alike.index[0]}"
            notes.add(f"{place} differs from an earlier label only in letter case.", warn=True)
        if len(words) < len(distinct) or words.str.fullmatch(LOOKALIKE).all():
            notes.add(f"Column {name!r} is read as text, though it has numbers too.", warn=True)
        return cells.reindex(column.index)

    parts = parts.dropna(subset=1)
    units = (parts[0].fillna("") + parts[2].fillna("")).str.strip()
    unit = units.mode()[0] if len(units) and units.mode()[0] not in ("<", ">") else ""
    unclear = [*words.index[words.str.contains(r"\d")], *units.index[units != unit]]
    if unclear:
        line, cell = min(unclear), distinct[min(unclear)]
        raise ValueError(
            f"Line {line}: {cell!r} in column {name!r} is not a number like the others. Correct "
            f"it, or pass {option('missing', cell)} to leave it out, or {option('text', name)} if "
            "the column is text."
        )
    if unit:
        notes.add(f"Dropped {unit!r} from the numbers of column {name!r}.")
    if len(words):
        found, lines = listed(words[:5]), cells.index[cells.isin(words)]
        notes.add(f"Column {name!r}: {found} read as missing on {where(lines)}.", warn=True)
    mark = _decimal_mark(parts[1].rename(name), marks, notes)
    thousands = "," if mark == "." else "."
    plain = str.maketrans(mark + "−dD", ".-ee", thousands + GROUPING)
    numbers = pd.Series([float(cell.translate(plain)) for cell in parts[1]], distinct[parts.index])
    result = cells.map(numbers).reindex(column.index).astype(float)
    counts = not any(mark in cell for cell in parts[1]) and is_whole(result)
    return result.astype("int64") if counts else result


def mostly(pattern: str | re.Pattern[str], column: pd.Series) -> bool:
    start = column.head(50)
    sample = column.dropna().head(50) if start.hasnans else start
    return 2 * sum(bool(re.fullmatch(pattern, str(cell).strip())) for cell in sample) > len(sample)


def is_whole(numbers: pd.Series) -> bool:
    return bool(numbers.abs().lt(2**53).all() and (numbers % 1 == 0).all())


def _decimal_mark(numbers: pd.Series, marks: Marks, notes: Notes) -> str:
    misfits = {mark: numbers[~numbers.str.fullmatch(NUMBER[mark].pattern)] for mark in NUMBER}
    possible = [mark for mark in marks.given or NUMBER if misfits[mark].empty]
    if not possible:
        cells = misfits[marks.given or min(NUMBER, key=lambda mark: len(misfits[mark]))]
        raise ValueError(
            f"Line {cells.index[0]}: {cells.iloc[0]!r} in column {numbers.name!r} has another "
            f"decimal mark than expected. Use one mark throughout, and check {option('decimal')}."
        )
    marked = numbers[numbers.str.contains("[.,]")]
    if len(possible) == 1 or marked.empty:
        return possible[0]
    points = marked.str.contains(".", regex=False).all()
    if len(marks.proven) == 1:
        mark = min(marks.proven)
        notes.add(f"Column {numbers.name!r} takes the decimal mark {mark!r} from other columns.")
        return mark
    # Comma-separated files use points, and so do instruments that print three decimals.
    if points and (
        marks.separator == "," or (marks.separator != ";" and len(marked) == len(numbers))
    ):
        return "."
    raise ValueError(
        f"Line {marked.index[0]}: {marked.iloc[0]!r} in column {numbers.name!r} may have a decimal "
        f"mark or a thousands mark. Pass {option('decimal', '.')} or {option('decimal', ',')}."
    )


def without_codes(column: pd.Series, missing: list[Any] | None, notes: Notes) -> pd.Series:
    """`column` with the given codes, and usual ones far from its other values, as missing."""
    if column.dtype.kind not in "iuf":
        return column
    given = pd.to_numeric(pd.Series([str(c).replace(",", ".") for c in missing or []]), "coerce")
    values = column.to_numpy(float, na_value=np.nan)
    named = column.isin(given.dropna().astype("float32" if column.dtype == "float32" else float))
    with np.errstate(over="ignore"):  # codes often pass through single precision
        usual = pd.Index(values.astype("float32")).isin(np.array(CODES, "float32"))
    suspect = (usual & (missing != [])) | named.to_numpy(bool)
    others = values[~suspect & np.isfinite(values)]
    for code in np.unique(values[suspect]):
        found = values == code
        verdict = "code" if named[found].any() else _judge(code, found.sum(), others)
        place = f"Column {column.name!r} holds {code:.8g} on {where(column.index[found])}"
        if verdict == "code":
            column = column.mask(found)
            notes.add(f"{place}, read as missing.", warn=not named[found].any())
        elif verdict == "doubtful" and missing is None:
            raise ValueError(
                f"{place}, which may be a code for a missing value. Pass "
                f"{option('missing', int(code) if code % 1 == 0 else float(code))} "
                f"if it is, or {option('missing', [])} if it is a measurement."
            )
        elif verdict == "doubtful":
            notes.add(f"{place}, kept as a measurement though it looks like a code.", warn=True)
    return column


def _judge(code: float, count: int, others: np.ndarray) -> str:
    """Whether a value such as -999 is a "code", "real" or "doubtful" beside the other values."""
    typical = code <= -99 or code >= 999  # 99.9 and -9.9 are also everyday readings
    if not len(others):
        return "code" if typical else "doubtful"
    low, high = others.min(), others.max()
    beyond = max(low - code, code - high) / max(high - low, abs(code) / 10)
    if typical and (beyond > (0.5 if code < 0 else 2) or code < 0 <= low):
        return "code"
    if beyond > 0.25 or code < 0 <= low:
        return "doubtful"
    # Within the range, a code gives itself away by being alone or far commoner than its neighbours.
    distinct, counts = np.unique(others, return_counts=True)
    nearest = np.argsort(np.abs(distinct - code))[:10]
    lonely = code < 0 and abs(distinct[nearest[0]] - code) > abs(code) / 2
    return "doubtful" if typical and (lonely or count > 4 * counts[nearest].max()) else "real"
