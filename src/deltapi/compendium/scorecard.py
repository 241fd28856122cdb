"""The scorecard: a verdict for each claim of the papers, and a count of their printed numbers."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

AGREES, DIFFERS = "reproduced", "differs"
INFERRED = "†"  # ends the name of a result whose settings were chosen to match it


def gather(folders: Iterable[Path], table: str = "verdicts") -> pd.DataFrame:
    """The tables of that name in `folders`; empty if there are none."""
    files = [folder / f"{table}.csv" for folder in folders]
    tables = [pd.read_csv(file) for file in files if file.exists()]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def summary(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each result, showing the number that comes closest to breaking its rule."""
    strain = (verdicts.ours - verdicts.published).abs() / verdicts.allowed
    rows = []
    for claim, numbers in verdicts.groupby("claim", sort=False):
        worst = numbers.loc[strain[numbers.index].fillna(0).idxmax()]
        digits = max(0, 1 - math.floor(math.log10(worst.allowed or 1)))  # two of the allowed gap
        rows.append(
            {
                "non-zero numbers": claim,
                "reproduced": _tally(numbers),
                "hardest": worst.quantity,
                "paper": f"{worst.published:g}",
                "ours": f"{worst.ours:z.{digits}f} ± {worst.spread:.{digits}f}",
                "allowed": f"{worst.allowed:.{digits}f}",
            }
        )
    return pd.DataFrame(rows)


def as_text(folders: list[Path], style: str, spell: Callable[[str], str] = str) -> str:
    """Both tables in one of tabulate's styles, and the counts.

    `spell` rewrites each cell before the columns are aligned.
    """
    claims, verdicts = gather(folders, "claims"), gather(folders)
    tables = [claims, verdicts if verdicts.empty else summary(verdicts[verdicts.published != 0])]
    parts = [
        table.map(str).map(spell).to_markdown(index=False, tablefmt=style, disable_numparse=True)
        for table in tables
        if not table.empty
    ]
    if not verdicts.empty:
        parts.append(_counts(verdicts))
    return "\n".join(f"{part}\n" for part in parts)


def _counts(verdicts: pd.DataFrame) -> str:
    """Zeros and inferred settings make for easy agreement, so each is counted apart."""
    inferred, zero = verdicts.claim.str.endswith(INFERRED), verdicts.published == 0
    kinds = {
        "Non-zero printed numbers that are reproduced": verdicts[~inferred & ~zero],
        f"With settings inferred from those same numbers ({INFERRED})": verdicts[inferred & ~zero],
    }
    sentences = [
        f"{kind}: {_tally(some)}, where an answer of zero would score "
        f"{(some.published.abs() <= some.allowed).sum()}."
        for kind, some in kinds.items()
        if len(some)
    ]
    return "\n".join(sentences + [f"Printed zeros: {_tally(verdicts[zero])}."] * int(zero.any()))


def _tally(verdicts: pd.DataFrame) -> str:
    return f"{(verdicts.verdict == AGREES).sum()} of {len(verdicts)}"
