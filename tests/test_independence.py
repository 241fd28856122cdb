"""`independence_test`, and class labels as the target of the tests."""

import _field
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import deltapi
from deltapi import independence_test, systems


def normal(seed, columns, n=600):
    return np.random.default_rng(seed).standard_normal((columns, n))


def test_it_is_the_test_that_select_uses():
    X, y = systems.nlr(300)
    chosen = deltapi.select(X[["x1", "x3"]], y, force=["x3"])
    found = independence_test(y, X.x1, given=X.x3).p_value
    assert np.log(found) == pytest.approx(np.log(chosen.steps.p_value[2]), rel=0.01)


@pytest.mark.parametrize("problem", ["null: temperature", "null: flow", "null: monthly flow"])
def test_a_group_holds_its_level_on_real_records(problem):
    records = _field.records()
    draws = [_field.selection_problem(problem, records, seed)[:2] for seed in range(20)]
    assert sum(independence_test(y, X).p_value < 0.05 for X, y in draws) <= 3


def test_many_weak_links_are_found_together():
    found = []
    for seed in range(20):
        noise, *x = normal(seed, 21)
        found.append(independence_test(0.07 * sum(x) + noise, np.transpose(x)).p_value < 0.01)
    assert np.mean(found) >= 0.85


def test_links_in_the_spread_and_in_pairs_are_found():
    a, b, noise = normal(0, 3)
    spreads = [independence_test(np.exp(a / 2) * normal(s, 1)[0], a) for s in range(1, 41)]
    assert max(each.p_value for each in spreads) < 1e-6
    assert sum(each.interval[0] > 0 for each in spreads) <= 2  # It adds nothing to the mean.
    assert independence_test(np.sign(a * b) + noise, np.column_stack([a, b])).p_value < 1e-6


def test_the_gain_is_the_share_of_variance_and_its_interval_covers():
    results = []
    for seed in range(40):
        x, z, noise = normal(seed, 3, 1500)
        results.append(independence_test(x**2 / 2**0.5 + z + 2**0.5 * noise, x, given=z))
    assert np.mean([result.gain for result in results]) == pytest.approx(0.25, abs=0.02)
    assert sum(low < 0.25 < high for low, high in (r.interval for r in results)) >= 36


def test_a_given_or_constant_candidate_adds_nothing():
    X, y = systems.nlr(300)
    again = independence_test(y, X.x1, given=X[["x1", "x3"]])
    assert again.p_value > 0.5 and again.interval[0] <= 0 and again.candidates == ["x1"]
    with pytest.warns(UserWarning, match="constant"):
        flat = independence_test(y, 0 * X.x1)
    assert (flat.p_value, flat.gain) == (1, 0)
    with pytest.raises(ValueError, match="no candidates"):
        independence_test(y, X[[]])
    assert "x1" in again.summary() and again.plot().get_xlabel()


def classes(seed, n=600):
    """x0 tells the middle class from the outer two, so their codes' mean says nothing of it."""
    *x, a, b = normal(seed, 8, n)
    codes = np.where(x[0] + a > 0.5, 1, np.where(x[1] + b > 0, 0, 2))
    return pd.DataFrame(np.transpose(x)), codes


@pytest.mark.parametrize(
    "labelled",
    [
        lambda codes: np.array(["oak", "ash", "elm"])[codes],
        lambda codes: pd.Series(np.array(["3", "1", "2"])[codes]),
        lambda codes: pd.Series(pd.Categorical(codes, categories=[2, 0, 1, 9], ordered=True)),
    ],
)
def test_classes_are_a_target_whatever_their_labels(labelled):
    X, codes = classes(0)
    plain, result = (deltapi.select(X, y) for y in (pd.Categorical(codes), labelled(codes)))
    assert set(result.selected) == {0, 1} and (result.gains > 0.05).all()
    pd.testing.assert_frame_equal(result.steps, plain.steps)
    assert independence_test(labelled(codes), X[1], given=X[0]).p_value < 1e-6
    assert independence_test(labelled(codes), X[[2, 3]], given=X[[0, 1]]).p_value > 0.01


def test_two_classes_may_be_booleans_either_way_round():
    X, codes = classes(1)
    one, other = deltapi.select(X, codes == 1), deltapi.select(X, codes != 1)
    assert one.selected == other.selected == [0]
    assert one.gains[0] == pytest.approx(other.gains[0])


def test_many_classes_hold_the_level():
    draws = [(normal(s, 5).T, np.random.default_rng(s).geometric(0.25, 600)) for s in range(30)]
    assert sum(bool(deltapi.select(X, pd.Categorical(y)).selected) for X, y in draws) <= 1


def test_a_chain_of_states_depends_on_its_last_state_alone():
    rng = np.random.default_rng(0)
    moves = (rng.random((10, 1000)) < 0.1) * rng.integers(1, 3, (10, 1000))
    for states in np.array(["dry", "wet", "snow"])[moves.cumsum(axis=1) % 3]:
        assert deltapi.select(*deltapi.embed(pd.Series(states), lags=4)).selected == ["x[t-1]"]


def test_the_selector_feeds_a_classifier():
    X, codes = load_iris(return_X_y=True)  # sorted by class
    y = np.array(["setosa", "versicolor", "virginica"])[codes]
    model = make_pipeline(deltapi.PartialInformationSelector(), LogisticRegression()).fit(X, y)
    assert model.score(X, y) > 0.9 and model[0].get_support().sum() < 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda X, y: deltapi.select(X, y, method="paper"), "needs a numeric target"),
        (deltapi.noise_floor, "must be numeric"),
        (deltapi.PartialWeightRegressor().fit, "must be numeric"),
        (lambda X, y: deltapi.select(X, [f"r{i}" for i in X.index]), "differs in most rows"),
        (lambda X, y: deltapi.select(X, [f"r{i % 101}" for i in X.index]), "too many classes"),
    ],
)
def test_what_cannot_take_classes_says_so(call, cause):
    X, codes = classes(0)
    with pytest.raises(ValueError, match=cause):
        call(X, np.array([*"abc"])[codes])
