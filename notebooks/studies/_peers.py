"""The methods that the accuracy studies compare with, and the rule that judges a target."""

from contextlib import redirect_stdout, suppress

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import (
    SequentialFeatureSelector,
    mutual_info_classif,
    mutual_info_regression,
)
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deltapi._extras import require


def sequential(X, y):
    """scikit-learn's forward search around a k-NN model, while the 5-fold R² gains 0.01."""
    search = SequentialFeatureSelector(KNeighborsRegressor(10), tol=0.01)
    return list(X.columns[search.fit(StandardScaler().fit_transform(X), y).get_support()])


def foci(X, y):
    """Azadkia and Chatterjee's FOCI with its own stopping rule. It leaves scaling to the caller."""
    xicorpy = require("xicorpy", "peers")
    chosen = xicorpy.select_features_using_foci(y.to_numpy(), StandardScaler().fit_transform(X))
    return list(X.columns[chosen])


def cmiknn(X, y):
    """Add the input with the highest CMI while it beats every shuffle of tigramite's CMIknn test.

    That is p = 1/501, the nearest that 500 shuffles come to 0.01 shared among the candidates.
    """
    module = require("tigramite.independence_tests.cmiknn", "peers")
    # The automatic block length of tigramite 5.2.10 calls np.corrcoef(ddof=0), which NumPy dropped.
    test = module.CMIknn(sig_blocklength=len(y) // 20, workers=1)
    chosen = []

    def information(column):
        array = np.vstack([X[column], y, *(X[given] for given in chosen)])
        return test.get_dependence_measure(array, np.array([0, 1] + [2] * len(chosen)))

    while rest := [column for column in X if column not in chosen]:
        best = max(rest, key=information)
        given = X[chosen].to_numpy() if chosen else None
        _, p_value = test.run_test_raw(X[[best]].to_numpy(), y.to_numpy()[:, None], given)
        if p_value > 1.5 / test.sig_samples:
            break
        chosen.append(best)
    return chosen


def gamma_test(X, y, neighbours=10):
    """σ by the Gamma test (Stefánsson, Končar and Jones, 1997), on standardised inputs.

    Half the mean squared difference in y to the k-th neighbour is regressed on the mean squared
    distance to it. The intercept is the noise variance, and a negative one counts as 0.
    """
    x, y = StandardScaler().fit_transform(X), np.asarray(y)
    distance, row = NearestNeighbors(n_neighbors=neighbours).fit(x).kneighbors()
    halves = ((y[row] - y[:, None]) ** 2).mean(axis=0) / 2
    line = LinearRegression().fit((distance**2).mean(axis=0)[:, None], halves)
    return max(line.intercept_, 0) ** 0.5


def tuned_knn():
    """Standardised k-NN, with the number of neighbours and their weighting set by 5-fold CV."""
    grid = {"n_neighbors": [2, 4, 8, 16, 32, 64], "weights": ["uniform", "distance"]}
    search = GridSearchCV(KNeighborsRegressor(), grid, scoring="neg_mean_squared_error")
    return make_pipeline(StandardScaler(), search)


def verdicts(targets):
    """Judge {what: (measured, lowest allowed, highest allowed)}, where None is no bound."""
    table = pd.DataFrame(targets, ["measured", "low", "high"], dtype=float).T
    low, high = table.low.map("{:g}".format), table.high.map("{:g}".format)
    wanted = (low + " to " + high).mask(table.low.isna(), "≤ " + high)
    met = table.measured.between(table.low.fillna(-np.inf), table.high.fillna(np.inf))
    columns = {
        "target": wanted.mask(table.high.isna(), "≥ " + low),
        "measured": table.measured,
        "verdict": np.where(met, "met", "MISSED"),
    }
    return pd.DataFrame(columns).rename_axis("what")


def anomalies(series):
    """Less four harmonics of the year, and of the day where the rows are closer than that."""
    days = ((series.index - series.index[0]) / pd.Timedelta(days=1)).to_numpy()
    periods = [365.2425] if np.diff(days).min() >= 1 else [365.2425, 1]
    turns = np.vstack([np.exp(2j * np.pi * np.c_[:5] * days / period) for period in periods])
    waves, known = np.vstack([turns.real, turns.imag]).T, series.y.notna().to_numpy()
    return series - waves @ np.linalg.lstsq(waves[known], series[known], rcond=1e-6)[0]


def pcmci(X, y, raw=True):
    """tigramite's PCMCI with ParCorr: the candidates linked to y at 0.01 over their number.

    It takes series, so they are rebuilt from lag 0. The target's own past is always allowed for,
    but counts only where it is a candidate. Unless `raw`, it gets the `anomalies`.
    """
    frames = require("tigramite.data_processing", "peers")
    test = require("tigramite.independence_tests.parcorr", "peers").ParCorr()
    series = pd.DataFrame({"P": X["P[t]"], "T": X["T[t]"], "y": y})
    step = series.index.to_series().diff().min()
    series = series.asfreq("MS" if step.days > 27 else step)
    series = series if raw else anomalies(series)
    data = frames.DataFrame(series.fillna(1e9).to_numpy(), missing_flag=1e9)
    search = require("tigramite.pcmci", "peers").PCMCI(data, test)
    p = search.run_pcmci(tau_min=0, tau_max=4)["p_matrix"][:, 2]
    labels = {
        f"{name}[t-{lag}]" if lag else f"{name}[t]": p[i, lag]
        for i, name in enumerate(series)
        for lag in range(5)
    }
    return [label for label in X if labels[label] < 0.01 / X.shape[1]]


def boruta(X, y):
    """The confirmed inputs after 30 rounds of a forest of 50 trees of depth 5, at alpha = 0.01."""
    forest = RandomForestRegressor(max_depth=5, max_features=0.33)
    options = {"n_estimators": 50, "max_iter": 30, "alpha": 0.01, "random_state": 0}
    search = require("boruta", "peers").BorutaPy(forest, **options)
    return list(X.columns[search.fit(X.to_numpy(), y.to_numpy()).support_])


def dimensions(series, delay, most):
    """The embedding dimension by NeuroKit2, with its defaults but for the Theiler window."""
    estimate = require("neurokit2", "peers").complexity_dimension
    options = {"delay": delay, "dimension_max": most, "window": max(10, 2 * delay)}
    try:
        relative, shares = estimate(series, method="fnn", **options)
    except ValueError:  # Its rule fails where no neighbour is false in any dimension.
        relative, shares = 1, {"f3": np.zeros(most)}
    found = {"FNN": relative}
    for level in 0.01, 0.1:
        few = np.flatnonzero(shares["f3"] < level)
        found[f"FNN under {level:.0%}"] = few[0] + 1 if len(few) else 0
    return found | {"Cao": estimate(series, method="afnn", **options)[0]}


def _is_discrete(values):
    return values.ndim == 1 and values.dtype.kind not in "f"


def _coded(values):
    return pd.factorize(values)[0] if values.dtype.kind in "UO" else values


def information(y, x, z=None):
    """Each peer's estimate in nats, told which variables are discrete; NaN if it refuses them."""
    ennemi, measure = require("ennemi", "peers"), require("infomeasure", "peers")
    discrete = [_is_discrete(each) for each in (y, x, z) if each is not None]
    y, x = _coded(y), _coded(x)
    found = dict.fromkeys(["scikit-learn", "ennemi"], np.nan)
    if y.ndim == x.ndim == 1:
        if z is None:
            estimate = mutual_info_classif if discrete[0] else mutual_info_regression
            options = {"discrete_features": discrete[1], "random_state": 0}
            found["scikit-learn"] = estimate(x[:, None], y, **options).item()
        with suppress(ValueError):  # It has no estimate for two discrete ones given a continuous.
            kinds = {"discrete_y": discrete[0], "discrete_x": discrete[1]}
            found["ennemi"] = ennemi.estimate_mi(y, x, cond=z, max_threads=1, **kinds).item()
    approach = "discrete" if all(discrete) else "ksg"
    if approach == "ksg":  # It leaves scaling to the caller.
        y, x, z = (each if each is None else each / each.std(axis=0) for each in (y, x, z))
    given = {} if z is None else {"cond": z}
    return found | {"infomeasure": measure.mutual_information(y, x, approach=approach, **given)}


def granger(y, x, lags):
    """The p-value of statsmodels' F-test that so many lags of x add to those of y."""
    test = require("statsmodels.tsa.stattools", "peers").grangercausalitytests
    with redirect_stdout(None):
        return test(np.column_stack([y, x]), [lags])[lags][0]["ssr_ftest"][1]


def cmiknn_statistic(y, candidates, given):
    test = require("tigramite.independence_tests.cmiknn", "peers").CMIknn(workers=1)
    roles = np.repeat([0, 1, 2], [candidates.shape[1], 1, given.shape[1]])
    return test.get_dependence_measure(np.column_stack([candidates, y, given]).T, roles)


def regressors(lightgbm=True):
    """What a user would fit to all the candidates, untuned."""
    if lightgbm:
        boosting = require("lightgbm", "peers").LGBMRegressor(n_jobs=1, verbose=-1)
    else:
        boosting = GradientBoostingRegressor(random_state=0)
    forest = ExtraTreesRegressor(n_jobs=-1, random_state=0)
    return {"linear": LinearRegression(), "boosting": boosting, "extra trees": forest}


def heat_map(percentages, size, **labels):
    """A method in each column."""
    figure, ax = plt.subplots(figsize=size)
    ax.imshow(percentages, vmin=0, vmax=100, aspect="auto")
    for (row, column), value in np.ndenumerate(percentages):
        ax.text(column, row, f"{value:.0f}", ha="center", va="center", c="k" if value > 50 else "w")
    ax.set_xticks(range(percentages.shape[1]), percentages.columns)
    ax.set_yticks(range(len(percentages)), percentages.index)
    ax.set(xlabel="method", **labels)
    return figure
