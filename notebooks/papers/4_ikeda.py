# %% [markdown]
# # The Ikeda map: noise without regression
#
# The Ikeda map describes a laser in a ring cavity. With $z = x + iy$,
#
# $$z_{t+1} = 1 + 0.9\, z_t \exp\left(0.4 i - \frac{6 i}{1 + |z_t|^2}\right),$$
#
# and Gaussian noise of standard deviation $\sigma_r$ is added to $x$ at each step. Peterson's Table
# 1 claims that [eq. 7](1_delta_test.ipynb) finds that noise from $x_{t-1}$ and $y_{t-1}$ where
# linear regression cannot, and that the advantage is gone at $\sigma_r = 0.03$.

# %% tags=["parameters"]
n = 2000  # time steps
realisations = 100
seed = 0
noise = 0.01  # of the table's middle column
strong_noise = 0.03  # of its last column
orbits = 400  # followed until they escape

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _peterson import agree, side_by_side, under_each_choice

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
paper = compendium.published("peterson_table_1", index_col=["noise", "quantity"]).value
between = (noise + strong_noise) / 2

# %% [markdown]
# ## Fig. 2
#
# The map has two attractors: the chaotic one, and a stable point near $3 + 4i$. The first three
# panels show orbits that stayed on the chaotic attractor. The last shows one that has left it.

# %%
figure, panels = plt.subplots(2, 2, figsize=(8, 7))
cases = [(0, "stayed"), (noise, "stayed"), (between, "stayed"), (strong_noise, "escaped")]
for ax, letter, (level, orbit) in zip(panels.flat, "abcd", cases, strict=True):
    z = systems.ikeda(n, noise=level, orbit=orbit, seed=seed)
    ax.scatter(z.x, z.y, s=3, linewidths=0)
    ax.set(xlabel="x", ylabel="y", title=rf"({letter}) $\sigma_r$ = {level:g}, {orbit}")
compendium.save_figure("figure_2", figure, tolerance=0.17)
plt.show()

# %% [markdown]
# The paper reports that the folds are gone in panel (d). But look at its axes: it is a small cloud
# in another part of the plane.
#
# ## Table 1
#
# Each cell is the noise left in $x_t$, as a fraction of its $\sigma$, given no input, $x_{t-1}$, or
# $x_{t-1}$ and $y_{t-1}$. LR is linear regression (eq. 2), and NL is the δ-test (eq. 7),
# by the paper's maximum over $\delta$.


# %%
def column(case, limit, seed):
    level, orbit = case
    z = systems.ikeda(n, noise=level, orbit=orbit, seed=seed)
    test = deltapi.delta_test(*deltapi.embed(z, target="x", lags=1), limit=limit)
    cells = {"σr/σ": level / z.x.std()}
    for name, fractions in {"LR": test.linear_noise, "NL": test.noise}.items():
        cells |= {f"{name} {given}": fractions[d] for d, given in enumerate(["none", "x", "x y"])}
    return cells


def repeat(case, limit="maximum"):
    grid = {"case": [case], "limit": [limit]}
    runs = experiments.run(column, grid, realisations=realisations, seed=seed, workers=1)
    return runs.drop(columns=[*grid, "realisation"])


weak, last = f"σr = {noise:g}", f"σr = {strong_noise:g}, escaped"
levels = {"σr = 0": (0, "stayed"), weak: (noise, "stayed"), last: (strong_noise, "escaped")}
columns = {name: repeat(case) for name, case in levels.items()}

# %% [markdown]
# The paper shows one orbit. Its number is reproduced if it lies within 2.58 spreads of our median
# over orbits, plus its rounding. A level of noise that the paper lacks gets our numbers alone.

# %%
digits = paper.map(lambda value: 3 if value == round(value, 3) and value else 4)
verdicts, cells = [], {}
for name, runs in columns.items():
    level = levels[name][0]
    ours, spread = runs.median(), runs.std()
    text = (ours.map("{:.4f} ± ".format) + spread.map("{:.4f}".format)).to_frame("ours")
    if levels[name] in [(0, "stayed"), (0.01, "stayed"), (0.03, "escaped")]:
        claim = f"Ikeda, σr = {level:g}"
        verdicts += [compendium.judge(claim, paper[level], ours, spread, digits=digits[level])]
        text = side_by_side(verdicts[-1], 4).droplevel("claim")
    cells[name] = text

# Another computer's sine gives other orbits, so the tolerances are those of another seed.
verdicts, rtol = pd.concat(verdicts), {"ours": 0.07, "spread": 0.7, "allowed": 0.7}
compendium.save_table("verdicts", verdicts, atol=0.001, rtol=rtol, derived=["verdict"])
print(f"{agree(verdicts).sum()} of {len(verdicts)} are reproduced.")

given = {"none": "no input", "x": "x", "x y": "x and y"}
shaped = {
    (level, method): text.loc[[f"{method} {name}" for name in given]].set_axis(given.values())
    for level, text in cells.items()
    for method in ["LR", "NL"]
}
pd.concat({key: table.stack() for key, table in shaped.items()}, axis=1).fillna("")

# %% [markdown]
# The table's second line is the true $\sigma_r / \sigma$, which NL should find given both inputs:

# %%
pd.DataFrame({level: text.loc["σr/σ"] for level, text in cells.items()}).fillna("")

# %% [markdown]
# With no input, eq. 7 should give exactly 1. The paper's excess and ours are errors of integration,
# on different grids of $\epsilon$, and far larger than the spread.
#
# ## What the paper leaves open
#
# Each row changes one choice in the maximum over $\delta$. These are the medians of NL.


# %%
def choices(level, seed):
    z = systems.ikeda(n, noise=levels[level][0], orbit=levels[level][1], seed=seed)
    return under_each_choice(*deltapi.embed(z, target="x", lags=1))


grid = {"level": list(levels)}
varied = experiments.run(choices, grid, realisations=realisations, seed=seed, workers=1)
varied = varied[~varied.choice.str.contains("weight|ε")]  # These leave eq. 7 as it is.
medians = varied.groupby(["level", "choice"], sort=False)[["noise 1", "noise 2"]].median()
medians.columns = ["x", "x and y"]
medians = pd.concat({level: medians.xs(level) for level in levels}, axis=1)
compendium.save_table("choices", medians, atol=0.001, rtol=0.2).round(4)

# %% [markdown]
# Given both inputs, bins of five pairs read lower than the paper in every column, though they suit
# its Hénon numbers. Stricter rules come closer, so this table may have been made with another
# cutoff. We score both with one.
#
# ## The escape behind the last column
#
# Why does the paper's $\sigma_r / \sigma$ jump so far when the noise only triples?
# Here is the last column for both kinds of orbit. From here on we use deltapi's default limit,
# [for its small spread](1_delta_test.ipynb).

# %%
columns = {name: repeat(case, "bound") for name, case in levels.items()}
strong = {"escaped": columns[last], "stayed": repeat((strong_noise, "stayed"), "bound")}
both = pd.DataFrame({orbit: runs.median() for orbit, runs in strong.items()})
both = both.assign(paper=paper[0.03]) if strong_noise == 0.03 else both
compendium.save_table("last_column", both.rename_axis("quantity"), atol=0.001, rtol=0.015).round(3)

# %% [markdown]
# Around the stable point $\sigma$ is far smaller and the motion is nearly linear, so regression
# does as well as eq. 7. On the attractor the same noise leaves the nonlinearity in plain sight.
#
# How soon do orbits escape when left to themselves? The attractor lies within $|z| < 2.6$.

# %%
steps = 4000


def escape(level, seed):
    z = systems.ikeda(steps, noise=level, orbit="any", seed=seed)
    outside = np.hypot(z.x, z.y) > 3.5
    return {"time": outside.argmax() if outside.any() else np.inf}


grid = {"level": [noise, between, strong_noise]}
escapes = experiments.run(escape, grid, realisations=orbits, seed=seed, workers=1)
times = pd.RangeIndex(0, steps + 1, 50, name="steps")
escaped = pd.DataFrame(
    {level: [(runs.time <= t).mean() for t in times] for level, runs in escapes.groupby("level")},
    times,
).rename_axis(columns="share escaped at σr")
compendium.save_table("escaped", escaped.loc[[500, 1000, 2000, 4000]], atol=0.14).round(2)

# %%
figure, ax = plt.subplots()
for level in escaped:
    ax.plot(times, escaped[level], label=rf"$\sigma_r$ = {level:g}")
ax.axvline(2000, color="grey", lw=1, ls=":", label="the paper's record")
ax.set(xlabel="time steps", ylabel="share of orbits that have escaped", ylim=(0, 1))
ax.legend()
compendium.save_figure("escape_times", figure, tolerance=0.17)
plt.show()

# %% [markdown]
# The paper's record is 2,000 steps long, so at its strongest noise an escape was to be expected.
#
# ## Verdict
#
# The signature of nonlinearity is that NL, given both inputs, lies more than 2.58 spreads under LR.


# %%
def signature(runs):
    lead = runs["LR x y"] - runs["NL x y"]
    return lead.median() > 2.58 * lead.std()


found = pd.DataFrame({level: runs["NL x y"] for level, runs in columns.items()})
true = pd.Series({level: runs["σr/σ"].median() for level, runs in columns.items()})
pairs = ", ".join(f"{found[level].median():.3f} for {true[level]:.3f}" for level in levels)
middle, stayed = columns[weak].median(), both["stayed"]
claims = {
    "Eq. 7 recovers the Ikeda map's noise": (
        agree(compendium.judge("noise", true, found.median(), found.std(), digits=2)),
        f"σr/σ = {pairs}",
    ),
    "Eq. 7 beside regression reveals nonlinearity": (
        [signature(columns["σr = 0"]), signature(columns[weak])],
        f"{middle['NL x y']:.2f} against {middle['LR x y']:.2f}, at σr = {noise:g}",
    ),
    f"Noise of {strong_noise:g} hides that nonlinearity": (
        not signature(strong["stayed"]),
        f"{stayed['NL x y']:.2f} against {stayed['LR x y']:.2f}, unless the orbit has escaped",
    ),
}
compendium.save_claims(claims)

# %% [markdown]
# ## Deviations
#
# - The paper does not mention the escape. We condition on it: orbits that stayed for the first
#   two columns, and orbits that had already left for the last. This was inferred from its table.
# - An orbit is made to stay by drawing the last steps before each escape again.
#
# ## Try next
#
# Set `noise = 0.05`. On an orbit that stays, does eq. 7 still find it?
