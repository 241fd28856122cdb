"""Each kernel against its slow version."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import naive
import numpy as np
import pytest
from scipy.signal import lfilter

import deltapi
from deltapi._data.prepare import prepare
from deltapi._kernels import pairs, tree
from deltapi._methods import sieve
from deltapi._methods.autocorrelation import correlogram, inflation, prewhitening, runs
from deltapi._methods.basis import Basis
from deltapi._methods.neighbours import Neighbours
from deltapi._methods.residual import Slopes
from deltapi._papers.pair_counts import count_enough, count_exactly


def awkward(kind, n, columns, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n, columns))
    if kind == "tied":
        return values.round()
    if kind == "clustered":
        return 1e-3 * values + rng.integers(0, 4, (n, 1))
    return values


@pytest.mark.parametrize(
    ("kind", "window", "n", "count"),
    [
        *product(["plain", "tied", "clustered"], [0, 7], [613], [count_exactly]),
        *product(["plain", "tied", "clustered"], [0, 7], [138], [count_enough]),
        ("tied", 3, 4700, count_exactly),  # long enough for several runs in a block
    ],
)
def test_pair_counts_are_exact(kind, window, n, count):
    values = awkward(kind, n, 4)
    values[5, 3] = 40  # an extreme target
    values[::11, 3] = np.nan  # so that time and row number differ
    table = prepare(values[:, :3], values[:, 3])
    delta, epsilon = pairs.delta_edges(np.ptp(table.x)), pairs.epsilon_edges(np.ptp(table.y))
    grid = [(len(delta), len(epsilon))] if count is count_exactly else [delta, len(epsilon)]
    within = np.array(list(count(table, window, *grid)))

    def expected(rows):
        return naive.pair_counts(
            table.x.T[rows], table.y[rows], delta, epsilon, table.time[rows], window
        )

    np.testing.assert_array_equal(within[:, 0], expected(np.arange(table.n)))
    without_third_block = np.r_[: 2 * table.n // 8, 3 * table.n // 8 : table.n]
    np.testing.assert_array_equal(within[:, 3], expected(without_third_block))


@pytest.mark.parametrize("kind", ["plain", "tied", "clustered"])
@pytest.mark.parametrize("tree_rows", [0, 10**9])
def test_sampled_pair_counts_are_exact_for_the_smallest_delta(kind, tree_rows, monkeypatch):
    monkeypatch.setattr("deltapi._papers.pair_counts._TREE_ROWS", tree_rows)
    values = awkward(kind, 5000, 4)
    table = prepare(values[:, :3], values[:, 3])
    delta, width = pairs.delta_edges(np.ptp(table.x)), len(pairs.epsilon_edges(np.ptp(table.y)))
    both = count_enough(table, 3, delta, width), count_exactly(table, 3, (len(delta), width))
    for sampled, exact in zip(*both, strict=True):
        few = exact[0, :, -1] < 1_300_000
        np.testing.assert_array_equal(sampled[:, few], exact[:, few])
        assert sampled[0, -1, -1] == pytest.approx(exact[0, -1, -1], rel=0.01)


def test_a_distance_on_an_edge_counts_as_within():
    x = np.array([[0.0, 1.0, 2.25, 2.25]])
    delta, epsilon = pairs.delta_edges(2.25), pairs.epsilon_edges(2.25)
    counts = np.zeros((1, len(delta), len(epsilon)), np.uint32)
    pairs.count_all(x, x[0], np.arange(1, 5), (0, 4), (0, 4), counts)
    expected = naive.pair_counts(x.T, x[0], delta, epsilon)
    np.testing.assert_array_equal(counts.cumsum(1).cumsum(2), expected)


@pytest.mark.parametrize("kind", ["plain", "tied", "clustered"])
@pytest.mark.parametrize(("k", "window"), [(1, -1), (5, 0), (70, 20)])
def test_tree_finds_the_nearest_rows_outside_the_window(kind, k, window):
    points, time = awkward(kind, 700, 3), 2 * np.arange(700)
    boxes = tree.build(points.T)
    found, squared = tree.nearest(boxes, points.T, k, time[boxes.rows], time, window)
    expected = naive.neighbour_distances(points, points, k, time, time, window)
    np.testing.assert_allclose(np.sort(squared), expected, atol=1e-12)
    rows = boxes.rows[found]
    np.testing.assert_allclose(((points[rows] - points[:, None]) ** 2).sum(2), squared, atol=1e-12)
    assert (abs(time[rows] - time[:, None]) > window).all()


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_local_weights_reproduce_polynomials(degree):
    points, queries = awkward("plain", 400, 2).T, awkward("plain", 50, 2, seed=1).T / 2

    def polynomial(x):
        return (1 + x[0] - 2 * x[1]) ** degree

    pool = Neighbours(points, polynomial(points), np.arange(400))
    fitted = pool.combine(queries, (30, degree, 1e-13), pool.mean)
    np.testing.assert_allclose(fitted, polynomial(queries), atol=1e-6)


def test_forward_regression_matches_least_squares_and_skips_a_copy():
    terms = awkward("plain", 200, 6).T
    terms[5] = terms[0]
    y = 3 * terms[3] + terms[1] + 0.1 * awkward("plain", 200, 1, seed=1)[:, 0]
    products = terms @ terms.T, terms @ y, y @ y
    _, chosen, slopes = sieve.forward(*products, 200, np.array([0, 5]), np.ones(6, bool))
    assert list(chosen[:3]) == [0, 3, 1] and 5 not in chosen
    np.testing.assert_allclose(slopes[chosen], np.linalg.lstsq(terms[chosen].T, y)[0])


def test_burg_finds_an_autoregression_and_its_filter_stops_at_a_gap():
    shocks = awkward("plain", 20_000, 1)[:, 0]
    series, time = lfilter([1], [1, -1.2, 0.5], shocks), np.r_[:100, 200:20_100]
    white = prewhitening(series, runs(time))
    np.testing.assert_allclose(white.taps[-1], [1, -1.2, 0.5], atol=0.02)
    np.testing.assert_allclose(white(series)[102:], lfilter(white.taps[-1], [1], series)[102:])
    assert white(series)[100] == pytest.approx(series[100] / series.std(), rel=0.03)
    assert prewhitening(shocks, runs(time)) is None


def test_bartletts_formula_for_two_red_series():
    one, other = correlogram(lfilter([1], [1, -0.8], awkward("plain", 50_000, 2).T))
    assert inflation(one, other) == pytest.approx((1 + 0.64) / (1 - 0.64), rel=0.1)


def test_nested_blocks_match_least_squares_and_skip_a_copy():
    *terms, y = awkward("plain", 200, 5).T
    terms = np.array([terms[0], terms[1], terms[0], terms[3]])
    kept, found = terms[[0, 1, 3]], Slopes(terms[None], y)
    ridge = np.diag(np.sqrt(1e-5 * (kept**2).sum(axis=1)))  # as it adds, against rounding
    slopes = np.linalg.lstsq(np.vstack([kept.T, ridge]), np.r_[y, 0, 0, 0])[0]
    expected = np.insert(slopes, 2, 0)
    np.testing.assert_allclose(found.steps[0] @ found.inverse[0], expected, atol=1e-12)
    assert found.shares([1, 3, 4])[1].tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(("n", "columns"), [(200, 2), (300, 5), (1100, 3)])
def test_kernel_information_matches_numpy(n, columns):
    values = np.exp(awkward("plain", n, columns) @ np.triu(np.ones((columns, columns))) / 2)
    expected = naive.Information(values).mutual(list(range(columns)))
    assert deltapi.mutual_information(values, method="paper") == pytest.approx(expected, abs=1e-4)


def test_paper_selection_matches_numpy():
    X, y = deltapi.systems.nlr(300, seed=3)
    expected = naive.select_paper(X.to_numpy(), y.to_numpy())
    result = deltapi.select(X.to_numpy(), y, method="paper")
    assert result.selected == list(expected)
    np.testing.assert_allclose(result.pic, list(expected.values()), atol=1e-4)


def noise(_=None):
    return deltapi.noise_floor(*deltapi.systems.nlr(600)).sigma


def test_calls_from_many_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(noise, range(8))) == {noise()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_still_works():
    expected = noise()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(noise).get(60) == expected


@pytest.mark.parametrize("given", [[0, 1, 2, 3, 4, 5, 6], [4, 0, 1, 2, 5]])
def test_a_gram_matrix_built_on_an_earlier_one_is_the_whole_product(given):
    values = awkward("plain", 3000, 8)
    basis = Basis(prepare(values[:, :7], values[:, 7] + values[:, 0] * values[:, 6]))
    earlier = sieve.regressions(basis, range(6))
    later = sieve.regressions(basis, given, earlier)[0].sieve
    np.testing.assert_allclose(later.gram, later.terms @ later.terms.astype(float).T, atol=1e-8)
