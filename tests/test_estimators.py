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
