"""Lags follow the clock."""

import numpy as np
import pandas as pd
import pytest

from deltapi import embed

FREQUENCIES = ["D", "h", "10min", "W", "B", "MS", "ME", "BME", "SMS", "SME", "QS", "YE", "28D"]
CLOCKS = [
    *(pd.date_range("2001-01-01", periods=20, freq=freq) for freq in FREQUENCIES),
    *(pd.date_range("2001-03-24 20:00", periods=20, freq=f, tz="Europe/Berlin") for f in "Dh"),
    pd.date_range("2001-01-01", periods=20, freq="MS") + pd.Timedelta(days=14),
    pd.period_range("2001-01", periods=20, freq="M"),
    pd.timedelta_range(0, periods=20, freq="s"),
    pd.date_range("2001-01-01", periods=20).strftime("%Y-%m-%d"),
    pd.Index(1900 + 10 * np.arange(20)),
    pd.Index(np.round(1950 + np.arange(20) / 12, 3)),
]


def test_labels_and_values():
    data = pd.DataFrame({"rain": np.arange(6.0), "flow": 10 * np.arange(6.0)})
    X, y = embed(data, target="flow", lags={"rain": [0, 2], "flow": 1})
    assert X.loc[2].to_dict() == {"rain[t]": 2, "rain[t-2]": 0, "flow[t-1]": 10}
    assert list(y) == [20, 30, 40, 50]
    assert list(embed(data, target="flow", lags=[0, 1])[0]) == ["rain[t]", "rain[t-1]", "flow[t-1]"]


@pytest.mark.parametrize("clock", CLOCKS, ids=lambda clock: f"{clock[0]}_{clock[1]}")
def test_lags_never_bridge_a_gap(clock):
    series = pd.Series(np.arange(20.0), clock)
    for gappy in (series.where(series != 10), series[series != 10]):
        X, y = embed(gappy, lags=2)
        assert len(y) == 15
        np.testing.assert_array_equal(X, np.column_stack([y - 1, y - 2]))


def test_a_date_column_is_the_clock():
    data = pd.DataFrame({"day": CLOCKS[0], "q": np.arange(20.0)}).drop(10).reset_index(drop=True)
    assert len(embed(data, lags=2)[1]) == 15


def test_a_lag_may_step_over_a_gap_to_the_right_time():
    X, y = embed(pd.Series(np.arange(20.0)).drop(10), lags=[3])
    assert len(y) == 15 and (y - X["x[t-3]"] == 3).all()


@pytest.mark.parametrize("interleaved", [False, True])
def test_no_row_spans_two_records(interleaved):
    data = pd.DataFrame({"site": np.arange(500) // 5, "x": np.arange(500.0)})
    if interleaved:
        data = data.set_axis(CLOCKS[0][np.arange(500) % 5]).sort_index(kind="stable")
    for X, y in (embed(data, lags=1, groups="site"), embed(data.x, lags=1, groups=list(data.site))):
        assert len(y) == 400 and (y - X["x[t-1]"] == 1).all() and (y % 5 != 0).all()


@pytest.mark.parametrize(
    ("tenth", "cause"),
    [
        ("2001-01-09", "duplicate times: 2001-01-09"),
        ("2001-01-03", "out of order: 2001-01-03"),
        ("2001-01-10 07:00", "irregular: 2001-01-10 07:00"),
        (None, "time of row 9"),
    ],
)
def test_a_broken_clock_is_named(tenth, cause):
    times = [*CLOCKS[0][:9], pd.Timestamp(tenth), *CLOCKS[0][10:]]
    with pytest.raises(ValueError, match=cause):
        embed(pd.Series(np.arange(20.0), pd.DatetimeIndex(times)), lags=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lags": 1}, "name the target"),
        ({"target": "A", "lags": 1}, "no column 'A'"),
        ({"target": "a", "lags": [-1]}, "whole numbers"),
        ({"target": "a", "lags": {"a": 0}}, "cannot explain itself"),
        ({"target": "a", "lags": 10**9}, "too many lags"),
        ({"target": "a", "lags": 1000}, "too few rows"),
        ({"target": "a", "averages": 8}, "list of half-lives"),
        ({"target": "a", "averages": [0]}, "list of half-lives"),
        ({"target": "a", "lags": 1, "groups": [1, 2]}, "length 2"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        embed(pd.DataFrame({"a": range(9), "b": range(9)}), **options)


def test_an_average_weighs_each_value_by_its_age():
    rng, days = np.random.default_rng(0), pd.date_range("2001", periods=300)
    table = pd.DataFrame(rng.random((300, 2)), days, ["rain", "Q"]).drop(days[[100, 101]])
    table.loc["2001-06-01", "rain"] = np.nan
    X, _ = embed(table, target="Q", averages={"rain": [16]})
    wanted = table.rain.ewm(halflife="16D", times=table.index).mean().shift(freq="D")
    np.testing.assert_allclose(X["rain[t-1~16]"], wanted[X.index])
    assert 28 <= (X.index[0] - days[0]).days <= 33


def test_an_average_ends_at_its_column_s_shortest_lag_and_never_crosses_a_join():
    table = pd.DataFrame({"x": np.repeat([0.0, 7.0], 100), "y": np.arange(200.0)})
    X, y = embed(table, target="y", lags={"x": [0, 3]}, averages=[2], groups=table.x)
    assert list(X) == ["x[t]", "x[t-3]", "x[t~2]", "y[t-1~2]"]
    np.testing.assert_allclose(X["x[t~2]"], X["x[t]"])
    assert (y - X["y[t-1~2]"]).between(1, 3.42).all() and 188 <= len(y) <= 194
