# %% [markdown]
# # How well can tomorrow's flow of the Fulda be known?
#
# Ten years of daily precipitation, air temperature and discharge $Q$ (m³/s) from the river Fulda,
# Germany. Which of the last few days matter, what error must any forecast from them make, and how
# close do fitted models come? The record's source is in `data/observed/README.md`.

# %% tags=["parameters"]
lags = 4  # days
first_held_out = 1986  # this year and the later ones test the models
realisations = 10  # of the check with known noise
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _held_out import beside_floor, model_errors, plot_beside_floor, report_under

import deltapi
from deltapi import compendium

compendium.use_style()
river = deltapi.read_table(compendium.DATA / "observed" / "fulda.csv")
X, y = deltapi.embed(river[["Q", "Prec", "tmean"]], target="Q", lags=lags)
held = y.index.year >= first_held_out

# %% [markdown]
# ## The inputs
#
# Selection and fitting see only the earlier years. All three models get the selected inputs.

# %%
selection, errors = model_errors(X, y, held)
inputs = X[selection.selected]
chosen = pd.concat([selection.gains, selection.weights, selection.pic], axis=1).rename_axis("input")
compendium.save_table("inputs", chosen, atol=0.005).round(3)

# %% [markdown]
# Yesterday's flow and the last two days' rain lead. The season is allowed for, so temperature
# counts through its anomalies, which may stand for snow and thaw.
#
# ## The noise floor beside fitted models

# %%
floor = deltapi.noise_floor(inputs[~held], y[~held])
print(floor.summary())

# %% [markdown]
# The models are scored on all held-out days, and then by yesterday's flow, cut at 15 and 30 m³/s.
# Each set of days also gets a floor of its own.

# %%
level = pd.cut(X["Q[t-1]"], [0, 15, 30, np.inf], labels=["low flow", "middle", "high flow"])
days = {"all": held} | {name: held & (level == name) for name in level.cat.categories}
table = pd.DataFrame({name: beside_floor(inputs, y, errors, rows) for name, rows in days.items()})
table = table.T.rename_axis("held-out days")
compendium.save_table("models", table, rtol=0.05).round(2)

# %%
figure = plot_beside_floor(table, xlabel="held-out days", ylabel="error (m³/s)")
figure.axes[0].axhline(floor.sigma, color="C7", linestyle="--", label="floor of the fitted years")
figure.axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
compendium.save_figure("models", figure, tolerance=0.03)
plt.show()
report_under(table, floor.sigma)

# %% [markdown]
# Over all days, the nonlinear models beat the linear one. On days of low flow, models get far under
# the floor of the fitted years. That is no contradiction: the floor is the root of a mean variance,
# and nearly all of that variance belongs to a few floods.

# %%
squares = errors["weighted k-NN"][held] ** 2
worst = squares.nlargest(len(squares) // 50)
print(f"The worst 2% of days hold {worst.sum() / squares.sum():.0%} of the k-NN's squared error.")

figure, ax = plt.subplots(figsize=(10, 3.2))
ax.plot(y[held], lw=1, label="observed")
ax.plot(y[worst.index.sort_values()], "C1o", label="the worst 2% of forecasts")
ax.set(xlabel="date", ylabel="discharge (m³/s)")
ax.legend()
compendium.save_figure("floods", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## Can the floor be trusted on such a record?
#
# Floods are rare, so a flood day has few true neighbours. To see what that does, keep the real
# inputs and make a target whose noise is known: even, or growing with flow and rain.

# %%
flow, rain = X["Q[t-1]"], X["Prec[t-1]"]
spreads = {"even": 5, "grows with flow": flow / 10, "and with rain": flow * (2 + rain) / 60}
rng, checks = np.random.default_rng(seed), []
for kind, spread in spreads.items():
    for _ in range(realisations):
        noise = (spread * pd.Series(rng.standard_normal(len(y)), y.index))[~held]
        found = deltapi.noise_floor(inputs[~held], flow[~held] + noise)
        low, high = found.interval
        checks.append((kind, found.sigma / noise.std(), low <= noise.std() <= high))
checks = pd.DataFrame(checks, columns=["noise", "floor / truth", "interval covers"])
means = checks.groupby("noise", sort=False).mean()
compendium.save_table("known_noise", means, atol={"floor / truth": 0.02, "interval covers": 0.11})
means.round(2)

# %% [markdown]
# The floor finds the noise even where it sits on the rarest days. But a few days then decide it,
# so on a river quote the interval. The [field trial](field_trial.ipynb) has harder cases.
#
# ## Try next
#
# Replace `Q` by its logarithm, which evens out the noise. Does the interval narrow?
