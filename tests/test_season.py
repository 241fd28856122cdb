"""The season is allowed for, reported, and used."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deltapi
from deltapi import PartialInformationSelector, PartialWeightRegressor, compendium

CLOCKS = [("D", 365.2425, "year"), ("MS", 12, "year"), ("D", 7, "week"), ("h", 24, "day")]


def cyclic(frequency="D", period=365.2425, n=2000):
    """y is a cycle, the driver and noise of 0.3. The bystander has the cycle too."""
    rng, index = np.random.default_rng(0), pd.date_range("1850", periods=n, freq=frequency)
    cycle, (a, b, c, noise) = 2 * np.sin(2 * np.pi * np.arange(n) / period), rng.normal(size=(4, n))
    X = pd.DataFrame({"driver": a, "bystander": cycle + 0.2 * b, "other": c}, index)
    return X, pd.Series(cycle + a + 0.3 * noise, index)


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y.to_numpy()) ** 2))


@pytest.mark.parametrize(("frequency", "period", "name"), CLOCKS)
def test_dates_give_the_cycle_to_every_call(frequency, period, name):
    X, y = cyclic(frequency, period)
    result, floor = deltapi.select(X, y), deltapi.noise_floor(X.driver, y)
    assert (result.selected, result.season, floor.season) == (["driver"], [name], [name])
    assert f"cycle of a {name}" in result.summary() and not floor.nonlinear
    assert floor.sigma == pytest.approx(0.3, rel=0.1)
    assert error(PartialWeightRegressor().fit(X[:1500], y[:1500]), X[1500:], y[1500:]) < 0.35


def test_a_period_serves_undated_rows_and_none_turns_it_off():
    X, y = (part.reset_index(drop=True) for part in cyclic(period=50))
    result = deltapi.select(X, y, season=50)
    assert (result.selected, result.season) == (["driver"], ["50 steps"])
    assert (
        error(PartialWeightRegressor(season=50).fit(X[:1510], y[:1510]), X[1510:], y[1510:]) < 0.35
    )
    X, y = cyclic()
    assert deltapi.select(X, y, season=None).season == []
    assert deltapi.noise_floor(X.driver, y, season=False).sigma > 1.2


def test_a_season_that_the_driver_carries_is_not_reported():
    X, y = cyclic()
    result = deltapi.select(X, X.bystander + 0.3 * X.other.to_numpy()[::-1])
    assert (result.selected, result.season) == (["bystander"], [])


def test_a_model_that_is_not_told_the_date_gets_the_stand_ins():
    X, y = cyclic()
    selector = PartialInformationSelector().fit(X, y)
    assert list(selector.get_feature_names_out()) == ["driver", "bystander"]
    assert (selector.selection_.selected, selector.stand_ins_) == (["driver"], ["bystander"])
    pipelines = [
        make_pipeline(PartialInformationSelector(), LinearRegression()),
        make_pipeline(StandardScaler(), PartialWeightRegressor()),
    ]
    for model in pipelines:
        assert error(model.fit(X[:1500], y[:1500]), X[1500:], y[1500:]) < 0.45
    model = PartialWeightRegressor().fit(X[:1500], y[:1500])
    with pytest.warns(UserWarning, match="season matters"):
        assert error(model, X[1500:].reset_index(drop=True), y[1500:]) < 0.45


def test_the_season_alone_gives_a_forecast():
    X, y = cyclic()
    model = PartialWeightRegressor().fit(X[["other"]], y - X.driver)
    assert not model.selection_.selected and error(model, X[["other"]], y - X.driver) < 0.33
    assert model.predict(X[["other"]][7:8])[0] == pytest.approx(model.predict(X[["other"]])[7])


@pytest.mark.parametrize("hours", [75, 120, 250])
def test_a_few_days_of_a_smooth_series_depend_on_their_past(hours):
    """Neither a cycle that has not yet recurred, nor a fit made for other inputs, may hide it."""
    warmth = compendium.observed("schwingbach", index_col=0, parse_dates=True).temperature
    starts = range(0, 20_000, 1_000)
    found = [deltapi.select(*deltapi.embed(warmth[at : at + hours], lags=3)) for at in starts]
    assert np.mean([bool(result.selected) for result in found]) >= 0.85


def test_so_does_a_day_and_a_half_that_was_interpolated():
    knots = np.random.default_rng(0).standard_normal((20, 14)).cumsum(axis=1)
    times = pd.date_range("2005", periods=79, freq="30min")
    series = [pd.Series(np.interp(np.arange(79) / 6, range(14), each), times) for each in knots]
    assert sum(bool(deltapi.select(*deltapi.embed(x, lags=6)).selected) for x in series) >= 19
