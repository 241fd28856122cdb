# %% [markdown]
# # Add a system of your own
#
# Sharma and Mehrotra judge a selection method by how often it finds the true inputs in 100
# realisations of a known system. Here a new system joins that experiment, in three steps.

# %% tags=["parameters"]
sizes = [100, 400]  # values in a series
realisations = 100
lags = 6
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()

# %% [markdown]
# ## 1. Write the rule
#
# `past[-k]` is the value $k$ steps ago, and `systems.autoregression` adds Gaussian noise. This rule
# is linear in lag 1 and even in lag 4, which a straight line fits poorly:
#
# $$x_t = 0.5\,x_{t-1} + 1.5 \cos x_{t-4} - 0.5 + \varepsilon_t.$$


# %%
def rule(past):
    return 0.5 * past[-1] + 1.5 * np.cos(past[-4]) - 0.5


truth = {"x[t-1]", "x[t-4]"}

# %% [markdown]
# ## 2. Write one trial
#
# A trial takes its parameters and a seed, and returns a row of results.


# %%
def trial(method, n, seed):
    X, y = deltapi.embed(systems.autoregression(rule, n, seed=seed), lags=lags)
    chosen = set(deltapi.select(X, y, method=method).selected)
    return {"exact": chosen == truth, "missed": bool(truth - chosen), "false": bool(chosen - truth)}


trial("calibrated", 400, seed)

# %% [markdown]
# ## 3. Run it over a grid
#
# Every method sees the same draws. The table gives the share of realisations with exactly the true
# inputs, with one missed, and with a false one.

# %%
grid = {"method": ["calibrated", "paper", "linear"], "n": sizes}
runs = experiments.run(trial, grid, realisations=realisations, seed=seed, workers=1)
shares = runs.groupby(["method", "n"])[["exact", "missed", "false"]].mean()
compendium.save_table("shares", shares, atol=0.03)

# %%
figure, ax = plt.subplots()
shares.exact.unstack("method").plot.bar(ax=ax, rot=0)
ax.set(xlabel="values in the series", ylabel="share with exactly the true inputs", ylim=(0, 1))
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
compendium.save_figure("shares", figure, tolerance=0.04)
plt.show()

# %% [markdown]
# A share from 100 realisations has a standard error of up to 0.05, so small gaps mean little.
#
# ## Try next
#
# Change `rule` and `truth`. For a long run, drop `workers=1` to use every core, and pass `store=`
# to resume after an interruption: see [the experiments page](../../docs/experiments.md).
