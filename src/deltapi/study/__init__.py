"""What the notebook of `deltapi study` needs beside the public calls.

Users keep their copies of that notebook, so these names are public too, and so are those that it
takes from the modules. The modules that load scikit-learn are not imported here.
"""

from deltapi._style import plain
from deltapi.study.answer import in_words
from deltapi.study.captions import LINEAR, NEIGHBOURS
from deltapi.study.joining import read_files
from deltapi.study.record import check_names, prepare_record
from deltapi.study.report import draw, save, say, show

__all__ = [
    "LINEAR",
    "NEIGHBOURS",
    "check_names",
    "draw",
    "in_words",
    "plain",
    "prepare_record",
    "read_files",
    "save",
    "say",
    "show",
]
