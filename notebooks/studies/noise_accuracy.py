# %% [markdown]
# # How close does `noise_floor` come to the true noise?
#
# Each system here has a known noise level σ. Three estimates see the same draws, with the true
# inputs given, on seeds that none was developed on. The systems themselves, the sums of sines too,
# were used in setting the rules for the interval and for `.resolved`.
#
# - **deltapi**: `noise_floor(X, y).sigma`.
# - **Gamma test**: Stefánsson, Končar and Jones (1997), with the usual 10 neighbours, on
#   standardised inputs.
# - **eq. 7**: Peterson's estimate, from `delta_test`.
#
# The last table sets each target beside what was measured.

# %% tags=["parameters"]
seed = 8521
draws = 200  # of each of the seven cases, and for the test of nonlinearity
hard_draws = 50  # of every other case
leave_out = []  # names of cases
workers = -1  # local processes; -1 is one for each core
cluster = None  # the address of a Dask scheduler, or None for the local cores

# %%
from functools import partial

import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()
options = {"seed": seed, "workers": workers, "cluster": cluster}
estimates = ["deltapi", "Gamma test", "eq. 7"]

# %% [markdown]
# ## The experiment
#
# A case turns a seed into `X`, `y` and the true σ. A trial gives each estimate over that σ.


# %%
def known(name, sigma, seed, n=500):
    problem = systems.problem(name, n, seed=seed)
    return problem.X[problem.inputs], problem.y, sigma


def ikeda(seed):
    X, y = deltapi.embed(systems.ikeda(2001, noise=0.01, seed=seed), target="x", lags=1)
    return X, y, 0.01


def study(cases, realisations):
    def trial(case, seed):
        X, y, sigma = cases[case](seed)
        floor = deltapi.noise_floor(X, y)
        return {
            "deltapi": floor.sigma / sigma,
            "Gamma test": _peers.gamma_test(X, y) / sigma,
            "eq. 7": deltapi.delta_test(X, y).noise[-1] * np.std(y) / sigma,
            "covered": floor.interval[0] <= sigma <= floor.interval[1],
            "resolved": floor.resolved,
            "nonlinear": floor.nonlinear,
        }

    grid = {"case": [case for case in cases if case not in leave_out]}
    runs = experiments.run(trial, grid, realisations=realisations, **options)
    return runs.set_index("case")


def percent(runs, *columns):
    return 100 * runs[list(columns)].groupby("case", sort=False).mean().add_prefix("% ")


def rmse(runs):
    return ((runs[estimates] - 1) ** 2).groupby("case", sort=False).mean() ** 0.5


def median(runs):
    return runs[estimates].groupby("case", sort=False).median()


def report(name, errors, runs):
    table = errors.join(percent(runs, "covered", "resolved"))
    tolerances = {column: 2.5 if column.startswith("%") else 0.003 for column in table}
    return compendium.save_table(name, table, atol=tolerances)


# %% [markdown]
# ## Seven cases
#
# The relative root-mean-square error of each estimate, and how often our 95% interval holds the
# truth. Ikeda has 2,000 rows and the others 500, unless named. Even the true residuals would leave
# an error of $1/\sqrt{2n}$, which is 0.032 at 500 rows.

# %%
seven = {
    "Ikeda": ikeda,
    "TAR1": partial(known, "TAR1", 0.5),
    "TAR2": partial(known, "TAR2", 1),
    "NLR": partial(known, "NLR", 1),
    "AR9": partial(known, "AR9", 1),
    "Friedman": partial(known, "Friedman", 1),
    "Friedman 4,000": partial(known, "Friedman", 1, n=4000),
}
runs = study(seven, draws)
accuracy = report("seven_cases", rmse(runs), runs)
pd.concat([accuracy, accuracy.mean().to_frame("mean").T]).round(3)

# %%
figure, ax = plt.subplots(figsize=(9, 3.8))
place = np.arange(len(accuracy))
for shift, name, marker in zip([-0.22, 0, 0.22], estimates, "os^", strict=True):
    low, mid, high = (runs[name].groupby("case", sort=False).quantile(q) for q in (0.05, 0.5, 0.95))
    ax.errorbar(place + shift, mid, [mid - low, high - mid], fmt=marker, label=name)
ax.axhline(1, color="C7", linewidth=1, zorder=0)
ax.set_xticks(place, accuracy.index)
ax.set(xlabel="case", ylabel="estimate / true σ", title="Median, and 5% to 95% of the draws")
ax.legend(loc="upper left")
compendium.save_figure("seven_cases", figure)
plt.show()

# %% [markdown]
# On TAR1, TAR2 and AR9 the Gamma test is nearly as good, and on TAR1 so is eq. 7. The gain comes
# where the function curves strongly between neighbours: Ikeda, NLR and Friedman.
#
# ## Harder shapes
#
# Jumps, ripples, ties and uneven noise, from the other selection systems. Again the relative error:

# %%
sigmas = {"ties": 1, "skew": 0.5, "many zeros": 1, "sign": 0.5, "ring": 0.3, "ripple": 0.5}
sigmas |= {"eight inputs": 1, "red noise": 1, "spread": 0.7 * np.exp(0.25)}
hard = study({name: partial(known, name, sigma) for name, sigma in sigmas.items()}, hard_draws)
harder = report("harder", rmse(hard), hard)
harder.assign(best=harder[estimates].idxmin(axis=1)).round(3)

# %% [markdown]
# **We lose at jumps.** No polynomial cancels the steps of "sign" and "ring", so they count as
# noise. The Gamma test does better on both, though our interval allows for the bias. "Eight
# inputs" shows the opposite fault: the estimate is good, but is seldom called resolved.
#
# ## Too few rows for the dimension
#
# Here $y = \sum_j \sin 2x_j + 0.3\varepsilon$, with 500 rows of more and more Gaussian inputs. Near
# neighbours vanish, so every estimate must read high, and `.resolved` should say so. The table
# holds the median of each estimate over the true σ.


# %%
def sines(inputs, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((500, inputs))
    return X, np.sin(2 * X).sum(axis=1) + 0.3 * rng.standard_normal(500), 0.3


sparse = study({f"d = {d}": partial(sines, d) for d in [1, 2, 3, 4, 6, 10]}, hard_draws)
sparsity = report("sparse", median(sparse), sparse)
sparsity.round(2)

# %% [markdown]
# With many inputs, what is left of our estimate is its ceiling: the held-out error of a flexible
# fit. That does well on a sum of curves, and is reported as an upper bound.
#
# The result's own curve shows whether more rows would help. It is level once the floor is reached,
# but also where it lies at that ceiling, so read it together with `.resolved`.

# %%
figure, panels = plt.subplots(1, 2, figsize=(9, 3.4))
for ax, d in zip(panels, [1, 6], strict=True):
    X, y, sigma = sines(d, seed)
    floor = deltapi.noise_floor(X, y)
    floor.plot(ax)
    ax.axhline(sigma, color="k", linestyle=":", label="true σ")
    ax.set_title(f"d = {d}: {'resolved' if floor.resolved else 'not resolved'}")
    ax.legend()
compendium.save_figure("curves", figure)
plt.show()

# %% [markdown]
# ## Oversampled series and repeated rows
#
# Where a row's nearest neighbour is the next time step or its own copy, the two share their noise,
# and a plain neighbour estimate reads far too low. The smooth series are 2,000 steps of white noise
# under a Gaussian filter. The repeated rows are TAR2's. Medians over the true σ:


# %%
def oversampled(width, seed):
    white = np.random.default_rng(seed).standard_normal((3, 2000))
    a, b, noise = gaussian_filter1d(white, width, mode="wrap") * (2 * width * np.pi**0.5) ** 0.5
    return np.column_stack([a, b]), np.sin(2 * a) + b + 0.3 * noise, 0.3


def repeated(pick, seed):
    X, y, sigma = known("TAR2", 1, seed)
    rows = pick(np.arange(len(y)), np.random.default_rng(seed))
    return X.to_numpy()[rows], y.to_numpy()[rows], sigma


shared = {f"smooth over {width} steps": partial(oversampled, width) for width in [3, 10]} | {
    "each row three times": partial(repeated, lambda rows, rng: rows.repeat(3)),
    "the same, shuffled": partial(repeated, lambda rows, rng: rng.permutation(rows.repeat(3))),
    "drawn with replacement": partial(repeated, lambda rows, rng: rng.choice(rows, len(rows))),
}
repeats = study(shared, hard_draws)
sharing = report("shared_noise", median(repeats), repeats)
sharing.round(2)

# %% [markdown]
# ## Is the dependence nonlinear?
#
# `.nonlinear` is a test at the 1% level. The first four cases are linear, one of them with
# autocorrelated noise and one with uneven noise.

# %%
sigmas |= {"AR1": 0.866}
linear = {name: partial(known, name, sigmas[name]) for name in ["AR1", "red noise", "spread"]}
called = percent(pd.concat([study(linear, draws), runs]), "nonlinear")["% nonlinear"]
truth = pd.Series(~called.index.isin([*linear, "AR9"]), called.index)
shape = pd.DataFrame({"nonlinear": truth, "% right": called.where(truth, 100 - called)})
shape = shape.sort_values("nonlinear", kind="stable")
compendium.save_table("nonlinear", shape, atol=2.5).round(1)

# %% [markdown]
# ## Verdict
#
# A star marks a bound chosen here, for an aim that was set in words. "Far too high" is over 1.25 σ.
# The five systems named for the test of nonlinearity are AR1, AR9, TAR2, NLR and Ikeda.

# %%
far = (sparse.deltapi > 1.25) & sparse.resolved
gain = accuracy["Gamma test"].mean() / accuracy.deltapi.mean()
named = shape["% right"].filter(["AR1", "AR9", "TAR2", "NLR", "Ikeda"])
targets = {
    "mean error of the Gamma test over ours": (gain, 3, None),
    "worst relative error of the seven": (accuracy.deltapi.max(), None, 0.08),
    "worst coverage of the seven, %": (accuracy["% covered"].min(), 90, None),
    "worst coverage of the harder shapes, %": (harder["% covered"].min(), 90, None),
    "worst coverage of the sparse cases, %": (sparsity["% covered"].min(), 90, None),
    "worst coverage with shared noise, %": (sharing["% covered"].min(), 90, None),
    "far too high yet resolved, worst %*": (100 * far.groupby("case").mean().max(), None, 5),
    "lowest median over σ with shared noise*": (sharing.deltapi.min(), 0.9, None),
    "nonlinear or not, worst of five, % right": (named.min(), 95, None),
}
verdicts = _peers.verdicts(targets)
compendium.save_table("targets", verdicts, rtol=0.03, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Give `sines` 5,000 rows. Up to which dimension is the floor resolved then?
