"""What a notebook of the compendium needs: its data, a place for results, and verdicts.

Notebooks never write to the committed results. They save into the folder that `deltapi reproduce`
or the tests name, and into results/ beside the notebook when run by hand.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deltapi.compendium import results
from deltapi.compendium.layout import HOME
from deltapi.compendium.scorecard import AGREES, DIFFERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The folder that holds published/, observed/ and results/.
DATA = HOME / "data"


def published(name: str, **options: Any) -> pd.DataFrame:
    """The papers' numbers in data/published/NAME.csv. `options` go to `pandas.read_csv`."""
    return pd.read_csv(DATA / "published" / f"{name}.csv", comment="#", **options)


def observed(name: str, **options: Any) -> pd.DataFrame:
    """The real record in data/observed/NAME.csv. `options` go to `pandas.read_csv`."""
    return pd.read_csv(DATA / "observed" / f"{name}.csv", comment="#", **options)


def save_table(
    name: str,
    table: pd.DataFrame | pd.Series,
    *,
    atol: float | Mapping[str, float] = 0.0,
    rtol: float | Mapping[str, float] = 0.0,
    derived: Sequence[str] = (),
) -> pd.DataFrame | pd.Series:
    """Save `table` as NAME.csv for the regression check, and return it for display.

    A rerun passes if each number is within `atol` + `rtol` |reference|. A tolerance is one number
    for all columns, or a mapping by column. The index and all text must match exactly, except in
    the `derived` columns: text that follows from the numbers, and may tip over as they move.
    """
    flat = pd.DataFrame(table).copy()
    flat.columns = [
        " ".join(map(str, column)) if isinstance(column, tuple) else str(column) for column in flat
    ]
    tolerances: dict[str, Any] = {"derived": list(derived)} if derived else {}
    for kind, tolerance in {"atol": atol, "rtol": rtol}.items():
        if not isinstance(tolerance, Mapping):
            tolerance = dict.fromkeys(flat.select_dtypes("number"), tolerance)
        if unknown := set(tolerance) - set(flat):
            raise ValueError(f"{kind} names {sorted(unknown)}, but the columns are {list(flat)}.")
        tolerances[kind] = {column: float(value) for column, value in tolerance.items() if value}
    numbered = flat.index.names == [None] and flat.index.dtype.kind == "i"
    results.save(_folder(), f"{name}.csv", flat.reset_index(drop=numbered), tolerances)
    return table


def save_figure(name: str, figure: "Figure", *, tolerance: float = 0.01) -> None:
    """Save `figure` as NAME.png, and its plotted data for the regression check.

    A rerun passes if no point moves by more than `tolerance` times the range of its panel's data.
    """
    from deltapi.compendium.plotted import plotted_data

    results.save(_folder(), f"{name}.figure.csv", plotted_data(figure), {"of_range": tolerance})
    figure.savefig(_folder() / f"{name}.png", dpi=130, metadata={"Software": None})


def judge(
    claim: str,
    published: pd.Series,
    ours: pd.Series,
    spread: pd.Series,
    *,
    within: float | pd.Series,
) -> pd.DataFrame:
    """Set our numbers beside the published ones: each is reproduced if the gap is `within`.

    The series are matched by label, and every published number needs one of ours. Verdicts saved
    as the table "verdicts" enter the scorecard, with one line for each `claim`.
    """
    table = published.to_frame("published").assign(ours=ours, spread=spread, allowed=within)
    if missing := list(table.index[table.ours.isna() | table.allowed.isna()]):
        raise ValueError(f"{claim}: nothing to set beside the published {missing}.")
    agrees = (table.ours - table.published).abs() <= table.allowed
    table["verdict"] = np.where(agrees, AGREES, DIFFERS)
    return pd.concat({claim: table}, names=["claim", "quantity"])


def _folder() -> Path:
    return Path(os.environ.get(results.FOLDER_VARIABLE, "results"))
