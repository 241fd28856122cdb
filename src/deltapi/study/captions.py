"""The fixed words of a report, and how it writes numbers, times and lists."""

from collections.abc import Iterable
from math import floor, log10

import pandas as pd

NEIGHBOURS, LINEAR = "weighted neighbours", "linear regression"
RIDGE, FOREST, BOOSTING = "ridge regression", "extra trees", "gradient boosting"

#: By table: its caption, and the columns that a reader is shown (None for all).
CAPTIONS: dict[str, tuple[str, list[str] | None]] = {
    "inputs": (
        "The selected inputs. The gain is the share of the variation that each adds to those "
        "above it, on rows that it was not fitted to. The weight is its say in which rows match.",
        ["gain", "weight"],
    ),
    "response": (
        "What a lasting rise of one unit in a driver adds to the target, by a linear fit, and how "
        "many time steps that takes.",
        None,
    ),
    "scores": (
        "Skill on the held-out rows. RMSE is the root mean square error, and CRPS the error of the "
        "whole forecast distribution: both are in the target's units, and lower is better. NSE "
        "(Nash–Sutcliffe) and KGE (Kling–Gupta) are 1 for a perfect forecast.",
        ["RMSE", "NSE", "KGE", "CRPS"],
    ),
    "origins": ("Root mean square error from each origin to the next.", None),
    "groups": (
        "NSE within each group: of the model for all groups, of the best model tried, and of our "
        "model when it is fitted to that group alone, with the inputs that then lead.",
        ["NSE", "best NSE", "own NSE", "own inputs"],
    ),
    "noise_floor": (
        "The noise floor with its 95% interval, and a linear fit's error, on the earlier rows.",
        ["floor", "low", "high", "upper bound only", "linear residual"],
    ),
    "outlook": ("Forecasts beyond the last target, with 90% intervals.", [NEIGHBOURS, "5%", "95%"]),
    "lead_times": ("Root mean square error, by the number of steps ahead.", None),
    "rows": ("What became of the rows.", None),
    "columns": ("What became of the columns. Lags and half-lives are in time steps.", None),
}
HEADINGS = {
    NEIGHBOURS: "forecast",
    "half": "steps to half",
    "nine tenths": "steps to nine tenths",
    "linear residual": "linear fit",
    "missing": "missing values",
}
REFERENCES = (
    "The deltapi developers. deltapi: the δ-test and partial information, reproduced and "
    "extended. Software, version {version}.",
    "Gasser, T., Sroka, L. and Jennen-Steinmetz, C. (1986). Residual variance and residual pattern "
    "in nonlinear regression. Biometrika 73, 625–633.",
    "Peterson, C. Determining dependency structures and estimating nonlinear regression errors "
    "without doing regression. Department of Theoretical Physics, University of Lund.",
    "Shah, R. D. and Peters, J. (2020). The hardness of conditional independence testing and the "
    "generalised covariance measure. Annals of Statistics 48, 1514–1538.",
    "Sharma, A. and Mehrotra, R. (2014). Partial information and partial weight: two new "
    "information theoretic metrics to help specify a data-based natural system model. "
    "International Conference on Hydroinformatics.",
)


def number(value: float, spread: float = 0) -> str:
    """To three digits, or to as many as show a `spread` about it."""
    if 0 < spread < abs(value) < 1e9 * spread:
        return f"{value:z,.{max(0, 1 - floor(log10(spread)))}f}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:z.3g}"


def listed(items: Iterable[object]) -> str:
    words = list(map(str, items))
    comma = "; " if any(", " in word for word in words) else ", "
    last = f"{comma}and " if comma == "; " else " and "
    return last.join(filter(None, [comma.join(words[:-1]), *words[-1:]]))


def when(time: object) -> str:
    if isinstance(time, pd.Timestamp):
        return f"{time:%Y-%m-%d}" if time == time.normalize() else f"{time:%Y-%m-%d %H:%M}"
    return f"{time:g}" if isinstance(time, float) else str(time)
