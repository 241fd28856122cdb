"""The sizes that are accepted, and checks of whole-number options."""

from numbers import Integral
from typing import Any

MIN_ROWS = 10
MAX_ROWS = 20_000_000
MAX_CANDIDATES = 2_000
MAX_CLASSES = 100
MAX_VALUES = 200_000_000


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
