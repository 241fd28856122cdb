"""Stepwise selection of inputs: the public call and its result."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deltapi import _plots
from deltapi._data.containers import Data
from deltapi._data.limits import check_count
from deltapi._data.prepare import prepare
from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel, serial_blas
from deltapi._methods.independence import testable
from deltapi._methods.search import calibrated
from deltapi._methods.season import Season, in_words
from deltapi._methods.sorting import unsorted
from deltapi._papers import stepwise
from deltapi._papers.steps import Search
from deltapi._papers.weights import weigh
from deltapi._progress import watched
from deltapi._results import Result

_NEARLY_ALL = 0.95
_STRETCHES, _STRETCHES_KEPT = 20, 15


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    """The inputs that `select` chose, and how.

    Attributes
    ----------
    selected : list
        Their labels, or their positions from 0 for an array. It may be empty.
    weights : pandas.Series
        Their partial weights, which sum to 1.
    pic : pandas.Series
        The partial informational correlation of each, from 0 to 1. For the default method it is
        given all the other selected inputs.
    p_values : pandas.Series
        Of each, given the others; default method only. They come after selection: they allow for
        every candidate, but not for the choice of those others.
    gains : pandas.Series
        What each adds out of sample, in the order of selection, as a share of the variance beyond
        season and trend; default method only.
    season : list of str
        The cycles that matter beside the selected inputs, such as "year".
    steps : pandas.DataFrame
        Each decision (forced, added, swapped in, removed, stopped), with its PIC, p-value,
        runner-up and reason.
    frequency : pandas.Series or None
        The share of resamples in which each candidate was chosen.
    rows : int
        How many were used.
    skipped : list
        The columns that could not be used.
    notes : list of str
        All that was dropped or reinterpreted.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> selection = deltapi.select(X, y)
    >>> selection.leading[0], round(selection.weights.sum())
    ('x3', 1)
    """

    selected: list[Hashable]
    weights: pd.Series
    pic: pd.Series
    p_values: pd.Series
    gains: pd.Series
    season: list[str]
    steps: pd.DataFrame
    frequency: pd.Series | None
    rows: int
    skipped: list[Hashable]
    notes: list[str]

    @property
    def reason(self) -> str:
        """Why the search stopped."""
        return str(self.steps["why"].iloc[-1])

    @property
    def leading(self) -> list[Hashable]:
        """The fewest inputs that carry 95% of the gains, the largest first."""
        gains = self.gains.fillna(1).clip(lower=0).sort_values(ascending=False, kind="stable")
        return list(gains.index[gains.cumsum() - gains <= _NEARLY_ALL * gains.sum()])

    def _findings(self) -> str:
        chosen = ", ".join(map(str, self.selected)) or "nothing"
        sentences = [f"Selected {chosen} from {self.rows:,} rows."]
        if self.gains.sum() > 0:
            shares = ", ".join(f"{label} {self.gains.at[label]:.1%}" for label in self.leading)
            sentences.insert(
                0,
                f"Out of sample, beyond any season and trend, the variance explained is: {shares}.",
            )
        if self.season:
            sentences.append(f"The season matters too: {in_words(self.season)}.")
        return " ".join([*sentences, f"Stopped: {self.reason}."])

    def to_frame(self) -> pd.DataFrame:
        return self.steps.dropna(axis=1, how="all").fillna({"input": "", "runner_up": ""})

    def plot(self, ax: Any = None) -> Any:
        """The PIC of each step beside that of its runner-up."""
        return _plots.selection_steps(self, ax)


@watched("select")
def select(
    X: Data,
    y: Data,
    *,
    method: str = "calibrated",
    alpha: float = 0.01,
    force: Sequence[Hashable] = (),
    max_inputs: int | None = None,
    season: Season = "auto",
    resamples: int = 0,
    seed: int = 0,
) -> Selection:
    """Choose the columns of X that y depends on, one at a time. The answer may be none.

    By default a candidate enters if some function of it covaries with y, once the inputs already
    chosen, the season and a trend are removed from both. It leaves again if others make it
    needless.

    Parameters
    ----------
    X : table
        The inputs, a column for each: numbers, text or dates. A pandas index is the clock.
    y : column
        Numbers, or class labels as text, categories or booleans.
    method : {"calibrated", "paper", "linear"}
        "calibrated" tests each step for any dependence in mean or spread. "paper" adds the highest
        PIC while it exceeds 0.1. "linear" adds to a regression while its residual variance falls by
        5%.
    alpha : float
        For "calibrated", the chance that any selected input is false.
    force : list
        Labels of inputs to keep whatever the evidence.
    max_inputs : int, optional
        The most inputs to return, forced ones included.
    season : "auto", float, list of float or None
        For "calibrated", the cycles to allow for, so that an input which only shares them is not
        selected. "auto" takes the year, the week and the day from the dates. A number, or several,
        is a period in time steps. None allows for no cycle.
    resamples : int
        Repeat the search this often on three quarters of the record, for `.frequency`.
    seed : int
        Draws the resamples. Nothing else is random.

    Returns
    -------
    Selection

    References
    ----------
    Shah and Peters (2020), Annals of Statistics 48, 1514–1538. For "paper", Sharma and Mehrotra
    (2014), International Conference on Hydroinformatics.

    Examples
    --------
    >>> X, y = deltapi.embed(deltapi.systems.tar2(500), lags=15)
    >>> deltapi.select(X, y).selected
    ['x[t-1]', 'x[t-2]']
    """
    table = unsorted(prepare(X, y, needed=as_labels(force), classes=True), season)
    return select_from(table, method, alpha, force, max_inputs, season, resamples, seed)


@serial_blas()
def select_from(
    table: Table,
    method: str,
    alpha: float,
    force: Sequence[Hashable],
    max_inputs: int | None,
    season: Season,
    resamples: int = 0,
    seed: int = 0,
) -> Selection:
    methods: dict[str, Any] = {
        "calibrated": partial(calibrated, alpha=alpha, season=season),
        "paper": stepwise.paper,
        "linear": stepwise.linear,
    }
    if method not in methods:
        raise ValueError(f"method must be one of {list(methods)}, not {method!r}")
    if method != "calibrated" and len(table.responses) > 1:
        raise ValueError(f"method={method!r} needs a numeric target, or one of two classes")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")
    check_count("max_inputs", max_inputs, 0)
    check_count("resamples", resamples, 0)
    forced = _positions(table, force)
    cap = len(table.x) if max_inputs is None else max_inputs
    if len(forced) > cap:
        raise ValueError(f"{len(forced)} inputs are forced, but max_inputs is {cap}")

    table = testable(table) if method == "calibrated" else table
    run = partial(methods[method], forced=forced, cap=cap)
    search = run(table)
    columns, names = list(search.pic), table.names(list(search.pic))
    pic = list(search.pic.values())
    return Selection(
        selected=names,
        weights=pd.Series(weigh(table.columns(columns), pic), names, float, "weight"),
        pic=pd.Series(pic, names, float, "pic"),
        p_values=pd.Series([search.p_value.get(j) for j in columns], names, float, "p_value"),
        gains=pd.Series([search.gain.get(j) for j in columns], names, float, "gain"),
        season=search.season,
        steps=_steps_table(search, table),
        frequency=_frequency(table, run, resamples, seed) if resamples else None,
        rows=table.n,
        skipped=table.skipped,
        notes=table.notes,
    )


def as_labels(force: Any) -> list[Hashable]:
    return [force] if np.isscalar(force) else list(dict.fromkeys(force))


def _positions(table: Table, force: Any) -> list[int]:
    labels = as_labels(force)
    for label in labels:
        if label not in table.names(table.usable):
            fault = "it is constant or empty" if label in table.labels else "no such column"
            raise ValueError(f"cannot force {label!r}: {fault}")
    return [table.labels.index(label) for label in labels]


def _steps_table(search: Search, table: Table) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "input" if field == "column" else field: [vars(step)[field] for step in search.steps]
        for field in vars(search.steps[0])
    }
    for name in ("input", "runner_up"):
        labels = [None if j is None else table.labels[j] for j in columns[name]]
        columns[name] = pd.Series(labels, dtype=object)
    return pd.DataFrame(columns).set_axis(pd.RangeIndex(1, len(search.steps) + 1, name="step"))


def _frequency(table: Table, run: Any, resamples: int, seed: int) -> pd.Series:
    """Whole stretches are drawn, to keep the time structure, and none twice, to avoid copies."""
    rng = np.random.default_rng(seed)
    stretch = np.arange(table.n) * _STRETCHES // table.n
    draws = [rng.permutation(_STRETCHES) < _STRETCHES_KEPT for _ in range(resamples)]
    counts = np.zeros(len(table.x))
    for search in in_parallel(lambda kept: run(table.rows(kept[stretch])), draws):
        counts[list(search.pic)] += 1
    return pd.Series(counts / resamples, table.labels, name="frequency")
