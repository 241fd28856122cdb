"""Three chaotic flows, sampled at equal times.

They are integrated by Runge and Kutta's classical rule on Python floats, so that a seed gives the
same orbit on every computer. `noise` is the standard deviation of Gaussian measurement noise.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from deltapi.systems._checks import check_series

State = tuple[float, float, float]
_SETTLING = 5_000  # steps of the integration that are thrown away


def lorenz(n: int = 10_000, *, dt: float = 0.02, noise: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """`n` rows (x, y, z), `dt` apart, of Lorenz's (1963) flow with σ = 10, ρ = 28 and β = 8/3.

    Parameters
    ----------
    n : int
        How many values, or rows.
    dt : float
        The time between samples.
    noise : float
        The standard deviation of the measurement noise.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> deltapi.systems.lorenz(100).shape
    (100, 3)
    """

    def slope(x: float, y: float, z: float) -> State:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    return _flow(slope, 0.01, n, dt, noise, seed)


def rossler(n: int = 10_000, *, dt: float = 0.2, noise: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """`n` rows (x, y, z), `dt` apart, of Rössler's (1976) flow with a = b = 0.2 and c = 5.7.

    Parameters
    ----------
    n : int
        How many values, or rows.
    dt : float
        The time between samples.
    noise : float
        The standard deviation of the measurement noise.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> deltapi.systems.rossler(100).columns.tolist()
    ['x', 'y', 'z']
    """

    def slope(x: float, y: float, z: float) -> State:
        return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)

    return _flow(slope, 0.05, n, dt, noise, seed)


def mackey_glass(
    n: int = 10_000, *, dt: float = 2.0, delay: float = 17.0, noise: float = 0.0, seed: int = 0
) -> np.ndarray:
    """`n` values, `dt` apart, of dx/dt = 0.2 u / (1 + u¹⁰) - 0.1 x, with u = x(t - delay).

    Mackey and Glass (1977). It is chaotic from a delay of about 17, and longer delays give
    attractors of higher dimension.

    Parameters
    ----------
    n : int
        How many values, or rows.
    dt : float
        The time between samples.
    delay : float
        From 1 to 1,000.
    noise : float
        The standard deviation of the measurement noise.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> print(deltapi.systems.mackey_glass(500).mean().round(1))
    0.9
    """
    check_series(n, noise)
    each, h = _steps(dt, 0.5)
    if not 1 <= delay <= 1_000:
        raise ValueError(f"delay must lie between 1 and 1,000, not {delay!r}.")
    rng, settling = np.random.default_rng(seed), round(_SETTLING / h)
    x = [rng.uniform(0.5, 1.3)] * (math.ceil(delay / h) + 3)

    def feedback(steps_back: float) -> float:
        """From the cubic through the four nearest values of the past."""
        whole, t = int(steps_back), steps_back % 1
        a, b, c, d = x[-whole], x[-whole - 1], x[-whole - 2], x[-whole - 3]
        u = (t - 1) * (t - 2) * ((t + 1) * b / 2 - t * a / 6)
        u += t * (t + 1) * ((t - 1) * d / 6 - (t - 2) * c / 2)
        fifth = u * u * u * u * u
        return 0.2 * u / (1 + fifth * fifth)

    late = feedback(delay / h)
    for _ in range(settling + n * each):
        early, middle, late = late, feedback(delay / h - 0.5), feedback(delay / h - 1)
        k1 = early - 0.1 * x[-1]
        k2 = middle - 0.1 * (x[-1] + h / 2 * k1)
        k3 = middle - 0.1 * (x[-1] + h / 2 * k2)
        x.append(x[-1] + h / 6 * (k1 + 2 * k2 + 2 * k3 + late - 0.1 * (x[-1] + h * k3)))
    return np.array(x[-n * each :: each]) + noise * rng.standard_normal(n)


def _flow(
    slope: Callable[..., State], longest: float, n: int, dt: float, noise: float, seed: int
) -> pd.DataFrame:
    check_series(n, noise)
    each, h = _steps(dt, longest)
    rng, orbit = np.random.default_rng(seed), []
    x, y, z = rng.uniform(0.5, 2, 3).tolist()
    for steps, size in [(_SETTLING, longest), *[(each, h)] * n]:
        for _ in range(steps):
            a = slope(x, y, z)
            b = slope(x + size / 2 * a[0], y + size / 2 * a[1], z + size / 2 * a[2])
            c = slope(x + size / 2 * b[0], y + size / 2 * b[1], z + size / 2 * b[2])
            d = slope(x + size * c[0], y + size * c[1], z + size * c[2])
            x += size / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
            y += size / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
            z += size / 6 * (a[2] + 2 * b[2] + 2 * c[2] + d[2])
        orbit.append((x, y, z))
    return pd.DataFrame(orbit[1:], columns=[*"xyz"]) + noise * rng.standard_normal((n, 3))


def _steps(dt: float, longest: float) -> tuple[int, float]:
    """How many steps of the integration lie between two samples, and their length."""
    if not longest / 100 <= dt <= longest * 1_000:
        raise ValueError(f"dt must lie between {longest / 100} and {longest * 1_000}, not {dt!r}.")
    each = math.ceil(dt / longest - 1e-9)
    return each, dt / each
