"""What a notebook of the compendium needs: its data, a place for results, and verdicts.

Notebooks never write to the committed results. They save into the folder that `deltapi reproduce`
or the tests name, and into results/NAME/ beside the notebook when run by hand.
"""

import os
import sys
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
SPREADS = 2.58


def published(name: str, **options: Any) -> pd.DataFrame:
    """Read a table of the papers' numbers from data/published.

    Parameters
    ----------
    name : str
        Of the file, without `.csv`.
    **options
        For `pandas.read_csv`. `#` starts a comment.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from deltapi import compendium
    >>> len(compendium.published("peterson_henon")) > 0
    True
    """
    return pd.read_csv(DATA / "published" / f"{name}.csv", comment="#", **options)


def observed(name: str, **options: Any) -> pd.DataFrame:
    """Read a real record from data/observed.

    Parameters
    ----------
    name : str
        Of the file, without `.csv`.
    **options
        For `pandas.read_csv`. `#` starts a comment.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from deltapi import compendium
    >>> len(compendium.observed("sunspots"))
    309
    """
    return pd.read_csv(DATA / "observed" / f"{name}.csv", comment="#", **options)


def save_table(
    name: str,
    table: pd.DataFrame | pd.Series,
    *,
    atol: float | Mapping[str, float] = 0.0,
    rtol: float | Mapping[str, float] = 0.0,
    derived: Sequence[str] = (),
) -> pd.DataFrame | pd.Series:
    """Save a table as NAME.csv for the regression check, and return it for display.

    Parameters
    ----------
    name : str
        Of the file, without `.csv`.
    table : pandas.DataFrame or pandas.Series
        Its index and all its text must match exactly in a rerun.
    atol, rtol : float, or a mapping by column
        A rerun passes if each number is within `atol` plus `rtol` times the size of its reference.
    derived : list of str
        Columns of text that follows from the numbers, and may tip over as they move.

    Returns
    -------
    pandas.DataFrame or pandas.Series
        The same table.

    Examples
    --------
    >>> from deltapi import compendium
    >>> compendium.save_table("noise", pd.DataFrame({"sigma": [0.5]}), atol=0.01)
       sigma
    0    0.5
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
    """Save a figure as NAME.png, and its plotted data for the regression check.

    Parameters
    ----------
    name : str
        Of the file, without `.png`.
    figure : matplotlib.figure.Figure
        No title, label or legend may change in a rerun.
    tolerance : float
        A rerun passes if no point moves by more than this share of the range of its panel's data.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from deltapi import compendium
    >>> (line,) = Figure().subplots().plot([1, 4, 9])
    >>> compendium.save_figure("squares", line.figure)
    """
    from deltapi.compendium.plotted import plotted_data, titles

    data, image = plotted_data(figure), _folder() / f"{name}.png"
    image.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(image, dpi=130, metadata={"Software": None})
    entry = {"of_range": tolerance, "titles": titles(figure), "image": results.digest(image)}
    results.save(image.parent, f"{name}.figure.csv", data, entry)


def judge(
    claim: str,
    published: pd.Series,
    ours: pd.Series,
    spread: pd.Series,
    *,
    within: float | pd.Series | None = None,
    digits: int | pd.Series = 15,
) -> pd.DataFrame:
    """Set our numbers beside the published ones, with a verdict for each.

    Verdicts that are saved as the table "verdicts" enter the scorecard.

    Parameters
    ----------
    claim : str
        The line of the scorecard.
    published, ours, spread : pandas.Series
        Matched by label. Every published number needs one of ours, and its spread over
        realisations.
    within : float or pandas.Series, optional
        The gap that is allowed. By default it is 2.58 spreads, the 99% range of a single
        realisation, plus the rounding.
    digits : int or pandas.Series
        The decimals to which the numbers were printed.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from deltapi import compendium
    >>> published, ours, spread = (pd.Series({"noise": x}) for x in (0.27, 0.263, 0.01))
    >>> compendium.judge("Logistic", published, ours, spread).verdict.item()
    'reproduced'
    """
    within = SPREADS * spread.fillna(0) + 0.5 * 10.0**-digits if within is None else within
    table = published.to_frame("published").assign(ours=ours, spread=spread, allowed=within)
    if missing := list(table.index[table.ours.isna() | table.allowed.isna()]):
        raise ValueError(f"{claim}: nothing to set beside the published {missing}.")
    agrees = (table.ours - table.published).abs() <= table.allowed
    table["verdict"] = np.where(agrees, AGREES, DIFFERS)
    return pd.concat({claim: table}, names=["claim", "quantity"])


def save_claims(claims: Mapping[str, tuple[Any, str]]) -> pd.DataFrame | pd.Series:
    """Save a verdict for each claim, which enters the scorecard.

    Parameters
    ----------
    claims : mapping
        From each claim to a pair: one check or several, each true or false, and its evidence in
        words.

    Returns
    -------
    pandas.DataFrame
        The verdicts, for display.

    Examples
    --------
    >>> from deltapi import compendium
    >>> compendium.save_claims({"Both lags show": ([True, False], "one does")}).verdict.item()
    'partly'
    """
    rows = {
        claim: ("holds" if np.all(checks) else "partly" if np.any(checks) else "fails", evidence)
        for claim, (checks, evidence) in claims.items()
    }
    table = pd.DataFrame(rows, ["verdict", "evidence"]).T.rename_axis("claim")
    return save_table("claims", table, derived=["evidence"])


def _folder() -> Path:
    if named := os.environ.get(results.FOLDER_VARIABLE):
        return Path(named)
    main = vars(sys.modules["__main__"])
    known = os.environ.get("JPY_SESSION_NAME"), main.get("__vsc_ipynb_file__"), main.get("__file__")
    return Path("results", Path(next(filter(None, known), f"unnamed-{os.getpid()}")).stem)
