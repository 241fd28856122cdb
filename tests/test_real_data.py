"""Data as it really is, through every public function."""

import io
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deltapi
from deltapi import compendium, systems
from deltapi._kernels.threads import limit_threads

METHODS = pytest.mark.parametrize("method", ["calibrated", "paper", "linear"])
# Each returns numbers that do not depend on the units of X or y.
CALLS = {
    "delta_test": lambda X, y: deltapi.delta_test(X, y).noise,
    "noise_floor": lambda X, y: deltapi.noise_floor(X, y).fraction,
    "select": lambda X, y: deltapi.select(X, y).weights.to_numpy(),
    "paper": lambda X, y: deltapi.select(X, y, method="paper").weights.to_numpy(),
    "linear": lambda X, y: deltapi.select(X, y, method="linear").weights.to_numpy(),
    "mutual_information": lambda X, y: deltapi.mutual_information(y, X),
    "partial_information": lambda X, y: deltapi.partial_information(
        y, X.iloc[:, 0], given=X.iloc[:, 1:]
    ),
    "partial_weights": lambda X, y: deltapi.partial_weights(X, y, [0.5, 0.3, 0.8]).to_numpy(),
    "knn_predict": lambda X, y: (deltapi.knn_predict(X, y, X[:9]) - y.mean()) / y.std(),
    "regressor": lambda X, y: (
        (deltapi.PartialWeightRegressor().fit(X, y).predict(X[:9]) - y.mean()) / y.std()
    ),
}
EVERY_CALL = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
QUICK = settings(max_examples=5, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 10**6)


def three_inputs(n=300, seed=0):
    X, y = systems.nlr(n, seed=seed)
    return X.iloc[:, :3], y


X, y = three_inputs()


@EVERY_CALL
@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (X, y[:-1], "lengths differ"),
        (X[:4], y[:4], "too few rows"),
        (X.replace(X.x2[7], np.inf), y, "infinite value, first at row 7"),
        (X, y.replace(y[7], -np.inf), "infinite value, first at row 7"),
        (X, 0 * y + 3, "target is constant"),
        (X.assign(x2=[*X.x2[:-1], "n.d."]), y, "mixes numbers with text: 'n.d.'"),
    ],
)
def test_bad_input_names_its_cause(call, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        call(X, y)


@pytest.mark.parametrize("name", CALLS)
def test_functions_pair_rows_by_label_and_estimators_by_position(name):
    call, shuffled, shifted = CALLS[name], y.sample(frac=1, random_state=0), y.set_axis(y.index + 1)
    same, refused = (shifted, shuffled) if name == "regressor" else (shuffled, shifted)
    np.testing.assert_allclose(call(X, same), call(X, y), atol=1e-12)
    with pytest.raises(ValueError, match="cannot be aligned|same row labels in another order"):
        call(X, refused)


@EVERY_CALL
def test_a_row_with_a_missing_value_is_dropped(call):
    gappy = X.assign(x2=X.x2.where(X.index != 50).astype("Float64"))
    y_mean = y.where(y.index != 50)
    np.testing.assert_allclose(call(gappy, y_mean), call(X.drop(50), y.drop(50)), atol=1e-12)


@EVERY_CALL
def test_huge_offsets_tiny_units_and_integers(call):
    whole, target = (1000 * X).round().astype(int), (1000 * y).round().astype(int)
    shifted, scaled = whole + [1e12, 0, 0], 1e-9 * target
    before = shifted.copy(), scaled.copy()
    np.testing.assert_allclose(call(shifted, scaled), call(whole, target), atol=1e-5)
    assert shifted.equals(before[0]) and scaled.equals(before[1])


@EVERY_CALL
@pytest.mark.filterwarnings("ignore:skipped")
def test_ties_zeros_and_collinear_columns_give_finite_results(call):
    awkward = X.assign(x1=X.x1.round(), x2=(X.x2 - 1).clip(lower=0))
    for table in (awkward, awkward.assign(x3=2 * awkward.x1 + 1), awkward.assign(x3=7)):
        assert np.isfinite(call(table, y.round().clip(lower=0))).all()


@EVERY_CALL
@pytest.mark.parametrize("n", [300, 13_000])
def test_one_thread_gives_the_same_bits(call, n):
    slow = call in (CALLS[name] for name in ("paper", "mutual_information", "partial_information"))
    data = three_inputs(min(n, 1500) if slow else n)
    with limit_threads(1):
        alone = call(*data)
    np.testing.assert_array_equal(call(*data), alone)


@METHODS
def test_a_constant_column_is_named_and_skipped(method):
    with pytest.warns(UserWarning, match="constant: 'depth'|empty: 'empty'"):
        result = deltapi.select(X.assign(depth=0.1, empty=np.nan), y, method=method)
    assert result.skipped == ["depth", "empty"]
    assert result.selected == deltapi.select(X, y, method=method).selected


def test_a_constant_column_keeps_its_place_in_the_delta_test():
    with pytest.warns(UserWarning, match="x2"):
        result = deltapi.delta_test(X.assign(x2=1), y)
    assert result.dependability["x2"] == 0
    np.testing.assert_array_equal(
        result.noise[[0, 1, 3]], deltapi.delta_test(X[["x1", "x3"]], y).noise
    )


@METHODS
def test_one_of_three_copies_is_chosen(method):
    copies = np.column_stack([X.x3, X.x3, 2 * X.x3 + 1])
    assert deltapi.select(copies, y, method=method).selected == [0]


def test_rounding_and_dry_days_make_no_links():
    rng = np.random.default_rng(0)
    chosen = 0
    for _ in range(20):
        values = (rng.random((400, 9)) < 0.15) * rng.gamma(1, 0.05, (400, 9)).round(2)
        chosen += bool(deltapi.select(values[:, 1:], values[:, 0]).selected)
    assert chosen <= 1


@METHODS
@pytest.mark.parametrize("labels", ["abc", "cab", ["<b>", "$", "=1"]])
@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_a_category_is_chosen_whatever_its_labels(method, labels, dtype):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, 300)
    table = X.assign(soil=pd.Series(np.array(list(labels))[codes], dtype=dtype))
    target = np.array([0, 5, 1])[codes] + 0.5 * rng.standard_normal(300)
    assert deltapi.select(table, target, method=method).selected[0] == "soil"
    floor = deltapi.noise_floor(table[["soil"]], target)
    assert floor.sigma == pytest.approx(0.5, rel=0.1) and not floor.nonlinear


@pytest.mark.parametrize(
    ("call", "shape", "cause"),
    [
        (deltapi.select, (30_000_000, 1), "too many rows"),
        (deltapi.select, (20, 2_001), "too many candidates"),
        (deltapi.noise_floor, (1_000_000, 600), "too many values"),
        (deltapi.delta_test, (20, 101), "too many inputs"),
        (partial(deltapi.mutual_information, method="paper"), (100_001, 1), "too many rows"),
    ],
)
def test_limits(call, shape, cause):
    column = np.arange(shape[0], dtype=np.int32)
    with pytest.raises(ValueError, match=cause):
        call(np.broadcast_to(column[:, None], shape), column)


@pytest.mark.parametrize("analyse", [deltapi.select, deltapi.delta_test, deltapi.noise_floor])
def test_labels_stay_text_in_displays_and_plots(analyse):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    result = analyse(X.set_axis(["<b>a</b>", r"$\nope{$", "_c"], axis=1), y)
    assert "<b>" not in result._repr_html_() and result.summary() in repr(result)
    ax = result.plot()
    ax.figure.savefig(io.BytesIO())
    assert ax.get_xlabel() and ax.get_ylabel()
    pyplot.close(ax.figure)


def test_import_is_light():
    heavy = "{'matplotlib', 'sklearn', 'papermill', 'joblib'}"
    code = f"import sys, deltapi; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@EVERY_CALL
@QUICK
@given(SEEDS, st.lists(st.floats(-6, 6), min_size=4, max_size=4), st.floats(-100, 100))
def test_units_never_matter(call, seed, powers, shift):
    X, y = three_inputs(150, seed)
    units = 10.0 ** np.array(powers)
    np.testing.assert_allclose(call((X + shift) * units[1:], y * units[0]), call(X, y), atol=1e-4)


@METHODS
@QUICK
@given(SEEDS, st.permutations(range(7)))
def test_column_order_never_matters_and_weights_sum_to_one(method, seed, order):
    X, y = systems.nlr(300, seed=seed)
    one, other = (deltapi.select(table, y, method=method) for table in (X, X.iloc[:, order]))
    assert set(one.selected) == set(other.selected)
    assert one.weights.sum() == pytest.approx(bool(one.selected) * 1) and (one.weights >= 0).all()


@QUICK
@given(SEEDS, st.permutations(range(3)))
def test_column_order_never_matters_to_the_noise(seed, order):
    X, y = three_inputs(seed=seed)
    for name in ("noise_floor", "delta_test"):
        one, other = (np.atleast_1d(CALLS[name](table, y))[-1] for table in (X, X.iloc[:, order]))
        assert one == pytest.approx(other)


@QUICK
@given(SEEDS, st.integers(10, 400), st.integers(0, 3))
def test_probabilities_rise_with_epsilon_to_one(seed, n, digits):
    X, y = three_inputs(n, seed)
    result = deltapi.delta_test(X.round(digits), y.round(digits))
    for curves in (result.probability, result.conditional[result.pairs > 0]):
        assert (np.diff(curves) >= 0).all() and curves.min() >= 0 and (curves[:, -1] == 1).all()


def test_the_hourly_record_does_not_jump_at_midnight():
    """It would, in a column whose days and months were still swapped."""
    moves = compendium.observed("schwingbach", index_col=0, parse_dates=True).diff().abs()
    assert (moves[moves.index.hour == 0].mean() <= 1.2 * moves[moves.index.hour == 1].mean()).all()
