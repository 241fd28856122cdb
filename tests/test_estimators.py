import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from deltapi import PartialInformationSelector, PartialWeightRegressor, systems


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([PartialInformationSelector(), PartialWeightRegressor()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search_keep_the_names():
    X, y = systems.nlr()
    selector = PartialInformationSelector().set_output(transform="pandas")
    grid = {"partialinformationselector__max_inputs": [1, None]}
    search = GridSearchCV(make_pipeline(selector, PartialWeightRegressor()), grid, cv=3).fit(X, y)
    assert list(search.best_estimator_[0].get_feature_names_out()) == ["x1", "x2", "x3"]
    assert search.best_estimator_[1].selection_.selected[0] == "x3"


@pytest.mark.parametrize("name", ["TAR2", "Friedman", "spread"])
def test_forecasts_beat_plain_neighbours_and_their_intervals_cover(name):
    case = systems.problem(name, 2500, seed=7)
    X, y, new = case.X[:500], case.y[:500], case.X[500:]
    model = PartialWeightRegressor().fit(X, y)
    plain = make_pipeline(StandardScaler(), KNeighborsRegressor(10)).fit(X, y)
    ours, theirs = (np.mean((m.predict(new) - case.mean[500:]) ** 2) for m in (model, plain))
    assert ours < theirs / 2
    low, median, high = model.predict_quantiles(new).T
    assert 0.85 < case.y[500:].between(low, high).mean() < 0.95
    draws = model.sample(new, 200)
    assert np.mean(draws < median[:, None]) == pytest.approx(0.5, abs=0.03)
    np.testing.assert_array_equal(draws, model.sample(new, 200))


def test_forecasts_do_not_depend_on_units():
    X, y = systems.nlr()
    other = X * [1e6, 1e-6, -3, 1, 1, 1, 1] + 273
    plain = PartialWeightRegressor().fit(X[:400], y[:400]).predict_quantiles(X[400:])
    scaled = (
        PartialWeightRegressor().fit(other[:400], 1e-9 * y[:400]).predict_quantiles(other[400:])
    )
    np.testing.assert_allclose(scaled * 1e9, plain, atol=1e-3)


def test_rain_is_never_forecast_below_zero():
    x, noise = np.random.default_rng(0).standard_normal((2, 600))
    model = PartialWeightRegressor().fit(x[:, None], np.maximum(x + noise / 2, 0))
    assert model.sample(np.linspace(-5, 5, 50)[:, None]).min() > -1e-12


def test_categories_gaps_and_unseen_labels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"soil": rng.choice(["a", "b", "c"], 300), "other": rng.random(300)})
    y = X.soil.map({"a": 0, "b": 5, "c": 1}) + 0.3 * rng.standard_normal(300)
    new = pd.DataFrame({"soil": ["a", "b", "c", None, "new"], "other": np.nan})
    forecast = PartialWeightRegressor().fit(X, y).predict(new)
    np.testing.assert_allclose(forecast[:4], [0, 5, 1, np.nan], atol=0.2)
    assert 0 < forecast[4] < 5


def test_with_no_input_the_forecast_is_the_targets_distribution():
    case = systems.problem("white null")
    model = PartialWeightRegressor().fit(case.X, case.y)
    np.testing.assert_allclose(model.predict(case.X[:3]), case.y.mean())
    expected = np.quantile(case.y, [0.05, 0.5, 0.95], method="weibull")
    np.testing.assert_allclose(model.predict_quantiles(case.X[:1])[0], expected)


def flashy_river(n=4000, seed=0):
    """Rain, yesterday's flow and today's, whose mean is known and whose noise multiplies it."""
    rng = np.random.default_rng(seed)
    rain, before = (rng.random(n) < 0.3) * rng.gamma(0.7, 12, n), rng.lognormal(0, 1.2, n)
    mean = 0.8 * before + 0.1 * rain * before**0.5
    return np.c_[rain, before], mean * rng.lognormal(-0.02, 0.2, n), mean


def test_floods_are_forecast_and_their_intervals_widen():
    X, y, mean = flashy_river(8000)
    model, new = PartialWeightRegressor().fit(X[:2000], y[:2000]), slice(2000, None)
    forecast = model.predict(X[new])
    assert np.mean((forecast - mean[new]) ** 2) < 0.15 * np.mean((y - mean)[new] ** 2)
    low, high = model.predict_quantiles(X[new], [0.05, 0.95]).T
    assert ((low <= y[new]) & (y[new] <= high))[
        forecast > np.quantile(forecast, 0.95)
    ].mean() > 0.85


@pytest.mark.parametrize("amount", [lambda rng: 1, lambda rng: rng.gamma(0.7, 1 / 0.7, 6000)])
def test_a_mostly_zero_target_gets_its_mean_and_zero_lies_in_its_intervals(amount):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6000, 2))
    chance = 1 / (1 + np.exp(2 - 1.5 * X[:, 0]))
    y = 0.37 * (rng.random(6000) < chance) * amount(rng)
    model = PartialWeightRegressor().fit(X[:3000], y[:3000])
    assert np.mean((model.predict(X[3000:]) - 0.37 * chance[3000:]) ** 2) < 0.03 * y.var()
    low, high = model.predict_quantiles(X[3000:], [0.05, 0.95]).T
    assert np.mean((low <= y[3000:]) & (y[3000:] <= high)) > 0.88


def test_a_trend_goes_on_but_a_curve_does_not_run_away():
    x, noise = np.random.default_rng(0).standard_normal((2, 1000))
    line = PartialWeightRegressor().fit(x[:, None], 2 * x + noise / 10)
    assert line.predict([[30]])[0] == pytest.approx(60, rel=0.02)
    y = np.cos(x / 2) + noise / 100
    assert abs(PartialWeightRegressor().fit(x[:, None], y).predict([[30]])[0]) < 2


def test_on_a_line_the_neighbours_stand_back_and_on_a_smooth_season_the_high_harmonics():
    excess, days = [], pd.date_range("2000", periods=2000)
    season = np.sin(2 * np.pi * np.arange(2000) / 365.25)
    for seed in range(6):
        x, noise = np.random.default_rng(seed).standard_normal((2, 2000))
        X, mean = pd.DataFrame({"x": x}, days), x + season
        model = PartialWeightRegressor().fit(X[:1000], (mean + noise)[:1000])
        excess.append(np.mean((model.predict(X[1000:]) - mean[1000:]) ** 2))
    assert np.mean(excess) < 0.012  # Least squares on the true terms leaves 0.004.
