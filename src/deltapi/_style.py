"""The one look of every figure. matplotlib is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from deltapi._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The palette of Okabe and Ito, whose colours stay distinct under common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999")


def settings() -> dict[str, Any]:
    """The style, as matplotlib rcParams."""
    return {
        "axes.prop_cycle": require("matplotlib", "notebooks").cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 11,
        "figure.constrained_layout.use": True,
        "figure.dpi": 100,
        "figure.figsize": (6.4, 3.8),
        "font.size": 11,
        "image.cmap": "cividis",
        "legend.fontsize": 10,
        "legend.frameon": False,
        "lines.linewidth": 1.8,
        "lines.markersize": 5,
    }


def plain(text: object) -> str:
    """`text` for a label, with `$` kept as a dollar sign and not read as mathematics."""
    return str(text).replace("$", r"\$")


def use_style() -> None:
    """Apply the shared style to every later figure, and show text in tables whole.

    Examples
    --------
    >>> from deltapi import compendium
    >>> compendium.use_style()
    """
    pd.set_option("display.max_colwidth", None)
    pyplot = require("matplotlib.pyplot", "notebooks")
    # A notebook's backend applies settings of its own when it loads, so it has to load first.
    pyplot.switch_backend(pyplot.get_backend())
    pyplot.rcParams.update(settings())


def axes(ax: "Axes | None" = None) -> "Axes":
    """`ax`, or new axes in the style. Pass users' text through `plain` before drawing it."""
    if ax is not None:
        return ax
    pyplot = require("matplotlib.pyplot", "notebooks")
    with pyplot.rc_context(settings()):
        return pyplot.subplots()[1]
