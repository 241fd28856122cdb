# %% [markdown]
# # Partial information explained
#
# What does a candidate $p$ tell about $y$ that the inputs $z$ already chosen do not? Sharma and
# Mehrotra answer with partial information (PI). They claim that it collapses to zero for an
# unrelated candidate and for a redundant one, and that partial weights let a nearest-neighbour
# forecast give each input its due.
#
# ## The equations
#
# **Mutual information** measures how far a joint density $f$ is from the product of its marginals,
# which it would equal under independence (eq. 1):
#
# $$\mathrm{MI}(y, p) = \iint f(y, p) \log \frac{f(y, p)}{f(y)\, f(p)}\, dy\, dp.$$
#
# That is an expectation, so a mean over the rows estimates it (eq. 2):
#
# $$\widehat{\mathrm{MI}}(y, p) = \frac1n \sum_{i=1}^n \log \frac{f(y_i, p_i)}{f(y_i)\, f(p_i)}.$$
#
# With more variables, the denominator takes the marginal of each. Every $f$ is a kernel estimate: a
# mean of Gaussian bumps on the other rows. The unit is the nat.
#
# **Partial information** is the same measure with every density conditional on $z$ (eq. 3). Written
# as ratios of joint densities, it falls into four terms (eq. 4):
#
# $$\mathrm{PI} = \left\langle \log \frac{f(y, p \mid z)}{f(y \mid z)\, f(p \mid z)} \right\rangle
# = \mathrm{MI}(y, p, z) - \mathrm{MI}(y, z) - \mathrm{MI}(p, z) + \mathrm{MI}(z).$$
#
# The **partial informational correlation** puts it on a scale from 0 to 1 (eq. 5):
#
# $$\mathrm{PIC} = \sqrt{1 - e^{-2\,\mathrm{PI}}}.$$

# %% tags=["parameters"]
n = 500  # rows
realisations = 30
seed = 0
noise = 1.0  # standard deviation of the noise in y

# %%
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from _peterson import agree

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
mi = partial(deltapi.mutual_information, method="paper")
pi = partial(deltapi.partial_information, method="paper")
repeats = {"realisations": realisations, "seed": seed, "workers": 1}

# %% [markdown]
# ## Against the Gaussian closed form
#
# For Gaussian variables with partial correlation $\rho$, PI is $-\frac12 \log(1 - \rho^2)$, so PIC
# should equal $\rho$.


# %%
def gaussian(rho, seed):
    z, u, v = np.random.default_rng(seed).standard_normal((3, n))
    return z + noise * (rho * u + np.sqrt(1 - rho**2) * v), z + u, z


# %% [markdown]
# First, eq. 4 term by term beside the function that computes it. A single $z$ has
# $\mathrm{MI}(z) = 0$.

# %% tags=["nbval-check-output"]
y, p, z = gaussian(0.6, seed)
print(f"by eq. 4:            {mi(y, p, z) - mi(y, z) - mi(p, z):.2f} nats")
print(f"partial_information: {pi(y, p, given=z):.2f} nats")
print(f"closed form:         {-np.log(1 - 0.6**2) / 2:.2f} nats")


# %%
def estimate(rho, seed):
    y, p, z = gaussian(rho, seed)
    nats = pi(y, p, given=z)
    return {"PI": nats, "PIC": deltapi.informational_correlation(nats)}


estimates = experiments.run(estimate, {"rho": np.arange(10) / 10}, **repeats)
curve = estimates.groupby("rho")[["PI", "PIC"]].agg(["mean", "std"])
curve["PI", "exact"] = np.log(1 / (1 - curve.index**2)) / 2
compendium.save_table("gaussian", curve.sort_index(axis=1), atol=0.002).round(3)

# %%
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.6))
exact = {"PI": curve["PI", "exact"], "PIC": curve.index}
for ax, name, label in zip(panels, exact, ["PI (nats)", "PIC"], strict=True):
    ax.plot(curve.index, exact[name], "k", label="closed form")
    ax.errorbar(
        curve.index, curve[name, "mean"], curve[name, "std"], fmt="o", label="ours, ± spread"
    )
    ax.set(xlabel="partial correlation ρ", ylabel=label)
panels[0].legend()
compendium.save_figure("gaussian", figure)
plt.show()

# %% [markdown]
# The estimate runs low: at $\rho = 0$ it is −0.04<!-- gaussian; 0; PI mean --> nats with the
# default settings. That matters little for a strong input. For a weak one the estimate is negative
# and PIC is 0, so the input goes unseen.
#
# ## The collapse
#
# Let $y = z + u + \text{noise}$, with $z$ already chosen. One candidate is $u$, which is needed.
# One is unrelated. Two are redundant: a noisy copy of $z$, and the function $\tanh z$.


# %%
def candidates(seed):
    z, u, other, blur, shock = np.random.default_rng(seed).standard_normal((5, n))
    y = z + u + noise * shock
    offered = {
        "needed": u,
        "unrelated": other,
        "noisy copy": z + 0.3 * blur,
        "function of z": np.tanh(z),
    }
    return [
        {"candidate": name, "MI": mi(y, p), "PI": pi(y, p, given=z)} for name, p in offered.items()
    ]


runs = experiments.run(candidates, {}, **repeats)
runs["PIC"] = deltapi.informational_correlation(runs.PI)
by_candidate = runs.groupby("candidate", sort=False)[["MI", "PI", "PIC"]]
mean, spread = by_candidate.mean(), by_candidate.std()
compendium.save_table("collapse", mean, atol=0.003).round(3)

# %%
figure, ax = plt.subplots()
mean[["MI", "PI"]].plot.bar(ax=ax, yerr=spread, rot=0)
ax.legend(["MI: on its own", "PI: given z"])
ax.axhline(0, color="black", lw=0.8)
ax.set(ylabel="information about y (nats)")
compendium.save_figure("collapse", figure)
plt.show()

# %% [markdown]
# Mutual information credits both redundant candidates, and partial information does not. But does
# it collapse to zero? PIC would hide the answer, since it turns every negative PI into 0. So we
# judge in nats: zero must lie within 2.58 spreads of the estimate.

# %%
zero = compendium.published("sharma_mehrotra_identities", index_col="candidate").PIC
collapse = compendium.judge("PI", zero, mean.PI, spread.PI).droplevel("claim")
collapse = collapse.rename(columns={"published": "implied"})
compendium.save_table("implied", collapse, atol=0.003).round(3)

# %% [markdown]
# The true PI is zero for all three. The kernel estimate is biased, most where $p$ and $z$ lie on a
# thin curve that round bumps cannot follow. The bias is negative, so it lets no idle input in.
# deltapi's default estimate is [free of it](../studies/information.ipynb).
#
# ## Partial weights
#
# A nearest-neighbour forecast averages $y$ over the $k = \sqrt n$ nearest rows, giving the $i$-th
# nearest a weight of $1/i$. It needs a distance between rows. On standardised inputs,
#
# $$D^2 = \sum_j \beta_j^2\, (x_j - x_j')^2, \qquad
# \beta_j \propto \mathrm{PIC}_j\, \frac{s_{y \mid -j} + s_{j \mid -j}}{2}, \qquad
# \sum_j \beta_j = 1.$$
#
# The $\beta_j$ are the partial weights. $s_{y \mid -j}$ and $s_{j \mid -j}$ are the fractions of
# the spread of $y$ and of $x_j$ that a forecast from the other inputs leaves. Here they are for
# $y = 0.8 x_1 + 0.4 x_2^2 + 0.7 x_3^3 + \text{noise}$, the paper's NLR system, with the PIC of each
# input given those before it.


# %%
def weigh(X, y):
    nats = [pi(y, X.iloc[:, j], given=X.iloc[:, :j] if j else None) for j in range(X.shape[1])]
    return deltapi.partial_weights(X, y, deltapi.informational_correlation(np.array(nats)))


X, y = systems.nlr(n, noise=noise, seed=seed)
weights = weigh(X[["x3", "x1", "x2"]], y).rename_axis("input").to_frame()
compendium.save_table("weights", weights, atol=0.003).round(2)

# %% [markdown]
# Do they improve a forecast? We select and weigh on `n` rows, and predict 1,000 new ones. The
# error is what remains above the true noise.


# %%
def forecast(seed):
    X, y = systems.nlr(n + 1000, noise=noise, seed=seed)
    X_new, signal = X[n:], (0.8 * X.x1 + 0.4 * X.x2**2 + 0.7 * X.x3**3)[n:]
    chosen = deltapi.select(X[:n], y[:n], method="paper")
    models = {
        "all seven, equal weights": (list(X), None),
        "selected, equal weights": (chosen.selected, None),
        "selected, partial weights": (chosen.selected, chosen.weights),
    }
    return {
        name: np.mean((deltapi.knn_predict(X[:n][on], y[:n], X_new[on], weights=w) - signal) ** 2)
        for name, (on, w) in models.items()
    }


errors = experiments.run(forecast, {}, **repeats).drop(columns="realisation")
summary = errors.agg(["mean", "std"]).T.rename_axis("mean squared error above the noise")
summary["best in"] = errors.eq(errors.min(axis=1), axis=0).sum()
compendium.save_table("forecast", summary, atol={"mean": 0.03, "std": 0.03, "best in": 1}).round(2)

# %% [markdown]
# ## Verdict

# %%
better = (errors["selected, partial weights"] < errors["selected, equal weights"]).mean()
nats = {name: f"{mean.PI[name]:.2f} ± {spread.PI[name]:.2f}" for name in zero.index}
nats = {name: text.replace("-", "−") for name, text in nats.items()}
claims = {
    "PI is zero for an unrelated candidate": (
        agree(collapse)["unrelated"],
        f"{nats['unrelated']} nats",
    ),
    "PI is zero for a redundant candidate": (
        agree(collapse).drop("unrelated"),
        f"{nats['noisy copy']} nats for a noisy copy of z, and {nats['function of z']} for tanh z",
    ),
    "Partial weights improve a forecast": (better > 0.5, f"in {better:.0%} of NLR realisations"),
}
compendium.save_claims(claims)

# %% [markdown]
# ## Deviations
#
# - The paper gives neither the kernel estimate nor the formula for the weights. Ours match the
#   outputs of the authors' R package NPRED.
# - A negative PI is given a PIC of 0.
#
# ## Try next
#
# Set `n = 4000`, and see the weak correlations come into view.
