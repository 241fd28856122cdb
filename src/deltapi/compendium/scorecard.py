"""The scorecard: the verdicts of the paper notebooks, one line for each claim."""

import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

VERDICTS = "verdicts.csv"
AGREES, DIFFERS = "reproduced", "differs"
_BLOCK = re.compile(r"(?<=^<!-- scorecard -->\n).*?(?=^<!-- /scorecard -->)", re.DOTALL | re.M)


def gather(folders: Iterable[Path]) -> pd.DataFrame:
    """The verdicts saved in `folders`; empty if there are none."""
    tables = [pd.read_csv(f / VERDICTS) for f in folders if (f / VERDICTS).exists()]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def summary(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, showing the number that comes closest to breaking its rule."""
    strain = (verdicts.ours - verdicts.published).abs() / verdicts.allowed
    rows = []
    for claim, numbers in verdicts.groupby("claim", sort=False):
        worst = numbers.loc[strain[numbers.index].fillna(0).idxmax()]
        agreeing = (numbers.verdict == AGREES).sum()
        verdict = AGREES if agreeing == len(numbers) else "partly" if agreeing else DIFFERS
        digits = max(0, 1 - math.floor(math.log10(worst.allowed or 1)))  # two of the allowed gap
        rows.append(
            {
                "result": claim,
                "verdict": f"{verdict} ({agreeing}/{len(numbers)})",
                "hardest number": worst.quantity,
                "paper": f"{worst.published:g}",
                "ours": f"{worst.ours:z.{digits}f} ± {worst.spread:.{digits}f}",
                "allowed": f"{worst.allowed:.2g}",
            }
        )
    return pd.DataFrame(rows)


def as_text(verdicts: pd.DataFrame, style: str, spell: Callable[[str], str] = str) -> str:
    """The summary as a table in one of tabulate's styles, and the count of numbers that agree.

    `spell` rewrites each cell before the columns are aligned.
    """
    cells = summary(verdicts).map(str).map(spell)
    table = cells.to_markdown(index=False, tablefmt=style, disable_numparse=True)
    agreeing = (verdicts.verdict == AGREES).sum()
    return f"{table}\n\n{agreeing} of {len(verdicts)} published numbers are reproduced.\n"


def outdated_pages(home: Path) -> dict[Path, str]:
    """The pages whose scorecard is not that of the committed results, each with its right text."""
    verdicts = gather(sorted(home.glob("data/results/papers/*")))
    if verdicts.empty:
        return {}
    card = as_text(verdicts, "github")
    pages = {p: p.read_text("utf-8") for p in [*home.glob("README.md"), *home.glob("docs/*.md")]}
    right = {page: _BLOCK.sub(lambda _: f"\n{card}\n", text) for page, text in pages.items()}
    return {page: text for page, text in right.items() if text != pages[page]}
