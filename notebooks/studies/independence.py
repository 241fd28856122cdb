# %% [markdown]
# # Is this link real?
#
# `independence_test` asks whether a group of columns adds to those that are given. Here it meets
# real records on which the answer is known, as in the [field trial](field_trial.ipynb). The target
# is a series from other years, which shares only the season with one place's weather.
#
# The comparison needs the peers: open this notebook with `make lab-peers`, or set `peers = False`.

# %% tags=["parameters"]
seed = 8521
draws = 200  # of each null and each link
years = 3  # of each draw with a link
peers = True
workers = -1  # local processes; -1 is one for each core

# %%
import _field
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import deltapi
from deltapi import compendium, experiments

compendium.use_style()
records = _field.records()
options = {"realisations": draws, "seed": seed, "workers": workers}

# %% [markdown]
# ## An example
#
# Do the last three days' temperatures add to the Fulda's own past and its rain?

# %%
fulda = compendium.observed("fulda", index_col=0, parse_dates=True)
X, y = deltapi.embed(fulda[["Q", "Prec", "tmean"]], target="Q", lags=3)
warmth = X.filter(like="tmean")
print(deltapi.independence_test(y, warmth, given=X.drop(columns=warmth.columns)).summary())

# %% [markdown]
# A link can be certain and still add little. The p-value and the gain answer different questions.
#
# ## Does it hold its level?
#
# The field trial's nulls, with one column, all lags of temperature, or all ten candidates given the
# target's last value. The table gives the percentage of p-values under 0.05 and under 0.01.


# %%
def null(problem, seed):
    X, y, _ = _field.selection_problem(problem, records, seed)
    last = deltapi.embed(y, lags=1)[0].reindex(y.index)
    return {
        "one column": deltapi.independence_test(y, X["T[t]"]).p_value,
        "five lags": deltapi.independence_test(y, X.filter(like="T")).p_value,
        "ten, given the past": deltapi.independence_test(y, X, given=last).p_value,
    }


nulls = [name for name in _field.PROBLEMS if name.startswith("null")]
p = experiments.run(null, {"problem": nulls}, **options).drop(columns="realisation")
p = p.set_index("problem")
level = {
    f"{alpha:.0%}": (p < alpha).groupby("problem", sort=False).mean() for alpha in (0.05, 0.01)
}
level = 100 * pd.concat(level, axis=1)
level.loc["mean"] = level.mean()
compendium.save_table("level", level, atol=2.5).round(1)

# %% [markdown]
# The records are few, so the draws overlap, and one unlucky pair of years counts many times.
#
# A long hourly record is the hardest null, since every daily cycle follows the sunrise. Here 12,000
# hours of one series meet the same hours of a year later, give or take a week. This record shaped
# the method. The percentage of p-values under 0.01:

# %%
weather = compendium.observed("schwingbach", index_col=0, parse_dates=True)


def next_year(candidate, target, seed):
    rng = np.random.default_rng(seed)
    start, later = rng.integers(5_000), 24 * rng.integers(358, 373)
    x = weather[candidate].iloc[start:][:12_000].rename("x")
    y = weather[target].shift(-later)[x.index]
    return {
        "alone": deltapi.independence_test(y, x).p_value < 0.01,
        "given the past": deltapi.independence_test(y, x, given=y.shift(1)).p_value < 0.01,
    }


grid = {"candidate": ["temperature", "radiation"], "target": ["humidity", "wind", "radiation"]}
alarms = experiments.run(next_year, grid, **options | {"realisations": 1 + draws // 10})
alarms = 100 * alarms.groupby(list(grid), sort=False)[["alone", "given the past"]].mean()
alarms.index = pd.Index([f"{x} for {y}" for x, y in alarms.index], name="null")
compendium.save_table("hourly", alarms, atol=15).round()

# %% [markdown]
# ## Power, at equal false alarms
#
# The target is the logarithm of a river's flow, given its last three values. The candidates are
# three lags of rain `P` or temperature `T`. The peers are statsmodels' Granger test and tigramite's
# CMIknn statistic, both on anomalies from the season. The first link is simulated, and is what
# Granger's test is made for.
#
# So that no method gains by being too bold, each gets the threshold that it
# passes in 5% of the same draws without the link.

# %%
links = {  # the candidate, and the target from the flow Z and that candidate's standardised values
    "a line, all Gaussian": ("noise", lambda Z, x: Z + 0.1 * x.shift(1)),
    "a line in P": ("P", lambda Z, x: Z + 0.015 * x.shift(1)),
    "three weak lags of P": ("P", lambda Z, x: Z + 0.015 * x.shift(1).rolling(3).sum()),
    "rain or none": ("P", lambda Z, x: Z + 0.03 * (x.shift(1) > x.min())),
    "a line in T": ("T", lambda Z, x: Z + 0.05 * x.shift(1)),
    "a kink in T's change": ("T", lambda Z, x: Z + 0.15 * x.diff().shift(1).abs()),
    "P times the flow": ("P", lambda Z, x: Z * (1 + 0.02 * x.shift(1))),
    "P sets the spread": ("P", lambda Z, x: Z + 0.1 * _field.scrambled(x.shift(1) - x.min())),
}


def evidence(link, on, seed):
    """The smaller, the stronger."""
    rng, (name, law) = np.random.default_rng(seed), links[link]
    weather, river = rng.choice(2, 2)
    flow = list(records["rivers"].values())[river].Q
    table = _field.elsewhen(records["weather"][weather], flow, rng, years)
    Z, x = _field.unit(_field.log(table.Z)), _field.unit(table.get(name, table.P))
    if name == "noise":
        Z, x = (pd.Series(rng.standard_normal(len(Z)), Z.index) for _ in range(2))
    table = pd.DataFrame({"y": law(Z, x) if on else Z, "x": x}).dropna()
    X, y = deltapi.embed(table, target="y", lags=3)
    candidates, given = X.filter(like="x"), X.filter(like="y")
    found = {"deltapi": deltapi.independence_test(y, candidates, given=given).p_value}
    if peers:
        table = _peers.anomalies(table)
        X, y = deltapi.embed(table, target="y", lags=3)
        found["Granger"] = _peers.granger(table.y, table.x, 3)
        found["CMIknn"] = -_peers.cmiknn_statistic(y, X.filter(like="x"), X.filter(like="y"))
    return found


runs = experiments.run(evidence, {"link": list(links), "on": [False, True]}, **options)
off, on = (part.set_index("link").iloc[:, 2:] for _, part in runs.groupby("on"))
threshold = off.groupby("link").quantile(0.05).loc[on.index]
power = 100 * (on < threshold).groupby("link", sort=False).mean()
power.loc["mean"] = power.mean()
compendium.save_table("power", power, atol=5).round(1)

# %%
figure, ax = plt.subplots(figsize=(7.5, 4.6))
power.plot.barh(ax=ax, width=0.8, legend=False)
ax.axvline(5, color="black", lw=0.8)
ax.set(xlabel="% of draws in which the link is found, at 5% false alarms", xlim=(0, 100))
ax.invert_yaxis()
figure.legend(loc="outside upper center", ncols=3)
compendium.save_figure("power", figure, tolerance=0.1)
plt.show()

# %% [markdown]
# A user has no such thresholds, only the p-values. This is how often those fall under 0.05 without
# a link:

# %%
bold = 100 * (off.drop(columns="CMIknn", errors="ignore") < 0.05)
bold = bold.groupby(lambda link: links[link][0]).mean().rename_axis("candidate")
compendium.save_table("false_alarms", bold, atol=2.5).round(1)

# %% [markdown]
# ## Verdict
#
# A rate may reach the 99th percentile of what the true level gives in so many draws.

# %%
targets = {}
for alpha in 0.05, 0.01:
    allowed = round(100 * stats.binom.ppf(0.99, len(p), alpha) / len(p), 1)
    worst = level.loc["mean", f"{alpha:.0%}"].max()
    targets[f"false alarms at {alpha:.0%}, worst of three forms, %"] = worst, None, allowed
compendium.save_table("targets", _peers.verdicts(targets), atol=2.5, derived=["verdict"]).round(1)

# %% [markdown]
# ## Try next
#
# Add a link of your own to `links`. How many `years` does it need?
