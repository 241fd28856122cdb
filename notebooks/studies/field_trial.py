# %% [markdown]
# # Is it right on real records?
#
# Simulated systems have no season, no floods and no years of memory. Here the series are real and
# the answer is known all the same. `_field.py`, beside this notebook, builds the problems from the
# records in `data/observed`.
#
# The defaults were developed on problems of the same kinds, made of other places' records. Of the
# records here, only Schwingbach's hourly weather was among them, but all were run with other seeds
# before the last changes. The records are few, so draws overlap, and they are worth fewer
# independent ones than their number.
#
# The comparison needs the peers: open this notebook with `make lab-peers`, or set `peers = False`.

# %% tags=["parameters"]
seed = 8521
draws = 100  # of each problem
peer_draws = 10  # of each problem, beside the peers
noise_draws = 50  # of each river and law
thinnings = 20  # of each table, for stability
folds = 5  # for boosting's held-out error
peers = True  # False leaves out the paper's method, PCMCI and Boruta
leave_out = []  # names of tables
workers = -1  # local processes; -1 is one for each core

# %%
import warnings

import _field
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold

import deltapi
from deltapi import compendium, experiments

compendium.use_style()
records = _field.records()


def study(trial, realisations, **grid):
    return experiments.run(trial, grid, realisations=realisations, seed=seed, workers=workers)


# %% [markdown]
# ## Which inputs matter?
#
# The candidates are lags 0 to 4 of one place's rain `P` and temperature `T`, over 2 to 8 years, or
# 3,000 hours. The target is a real series from other years, laid on the same calendar. In a
# **null** it is left as it is, and shares only the season with the candidates. In the others a
# function of one or two candidates is added to it, or multiplies it.
#
# A run is right if it returns exactly the true inputs. Percentages of `draws` runs:

# %%
methods = {
    "deltapi": lambda X, y: deltapi.select(X, y).selected,
    "paper": lambda X, y: deltapi.select(X, y, method="paper").selected,
    "PCMCI": _peers.pcmci,
    "PCMCI,\nanomalies": lambda X, y: _peers.pcmci(X, y, raw=False),
    "Boruta": _peers.boruta,
}


def selection(problem, method, seed):
    X, y, inputs = _field.selection_problem(problem, records, seed)
    with warnings.catch_warnings(action="ignore"):
        chosen, true = set(methods[method](X, y)), set(inputs)
    return {"right": chosen == true, "false": bool(chosen - true), "missed": bool(true - chosen)}


runs = study(selection, draws, problem=list(_field.PROBLEMS), method=["deltapi"])
ours = 100 * runs.groupby("problem", sort=False)[["right", "false", "missed"]].mean()
nulls = runs[runs.problem.str.startswith("null")].false
compendium.save_table("selection", ours, atol=2.5).round(1)

# %% [markdown]
# ### Beside other methods
#
# - **paper**: Sharma and Mehrotra's search, `method="paper"`.
# - **PCMCI**: tigramite's, with partial correlation, at 0.01 shared among the candidates. It runs
#   on the raw values, and on the anomalies from four harmonics of the year (and of the day).
#   It always conditions on the target's own past, which can bring in further lags of a true driver.
#   They count as false here, though they answer the question that PCMCI asks.
# - **Boruta**: around a random forest. It seeks every input that predicts, so it is meant to keep
#   stand-ins, and this measure is hard on it.

# %%
compared = list(methods) if peers else ["deltapi"]
runs = study(selection, peer_draws, problem=list(_field.PROBLEMS), method=compared)
beside = 100 * runs.pivot_table("right", "problem", "method", sort=False).astype(float)
beside.loc["mean"] = beside.mean()
compendium.save_table(
    "peers", beside.rename(columns=lambda name: name.replace("\n", " ")), atol=2.5
)

title = f"% of {peer_draws} draws with exactly the true set"
figure = _peers.heat_map(beside, (8, 6), ylabel="problem", title=title)
compendium.save_figure("peers", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# Where we lose: every problem on which another method was right more often in these draws.

# %%
beside[beside.max(axis=1) > beside.deltapi].rename(columns=lambda name: name.replace("\n", " "))

# %% [markdown]
# ## How much noise?
#
# A law is fitted to some years of a river, and its residuals are put back with random signs. Their
# level is then known, and they still sit on the floods. The table gives the median of each
# estimate over the truth, its relative root-mean-square error, and how often our 95% interval holds
# the truth.


# %%
def noise(river, law, seed):
    X, y, sigma = _field.noise_problem(records["rivers"][river], law, seed)
    floor = deltapi.noise_floor(X, y)
    ratios = {"deltapi": floor.sigma / sigma, "Gamma test": _peers.gamma_test(X, y) / sigma}
    return ratios | {"covered": floor.interval[0] <= sigma <= floor.interval[1]}


def accuracy(runs):
    ratios = runs[["deltapi", "Gamma test"]]
    errors = ((ratios - 1) ** 2).mean() ** 0.5
    covered = pd.Series({"% covered": 100 * runs.covered.mean()})
    return pd.concat(
        [ratios.median().add_suffix(", median"), errors.add_suffix(", error"), covered]
    )


runs = study(noise, noise_draws, river=list(records["rivers"]), law=list(_field.LAWS))
cases = {f"{river}, {law}": part for (river, law), part in runs.groupby(["river", "law"])}
floors = pd.DataFrame({name: accuracy(part) for name, part in (cases | {"all": runs}).items()}).T
compendium.save_table("noise", floors.rename_axis("case"), atol=0.01, rtol=0.03).round(3)

# %%
figure, ax = plt.subplots(figsize=(7, 3.6))
for shift, name, marker in zip([-0.1, 0.1], ["deltapi", "Gamma test"], "os", strict=True):
    low, mid, high = np.array([part[name].quantile([0.05, 0.5, 0.95]) for part in cases.values()]).T
    ax.errorbar(np.arange(len(cases)) + shift, mid, [mid - low, high - mid], fmt=marker, label=name)
ax.axhline(1, color="C7", linewidth=1, zorder=0)
ax.set_xticks(range(len(cases)), cases)
ax.set(xlabel="river and law", ylabel="estimate / true σ", title="Median, and 5% to 95% of draws")
figure.legend(loc="outside right center")
compendium.save_figure("noise", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# ## Is any skill lost?
#
# On a real table nobody knows the true inputs, but a model can tell whether the selected ones are
# enough. This is the held-out error of scikit-learn's boosting on some columns, over its error on
# all. Selection sees only the training folds, which for a time series are whole stretches.
#
# Boosting is not told the date. "Selector" gives it the columns that `PartialInformationSelector`
# keeps, which include the season's stand-ins. "Selected" gives it those of `select` alone.

# %%
read = {"index_col": 0, "parse_dates": True}
fulda, seattle, hymod, hourly = (
    compendium.observed(name, **read) for name in ("fulda", "seattle", "hymod", "schwingbach")
)
daily = hourly.resample("D").mean()
tables = {
    "diabetes": datasets.load_diabetes(return_X_y=True, as_frame=True),
    "breast cancer": datasets.load_breast_cancer(return_X_y=True, as_frame=True),
    "sunspots": deltapi.embed(compendium.observed("sunspots", index_col=0), lags=9),
    "laser": deltapi.embed(compendium.observed("santa_fe_laser")[:2000], lags=10),
    "Fulda flow": deltapi.embed(fulda[:2900], target="Q", lags=4),
    "hymod flow": deltapi.embed(hymod, target="Q", lags=range(4)),
    "Seattle warmth": deltapi.embed(seattle, target="temp_max", lags=4),
    "Seattle rain": deltapi.embed(seattle, target="precipitation", lags=range(3)),
    "Schwingbach head": deltapi.embed(daily, target="head", lags=3),
    "Schwingbach humidity": deltapi.embed(
        daily.drop(columns="head"), target="humidity", lags=[0, 1]
    ),
}
tables = {name: table for name, table in tables.items() if name not in leave_out}


def skill(table, seed):
    X, y = tables[table]
    shuffled = {"shuffle": True, "random_state": 0} if "[" not in X.columns[0] else {}
    squares, kept = pd.Series(0.0, ["all", "selector", "selected"]), []
    for train, test in KFold(folds, **shuffled).split(X):
        selector = deltapi.PartialInformationSelector().fit(X.iloc[train], y.iloc[train])
        kept.append(selector.get_support().sum())
        sets = X.columns, selector.get_feature_names_out(), selector.selection_.selected
        for name, columns in zip(squares.index, sets, strict=True):
            inputs = X[columns].assign(constant=0)
            model = HistGradientBoostingRegressor().fit(inputs.iloc[train], y.iloc[train])
            squares[name] += ((model.predict(inputs.iloc[test]) - y.iloc[test]) ** 2).sum()
    sizes = {"rows": len(X), "candidates": X.shape[1], "kept": np.mean(kept)}
    return sizes | dict((squares[1:] / squares["all"]) ** 0.5)


ratios = study(skill, 1, table=list(tables)).drop(columns="realisation").set_index("table")
compendium.save_table(
    "skill", ratios, atol={"kept": 0.6, "selector": 0.03, "selected": 0.03}
).round(2)

# %% [markdown]
# ## Do the verdicts hold still?
#
# One row in a hundred is taken out at random. The table gives the percentage of `thinnings` in
# which a verdict differs from that on all rows: the leading inputs, which carry 95% of the gains;
# whether the season matters; and, on those inputs, whether the dependence is nonlinear and whether
# the floor is resolved. These tables once showed the test of nonlinearity to be unsteady. It was
# mended on other records, but they are no longer a wholly fresh check of it.


# %%
def verdicts(X, y):
    result = deltapi.select(X, y)
    floor = deltapi.noise_floor(X[result.selected], y)
    found = {"leading": set(result.leading), "season": result.season}
    return found | {"nonlinear": floor.nonlinear, "resolved": floor.resolved}


whole = {name: verdicts(*table) for name, table in tables.items()}


def changes(table, seed):
    X, y = tables[table]
    kept = np.random.default_rng(seed).random(len(y)) > 0.01
    return {name: now != whole[table][name] for name, now in verdicts(X[kept], y[kept]).items()}


runs = study(changes, thinnings, table=list(tables)).drop(columns="realisation")
changed = 100 * runs.groupby("table", sort=False).mean()
changed.loc["mean"] = changed.mean()
compendium.save_table("stability", changed, atol=11).round(1)

# %% [markdown]
# ## Verdict
#
# A star marks a bound chosen here, for an aim that was set in words. False inputs on the nulls may
# reach the 99th percentile of what a true rate of 1% gives.

# %%
allowed = 100 * stats.binom.ppf(0.99, len(nulls), 0.01) / len(nulls)
targets = {
    "exactly the true inputs, mean %": (ours.right.mean(), 95, None),
    "exactly the true inputs, worst %": (ours.right.min(), 85, None),
    "a false input on the nulls, %": (100 * nulls.mean(), None, round(allowed, 1)),
    "relative error of the floor": (floors.loc["all", "deltapi, error"], None, 0.15),
    "coverage of its interval, %": (floors.loc["all", "% covered"], 90, None),
    "boosting on the selector's columns, worst": (ratios.selector.max(), None, 1.1),
    "changes in the verdict on nonlinearity, %*": (changed.loc["mean", "nonlinear"], None, 5),
}
table = _peers.verdicts(targets)
compendium.save_table("targets", table, atol=0.02, rtol=0.03, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Put your own rain, temperature and flow into `records`, and run the trial on them.
