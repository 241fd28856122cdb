"""The results of a study in plain sentences."""

from collections.abc import Hashable

import pandas as pd

from deltapi._methods.noise_floor import NoiseFloor
from deltapi._methods.season import in_words as season_in_words
from deltapi._methods.selection import Selection
from deltapi._results import chance

NEIGHBOURS, LINEAR = "weighted neighbours", "linear regression"
_STRIKING_PIC = 0.5
_WORTHWHILE = 0.05  # the least share of the error that repays a nonlinear model


def in_words(
    selection: Selection, floor: NoiseFloor, forecast: pd.DataFrame, scores: pd.DataFrame
) -> list[str]:
    """Which inputs, how much noise, whether to go nonlinear, and how the forecast did."""
    error, count = scores["RMSE"], scores["rows"].iloc[0]
    errors = ", ".join(f"{number(value)} by {model}" for model, value in error.items())
    covered = forecast["observed"].between(forecast["5%"], forecast["95%"]).mean()
    held = f"On {count:,} held-out rows the root mean square error is {errors}. "
    held += f"The 90% intervals hold {covered:.0%} of the values."
    if not selection.selected and not floor.season:
        return [
            _inputs(selection),
            "With no input, the noise floor is the target's own standard deviation, "
            f"{number(floor.linear_sigma)}, and the best R² is 0. "
            "Nothing here calls for a model, linear or not.",
            held,
        ]
    if error.min() < floor.sigma:
        held += " An error can fall under the floor, which is "
        held += "an estimate from the earlier rows." if floor.resolved else "only an upper bound."
    return [_inputs(selection), _floor(floor), _shape(floor, error), held]


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _inputs(selection: Selection) -> str:
    season = (
        f" The season matters: {season_in_words(selection.season)}." if selection.season else ""
    )
    if not selection.selected:
        return (
            f"No candidate was shown to matter: {selection.reason}.{_near_miss(selection)}{season}"
        )
    forced = set(selection.steps["input"][selection.steps["decision"] == "forced"])

    def named(name: Hashable) -> str:
        return f"{name}{' (forced)' * (name in forced)}"

    leading = selection.leading if selection.gains.sum() > 0 else []
    rest = ", ".join(named(name) for name in selection.selected if name not in leading)
    shares = ", ".join(f"{named(name)} {selection.gains.at[name]:.1%}" for name in leading)
    text = (
        f"Out of sample, beyond any season and trend, the variance explained is: {shares}. "
        * bool(leading)
    )
    text += f"Selected, but adding little to the mean forecast: {rest}. " * bool(rest)
    return f"{text.strip()}{season}{_near_miss(selection)}"


def _near_miss(selection: Selection) -> str:
    last = selection.steps.iloc[-1]
    if not last["pic"] > _STRIKING_PIC:
        return ""
    return (
        f" {last['input']} goes closely with what is left (PIC {last['pic']:.2f}), but chance or a "
        "shared drift could do that. Force it in if you know that it matters."
    )


def _floor(floor: NoiseFloor) -> str:
    if not floor.resolved:
        return (
            f"The noise floor is at most {number(floor.sigma)}, in the target's units. That is an "
            "upper bound, since the rows are too sparse to resolve it. The best R² that these "
            f"inputs allow is {floor.best_r2:.3f} or more."
        )
    low, high = map(number, floor.interval)
    return (
        f"The noise floor is {number(floor.sigma)} in the target's units (95% interval: {low} to "
        f"{high}). No model of these inputs can do much better than R² = {floor.best_r2:.3f}."
    )


def _shape(floor: NoiseFloor, error: pd.Series) -> str:
    gains = error[NEIGHBOURS] < (1 - _WORTHWHILE) * error[LINEAR]
    room = floor.sigma < (1 - _WORTHWHILE) * floor.linear_sigma or not floor.resolved
    if not floor.nonlinear:
        verdict = "may be worth it, by the held-out rows alone" if gains else "is not called for"
        verdict += " on this evidence" * (room and not gains)
    elif gains:
        verdict = "is worth it"
    else:
        verdict = "may be worth it, but the one tried here" if room else "is not worth it: it"
        verdict += " gains little or nothing"
    season = " with the season" * bool(floor.season)
    found = "The dependence is nonlinear" if floor.nonlinear else "Nonlinearity is not proven"
    return (
        f"A nonlinear model {verdict}. {found} ({chance(floor.nonlinear_p_value)}), and a linear "
        f"fit{season} leaves {number(floor.linear_sigma)} beside a floor of {number(floor.sigma)}."
    )
