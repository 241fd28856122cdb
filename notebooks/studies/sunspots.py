# %% [markdown]
# # Which past years predict the sunspots?
#
# The yearly sunspot number from 1700 to 2008 is a classic test of nonlinear forecasting, and a hard
# one for any method that counts neighbours: it has about 300 values. We put it through both papers'
# methods, then through the defaults, and ask how close fitted models come to the noise floor. The
# record's source is in `data/observed/README.md`.

# %% tags=["parameters"]
lags = 12  # years
resamples = 30
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _held_out import beside_floor, model_errors, plot_beside_floor, report_under

import deltapi
from deltapi import compendium

compendium.use_style()
spots = compendium.observed("sunspots", index_col="year").sunspots.rename("s")
X, y = deltapi.embed(spots, lags=lags)

# %% [markdown]
# ## Peterson's δ-test
#
# The test takes the lags in order. $\bar\lambda_d$ is what lag $d$ adds to the lags before it, and
# the noise of eq. 7 stands beside the linear residual, both in units of the standard deviation.

# %%
delta = deltapi.delta_test(X, y)
compendium.save_table("delta_test", delta.to_frame(), atol=0.005).round(3)

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), width_ratios=[3, 2])
left.plot(spots)
left.set(xlabel="year", ylabel="sunspot number")
right.bar(range(1, lags + 1), delta.dependability, yerr=delta.dependability_error)
right.axhline(0, color="black", lw=0.8)
right.set(xlabel="lag d (years)", ylabel=r"dependability $\bar\lambda_d$")
compendium.save_figure("record", figure)
plt.show()

# %% [markdown]
# The first lags carry the dependence. Beyond them the test says little: each lag added leaves fewer
# close pairs, which can even push $\bar\lambda$ below zero.
#
# ## Sharma and Mehrotra's selection, and the default
#
# Stepwise selection can skip lags, so it reaches further back. The table gives the partial weight
# of each lag, which is 0 where a method does not choose it.

# %%
methods = ["paper", "linear", "calibrated"]
found = {m: deltapi.select(X, y, method=m, resamples=resamples, seed=seed) for m in methods}
weights = pd.DataFrame({m: found[m].weights for m in methods}, X.columns).dropna(how="all")
compendium.save_table("weights", weights.fillna(0).rename_axis("input"), atol=0.005).round(2)

# %%
found["calibrated"]

# %% [markdown]
# One answer from so short a record could be luck. With `resamples=`, each search was repeated on
# three quarters of the years, drawn in whole stretches.

# %%
frequency = pd.DataFrame({m: found[m].frequency for m in methods}).rename_axis("input")
compendium.save_table("frequency", frequency, atol=2 / resamples)
figure, ax = plt.subplots(figsize=(8.5, 3.4))
frequency.set_axis(range(1, lags + 1)).plot.bar(ax=ax, rot=0, width=0.8)
ax.set(xlabel="lag (years)", ylabel="share of resamples that choose it")
compendium.save_figure("frequency", figure, tolerance=2 / resamples)
plt.show()

# %% [markdown]
# Last year's number is needed by every method. Lags that are chosen in only some resamples stand in
# for one another: several sets are near-equal, and the record is too short to rank them.
#
# ## The noise floor beside fitted models

# %%
print(deltapi.noise_floor(X[found["calibrated"].selected], y).summary())

# %% [markdown]
# Each quarter of the record is held out in turn. The lags are selected afresh on the other three,
# and three models are fitted there. The floor is estimated twice: on the fitted rows, as a user
# would have it, and on the held-out rows themselves.

# %%
quarters = {}
for years in np.array_split(y.index.to_numpy(), 4):
    held = y.index.isin(years)
    selection, errors = model_errors(X, y, held)
    inputs = X[selection.selected]
    quarters[f"{years[0]}–{years[-1]}"] = {
        "mean number": y[held].mean(),
        "floor, fitted rows": deltapi.noise_floor(inputs[~held], y[~held]).sigma,
        **beside_floor(inputs, y, errors, held),
    }
table = pd.DataFrame(quarters).T.rename_axis("held out")
compendium.save_table("models", table, rtol=0.03).round(1)

# %%
figure = plot_beside_floor(table, xlabel="years held out", ylabel="error (sunspot number)")
compendium.save_figure("models", figure, tolerance=0.03)
plt.show()
report_under(table, table["floor, fitted rows"])

# %% [markdown]
# The floor is a mean over the rows it was given, and the Sun is not equally noisy in every century.
# The errors are largest in the last quarter, whose cycles are the strongest. A model can get under
# the floor of the fitted rows where the held-out years are calmer, so the fair test is the floor of
# those years themselves. With about 75 rows, its interval is wide.
#
# ## Try next
#
# The noise grows with the level. Embed `np.sqrt(spots)`: do the quarters' floors draw together?
