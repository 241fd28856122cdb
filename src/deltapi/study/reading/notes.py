"""The record of what was done to a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Notes:
    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, sentence: str, *, warn: bool = False) -> None:
        self.sentences.append(sentence)
        if warn:
            self.warnings.append(sentence)

    def skipped(self, what: str, lines: Sequence[int]) -> None:
        if len(lines):
            self.add(f"Skipped {what} on {where(lines)}.")


def where(lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"line {lines[0]}"
    return f"{len(lines):,} lines, first on line {lines[0]}"


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
