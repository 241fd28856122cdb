"""The maps obey the paper's equations, written out again here with their own constants."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from deltapi.systems import autoregression, henon, ikeda, logistic, lorenz, mackey_glass, rossler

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


def henon_rule(past):
    return 1 - 1.4 * past[-1] ** 2 + 0.3 * past[-2]


def test_a_map_of_ones_own_follows_its_rule_and_each_seed_has_its_orbit():
    x, other = (autoregression(henon_rule, 500, noise=0, start=0.1, seed=s) for s in (0, 1))
    np.testing.assert_allclose(x[2:], 1 - 1.4 * x[1:-1] ** 2 + 0.3 * x[:-2], atol=1e-14)
    assert abs(np.corrcoef(x, other)[0, 1]) < 0.2
    seen = autoregression(henon_rule, 500, noise=0, start=0.1, measurement_noise=0.05)
    assert (seen - x).std() == pytest.approx(0.05, rel=0.1)


def test_a_map_may_have_several_variables():
    def rule(past):
        x, y = past[-1]
        return 1 - 1.4 * x**2 + y, 0.3 * x

    orbit = autoregression(rule, 300, noise=0, start={"x": 0.1, "y": 0.1})
    np.testing.assert_allclose(orbit.y[1:], 0.3 * orbit.x[:-1])
    assert orbit.x.std() == pytest.approx(0.72, abs=0.05)


@pytest.mark.parametrize(
    ("rule", "noise", "message"),
    [
        (henon_rule, 1, "diverges"),
        (lambda past: 4 * past[-1] * (1 - past[-1]), 0.1, "diverges"),
        (lambda past: 1.99 * min(past[-1], 1 - past[-1]), 0.1, "diverges"),
        (lambda past: math.exp(past[-1]), 0, "diverges"),
        (lambda past: math.sqrt(past[-1]), 1, "domain"),
        (lambda past: past[-1] ** 0.5, 1, "domain"),
        (lambda past: np.log(past[-1]), 0, "domain"),
        (lambda past: 2 * min(past[-1], 1 - past[-1]), 0, "fixed point 0"),
        (lambda past: 2.5 * past[-1] * (1 - past[-1]), 0, "fixed point 0.6"),
    ],
)
def test_an_orbit_that_goes_wrong_says_so(rule, noise, message):
    with pytest.raises(ValueError, match=message):
        autoregression(rule, 400, noise=noise, start=0.1)


@pytest.mark.parametrize(
    ("flow", "dt", "slope"),
    [
        (lorenz, 0.02, lambda x, y, z: [10 * (y - x), 28 * x - y - x * z, x * y - 8 * z / 3]),
        (rossler, 0.2, lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + x * z - 5.7 * z]),
    ],
)
def test_flows_agree_with_scipys_integrator(flow, dt, slope):
    orbit = flow(11, seed=3).to_numpy()
    times = {"t_span": (0, 10 * dt), "t_eval": np.arange(11) * dt, "rtol": 1e-10, "atol": 1e-10}
    exact = solve_ivp(lambda _, state: slope(*state), y0=orbit[0], **times).y.T
    np.testing.assert_allclose(orbit, exact, atol=2e-3)
    assert (flow(noise=0.3) - flow()).stack().std() == pytest.approx(0.3, rel=0.03)


@pytest.mark.parametrize("delay", [17, 23.3])
def test_mackey_glass_obeys_its_equation(delay):
    x, times = mackey_glass(3000, dt=0.1, delay=delay), np.arange(3000) * 0.1
    late = np.interp(times - delay, times, x)
    slope = 0.2 * late / (1 + late**10) - 0.1 * x
    np.testing.assert_allclose(np.gradient(x, 0.1)[300:-1], slope[300:-1], atol=1e-4)
    assert x.std() > 0.15
