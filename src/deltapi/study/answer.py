"""The three answers of a study, in plain sentences."""

from collections.abc import Hashable, Mapping

import pandas as pd

from deltapi._methods.noise_floor import NoiseFloor
from deltapi._methods.season import in_words as season_in_words
from deltapi._methods.selection import Selection
from deltapi.study.captions import BOOSTING, FOREST, LINEAR, NEIGHBOURS, RIDGE, listed, number
from deltapi.study.scores import coverage

FIRST, WHICH = "Read this first.", "Which inputs matter?"
HOW_WELL, SHAPE = "How well could any model do?", "Is the dependence nonlinear?"
_STRIKING_PIC = 0.5
_WORTHWHILE = 0.05  # the least share of the error that repays a nonlinear model
_NAMED = 3


def in_words(
    selection: Selection,
    floor: NoiseFloor,
    forecast: pd.DataFrame,
    scores: pd.DataFrame,
    *,
    names: Mapping[Hashable, str] | None = None,
    tried: str = "",
    lead_times: pd.DataFrame | None = None,
) -> dict[str, str]:
    """Each answer under its question, after any warning. `names` put the candidates in words.

    `lead_times` holds each model's error by horizon, of which the first is that of the `scores`.
    """
    error = scores["RMSE"]
    warnings = [_beaten(error), _under_floor(floor, error)]
    if lead_times is not None:
        later = lead_times.iloc[:, 1:].items()
        warnings += [_beaten(each, f"At {ahead} steps ahead our") for ahead, each in later]
    covered = f"Our 90% intervals hold {coverage(forecast):.0%} of the held-out values."
    answers = {
        FIRST: " ".join(filter(None, warnings)),
        WHICH: _inputs(selection, names or {}),
        HOW_WELL: f"{_range(floor, scores)} {tried} {covered}".replace("  ", " "),
        SHAPE: _shape(selection, floor, error),
    }
    return {question: answer for question, answer in answers.items() if answer}


def _beaten(error: pd.Series, start: str = "Our") -> str:
    ours = error[NEIGHBOURS]
    better = error[error < ours * (1 - 1e-9)].sort_values()
    if better.empty:
        return ""
    how = f"the best has an error of {number(better.iloc[0])}, and ours {number(ours)}"
    how = how if better.iloc[0] < 0.99 * ours else "the difference is under 1%"
    return f"{start} model is beaten by {listed(better.index)}: {how}."


def _under_floor(floor: NoiseFloor, error: pd.Series) -> str:
    if not error.min() < floor.sigma:
        return ""
    calm = error[LINEAR] / floor.linear_sigma
    near = floor.resolved and error.min() >= floor.interval[0]
    advice = "though within its 95% interval" if near else "so do not quote that floor as a limit"
    return (
        f"The best error, {number(error.min())} by {error.idxmin()}, is under the noise floor of "
        f"{number(floor.sigma)}, {advice}."
        + f" The held-out rows are calmer: a linear fit errs {calm:.0%} as much on them."
        * int(calm < 0.9)
    )


def _inputs(selection: Selection, names: Mapping[Hashable, str]) -> str:
    forced = set(selection.steps["input"][selection.steps["decision"] == "forced"])
    leading = selection.leading[:_NAMED]
    shares = selection.gains.clip(lower=0)

    def named(name: Hashable) -> str:
        share = f"{shares[name]:.1%}" if shares[name] < 0.1 else f"{shares[name]:.0%}"
        return f"{names.get(name, name)} ({'forced, ' * (name in forced)}{share})"

    text = listed(map(named, leading))
    if leading:
        text = f"{text}. {'Each share' if leading[1:] else 'That share'} is of the variation "
        text += "that season and trend leave."
        if rest := [name for name in selection.selected if name not in leading]:
            more = f"{len(rest)} more inputs add" if rest[1:] else "One more input adds"
            text += f" {more} {shares[rest].sum():.1%}."
    else:
        text = "No candidate was shown to matter."
    if selection.season:
        text += f" The season matters: {season_in_words(selection.season)}."
    last = selection.steps.iloc[-1]
    if last["pic"] > _STRIKING_PIC:
        text += (
            f" {last['input']} goes closely with what is left, but chance or a shared drift could "
            "do that. Force it in if you know that it matters."
        )
    return text


def _range(floor: NoiseFloor, scores: pd.DataFrame) -> str:
    best = scores["RMSE"].idxmin()
    error, efficiency = scores.loc[best, ["RMSE", "R²"]]
    reached = f"{number(error)}, reached by {best}" + f" (NSE {efficiency:.2f})" * pd.notna(
        efficiency
    )
    start = "The least root mean square error"
    if floor.resolved and floor.sigma <= error:
        return f"{start} lies between about {number(floor.sigma)}, the noise floor, and {reached}."
    if floor.resolved and 0 < floor.interval[0] <= error:
        low = f"{number(floor.interval[0])}, the low end of the noise floor's 95% interval"
        return f"{start} lies between {low}, and {reached}."
    why = "of the earlier rows" if floor.resolved else "only an upper bound, as the rows are sparse"
    return f"{start} is at most {reached}. The noise floor, {number(floor.sigma)}, is {why}."


def _shape(selection: Selection, floor: NoiseFloor, error: pd.Series) -> str:
    if not selection.selected:
        return "With no input, there is no dependence to be linear or not."
    curved, flat = (
        error.filter(each).min()
        for each in ([NEIGHBOURS, FOREST, BOOSTING], [LINEAR, RIDGE, "persistence", "climatology"])
    )
    gains = curved < (1 - _WORTHWHILE) * flat
    room = floor.sigma < (1 - _WORTHWHILE) * floor.linear_sigma or not floor.resolved
    if not floor.nonlinear:
        verdict = "may be worth it, by the held-out rows alone" if gains else "is not called for"
        verdict += " on this evidence" * (room and not gains)
    elif gains:
        verdict = "is worth it"
    else:
        verdict = "may be worth it, but those tried gain little" if room else "is not worth it"
    return (
        f"{'Yes' if floor.nonlinear else 'That is not proven'}. A nonlinear model {verdict}: the "
        f"best has an error of {number(curved)}, and the best linear one {number(flat)}."
    )
