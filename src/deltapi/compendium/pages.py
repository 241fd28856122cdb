"""Numbers in prose come from data/results, in the README, the docs and the notebooks alike.

A number is followed by a comment that says where it comes from, and keeps its own format:

    0.85<!-- 2_logistic/verdicts; Logistic B; λ̄1; ours -->

That is the notebook and its table, the first cells of the row, and the column. A cell may be cut
short, or be `*` for any. Several rows need `mean`, `min`, `max` or `sum` before the table. In a
notebook, its own name is left out. The scorecard is filled in as a block.
"""

import re
from pathlib import Path

import pandas as pd

from deltapi.compendium import execute, scorecard
from deltapi.compendium.layout import notebooks
from deltapi.compendium.pairs import unsaved

_NUMBER = re.compile(r"(?<![\d.])(−?\d[\d,]*(?:\.(\d+))?)([%×]?<!--([^>]*?;[^>]*?)-->)")
_BLOCK = re.compile(r"(?<=^<!-- scorecard -->\n).*?(?=^<!-- /scorecard -->)", re.DOTALL | re.M)
_SOURCE = re.compile(r"(?:(mean|min|max|sum) )?(?:(\w+)/)?(\w+)")


def filled(text: str, home: Path, own: Path | None = None) -> str:
    """`text` with every number as the results give it. `own` holds those of its notebook."""

    def number(found: re.Match[str]) -> str:
        source = " ".join(re.sub(r"\n#", " ", found[4]).split())
        try:
            value = _value(source, home, own)
        except (OSError, LookupError) as error:
            raise LookupError(f"No single number answers to <!-- {source} -->") from error
        return f"{value:z,.{len(found[2] or '')}f}".replace("-", "−") + found[3]

    def card(_: re.Match[str]) -> str:
        folders = sorted(home.glob("data/results/papers/*"))
        return f"\n{scorecard.as_text(folders, 'github')}\n"

    return _BLOCK.sub(card, _NUMBER.sub(number, text))


def outdated(home: Path) -> dict[Path, str]:
    """The pages and scripts that differ from the committed results, each with its right text."""
    pages = dict.fromkeys([*home.glob("README.md"), *home.glob("docs/*.md")])
    pages |= {notebook.source: notebook.reference() for notebook in notebooks(home=home)}
    right = {}
    for page, own in pages.items():
        text = page.read_text("utf-8")
        try:
            if (new := filled(text, home, own)) != text:
                right[page] = new
        except LookupError as error:
            raise ValueError(f"{page}: {error}") from error
    return right


def refresh(home: Path) -> None:
    """Rewrite those, and carry each script's prose into its .ipynb where their code is the same."""
    safe = [n for n in notebooks(home=home) if n.ipynb.exists() and not unsaved(n)]
    for page, text in outdated(home).items():
        page.write_text(text, "utf-8")
    for notebook in safe:
        execute.update_prose(notebook.ipynb, execute.read(notebook.source))


def _value(source: str, home: Path, own: Path | None) -> float:
    where, *cells, column = source.split("; ")
    found = _SOURCE.fullmatch(where)
    folder = next(home.glob(f"data/results/*/{found[2]}"), None) if found and found[2] else own
    if not found or not folder:
        raise LookupError(where)
    table = pd.read_csv(folder / f"{found[3]}.csv", dtype=str, keep_default_na=False)
    for name, cell in zip(table, cells, strict=False):
        equal = table[name] == cell
        table = table[equal if equal.any() else table[name].str.startswith(cell.rstrip("*"))]
    if table.empty or (len(table) > 1 and not found[1]):
        raise LookupError(cells)
    return float(table[column].astype(float).agg(found[1] or "sum"))
