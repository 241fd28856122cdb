"""Selection problems with known answers."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.embed import embed
from deltapi.systems._maps import henon, ikeda, logistic
from deltapi.systems._series import Rule, autoregression, nlr_mean, tar1_mean, tar2_mean

Rng = np.random.Generator


@dataclass(frozen=True, eq=False)
class Problem:
    """Data with a known answer.

    Attributes
    ----------
    X : pandas.DataFrame
        The candidates.
    y : pandas.Series
        The target.
    inputs : list
        The columns that y truly depends on.
    mean : numpy.ndarray or None
        The mean of y given X, where it is known.

    Examples
    --------
    >>> case = deltapi.systems.problem("NLR", 5000)
    >>> print((case.y - case.mean).std().round(1))
    1.0
    """

    X: pd.DataFrame
    y: pd.Series
    inputs: list[Hashable]
    mean: np.ndarray | None


def problem(name: str, n: int = 500, *, seed: int = 0) -> Problem:
    """A test problem with a known answer.

    Parameters
    ----------
    name : str
        One of `STANDARD` or `WIDER`.
    n : int
        How many values, or rows.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    Problem

    Examples
    --------
    >>> deltapi.systems.problem("TAR2").inputs
    ['x[t-1]', 'x[t-2]']
    """
    makers = {**_STANDARD, **_WIDER}
    if name not in makers:
        raise ValueError(f"there is no system {name!r}: choose from {list(makers)}")
    return makers[name](n, np.random.default_rng(seed))


def _seed(rng: Rng) -> int:
    return int(rng.integers(2**63))


def _lagged(rule: Rule, lags: Sequence[int], noise: float = 1.0) -> Callable[[int, Rng], Problem]:
    def make(n: int, rng: Rng) -> Problem:
        X, y = embed(autoregression(rule, n + 15, noise=noise, seed=_seed(rng)), lags=15)
        mean = np.array([rule(past) for past in X.to_numpy()[:, ::-1].tolist()])
        return Problem(X, y, [f"x[t-{lag}]" for lag in lags], mean)

    return make


def _chaotic(orbit: Callable[..., Any], lags: int, *inputs: str) -> Callable[[int, Rng], Problem]:
    def make(n: int, rng: Rng) -> Problem:
        X, y = embed(orbit(n + lags, seed=_seed(rng)), target="x", lags=lags)
        return Problem(X, y, list(inputs), y.to_numpy())

    return make


def _table(
    draw: Callable[[int, Rng], np.ndarray],
    inputs: int,
    mean: Callable[[np.ndarray], Any],
    noise: float | Callable[[np.ndarray, Rng], np.ndarray] = 1.0,
) -> Callable[[int, Rng], Problem]:
    """y = mean(x) + noise, where x is (column, row) and its first columns are the inputs."""

    def make(n: int, rng: Rng) -> Problem:
        x = draw(n, rng)
        centre = mean(x) + np.zeros(n)
        y = centre + (noise(x, rng) if callable(noise) else noise * rng.standard_normal(n))
        X = pd.DataFrame(x.T, columns=[f"x{j + 1}" for j in range(len(x))])
        return Problem(X, pd.Series(y, name="y"), list(X.columns[:inputs]), centre)

    return make


def _drawn(law: str, columns: int, *shape: float) -> Callable[[int, Rng], np.ndarray]:
    return lambda n, rng: getattr(rng, law)(*shape, size=(columns, n)).astype(float)


def _red(columns: int, memory: float = 0.9) -> Callable[[int, Rng], np.ndarray]:
    """Independent AR(1) series with unit variance."""

    def series(n: int, seed: int) -> np.ndarray:
        noise = (1 - memory**2) ** 0.5
        return autoregression(lambda past: memory * past[-1], n, noise=noise, seed=seed)

    return lambda n, rng: np.array([series(n, _seed(rng)) for _ in range(columns)])


def _one(draw: Callable[[int, Rng], np.ndarray]) -> Callable[[np.ndarray, Rng], np.ndarray]:
    """Noise that is one more column of the kind that `draw` gives."""
    return lambda x, rng: draw(x.shape[1], rng)[0]


def _scaled(spread: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray, Rng], np.ndarray]:
    return lambda x, rng: spread(x) * rng.standard_normal(x.shape[1])


def _proxies(n: int, rng: Rng) -> np.ndarray:
    x = rng.standard_normal((10, n))
    x[1:6] = x[0] + 0.3 * x[1:6]
    return x


def _dependent(n: int, rng: Rng) -> np.ndarray:
    return 0.7**0.5 * rng.standard_normal(n) + 0.3**0.5 * rng.standard_normal((10, n))


def _rain(n: int, rng: Rng) -> np.ndarray:
    return (rng.random((10, n)) < 0.2) * rng.gamma(0.8, 5, (10, n)).round(1)


def _walks(n: int, rng: Rng) -> np.ndarray:
    return rng.standard_normal((10, n)).cumsum(axis=1)


def _trends(n: int, rng: Rng) -> np.ndarray:
    return rng.uniform(2, 20, (10, 1)) * np.linspace(0, 1, n) + rng.standard_normal((10, n))


def _friedman(x: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def _threshold(past: list[float]) -> float:
    return 0.5 * (past[-10] - past[-6]) if past[-6] <= 0 else 0.8 * past[-10]


_NORMAL, _UNIFORM = _drawn("normal", 10), _drawn("uniform", 10, -1, 1)

_STANDARD = {
    "TAR1": _lagged(tar1_mean, [3], 0.5),
    "TAR2": _lagged(tar2_mean, [1, 2]),
    "NLR": _table(_drawn("normal", 7), 3, nlr_mean),
    "AR1": _lagged(lambda past: 0.9 * past[-1], [1], 0.866),
    "AR9": _lagged(lambda past: 0.3 * past[-1] - 0.6 * past[-4] - 0.5 * past[-9], [1, 4, 9]),
    "TAR10": _lagged(_threshold, [6, 10], 0.1),
    "Friedman": _table(_drawn("uniform", 15), 5, _friedman),
    "spread": _table(_NORMAL, 2, lambda x: x[0], _scaled(lambda x: 0.7 * np.exp(x[1] / 2))),
    "product": _table(_UNIFORM, 2, lambda x: x[0] * x[1], 0.1),
    "proxies": _table(_proxies, 1, lambda x: np.sin(2 * x[0]), 0.2),
    "white null": _table(_drawn("normal", 15), 0, lambda x: 0),
    "red null": _table(_red(10), 0, lambda x: 0, _one(_red(1))),
}
_WIDER = {
    "ties": _table(_drawn("integers", 10, 0, 4), 2, lambda x: x[0] + (x[1] - 1.5) ** 2),
    "skew": _table(_drawn("lognormal", 10), 3, lambda x: x[0] * x[1] + x[2], 0.5),
    "many zeros": _table(_rain, 2, lambda x: x[0] + 2 * np.sqrt(x[1])),
    "heavy tails": _table(
        _NORMAL, 2, lambda x: x[0] + x[1] ** 2, _one(_drawn("standard_t", 1, 1.5))
    ),
    "dependent": _table(_dependent, 3, lambda x: x[0] - x[1] + np.sin(2 * x[2]), 0.5),
    "100 candidates": _table(_drawn("normal", 100), 3, nlr_mean),
    "sign": _table(_NORMAL, 2, lambda x: np.sign(x[0] * x[1]), 0.5),
    "spread only": _table(_NORMAL, 1, lambda x: 0, _scaled(lambda x: np.exp(x[0] / 2))),
    "ripple": _table(_UNIFORM, 2, lambda x: np.sin(12 * x[0]) + abs(x[1]), 0.5),
    "ring": _table(_NORMAL, 2, lambda x: 1.0 * (abs(np.hypot(x[0], x[1]) - 1.2) < 0.4), 0.3),
    "eight inputs": _table(_drawn("normal", 20), 8, lambda x: np.tanh(x[:8]).sum(axis=0)),
    "red inputs": _table(_red(10), 4, lambda x: x[:4].sum(axis=0), 0.5),
    "red noise": _table(_red(10), 1, lambda x: 2 * x[0], _one(_red(1))),
    "logistic": _chaotic(logistic, 6, "x[t-1]"),
    "Henon": _chaotic(henon, 6, "x[t-2]", "x[t-4]"),
    "Ikeda": _chaotic(ikeda, 3, "x[t-1]", "y[t-1]"),
    "100 white": _table(_drawn("normal", 100), 0, lambda x: 0),
    "100 red": _table(_red(100), 0, lambda x: 0, _one(_red(1))),
    "zeros null": _table(_rain, 0, lambda x: 0, _one(_rain)),
    "random walks": _table(_walks, 0, lambda x: 0, _one(_walks)),
    "trends": _table(_trends, 0, lambda x: 0, _one(_trends)),
}
STANDARD, WIDER = tuple(_STANDARD), tuple(_WIDER)
