"""The three chaotic maps of Peterson's paper.

The loops run on Python floats: no compiler reorders or fuses their arithmetic, so a seed gives the
same logistic or Hénon orbit on every computer. The Ikeda map also needs the platform's sine and
cosine, and only its statistics carry over.
"""

import cmath
import math
from typing import Literal

import numpy as np
import pandas as pd

from deltapi.systems._checks import check_series

LOGISTIC_ETA = 4.0
HENON_A, HENON_B = 1.4, 0.3
IKEDA_P, IKEDA_B, IKEDA_KAPPA, IKEDA_ALPHA = 1.0, 0.9, 0.4, 6.0

_BURN_IN = 200
_BELOW_ONE = math.nextafter(1.0, 0.0)
_ESCAPE_RADIUS = 3.5  # The Ikeda attractor ends at |z| = 2.5; the stable point is at |z| = 5.1.
_REWIND = 50  # Longer than the way from the attractor's edge to the escape radius.


def logistic(n: int = 4000, *, noise: float = 0.0, seed: int = 0) -> np.ndarray:
    """`n` values of x[t] = 4 x[t-1] (1 - x[t-1]) + r[t], Peterson's eq. 10.

    The noise r is fed back into the map. It is uniform with standard deviation `noise` (half-width
    √3 `noise`), except that it never takes x out of (0, 1).

    Parameters
    ----------
    n : int
        How many values, or rows.
    noise : float
        The standard deviation of the noise that is fed back.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> x = deltapi.systems.logistic(100)
    >>> np.allclose(x[1:], 4 * x[:-1] * (1 - x[:-1]))
    True
    """
    check_series(n, noise)
    rng = np.random.default_rng(seed)
    half_width = math.sqrt(3) * noise
    x = rng.uniform(0.1, 0.9)
    orbit = []
    for draw in rng.random(_BURN_IN + n).tolist():
        clean = LOGISTIC_ETA * x * (1 - x)
        # One draw from the allowed part has the same law as redrawing until x is inside.
        low, high = max(clean - half_width, 0.0), min(clean + half_width, 1.0)
        # A value rounded up to 1 would map to 0 and stay there.
        x = min(low + draw * (high - low), _BELOW_ONE)
        orbit.append(x)
    return np.array(orbit[_BURN_IN:])


def henon(n: int = 4000, *, noise: float = 0.0, seed: int = 0) -> np.ndarray:
    """`n` values of the Hénon map on lags 2 and 4, Peterson's eq. 11.

    The clean orbit s[t] = 1 - 1.4 s[t-2]² + 0.3 s[t-4] is observed with uniform noise of standard
    deviation `noise`. The noise is not fed back, so a seed has one clean orbit at every level.

    Parameters
    ----------
    n : int
        How many values, or rows.
    noise : float
        The standard deviation of the measurement noise.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> s = deltapi.systems.henon(100)
    >>> np.allclose(s[4:], 1 - 1.4 * s[2:-2] ** 2 + 0.3 * s[:-4])
    True
    """
    check_series(n, noise)
    rng = np.random.default_rng(seed)
    orbit = rng.uniform(-0.1, 0.1, 4).tolist()
    for _ in range(_BURN_IN + n):
        orbit.append(1 - HENON_A * orbit[-2] * orbit[-2] + HENON_B * orbit[-4])
    return np.array(orbit[-n:]) + math.sqrt(3) * noise * rng.uniform(-1, 1, n)


def ikeda(
    n: int = 2000,
    *,
    noise: float = 0.0,
    seed: int = 0,
    orbit: Literal["stayed", "escaped", "any"] = "stayed",
) -> pd.DataFrame:
    """`n` rows (x, y) of the Ikeda map z = x + iy, Peterson's eq. 12.

    Gaussian noise is added to x at each step. Sooner or later it kicks the orbit off the chaotic
    attractor and into the stable point near 3 + 4i.

    Parameters
    ----------
    n : int
        How many values, or rows.
    noise : float
        The standard deviation of the noise that is fed back.
    orbit : {"stayed", "escaped", "any"}
        "stayed" is on the attractor throughout: where the orbit escapes, the steps that led there
        are drawn again, and noise too strong for that is a ValueError. "escaped" has settled around
        the stable point. "any" starts on the attractor and is left to itself.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> deltapi.systems.ikeda(noise=0.01, orbit="escaped").mean().round().tolist()
    [3.0, 4.0]
    """
    check_series(n, noise)
    rng = np.random.default_rng(seed)
    start = complex(*rng.uniform(-0.1, 0.1, 2))
    start = _ikeda_steps(start, np.zeros(_BURN_IN))[-1]
    if orbit == "stayed":
        z = _ikeda_on_attractor(start, n, noise, rng)
    elif orbit == "escaped":
        z = _ikeda_steps(3 + 4j, rng.normal(0, noise, _BURN_IN + n))[_BURN_IN:]
    elif orbit == "any":
        z = _ikeda_steps(start, rng.normal(0, noise, n))
    else:
        raise ValueError(f"orbit must be 'stayed', 'escaped' or 'any', not {orbit!r}.")
    points = np.array(z)
    return pd.DataFrame({"x": points.real, "y": points.imag})


def _ikeda_steps(z: complex, kicks: np.ndarray) -> list[complex]:
    orbit = []
    for kick in kicks.tolist():
        phase = IKEDA_KAPPA - IKEDA_ALPHA / (1 + z.real * z.real + z.imag * z.imag)
        z = IKEDA_P + z * cmath.rect(IKEDA_B, phase) + kick
        orbit.append(z)
    return orbit


def _ikeda_on_attractor(
    start: complex, n: int, noise: float, rng: np.random.Generator
) -> list[complex]:
    # Redrawing whole orbits would take a time exponential in n.
    orbit = [start]
    # The spare steps at the end show that the last rows are not already on their way out.
    length = 1 + n + _REWIND
    for _ in range(1000 + 20 * length // _REWIND):
        stretch = _ikeda_steps(orbit[-1], rng.normal(0, noise, _REWIND))
        if max(map(abs, stretch)) < _ESCAPE_RADIUS:
            orbit += stretch
        else:
            del orbit[max(1, len(orbit) - _REWIND) :]
        if len(orbit) >= length:
            return orbit[1 : n + 1]
    raise ValueError(
        f"With noise={noise} the Ikeda orbit does not stay on its attractor. "
        "Lower the noise, or pass orbit='any'."
    )
