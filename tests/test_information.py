"""Partial information, weights and prediction against closed forms and the authors' package."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deltapi


def reference(name):
    return pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv", keep_default_na=False)


DATA, WEIGHTS = reference("input"), reference("partial_weights").set_index("input")


@pytest.mark.parametrize("row", list(reference("partial_information").itertuples()))
def test_partial_information_matches_npred(row):
    given = DATA[row.given.split()] if row.given else None
    nats = deltapi.partial_information(DATA.y, DATA[row.candidate], given=given)
    assert nats == pytest.approx(row.pi, abs=0.003)
    assert deltapi.informational_correlation(row.pi) == pytest.approx(row.pic, abs=2e-5)


def test_weights_match_npred():
    weights = deltapi.partial_weights(DATA[WEIGHTS.index], DATA.y, WEIGHTS.pic[::-1])
    np.testing.assert_allclose(weights, WEIGHTS.weight, atol=1e-8)


def test_prediction_matches_npred():
    X = DATA[WEIGHTS.index]
    new = X[280:].iloc[:, ::-1]  # matched by name
    forecast = deltapi.knn_predict(X[:280], DATA.y[:280], new, weights=WEIGHTS.weight)
    np.testing.assert_allclose(forecast, reference("knn_prediction").prediction, atol=1e-7)


@pytest.mark.parametrize("rho", [0.0, 0.5, 0.9])
def test_gaussian_closed_forms(rho):
    z, a, b = np.random.default_rng(1).standard_normal((3, 4000))
    b = rho * a + (1 - rho**2) ** 0.5 * b
    nats = -np.log(1 - rho**2) / 2
    assert deltapi.mutual_information(a, b) == pytest.approx(nats, abs=0.04)
    assert deltapi.partial_information(z + a, z + b, given=z) == pytest.approx(nats, abs=0.04)
    assert deltapi.informational_correlation(nats) == pytest.approx(rho)


def test_a_candidate_that_the_given_inputs_fix_adds_nothing():
    given = np.column_stack([DATA.x1, DATA.x3, DATA.x1])
    assert deltapi.partial_information(DATA.y, 2 * DATA.x1 - DATA.x3, given=given) == 0


def test_information_of_a_copy_is_large_but_finite():
    assert 3 < deltapi.mutual_information(DATA.y, 2 * DATA.y + 1) < np.inf


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: deltapi.mutual_information(DATA.y), "at least two"),
        (lambda: deltapi.partial_information(DATA.y, DATA[["x1", "x2"]]), "one column"),
        (lambda: deltapi.partial_weights(DATA[["x1", "x2"]], DATA.y, [0.5]), "1 values for 2"),
        (lambda: deltapi.partial_weights(DATA.x1, DATA.y, [-0.5]), "not negative"),
        (lambda: deltapi.knn_predict(DATA.x1, DATA.y, DATA.x1, k=301), "k is 301"),
        (lambda: deltapi.knn_predict(DATA.x1, DATA.y, DATA.x2), "expected the columns"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
