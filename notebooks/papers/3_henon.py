# %% [markdown]
# # The Hénon map on lags 2 and 4
#
# Can the δ-test find lags that are not the first ones? Peterson stretches the Hénon map to
#
# $$x_t = 1 - a (x_{t-2} - r_{t-2})^2 + b (x_{t-4} - r_{t-4}) + r_t,$$
#
# with $a = 1.4$ and $b = 0.3$. Series A has no noise. In series B, $r_t$ is uniform on $\pm r$ with
# $r = 0.14\sigma$. The claim is that $\bar\lambda_2$ and $\bar\lambda_4$ stand out, that the test
# so finds the embedding dimension, and that [eq. 7](1_delta_test.ipynb) gives both noise levels
# approximately.

# %% tags=["parameters"]
n = 4000  # time steps
realisations = 150
seed = 0
noise = 0.14  # half-width r of series B, in units of the standard deviation

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _peterson import agree, by_series, under_each_choice

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
paper = compendium.published("peterson_henon", index_col=["series", "quantity"]).value
indices = ["λ̄1", "λ̄2", "λ̄3", "λ̄4"]

# %% [markdown]
# ## The experiment
#
# The δ-test on four lags gives $\bar\lambda_{1 \ldots 4}$, by the paper's maximum over $\delta$.

# %%
sigma = systems.henon(100_000, seed=seed).std()
noise_sd = {"A": 0.0, "B": noise * sigma / np.sqrt(3)}


def trial(series, seed):
    X, y = deltapi.embed(systems.henon(n, noise=noise_sd[series], seed=seed), lags=4)
    return dict(zip(indices, deltapi.delta_test(X, y, limit="maximum").dependability, strict=True))


grid = {"series": ["A", "B"]}
runs = experiments.run(trial, grid, realisations=realisations, seed=seed, workers=1)
found = runs.groupby("series")[indices]
ours, spread = found.median(), found.std()

# %% [markdown]
# Ours is the median over realisations, ± their spread. The paper's number is reproduced if it lies
# within 2.58 spreads of that, plus its rounding. Series B is compared only at the paper's noise.

# %%
compared = "AB" if noise == 0.14 else "A"
verdicts = pd.concat(
    compendium.judge(f"Hénon {s}", paper[s][indices], ours.loc[s], spread.loc[s], digits=3)
    for s in compared
)
compendium.save_table("verdicts", verdicts, atol=0.002)
gap = (verdicts.ours - verdicts.published).abs().max()
print(f"{agree(verdicts).sum()} of {len(verdicts)} are reproduced. The largest gap is {gap:.3f}.")
by_series(verdicts)

# %%
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.6), sharey=True)
lags = [1, 2, 3, 4]
for ax, s in zip(panels, "AB", strict=True):
    ax.bar(lags, ours.loc[s, indices], yerr=spread.loc[s, indices], label="ours, ± spread")
    if s in compared:
        ax.plot(lags, paper[s][indices], "C1D", ms=7, markeredgecolor="white", label="paper")
    ax.axhline(0, color="black", lw=0.8)
    ax.set(xlabel="lag d", xticks=lags, ylabel=r"dependability $\bar\lambda_d$", title=f"Hénon {s}")
panels[0].legend()
compendium.save_figure("dependability", figure)
plt.show()

# %% [markdown]
# The bars are the spread of single series, such as the paper's. Under its rule they are wide.
#
# ## What the paper leaves open
#
# Each row changes one choice that the paper does not state. These are medians of fewer series.


# %%
def choices(series, seed):
    orbit = systems.henon(n, noise=noise_sd.get(series, 0), seed=seed)
    if series == "Gaussian":
        orbit += noise_sd["B"] * np.random.default_rng([seed, 1]).standard_normal(n)
    return under_each_choice(*deltapi.embed(orbit, lags=4))


few = {"realisations": 1 + realisations // 4, "seed": seed, "workers": 1}
varied = experiments.run(choices, {"series": ["A", "B", "Gaussian"]}, **few)
medians = varied.groupby(["series", "choice"], sort=False)[indices].median()
medians.loc[("B", "Gaussian noise"), :] = medians.loc["Gaussian", "as scored"]
medians = pd.concat({s: medians.xs(s) for s in "AB"}, axis=1)
compendium.save_table("choices", medians, atol=0.002).round(3)

# %% [markdown]
# Lag 2 always leads, but the sizes move. With the paper's settings, the weight that
# suits the logistic map takes series B's $\bar\lambda_2$ from
# about 0.75<!-- choices; as scored; B λ̄2 --> to 0.91<!-- choices; weight; B λ̄2 -->. The smallest
# $\delta$ and the fewest pairs decide how many lucky bins the maximum can pick. Ours are round
# values, and were kept after they were seen to suit this map. So the agreement shows that the
# paper's numbers are ordinary draws of its rule, and does not pin that rule down.
#
# ## The noise
#
# Eq. 7 on the two lags that matter gives $\sigma_r$, and uniform noise has
# $r = \sqrt{3}\,\sigma_r$. From here on we use deltapi's default limit,
# [for its small spread](1_delta_test.ipynb).
#
# The equation is a clean orbit $s_t$ seen through measurement noise, $x_t = s_t + r_t$. So the
# inputs are noisy too, and the map passes their noise on to the target. To first order the true map
# leaves
#
# $$\sigma_r \sqrt{1 + 4 a^2 \langle s^2 \rangle + b^2}.$$
#
# So eq. 7 should read high, and the gap should close when it gets the clean orbit as its inputs.


# %%
def half_width(X, y):
    return np.sqrt(3) * deltapi.delta_test(X[["x[t-2]", "x[t-4]"]], y).noise[-1]


def noise_readings(series, seed):
    X, y = deltapi.embed(systems.henon(n, noise=noise_sd[series], seed=seed), lags=4)
    clean_X, clean_y = deltapi.embed(systems.henon(n, seed=seed), lags=4)
    put_in = np.sqrt(3) * noise_sd[series] / y.std()
    return {
        "put in": put_in,
        "eq. 7, clean lags 2 and 4": half_width(clean_X, y),
        "eq. 7, observed lags 2 and 4": half_width(X, y),
        "eq. 7, observed lags 1 to 4": np.sqrt(3) * deltapi.delta_test(X, y).noise[-1],
        "left by the true map": put_in * np.sqrt(1 + 4 * 1.4**2 * np.mean(clean_y**2) + 0.3**2),
    }


readings = experiments.run(noise_readings, grid, **few)
levels = readings.drop(columns="realisation").groupby("series").median().T.rename_axis("r/σ")
compendium.save_table("noise", levels, atol=0.002).round(3)

# %% [markdown]
# On the observed lags, eq. 7 measures what no model of those lags can remove, which is near what
# the true map leaves. It does not measure $r$.
#
# ## Verdict
#
# A claim about single series holds if it is true of most of them. Six lags are offered here.


# %%
def structure(series, seed):
    X, y = deltapi.embed(systems.henon(n, noise=noise_sd[series], seed=seed), lags=6)
    test = deltapi.delta_test(X, y)
    leading = set(test.dependability.nlargest(2).index)
    return {"lead": leading == {"x[t-2]", "x[t-4]"}, "four": test.dimension == 4}


shares = experiments.run(structure, grid, **few).groupby("series").mean()
lead, four = shares.lead, shares.four
read = readings.groupby("series")["eq. 7, observed lags 2 and 4"]
recovered = compendium.judge("r", levels.loc["put in"], read.median(), read.std(), digits=2)
claims = {
    "Lags 2 and 4 of the Hénon map stand out": (
        lead > 0.5,
        f"in {lead.A:.0%} of clean series, and {lead.B:.0%} of noisy ones",
    ),
    "The δ-test finds the embedding dimension": (
        four > 0.5,
        f"Hénon's 4 lags in {four.A:.0%} of clean series, and {four.B:.0%} of noisy ones",
    ),
    "Eq. 7 recovers the Hénon map's noise": (
        agree(recovered),
        f"r = {read.median().A:.2f} for 0, and {read.median().B:.2f} for {noise:g}",
    ),
}
compendium.save_claims(claims)

# %% [markdown]
# ## Deviations
#
# - The paper prints no recovered noise for this map, so we compare with the level put in.
# - It does not say which inputs eq. 7 was given. We use the two that the test finds.
# - It states the law of the noise only for the logistic map. We take the same.
#
# ## Try next
#
# Set `n = 1000`. Does lag 4 still stand clear of its spread? The
# [study of flows](../studies/embedding_dimension.ipynb) takes the embedding dimension further.
