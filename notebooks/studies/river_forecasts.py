# %% [markdown]
# # How well does the regressor forecast a river?
#
# Today's flow is forecast from the last four days' flow, and the rain of today and those four
# days. `PartialWeightRegressor` is set beside the **best of four** other models, picked for each
# case with hindsight: persistence, linear regression, LightGBM and extra trees, all untuned.
#
# The rivers are the two in `data/observed`. The regressor was developed on others. Each is cut into
# stretches of successive years, and each stretch in turn is forecast from the rest.

# %% tags=["parameters"]
stretches = 4  # of each river
peers = True  # False puts scikit-learn's boosting in the place of LightGBM

# %%
import _field
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium

compendium.use_style()


# %%
def forecasts(X, y, held):
    model = deltapi.PartialWeightRegressor().fit(X[~held], y[~held])
    table = pd.DataFrame({"deltapi": model.predict(X[held]), "persistence": X["Q[t-1]"][held]})
    for name, other in _peers.regressors(peers).items():
        table[name] = other.fit(X[~held].to_numpy(), y[~held]).predict(X[held].to_numpy())
    table[["low", "high"]] = model.predict_quantiles(X[held], [0.05, 0.95])
    return table.assign(observed=y[held])


cases = {}
for river, record in _field.records()["rivers"].items():
    X, y = deltapi.embed(record, target="Q", lags={"Q": 4, "P": range(5)})
    stretch = np.arange(len(y)) * stretches // len(y)
    cases |= {(river, part + 1): forecasts(X, y, stretch == part) for part in range(stretches)}
runs = pd.concat(cases, names=["river", "stretch"])

# %% [markdown]
# ## Errors
#
# The root mean square error of each model, in the river's units, and ours over the best other:

# %%
squares = runs.drop(columns=["low", "high", "observed"]).sub(runs.observed, axis=0) ** 2
errors = squares.groupby(["river", "stretch"]).mean() ** 0.5
errors["ratio"] = errors.deltapi / errors.drop(columns="deltapi").min(axis=1)
compendium.save_table("errors", errors, rtol=0.05).round(2)

# %% [markdown]
# ## Intervals on the floods
#
# An interval that is right on average can still fail where it is needed. These are the percentages
# of flows inside their 90% interval: on all days, and on each river's highest 5% of forecasts.

# %%
inside = 100 * runs.observed.between(runs.low, runs.high)
highest = runs.deltapi.groupby("river").rank(pct=True) > 0.95
coverage = pd.DataFrame({"all": inside, "highest": inside.where(highest)}).groupby("river").mean()
compendium.save_table("coverage", coverage, atol=2).round()

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, (river, own) in zip(axes, runs.groupby("river"), strict=True):
    peak = own.observed.argmax()
    days = own.iloc[max(peak - 20, 0) : peak + 21].droplevel([0, 1])
    ax.fill_between(days.index, days.low, days.high, color="C5", alpha=0.4, label="90% interval")
    ax.plot(days.deltapi, label="forecast")
    ax.plot(days.observed, "k.", label="observed")
    ax.set(title=f"{river}: the highest flow", ylabel="Q", xticks=days.index[5::15])
axes[0].legend()
compendium.save_figure("floods", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## Verdict

# %%
targets = {
    "error over the best other model's, mean": (errors.ratio.mean(), None, 0.95),
    "error over the best other model's, worst": (errors.ratio.max(), None, 1.15),
    "coverage on the highest 5% of forecasts, %": (inside[highest].mean(), 85, None),
}
verdicts = _peers.verdicts(targets)
compendium.save_table("targets", verdicts, rtol=0.03, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Take away the rain of today, which a real forecast would not know. How much of the lead is left?
