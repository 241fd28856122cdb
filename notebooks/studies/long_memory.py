# %% [markdown]
# # What does groundwater remember?
#
# A water table follows the rain of weeks or years. Single lags are a poor way to offer that: each
# says little, and there would be hundreds. A few **exponential averages**, with half-lives that
# double, can mimic any smooth response. This notebook tries them on a real well, and then on wells
# whose response is known, beside [pastas](https://pastas.dev), which fits that response directly.

# %% tags=["parameters"]
wells = 30  # with a known response
seed = 8521
peers = True  # False leaves out pastas
workers = -1  # local processes; -1 is one for each core

# %%
import _peers
import _wells
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium, experiments
from deltapi.study import backtest, prepare_record, response

compendium.use_style()

# %% [markdown]
# ## A real well
#
# Three years of a shallow water table in the Schwingbach catchment, as daily means. The head's own
# past is left out, so the weather must explain it all. The last fifth is held out.

# %%
daily = compendium.observed("schwingbach", index_col=0, parse_dates=True).resample("D").mean()
real = daily[["head", "rain"]].assign(evaporation=_wells.evaporation(daily.temperature))
weather = ["rain", "evaporation"]
X, y = deltapi.embed(
    real,
    target="head",
    lags=dict.fromkeys(weather, 30),
    averages=dict.fromkeys(weather, [2, 4, 8, 16, 32, 64]),
)
held = np.arange(len(y)) >= 0.8 * len(y)
offers = {"single lags": X.loc[:, ~X.columns.str.contains("~")], "averages": X.filter(like="~")}
fitted, chosen = {}, {}
for name, offer in offers.items():
    model = deltapi.PartialWeightRegressor().fit(offer[~held], y[~held])
    fitted[name], chosen[name] = model.predict(offer), ", ".join(model.selection_.selected)
if peers:
    fitted["pastas"] = _wells.pastas_forecast(real, y.index[~held], y.index)
fitted = pd.DataFrame(fitted, y.index)
errors = (fitted.sub(y, axis=0) ** 2).groupby(np.where(held, "held out", "fitted")).mean() ** 0.5
table = errors.T.assign(inputs=pd.Series(chosen)).rename_axis("model").fillna("")
compendium.save_table("real", table, rtol=0.05, derived=["inputs"]).round(3)

# %%
figure, ax = plt.subplots(figsize=(10, 4))
ax.plot(y, "k.", markersize=3, label="observed")
ax.plot(fitted.asfreq("D"), linewidth=1.2, label=list(fitted))
ax.axvspan(y.index[held][0], y.index[-1], color="0.92", zorder=0, label="held out")
ax.set(ylabel="head (m)")
figure.legend(loc="outside upper center", ncols=5)
compendium.save_figure("real", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# No single lag passes the test, so that model has only the season. One long average of the rain
# does pass, and follows the fitted years about as well as pastas. But **no model foresees the high
# water of summer 2016**, and the season alone errs least there. Two years of fitting hold only a
# few independent swings of so slow a series: long memory needs a long record.
#
# ## Wells with a known response
#
# Each is a gamma response to rain less evaporation, with a mean delay of 20 to 300 days, under
# thirty years of the Fulda's weather. The head has slow noise, and is read about every two weeks.
# That is pastas' own model, so pastas is hard to beat here.
#
# Our side is what `deltapi study --lags head=0` does. It chooses the half-lives from the head's
# memory, and estimates the time in which rain has half of its effect. Both models are fitted once.


# %%
def trial(seed):
    table, truth = _wells.well(seed)
    record = prepare_record(table, "head", lags_by_column={"head": 0})
    test, later = backtest.run(record), record.y[record.held]
    forecasts = {"deltapi": test.model.predict(record.X[record.held])}
    forecasts["noise"] = truth.mean_head[later.index]
    if peers:
        forecasts["pastas"] = _wells.pastas_forecast(table, test.fitted[1].index, later.index)
    row = {name: np.mean((values - later) ** 2) ** 0.5 for name, values in forecasts.items()}
    times = response.response_times(record, test.inputs)
    return row | {"true": truth.half, "estimated": times.get("half", {}).get("rain", np.nan)}


runs = experiments.run(trial, {}, realisations=wells, seed=seed, workers=workers)
ratios = runs.filter(["pastas", "noise"]).rdiv(runs.deltapi, axis=0)
ratios["response time"] = runs.estimated / runs["true"]
summary = ratios.agg(["mean", "min", "max"]).T.rename_axis("ours over")
compendium.save_table("known", summary, atol=0.03).round(2)

# %%
figure, ax = plt.subplots(figsize=(4.6, 4))
ax.loglog(runs["true"], runs.estimated, "o")
ax.loglog([10, 400], [10, 400], color="C7", linewidth=1)
ax.set(xlabel="true days to half of the effect", ylabel="estimated")
compendium.save_figure("response", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## Verdict
#
# A star marks a bound chosen here, for an aim that was set in words.

# %%
targets = {"response time over the true one, mean*": (ratios["response time"].mean(), 0.85, 1.15)}
if peers:
    targets["error over that of pastas, mean"] = ratios.pastas.mean(), None, 1.05
verdicts = _peers.verdicts(targets)
compendium.save_table("targets", verdicts, rtol=0.03, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Offer the real well its own past, with `lags={"head": 2, ...}`. Which averages still matter?
