# %% [markdown]
# # What do selection and partial weights buy in a forecast?
#
# `PartialWeightRegressor` selects its inputs, stretches each by its partial weight, and corrects a
# smooth fit by the nearest rows. This notebook measures the whole against other models, and then
# asks how much of the gain is due to the weights.
#
# Each model learns from the first rows of a record and predicts the rest. The true mean of $y$ is
# known, so a model's **excess error**, its mean squared error above the noise, is its mean squared
# distance from that mean. The systems are the ten standard ones that have a true input, on seeds
# that the regressor was not developed on.

# %% tags=["parameters"]
n = 500  # rows to learn from
held_out = 1000  # rows to predict
draws = 20  # of each system; the tuned peers take most of the time
seed = 8521
leave_out = []  # names of systems
workers = -1  # local processes; -1 is one for each core
cluster = None  # the address of a Dask scheduler, or None for the local cores

# %%
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from deltapi import (
    PartialInformationSelector,
    PartialWeightRegressor,
    compendium,
    experiments,
    knn_predict,
    systems,
)

compendium.use_style()
options = {"seed": seed, "workers": workers, "cluster": cluster}
names = [name for name in systems.STANDARD if "null" not in name and name not in leave_out]

# %% [markdown]
# ## The models
#
# The k-NN peer is scikit-learn's `KNeighborsRegressor` on standardised inputs, with the number of
# neighbours and their weighting tuned by cross-validation. It runs once on all candidates and once
# on those that deltapi selects. `knn_predict` is the paper's forecast, a local average.


# %%
def models():
    return {
        "deltapi": PartialWeightRegressor(),
        "k-NN, all": _peers.tuned_knn(),
        "k-NN, selected": make_pipeline(PartialInformationSelector(), _peers.tuned_knn()),
        "linear, all": LinearRegression(),
        "paper's selection": PartialWeightRegressor(method="paper"),
        "equal": PartialWeightRegressor(weights="equal"),
    }


def trial(system, seed):
    problem = systems.problem(system, n + held_out, seed=seed)
    X, y, mean = problem.X[n:], problem.y[n:].to_numpy(), problem.mean[n:]
    fitted = {name: model.fit(problem.X[:n], problem.y[:n]) for name, model in models().items()}
    forecasts = {name: model.predict(X) for name, model in fitted.items()}
    chosen = fitted["deltapi"].selection_
    for name, weights in {"average": chosen.weights, "average, equal": None}.items():
        known = problem.X[chosen.selected][:n], problem.y[:n]
        forecasts[name] = knn_predict(*known, X[chosen.selected], weights=weights)
    row = {name: np.mean((values - mean) ** 2) / y.var() for name, values in forecasts.items()}
    bounds = {
        "quantiles": fitted["deltapi"].predict_quantiles(X, [0.05, 0.95]).T,
        "ensemble": np.quantile(
            fitted["deltapi"].sample(X, 200), [0.05, 0.95], 1, method="weibull"
        ),
    }
    return row | {name: np.mean((low <= y) & (y <= high)) for name, (low, high) in bounds.items()}


runs = experiments.run(trial, {"system": names}, realisations=draws, **options)
means = runs.drop(columns="realisation").groupby("system", sort=False).mean()

# %% [markdown]
# ## Beside other models
#
# The excess error, as a percentage of the variance of $y$:

# %%
excess = 100 * means[["deltapi", "k-NN, all", "k-NN, selected", "linear, all", "paper's selection"]]
compendium.save_table("excess", excess, rtol=0.03)
ratio = excess.deltapi / excess["k-NN, all"]
excess.assign(**{"deltapi over k-NN, all": ratio}, best=excess.idxmin(axis=1)).round(2)

# %%
figure, ax = plt.subplots(figsize=(8, 4.2))
for name, marker in zip(excess, "os^dx", strict=True):
    ax.semilogx(excess[name], range(len(names)), marker, markersize=7, label=name)
ax.set_yticks(range(len(names)), names)
ax.invert_yaxis()
ax.grid(axis="y", alpha=0.3)
ax.set(xlabel="excess error, % of the variance of y", ylabel="system")
figure.legend(loc="outside right center")
compendium.save_figure("excess", figure)
plt.show()

# %% [markdown]
# Selection is the larger part of the gain: the same k-NN does far better on the selected inputs.
# The smooth fit does the rest, most of all where the mean is linear, as in AR9 and "spread".
#
# ## Partial against equal weights
#
# The excess error with partial weights over that with equal weights, on the same inputs and draws:
# below 1, partial weights help. Each figure is a geometric mean over the draws, and each bar two
# standard errors. With one input there is nothing to weigh.

# %%
pairs = {
    "default": runs.deltapi / runs.equal,
    "paper's average": runs.average / runs["average, equal"],
}
logs = np.log(pd.DataFrame(pairs)).groupby(runs.system, sort=False)
weights = np.exp(pd.concat([logs.mean(), logs.mean().mean().to_frame("all").T]))
compendium.save_table("weights", weights.rename_axis("system"), atol=0.02).round(2)

# %%
figure, ax = plt.subplots(figsize=(9, 3.6))
for shift, name, marker in zip([-0.12, 0.12], pairs, "os", strict=True):
    centre, margin = weights[name][names], np.exp(2 * logs.sem()[name])
    bars = [centre - centre / margin, centre * margin - centre]
    ax.errorbar(np.arange(len(names)) + shift, centre, bars, fmt=marker, label=name)
ax.axhline(1, color="C7", linewidth=1, zorder=0)
ax.set_xticks(range(len(names)), names)
ax.set(xlabel="system", ylabel="excess error, partial / equal")
figure.legend(loc="outside upper center", ncols=2)
compendium.save_figure("weights", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# **The weights buy little.** They help where the inputs differ much in importance, as in NLR, and
# elsewhere equal weights do about as well.
#
# ## Intervals
#
# The percentage of held-out values inside the 90% interval, from `predict_quantiles` and from an
# ensemble of 200 drawn by `sample`. NumPy's default quantile rule would give even a perfect
# ensemble of that size only 89%, so Weibull's is used.

# %%
coverage = 100 * means[["quantiles", "ensemble"]]
compendium.save_table("coverage", coverage, atol=0.5).round(1)

# %% [markdown]
# ## Units
#
# Give every column of NLR another unit and origin, and the target too. The forecast should stay.

# %%
problem = systems.problem("NLR", n + held_out, seed=seed)
rescaled = problem.X * np.geomspace(1e-4, 1e5, problem.X.shape[1]) + 273
plain = PartialWeightRegressor().fit(problem.X[:n], problem.y[:n]).predict(problem.X[n:])
other = PartialWeightRegressor().fit(rescaled[:n], 1000 * problem.y[:n]).predict(rescaled[n:])
moved = abs(other / 1000 - plain).max() / problem.y.std()
print(f"The largest change is {moved:.0e} standard deviations.")

# %% [markdown]
# ## Verdict
#
# "Averaged over the systems" can be read in two ways, so both are judged. A star marks a bound
# chosen here, for an aim that was set in words.

# %%
pooled = excess.deltapi.mean() / excess["k-NN, all"].mean()
targets = {
    "excess error over tuned k-NN's, mean of the ratios": (ratio.mean(), None, 0.5),
    "excess error over tuned k-NN's, ratio of the means": (pooled, None, 0.5),
    "lowest coverage of a 90% interval, %": (coverage.min(axis=None), 85, 95),
    "highest coverage of a 90% interval, %": (coverage.max(axis=None), 85, 95),
    "change with the units, in standard deviations*": (moved, None, 1e-6),
}
verdicts = _peers.verdicts(targets)
compendium.save_table("targets", verdicts, atol=1e-6, rtol=0.02, derived=["verdict"]).round(3)

# %% [markdown]
# ## Try next
#
# Set `n = 100`. Selection then misses inputs: does it still beat using all the candidates?
