"""The candidates of a study, for every row of its table and a horizon beyond."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deltapi._data.clock import steps
from deltapi._data.embed import Candidate, HalfLives, Lags, candidates, lagged
from deltapi.study import plan
from deltapi.study.options import option
from deltapi.study.plan import LAST_READING
from deltapi.study.timing import STALE, Step, extended, step_of


@dataclass(frozen=True)
class Offer:
    X: pd.DataFrame
    candidates: dict[Hashable, Candidate]  # by label; empty without lags
    step: Step
    reached: np.ndarray  # whether the table has the times that a row's lags and averages need
    same_step: pd.DataFrame  # the drivers that are offered only with a lag, without one
    notes: list[str]


def without_lags(frame: pd.DataFrame, target: str) -> Offer:
    note = "No lags were tried. If the rows are steps in time, ask for lags."
    everywhere = np.ones(len(frame), bool)
    return Offer(frame.drop(columns=target), {}, Step(1, "row"), everywhere, frame[[]], [note])


def with_lags(
    frame: pd.DataFrame,
    target: str,
    early: np.ndarray,
    lags: Lags | None,
    special: dict[str, Lags],
    averages: HalfLives | None,
    horizon: int,
) -> Offer:
    try:
        steps(frame.index)
    except ValueError as error:
        raise ValueError(
            f"Lags need a regular clock, but {error}. Mark separate records with "
            f"{option('group')}, or count rows as steps with {option('time', False)} and "
            f"{option('lags')}, or use no lags with {option('lags', 0)}."
        ) from error
    y, step, own = frame[target], step_of(frame.index), special.get(target, lags)
    drivers = frame.drop(columns=target).select_dtypes(["number", "bool"])
    gap, last = plan.sampling_gap(y[early]), target + LAST_READING
    if gap > 1 and own != 0 and not isinstance(own, Iterable):  # Its lags would all be missing.
        inside, beyond = (plan.last_known(y, 0, oldest) for oldest in (STALE * gap, gap - 1))
        frame = frame.assign(**{last: np.where(_after_the_last(y), beyond, inside)})
        special = special | {target: 0, last: 1}
    if lags is None:
        inputs = frame[early].drop(columns=[name for name in special if special[name] in (0, [0])])
        count = plan.default_lags(inputs, y[early].notna().to_numpy(), horizon)
        free = [name for name in drivers if name not in special]
        if averages is None and free:
            drivers = drivers[free]
            averages = plan.default_averages(y[early], count, drivers[early])
    by_column = {name: special.get(name, count if lags is None else lags) for name in frame}
    wanted = candidates(frame, target, by_column, dict.fromkeys(drivers, averages or ()), horizon)
    soon = list(dict.fromkeys(str(each.column) for each in wanted if each.lag < horizon))
    if target in soon:
        raise ValueError(f"At a horizon of {horizon}, the target's lags start at {horizon}.")
    notes = [f"The forecast looks {step.times(horizon)} ahead."]
    notes += [f"Values of {', '.join(soon)} within the horizon are taken as known."] * bool(soon)
    complete = pd.DataFrame({target: 1.0}, frame.index)
    spans = list({each._replace(column=target) for each in wanted})
    return Offer(
        X=lagged(extended(frame, horizon), wanted),
        candidates={each.label: each for each in wanted},
        step=step,
        reached=lagged(complete, spans).notna().all(axis=1).to_numpy(),
        same_step=frame[[name for name in frame if name not in (target, last, *soon)]],
        notes=notes,
    )


def future(X: pd.DataFrame, y: pd.Series, months: Sequence[int] | None) -> pd.DataFrame:
    """The rows that follow the last target of their record."""
    X = X[_after_the_last(y.reindex(X.index))]
    return X[X.index.get_level_values(-1).month.isin(months)] if months else X


def _after_the_last(y: pd.Series) -> np.ndarray:
    later = y.groupby(level=0, observed=True).bfill() if y.index.nlevels > 1 else y.bfill()
    return later.isna().to_numpy()
