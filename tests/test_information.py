"""Partial information, weights and prediction against closed forms and the authors' package."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from _families import FAMILIES
from scipy.special import digamma

import deltapi
from deltapi._methods import kraskov


def reference(name):
    return pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv", keep_default_na=False)


DATA, WEIGHTS = reference("input"), reference("partial_weights").set_index("input")


@pytest.mark.parametrize("row", list(reference("partial_information").itertuples()))
def test_partial_information_matches_npred(row):
    given = DATA[row.given.split()] if row.given else None
    nats = deltapi.partial_information(DATA.y, DATA[row.candidate], given=given, method="paper")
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


@pytest.mark.parametrize("method", ["neighbours", "paper"])
@pytest.mark.parametrize("rho", [0.0, 0.5, 0.9])
def test_gaussian_closed_forms(rho, method):
    z, a, b = np.random.default_rng(1).standard_normal((3, 4000))
    b = rho * a + (1 - rho**2) ** 0.5 * b
    nats = -np.log(1 - rho**2) / 2
    assert deltapi.mutual_information(a, b, method=method) == pytest.approx(nats, abs=0.04)
    found = deltapi.partial_information(z + a, z + b, given=z, method=method)
    assert found == pytest.approx(nats, abs=0.04)
    assert deltapi.informational_correlation(nats) == pytest.approx(rho)


def test_a_candidate_that_the_given_inputs_fix_adds_nothing():
    given = np.column_stack([DATA.x1, DATA.x3, DATA.x1])
    fixed = 2 * DATA.x1 - DATA.x3
    assert deltapi.partial_information(DATA.y, fixed, given=given, method="paper") == 0
    assert deltapi.partial_information(DATA.y, fixed, given=given) < 0.05


def test_information_of_a_copy_is_large_but_finite():
    assert 3 < deltapi.mutual_information(DATA.y, 2 * DATA.y + 1) < np.inf


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: deltapi.mutual_information(DATA.y), "at least two"),
        (
            lambda: deltapi.partial_information(DATA.y, DATA[["x1", "x2"]], method="paper"),
            "one col",
        ),
        (lambda: deltapi.mutual_information(DATA.y, DATA.x1, method="kernel"), "must be one of"),
        (lambda: deltapi.mutual_information(DATA.y, DATA.x1, exclude=200), "no neighbours"),
        (lambda: deltapi.mutual_information(DATA.y, np.ones((300, 100))), "too many columns"),
        (lambda: deltapi.partial_weights(DATA[["x1", "x2"]], DATA.y, [0.5]), "1 values for 2"),
        (lambda: deltapi.partial_weights(DATA.x1, DATA.y, [-0.5]), "not negative"),
        (lambda: deltapi.knn_predict(DATA.x1, DATA.y, DATA.x1, k=301), "k is 301"),
        (lambda: deltapi.knn_predict(DATA.x1, DATA.y, DATA.x2), "expected the columns"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def information(family, seed, n=1000, **options):
    y, x, *z = FAMILIES[family][1](np.random.default_rng(seed), n)
    return deltapi.partial_information(y, x, given=z[0] if z else None, **options)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_is_right_on_every_family(family):
    mean = np.mean([information(family, seed) for seed in range(40)])
    assert mean == pytest.approx(FAMILIES[family][0], abs=0.05)


@pytest.mark.parametrize("family", ["through exp 2x", "shared wet days", "ρ = 0.75, given 2"])
def test_a_long_table_is_closer_still(family):
    assert information(family, 0, 100_000) == pytest.approx(FAMILIES[family][0], abs=0.02)


def test_exclude_overrides_the_window():
    assert np.mean([information("independent AR(0.99)", s, exclude=0) for s in range(10)]) > 0.15


@pytest.mark.parametrize("window", [0, 7])
@pytest.mark.parametrize("given", [0, 2])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_counts_are_those_of_the_definition(digits, given, window, monkeypatch):
    monkeypatch.setattr(kraskov, "CLEAR", 1e9)
    rng, time = np.random.default_rng(0), np.flatnonzero(np.arange(400) % 9)
    x, y, z = np.split(rng.standard_normal((3 + given, len(time))).round(digits), [2, 3])

    def distances(*parts):
        gaps = abs(np.vstack(parts)[:, :, None] - np.vstack(parts)[:, None]).max(axis=0, initial=0)
        return np.where(abs(time[:, None] - time) > window, gaps, np.inf)

    radius = np.sort(distances(x, y, z), axis=1)[:, [kraskov.FEW - 1]]
    spaces = [distances(*parts) for parts in [(x, y, z), (z,), (x, z), (y, z)]]
    counts = [np.maximum((d < radius).sum(axis=1) + 1, (d <= radius).sum(axis=1)) for d in spaces]
    expected = np.mean([1, 1, -1, -1] @ digamma(counts))
    assert kraskov.kraskov(x, y, z, time, np.arange(len(time)), window) == pytest.approx(expected)


def test_rising_transforms_labels_and_the_order_of_arguments_change_nothing():
    rng = np.random.default_rng(0)
    x, z, noise = rng.standard_normal((3, 500))
    y, word = np.maximum(x * z + noise, 0), rng.choice([*"abc"], 500)
    plain = deltapi.partial_information(y, x, given={"z": z, "word": word})
    bent = {"z": np.exp(30 * z), "word": pd.Series(word).map({"a": "z", "b": "y", "c": "x"}).array}
    assert (
        deltapi.partial_information(y**9, np.where(x > 2, 1e20 * x, x), given=bent) == plain > 0.1
    )
    assert deltapi.mutual_information(y, x) == pytest.approx(deltapi.mutual_information(x, y))


def test_a_table_is_one_variable_among_several_and_its_columns_alone():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 1000))
    table = np.column_stack([a, a, b])
    assert deltapi.mutual_information(table, c) < 0.01
    assert deltapi.mutual_information(table) == pytest.approx(np.log(2), abs=0.01)
    assert deltapi.mutual_information(a, b, a ^ b) == pytest.approx(np.log(2), abs=0.01)
    assert deltapi.partial_information(a ^ b ^ c, table, given=c) == pytest.approx(0.69, abs=0.02)


def test_a_shared_function_that_the_fit_misses_is_not_information():
    z, noise = np.random.default_rng(0).standard_normal((2, 2, 1000))
    y, x = np.sin(z.prod(axis=0)) + 0.3 * noise
    assert deltapi.partial_information(y, x, given=z.T) < 0.07


@pytest.mark.parametrize(("family", "n"), [("normal, ρ = 0", 30), ("normal, ρ = 0.99", 150)])
def test_few_rows_are_not_read_high(family, n):
    assert np.mean([information(family, s, n) for s in range(50)]) < FAMILIES[family][0] + 0.1


def test_a_given_column_that_is_nearly_or_wholly_constant_changes_nothing():
    y, x = FAMILIES["normal, ρ = 0.75"][1](np.random.default_rng(0), 200_000)
    given = np.eye(200_000, 4) * [1, 1, 1, 0]
    with pytest.warns(UserWarning, match="constant"):
        assert deltapi.partial_information(y, x, given=given) == pytest.approx(0.413, abs=0.03)
