"""The noise floor against known noise."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import deltapi
from deltapi import systems


def floors(name, n=500, seeds=range(100, 110)):
    cases = [systems.problem(name, n, seed=seed) for seed in seeds]
    return [deltapi.noise_floor(case.X[case.inputs], case.y) for case in cases]


@pytest.mark.parametrize(
    ("name", "sigma", "nonlinear"),
    [("TAR2", 1, True), ("NLR", 1, True), ("Friedman", 1, True), ("AR9", 1, False)],
)
def test_known_noise(name, sigma, nonlinear):
    results = floors(name)
    assert np.sqrt(np.mean([(result.sigma / sigma - 1) ** 2 for result in results])) < 0.08
    assert sum(low <= sigma <= high for low, high in (r.interval for r in results)) >= 8
    assert sum(result.nonlinear == nonlinear for result in results) >= 9
    assert sum(result.resolved for result in results) >= 9


def test_uneven_noise_is_not_nonlinearity():
    assert sum(result.nonlinear for result in floors("spread")) <= 1


def test_sparse_rows_give_an_upper_bound():
    case = systems.problem("Friedman")
    result = deltapi.noise_floor(case.X, case.y)
    assert not result.resolved and result.interval[0] == 0 and result.sigma > 1
    assert "upper bound" in result.summary()


def test_the_curve_falls_while_more_data_would_help():
    (result,) = floors("Friedman", seeds=[0])
    assert result.curve.index[-1] == 500 and result.curve.sigma.is_monotonic_decreasing
    assert result.curve.sigma.iloc[-1] == pytest.approx(result.sigma)


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_never_make_the_result_contradict_itself(seed):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 1.5, (3000, 2))
    result = deltapi.noise_floor(X, X[:, 0] * X[:, 1] + X[:, 0] * rng.standard_t(2, 3000))
    assert (result.curve.sigma > result.sigma / 2).all()
    assert result.nonlinear or result.interval[1] > 0.9 * result.linear_sigma


def test_an_exact_plane_has_no_noise_and_no_curve():
    X = np.random.default_rng(0).standard_normal((200, 3))
    result = deltapi.noise_floor(X, X @ [1, 2, 3])
    assert result.fraction < 1e-5 and result.resolved and not result.nonlinear


@pytest.mark.parametrize(("inputs", "rough"), [(1, 0), (3, 0), (5, 0), (3, 1), (5, 2)])
def test_smooth_series_do_not_hide_their_noise(inputs, rough):
    rng = np.random.default_rng(inputs)
    series = gaussian_filter1d(rng.standard_normal((3000, inputs + 1)), 10, axis=0)
    series /= series.std(axis=0)
    X = np.column_stack([series[:, 1:], rng.standard_normal((3000, rough))])
    result = deltapi.noise_floor(X, np.sin(X[:, 0]) + 3 * X[:, -1] + 0.3 * series[:, 0])
    assert result.sigma > 0.24 and result.excluded > 10


@pytest.mark.parametrize("shuffle", [False, True])
def test_repeated_rows_change_nothing(shuffle):
    X, y = (part.to_numpy() for part in systems.nlr())
    rows = np.random.default_rng(0).permutation(1500) % 500 if shuffle else np.arange(1500) // 3
    again = deltapi.noise_floor(X[rows, :3], y[rows])
    assert again.rows == 500
    assert again.sigma == pytest.approx(deltapi.noise_floor(X[:, :3], y).sigma, rel=1e-6)


def test_rows_that_repeat_by_chance_are_kept():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (2000, 2))
    result = deltapi.noise_floor(X, X.sum(axis=1) + rng.binomial(4, 0.5, 2000))
    assert result.rows == 2000 and result.sigma == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("by", ["x", "y"])
def test_a_sorted_table_is_not_taken_for_a_smooth_series(by):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 1000)
    y = x + np.sin(3 * x) + 0.2 * rng.standard_normal(1000)
    order = np.argsort(x if by == "x" else y)
    assert deltapi.noise_floor(x[order], y[order]).sigma == pytest.approx(0.2, rel=0.08)


def test_a_far_row_of_an_exact_quadratic_is_not_noise():
    for seed in range(100):
        case = systems.problem("skew", seed=seed)
        assert deltapi.noise_floor(case.X[case.inputs], case.y).sigma < 0.6


def test_the_interval_holds_under_autocorrelated_noise():
    cases = [systems.problem("red noise", seed=seed) for seed in range(200)]
    low, high = np.array([deltapi.noise_floor(c.X[c.inputs], c.y).interval for c in cases]).T
    assert np.mean((low <= 1) & (high >= 1)) >= 0.92
