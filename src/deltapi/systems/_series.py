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
    """n settled values of x_i = mean(past) + noise · ε_i, where past[-k] is x_{i-k}.

    An orbit that diverges, or that settles on a fixed point, is a ValueError.

    Args:
        noise: the standard deviation of Gaussian noise that is fed back. 0 for a pure map.
        start: the value of all the past, 0 by default. It is nudged by about 10⁻⁶, so that each
            seed has its own chaotic orbit. A mapping such as {"x": 0.1, "y": 0.1} makes each state
            an array of these variables, and the result a DataFrame.
        measurement_noise: the same, for noise that is added afterwards and not fed back.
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
    """The threshold autoregression of eq. 6, which depends on lag 3."""
    return autoregression(tar1_mean, n, noise=noise, seed=seed)


def tar2(n: int = 500, *, noise: float = 1.0, seed: int = 0) -> np.ndarray:
    """Eq. 7, on lags 1 and 2. Both conditions read lag 2: the printed lag 6 is a misprint."""
    return autoregression(tar2_mean, n, noise=noise, seed=seed)


def nlr(n: int = 500, *, noise: float = 1.0, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Eq. 8: seven Gaussian candidates x1…x7, and a target that depends on the first three."""
    *x, shocks = np.random.default_rng(seed).standard_normal((8, n))
    X = pd.DataFrame({f"x{j}": column for j, column in enumerate(x, 1)})
    return X, pd.Series(nlr_mean(np.array(x)) + noise * shocks, name="y")
