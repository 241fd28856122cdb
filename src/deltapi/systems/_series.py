"""Stochastic series and the regression example of Sharma and Mehrotra."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from deltapi.systems._checks import check_series

_BURN_IN = 200
_MEMORY = 1_000
_NUDGE, _DIVERGED = 1e-6, 1e12

Rule = Callable[[list[Any]], Any]


def autoregression(
    mean: Rule,
    n: int,
    *,
    noise: float = 1.0,
    start: float | Mapping[str, float] | None = None,
    measurement_noise: float = 0.0,
    seed: int = 0,
) -> Any:
    """`n` settled values of x[t] = mean(past) + noise.

    An orbit that diverges, or that settles on a fixed point, is a ValueError.

    Parameters
    ----------
    mean : callable
        Of the past, in which `past[-k]` is the value k steps back.
    n : int
        How many values, or rows.
    noise : float
        The standard deviation of the noise that is fed back. It is Gaussian, and 0 for a pure map.
    start : float or mapping, optional
        The value of all the past, 0 by default. It is nudged by about 10⁻⁶, so that each seed has
        its own chaotic orbit. A mapping such as {"x": 0.1, "y": 0.1} makes each state an array of
        these variables.
    measurement_noise : float
        The standard deviation of noise that is added afterwards.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    numpy.ndarray or pandas.DataFrame
        The latter where `start` is a mapping.

    Examples
    --------
    >>> x = deltapi.systems.autoregression(lambda past: 0.8 * past[-1], 5000)
    >>> print(np.corrcoef(x[1:], x[:-1])[0, 1].round(1))
    0.8
    """
    check_series(n, noise)
    check_series(n, measurement_noise)
    first = np.array(list(start.values()) if isinstance(start, Mapping) else start or 0.0, float)
    if first.ndim and not isinstance(start, Mapping):
        raise ValueError(
            f"start must be a number, or a mapping of names to numbers, not {start!r}."
        )
    rng = np.random.default_rng(seed)
    shocks = noise * rng.standard_normal((_BURN_IN + n, *first.shape))
    first = first + _NUDGE * rng.random(first.shape) * (start is not None)
    orbit = _iterate(mean, first, shocks)[_BURN_IN:]
    if n > 1 and np.allclose(orbit, orbit[-1], rtol=1e-12, atol=1e-12 * abs(first).max()):
        raise ValueError(
            f"The orbit settles on the fixed point {np.round(orbit[-1], 6)}. "
            "Change the start or the rule, or add noise."
        )
    orbit += measurement_noise * rng.standard_normal(orbit.shape)
    return pd.DataFrame(orbit, columns=list(start)) if isinstance(start, Mapping) else orbit


def _iterate(mean: Rule, first: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    """Single values are Python's floats, which are faster than NumPy's."""
    past = [first if first.ndim else float(first)] * _MEMORY
    with np.errstate(all="ignore"):
        try:
            for shock in shocks if first.ndim else shocks.tolist():
                past.append(mean(past) + shock)
        except (ArithmeticError, ValueError):  # such as an overflow, or a root of less than 0
            if len(past) == _MEMORY:
                raise
            past.append(first * np.nan)
    orbit = np.array(past[_MEMORY:])
    limit = _DIVERGED * max(1, abs(first).max(), abs(shocks).max())
    bounded = ((abs(orbit) < limit) & np.isreal(orbit)).reshape(len(orbit), -1).all(axis=1)
    if not bounded.all():
        raise ValueError(
            f"The orbit diverges, or leaves the rule's domain, by step {bounded.argmin() + 1}. "
            "Start nearer to the attractor. Noise that is fed back can also push an orbit off it: "
            "lower noise=, or use measurement_noise= in its place."
        )
    return orbit


def tar1_mean(past: list[float]) -> float:
    return (-0.9 if past[-3] <= 0 else 0.4) * past[-3]


def tar2_mean(past: list[float]) -> float:
    return 0.6 * past[-1] - 0.1 * past[-2] if past[-2] > 0 else -1.1 * past[-1]


def nlr_mean(x: np.ndarray) -> np.ndarray:
    return 0.8 * x[0] + 0.4 * x[1] ** 2 + 0.7 * x[2] ** 3


def tar1(n: int = 500, *, noise: float = 0.5, seed: int = 0) -> np.ndarray:
    """Sharma and Mehrotra's eq. 6: x[t] is 0.4 x[t-3] where that is positive, or else −0.9 x[t-3].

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
    >>> deltapi.select(*deltapi.embed(deltapi.systems.tar1(), lags=5)).selected
    ['x[t-3]']
    """
    return autoregression(tar1_mean, n, noise=noise, seed=seed)


def tar2(n: int = 500, *, noise: float = 1.0, seed: int = 0) -> np.ndarray:
    """Sharma and Mehrotra's eq. 7: x[t] is 0.6 x[t-1] − 0.1 x[t-2] if x[t-2] > 0, or −1.1 x[t-1].

    Both conditions read lag 2: the printed lag 6 is a misprint.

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
    >>> deltapi.systems.tar2(100).shape
    (100,)
    """
    return autoregression(tar2_mean, n, noise=noise, seed=seed)


def nlr(n: int = 500, *, noise: float = 1.0, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Sharma and Mehrotra's eq. 8: y = 0.8 x1 + 0.4 x2² + 0.7 x3³ + noise.

    Parameters
    ----------
    n : int
        How many values, or rows.
    noise : float
        The standard deviation of the noise in y.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X : pandas.DataFrame
        Seven Gaussian candidates, x1…x7.
    y : pandas.Series

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> X.shape
    (500, 7)
    """
    *x, shocks = np.random.default_rng(seed).standard_normal((8, n))
    X = pd.DataFrame({f"x{j}": column for j, column in enumerate(x, 1)})
    return X, pd.Series(nlr_mean(np.array(x)) + noise * shocks, name="y")
