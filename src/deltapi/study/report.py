"""What a study shows and saves. Users' text stays text in the page and in a spreadsheet."""

import os
from base64 import b64encode
from collections.abc import Hashable, Iterable, Mapping
from html import escape
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deltapi._extras import require
from deltapi._results import without_maths
from deltapi.study.captions import CAPTIONS, HEADINGS, REFERENCES, number, when
from deltapi.study.options import FOLDER_VARIABLE

if TYPE_CHECKING:
    from deltapi.study.figures import Chart

_LONGEST = {"outlook": 12, "groups": 40}  # rows that are shown


def say(sentences: Iterable[str] | Mapping[str, str]) -> None:
    """Display each sentence as a paragraph. The keys of a mapping open theirs in bold."""
    pairs = list(
        sentences.items() if isinstance(sentences, Mapping) else (("", s) for s in sentences)
    )
    html = (
        f"<p>{f'<strong>{escape(key)}</strong> ' * bool(key)}{escape(text)}</p>"
        for key, text in pairs
    )
    _display("".join(html), "\n".join(f"{key} {text}".strip() for key, text in pairs))


def show(name: str, table: pd.DataFrame, names: Mapping[Hashable, str] | None = None) -> None:
    """Save `table`, and display it under plain headings, with the `names` of its inputs."""
    save(name, table)
    if table.empty:
        return
    caption, columns = CAPTIONS.get(name, ("", None))
    table = table if columns is None else table.filter(columns)
    longest = _LONGEST.get(name, 100)
    caption += f" All {len(table):,} rows are in {name}.csv." * (len(table) > longest)
    table = table.head(longest).reset_index()
    spread = (table["95%"] - table["5%"]).median() if "95%" in table else 0
    for share in table.filter(["gain", "weight"]):
        table[share] = table[share].clip(lower=0).map("{:.1%}".format)
    table = table.map(lambda cell: _cell((names or {}).get(cell, cell), spread))
    table.columns = [HEADINGS.get(column, _cell(column)) for column in table]
    html = table.to_html(border=0, index=False, justify="left", classes=name)
    html = html.replace(
        "<thead>", f"<caption>{escape(caption)}</caption><thead>" if caption else "<thead>", 1
    )
    _display(html, table.to_string(index=False))


def save(name: str, table: pd.DataFrame) -> None:
    """Under the command, write NAME.csv. A run by hand leaves the command's files alone."""
    if (folder := os.environ.get(FOLDER_VARIABLE)) and table.shape[1]:
        table.reset_index().map(_inert).to_csv(Path(folder, f"{name}.csv"), index=False)


def draw(name: str, chart: "Chart | None") -> None:
    """Display a figure with its caption. Under the command, write NAME.svg."""
    if chart is None:
        return
    pyplot, image = require("matplotlib.pyplot", "notebooks"), BytesIO()
    chart.figure.savefig(image, format="png", metadata={"Software": None})
    if folder := os.environ.get(FOLDER_VARIABLE):
        chart.figure.set_layout_engine("none")  # It is laid out already.
        with pyplot.rc_context({"svg.hashsalt": name}):
            chart.figure.savefig(Path(folder, f"{name}.svg"), metadata={"Date": None})
    pyplot.close(chart.figure)
    data = {"image/png": b64encode(image.getvalue()).decode(), "text/plain": f"<Figure: {name}>"}
    about = {"image/png": {"alt": f"{chart.alt}."}, "figure": name}
    require("IPython.display", "notebooks").display(data, metadata=about, raw=True)
    _display(f"<figcaption>{escape(chart.caption)}</figcaption>", chart.caption)


def page(notebook: Any, title: str, command: str, folder: Path) -> str:
    """The executed notebook as one page: the answer first, then the other outputs, and no code."""
    cells = [cell for cell in notebook.cells if "notebook-only" not in _tags(cell)]
    parts = [f"<h1>{escape(title)}</h1>"]
    for cell in sorted(cells, key=lambda cell: "answer" not in _tags(cell)):
        if cell.cell_type == "markdown":
            parts.append(require("mistune", "notebooks").html(cell.source))
        outputs = (output for output in cell.get("outputs", []) if "data" in output)
        for output in outputs:
            if name := output.metadata.get("figure"):
                image = b64encode((folder / f"{name}.svg").read_bytes()).decode()
                alt, caption = (
                    escape(output.metadata["image/png"]["alt"]),
                    next(outputs).data["text/plain"],
                )
                parts.append(f'<figure><img alt="{alt}" src="data:image/svg+xml;base64,{image}">')
                parts.append(f"<figcaption>{escape(caption)}</figcaption></figure>")
            parts.append(output.data.get("text/html", ""))
    parts.append(f"<p>This report was made by deltapi {version('deltapi')}, with the command:</p>")
    parts.append(f"<pre>{escape(command)}</pre><h2>What to cite</h2><ul>")
    parts += [f"<li>{escape(each.format(version=version('deltapi')))}</li>" for each in REFERENCES]
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{escape(title)}</title><style>{style}</style>"
    body = "\n".join(parts)
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}</ul></body></html>\n'
    )


def answer_text(notebook: Any) -> str:
    cells = [cell for cell in notebook.cells if "answer" in _tags(cell)]
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    return "\n".join(filter(None, (output.data["text/plain"] for output in outputs)))


def _tags(cell: Any) -> list[str]:
    return cell.metadata.get("tags", [])


def _display(html: str, text: str) -> None:
    display = require("IPython.display", "notebooks").display
    display({"text/html": without_maths(html), "text/plain": text}, raw=True)


def _cell(value: Any, spread: float = 0) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value, spread) if isinstance(value, float) else when(value)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith((*"=+-@",)) else cell
