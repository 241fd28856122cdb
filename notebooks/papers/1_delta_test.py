# %% [markdown]
# # The δ-test explained
#
# Can a table show what $y$ depends on, and how much of it is noise, before any model is fitted?
# Peterson's answer needs one assumption: $y = F(\mathbf{x}) + r$ with $F$ continuous. Two rows with
# nearly the same inputs then differ only by their noise.
#
# This notebook builds the method step by step, computes the paper's Fig. 1, and checks three
# claims: random data show no dependence (eq. 4), the test recovers the distribution of the noise
# (eq. 6), and the dependability indices of a noise-free system sum to 1 (eq. 9).

# %% tags=["parameters"]
n = 4000  # rows in each table
realisations = 20
seed = 0
noise = 0.2  # standard deviation of r, in units of y

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _peterson import agree
from scipy import stats

import deltapi
from deltapi import compendium, experiments

compendium.use_style()
paper = compendium.published("peterson_identities", index_col=["equation", "quantity"]).value

# %% [markdown]
# ## Counting pairs (eq. 3)
#
# Among the pairs of rows whose first $d$ inputs all lie within $\delta$, count the share whose
# targets lie within $\epsilon$. Both are in standard deviations:
#
# $$P_d(\epsilon \mid \delta) = P(|\Delta y| \le \epsilon \mid
# \max_{k \le d} |\Delta x_k| \le \delta).$$
#
# Our example is a table measured at equal times. It depends on $x_1$ and $x_2$, and not on $x_3$.


# %%
def example(noise, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["x1", "x2", "x3"])
    return X, np.sin(3 * X.x1) + X.x2 + noise * np.sqrt(3) * rng.uniform(-1, 1, n)


# %% [markdown]
# Here is that share by its definition, for $d = 2$ on 500 rows, beside what `delta_test` counts.

# %% tags=["nbval-check-output"]
X, y = (part.head(500) for part in example(0, seed))
short = deltapi.delta_test(X, y, exclude=0)
first, second = np.triu_indices(len(y), 1)
inputs, target = stats.zscore(X.to_numpy()[:, :2]), stats.zscore(y.to_numpy())
near = abs(inputs[first] - inputs[second]).max(axis=1) <= 0.25
alike = abs(target[first] - target[second]) <= 0.25
counted = short.conditional[2, short.delta.searchsorted(0.25), short.epsilon.searchsorted(0.25)]
print(f"{near.sum()} pairs within δ = 0.25; the share within ε = 0.25 is")
print(f"{alike[near].mean():.4f} by the definition and {counted:.4f} by delta_test")

# %% [markdown]
# ## The limit (eq. 5, Fig. 1)
#
# As $\delta$ shrinks, continuity makes $F$ equal on both rows of a pair, and only the difference of
# their noise is left (eq. 5):
#
# $$P_d(\epsilon) = \lim_{\delta \to 0} P_d(\epsilon \mid \delta) = P(|\Delta r| \le \epsilon).$$
#
# A finite table runs out of pairs before $\delta$ reaches 0, so the paper takes the maximum over
# $\delta$. That is `limit="maximum"`. Panel (a) follows $P_d(\epsilon \mid \delta)$ without noise.
# Panel (b) shows $P_d(\epsilon)$, with and without noise.


# %%
def against_delta(ax, test, epsilon=0.25):
    for d, pairs in enumerate(test.pairs):
        enough = (pairs >= 200) & (test.delta >= 0.01)
        shares = test.conditional[d, enough, test.epsilon.searchsorted(epsilon)]
        ax.semilogx(test.delta[enough], shares, ":" if d == 3 else "-", label=f"d = {d}")
    ax.set(xlabel="δ", ylabel=rf"$P_d(\epsilon = {epsilon} \mid \delta)$", ylim=(0, 1.03))


# %%
clean, noisy = (deltapi.delta_test(*example(each, seed), limit="maximum") for each in (0, noise))
figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.8))
against_delta(left, clean)
left.set_title("(a) Closer inputs, closer targets")
left.legend()
for d in range(3):
    right.plot(clean.epsilon, clean.probability[d], f"C{d}", label=f"d = {d}")
right.plot(noisy.epsilon, noisy.probability[2], "C2--", label="d = 2, with noise")
steady = deltapi.delta_test(*example(noise, seed))
right.plot(steady.epsilon, steady.probability[2], "k:", label="the same, by default")
right.axvline(2 * np.sqrt(3) * noise / example(noise, seed)[1].std(), color="grey", lw=1)
right.set(xlabel="ε", ylabel=r"$P_d(\epsilon)$", xlim=(0, 3), title="(b) The limit of small δ")
right.legend()
compendium.save_figure("figure_1", figure)
plt.show()

# %% [markdown]
# The share reaches 1 once both real inputs are in, and $x_3$ adds nothing. With noise it falls away
# from 1 below the largest $|\Delta r|$, the grey line, as the paper sketches. The maximum is
# ragged and reaches 1 too soon; deltapi's default limit, explained below, does not.
#
# The least $d$ at which the share reaches 1 is the paper's $d_0$. It calls $d_0 + 1$, which counts
# the target too, the minimum **embedding dimension**. `.dimension` is $d_0$ itself.
#
# ## The noise without regression (eqs. 2 and 7)
#
# Two independent draws of the noise give $\langle \Delta r^2 \rangle = 2 \sigma_r^2$. By eq. 5,
# $1 - P_d(\epsilon)$ is the chance that $|\Delta r|$ exceeds $\epsilon$, and integrating
# $\langle \Delta r^2 \rangle$ by parts gives the paper's title result (eq. 7):
#
# $$\sigma_r^2 = \int_0^\infty \epsilon\, [1 - P_d(\epsilon)]\, d\epsilon.$$
#
# No model was fitted. A linear regression $\hat y = a_0 + \sum_k a_k x_k$ would leave (eq. 2)
#
# $$\sigma_r^2 = \sigma^2 - \sum_{k=1}^d a_k \langle y, x_k \rangle,$$
#
# where $\langle y, x_k \rangle$ is a covariance. If eq. 7 lies well under eq. 2, the dependence is
# nonlinear. Here are both for $d = 2$, by the formulas and by `delta_test`, as fractions of
# $\sigma$.

# %%
X, y = example(noise, seed)
covariance = X[["x1", "x2"]].assign(y=y).cov().to_numpy()
slopes = np.linalg.solve(covariance[:2, :2], covariance[:2, 2])
eq_2 = (1 - slopes @ covariance[:2, 2] / y.var()) ** 0.5
eq_7 = np.trapezoid(noisy.epsilon * (1 - noisy.probability[2]), noisy.epsilon) ** 0.5
levels = {"formula": [eq_2, eq_7], "delta_test": [noisy.linear_noise[2], noisy.noise[2]]}
levels = pd.DataFrame(levels, pd.Index(["eq. 2", "eq. 7"], name="by"))
levels["deltapi's default"] = eq_2, steady.noise[2]
levels["put in"] = noise / y.std()
compendium.save_table("noise", levels, atol=0.001).round(3)

# %% [markdown]
# The maximum favours bins in which a few pairs happen to agree, so it reads the noise low. That is
# why deltapi's default, `limit="bound"`, takes the $\delta$ with the highest lower confidence
# bound.
#
# ## Random data (eq. 4)
#
# If $y$ is unrelated to the inputs, no $\delta$ should make a difference.


# %%
def unrelated(seed, limit="bound"):
    *inputs, target = np.random.default_rng(seed).standard_normal((4, n))
    return deltapi.delta_test(np.transpose(inputs), target, limit=limit)


figure, ax = plt.subplots()
against_delta(ax, unrelated(seed), epsilon=1)
ax.legend(ncols=4)
compendium.save_figure("random_data", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# The curves are flat, and wander only where few pairs remain.
#
# ## Dependability, and the sum rule (eqs. 8 and 9)
#
# The dependability index is the part of the way from $P_0$ to 1 that input $d$ contributes,
#
# $$\lambda_d(\epsilon) = \frac{P_d(\epsilon) - P_{d-1}(\epsilon)}{1 - P_0(\epsilon)},$$
#
# and $\bar\lambda_d$ is its average over $\epsilon$. Without noise the indices should sum to 1.

# %%
figure, ax = plt.subplots()
shown = (clean.epsilon >= 0.003) & (clean.epsilon <= 3)
curves = clean.dependability_curves[:, shown]
for d, curve in enumerate(curves, 1):
    ax.plot(clean.epsilon[shown], curve, f"C{d}", label=rf"$\lambda_{d}$")
ax.plot(clean.epsilon[shown], curves[:2].sum(axis=0), "k--", label=r"$\lambda_1 + \lambda_2$")
ax.set(xlabel="ε", ylabel="dependability index", xscale="log")
figure.legend(loc="outside right center")
compendium.save_figure("sum_rule", figure)
plt.show()

# %% [markdown]
# Each further input makes close pairs scarcer. At the smallest $\epsilon$ a finite table then has
# none close enough, which pushes the idle $x_3$ below zero there.
#
# ## The noise itself (eq. 6)
#
# By eq. 5, the slope of $P_d(\epsilon)$ is the density of $|\Delta r|$:
#
# $$\rho(|\Delta r|) = \left[\frac{d}{d\epsilon} P_d(\epsilon)\right]_{\epsilon = |\Delta r|}.$$
#
# That density is a triangle for uniform noise and a half-Gaussian for Gaussian noise. We add each
# to $\sin 3x$, with the same variance.

# %%
edges = np.linspace(0, 5 * noise, 11)
laws = {  # the law of r, and that of |Δr|
    "uniform": (stats.uniform(0, 12**0.5 * noise), stats.triang(0, scale=12**0.5 * noise)),
    "Gaussian": (stats.norm(0, noise), stats.halfnorm(scale=2**0.5 * noise)),
}


def recovered_density(name, seed, limit="bound"):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    y = np.sin(3 * x) + laws[name][0].rvs(n, random_state=rng)
    return deltapi.delta_test(x, y, limit=limit).residual_density(edges / y.std()) / y.std()


# %%
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.5), sharey=True)
grid = np.linspace(0, edges[-1], 100)
for ax, name in zip(panels, laws, strict=True):
    ax.stairs(recovered_density(name, seed), edges, fill=True, alpha=0.35, label="eq. 6")
    for other, (_, gap) in laws.items():
        ax.plot(grid, gap.pdf(grid), "k" if other == name else "C1:", label=f"exact, {other}")
    ax.set(xlabel="|Δr|", ylabel="density", title=f"{name} noise")
    ax.legend()
compendium.save_figure("residual_density", figure)
plt.show()

# %% [markdown]
# ## Verdict
#
# The paper prints no numbers for these claims, so each is put as the numbers that it implies. For
# eq. 6 they are the shares of $|\Delta r|$ below one, two and three times $\sigma_r$.
#
# **The rule, in all six notebooks:** a number agrees with ours if a single realisation could have
# given it. That is within 2.58 spreads, a 99% range, plus the rounding of its last digit.
#
# Printed numbers are scored with the paper's maximum, which made them. A claim is about the limit
# itself, and the maximum scatters so widely that it would let a false one pass. So claims are
# judged with deltapi's default, and the maximum is shown beside it.


# %%
def trial(limit, seed):
    indices = zip(paper[4].index, unrelated(seed, limit).dependability, strict=True)
    found = {(4, name): (paper[4, name], value) for name, value in indices}
    for name, (_, gap) in laws.items():
        below = np.cumsum(recovered_density(name, seed, limit) * np.diff(edges))
        found |= {(6, f"{name}, {k}σ"): (gap.cdf(k * noise), below[2 * k - 1]) for k in (1, 2, 3)}
    total = deltapi.delta_test(*example(0, seed), limit=limit).dependability[["x1", "x2"]].sum()
    found[9, "λ̄1 + λ̄2"] = paper[9].item(), total
    names = ["eq", "quantity", "implied", "value"]
    return [dict(zip(names, (*key, *pair), strict=True)) for key, pair in found.items()]


grid = {"limit": ["bound", "maximum"]}
runs = experiments.run(trial, grid, realisations=realisations, seed=seed, workers=1)
checks = {}
for eq, part in runs.groupby("eq"):
    by, plain = (each.groupby("quantity", sort=False) for _, each in part.groupby("limit"))
    numbers = by.implied.first(), by.value.median(), by.value.std()
    checks[eq] = compendium.judge(f"eq. {eq}", *numbers, digits=2)
    checks[eq]["by the maximum"] = plain.value.median().to_numpy()
implied = pd.concat(checks.values()).rename(columns={"published": "implied"})
compendium.save_table("implied", implied, atol=0.001).round(3)

# %%
titles = {
    4: "Random data show no dependence",
    6: "The noise's distribution is recovered",
    9: "Without noise the indices sum to 1",
}
claims = {}
for eq, table in checks.items():
    gaps = table[["ours", "by the maximum"]].sub(table.published, axis=0).abs().max()
    evidence = "off by at most {:.3f}; by the maximum, {:.3f}".format(*gaps)
    claims[f"{titles[eq]} (eq. {eq})"] = agree(table), evidence
compendium.save_claims(claims)

# %% [markdown]
# ## Deviations
#
# - The paper gives no grid for $\delta$. Ours starts at $10^{-4}$, with four steps to each
#   doubling, and a bin needs five pairs.
# - It gives no weight for the average $\bar\lambda$. We use $1 - P_0(\epsilon)$ throughout.
#
# The next three notebooks show how the results move with each of these choices.
#
# ## Try next
#
# Set `n = 500`, and watch the sum rule begin to fail at small $\epsilon$.
