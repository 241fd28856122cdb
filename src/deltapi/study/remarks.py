"""What a study's answers must be read with, and its paragraph of methods."""

import shlex
from collections.abc import Sequence

import pandas as pd

from deltapi.study.backtest import Backtest
from deltapi.study.captions import NEIGHBOURS, listed, number, when
from deltapi.study.diagnostics import same_step_gain
from deltapi.study.plan import LAST_READING
from deltapi.study.record import Record

_MUCH = 0.1  # of the squared error that is left
_NAMED = 8


def tried(record: Record) -> str:
    """The candidates, in the record's own units."""
    by_column: dict[object, list[int]] = {}
    for column, lag, half_life in record.candidates.values():
        by_column.setdefault(column, []).extend(
            [] if half_life or str(column).endswith(LAST_READING) else [lag]
        )
    by_reach: dict[str, list[object]] = {}
    for column, lags in by_column.items():
        reach = f"{min(lags, default=0) * record.step.size:g} to " * (len(lags) > 1)
        reach += record.step.times(max(lags, default=0))
        by_reach.setdefault(f", {reach} earlier" * bool(lags), []).append(column)
    parts = [_some(columns) + reach for reach, columns in by_reach.items()] or [_some(record.X)]
    if longest := max((each.half_life for each in record.candidates.values()), default=0):
        parts.append(f"averages with half-lives of up to {record.step.times(longest)}")
    return f"That is for what was tried: {'; '.join(parts)}."


def findings(
    test: Backtest, response: pd.DataFrame, groups: pd.DataFrame, outlook: pd.DataFrame
) -> dict[str, str]:
    found = {
        "A better question?": _same_step(test),
        "By group.": _groups(groups),
        "Response time.": _response(test.record, response),
        "Beyond the record.": _outlook(test.record, outlook),
        "Data.": _data(test),
    }
    return {heading: text for heading, text in found.items() if text}


def methods(test: Backtest) -> str:
    """For a paper."""
    more = listed(test.record.names[j] for j in test.inputs if j not in test.selection.selected)
    return (
        f"Inputs were selected from {test.record.X.shape[1]} candidates by stepwise tests of "
        "conditional independence (Shah and Peters 2020), at a family-wise level of "
        f"{test.model.alpha:g}, allowing for season, trend, autocorrelation and uneven noise. "
        + f"For the forecast and the floor, cross-validation added: {more}. "
        * bool(more)
        + "The noise floor, the error of the best possible model of those inputs, was estimated "
        "from differences between neighbouring rows, after Peterson and after Gasser, Sroka and "
        "Jennen-Steinmetz (1986). Forecasts came from nearest neighbours under the partial weights "
        "of Sharma and Mehrotra (2014), over a quadratic ridge regression, with intervals from the "
        f"errors at near rows. The last {test.record.held.mean():.0%} of the rows were held out of "
        f"selection, and forecast from {test.origins.shape[1]} rolling origins, at each of which "
        "every model was fitted again. The other models were fitted with scikit-learn, untuned."
    )


def _some(names: Sequence[object] | pd.DataFrame) -> str:
    names = list(names)
    return listed(names if len(names) <= _NAMED else [*names[:5], f"{len(names) - 5} more"])


def _same_step(test: Backtest) -> str:
    gain = same_step_gain(test)
    if not (gain > _MUCH).any():
        return ""
    name, step = gain.idxmax(), test.record.step
    count = len({each.lag for each in test.record.candidates.values()})
    option = shlex.quote(f"{name}=0-{test.record.horizon + count - 1}")
    return (
        f"{name} of the same {step.name} would remove {gain.max():.0%} "
        "of the squared error that is left. If it is known or forecast by then, or if you want to "
        f"explain and not to forecast, offer it with --lags {count} --lags {option}."
    )


def _groups(groups: pd.DataFrame) -> str:
    if groups.empty or groups["NSE"].isna().all():
        return ""
    skill = groups["NSE"]
    text = "Pooled scores count the differences between groups as skill. Within a group, our NSE "
    text += (
        f"runs from {skill.min():.2f} ({skill.idxmin()}) to {skill.max():.2f} ({skill.idxmax()})."
    )
    if (skill < 0).any():
        text += f" It is worse than the group's own mean for {_some(skill.index[skill < 0])}."
    return text


def _response(record: Record, response: pd.DataFrame) -> str:
    sentences = []
    for (half, most), own in response.groupby(["half", "nine tenths"]) if len(response) else []:
        half, most = (record.step.times(float(f"{each:.2g}")) for each in (half, most))
        sentences.append(
            f"A lasting change in {listed(own.index)} has half of its effect after about {half}, "
            f"and nine tenths after {most}."
        )
    return " ".join(sentences)


def _outlook(record: Record, outlook: pd.DataFrame) -> str:
    if outlook.empty:
        lacking = "There is no forecast, since an input is not known after the last target."
        return lacking * bool(len(record.future))
    *group, time = outlook.index[-1] if outlook.index.nlevels > 1 else [outlook.index[-1]]
    last = outlook.iloc[-1]
    mean, low, high = (number(last[j], last["95%"] - last["5%"]) for j in (NEIGHBOURS, "5%", "95%"))
    where = f" at {group[0]}" if group else ""
    return f"For {when(time)}{where} the forecast is {mean} (90% interval: {low} to {high})."


def _data(test: Backtest) -> str:
    record = test.record
    time = record.y.index.get_level_values(-1)
    spans = []
    for rows in (time[~record.held], time[record.held]):
        span = f" from {when(rows.min())} to {when(rows.max())}" * (time.name is not None)
        spans.append(f"{len(rows):,} rows{span}")
    return " ".join([f"Fitted to {spans[0]}, and tested on the next {spans[1]}.", *record.notes])
