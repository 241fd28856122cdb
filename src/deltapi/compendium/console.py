"""Printing on a console or pipe whose encoding lacks some of our characters."""

import codecs
import io
import sys
import unicodedata
from typing import Any

_HANDLER = "deltapi.spell_out"
_SIGNS = {
    **{"±": "+/-", "≤": "<=", "≥": ">=", "≠": "!=", "×": "x", "√": "sqrt", "²": "^2", "³": "^3"},
    **{"°": "deg", "’": "'", "λ": "lambda", "\N{COMBINING MACRON}": "bar"},
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("▏▎▍▌▋▊▉█", "#"),  # of a progress bar
}


def spell_out_missing_characters() -> None:
    """Make stdout and stderr write "delta" for δ, and so on, where they would fail."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def printed(text: str) -> str:
    """`text` as stdout will show it."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, _HANDLER).decode(encoding)


def _spell_out(error: Any) -> tuple[str, int]:
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def _in_ascii(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    plain = unicodedata.normalize("NFKD", character)
    match unicodedata.name(plain[0], "").split():
        case ["GREEK", size, "LETTER", *_, name]:
            return name.lower() if size == "SMALL" else name.title()
    unaccented = "".join(part for part in plain if not unicodedata.combining(part))
    return unaccented.encode("ascii", "backslashreplace").decode()


codecs.register_error(_HANDLER, _spell_out)
