"""Problems with a known answer, made of real records.

The candidates are lags of one place's rain P and temperature T. The target is built on a series
from other years, laid on the same calendar, so that the two share the season and nothing else.
"""

import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium

LAGS = range(5)


def records():
    """Daily series by kind, and hourly weather, from data/observed."""
    fulda, seattle, hymod, hourly = (
        compendium.observed(name, index_col=0, parse_dates=True)
        for name in ("fulda", "seattle", "hymod", "schwingbach")
    )
    daily = hourly.resample("D").mean()
    weather = [fulda[["Prec", "tmean"]], seattle[["precipitation", "temp_max"]]]
    weather += [daily[["rain", "temperature"]]]
    rivers = {"Fulda": fulda[["Prec", "Q"]], "hymod": hymod[["rain", "Q"]].dropna()}
    return {
        "weather": [table.set_axis(["P", "T"], axis=1) for table in weather],
        "rivers": {name: table.set_axis(["P", "Q"], axis=1) for name, table in rivers.items()},
        "evaporation": [hymod.evaporation],
        "groundwater": [daily["head"]],
        "hourly": hourly[["rain", "temperature", "humidity"]].set_axis(["P", "T", "H"], axis=1),
    }


def elsewhen(weather, series, rng, years):
    """Up to `years` whole years of the weather, with other years of the series as its column Z."""
    spans = [
        np.unique(data.index.year[data.index.day_of_year == 183]) for data in (weather, series)
    ]
    count = min(years, *map(len, spans))
    count -= count > 1 and spans[0][0] == spans[1][0] and len(spans[0]) == len(spans[1]) == count
    while True:
        start, other = (rng.choice(span[: len(span) - count + 1]) for span in spans)
        if start != other:
            break
    table = weather[str(start) : str(start + count - 1)]
    shift = pd.Timestamp(other, 1, 1) - pd.Timestamp(start, 1, 1)
    return table.assign(Z=series.reindex(table.index + shift).to_numpy())


def selection_problem(kind, records, seed):
    """X, y and the true inputs."""
    rng = np.random.default_rng(seed)
    base, law, inputs = PROBLEMS[kind]

    def any_of(options):
        return options[rng.integers(len(options))]

    if base == "hourly":
        table = elsewhen(records["hourly"][["P", "T"]], records["hourly"].H, rng, 1)
        table = table.iloc[rng.integers(len(table) - 3000) :][:3000]
    else:
        pools = records | {
            "flow": [river.Q for river in records["rivers"].values()],
            "rain": [weather.P for weather in records["weather"]],
            "temperature": [weather["T"] for weather in records["weather"]],
        }
        table = elsewhen(any_of(pools["weather"]), any_of(pools[base]), rng, any_of([3, 5, 8]))
        table = table.asfreq("D")
    if "gaps" in kind:
        table = table.assign(Z=table.Z.mask(rng.random(len(table)) < 0.1))
        table = table[(table.index.day_of_year + rng.integers(365)) % 365 > 60].asfreq("D")
    if "monthly" in kind:
        table = table.resample("MS").mean()
    table = table.assign(y=law(table.P, table["T"], table.Z))
    lags = {"P": LAGS, "T": LAGS} | ({"y": LAGS} if "own past" in kind else {})
    return *deltapi.embed(table, target="y", lags=lags), inputs


def unit(series):
    return (series - series.mean()) / series.std()


def log(flow):
    return np.log(flow + flow.median() / 100)


def scrambled(series):
    """With random signs, so that its own past says nothing about its mean."""
    return series * np.random.default_rng(len(series)).choice([-1, 1], len(series))


def store(inflow):
    """A linear reservoir that loses a fifth of its content each day."""
    return inflow.fillna(inflow.mean()).ewm(alpha=0.2, adjust=False).mean()


# What the borrowed series Z is, the target as a function of P, T and Z, and its true inputs.
PROBLEMS = {
    "null: flow": ("flow", lambda P, T, Z: Z, []),
    "null: groundwater": ("groundwater", lambda P, T, Z: Z, []),
    "null: temperature": ("temperature", lambda P, T, Z: Z, []),
    "null: rain": ("rain", lambda P, T, Z: Z, []),
    "null: evaporation, gaps": ("evaporation", lambda P, T, Z: Z, []),
    "null: monthly flow": ("flow", lambda P, T, Z: Z, []),
    "null: hourly humidity": ("hourly", lambda P, T, Z: Z, []),
    "exp T on evaporation": ("evaporation", lambda P, T, Z: unit(Z) + np.exp(T / 15), ["T[t]"]),
    "root P and thaw on log flow": (
        "flow",
        lambda P, T, Z: unit(log(Z)) + 0.3 * P.shift(1) ** 0.5 + 0.1 * T.clip(lower=0),
        ["P[t-1]", "T[t]"],
    ),
    "weak P on groundwater": (
        "groundwater",
        lambda P, T, Z: unit(Z) + 0.1 * np.log1p(P.shift(2)),
        ["P[t-2]"],
    ),
    "P and T multiply flow": (
        "flow",
        lambda P, T, Z: Z * (1 + P / 10) * np.exp(T.shift(3) / 20),
        ["P[t]", "T[t-3]"],
    ),
    "P added to floods": ("flow", lambda P, T, Z: unit(Z) + 0.1 * P.shift(1), ["P[t-1]"]),
    "P only when warm, gaps": (
        "temperature",
        lambda P, T, Z: unit(Z) + 0.8 * P**0.5 * (T.median() < T),
        ["P[t]", "T[t]"],
    ),
    "P sets the spread": (
        "temperature",
        lambda P, T, Z: Z.diff() * (1 + 0.5 * P.shift(1) ** 0.5),
        ["P[t-1]"],
    ),
    "a store and its own past": (
        "rain",
        lambda P, T, Z: store(P.shift(1) + scrambled(Z)),
        ["y[t-1]", "P[t-1]"],
    ),
    "kink in hourly T": (
        "hourly",
        lambda P, T, Z: unit(Z) + abs(unit(T.shift(2))),
        ["T[t-2]"],
    ),
}


def _least_squares(terms, y):
    terms = np.column_stack([np.ones(len(y)), *terms])
    return terms @ np.linalg.lstsq(terms, y)[0]


# Laws for today's flow y, from yesterday's flow q and the rain p of today and yesterday.
LAWS = {
    "runoff": lambda q, p, y: _least_squares([q, q**0.5, *p, *(p * q**0.5)], y),
    "power": lambda q, p, y: np.exp(_least_squares([np.log(q + 0.01), *p**0.5], np.log(y + 0.01))),
}


def noise_problem(river, law, seed):
    """X, y and σ. The law's real residuals get random signs, so the noise stays on the floods."""
    rng = np.random.default_rng(seed)
    days = 365 * rng.choice([2, 3, 5, 8])
    river = river[rng.integers(max(len(river) - days, 1)) :][:days]
    X, y = deltapi.embed(river, target="Q", lags={"Q": 1, "P": [0, 1]})
    x, y = X.to_numpy().T, y.to_numpy()
    mean = LAWS[law](x[0], x[1:], y)
    return X, mean + (y - mean) * rng.choice([-1, 1], len(y)), np.mean((y - mean) ** 2) ** 0.5
