"""The δ-test against closed forms, and its fast path against exact counting."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.special import erf

import deltapi
from deltapi import compendium, systems


def test_unrelated_inputs_leave_the_gaussian_curve():
    values = np.random.default_rng(0).standard_normal((3000, 4))
    result = deltapi.delta_test(values[:, :3], values[:, 3])
    for curve in result.probability:
        np.testing.assert_allclose(curve, erf(result.epsilon / 2), atol=0.02)
    np.testing.assert_allclose(result.noise, 1, atol=0.02)
    np.testing.assert_allclose(result.dependability, 0, atol=0.03)


def test_a_deterministic_map_obeys_the_sum_rule():
    result = deltapi.delta_test(*deltapi.embed(systems.henon(4000), lags=4))
    assert result.dependability.sum() == pytest.approx(1, abs=0.03)
    assert list(result.dependability.index[result.dependability > 0.08]) == ["x[t-2]", "x[t-4]"]
    assert np.nansum(result.dependability_curves, axis=0)[result.epsilon > 0.2][0] > 0.99


def test_uniform_noise_gives_its_level_and_a_triangular_density():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 5000)
    y = np.cos(3 * x) + rng.uniform(-0.3, 0.3, 5000)
    result, width = deltapi.delta_test(x, y), 0.6 / y.std()
    assert result.noise[1] == pytest.approx(width / 12**0.5, rel=0.04)
    assert result.linear_noise[1] == pytest.approx((1 - np.corrcoef(x, y)[0, 1] ** 2) ** 0.5)
    density = result.residual_density(np.linspace(0, width, 5))
    np.testing.assert_allclose(density * width, [1.75, 1.25, 0.75, 0.25], atol=0.1)


def test_error_bars_match_the_spread_over_realisations():
    runs = [
        deltapi.delta_test(*deltapi.embed(systems.tar2(1000, seed=seed), lags=2))
        for seed in range(30)
    ]
    spread = np.std([run.dependability for run in runs], axis=0)
    ratio = np.mean([run.dependability_error for run in runs], axis=0) / spread
    assert ((ratio > 0.5) & (ratio < 2)).all()


@pytest.mark.parametrize("kind", ["chaos", "noisy", "tied", "clustered", "zeros", "skewed"])
def test_the_fast_path_stays_close_to_exact_counting(kind):
    n, rng = 20_000, np.random.default_rng(5)
    if kind == "chaos":
        X, y = deltapi.embed(systems.henon(n, seed=5), lags=4)
    else:
        X = rng.standard_normal((n, 3))
        X = {"tied": X.round(1), "zeros": np.maximum(X - 1, 0)}.get(kind, X)
        X = X / 30 + rng.integers(0, 3, (n, 3)) if kind == "clustered" else X
        y = np.sin(2 * X[:, 0]) + X[:, 2] + 0.3 * rng.standard_normal(n)
        y = np.exp(X[:, 0] + X[:, 1]) + y if kind == "skewed" else y
    fast, exact = deltapi.delta_test(X, y), deltapi.delta_test(X, y, exact=True)
    assert not np.array_equal(fast.pairs, exact.pairs)
    np.testing.assert_allclose(fast.dependability, exact.dependability, atol=0.01)
    np.testing.assert_allclose(fast.noise, exact.noise, rtol=0.02)


@pytest.mark.parametrize("index", [np.arange(200), pd.date_range("2000", periods=200, freq="h")])
def test_exclusion_is_measured_in_original_time(index):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((200, 2)), index)
    kept = np.flatnonzero(np.arange(200) % 7 < 3)
    result = deltapi.delta_test(table.iloc[kept, [0]], table.iloc[kept, 1], exclude=10)
    assert result.pairs[0, -1] == (kept[:, None] - kept > 10).sum()


def test_smooth_unrelated_series_show_no_dependence():
    series = gaussian_filter1d(np.random.default_rng(0).standard_normal((4000, 4)), 10, axis=0)
    assert deltapi.delta_test(series[:, :3], series[:, 3], exclude=0).noise[-1] < 0.6
    assert deltapi.delta_test(series[:, :3], series[:, 3]).noise[-1] > 0.8


def test_the_papers_limit_is_the_plain_maximum():
    test = deltapi.delta_test(*deltapi.embed(systems.henon(1500), lags=4), limit="maximum")
    used = (test.pairs >= 5) & (test.delta >= 1e-4)
    highest = np.where(used[:, :, None], test.conditional, 0).max(axis=1)
    np.testing.assert_allclose(test.probability, highest)
    with pytest.raises(ValueError, match="limit must be one of"):
        deltapi.delta_test(np.arange(20), np.arange(20), limit="max")


def dimension(series, delay=1):
    return deltapi.delta_test(*deltapi.embed(series, lags=range(delay, 7 * delay, delay))).dimension


@pytest.mark.parametrize("level", [0, 0.01])
@pytest.mark.parametrize(
    ("make", "delay", "known"),
    [
        (systems.logistic, 1, 1),
        (systems.henon, 1, 4),
        (systems.henon, 2, 2),
        (lambda n: systems.lorenz(n).x, 12, 3),
        (lambda n: systems.rossler(n).x, 6, 3),
        (systems.mackey_glass, 5, 3),
    ],
)
def test_the_embedding_dimension(make, delay, known, level):
    x = make(8000)
    x += level * x.std() * np.random.default_rng(0).standard_normal(8000)
    assert dimension(x, delay) == known


def test_linear_noise_and_a_river_have_no_dimension():
    white = np.random.default_rng(0).standard_normal(4000)
    river = compendium.observed("fulda").Q  # Its crowded low flows alone would look lawful.
    for series in white, white.cumsum(), np.exp(5 * gaussian_filter1d(white, 1) + white), river:
        assert dimension(series) is None


def test_the_dimension_counts_a_skipped_column_and_survives_a_wide_window():
    x = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * [1, 0, 1]
    with pytest.warns(UserWarning, match="constant"):
        assert deltapi.delta_test(x, np.sin(3 * x[:, 0]) * x[:, 2], exclude=1200).dimension == 3
