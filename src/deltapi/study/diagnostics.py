"""What a study asks of its fitted model: shapes, regimes, and whether it lacks same-step inputs."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from deltapi._methods.independence_test import independence_test
from deltapi._methods.noise_floor import NoiseFloor, noise_floor
from deltapi._methods.sieve import stretches
from deltapi.study.backtest import Backtest
from deltapi.study.captions import NEIGHBOURS
from deltapi.study.scores import score

REGIMES = {"low": 0.5, "middle": 0.9, "high": 1.0}  # up to this quantile of the forecasts
_UNEVEN = 2.0  # the ratio between two regimes' errors
_REGIME_ROWS, _SHAPE_ROWS, _SHAPES = 40, 1_500, 4
_EDGES = np.r_[0, 0.02, np.linspace(0.1, 0.9, 9), 0.95, 0.98, 0.995]


def floor_table(floor: NoiseFloor, target: Hashable) -> pd.DataFrame:
    figures = {"floor": floor.sigma, "low": floor.interval[0], "high": floor.interval[1]}
    figures |= {"upper bound only": not floor.resolved, "best R²": floor.best_r2}
    figures |= {"linear residual": floor.linear_sigma, "p of linearity": floor.nonlinear_p_value}
    return pd.DataFrame(figures, pd.Index([target], name="target"))


def by_regime(test: Backtest) -> pd.DataFrame:
    """The floor and each model's error at low, middle and high forecasts. Empty if noise is even.

    Rows are sorted by the forecast: sorting by the outcome would make any model look biased.
    """
    some = stretches(len(test.fitted[1]))
    X, y = (part.iloc[some] for part in test.fitted)
    level = test.model.predict(test.record.X[~test.record.held].iloc[some])
    edges = np.quantile(level, list(REGIMES.values())[:-1])
    forecast = test.forecast.dropna()
    early, late = edges.searchsorted(level), edges.searchsorted(forecast[NEIGHBOURS])
    errors = ((y - level) ** 2).groupby(early).mean() ** 0.5
    if errors.max() < _UNEVEN * errors.min():
        return pd.DataFrame()
    rows = {}
    for number, (low, high) in enumerate(zip([None, *edges], [*edges, None], strict=True)):
        own = early == number
        if own.sum() >= _REGIME_ROWS and (late == number).sum() >= 5:
            floor = noise_floor(X[own], y[own]).sigma if y[own].nunique() > 1 else 0.0
            row = {"from": low, "to": high, "rows": (late == number).sum(), "floor": floor}
            rows[list(REGIMES)[number]] = row | dict(score(forecast[late == number])["RMSE"])
    table = pd.DataFrame.from_dict(rows if len(rows) > 1 else {}, orient="index")
    return table.rename_axis("regime")


def shapes(test: Backtest) -> dict[Hashable, pd.Series]:
    """The effect of each leading input on the forecast, about its mean."""
    X = test.record.X[~test.record.held]
    X = X.iloc[:: 1 + len(X) // _SHAPE_ROWS]
    leading = [label for label in test.selection.leading if X[label].nunique() > 1]
    return {label: _effect(test, X, label) for label in leading[:_SHAPES]}


def _effect(test: Backtest, X: pd.DataFrame, label: Hashable) -> pd.Series:
    """Accumulated local effects (Apley and Zhu 2020), which keep to rows that could occur."""

    def forecast(values: object) -> np.ndarray:
        return test.model.predict(X.assign(**{str(label): values}))

    if X[label].dtype.kind not in "iuf":
        common = X[label].value_counts().index[: min(8, X[label].nunique())]
        effect = pd.Series({str(level): forecast(level).mean() for level in common}).sort_values()
        return effect - effect.mean()
    values = X[label].to_numpy(float)
    edges = np.unique(np.r_[np.quantile(values, _EDGES, method="nearest")])
    edges = edges if len(edges) > 1 else np.unique(values)
    cell = np.clip(edges.searchsorted(values), 1, len(edges) - 1)
    rises = pd.Series(forecast(edges[cell]) - forecast(edges[cell - 1])).groupby(cell).mean()
    effect = np.r_[0, rises.cumsum()]
    return pd.Series(effect - np.interp(values, edges, effect).mean(), edges)


def same_step_gain(test: Backtest) -> pd.Series:
    """The share of the squared error that is left which each driver would remove at lag 0."""
    early = ~test.record.held
    drivers, (given, y) = test.record.same_step[early], test.fitted
    drivers = drivers.loc[:, drivers.nunique() > 1].select_dtypes("number")
    # A line on the forecast's errors finds the likeliest, so that only one needs the full test.
    errors = y - test.model.predict(test.record.X[early])
    link = drivers.corrwith(errors).abs().dropna()
    if link.empty:
        return pd.Series(dtype=float)
    found = independence_test(y, drivers[link.idxmax()], given=given if test.inputs else None)
    left = max(1 - test.selection.gains.sum(), found.gain, 1e-9)
    return pd.Series({link.idxmax(): found.gain / left * (found.p_value <= test.model.alpha)})
