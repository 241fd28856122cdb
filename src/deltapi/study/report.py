"""What a study shows and saves. Users' text stays text in the page and in a spreadsheet."""

import os
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from deltapi._extras import require
from deltapi._results import without_maths
from deltapi.study.answer import number

#: The environment variable by which the command asks the notebook for its tables.
FOLDER_VARIABLE = "DELTAPI_STUDY"

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
h1, p { overflow-wrap: anywhere } h2 { margin-top: 1.8em } img { max-width: 100% }
div { overflow-x: auto } table { border-collapse: collapse; margin: 1em 0; font-size: 14px }
th, td { padding: .2em .7em; text-align: left; border-bottom: 1px solid #ddd }
tbody th { font-weight: normal } td:not(:last-child) { white-space: nowrap }
td:nth-child(8) { min-width: 14em } /* the reason for a step */
"""


def say(sentences: Iterable[str]) -> None:
    """Display each sentence as a paragraph."""
    lines = list(sentences)
    _display("".join(f"<p>{escape(line)}</p>" for line in lines), "\n".join(lines))


def show(name: str, table: pd.DataFrame) -> None:
    """Display `table`, and save it."""
    save(name, table)
    if len(table):
        with pd.option_context("display.max_colwidth", None):
            html = table.to_html(float_format=number, na_rep="", border=0, index_names=False)
        _display(html, table.to_string(float_format=number, na_rep=""))


def save(name: str, table: pd.DataFrame) -> None:
    """Under the command, write NAME.csv. A run by hand leaves the command's files alone."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        table.reset_index().map(_inert).to_csv(Path(folder, f"{name}.csv"), index=False)


def page(notebook: Any, title: str) -> str:
    """The executed notebook as one page: the answer first, then the other outputs, and no code."""
    cells = [cell for cell in notebook.cells if "notebook-only" not in _tags(cell)]
    parts = [f"<h1>{escape(title)}</h1>"]
    for cell in sorted(cells, key=lambda cell: "answer" not in _tags(cell)):
        if cell.cell_type == "markdown":
            parts.append(require("mistune", "notebooks").html(cell.source))
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/png" in data:
                source = f"data:image/png;base64,{data['image/png'].strip()}"
                parts.append(f'<img alt="A chart of the results in this section" src="{source}">')
            parts.append(data.get("text/html", ""))
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{escape(title)}</title><style>{_STYLE}</style>"
    body = "\n".join(parts)
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'


def answer_text(notebook: Any) -> str:
    cells = [cell for cell in notebook.cells if "answer" in _tags(cell)]
    return "\n".join(out.data["text/plain"] for cell in cells for out in cell.get("outputs", []))


def _tags(cell: Any) -> list[str]:
    return cell.metadata.get("tags", [])


def _display(html: str, text: str) -> None:
    display = require("IPython.display", "notebooks").display
    display({"text/html": without_maths(html), "text/plain": text}, raw=True)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith((*"=+-@",)) else cell
