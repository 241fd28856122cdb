# %% [markdown]
# # The δ-test explained
#
# Can a table show what $y$ depends on, and how much of it is noise, before any model is fitted?
# Peterson's answer needs one assumption: $y = F(\mathbf{x}) + r$ with $F$ continuous. Two rows with
# nearly the same inputs then differ only by their noise.
#
# This notebook computes the paper's Fig. 1, which is a sketch there, and checks three claims:
# random data show no dependence (eq. 4), the dependability indices of a noise-free system sum to 1
# (eq. 9), and the test recovers the distribution of the noise (eq. 6).

# %% tags=["parameters"]
n = 4000  # rows in each table
realisations = 20
seed = 0
noise = 0.2  # standard deviation of r, in units of y

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import deltapi
from deltapi import compendium, experiments

compendium.use_style()
paper = compendium.published("peterson_identities", index_col=["equation", "quantity"]).value

# %% [markdown]
# ## The method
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
agree = abs(target[first] - target[second]) <= 0.25
counted = short.conditional[2, short.delta.searchsorted(0.25), short.epsilon.searchsorted(0.25)]
print(f"{near.sum()} pairs within δ = 0.25; the share within ε = 0.25 is")
print(f"{agree[near].mean():.4f} by the definition and {counted:.4f} by delta_test")

# %% [markdown]
# ## Fig. 1
#
# Panel (a) follows $P_d(\epsilon \mid \delta)$ as $\delta$ shrinks, without noise. Panel (b) shows
# its limit $P_d(\epsilon)$, with and without noise.


# %%
def against_delta(ax, test, epsilon=0.25):
    for d, pairs in enumerate(test.pairs):
        enough = (pairs >= 200) & (test.delta >= 0.01)
        shares = test.conditional[d, enough, test.epsilon.searchsorted(epsilon)]
        ax.semilogx(test.delta[enough], shares, ":" if d == 3 else "-", label=f"d = {d}")
    ax.set(xlabel="δ", ylabel=rf"$P_d(\epsilon = {epsilon} \mid \delta)$", ylim=(0, 1.03))


# %%
clean, noisy = (deltapi.delta_test(*example(level, seed)) for level in (0, noise))
figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.8))
against_delta(left, clean)
left.set_title("(a) Closer inputs, closer targets")
left.legend()
for d in range(3):
    right.plot(clean.epsilon, clean.probability[d], f"C{d}", label=f"d = {d}")
right.plot(noisy.epsilon, noisy.probability[2], "C2--", label="d = 2, with noise")
right.axvline(2 * np.sqrt(3) * noise / example(noise, seed)[1].std(), color="grey", lw=1)
right.set(xlabel="ε", ylabel=r"$P_d(\epsilon)$", xlim=(0, 3), title="(b) The limit of small δ")
right.legend()
compendium.save_figure("figure_1", figure)
plt.show()

# %% [markdown]
# The share reaches 1 once both real inputs are in, and $x_3$ adds nothing. With noise it falls away
# from 1 below the largest $|\Delta r|$, the grey line, as the paper sketches.
#
# ## Random data (eq. 4)
#
# If $y$ is unrelated to the inputs, no $\delta$ should make a difference.


# %%
def unrelated(seed):
    *inputs, target = np.random.default_rng(seed).standard_normal((4, n))
    return deltapi.delta_test(np.transpose(inputs), target)


figure, ax = plt.subplots()
against_delta(ax, unrelated(seed), epsilon=1)
ax.legend(ncols=4)
compendium.save_figure("random_data", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# The curves are flat, and wander only where few pairs remain.
#
# ## The sum rule (eq. 9)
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
# They do, except at the smallest $\epsilon$, where a finite table has no pairs close enough.
# Each further input makes close pairs scarcer, which is why the idle $x_3$ goes negative there.
#
# ## The noise itself (eq. 6)
#
# The slope of $P_d(\epsilon)$ is the density of $|\Delta r|$. That density is a triangle for
# uniform noise and a half-Gaussian for Gaussian noise. We add each to $\sin 3x$, with the same
# variance.

# %%
edges = np.linspace(0, 5 * noise, 13)
laws = {  # the law of r, and that of |Δr|
    "uniform": (stats.uniform(0, 12**0.5 * noise), stats.triang(0, scale=12**0.5 * noise)),
    "Gaussian": (stats.norm(0, noise), stats.halfnorm(scale=2**0.5 * noise)),
}
truth = {name: np.diff(gap.cdf(edges)) / np.diff(edges) for name, (_, gap) in laws.items()}


def recovered_density(name, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    y = np.sin(3 * x) + laws[name][0].rvs(n, random_state=rng)
    return deltapi.delta_test(x, y).residual_density(edges / y.std()) / y.std()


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
# Each histogram follows its own law, though the two laws are close.
#
# ## Verdict
#
# The paper prints no numbers for these claims, so each is put as the number it implies. **Rule:**
# the mean over realisations lies within 0.03 of it. For eq. 6 the number is the share of
# probability that the recovered density puts in the wrong place.


# %%
def trial(seed):
    found = {(4, f"λ̄{d}"): value for d, value in enumerate(unrelated(seed).dependability, 1)}
    for name in laws:
        misplaced = abs(recovered_density(name, seed) - truth[name]) @ np.diff(edges) / 2
        found[6, f"misplaced mass, {name}"] = misplaced
    found[9, "λ̄1 + λ̄2"] = deltapi.delta_test(*example(0, seed)).dependability[["x1", "x2"]].sum()
    return [{"equation": e, "quantity": q, "value": value} for (e, q), value in found.items()]


runs = experiments.run(trial, {}, realisations=realisations, seed=seed, workers=1)
values = runs.groupby(["equation", "quantity"]).value
claims = {4: "δ-test, random data", 6: "δ-test, noise density", 9: "δ-test, sum rule"}
verdicts = pd.concat(
    compendium.judge(f"{claim} (eq. {e})", paper[e], values.mean()[e], values.std()[e], within=0.03)
    for e, claim in claims.items()
)
compendium.save_table("verdicts", verdicts, atol=0.001).round(3)

# %% [markdown]
# All three claims hold.
#
# ## Deviations
#
# - The paper gives no recipe for the limit $\delta \to 0$. A plain maximum over $\delta$ would pick
#   lucky sparse bins, so each $\epsilon$ takes the $\delta$ with the highest lower confidence
#   bound.
# - It gives no weight for the average $\bar\lambda$. We use $1 - P_0(\epsilon)$ throughout, and the
#   [next notebook](2_logistic.ipynb) shows what other weights do.
#
# ## Try next
#
# Set `n = 500`, and watch the sum rule fail over a wider range of $\epsilon$.
