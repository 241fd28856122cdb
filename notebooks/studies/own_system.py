# %% [markdown]
# # Add a system of your own
#
# Sharma and Mehrotra judge a selection method by how often it finds the true inputs in 100
# realisations of a known system. Here a new system joins that experiment, in three steps.

# %% tags=["parameters"]
sizes = [100, 400]  # values in a series
realisations = 100
lags = 6
start = 0.1  # the value of all the past
noise = 1.0  # standard deviation of the noise that is fed back; 0 for a pure map
measurement_noise = 0.0  # and of the noise that is added afterwards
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
#
# A chaotic map lives on a small range, and noise that is fed back soon throws it out. For one of
# these, set `noise = 0`, and add `measurement_noise` if you like:
#
# | map | rule | `truth` |
# |---|---|---|
# | logistic | `3.9 * past[-1] * (1 - past[-1])` | `{"x[t-1]"}` |
# | tent | `1.99 * min(past[-1], 1 - past[-1])` | `{"x[t-1]"}` |
# | Hénon | `1 - 1.4 * past[-1] ** 2 + 0.3 * past[-2]` | `{"x[t-1]", "x[t-2]"}` |
#
# For a map of several variables, give `start = {"x": 0.1, "y": 0.1}`. Then `x, y = past[-1]`, the
# rule returns the next pair, and the first variable is the target.


# %%
def rule(past):
    return 0.5 * past[-1] + 1.5 * np.cos(past[-4]) - 0.5


truth = {"x[t-1]", "x[t-4]"}

# %% [markdown]
# Look at the orbit before you test it. One that diverges stops here, with a message.


# %%
def draw(n, seed):
    noises = {"noise": noise, "measurement_noise": measurement_noise}
    orbit = systems.autoregression(rule, n, start=start, seed=seed, **noises)
    return deltapi.embed(orbit, target=next(iter(start)) if orbit.ndim > 1 else None, lags=lags)


X, y = draw(max(sizes), seed)
shown = sorted(truth)[:3] or [X.columns[0]]
figure, (left, *others) = plt.subplots(1, 1 + len(shown), figsize=(10, 3), sharey=True)
left.plot(y[:100], ".-", lw=0.8)
left.set(xlabel="time step", ylabel="target")
for ax, name in zip(others, shown, strict=True):
    ax.scatter(X[name], y, s=5, linewidths=0)
    ax.set(xlabel=name)
compendium.save_figure("orbit", figure)
plt.show()

# %% [markdown]
# ## 2. Write one trial
#
# A trial takes its parameters and a seed, and returns a row of results.


# %%
def trial(method, n, seed):
    chosen = set(deltapi.select(*draw(n, seed), method=method).selected)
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
# With measurement noise, further lags do help to predict, and count here as false.
#
# ## Try next
#
# Change `rule` and `truth`. For a long run, drop `workers=1` to use every core, and pass `store=`
# to resume after an interruption: see [the experiments page](../../docs/experiments.md).
