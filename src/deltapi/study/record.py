"""From a table as it was read to candidates, a target and a held-out end."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deltapi._data.embed import Candidate, HalfLives, Lags, on_its_clock
from deltapi._data.limits import MAX_CANDIDATES, MIN_ROWS, check_limit
from deltapi.study import plan
from deltapi.study.offer import Offer, future, with_lags, without_lags
from deltapi.study.options import option
from deltapi.study.plan import LAST_READING
from deltapi.study.seasonal import without_cycle
from deltapi.study.timing import Step


@dataclass(frozen=True)
class Record:
    X: pd.DataFrame
    y: pd.Series
    held: np.ndarray  # whether each row belongs to the held-out end
    persistence: pd.Series  # the last target known a horizon earlier; all NaN without lags
    future: pd.DataFrame  # the candidates after the last target, as far as they are known
    same_step: pd.DataFrame
    candidates: dict[Hashable, Candidate]
    horizon: int
    step: Step
    rows: pd.DataFrame  # what became of the file's rows
    columns: pd.DataFrame  # and of its columns
    notes: list[str]  # what the answer must be read with

    @property
    def names(self) -> dict[Hashable, str]:
        """Each lagged candidate in words."""
        return {label: plan.named(each, self.step) for label, each in self.candidates.items()}

    def is_own_past(self, label: Hashable) -> bool:
        own = self.y.name, f"{self.y.name}{LAST_READING}"
        return label in self.candidates and self.candidates[label].column in own


def prepare_record(
    table: pd.DataFrame,
    target: str,
    *,
    columns: Sequence[str] | None = None,
    lags: Lags | None = None,
    lags_by_column: Mapping[str, Lags] | None = None,
    averages: HalfLives | None = None,
    horizon: int = 1,
    group: str | None = None,
    months: Sequence[int] | None = None,
    deseasonalise: bool = False,
    held_out: float = 0.2,
) -> Record:
    """Lag the columns and split the rows, as docs/study.md says. No held-out value has a say."""
    special = dict(lags_by_column or {})
    named = [*(columns or []), *special]
    _check(table, target, named, group, horizon, held_out, bool(months or deseasonalise))
    timed = not isinstance(table.index, pd.RangeIndex) or table.index.name is not None
    series = timed or bool(group) or horizon > 1 or table.shape[1] == 1
    has_lags = bool(special or averages) or (series if lags is None else lags not in (0, [0]))
    frame = _grouped(table, group, timed) if has_lags or group else table
    wanted, early = _split(frame[target], months, held_out)

    # Lags for some columns leave out the rest, unless they only turn off the target's own.
    only = columns or (lags is None and special and special not in ({target: 0}, {target: [0]}))
    unused = _unused(frame[early & wanted].drop(columns=target), named, bool(only))
    unused |= {group: "marks the groups"} if group else {}
    frame = _labelled(frame[[name for name in frame if name not in unused]])
    if frame.shape[1] == 1 and (not has_lags or special.get(target) in (0, [0])):
        raise ValueError(
            f"No column can serve as an input. For the past of {target!r}, set {option('lags')}."
        )
    notes = [f"Only targets in the months {plan.spans(months)} are used."] if months else []
    if deseasonalise:
        frame = without_cycle(frame, early)
        notes.append("The seasonal cycle is removed: all figures are for departures from it.")

    asked = early, lags, special, averages, horizon
    offer = with_lags(frame, target, *asked) if has_lags else without_lags(frame, target)
    X, y = offer.X.iloc[: len(frame)], frame[target].astype(float)
    used = wanted & X.notna().all(axis=1).to_numpy()
    before = plan.last_known(y, horizon) if has_lags else np.full(len(y), np.nan)
    return Record(
        X=X[used],
        y=y[used],
        held=~early[used],
        persistence=pd.Series(before, y.index)[used],
        future=future(offer.X, y, months) if has_lags else X[:0],
        same_step=offer.same_step[used],
        candidates=offer.candidates,
        horizon=horizon,
        step=offer.step,
        rows=_fates(frame, target, wanted, offer.reached, used, early),
        columns=_uses(table, target, unused, offer),
        notes=notes + offer.notes,
    )


def check_names(names: Iterable[str], known: pd.Index, kind: str) -> None:
    for name in names:
        if name not in known:
            alike = [other for other in known if other.casefold().startswith(name.casefold())]
            hint = "Did you mean" if alike else "Is it one of"
            choices = ", ".join(map(repr, (alike or list(known))[:30]))
            raise ValueError(f"There is no {kind} {name!r}. {hint} {choices}?")


def _check(
    table: pd.DataFrame,
    target: str,
    named: list[str],
    group: str | None,
    horizon: int,
    held_out: float,
    seasonal: bool,
) -> None:
    check_names([target, *named, *([group] if group else [])], table.columns, "column")
    if table[target].dtype.kind not in "biuf" or table[target].isna().all():
        raise ValueError(f"The target {target!r} holds no numbers.")
    if group in (target, *named):
        raise ValueError(f"{group!r} marks the groups, so it cannot be the target or an input.")
    if group and table[group].isna().any():
        raise ValueError(f"The group column {group!r} has empty cells.")
    if horizon < 1 or not 0 < held_out < 1:
        raise ValueError(
            f"Set {option('horizon')} to 1 or more, and {option('held_out')} between 0 and 1."
        )
    check_limit("steps ahead", horizon, max(len(table), MAX_CANDIDATES))
    if seasonal and not isinstance(table.index, pd.DatetimeIndex):
        raise ValueError(
            f"Seasons need dates, and none were read. Name them with {option('time')}."
        )


def _grouped(table: pd.DataFrame, group: str | None, timed: bool) -> pd.DataFrame:
    if not group:
        return table
    time = table.index if timed else table.groupby(group).cumcount()
    return on_its_clock(table.set_axis(time).rename_axis("time"), group)


def _split(
    target: pd.Series, months: Sequence[int] | None, held_out: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are to be explained, and which come before the held-out end."""
    time, wanted = target.index.get_level_values(-1), target.notna().to_numpy()
    wanted = wanted & time.month.isin(months) if months else wanted
    if wanted.sum() <= MIN_ROWS:
        raise ValueError(
            f"Too few rows: {wanted.sum()} have a value of {target.name!r} to explain."
        )
    return wanted, time < time[wanted].sort_values()[-max(1, round(held_out * wanted.sum()))]


def _unused(inputs: pd.DataFrame, named: list[str], only: bool) -> dict[str, str]:
    """The columns to leave out, and why."""
    reasons = {
        name: "not asked for"
        if only and name not in named
        else plan.why_unfit(cells, named=name in named)
        for name, cells in inputs.items()
    }
    return {name: why for name, why in reasons.items() if why}


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """A blank label is one more category, and costs no row."""
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].astype(object).fillna("(blank)").astype("category")
    return frame


def _fates(
    frame: pd.DataFrame,
    target: str,
    wanted: np.ndarray,
    reached: np.ndarray,
    used: np.ndarray,
    early: np.ndarray,
) -> pd.DataFrame:
    measured = frame[target].notna().to_numpy()
    fates = {
        "in the file": np.ones(len(frame), bool),
        "dropped: the target is missing": ~measured,
        "dropped: outside the chosen months": measured & ~wanted,
        "dropped: a lag falls before the start or on an absent time": wanted & ~reached,
        "dropped: an input is missing": wanted & reached & ~used,
        "used to select and fit": used & early,
        "held out": used & ~early,
    }
    counts = pd.Series({fate: rows.sum() for fate, rows in fates.items()}, name="rows")
    if (used & early).sum() < MIN_ROWS or not (used & ~early).any():
        gaps = frame[wanted].isna().sum()
        cause = f"; {gaps.idxmax()!r} is missing in {gaps.max()}" if gaps.any() else ""
        raise ValueError(
            f"Too few complete rows: {counts.iloc[-2]} to fit and {counts.iloc[-1]} held out, of "
            f"{len(frame)}{cause}. Try fewer {option('lags')} or {option('columns')}, or another "
            f"share in {option('held_out')}."
        )
    return counts[counts > 0].rename_axis("what").to_frame()


def _uses(table: pd.DataFrame, target: str, unused: dict[str, str], offer: Offer) -> pd.DataFrame:
    def use(name: str) -> str:
        tried = plan.uses([each for each in offer.candidates.values() if each.column == name])
        if name == target:
            sparse = any(each.column == name + LAST_READING for each in offer.candidates.values())
            return "; ".join(filter(None, ["target", tried, "its last reading" * sparse]))
        return f"left out: {unused[name]}" if name in unused else tried or "same row"

    return pd.DataFrame({"use": map(use, table), "missing": table.isna().sum()}, table.columns)
