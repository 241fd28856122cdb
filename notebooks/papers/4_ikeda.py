# %% [markdown]
# # The Ikeda map: noise without regression
#
# The Ikeda map describes a laser in a ring cavity. With $z = x + iy$,
#
# $$z_{t+1} = 1 + 0.9\, z_t \exp\left(0.4 i - \frac{6 i}{1 + |z_t|^2}\right),$$
#
# and Gaussian noise of standard deviation $\sigma_r$ is added to $x$ at each step. Peterson's Table
# 1 claims that eq. 7 finds that noise from $x_{t-1}$ and $y_{t-1}$ where linear regression cannot,
# and that the advantage is gone at $\sigma_r = 0.03$.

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
# The folds blur as the noise grows. Panel (d) has none, as the paper reports, but look at its axes:
# it is a small cloud in another part of the plane.
#
# ## Table 1
#
# Each cell is the noise left in $x_t$, as a fraction of its $\sigma$, given no input, $x_{t-1}$, or
# $x_{t-1}$ and $y_{t-1}$. LR is linear regression (eq. 2), and NL is the δ-test (eq. 7).


# %%
def column(case, seed):
    level, orbit = case
    z = systems.ikeda(n, noise=level, orbit=orbit, seed=seed)
    test = deltapi.delta_test(*deltapi.embed(z, target="x", lags=1))
    cells = {"σr/σ": level / z.x.std()}
    for name, fractions in {"LR": test.linear_noise, "NL": test.noise}.items():
        cells |= {f"{name} {given}": fractions[d] for d, given in enumerate(["none", "x", "x y"])}
    return cells


def repeat(case):
    runs = experiments.run(
        column, {"case": [case]}, realisations=realisations, seed=seed, workers=1
    )
    return runs.drop(columns=["case", "realisation"])


columns = {
    0.0: repeat((0, "stayed")),
    0.01: repeat((noise, "stayed")),
    0.03: repeat((strong_noise, "escaped")),
}

# %% [markdown]
# **Rule:** the paper shows one orbit, so each cell must lie within two standard deviations of our
# mean over orbits, or within 0.004 if that is more.

# %%
verdicts = pd.concat(
    compendium.judge(
        f"Ikeda Table 1, σr = {level:g}",
        paper[level],
        runs.mean(),
        runs.std(),
        within=np.fmax(2 * runs.std(), 0.004),
    )
    for level, runs in columns.items()
)
# Another computer's sine gives other orbits, so the tolerances are those of another seed.
rtol = {"ours": 0.015, "spread": 0.7, "allowed": 0.7}
compendium.save_table("verdicts", verdicts, atol=0.001, rtol=rtol, derived=["verdict"]).round(4)

# %% [markdown]
# At $\sigma_r = 0.01$, linear regression leaves 0.89 of $\sigma$, while eq. 7 finds the 0.02 that
# was put in. One cell misses the rule: given $x_{t-1}$ alone at that noise, we have about 0.82 and
# the paper 0.792. The paper's own value without noise is 0.819, and added noise should not make
# $x_t$ easier to predict, so the cell probably shows the scatter of the paper's estimate.
#
# ## The escape behind the last column
#
# Why does $\sigma_r / \sigma$ jump from 0.02 to 0.56 when the noise only triples? Here is the last
# column for both kinds of orbit.

# %%
stayed = repeat((strong_noise, "stayed"))
both = pd.DataFrame(
    {"paper": paper[0.03], "escaped": columns[0.03].mean(), "stayed": stayed.mean()}
)
both = both.loc[paper[0.03].index]
compendium.save_table("last_column", both, atol=0.001, rtol=0.015).round(3)

# %% [markdown]
# Only the escaped orbit matches. Around the stable point $\sigma$ is nine times smaller and the
# motion is nearly linear, so regression does as well as eq. 7. On the attractor the same noise
# leaves the nonlinearity in plain sight.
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
# At 0.03, half of the orbits have left within a thousand steps. Even at 0.01 about a fifth leave
# within the length of the paper's record.
#
# ## Verdict
#
# Fig. 2 and all but one cell of Table 1 are reproduced, but the last column does not mean what the
# paper says.
# The noise has not drowned the nonlinear structure. It has moved the orbit to another attractor.
#
# ## Deviations
#
# - The paper does not mention the escape. We condition on it: orbits that stayed for 0 and 0.01,
#   and orbits that had already left for 0.03.
# - An orbit is made to stay by drawing the last steps before each escape again.
#
# ## Try next
#
# Set `noise = 0.05`. On an orbit that stays, does eq. 7 still find it?
