"""The models that a study sets beside its own."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from deltapi._data.clock import read_axis
from deltapi._kernels.threads import serial_blas
from deltapi._methods.season import CALENDAR, SURE_HARMONICS, Cycle, harmonics
from deltapi._methods.sieve import stretches
from deltapi.study.captions import BOOSTING, FOREST, LINEAR, RIDGE
from deltapi.study.record import Record

_MOST_ROWS = 40_000  # that trees learn from


@serial_blas()
def rivals(
    record: Record, inputs: list[Hashable], season: Sequence[str], past: np.ndarray, now: np.ndarray
) -> pd.DataFrame:
    """Forecasts of the rows `now`, by models fitted to those of the `past`.

    All get the season, or a model that knows the date would seem to gain by being nonlinear.
    """
    y, waves = record.y.to_numpy(), _waves(record.X.index, season)
    numbers = _numbers(record.X)
    every, chosen = np.c_[numbers, waves], np.c_[_numbers(record.X[inputs]), waves]
    phases = np.c_[numbers, _waves(record.X.index, season, 1)]
    some = np.flatnonzero(past)[stretches(past.sum(), _MOST_ROWS)]

    def forecast(model: Any, terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
        terms = terms if terms.shape[1] else np.zeros((len(y), 1))
        return model.fit(terms[rows], y[rows]).predict(terms[now])

    def scaled(model: Any) -> Any:
        return make_pipeline(StandardScaler(), model)

    forest = ExtraTreesRegressor(
        50, min_samples_leaf=2, max_features=1 / 3, n_jobs=-1, random_state=0
    )
    forecasts = {
        LINEAR: forecast(scaled(LinearRegression()), chosen, past),
        "persistence": record.persistence[now].to_numpy(),
        "climatology": _climatology(record.y, past)[now],
        RIDGE: forecast(scaled(RidgeCV(np.logspace(-2, 5, 15))), every, some),
        FOREST: forecast(forest, phases, some),
    }
    with threadpool_limits(1):  # On a busy machine, its threads would spin and wait for minutes.
        boosting = HistGradientBoostingRegressor(max_bins=63, random_state=0)
        forecasts[BOOSTING] = forecast(boosting, phases, some)
    return pd.DataFrame(forecasts, record.y.index[now])


def _climatology(y: pd.Series, past: np.ndarray) -> np.ndarray:
    """Each group's mean for the month, and for the hour within days. Without dates, its mean."""
    time = y.index.get_level_values(-1)
    keys = [np.zeros(len(y)), *(y.index.get_level_values(i) for i in range(y.index.nlevels - 1))]
    keys += [time.month, time.hour] if isinstance(time, pd.DatetimeIndex) else []
    known, means = pd.Series(np.where(past, y, np.nan)), pd.Series(np.nan, range(len(y)))
    for count in range(len(keys), 0, -1):  # A cell that the past lacks takes a coarser mean.
        means = means.fillna(known.groupby(list(map(np.asarray, keys[:count]))).transform("mean"))
    return means.to_numpy()


def _waves(index: pd.Index, season: Sequence[str], count: int = SURE_HARMONICS) -> np.ndarray:
    cycles = [Cycle(name, CALENDAR[name], count) for name in season]
    return harmonics(cycles, read_axis(index)[0] if cycles else np.zeros(len(index))).T


def _numbers(X: pd.DataFrame) -> np.ndarray:
    return (pd.get_dummies(X) if X.shape[1] else X).to_numpy(float)
