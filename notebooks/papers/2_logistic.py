# %% [markdown]
# # The logistic map: primary and induced dependence
#
# In $x_t = 4 x_{t-1} (1 - x_{t-1}) + r_t$ only lag 1 acts. Lag 2 also carries information about
# $x_t$, but only by way of lag 1. Peterson claims that the δ-test reports the primary dependence
# alone, unlike covariance and mutual information, and that [eq. 7](1_delta_test.ipynb) recovers the
# noise.
#
# Series A has no noise. In series B, $r_t$ is uniform on $\pm r$ with $r = 0.28\sigma$, and never
# takes $x_t$ out of $(0, 1)$.

# %% tags=["parameters"]
n = 4000  # time steps
realisations = 50
seed = 0
noise = 0.28  # half-width r of series B, in units of its standard deviation

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _peterson import agree, by_series, under_each_choice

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
    test = deltapi.delta_test(X, y, limit="maximum")
    return {**dict(zip(indices, test.dependability, strict=True)), "r": np.sqrt(3) * test.noise[1]}


runs = experiments.run(
    trial, {"series": ["A", "B"]}, realisations=realisations, seed=seed, workers=1
)
found = runs.groupby("series")[[*indices, "r"]]
ours, spread = found.median(), found.std()

# %% [markdown]
# Ours is the median over realisations, ± their spread. The paper's number is reproduced if it lies
# within 2.58 spreads of that, plus its rounding. For the later lags the paper says only "≈ 0".
# Series B is compared only at the paper's noise.

# %%
compared = "AB" if noise == 0.28 else "A"
table = pd.concat(
    compendium.judge(f"Logistic {s}", paper[s], ours.loc[s], spread.loc[s], digits=2)
    for s in compared
)
later = table.index.isin(indices[1:], level="quantity")
compendium.save_table("verdicts", table[~later], atol=0.002)
by_series(table)

# %% [markdown]
# ## Beside autocorrelation and mutual information

# %%
measures = {}
for series in "AB":
    X, y = deltapi.embed(systems.logistic(n, noise=noise_sd[series], seed=seed), lags=4)
    nats = np.array([deltapi.mutual_information(y, X[lag], method="paper") for lag in X])
    columns = {
        "autocorrelation": X.corrwith(y),
        "mutual information, as a correlation": deltapi.informational_correlation(nats),
        "δ-test": deltapi.delta_test(X, y, limit="maximum").dependability,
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
# Autocorrelation cannot see a symmetric parabola, though in series A the dependence is exact.
# Mutual information takes each lag by itself, so it credits what a later lag passes on. The δ-test
# asks what each lag adds to those before it.
#
# ## What the paper leaves open
#
# It does not say on which grid the maximum over $\delta$ is taken, how $\lambda_d(\epsilon)$ is
# averaged, or which $\sigma$ defines $r$. Each row below changes one such choice, for series B.


# %%
def choices(level, seed):
    return under_each_choice(*deltapi.embed(systems.logistic(n, noise=level, seed=seed), lags=4))


grid = {"level": [noise_sd["B"], noise * clean_sigma / np.sqrt(3)]}
varied = experiments.run(choices, grid, realisations=realisations, seed=seed, workers=1)
varied["r"] = np.sqrt(3) * varied["noise 1"]
scored, other = (
    varied[varied.level == level].groupby("choice", sort=False)[[*indices, "r"]].median()
    for level in grid["level"]
)
scored.loc["σ of the clean series"] = other.loc["as scored"]
compendium.save_table("choices", scored, atol=0.002).round(3)

# %% [markdown]
# With the paper's settings, $\bar\lambda_1$ of series B is 0.85<!-- choices; as scored; λ̄1 -->,
# where the paper prints 0.97<!-- verdicts; Logistic B; λ̄1; published -->. No rule for $\delta$
# closes that gap. The weight does: by the share
# of variance, $\epsilon(1 - P_0)$, it is 0.98<!-- choices; weight; λ̄1 -->. But that weight
# loses the [Hénon numbers](3_henon.ipynb) from the same page. We keep one weight for all, and
# report this number as not reproduced.
#
# ## Verdict
#
# Claims are judged with deltapi's default limit, [for its small spread](1_delta_test.ipynb). The
# noise that is really put in lies a little under $r$, since it is cut off at 0 and 1.


# %%
def sharper(series, seed):
    X, y = deltapi.embed(systems.logistic(n, noise=noise_sd[series], seed=seed), lags=4)
    test, put_in = deltapi.delta_test(X, y), y - 4 * X["x[t-1]"] * (1 - X["x[t-1]"])
    levels = {"r": 3**0.5 * test.noise[1], "put in": 3**0.5 * put_in.std() / y.std()}
    return dict(zip(indices, test.dependability, strict=True)) | levels


runs = experiments.run(sharper, {"series": [*"AB"]}, realisations=20, seed=seed, workers=1)
median, scatter = runs.groupby("series").median(), runs.groupby("series").std()
later = median[indices[1:]].abs().max()
idle = compendium.judge("later lags", 0 * later, later, scatter.max(), digits=2)
recovered = compendium.judge("r", median["put in"], median.r, scatter.r, digits=2)
claims = {
    "The δ-test sees primary dependence, not induced": (
        agree(idle) & (median["λ̄1"] > 2.58 * scatter["λ̄1"]).all(),
        f"logistic λ̄1 ≥ {median['λ̄1'].min():.2f}; later lags within {later.max():.3f}",
    ),
    "Eq. 7 recovers the logistic map's noise": (
        agree(recovered),
        f"r = {median.r.A:.3f} for 0, and {median.r.B:.3f} for {median['put in'].B:.3f}",
    ),
}
compendium.save_claims(claims)

# %% [markdown]
# ## Deviations
#
# - $\sigma$ is that of the noisy series, and the average has weight $1 - P_0(\epsilon)$.
# - The paper has one series of each kind. We give the median of many.
#
# ## Try next
#
# Raise `noise` to 0.8. How much of $\bar\lambda_1$ is left, and do the later lags stay at zero?
