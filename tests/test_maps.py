"""The maps obey the paper's equations, written out again here with their own constants."""

import numpy as np
import pytest

from deltapi.systems._maps import henon, ikeda, logistic

MAPS = [logistic, henon, ikeda]


def ikeda_residual(orbit):
    z = (orbit.x + 1j * orbit.y).to_numpy()
    return z[1:] - (1 + 0.9 * z[:-1] * np.exp(0.4j - 6j / (1 + abs(z[:-1]) ** 2)))


def test_clean_logistic_follows_eq_10():
    x = logistic()
    np.testing.assert_allclose(x[1:], 4 * x[:-1] * (1 - x[:-1]), atol=1e-15)
    assert x.std() == pytest.approx(8**-0.5, abs=0.01)


def test_logistic_noise_is_uniform_and_keeps_x_inside():
    x = logistic(20_000, noise=0.05)
    clean = 4 * x[:-1] * (1 - x[:-1])
    free = (x[1:] - clean)[(clean > 0.1) & (clean < 0.9)]
    assert x.min() > 0 and x.max() < 1
    assert free.std() == pytest.approx(0.05, rel=0.02)
    assert abs(free).max() == pytest.approx(0.05 * 3**0.5, rel=0.002)


def test_clean_henon_follows_eq_11():
    x = henon()
    np.testing.assert_allclose(x[4:], 1 - 1.4 * x[2:-2] ** 2 + 0.3 * x[:-4], atol=1e-14)
    assert x.std() == pytest.approx(0.72, abs=0.02)


def test_henon_noise_is_measurement_noise():
    assert (henon(noise=0.06) - henon()).std() == pytest.approx(0.06, rel=0.03)


@pytest.mark.parametrize("orbit", ["stayed", "escaped", "any"])
def test_ikeda_follows_eq_12_with_noise_on_x_alone(orbit):
    residual = ikeda_residual(ikeda(5000, noise=0.02, orbit=orbit))
    np.testing.assert_allclose(residual.imag, 0, atol=1e-13)
    assert residual.real.std() == pytest.approx(0.02, rel=0.04)


@pytest.mark.parametrize("noise", [0, 0.01, 0.03])
def test_ikeda_stays_on_the_attractor_however_long(noise):
    orbit = ikeda(50_000, noise=noise)
    assert orbit.y.max() < 1.2
    assert orbit.x.std() == pytest.approx(0.48, abs=0.02)


def test_ikeda_left_alone_ends_at_the_stable_point():
    late = ikeda(30_000, noise=0.03, orbit="any").tail(2000)
    escaped = ikeda(noise=0.03, orbit="escaped")
    for orbit in late, escaped:
        np.testing.assert_allclose(orbit.mean(), [2.97, 4.15], atol=0.02)
        assert orbit.x.std() == pytest.approx(0.053, abs=0.005)


@pytest.mark.parametrize("system", MAPS)
def test_the_seed_fixes_the_orbit(system):
    first = np.asarray(system(50, noise=0.01, seed=1))
    assert len(first) == 50
    np.testing.assert_array_equal(first, system(50, noise=0.01, seed=1))
    assert not np.allclose(first, system(50, noise=0.01, seed=2))


@pytest.mark.parametrize("system", MAPS)
@pytest.mark.parametrize(
    ("name", "value"), [("n", 0), ("n", 2.5), ("noise", -1), ("noise", np.nan), ("noise", "a")]
)
def test_bad_arguments_are_named(system, name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        system(**{name: value})


def test_impossible_ikeda_orbits_are_refused():
    with pytest.raises(ValueError, match="does not stay"):
        ikeda(noise=1.0)
    with pytest.raises(ValueError, match="orbit must"):
        ikeda(orbit="left")
