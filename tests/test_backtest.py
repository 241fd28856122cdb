"""A study's checks on itself: rivals, scores, long memory and the times beyond the record."""

import _wells
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from deltapi.study import backtest, diagnostics, response, scores
from deltapi.study.captions import NEIGHBOURS
from deltapi.study.record import prepare_record
from deltapi.study.timing import extended, step_of


def series(n=900, frequency="D"):
    """y is the square of the last x, and noise of 0.3."""
    x, noise = np.random.default_rng(0).standard_normal((2, n))
    index = pd.date_range("1950", periods=n, freq=frequency, name="date")
    return pd.DataFrame({"x": x, "y": np.roll(x, 1) ** 2 + 0.3 * noise}, index)


def test_scores_are_those_of_their_formulas():
    observed = np.random.default_rng(0).standard_normal(20_000) + 5
    forecast = pd.DataFrame({"observed": observed, "mean": 5.0, "double": 2 * observed})
    forecast[scores.BOUNDS] = 5 - 1.645, 5 + 1.645
    table = scores.score(forecast, np.tile(norm.ppf(scores.LEVELS, 5), (20_000, 1)))
    assert table.CRPS["mean"] == pytest.approx(np.pi**-0.5, rel=0.02)
    assert table.NSE.tolist() == pytest.approx([0, -25], abs=0.3)
    assert table.KGE.tolist() == pytest.approx([1 - 2**0.5] * 2, abs=0.001)
    assert scores.coverage(forecast) == pytest.approx(0.9, abs=0.01)


def test_no_forecast_has_seen_its_own_stretch_or_a_later_one():
    table = series()
    before = backtest.run(prepare_record(table, "y", lags_by_column={"x": 2, "y": 0}))
    table.loc[before.origins.columns[1] :, "y"] += 100
    after = backtest.run(prepare_record(table, "y", lags_by_column={"x": 2, "y": 0}))
    moved = (after.forecast - before.forecast).drop(
        columns=["observed", "persistence"]
    ).abs() > 1e-9
    assert not moved[:120].any(axis=None) and moved[120:].any().all()


def test_climatology_knows_the_month_and_the_group():
    table = series(600, "MS")
    table["y"] = 3 * (table.index.month % 3) + 0.3 * table.x
    table = pd.concat([table.assign(site="a"), table.assign(site="b", y=table.y + 9)]).sort_index()
    test = backtest.run(prepare_record(table, "y", lags=1, group="site"))
    assert test.scores.RMSE["climatology"] == pytest.approx(0.3, rel=0.1)
    assert test.forecast.observed.equals(test.record.y[test.record.held])


def test_the_outlook_uses_the_last_inputs_and_its_shape_is_the_law_s():
    table = series()
    table.iloc[-1, 0] = 1.5
    test = backtest.run(prepare_record(table, "y", lags=2))
    ((time, row),) = backtest.outlook([test]).iterrows()
    assert time == table.index[-1] + pd.Timedelta(days=1)
    assert row["5%"] < row[NEIGHBOURS] == pytest.approx(2.25, abs=0.2) and row["95%"] < 3
    effect = diagnostics.shapes(test)["x[t-1]"].loc[-2:2]
    np.testing.assert_allclose(effect, effect.index**2 - 1, atol=0.3)
    assert diagnostics.by_regime(test).empty
    same_day = backtest.run(prepare_record(table.assign(y=table.x + table.y), "y", lags=[0, 1]))
    assert backtest.outlook([same_day]).empty


def test_uneven_noise_gets_a_floor_for_each_regime():
    table = series(4000)
    table["y"] = np.exp(table.x.shift()) * (1 + np.random.default_rng(1).normal(0, 0.1, 4000))
    regimes = diagnostics.by_regime(backtest.run(prepare_record(table, "y", lags=1)))
    assert regimes.floor.tolist() == pytest.approx([0.058, 0.2, 0.73], rel=0.25)


@pytest.mark.parametrize(
    ("frequency", "words"),
    [
        ("D", "3 days"),
        ("B", "3 days"),
        ("W", "3 weeks"),
        ("30min", "90 minutes"),
        ("ME", "3 months"),
        ("QS", "9 months"),
        ("YS", "3 years"),
        ("SMS", "45 days"),
    ],
)
def test_any_clock_goes_on_and_has_words(frequency, words):
    table = series(103, frequency)
    known = table[:100].drop(table.index[97])
    assert list(extended(known, 3).index[-3:]) == list(table.index[-3:])
    assert step_of(known.index).times(3) == words


def test_averages_are_offered_only_where_the_target_remembers():
    def longest(table, target, **options):
        return max(
            c.half_life for c in prepare_record(table, target, **options).candidates.values()
        )

    well = _wells.well(0)[0]
    assert longest(well, "head") >= 64 and longest(well, "head", lags=3) == 0
    assert longest(well, "head", averages=[]) == 0 == longest(series(), "y")


def test_a_sparse_target_s_last_reading_is_an_input_unless_it_is_turned_off():
    well = _wells.well(0)[0]
    record = prepare_record(well, "head")
    last = well["head"].dropna().shift()[record.y.index]
    np.testing.assert_array_equal(record.X["head (last reading)[t-1]"], last)
    np.testing.assert_array_equal(record.persistence, last)
    record = prepare_record(well, "head", lags_by_column={"head": 0})
    assert {each.column for each in record.candidates.values()} == {"rain", "evaporation"}


def test_wells_are_forecast_near_their_noise_and_their_response_is_timed():
    ratios, times = [], []
    for seed in range(4):
        well, truth = _wells.well(seed)
        test = backtest.run(prepare_record(well, "head", lags_by_column={"head": 0}))
        noise = (well["head"] - truth.mean_head)[test.forecast.index]
        ratios.append(test.scores.RMSE[NEIGHBOURS] / np.mean(noise**2) ** 0.5)
        times.append(response.response_times(test.record, test.inputs).half["rain"] / truth.half)
    assert np.mean(ratios) < 1.25 and times == pytest.approx([1] * 4, rel=0.3)


def test_the_rows_that_an_average_needs_to_start_are_not_called_missing():
    rows = prepare_record(series(), "y", lags=1, averages=[20]).rows.iloc[:, 0]
    assert rows.filter(like="before the start").item() in (40, 41)
    assert not rows.filter(like="missing").any()
