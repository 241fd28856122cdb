# %% [markdown]
# # The logistic map: primary and induced dependence
#
# In $x_t = 4 x_{t-1} (1 - x_{t-1}) + r_t$ only lag 1 acts. Lag 2 also carries information about
# $x_t$, but only by way of lag 1. Peterson claims that the δ-test reports the primary dependence
# alone, unlike covariance and mutual information, and that eq. 7 recovers the noise.
#
# Series A has no noise. In series B, $r_t$ is uniform on $\pm r$ with $r = 0.28\sigma$, and never
# takes $x_t$ out of $(0, 1)$.

# %% tags=["parameters"]
n = 4000  # time steps
realisations = 30
seed = 0
noise = 0.28  # half-width r of series B, in units of its standard deviation

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
paper = compendium.published("peterson_logistic", index_col=["series", "quantity"]).value
indices = ["λ̄1", "λ̄2", "λ̄3", "λ̄4"]

# %% [markdown]
# ## Which σ?
#
# Noise narrows the series, and the paper does not say which $\sigma$ defines $r$. Eq. 7 reports in
# units of the series it is given, so we take the $\sigma$ of the noisy series, found by iteration.

# %%
sigma = clean_sigma = systems.logistic(100_000, seed=seed).std()
for _ in range(4):
    sigma = systems.logistic(100_000, noise=noise * sigma / np.sqrt(3), seed=seed).std()
noise_sd = {"A": 0.0, "B": noise * sigma / np.sqrt(3)}
print(f"σ is {clean_sigma:.3f} without noise and {sigma:.3f} with it")

# %% [markdown]
# ## The experiment
#
# Each realisation goes through the δ-test on four lags. Uniform noise has $r = \sqrt{3}\,\sigma_r$,
# where $\sigma_r$ comes from eq. 7 on the one input that matters.


# %%
def trial(series, seed):
    X, y = deltapi.embed(systems.logistic(n, noise=noise_sd[series], seed=seed), lags=4)
    test = deltapi.delta_test(X, y)
    return {**dict(zip(indices, test.dependability, strict=True)), "r": np.sqrt(3) * test.noise[1]}


runs = experiments.run(
    trial, {"series": ["A", "B"]}, realisations=realisations, seed=seed, workers=1
)
found = runs.groupby("series")[[*indices, "r"]]
ours, spread = found.median(), found.std()

# %% [markdown]
# **Rule:** the median over realisations lies within 0.08 of a published $\bar\lambda$, and within
# 0.02 of a published $r$. The spread is the standard deviation over realisations.

# %%
allowed = pd.Series({**dict.fromkeys(indices, 0.08), "r": 0.02})
verdicts = pd.concat(
    compendium.judge(f"Logistic {s}", paper[s], ours.loc[s], spread.loc[s], within=allowed)
    for s in "AB"
)
compendium.save_table("verdicts", verdicts, atol=0.002).round(3)

# %% [markdown]
# Lags 2 to 4 vanish and the noise comes back. One number differs: $\bar\lambda_1$ of series B is
# about 0.85, where the paper has 0.97. We return to it below.
#
# ## Beside autocorrelation and mutual information

# %%
measures = {}
for series in "AB":
    X, y = deltapi.embed(systems.logistic(n, noise=noise_sd[series], seed=seed), lags=4)
    nats = np.array([deltapi.mutual_information(y, X[lag]) for lag in X])
    columns = {
        "autocorrelation": X.corrwith(y),
        "mutual information, as a correlation": deltapi.informational_correlation(nats),
        "δ-test": deltapi.delta_test(X, y).dependability,
    }
    measures[series] = pd.DataFrame(columns).set_axis(pd.RangeIndex(1, 5, name="lag"))
compendium.save_table("measures", pd.concat(measures, names=["series"]), atol=0.002).round(3)

# %%
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.8), sharey=True)
for ax, (series, table) in zip(panels, measures.items(), strict=True):
    table.plot.bar(ax=ax, rot=0, width=0.8, legend=False)
    ax.axhline(0, color="black", lw=0.8)
    ax.set(ylabel="dependence", title=f"Logistic {series}")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
compendium.save_figure("primary_and_induced", figure)
plt.show()

# %% [markdown]
# Autocorrelation misses even lag 1 of series A, where the dependence is exact. Mutual information
# finds it, but credits the later lags too. The δ-test names lag 1 alone.
#
# ## Why 0.85 and not 0.97?
#
# The paper does not say how $\lambda_d(\epsilon)$ is averaged over $\epsilon$. We try three
# weights, on the logistic series and on the [Hénon series](3_henon.ipynb) from the same page.

# %%
generators = {
    "Logistic A": lambda seed: systems.logistic(n, seed=seed),
    "Logistic B": lambda seed: systems.logistic(n, noise=noise_sd["B"], seed=seed),
    "Hénon A": lambda seed: systems.henon(n, seed=seed),
    "Hénon B": lambda seed: systems.henon(n, noise=0.14 * 0.72 / np.sqrt(3), seed=seed),
}


def averages(series, seed):
    test = deltapi.delta_test(*deltapi.embed(generators[series](seed), lags=4))
    room, curves = 1 - test.probability[0], np.nan_to_num(test.dependability_curves)
    weights = {"1 − P₀ (ours)": room, "ε (1 − P₀)": test.epsilon * room, "flat": 1.0 * (room > 0)}
    means = {
        name: np.trapezoid(curves * weight, test.epsilon) / np.trapezoid(weight, test.epsilon)
        for name, weight in weights.items()
    }
    return pd.DataFrame(means).assign(quantity=indices).to_dict("records")


# %%
henon = compendium.published("peterson_henon", index_col=["series", "quantity"]).value
printed = pd.concat(
    [paper.rename("Logistic {}".format, level=0), henon.rename("Hénon {}".format, level=0)]
)
grid = {"series": list(generators)}
weighted = experiments.run(averages, grid, realisations=realisations, seed=seed, workers=1)
medians = weighted.drop(columns="realisation").groupby(["series", "quantity"], sort=False).median()
sensitivity = medians.assign(paper=printed).query("paper > 0.1")
compendium.save_table("weights", sensitivity, atol=0.002).round(3)

# %% [markdown]
# The weight $\epsilon(1 - P_0)$, the share of variance, gives the paper's 0.97. But it misses
# $\bar\lambda_2$ of Hénon B by more than 0.1, and about halves Hénon's $\bar\lambda_4$. The flat
# average has the same faults. No weight fits every row, so we keep one for all, and report this
# number as not reproduced.
#
# ## Verdict
#
# The claims hold: the δ-test sees the primary dependence only, and eq. 7 recovers the noise. The
# size of $\bar\lambda_1$ under noise rests on a convention that the paper leaves out.
#
# ## Deviations
#
# - $\sigma$ is that of the noisy series, and the average has weight $1 - P_0(\epsilon)$.
# - The paper has one series of each kind. We give the median of many.
#
# ## Try next
#
# Raise `noise` to 0.8. How much of $\bar\lambda_1$ is left, and do the later lags stay at zero?
