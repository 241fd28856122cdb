"""Variables whose information is known. Each family gives y, the candidate, and what is given.

Several follow the "Beyond Normal" benchmark of Czyż, Grabowski, Vogt, Beerenwinkel and Marx (2023).
"""

import numpy as np
from scipy import integrate, signal, special, stats

FAMILIES = {}  # the name: the information in nats, and a function of a generator and the rows


def gaussian(rho):
    return -np.log(1 - rho**2) / 2


def entropy(*shares):
    return stats.entropy(shares)


def pair(rng, n, rho=0.75):
    x, e = rng.standard_normal((2, n))
    return rho * x + (1 - rho**2) ** 0.5 * e, x


def family(name, nats):
    def add(draw):
        FAMILIES[name] = nats, draw

    return add


def through(name, bend, rho=0.75):
    family(name, gaussian(rho))(lambda rng, n: tuple(map(bend, pair(rng, n, rho))))


through("normal, ρ = 0", np.positive, 0)
through("normal, ρ = 0.75", np.positive)
through("normal, ρ = 0.99", np.positive, 0.99)
through("through exp 2x", lambda x: np.exp(2 * x))
through("Cauchy margins", lambda x: stats.cauchy.ppf(special.ndtr(x)))
through("bimodal margins", lambda x: x + 3 * np.tanh(5 * x))
family("independent coins", 0)(lambda rng, n: tuple(rng.integers(2, size=(2, n))))
family("a coin with itself", np.log(2))(lambda rng, n: (coin := rng.integers(2, size=n), coin))
family("independent counts", 0)(lambda rng, n: tuple(rng.poisson(8, (2, n))))


@family("shared wet days", entropy(0.3, 0.7))
def _(rng, n):
    return tuple((rng.random(n) < 0.3) * rng.gamma(0.7, 5, (2, n)))


@family("shared wet days and amounts", entropy(0.3, 0.7) + 0.3 * gaussian(0.75))
def _(rng, n):
    return tuple((rng.random(n) < 0.3) * np.exp(pair(rng, n)))


def _coin_in_noise():
    def density(x):
        return (stats.norm.pdf(x) + stats.norm.pdf(x - 2)) / 2

    return integrate.quad(lambda x: special.entr(density(x)), -10, 12)[0] - stats.norm.entropy()


@family("a coin in noise", _coin_in_noise())
def _(rng, n):
    coin = rng.integers(2, size=n)
    return 2 * coin + rng.standard_normal(n), coin


@family("five words and a number", np.log(5) - 0.8 * np.log(2))
def _(rng, n):
    word = rng.integers(5, size=n)
    return word + 2 * rng.random(n), np.array(["oak", "ash", "elm", "fir", "yew"])[word]


@family("fifty words, unrelated", 0)
def _(rng, n):
    return rng.standard_normal(n), rng.integers(50, size=n).astype(str).astype(object) + "a"


_DIE = np.convolve(np.full(6, 1 / 6), np.full(6, 1 / 6))


@family("a die and the sum of two", entropy(*_DIE) - np.log(6))
def _(rng, n):
    dice = rng.integers(6, size=(2, n))
    return dice.sum(axis=0), dice[0]


def _rounded(step):
    edges = np.r_[-8, np.arange(-4 + step / 2, 4, step), 8]
    normal = stats.multivariate_normal(cov=[[1, 0.75], [0.75, 1]])
    below = normal.cdf(np.stack(np.meshgrid(edges, edges), axis=-1))
    cells = np.diff(np.diff(below, axis=0), axis=1).clip(0)
    return round(2 * entropy(*cells.sum(axis=0)) - entropy(*cells.ravel()), 3)


@family("rounded normal", _rounded(0.25))
def _(rng, n):
    return tuple(np.round(np.array(pair(rng, n)) * 4))


@family("uniform noise", 0.1 - np.log(0.2))
def _(rng, n):
    x = rng.random(n)
    return x + rng.uniform(-0.1, 0.1, n), x


@family("wrapped line", np.log(4))
def _(rng, n):
    x = rng.random(n)
    return (2 * x + rng.random(n) / 4) % 1, x


def _student(dof, d):
    def f(x):
        return special.gammaln(x / 2) - x / 2 * special.digamma(x / 2)

    return f(dof) + f(dof + 2 * d) - 2 * f(dof + d)


def student(dof, d):
    def draw(rng, n):
        both = rng.standard_normal((2, n, d)) / np.sqrt(rng.chisquare(dof, (n, 1)) / dof)
        return tuple(both.squeeze())

    family(f"Student, {dof} degrees, {d} × {d}", _student(dof, d))(draw)


student(1, 1)
student(3, 2)


@family("independent AR(0.99)", 0)
def _(rng, n):
    return tuple(signal.lfilter([1], [1, -0.99], rng.standard_normal((2, n + 500)))[:, 500:])


@family("AR(0.9), ρ = 0.75", gaussian(0.75))
def _(rng, n):
    return tuple(signal.lfilter([1], [1, -0.9], pair(rng, n + 100))[:, 100:])


@family("independent tables", 0)
def _(rng, n):
    return np.transpose(pair(rng, n, 0.95)), np.transpose(pair(rng, n, 0.95))


def tables(d):
    dense = np.full((2 * d, 2 * d), 0.5) + np.eye(2 * d) / 2
    nats = np.linalg.slogdet(dense[:d, :d])[1] - np.linalg.slogdet(dense)[1] / 2

    @family(f"dense, {d} × {d}", nats)
    def _(rng, n):
        return tuple((rng.standard_normal((2, n, d)) + rng.standard_normal((n, 1))) / 2**0.5)

    @family(f"two pairs, {d} × {d}", 2 * gaussian(0.8))
    def _(rng, n):
        y, x = rng.standard_normal((2, n, d))
        y[:, :2] = 0.8 * x[:, :2] + 0.6 * y[:, :2]
        return y, x


for size in 2, 3, 5:
    tables(size)


@family("Swiss roll", gaussian(0.75))
def _(rng, n):
    y, x = pair(rng, n)
    turn = 1.5 * np.pi * (1 + 2 * special.ndtr(x))
    return y, np.column_stack([turn * np.cos(turn), turn * np.sin(turn)])


@family("both follow sin 2z, given z", 0)
def _(rng, n):
    z = rng.standard_normal(n)
    return *(np.sin(2 * z) + 0.1 * rng.standard_normal((2, n))), z


@family("a function of z, given z", 0)
def _(rng, n):
    y, z = pair(rng, n)
    return y, np.tanh(z), z


@family("XOR, given one input", np.log(2))
def _(rng, n):
    x, z = rng.integers(2, size=(2, n))
    return x ^ z, x, z


@family("coins that follow z, given z", 0)
def _(rng, n):
    z = rng.standard_normal(n)
    return *(1 * (z + rng.standard_normal((2, n)) > 0)), z


@family("spreads that follow z, given z", 0)
def _(rng, n):
    z = rng.standard_normal(n)
    return *(np.exp(z) * rng.standard_normal((2, n))), z


def partial(d):
    @family(f"ρ = 0.75, given {d}", gaussian(0.75))
    def _(rng, n):
        z = rng.standard_normal((n, d))
        return *(np.array(pair(rng, n)) + z.sum(axis=1)), z


for size in 1, 2, 4:
    partial(size)


@family("a slope with the sign of z, given z", gaussian(0.75))
def _(rng, n):
    (y, x), z = pair(rng, n), rng.standard_normal(n)
    return y * np.sign(z), x, z
