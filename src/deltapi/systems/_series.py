"""Stochastic series and the regression example of Sharma and Mehrotra."""

from collections.abc import Callable

import numpy as np
import pandas as pd

_BURN_IN = 200
_MEMORY = 15

Rule = Callable[[list[float]], float]


def iterate(mean: Rule, shocks: np.ndarray) -> np.ndarray:
    """x_i = mean(past) + shock_i, where past[-k] is x_{i-k}."""
    past = [0.0] * _MEMORY
    for shock in shocks.tolist():
        past.append(mean(past) + shock)
    return np.array(past[_MEMORY:])


def autoregression(mean: Rule, n: int, *, noise: float = 1.0, seed: int = 0) -> np.ndarray:
    """n settled values of x_i = mean(past) + noise · ε_i, where past[-k] is x_{i-k}, k ≤ 15."""
    shocks = noise * np.random.default_rng(seed).standard_normal(n + _BURN_IN)
    return iterate(mean, shocks)[_BURN_IN:]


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
