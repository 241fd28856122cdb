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
# A stepwise search starts with no input. At each step it takes the candidate with the highest
# [PIC](5_partial_information.ipynb) given the inputs so far, until none is high enough.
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


def draw(system, seed, n=n):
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
table = compendium.save_table("table_1", table, atol=2.5)

# %% [markdown]
# The paper's percentage and ours are both samples. A cell is reproduced if they lie within 2.58
# spreads of their difference, as in the other notebooks. The spread is binomial, from the pooled
# share with two hits and two misses added, so that it is not zero at either end.
#
# This is the paper's table, with ours after the slash. A cross marks a cell that is not reproduced.
# Rows that are zero throughout are left out. The comparison needs the paper's noise.

# %%
pooled = (table.paper + table.hits + 2) / (100 + realisations + 4)
table["spread"] = 100 * np.sqrt(pooled * (1 - pooled) * (1 / 100 + 1 / realisations))
named = table.reset_index().set_index(table.index.map(lambda cell: f"{cell[1]} {cell[2]}"))
verdicts = pd.concat(
    compendium.judge(f"{system} by {method}, % †", c.paper, c.ours, c.spread, digits=0)
    for (system, method), c in named.groupby(["system", "method"], sort=False)
)
if noise == 1:
    compendium.save_table("verdicts", verdicts, atol={"ours": 2.5, "spread": 1.5, "allowed": 1.5})


def as_text(cell):
    system, half, number, method = cell.name
    verdict = verdicts.verdict[f"{system} by {method}, % †", f"{half} {number}"]
    return f"{cell.paper:.0f} / {cell.ours:.0f}{' ✗' * (verdict != 'reproduced' and noise == 1)}"


text = table.apply(as_text, axis=1).unstack(["half", "method"]).fillna("")
seen = (table.paper + table.ours).groupby(["system", "number"]).sum() > 0
halves = {"variable": "% selecting this variable", "count": "% selecting so many"}
text[seen].loc[["TAR1", "TAR2", "NLR"], list(halves)].rename(columns=halves)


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
# The lines are exact 95% binomial intervals. A straight line cannot follow the V of TAR1 or the
# squared term of NLR. In TAR2, regression settles on lag 3, which is not in the equation.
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
# In the paper, regression chooses lag 3 every time and PI never chooses lag 6. We take lag 2.
#
# ## What the paper leaves open
#
# Each row changes one of the inferred settings. The table gives the percentage of fewer
# realisations with exactly the true inputs. The search is written out, so that its threshold can
# move. For regression, PIC is the partial correlation, whose square is the fall in variance.

# %%
truth = {"TAR1": {3}, "TAR2": {1, 2}, "NLR": {1, 2, 3}}
thresholds = {"PI": 0.1, "regression": 0.05**0.5}
settings = {"as scored": (1, 1), "half the rows": (0.5, 1), "twice the rows": (2, 1)}
settings |= {"half the threshold": (1, 0.5), "twice the threshold": (1, 2)}


def varied(system, method, setting, seed):
    (size, factor), found = settings[setting], []
    X, y = draw(system, seed, round(size * n))
    while len(found) <= len(truth[system]):
        more = deltapi.select(X, y, method=methods[method], force=found, max_inputs=len(found) + 1)
        step = more.steps.iloc[len(found)]
        if step.pic <= factor * thresholds[method]:
            break
        found.append(step.input)
    return {"exact": {X.columns.get_loc(label) + 1 for label in found} == truth[system]}


grid = {"system": list(truth), "method": list(methods), "setting": list(settings)}
few = experiments.run(varied, grid, realisations=1 + realisations // 4, seed=seed, cluster=cluster)
shares = 100 * few.pivot_table("exact", "setting", ["method", "system"], sort=False).astype(float)
compendium.save_table("choices", shares[list(methods)], atol=8).round().astype(int)

# %% [markdown]
# ## Verdict

# %%
exact = {
    method: pd.Series({s: np.mean([c == truth[s] for c in chosen[s, method]]) for s in truth})
    for method in methods
}
words = {m: ", ".join(f"{s} {share:.0%}" for s, share in exact[m].items()) for m in methods}
claims = {
    "PI mostly finds the true inputs †": (exact["PI"] > 0.5, f"exactly: {words['PI']}"),
    "Regression mostly does not †": (exact["regression"] < 0.5, f"exactly: {words['regression']}"),
}
compendium.save_claims(claims)

# %% [markdown]
# † With the inferred settings.
#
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
