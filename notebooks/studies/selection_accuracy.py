# %% [markdown]
# # How often does `select` return exactly the true inputs?
#
# A run counts as right only if it returns every true input and nothing else. The default
# `deltapi.select(X, y)` has one set of options for every system, and the seeds are none of those
# that it was developed on. The last table sets each target beside what was measured.
#
# The peers take far longer, so they get fewer draws. Each comparison runs all of its methods, ours
# too, on exactly the same draws.
#
# The comparison needs the peers: open this notebook with `make lab-peers`, or set `peers = False`.

# %% tags=["parameters"]
n = 500  # rows in each draw
seed = 8521
draws = 200  # of each standard system, and for the error rates
wider_draws = 40  # of each wider and each new system
peer_draws = 20  # of each standard system, beside the peers
wider_peer_draws = 5  # of each wider and each new system, beside the peers
cmiknn_draws = 2  # of five systems
power_draws = 25  # at each number of rows
slow_draws = 50  # for the error rates of the three slowest systems
sizes = [50, 100, 200, 400, 800]
alphas = [0.01, 0.05, 0.2]
peers = True  # False leaves out scikit-learn's search, FOCI and CMIknn
leave_out = []  # names of systems
workers = -1  # local processes; -1 is one for each core
cluster = None  # the address of a Dask scheduler, or None for the local cores

# %%
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy import signal, stats

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
options = {"seed": seed, "workers": workers, "cluster": cluster}

# %% [markdown]
# ## The methods
#
# - **deltapi**: `select(X, y)`.
# - **paper**: `method="paper"`, Sharma and Mehrotra's partial information, while PIC exceeds 0.1.
# - **linear**: `method="linear"`, stepwise regression, while the residual variance falls by 5%.
# - **sequential**: scikit-learn's `SequentialFeatureSelector` around 10-NN on standardised inputs,
#   while the 5-fold R² gains 0.01. It cannot return nothing, so it fails every null.
# - **FOCI**: from xicorpy, on standardised inputs, with its own stopping rule. It seeks a set that
#   is sufficient, and makes no promise about false inputs.
# - **CMIknn**: a forward search on tigramite's test, described with its results.

# %%
methods = {
    "deltapi": lambda X, y: deltapi.select(X, y).selected,
    "paper": lambda X, y: deltapi.select(X, y, method="paper").selected,
    "linear": lambda X, y: deltapi.select(X, y, method="linear").selected,
    "sequential": _peers.sequential,
    "FOCI": _peers.foci,
    "CMIknn": _peers.cmiknn,
}
rivals = ["paper", "linear", *(["sequential", "FOCI"] if peers else [])]

# %% [markdown]
# ## The systems
#
# The defaults were developed on `systems.STANDARD` and `systems.WIDER`, with other seeds. Ten new
# systems look for weak spots, and none was dropped for failing. All but "three-way sign", "skew
# only" and "seasons null" were run in development too.
# Unless stated, each has ten independent Gaussian candidates.


# %%
def regression(x, inputs, y):
    X = pd.DataFrame(x.T, columns=[f"x{j + 1}" for j in range(len(x))])
    return X, pd.Series(y), list(X.columns[:inputs])


def new_system(name, n, seed):
    rng = np.random.default_rng(seed)
    x, e = rng.standard_normal((10, n)), rng.standard_normal(n)
    match name:
        case "counts":
            return regression(x, 2, rng.poisson(np.exp(0.6 * x[0] - 0.5 * abs(x[1]) + 0.5)))
        case "yes or no":
            return regression(x, 2, 1.0 * (1.5 * x[0] + x[1] ** 2 - 1 > rng.logistic(size=n)))
        case "largest of three":
            return regression(x, 3, x[:3].max(axis=0) + 0.5 * e)
        case "rare switch":
            x[1] = rng.random(n) < 0.04
            return regression(x, 2, x[0] + 3 * x[1] + e)
        case "three-way sign":
            return regression(x, 3, np.sign(x[:3].prod(axis=0)) + 0.5 * e)
        case "skew only":
            return regression(x, 1, np.sign(x[0]) * (rng.exponential(size=n) - 1))
        case "sum as decoy":
            x[2] = x[0] + x[1] + 0.5 * x[2]
            return regression(x, 2, np.tanh(x[0]) + np.tanh(x[1]) + 0.3 * e)
        case "reservoir":
            rain = rng.gamma(0.5, 2, n + 100)
            flow = signal.lfilter([0, 0, 0.3], [1, -0.7], rain**1.5 + rng.gamma(4, 0.25, n + 100))
            record = pd.DataFrame({"rain": rain, "flow": flow})[-n - 5 :]
            return *deltapi.embed(record, target="flow", lags=5), ["flow[t-1]", "rain[t-2]"]
        case "seasons null":
            season = np.sin(2 * np.pi * (np.arange(n) / 50 + rng.random((11, 1))))
            return regression(x + season[1:], 0, e + season[0])
        case "bursts null":
            calm = signal.lfilter([0.2], [1, -0.97], rng.standard_normal((11, n)))
            return regression(x * np.exp(calm[1:]), 0, e * np.exp(calm[0]))


new = ["counts", "yes or no", "largest of three", "rare switch", "three-way sign", "skew only"]
new += ["sum as decoy", "reservoir", "seasons null", "bursts null"]


# %%
def draw(system, n, seed):
    if system in new:
        return new_system(system, n, seed)
    problem = systems.problem(system, n, seed=seed)
    return problem.X, problem.y, problem.inputs


def trial(system, method, n, seed):
    X, y, inputs = draw(system, n, seed)
    chosen, true = set(methods[method](X, y)), set(inputs)
    return {
        "right": chosen == true,
        "false input": bool(chosen - true),
        "missed": bool(true - chosen),
    }


def study(trial, names, realisations, **grid):
    grid = {"system": [name for name in names if name not in leave_out], **grid}
    return experiments.run(trial, grid, realisations=realisations, **options)


def compare(names, others, realisations):
    return study(trial, names, realisations, method=["deltapi", *others], n=[n])


def outcomes(runs, by="system"):
    return 100 * runs.groupby(by, sort=False)[["right", "false input", "missed"]].mean()


def right(runs, by="system"):
    return 100 * runs.pivot_table("right", by, "method", sort=False).astype(float)


# %% [markdown]
# ## The twelve standard systems
#
# Percentages of `draws` runs. At the default `alpha`, about 1% should hold a false input.

# %%
standard = outcomes(compare(systems.STANDARD, [], draws))
compendium.save_table("standard", standard, atol=2.5).round(1)

# %% [markdown]
# Beside the peers: the percentage right in the first `peer_draws` of those draws.

# %%
runs = compare(systems.STANDARD, rivals, peer_draws)
beside = right(runs)
beside.loc["mean"] = beside.mean()
compendium.save_table("standard_peers", beside, atol=2.5)

title = f"% of {peer_draws} draws with exactly the true set"
figure = _peers.heat_map(beside, (6.4, 5.2), ylabel="system", title=title)
compendium.save_figure("standard_peers", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# Exactness is a harsh measure for a method that only promises to miss nothing, so here are both
# kinds of error, as percentages of all those runs:

# %%
compendium.save_table("standard_errors", outcomes(runs, "method"), atol=2.5).round(1)

# %% [markdown]
# ### CMIknn
#
# tigramite offers a test, and its own search, PCMCI, would run that test dozens of times for each
# draw. Here the candidate with the highest conditional mutual information is added while it beats
# all 500 shuffles. The test has its defaults, except that the block length is a twentieth of the
# record, since the automatic one fails on current NumPy. So few draws can show only a gross
# difference.

# %%
if peers:
    runs = compare(["TAR2", "NLR", "spread", "proxies", "red null"], ["CMIknn"], cmiknn_draws)
    few = runs.pivot_table("right", "system", "method", "sum", sort=False).add_suffix(
        ", draws right"
    )
    display(compendium.save_table("cmiknn", few))

# %% [markdown]
# ## The wider family
#
# Ties, skew, zeros, heavy tails, dependent and many candidates, chaos, and more nulls. Percentages
# of `wider_draws` runs:

# %%
wider = outcomes(compare(systems.WIDER, [], wider_draws))
compendium.save_table("wider", wider, atol=2.5).round(1)

# %% [markdown]
# ## The new systems

# %%
unseen = outcomes(compare(new, [], wider_draws))
compendium.save_table("new", unseen, atol=2.5).round(1)

# %% [markdown]
# **Two of the ten fail.**
#
# - "Three-way sign": the search tries single inputs and pairs, and no pair shows anything.
# - "Skew only": the input changes neither the mean nor the spread, which are what is tested.
#
# Here are the peers on both families, as the percentage right in `wider_peer_draws` draws. The
# three systems with 100 candidates are left out for their cost.

# %%
narrow = [name for name in systems.WIDER if not name.startswith("100")]
families = {"wider": narrow, "new": new}
further = {key: right(compare(names, rivals, wider_peer_draws)) for key, names in families.items()}
further = pd.concat(further, names=["family"])
compendium.save_table("wider_peers", further, atol=2.5).round().astype(int)

# %%
further.groupby("family", sort=False).mean().round(1)

# %% [markdown]
# ## Power against the number of rows
#
# A calibrated test stays silent where the evidence is thin, while a fixed threshold guesses.

# %%
fast = ["deltapi", *(name for name in rivals if name != "sequential")]
runs = study(trial, ["TAR2", "NLR", "AR9", "Friedman"], power_draws, method=fast, n=sizes)
power = right(runs, ["system", "n"])
compendium.save_table("power", power, atol=4.5)

figure, panels = plt.subplots(1, 4, figsize=(10, 3.3), sharey=True)
for ax, (system, curves) in zip(panels, power.groupby("system", sort=False), strict=False):
    for method, marker, size in zip(fast, "os^d", [9, 6, 5, 4], strict=False):
        ax.semilogx(sizes, curves[method], marker=marker, markersize=size, label=method)
    ax.set(xlabel="rows", title=system)
    ax.set_xticks(sizes, sizes)
    ax.minorticks_off()
panels[0].set_ylabel(f"% of {power_draws} draws right")
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
compendium.save_figure("power", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## Is `alpha` the chance of a false input?
#
# Four of these systems have no true input, and three have some. "Red" columns are autocorrelated.
#
# **Rule:** a rate holds if it is no higher than the 99th percentile of what a true rate of `alpha`
# gives in that many draws. With `slow_draws` that is a coarse check at the lowest level.


# %%
def error_trial(system, alpha, seed):
    X, y, inputs = draw(system, n, seed)
    return {"false": bool(set(deltapi.select(X, y, alpha=alpha).selected) - set(inputs))}


quick = study(error_trial, ["white null", "100 white", "red null", "AR1"], draws, alpha=alphas)
slow = study(error_trial, ["100 red", "100 candidates", "red noise"], slow_draws, alpha=alphas)
errors = pd.concat([quick, slow]).groupby(["system", "alpha"], sort=False).false
rates = errors.agg(draws="size", rate="mean")
limit = stats.binom.ppf(0.99, rates.draws, rates.index.get_level_values("alpha"))
rates["allowed"] = limit / rates.draws
rates["holds"] = np.where(errors.sum() <= limit, "yes", "NO")
compendium.save_table("alpha", rates, atol={"rate": 0.025}, derived=["holds"]).round(3)

# %%
figure, ax = plt.subplots(figsize=(7, 4))
for (system, part), marker in zip(rates.groupby("system", sort=False), "os^vdPX", strict=False):
    ax.plot(alphas, part.rate, marker=marker, linewidth=1, label=system)
ax.plot([0, max(alphas)], [0, max(alphas)], "--", color="C7", label="rate = alpha")
ax.set(xlabel="alpha", ylabel="share of runs with a false input", xticks=alphas)
figure.legend(loc="outside right center")
compendium.save_figure("alpha", figure, tolerance=0.1)
plt.show()

# %% [markdown]
# The test errs on the safe side at high `alpha`, and more so under autocorrelation.
#
# ## Random walks and trends
#
# The target and all ten candidates wander or rise independently. Nothing should be selected.

# %%
runs = study(error_trial, ["random walks", "trends"], draws, alpha=[0.01])
drifting = 100 * runs.groupby("system").false.mean().rename("% selecting anything")
compendium.save_table("drift", drifting.to_frame(), atol=2.5).round(1)

# %% [markdown]
# ## Where we lose
#
# Every comparison above in which a peer was right more often, in percent. One draw's difference
# may be luck.

# %%
cases = pd.concat([beside.drop("mean"), further.droplevel("family")])
cases = pd.concat([pd.concat({n: cases}, names=["n"]).swaplevel(), power])
best = cases[rivals].max(axis=1)
losses = cases[["deltapi"]].assign(peer=cases[rivals].idxmax(axis=1), theirs=best)
losses[best > cases.deltapi].round()

# %% [markdown]
# Linear regression needs fewer rows on the linear AR9, and the paper's method, which compares whole
# densities, sees a change of skew. On the shortest records, a method that guesses is sometimes
# right.
#
# ## Verdict
#
# A star marks a bound chosen here, for an aim that was set in words.

# %%
targets = {
    "worst standard system, % right": (standard.right.min(), 95, None),
    "mean of the standard systems, % right": (standard.right.mean(), 98, None),
    "mean of the wider systems, % right": (wider.right.mean(), 98, None),
    "error rates above alpha, by the rule*": ((rates.holds == "NO").sum(), None, 0),
    "inputs that act only together, % right*": (wider.right["sign"], 95, None),
    "an input that changes only the spread, % right*": (wider.right["spread only"], 95, None),
}
for system, anything in drifting.items():
    targets[f"{system}, % selecting anything"] = anything, None, 10
verdicts = _peers.verdicts(targets)
compendium.save_table("targets", verdicts, atol=2.5, derived=["verdict"]).round(1)

# %% [markdown]
# ## Try next
#
# Add a case to `new_system` that looks like your own data, and set `n` to your record's length.
