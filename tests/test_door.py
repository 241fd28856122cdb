"""One table gives one answer or one clear error, whatever holds it and whatever is wrong in it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import deltapi
from deltapi import PartialInformationSelector, PartialWeightRegressor, compendium, embed

pytestmark = pytest.mark.filterwarnings("ignore:skipped", "ignore:dropped")
QUICK = settings(max_examples=4, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 10**6)


def table(n=300, seed=0):
    """y is sin(2a) + b, and noise of 0.3."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, 3)), columns=[*"abc"])
    return X, (np.sin(2 * X.a) + X.b + 0.3 * rng.standard_normal(n)).rename("y")


def masked(data):
    return np.ma.array(data.fillna(-999).to_numpy(), mask=data.isna().to_numpy())


NAMED = {
    "polars": lambda X, y: (pl.from_pandas(X), pl.from_pandas(y)),
    "lazy polars": lambda X, y: (pl.from_pandas(X).lazy(), pl.from_pandas(y)),
    "arrow": lambda X, y: (pa.Table.from_pandas(X), pa.chunked_array([pa.array(y)])),
    "arrow in pandas": lambda X, y: (X.astype("float64[pyarrow]"), y.astype("float64[pyarrow]")),
    "nullable": lambda X, y: (X.astype("Float64"), y.astype("Float64")),
    "objects": lambda X, y: (X.astype(object), y.astype(object)),
    "dataset": lambda X, y: (X.to_xarray(), y.to_xarray()),
    "data array": lambda X, y: (xr.DataArray(X), y.to_xarray()),
    "dict": lambda X, y: (X.to_dict("list"), y.tolist()),
    "records": lambda X, y: (X.to_records(index=False), y.to_numpy()),
}
CONTAINERS = NAMED | {
    "array": lambda X, y: (X.to_numpy(), y.to_numpy()),
    "masked": lambda X, y: (masked(X), masked(y)),
    "lists": lambda X, y: (X.to_numpy().tolist(), y.tolist()),
}


def answers(X, y):
    model = PartialWeightRegressor().fit(X, y)
    kept = PartialInformationSelector().fit(X, y).transform(X)
    return [
        *deltapi.select(X, y).weights,
        deltapi.noise_floor(X, y).sigma,
        *deltapi.delta_test(X, y).noise,
        deltapi.mutual_information(y, X),
        *deltapi.partial_weights(X, y, [1, 2, 3]),
        *deltapi.knn_predict(X, y, X),
        *model.predict(X),
        *np.array(kept, float).ravel(),
    ]


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
@QUICK
@given(SEEDS)
def test_every_container_gives_one_answer(wrap, seed):
    X, y = table(150, seed)
    X.iloc[seed % 150, 0] = y.iloc[seed % 149] = np.nan
    np.testing.assert_allclose(answers(*wrap(X, y)), answers(X, y), atol=1e-9)


@pytest.mark.parametrize("wrap", NAMED.values(), ids=NAMED)
def test_names_survive_and_reordered_columns_are_never_misread(wrap):
    X, y = table()
    given, turned = wrap(X, y), wrap(X[["c", "b", "a"]], y)[0]
    assert set(deltapi.select(*given).selected) == {"a", "b"}
    np.testing.assert_allclose(deltapi.knn_predict(*given, turned), deltapi.knn_predict(X, y, X))
    with pytest.raises(ValueError, match="order"):
        PartialWeightRegressor().fit(*given).predict(turned)


DAYS = pd.date_range("2001-03-01", periods=400)
INDEXES = {
    "arrow timestamps": DAYS.astype("timestamp[s][pyarrow]"),
    "arrow dates": pd.Index(DAYS.date, dtype="date32[pyarrow]"),
    "date objects": pd.Index(DAYS.date),
    "strings": DAYS.strftime("%Y-%m-%d"),
    "arrow strings": DAYS.strftime("%Y-%m-%d").astype(pd.ArrowDtype(pa.string())),
    "categories": pd.CategoricalIndex(DAYS),
    "categories of strings": pd.CategoricalIndex(DAYS.strftime("%Y%m%d")),
    "periods": DAYS.to_period(),
    "local": DAYS.tz_localize("Europe/Berlin"),
    "local midnights in UTC": DAYS.tz_localize("Europe/London").tz_convert("UTC"),
    "summer offsets": DAYS.tz_localize("Europe/Berlin").map(pd.Timestamp.isoformat),
    "unix seconds": pd.Index(DAYS.as_unit("s").asi8),
    "unix seconds as floats": pd.Index(DAYS.as_unit("s").asi8.astype(float)),
    "nullable integers": pd.Index(np.arange(400), dtype="Int64"),
    "unsigned": pd.Index(np.arange(400, dtype=np.uint16)),
    "arrow durations": (DAYS - DAYS[0]).astype("duration[s][pyarrow]"),
    "date, station": pd.MultiIndex.from_product([DAYS, [7]]),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@QUICK
@given(SEEDS)
def test_every_index_gives_true_lags_and_windows(index, seed):
    kept = np.flatnonzero(np.random.default_rng(seed).random(400) > 0.1)
    X, y = embed(pd.Series(np.arange(400.0), index).iloc[kept], lags=[1, 3])
    assert list(y) == [day for day in kept if day - 1 in kept and day - 3 in kept]
    np.testing.assert_array_equal(X, np.column_stack([y - 1, y - 3]))
    X, y = (part.set_axis(index).iloc[kept] for part in table(400))
    pairs = deltapi.delta_test(X, y, exclude=60).pairs[0, -1]
    assert pairs == (kept[:, None] - kept > 60).sum()


def stations(names=("north", "south")):
    """The value is the day, plus 1,000 at the second station. Day 5 is absent."""
    days = np.delete(np.arange(20), 5)
    frames = [
        pd.DataFrame({"date": DAYS[days], "site": name, "q": days + 1000.0 * i})
        for i, name in enumerate(names)
    ]
    return pd.concat(frames).sort_values("date", kind="stable", ignore_index=True)


LONG = {
    "date, station": lambda t: (t.set_index(["date", "site"]), None),
    "station, date": lambda t: (t.set_index(["site", "date"]), None),
    "text dates": lambda t: (t.astype({"date": str}).set_index(["date", "site"]), None),
    "named steps": lambda t: (t.assign(day=t.pop("date").dt.day).set_index(["day", "site"]), None),
    "a level as groups": lambda t: (t.set_index(["date", "site"]), "site"),
    "groups over two levels": lambda t: (t.assign(k=1).set_index(["date", "k"]), "site"),
    "columns": lambda t: (t, "site"),
    "text columns": lambda t: (t.astype({"date": str}), "site"),
    "polars": lambda t: (pl.from_pandas(t).cast({"date": pl.Date}), "site"),
    "xarray": lambda t: (t.set_index(["date", "site"]).to_xarray(), None),
}


@pytest.mark.parametrize("names", [("north", "south"), (1990, 1991), ("1990", "1991")])
@pytest.mark.parametrize("arrange", LONG.values(), ids=LONG)
def test_lags_stay_at_their_station(arrange, names):
    data, groups = arrange(stations(names))
    X, y = embed(data, target="q", lags=1, groups=groups)
    assert len(y) == 34 and (y - X["q[t-1]"] == 1).all()


def test_an_xarray_time_axis_is_the_clock_whichever_way_it_lies():
    values = stations().pivot(index="date", columns="site", values="q")
    for data in (
        xr.DataArray(values),
        xr.DataArray(values).T,
        xr.DataArray(values.north, name="north"),
    ):
        X, y = embed(data, target="north", lags={"north": 1})
        assert len(y) == 17 and (y - X["north[t-1]"] == 1).all()


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (DAYS[:20].strftime("%d/%m/%Y"), "neither numbers nor ISO dates"),
        (pd.MultiIndex.from_product([range(10), [4, 5]]), "which level"),
        (pd.MultiIndex.from_product([DAYS[:10], [0, 12]], names=["date", "hour"]), "which level"),
        (pd.Index(3600 * np.arange(20) + np.arange(20) % 3 + 10**9), "irregular"),
    ],
)
def test_an_index_that_is_no_clock_is_refused_or_named(index, cause):
    X, y = (part.set_axis(index) for part in table(20))
    with pytest.raises(ValueError, match=cause):
        embed(y, lags=1)
    with pytest.raises(ValueError, match=cause):
        deltapi.noise_floor(X, y, exclude=2)
    assert cause in deltapi.noise_floor(X, y).summary()


def dry_days(n=2000, seed=0, digits=12):
    rng = np.random.default_rng(seed)
    rain = (rng.random(n) < 0.2) * rng.gamma(2, 5, n)
    runoff = (rain > 0) * (5 + rain / 2 + rng.standard_normal(n))
    return pd.DataFrame({"rain": rain.round(digits)}), pd.Series(runoff.round(digits))


@pytest.mark.parametrize("digits", [1, 2, 12])
def test_dry_days_are_data(digits):
    X, y = dry_days(digits=digits)
    floor = deltapi.noise_floor(X, y)
    assert floor.rows == 2000 and floor.sigma == pytest.approx(0.2**0.5, rel=0.12)
    assert PartialWeightRegressor().fit(X, y).predict(X * 0)[0] == pytest.approx(0, abs=1e-9)


@QUICK
@given(SEEDS, st.integers(0, 2), st.integers(1, 10))
def test_coarse_rows_that_repeat_by_chance_are_kept(seed, digits, columns):
    rng = np.random.default_rng(seed)
    values = (rng.random((2000, columns + 1)) < 0.05) * rng.gamma(1, 5, (2000, columns + 1))
    values = values.round(digits)
    assert deltapi.select(values[:, 1:], values[:, 0], method="linear").rows == 2000


COPIES = {
    "appended": np.tile(np.arange(1000), 2),
    "each thrice": np.arange(1000).repeat(3),
    "overlapping": np.r_[:1000, 900:1000],
    "bootstrap": np.random.default_rng(0).integers(1000, size=1000),
}


@pytest.mark.parametrize("rows", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("fresh_index", [False, True])
@pytest.mark.parametrize("digits", [2, 12])
def test_copied_rows_do_not_pass_for_freedom_from_noise(rows, fresh_index, digits):
    X, y = (part.iloc[rows].round(digits) for part in table(1000))
    X, y = (X.to_numpy(), y.to_numpy()) if fresh_index else (X, y)
    floor = deltapi.noise_floor(X, y)
    assert floor.sigma == pytest.approx(0.3, rel=0.15) and "as copies" in floor.summary()
    assert deltapi.delta_test(X, y).noise[-1] > 0.2


def test_a_copy_of_a_dry_record_gives_that_record():
    X, y = dry_days()
    twice = deltapi.noise_floor(pd.concat([X, X]), pd.concat([y, y]))
    assert (twice.rows, twice.sigma) == (2000, deltapi.noise_floor(X, y).sigma)


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (np.arange(13.0), "filled in only 13 of 500"),
        (np.arange(200.0), "filled in only 200 of 500"),
        ([f"remark {i}" for i in range(13)], "text that differs"),
        ([f"remark {i}" for i in range(400)], "text that differs"),
        (["iced"] * 300, "constant"),
    ],
)
def test_a_sparse_column_costs_no_row(cells, why):
    X, y = table(500)
    wider = X.assign(extra=pd.Series(cells))
    for analyse in (deltapi.select, deltapi.noise_floor, deltapi.delta_test):
        result = analyse(wider, y)
        assert (result.rows, result.skipped) == (500, ["extra"]) and why in result.summary()
    lagged = deltapi.select(*embed(wider.assign(y=y), target="y", lags=[0, 1]))
    assert lagged.rows == 499 and set(lagged.selected) == {"a[t]", "b[t]"}
    assert lagged.skipped == ["extra[t]", "extra[t-1]"]


def test_a_sparse_column_that_is_asked_for_is_used():
    X, y = table(500)
    X.loc[100:, "b"] = np.nan
    assert deltapi.select(X, y, force="b").rows == 100
    assert deltapi.partial_information(y, X.b, given=X.a) > 0.4


def test_too_few_rows_names_the_column_and_a_remedy():
    X, y = table(100)
    X.loc[:47, "a"] = X.loc[54:, "b"] = np.nan
    with pytest.raises(ValueError, match="6 of 100.*'a' is missing in 48. Fill its gaps, or drop"):
        deltapi.select(X, y)


@pytest.mark.parametrize("cells", [[1e6], [1e20], [-1e300], [-9999] * 5, [1e3, -1e9, 1e20]])
def test_wild_cells_count_as_missing(cells):
    X, y = table(500)
    spoilt, gappy = X.copy(), X.copy()
    spoilt.loc[: len(cells) - 1, "a"], gappy.loc[: len(cells) - 1, "a"] = cells, np.nan
    with pytest.warns(UserWarning, match="far beyond all others.* in 'a' at row 0"):
        floor = deltapi.noise_floor(spoilt, y)
    assert floor.sigma == deltapi.noise_floor(gappy, y).sigma
    assert set(deltapi.select(spoilt, y).selected) == {"a", "b"}
    assert set(deltapi.select(X, y.mask(y.index == 3, 1e20)).selected) == {"a", "b"}


def test_a_long_tail_is_not_wild():
    X, y = table(5000)
    assert deltapi.noise_floor(np.exp(2 * X), np.exp(2 * y)).rows == 5000


@pytest.mark.parametrize("method", ["calibrated", "paper", "linear"])
def test_a_category_of_many_levels_is_chosen_only_if_it_matters(method):
    false = found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        codes, noise = rng.integers(50, size=500), rng.standard_normal(500)
        X = pd.DataFrame({"site": pd.Categorical(codes)})
        false += bool(deltapi.select(X, noise, method=method).selected)
        found += bool(
            deltapi.select(X, noise + 3 * rng.normal(size=50)[codes], method=method).selected
        )
    assert false <= 1 and found >= 8


def test_tied_rows_all_count_in_a_forecast():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=20_000)
    y = x + rng.standard_normal(20_000)
    forecast = PartialWeightRegressor().fit(x[:, None], y).predict([[0], [1]])
    np.testing.assert_allclose(forecast, [y[x == 0].mean(), y[x == 1].mean()], atol=1e-9)


ELAPSED = pd.to_timedelta(np.random.default_rng(0).permutation(300), "D")
INPUTS = {
    "dates": DAYS[0] + ELAPSED,
    "zoned dates": (DAYS[0] + ELAPSED).tz_localize("Asia/Tokyo"),
    "date objects": (DAYS[0] + ELAPSED).date,
    "periods": (DAYS[0] + ELAPSED).to_period("D"),
    "durations": ELAPSED,
    "ties": ELAPSED.days // 150,
    "text": (ELAPSED.days // 100).map({0: "1", 1: "2", 2: "more"}),
}


@pytest.mark.parametrize("cells", INPUTS.values(), ids=INPUTS)
@QUICK
@given(st.integers(0, 299), st.integers(1, 40))
def test_a_forecast_does_not_depend_on_its_batch(cells, start, size):
    X, y = pd.DataFrame({"when": cells}), ELAPSED.days + 10 * table()[1].to_numpy()
    model, batch = PartialWeightRegressor().fit(X, y), slice(start, start + size)
    for predict in (
        model.predict,
        model.predict_quantiles,
        lambda new: deltapi.knn_predict(X, y, new),
    ):
        np.testing.assert_allclose(predict(X[batch]), predict(X)[batch], rtol=1e-12)
    assert model.score(X, y) > 0.6


def test_numbers_are_refused_where_dates_were_fitted():
    model = PartialWeightRegressor().fit(pd.DataFrame({"when": INPUTS["dates"]}), ELAPSED.days)
    with pytest.raises(ValueError, match="'when' holds numbers, not dates"):
        model.predict(pd.DataFrame({"when": [2001]}))


@pytest.mark.parametrize("size", [1e-320, 1e-160, 1e160, 1.7e308])
def test_no_size_of_number_breaks_a_kernel(size):
    X, y = table()
    new = pd.DataFrame(size * np.array([[1, -1, 1], [0, 1, 0]]), columns=X.columns)
    model = PartialWeightRegressor().fit(X / 1000, y)
    assert np.isfinite(model.predict_quantiles(new)).all()
    assert np.isfinite(deltapi.knn_predict(X, y, new, weights=[size] * 3)).all()
    assert np.isfinite(answers(X / 4 * size, y)).all()
    assert model.predict(X[:0]).shape == deltapi.knn_predict(X, y, X[:0]).shape == (0,)


@pytest.mark.parametrize("analyse", [deltapi.noise_floor, deltapi.delta_test])
def test_a_window_longer_than_the_record_is_refused(analyse):
    with pytest.raises(ValueError, match="too few rows"):
        analyse(*table(), exclude=10**30)


def test_force_takes_numpy_integers():
    X, y = table()
    for force in (np.int64(2), np.array([2]), [np.uint8(2)]):
        assert deltapi.select(X.to_numpy(), y, force=force).selected[0] == 2


def test_dry_days_at_equal_mean_temperatures_are_not_copies():
    hourly = compendium.observed("schwingbach", index_col=0, parse_dates=True)
    warmth = hourly.temperature.resample("D").mean().to_numpy()
    for seed in range(10):
        rain = np.maximum(np.random.default_rng(seed).standard_normal(len(warmth)) - 0.5, 0)
        assert deltapi.noise_floor(warmth, rain).rows == len(rain)
