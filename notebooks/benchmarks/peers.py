# %% [markdown]
# # How much faster than the peers?
#
# Each job is timed beside a peer in this one run, on the same data and with every core offered to
# both. A time is the median of up to five calls after a warm-up, or one call where that takes
# seconds. Compile time is left out here and measured in `interfaces`.
#
# This notebook needs the peers: open it with `make lab-peers`.

# %% tags=["parameters"]
size = 1.0  # multiplies the rows of the long jobs
seed = 11
records = []  # more CSV files to time `select` on, each with a column Q

# %%
import runpy
from functools import partial
from pathlib import Path

import ennemi
import lightgbm
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _timing import machine, seconds, table
from scipy.spatial import cKDTree
from sklearn.feature_selection import mutual_info_regression
from tigramite import data_processing
from tigramite.independence_tests.cmiknn import CMIknn
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import deltapi
from deltapi import compendium, systems

compendium.use_style()
times = {}
print(machine("scipy", "scikit-learn", "tigramite", "ennemi", "lightgbm"))


def tar2(n, lags):
    X, y = deltapi.embed(systems.tar2(int(n) + lags, seed=seed), lags=lags)
    return X.to_numpy(), y.to_numpy()


# %% [markdown]
# ## The δ-test
#
# scipy's tree counts the pairs within 50 radii in the max norm. That gives only the denominators
# of eq. 3, and only for the full set of inputs, and it has no option for more cores. `delta_test`
# gives the numerators too, for every ε and every d, with error bars.

# %%
X, y = tar2(20_000 * size, lags=4)
points, radii = X / X.std(axis=0), np.geomspace(0.01, 8, 50)
tree = cKDTree(points)
scipy_time = seconds(lambda: tree.count_neighbors(tree, radii, p=np.inf))
for name, exact, target in ("exact", True, 10), ("default", False, 20):
    ours = seconds(lambda exact=exact: deltapi.delta_test(X, y, exact=exact))
    times[f"δ-test, {name}"] = len(y), "cKDTree.count_neighbors", ours, scipy_time, target

# %% [markdown]
# ## The paper's selection
#
# The peer is the same search in plain vectorised NumPy, the one that the tests check the kernel
# against. It shares marginal densities between candidates as we do, and it skips the weights.

# %%
naive = runpy.run_path(str(compendium.DATA.parent / "tests" / "naive.py"))
X, y = tar2(500, lags=15)
assert deltapi.select(X, y, method="paper").selected == list(naive["select_paper"](X, y))
ours = seconds(lambda: deltapi.select(X, y, method="paper"), repeats=21)
times["select, paper"] = 500, "plain NumPy", ours, seconds(lambda: naive["select_paper"](X, y)), 20

# %% [markdown]
# ## The default selection
#
# Our whole search over 15 lags is set against a small part of what a search would cost with a peer:
# one CMIknn test with its defaults, and one ennemi pass over 13 candidates given two.

# %%
ours = seconds(lambda: deltapi.select(X, y), repeats=21)
theirs = seconds(lambda: CMIknn().run_test_raw(X[:, [2]], y[:, None], X[:, :2]))
times["select, short"] = 500, "one CMIknn test", ours, theirs, 50

X, y = tar2(50_000 * size, lags=15)
ours = seconds(lambda: deltapi.select(X, y))
theirs = seconds(lambda: ennemi.estimate_mi(y, X[:, 2:], cond=X[:, :2]))
times["select, long"] = len(y), "one ennemi pass", ours, theirs, 4

# %% [markdown]
# ## Selection on real records
#
# To rank inputs, a user might fit LightGBM once and read its importances, which prove nothing. The
# target is at most three times that time. PCMCI with partial correlations does test, but only for
# straight lines; here it is given just the links into the target. Each record offers 12 lags of
# every column. The last table has 40 true inputs among 60.


# %%
def pcmci(series):
    data = data_processing.DataFrame(series.asfreq("D").fillna(1e9).to_numpy(), missing_flag=1e9)
    links = {j: {} for j in range(series.shape[1])}
    lagged = {(j, -lag): "-?>" for j in links for lag in range(1, 13)}
    links[series.columns.get_loc("Q")] = lagged
    return PCMCI(data, ParCorr()).run_pcmci(link_assumptions=links, tau_min=1, tau_max=12)


def beside_boosting(name, X, y):
    ours = seconds(lambda: deltapi.select(X, y))
    theirs = seconds(lambda: lightgbm.LGBMRegressor(verbose=-1).fit(np.asarray(X), y))
    times[f"select, {name}"] = len(y), "one LightGBM fit", ours, theirs, 1 / 3
    return ours


observed = [compendium.DATA / "observed" / f"{name}.csv" for name in ("fulda", "hymod")]
for file in [*observed, *np.atleast_1d(records)]:
    series, name = deltapi.read_table(file), Path(file).stem
    X, y = deltapi.embed(series, target="Q", lags=12)
    ours = beside_boosting(name, X, y)
    times[f"select, {name}, PCMCI"] = len(y), "PCMCI", ours, seconds(partial(pcmci, series)), 1
X, noise = np.hsplit(np.random.default_rng(seed).standard_normal((2000, 61)), [60])
ours = beside_boosting("40 of 60", X, X[:, :40].sum(axis=1) + noise[:, 0])

# %% [markdown]
# ## The noise floor
#
# The Gamma test needs one query for ten neighbours. `noise_floor` also gives an interval, a curve
# against n and a test of nonlinearity.


# %%
def gamma_test(X, y):
    points = X / X.std(axis=0)
    distance, row = cKDTree(points).query(points, 11, workers=-1)
    halves = ((y[row[:, 1:]] - y[:, None]) ** 2).mean(axis=0) / 2
    return np.polyfit((distance[:, 1:] ** 2).mean(axis=0), halves, 1)[1] ** 0.5


X, y = table(int(100_000 * size), 4, seed)
ours, theirs = seconds(lambda: deltapi.noise_floor(X, y)), seconds(lambda: gamma_test(X, y))
times["noise floor"] = len(y), "Gamma test on cKDTree", ours, theirs, 1

# %% [markdown]
# ## Information
#
# All three use Kraskov's estimate. On so long a table ours takes its mean over a sample of rows.

# %%
ours = seconds(lambda: deltapi.mutual_information(y, X[:, 0]))
theirs = seconds(lambda: mutual_info_regression(X[:, :1], y, n_jobs=-1))
times["information"] = len(y), "mutual_info_regression", ours, theirs, 4
ours = seconds(lambda: deltapi.partial_information(y, X[:, 0], given=X[:, 1:3]))
theirs = seconds(lambda: ennemi.estimate_mi(y, X[:, 0], cond=X[:, 1:3]))
times["information, given two"] = len(y), "ennemi", ours, theirs, 4

# %% [markdown]
# ## Ratios

# %%
columns = ["rows", "peer", "deltapi (s)", "peer (s)", "target"]
result = pd.DataFrame.from_dict(times, orient="index", columns=columns).rename_axis("job")
result["ratio"] = result["peer (s)"] / result["deltapi (s)"]
result["verdict"] = np.where(result.ratio >= result.target, "met", "MISSED")
compendium.save_table("ratios", result.round(3))

# %%
figure, ax = plt.subplots(figsize=(7.5, 7.5))
labels = [f"{job}\nbeside {peer}" for job, peer in result.peer.items()]
ax.barh(labels, result.ratio, height=0.6, label="measured")
for place, (ratio, target) in enumerate(zip(result.ratio, result.target, strict=True)):
    ax.text(1.15 * max(ratio, target), place, f"{ratio:.3g}×", va="center")
ax.plot(result.target, labels, "|", color="black", markersize=22, mew=2, label="target")
ax.set(xscale="log", xlim=(0.1, 3 * result.ratio.max()), xlabel="times faster", ylabel="job")
ax.invert_yaxis()
figure.legend(loc="outside upper right", ncols=2)
compendium.save_figure("ratios", figure)
plt.show()
