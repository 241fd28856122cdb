"""What the notebook of `deltapi study` needs beside the public calls.

Users keep their copies of that notebook, so these names are public too.
"""

from deltapi._style import plain
from deltapi.study.answer import LINEAR, NEIGHBOURS, in_words
from deltapi.study.record import check_names, linear_terms, prepare_record
from deltapi.study.report import save, say, show

__all__ = [
    "LINEAR",
    "NEIGHBOURS",
    "check_names",
    "in_words",
    "linear_terms",
    "plain",
    "prepare_record",
    "save",
    "say",
    "show",
]
