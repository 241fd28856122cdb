# %% [markdown]
# # Sharma and Mehrotra's Table 1: which inputs get selected?
#
# The claim is that stepwise selection by partial information (PI) usually finds the true inputs of
# a nonlinear system, and that stepwise linear regression does not. The evidence is how often each
# input is chosen in 100 realisations of three systems, with $\varepsilon \sim N(0, 1)$:
#
# - **TAR1**, with 15 lags as candidates: $x_i = -0.9 x_{i-3} + 0.5\varepsilon_i$ if
#   $x_{i-3} \le 0$, and $0.4 x_{i-3} + 0.5\varepsilon_i$ otherwise.
# - **TAR2**, with 15 lags: $x_i = 0.6 x_{i-1} - 0.1 x_{i-2} + \varepsilon_i$ if $x_{i-2} > 0$, and
#   $-1.1 x_{i-1} + \varepsilon_i$ otherwise.
# - **NLR**, with seven Gaussian candidates: $y = 0.8 x_1 + 0.4 x_2^2 + 0.7 x_3^3 + \varepsilon$.

# %% tags=["parameters"]
n = 500  # rows in each realisation
realisations = 100
seed = 0
noise = 1.0  # standard deviation of ε
cluster = None  # the address of a Dask scheduler, or None for the local cores

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
printed = compendium.published("sharma_mehrotra_table_1", index_col=["system", "half", "number"])
methods = {"PI": "paper", "regression": "linear"}

# %% [markdown]
# ## The experiment
#
# The paper states neither its sample size nor its stopping rules. **These were inferred by matching
# its table:** 500 rows; PI adds the best candidate while its PIC exceeds 0.1; regression adds the
# best while the residual variance falls by 5% or more. So agreement below shows that such a
# procedure gives the table, and is not an independent test of those three settings.
#
# A fourth system, TAR2 switched by lag 6, is for the misprint further down.


# %%
def switched_by_lag_6(past):
    return 0.6 * past[-1] - 0.1 * past[-2] if past[-6] > 0 else -1.1 * past[-1]


def draw(system, seed):
    if system == "NLR":
        return systems.nlr(n, noise=noise, seed=seed)
    if system == "TAR1":
        series = systems.tar1(n + 15, noise=0.5 * noise, seed=seed)
    elif system == "TAR2":
        series = systems.tar2(n + 15, noise=noise, seed=seed)
    else:
        series = systems.autoregression(switched_by_lag_6, n + 15, noise=noise, seed=seed)
    return deltapi.embed(series, lags=15)


def trial(system, method, seed):
    X, y = draw(system, seed)
    selected = deltapi.select(X, y, method=methods[method]).selected
    return {"chosen": {X.columns.get_loc(label) + 1 for label in selected}}


grid = {"system": ["TAR1", "TAR2", "NLR", "TAR2 by lag 6"], "method": list(methods)}
runs = experiments.run(trial, grid, realisations=realisations, seed=seed, cluster=cluster)
chosen = runs.groupby(["system", "method"]).chosen.agg(list)

# %% [markdown]
# ## Both halves of the table
#
# One half counts how often each *variable* is chosen, and the other how often each *count* of
# variables is. The first half has a row 0, "no variable", that holds only zeros even where the
# second half says that nothing was chosen 99 times. We take that row for padding and leave it out.


# %%
def hits(system, half, number, method):
    sets = chosen[system, method]
    return sum(number in s if half == "variable" else len(s) == number for s in sets)


cells = printed.query("half == 'count' or number > 0").rename_axis(columns="method").stack()
table = cells.to_frame("paper").assign(hits=[hits(*cell) for cell in cells.index])
table["ours"] = 100 * table.hits / realisations
intervals = [stats.binomtest(k, realisations).proportion_ci() for k in table.hits]
table[["low", "high"]] = 100 * np.array(intervals)
compendium.save_table("table_1", table, atol=2.5)
print(f"{len(table)} cells")

# %% [markdown]
# Each cell is a percentage, with our exact 95% binomial interval. Rows that are zero throughout are
# saved but not shown.


# %%
def side_by_side(half):
    part = table.xs(half, level="half")
    text = part.apply(lambda row: "{ours:.0f} ({low:.0f}–{high:.0f})".format(**row), axis=1)
    both = pd.concat({"paper": part.paper.unstack(), "ours": text.unstack()}, axis=1)
    seen = (part.paper + part.ours).unstack().sum(axis=1) > 0
    both = both[seen].swaplevel(axis=1)[list(methods)].loc[["TAR1", "TAR2", "NLR"]]
    return both.rename_axis(["system", half])


side_by_side("variable")

# %%
side_by_side("count")


# %%
def chart(ax, part):
    for shift, colour, method in zip([-0.2, 0.2], ["C0", "C1"], methods, strict=True):
        rows = part.xs(method, level="method")
        place, errors = rows.index + shift, [rows.ours - rows.low, rows.high - rows.ours]
        ax.bar(place, rows.ours, 0.4, color=colour, alpha=0.6, label=f"{method}, ours")
        ax.errorbar(place, rows.ours, errors, fmt="none", ecolor=colour, elinewidth=1)
        (marks,) = ax.plot(place, rows.paper, "kD", markersize=3.5)
    marks.set_label("paper")
    ax.set_xticks(rows.index)


# %%
figure, panels = plt.subplots(3, 2, figsize=(9.5, 7.5), sharey=True, width_ratios=[2, 1])
for (left, right), system in zip(panels, ["TAR1", "TAR2", "NLR"], strict=True):
    chart(left, table.query("system == @system and half == 'variable'").droplevel([0, 1]))
    chart(
        right, table.query("system == @system and half == 'count' and number < 6").droplevel([0, 1])
    )
    left.set(xlabel="variable", ylabel="% of realisations", title=system)
    right.set(xlabel="number of variables selected", title=system)
figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
compendium.save_figure("table_1", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# PI finds lag 3 of TAR1, which regression cannot see. In TAR2 it usually finds lags 1 and 2, while
# regression settles on lag 3, which is not in the equation. In NLR regression never finds the
# squared term, and PI finds it about two times in three.
#
# ## The misprint in eq. 7
#
# As printed, TAR2 takes its first branch if $x_{i-2} > 0$ and its second if $x_{i-6} \le 0$. Both
# can hold at once, or neither, so one of the two lags is a misprint. Here is each repair beside the
# table.

# %%
readings = {"lag 2 in both": "TAR2", "lag 6 in both": "TAR2 by lag 6"}
evidence = pd.DataFrame(
    {
        (method, lag): {"paper": cells["TAR2", "variable", lag, method]}
        | {
            name: 100 * hits(s, "variable", lag, method) / realisations
            for name, s in readings.items()
        }
        for method in methods
        for lag in [1, 2, 3, 6]
    }
).rename_axis(index="% selecting", columns=["method", "lag"])
compendium.save_table("misprint", evidence, atol=2.5).round().astype(int)

# %% [markdown]
# Only lag 2 in both conditions makes regression choose lag 3 every time, as the paper reports. With
# lag 6 in both, PI would choose lag 6, which the paper's PI never does.
#
# ## Verdict
#
# **Rule:** the paper's percentage and ours are both samples, so a cell is reproduced if they differ
# by no more than sampling error: 2.58 standard errors of the difference, a 99% range. The error
# uses the pooled share, with two hits and two misses added so that it is not zero at 0% or 100%.

# %%
pooled = (table.paper + table.hits + 2) / (100 + realisations + 4)
table["allowed"] = 2.58 * 100 * np.sqrt(pooled * (1 - pooled) * (1 / 100 + 1 / realisations))
table["spread"] = np.sqrt(table.ours * (100 - table.ours) / realisations)
named = table.reset_index().set_index(table.index.map(lambda cell: f"{cell[1]} {cell[2]}"))
verdicts = pd.concat(
    compendium.judge(f"{system} by {method}, %", c.paper, c.ours, c.spread, within=c.allowed)
    for (system, method), c in named.groupby(["system", "method"], sort=False)
)
compendium.save_table("verdicts", verdicts, atol={"ours": 2.5, "spread": 1.5, "allowed": 1.5})
verdicts.groupby("claim", sort=False).verdict.value_counts().to_frame("cells")

# %% [markdown]
# Every cell is reproduced, though many are zero on both sides. These five come closest to failing:

# %%
strain = (verdicts.ours - verdicts.published).abs() / verdicts.allowed
verdicts.loc[strain.nlargest(5).index].round(1)

# %% [markdown]
# ## Deviations
#
# - The sample size and both stopping rules are inferred, and the kernel estimate follows the
#   authors' R package NPRED.
# - The second condition of eq. 7 reads lag 2, not lag 6.
# - The row "no variable" is left out.
#
# ## Try next
#
# Set `n = 2000`. Does PI then find all three inputs of NLR every time? The default
# `deltapi.select(X, y)` replaces the fixed threshold with a calibrated test.
