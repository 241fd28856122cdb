# %% [markdown]
# # The Hénon map on lags 2 and 4
#
# Can the δ-test find lags that are not the first ones? Peterson stretches the Hénon map to
#
# $$x_t = 1 - a (x_{t-2} - r_{t-2})^2 + b (x_{t-4} - r_{t-4}) + r_t,$$
#
# with $a = 1.4$ and $b = 0.3$. Series A has no noise. In series B, $r_t$ is uniform on $\pm r$ with
# $r = 0.14\sigma$. The claim is that $\bar\lambda_2$ and $\bar\lambda_4$ stand out, and that eq. 7
# gives both noise levels approximately.

# %% tags=["parameters"]
n = 4000  # time steps
realisations = 30
seed = 0
noise = 0.14  # half-width r of series B, in units of the standard deviation

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
paper = compendium.published("peterson_henon", index_col=["series", "quantity"]).value
indices = ["λ̄1", "λ̄2", "λ̄3", "λ̄4"]

# %% [markdown]
# ## The experiment
#
# The δ-test on four lags gives $\bar\lambda_{1 \ldots 4}$. Eq. 7 on the two lags that matter gives
# $\sigma_r$, and uniform noise has $r = \sqrt{3}\,\sigma_r$.

# %%
sigma = systems.henon(100_000, seed=seed).std()
noise_sd = {"A": 0.0, "B": noise * sigma / np.sqrt(3)}
true_lags = ["x[t-2]", "x[t-4]"]


def half_width(X, y):
    return np.sqrt(3) * deltapi.delta_test(X, y).noise[-1]


def trial(series, seed):
    X, y = deltapi.embed(systems.henon(n, noise=noise_sd[series], seed=seed), lags=4)
    dependability = deltapi.delta_test(X, y).dependability
    return {**dict(zip(indices, dependability, strict=True)), "r": half_width(X[true_lags], y)}


grid = {"series": ["A", "B"]}
runs = experiments.run(trial, grid, realisations=realisations, seed=seed, workers=1)
found = runs.groupby("series")[[*indices, "r"]]
ours, spread = found.median(), found.std()

# %% [markdown]
# **Rule:** the median over realisations lies within 0.08 of a published $\bar\lambda$, and within
# 0.02 of the $r$ that was put in. The spread is the standard deviation over realisations.

# %%
allowed = pd.Series({**dict.fromkeys(indices, 0.08), "r": 0.02})
verdicts = pd.concat(
    compendium.judge(f"Hénon {s}", paper[s], ours.loc[s], spread.loc[s], within=allowed)
    for s in "AB"
)
compendium.save_table("verdicts", verdicts, atol=0.002).round(3)

# %%
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.6), sharey=True)
lags = [1, 2, 3, 4]
for ax, s in zip(panels, "AB", strict=True):
    ax.bar(lags, ours.loc[s, indices], yerr=spread.loc[s, indices], label="ours, ± spread")
    ax.plot(lags, paper[s][indices], "C1D", markersize=7, markeredgecolor="white", label="paper")
    ax.axhline(0, color="black", lw=0.8)
    ax.set(xlabel="lag d", xticks=lags, ylabel=r"dependability $\bar\lambda_d$", title=f"Hénon {s}")
ax.legend()
compendium.save_figure("dependability", figure)
plt.show()

# %% [markdown]
# Lags 2 and 4 stand out in both series, at about the published sizes. The noise of series B does
# not come back: eq. 7 reads about twice what was put in.
#
# ## Why the noise reads high
#
# The equation is a clean orbit $s_t$ seen through measurement noise, $x_t = s_t + r_t$. So the
# inputs are noisy too, and the map passes their noise on to the target. To first order the true map
# leaves
#
# $$\sigma_r \sqrt{1 + 4 a^2 \langle s^2 \rangle + b^2}.$$
#
# If that is the cause, the gap must close when the test gets the clean orbit as its inputs.


# %%
def noise_readings(series, seed):
    X, y = deltapi.embed(systems.henon(n, noise=noise_sd[series], seed=seed), lags=4)
    clean_X, clean_y = deltapi.embed(systems.henon(n, seed=seed), lags=4)
    put_in = np.sqrt(3) * noise_sd[series] / y.std()
    return {
        "put in": put_in,
        "eq. 7, clean lags 2 and 4": half_width(clean_X[true_lags], y),
        "eq. 7, observed lags 2 and 4": half_width(X[true_lags], y),
        "eq. 7, observed lags 1 to 4": half_width(X, y),
        "left by the true map": put_in * np.sqrt(1 + 4 * 1.4**2 * np.mean(clean_y**2) + 0.3**2),
    }


readings = experiments.run(noise_readings, grid, realisations=realisations, seed=seed, workers=1)
levels = readings.drop(columns="realisation").groupby("series").median().T.rename_axis("r/σ")
compendium.save_table("noise", levels, atol=0.002).round(3)

# %% [markdown]
# It closes. On the observed lags, eq. 7 measures what no model of those lags can remove, which is
# close to what the true map leaves. It does not measure $r$. Series A also shows the price of idle
# inputs: with all four lags, close pairs grow scarce and a little noise appears where there is
# none.
#
# ## Verdict
#
# All eight published $\bar\lambda$ are reproduced, and so is the absence of noise in series A. The
# noise of series B is right only to a factor of two.
#
# ## Deviations
#
# - The paper prints no recovered noise for this map, so we compare with the level put in.
# - It does not say which inputs eq. 7 was given. We use the two that the test finds.
# - $\bar\lambda$ has weight $1 - P_0(\epsilon)$; the [logistic notebook](2_logistic.ipynb) shows
#   others.
#
# ## Try next
#
# Set `n = 1000`. Does lag 4 still stand clear of its spread?
