"""The results of a study in plain sentences."""

import pandas as pd

from deltapi._methods.noise_floor import NoiseFloor
from deltapi._methods.selection import Selection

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
    if not selection.selected:
        return [
            f"No candidate was shown to matter: {selection.reason}.{_near_miss(selection)}",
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


def _chance(p: float) -> str:
    return "p < 1e-12" if p < 1e-12 else f"p = {p:.2g}"


def _inputs(selection: Selection) -> str:
    forced = set(selection.steps["input"][selection.steps["decision"] == "forced"])
    parts = [
        f"{name} ({'forced, ' * (name in forced)}weight {weight:.2f}, "
        f"{_chance(selection.p_values[name])})"
        for name, weight in selection.weights.sort_values(ascending=False).items()
    ]
    count = f"{len(parts)} inputs matter" if parts[1:] else "One input matters"
    return (
        f"{'The inputs kept' if forced else count}: {', '.join(parts)}. "
        f"The smaller p, the surer that the input adds to the others.{_near_miss(selection)}"
    )


def _near_miss(selection: Selection) -> str:
    last = selection.steps.iloc[-1]
    if not last["pic"] > _STRIKING_PIC:
        return ""
    return (
        f" {last['input']} goes closely with what is left (PIC {last['pic']:.2f}), but chance or a "
        "shared drift or cycle could do that. Force it in if you know that it matters."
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
    elif gains:
        verdict = "is worth it"
    else:
        verdict = "may be worth it, but the one tried here" if room else "is not worth it: it"
        verdict += " gains little or nothing"
    found = "The dependence is nonlinear" if floor.nonlinear else "No nonlinearity shows"
    return (
        f"A nonlinear model {verdict}. {found} ({_chance(floor.nonlinear_p_value)}), and a linear "
        f"fit leaves {number(floor.linear_sigma)} beside the floor of {number(floor.sigma)}."
    )
