# %% [markdown]
# # How close does the information come to the truth?
#
# Each family in `_families.py`, beside this notebook, has an information that is known in closed
# form or by a one-dimensional integral. They hold what real data bring: ties, zeros, words, skew,
# memory, and several columns. The default was developed on these families, with other seeds.
#
# The comparison needs the peers: open this notebook with `make lab-peers`, or set `peers = False`.

# %% tags=["parameters"]
n = 1000  # rows
seed = 8521
draws = 100  # of each family
peers = True
workers = -1  # local processes; -1 is one for each core

# %%
import warnings

import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _families import FAMILIES

import deltapi
from deltapi import compendium, experiments

compendium.use_style()

# %% [markdown]
# ## The estimates
#
# - **deltapi**: `partial_information`, told nothing about the data.
# - **paper**: the same with `method="paper"`, Sharma and Mehrotra's kernel estimate.
# - **scikit-learn**, **ennemi** and **infomeasure**: Kraskov's estimate with their defaults, or
#   their estimate for discrete data. Each is told which variables are discrete.
#
# The table gives the bias in nats. A blank is a family that the method does not accept.


# %%
def trial(family, seed):
    truth, draw = FAMILIES[family]
    y, x, *given = draw(np.random.default_rng(seed), n)
    z = given[0] if given else None
    found = {"deltapi": deltapi.partial_information(y, x, given=z), "paper": np.nan}
    with warnings.catch_warnings(action="ignore"):
        if y.ndim == x.ndim == 1:
            found["paper"] = deltapi.partial_information(y, x, given=z, method="paper")
        found |= _peers.information(y, x, z) if peers else {}
    return {method: nats - truth for method, nats in found.items()}


grid = {"family": list(FAMILIES)}
runs = experiments.run(trial, grid, realisations=draws, seed=seed, workers=workers)
errors = runs.drop(columns="realisation").set_index("family").replace([-np.inf, np.inf], np.nan)
bias = errors.groupby("family", sort=False).mean()
table = bias.assign(truth=[FAMILIES[name][0] for name in bias.index])[["truth", *bias]]
compendium.save_table("bias", table, atol=0.01).round(3).fillna("")

# %%
typical = errors.abs().groupby("family", sort=False).mean()
figure, ax = plt.subplots(figsize=(8, 10))
for method, marker, size in zip(typical, "osv^x", [7, 4, 5, 5, 5], strict=False):
    ax.semilogx(typical[method].clip(1e-3), typical.index, marker, ms=size, label=method)
ax.set(xlabel="mean absolute error (nats; at least 0.001)", ylabel="family")
ax.set_ylim(len(typical) - 0.5, -0.5)
ax.grid(axis="y", alpha=0.3)
figure.legend(loc="outside upper center", ncols=5)
compendium.save_figure("errors", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## Over the families that each accepts
#
# The mean absolute error of each other method, and ours on the same families. A few large errors
# can decide a mean, so the median over the families is given too.

# %%
rows = {}
for method in typical.columns.drop("deltapi"):
    both = typical[["deltapi", method]].dropna().set_axis(["ours", "theirs"], axis=1)
    counts = {"families": len(both), "ours is closer in": (both.ours < both.theirs).sum()}
    rows[method] = counts | {
        **both.mean().add_suffix(", mean"),
        **both.median().add_suffix(", median"),
    }
beside = pd.DataFrame(rows).T.rename_axis("method")
compendium.save_table("beside", beside, atol=0.01, rtol=0.05).round(3)

# %% [markdown]
# ## Verdict

# %%
targets = {"largest bias, nats": (bias.deltapi.abs().max(), None, 0.05)}
for method, row in beside.drop("paper").iterrows():
    targets[f"our mean error over that of {method}"] = (
        row["ours, mean"] / row["theirs, mean"],
        None,
        0.5,
    )
compendium.save_table("targets", _peers.verdicts(targets), atol=0.01, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Set `n = 10_000`. Which errors fall with more rows, and which stay?
