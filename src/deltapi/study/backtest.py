"""Forecasts of the held-out end from rolling origins (Tashman 2000), and beyond the record."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deltapi._methods.estimators import PartialWeightRegressor, refitted
from deltapi._methods.selection import Selection
from deltapi._progress import report, watched
from deltapi.study.captions import NEIGHBOURS
from deltapi.study.record import Record, check_names
from deltapi.study.response import further_averages
from deltapi.study.rivals import rivals
from deltapi.study.scores import BOUNDS, LEVELS, score

ORIGINS = 3
_STATION_ROWS = 50  # to select from


@dataclass(frozen=True)
class Backtest:
    record: Record
    selection: Selection
    model: PartialWeightRegressor  # fitted to the rows before the held-out end
    forecast: pd.DataFrame  # of each held-out row, by every model
    scores: pd.DataFrame
    origins: pd.DataFrame  # each model's error from one origin to the next

    @property
    def fitted(self) -> tuple[pd.DataFrame, pd.Series]:
        """The inputs and the target before the held-out end. A constant stands for no input."""
        X, y = self.record.X[~self.record.held], self.record.y[~self.record.held]
        return X[self.inputs] if self.inputs else X[[]].assign(nothing=0), y

    @property
    def inputs(self) -> list[Hashable]:
        """Of the forecast: those selected, and any averages that complete their response."""
        return self.model.selection_.selected


@watched("backtest")
def run(record: Record, *, alpha: float = 0.01, force: Sequence[str] = ()) -> Backtest:
    """Select once, before the held-out end. At each origin, fit every model to all before it."""
    check_names(force, record.X.columns, "candidate")
    X, y, early = record.X, record.y, ~record.held
    model = PartialWeightRegressor(alpha=alpha, force=force).fit(X[early], y[early])
    selection = model.selection_
    if more := further_averages(record, selection):
        inputs = selection.selected + more
        model = PartialWeightRegressor(alpha=alpha, force=inputs, max_inputs=len(inputs))
        model.fit(X[early], y[early])

    time, parts, quantiles = y.index.get_level_values(-1), {}, []
    held = time[record.held].sort_values()
    starts = held[np.arange(ORIGINS) * len(held) // ORIGINS].unique()
    stretch = starts.searchsorted(time, "right") - 1
    for number, start in enumerate(starts):
        report(f"origin {number + 1} of {len(starts)}", lasting=True)
        past, now = stretch < number, stretch == number
        latest = refitted(model, X[past], y[past]) if number else model
        quantiles.append(latest.predict_quantiles(X[now], [0.05, 0.95, *LEVELS]))
        part = rivals(record, model.selection_.selected, selection.season, past, now)
        part.insert(0, NEIGHBOURS, latest.predict(X[now]))
        part.insert(0, "observed", y[now].to_numpy())
        part.insert(4, BOUNDS[0], quantiles[-1][:, 0])
        part.insert(5, BOUNDS[1], quantiles[-1][:, 1])
        parts[start] = part
    order = np.argsort(np.argsort(stretch[record.held], kind="stable"))
    forecast = pd.concat(parts.values()).iloc[order].dropna(axis=1, how="all")
    if forecast.index.nlevels == 1:
        forecast = forecast.rename_axis("time" if time.name else "row")
    whole = {start: part[forecast.columns].dropna() for start, part in parts.items()}
    errors = {start: score(part)["RMSE"] for start, part in whole.items() if len(part)}
    scores = score(forecast, np.vstack(quantiles)[order, 2:])
    return Backtest(record, selection, model, forecast, scores, pd.DataFrame(errors))


def by_horizon(tests: Sequence[Backtest]) -> pd.DataFrame:
    return pd.concat({test.record.horizon: test.scores for test in tests}, names=["horizon"])


def lead_times(tests: Sequence[Backtest]) -> pd.DataFrame:
    """Each model's error, with a column for each horizon."""
    return pd.DataFrame({test.record.horizon: test.scores["RMSE"] for test in tests})


def outlook(tests: Sequence[Backtest]) -> pd.DataFrame:
    """Each step after the last target whose inputs are known, by the shortest horizon for it."""
    parts = []
    for test in tests:
        record = test.record
        # An average would outlast its driver's record, but the value that it ends at does not.
        ends = [
            record.candidates[j]._replace(half_life=0).label
            for j in test.inputs
            if j in record.candidates
        ]
        future = record.future.dropna(
            subset=record.future.columns.intersection([*test.inputs, *ends])
        )
        part = pd.DataFrame({"horizon": record.horizon}, future.index)
        part[[NEIGHBOURS, *BOUNDS]] = np.nan
        if len(future):
            model = refitted(test.model, record.X, record.y)
            part[NEIGHBOURS] = model.predict(future)
            part[BOUNDS] = model.predict_quantiles(future, [0.05, 0.95])
        parts.append(part)
    table = pd.concat([part for part in parts if len(part)] or parts)
    names = tests[0].forecast.index.names
    return table[~table.index.duplicated()].sort_index().rename_axis(names)


@watched("groups")
def by_group(test: Backtest) -> pd.DataFrame:
    """The scores of each group's held-out rows, and the inputs and skill of a model of its own."""
    record, rows = test.record, {}
    if record.y.index.nlevels == 1:
        return pd.DataFrame()
    for label, forecast in test.forecast.dropna().groupby(level=0, sort=False, observed=True):
        scores = score(forecast)
        best = scores["RMSE"].idxmin()
        rows[label] = {**scores.loc[NEIGHBOURS, ["rows", "RMSE", "NSE", "KGE"]], "best model": best}
        rows[label]["best NSE"] = scores.at[best, "NSE"]
        own = record.y.index.get_level_values(0) == label
        early, late = own & ~record.held, own & record.held
        if early.sum() >= _STATION_ROWS and record.y[early].nunique() > 1:
            model = PartialWeightRegressor(alpha=test.model.alpha)
            model.fit(record.X[early], record.y[early])
            alone = record.y[late].to_frame("observed").assign(own=model.predict(record.X[late]))
            rows[label]["own NSE"] = score(alone).at["own", "NSE"]
            rows[label]["own inputs"] = (
                "; ".join(record.names.get(j, str(j)) for j in model.selection_.leading) or "none"
            )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group").astype({"rows": int})
