"""Selection. The studies in notebooks/studies measure the rates; these tests hold the kinds."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import deltapi
from deltapi import systems
from deltapi._data.prepare import prepare
from deltapi._methods import search
from deltapi._methods.basis import Basis


def hits(make, seeds=range(100, 105), **options):
    """In how many realisations exactly the true set comes back."""
    found = 0
    for seed in seeds:
        X, y, truth = make(np.random.default_rng(seed))
        found += set(deltapi.select(X, y, **options).selected) == set(truth)
    return found


@pytest.mark.parametrize("name", systems.STANDARD + systems.WIDER)
def test_each_system(name):
    def make(rng):
        case = systems.problem(name, seed=int(rng.integers(10**9)))
        return case.X, case.y, case.inputs

    assert hits(make) >= 4


def sorted_by(column):
    def make(rng):
        X = rng.standard_normal((500, 5))
        y = np.sin(X[:, 0]) + X[:, 1] + 0.5 * rng.standard_normal(500)
        order = np.argsort(y if column is None else X[:, column])
        return X[order], y[order], [0, 1]

    return make


def near_twins(rng):
    X = rng.standard_normal((500, 1)) + 0.1 * rng.standard_normal((500, 8))
    return X, X[:, 2] - X[:, 5] + 0.1 * rng.standard_normal(500), [2, 5]


def walk_on_its_lags(rng):
    return *deltapi.embed(rng.standard_normal(500).cumsum(), lags=8), ["x[t-1]"]


def walk_that_drives(rng):
    X = rng.standard_normal((500, 6)).cumsum(axis=0)
    return X, X[:, 3] + rng.standard_normal(500), [3]


def steep_trends(rng):
    values = np.arange(500)[:, None] * rng.uniform(1, 2, 8) + rng.standard_normal((500, 8))
    return values[:, 1:], values[:, 0], []


def running_totals(rng):
    values = rng.random((500, 8)).cumsum(axis=0)
    return values[:, 1:], values[:, 0], []


def long_walks(rng):
    values = rng.standard_normal((8000, 5)).cumsum(axis=0)
    return values[:, 1:], values[:, 0], []


def copied_rows(rng):
    X = rng.standard_normal((200, 8))
    return X.repeat(4, axis=0), (X[:, 0] + rng.standard_normal(200)).repeat(4), [0]


def smooth_sum(rng):
    X = gaussian_filter1d(rng.standard_normal((1000, 6)), 8, axis=0)
    return X, X[:, 0] + X[:, 2] + 0.02 * rng.standard_normal(1000), [0, 2]


def walk_six_steps_ahead(rng):
    return *deltapi.embed(rng.standard_normal(2000).cumsum(), lags=range(6, 12)), ["x[t-6]"]


def own_past_as_an_array_with_gaps(rng):
    walk = np.where(rng.random(400) < 0.05, np.nan, rng.standard_normal(400).cumsum())
    X, y = deltapi.embed(walk, lags=4)
    return X.set_axis(range(4), axis=1), y.rename(None), [0]


def rare_events(rng):
    return rng.random((500, 30)) < 0.03, rng.random(500) < 0.05, []


@pytest.mark.parametrize(
    "make",
    [
        *(sorted_by(0), sorted_by(None), near_twins, walk_on_its_lags, walk_that_drives),
        *(steep_trends, running_totals, long_walks, copied_rows, rare_events),
        *(smooth_sum, walk_six_steps_ahead, own_past_as_an_array_with_gaps),
    ],
)
def test_tables_that_mislead_plain_tests(make):
    assert hits(make) >= 4


def test_alpha_is_the_rate_of_false_inputs():
    def make(rng):
        return rng.standard_normal((200, 10)), rng.standard_normal(200), []

    assert 8 <= 300 - hits(make, range(300), alpha=0.1) <= 38  # 38: the 95th percentile at 0.1


@pytest.mark.parametrize("n", [10, 12, 16, 25])
@pytest.mark.parametrize("law", ["standard_normal", "lognormal"])
def test_a_few_rows_of_noise_select_nothing(n, law):
    def make(rng):
        values = getattr(rng, law)(size=(n, 9))
        return values[:, 1:], values[:, 0], []

    assert hits(make, range(100)) >= 97


@pytest.mark.filterwarnings("ignore:skipped", "ignore:dropped")
@pytest.mark.parametrize("n", [200, 2000])
def test_columns_of_nearly_all_zeros_select_nothing(n):
    def make(rng):
        values = ((rng.random((n, 9)) < 0.05) * rng.gamma(1, 5, (n, 9))).round()
        return values[:, 1:], values[:, 0], []

    assert hits(make, range(100)) >= 97


def test_gains_are_shares_of_the_variance_and_the_summary_leads_with_the_largest():
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((20_000, 5)), columns=[*"abcde"])
    result = deltapi.select(X[[*"abcd"]], 0.06 * X.a + X.b + 2 * X.c + X.e)
    np.testing.assert_allclose(result.gains[[*"cba"]], [4 / 6, 1 / 6, 0], atol=0.01)
    assert result.leading == ["c", "b"] and result.summary().startswith("Out of sample")
    assert (result.p_values <= 0.01).all()


def test_more_rows_find_a_weak_input():
    x = np.random.default_rng(0).standard_normal((50_000, 16))
    y = np.sin(x[:, 0]) + 0.03 * x[:, 1] ** 2 + x[:, 15]
    assert deltapi.select(x[:500, :15], y[:500]).selected == [0]
    assert deltapi.select(x[:, :15], y).selected == [0, 1]


def test_steps_show_a_proxy_coming_and_going():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((500, 4)), columns=["a", "b", "sum", "other"])
    X["sum"] = X.a + X.b + 0.5 * X["sum"]
    result = deltapi.select(X, X.a + X.b + 0.2 * rng.standard_normal(500))
    decisions = list(zip(result.steps.decision, result.steps.input, strict=True))
    assert decisions[0] == ("added", "sum") and ("removed", "sum") in decisions
    assert decisions[-1][0] == "stopped" and result.steps.runner_up[1] in ("a", "b")
    assert sorted(result.selected) == ["a", "b"] and (result.p_values < 1e-10).all()


@pytest.mark.parametrize("method", ["calibrated", "paper", "linear"])
def test_forcing_and_capping(method):
    X, y = systems.nlr()
    assert deltapi.select(X, y, method=method, max_inputs=1).selected == ["x3"]
    assert deltapi.select(X, y, method=method, force=["x7"], max_inputs=2).selected == ["x7", "x3"]
    assert deltapi.select(X, y, method=method, max_inputs=0).selected == []
    assert deltapi.select(X, y, method=method, force=X.columns).selected == list(X.columns)


def test_linear_selection_takes_the_induced_lag_of_tar2():
    X, y = deltapi.embed(systems.tar2(2000), lags=15)
    assert deltapi.select(X, y, method="linear").selected[0] == "x[t-3]"


def test_resamples_tell_sure_inputs_from_the_rest():
    X, y = systems.nlr()
    frequency = deltapi.select(X, y, resamples=10).frequency
    assert (frequency[:3] == 1).all() and (frequency[3:] <= 0.2).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "lasso"}, "method must be one of"),
        ({"season": "winter"}, "season must be"),
        ({"season": 1}, "season must be"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"force": ["rain"]}, "'rain': no such column"),
        ({"force": ["x1", "x2"], "max_inputs": 1}, "2 inputs are forced"),
        ({"max_inputs": 1.5}, "whole number"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        deltapi.select(*systems.nlr(), **options)


def test_the_month_is_found_under_a_slow_input():
    rng = np.random.default_rng(0)
    month = np.arange(600) % 12
    anomaly = systems.autoregression(lambda past: 0.97 * past[-1], 600, noise=0.25)
    total = anomaly + rng.standard_normal(12)[month] + np.linspace(0, 0.5, 600)
    X = pd.DataFrame({"month": pd.Categorical(month), "total": total, "other": rng.random(600)})
    assert set(deltapi.select(X, anomaly).selected) == {"month", "total"}
    floor = deltapi.noise_floor(X[["month", "total"]], anomaly)
    assert floor.sigma <= floor.linear_sigma < 0.2


def test_a_memory_beyond_the_candidates_lets_no_lag_in():
    """Lag 12 alone drives the series, which widens the spread of every other correlation."""
    shocks = np.random.default_rng(0).standard_normal((40, 700))
    series = lfilter([1], [1, *[0] * 11, -0.8], shocks)[:, 200:]
    assert sum(bool(deltapi.select(*deltapi.embed(x, lags=3)).selected) for x in series) <= 2


def test_a_search_that_never_settles_still_ends(monkeypatch):
    rounds = []

    def prune(self):
        rounds.append(list(self.chosen))
        self.steps.append(search.Step("removed", self.chosen[0], 0.5))
        self._choose([len(rounds)])
        return {j: self._defend(j) for j in self.chosen}

    monkeypatch.setattr(search.Stepwise, "_backward", prune)
    X = np.random.default_rng(0).standard_normal((200, 20))
    assert "circle" in deltapi.select(X, X[:, 0] + X[:, 19]).reason
    assert len(rounds) == search.MOST_PRUNINGS


def test_on_a_long_table_a_slight_effect_counts_in_the_mean_but_not_in_the_spread():
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((20_000, 5)), rng.standard_normal(20_000)
    y = 0.06 * X[:, 0] + noise * np.exp(0.05 * X[:, 1] + 0.2 * X[:, 2])
    result = deltapi.select(X, y)
    assert set(result.selected) == {0, 2} and "sways the spread a little" in result.reason
    assert deltapi.independence_test(y, X[:, 1], given=X[:, [0, 2]]).p_value < 1e-4


def test_like_inputs_enter_in_one_step_and_their_proxy_does_not():
    rng = np.random.default_rng(0)
    shared, *own, noise = rng.standard_normal((6, 4000))
    X = np.column_stack([shared + own[0], shared + own[1], shared + own[2], own[3]])
    X[:, 3] += X[:, 0]
    table = prepare(X, X[:, :3] @ [3, 2, 2] + 25 * noise)
    stepwise = search.Stepwise(Basis(table), [], 4, 0.01)
    stepwise._forward()
    assert sorted(stepwise.chosen) == [0, 1, 2]


def test_the_pic_counts_a_fine_ripple_on_a_line():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 3))
    assert deltapi.select(X, X[:, 0] + np.sin(12 * X[:, 0])).pic[0] > 0.95


@pytest.mark.parametrize("n", [8_000, 40_000])
def test_what_a_part_of_the_rows_suggests_must_hold_on_them_all(n):
    """The copy is exact but for the rows that the first look leaves out."""
    rng = np.random.default_rng(0)
    copy, x, weak, noise = rng.standard_normal((4, n))
    seen = search.stretches(n, search.GLANCE)
    copy[seen] = x[seen]
    selection = deltapi.select(np.c_[copy, x, weak], 2 * x + 0.1 * weak + noise)
    assert selection.steps.input.iloc[0] == 0 and sorted(selection.selected) == [1, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [8_000, 40_000])
@pytest.mark.parametrize("labels", [None, "ab", "abc"])
def test_events_that_a_part_of_the_rows_lacks(n, labels):
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=n) * (rng.random(n) < 0.1)
    level[np.r_[search.stretches(n, search.GLANCE), search.stretches(n)[: n * (n > 32_000)]]] = 0
    X = np.c_[rng.standard_normal(n), level * rng.uniform(1, 1.5, n)]
    y = np.take([*labels], level, mode="clip") if labels else level * rng.uniform(1, 2, n)
    assert deltapi.select(X, y).selected == [1]
