"""Each part of `select` and `noise_floor`: how to switch it off, and a problem that needs it.

A problem takes a random generator, and says whether the answer was right.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import deltapi
from deltapi import systems
from deltapi._methods import basis, contrasts, covariance, independence, residual
from deltapi._papers.linear import LinearFit

HOME = "deltapi._methods."


def off(name, value):
    return lambda: patch(HOME + name, value)


def no_share(*kinds):
    return lambda: patch.dict(independence.SHARES, dict.fromkeys(kinds, 1e-300))


def selects(X, y, inputs):
    return set(deltapi.select(X, y).selected) == set(inputs)


def reads(X, y, sigma, within=0.15):
    return abs(deltapi.noise_floor(X, y).sigma / sigma - 1) < within


def red(rng, shape, memory):
    return lfilter([1], [1, -memory], rng.standard_normal(shape), axis=0) * (1 - memory**2) ** 0.5


def system(name, n=500):
    def problem(rng):
        case = systems.problem(name, n, seed=int(rng.integers(10**9)))
        return selects(case.X, case.y, case.inputs)

    problem.__doc__ = f'the system "{name}"'
    return problem


def seasonal(rng, columns):
    days = pd.date_range("2000", periods=1500)
    cycle = np.sin(2 * np.pi * (np.c_[:1500] / 365.25 + rng.random(columns)))
    return pd.DataFrame(cycle + 0.5 * rng.standard_normal((1500, columns)), days)


def shared_cycle(rng):
    """rain gauges that share only the wet season"""
    wet = np.sin(2 * np.pi * np.c_[:5000] / 365.25) > 0.5
    rain = (rng.random((5000, 6)) < 0.02 + 0.9 * wet) * rng.gamma(3, 2, (5000, 6))
    table = pd.DataFrame(rain, pd.date_range("2000", periods=5000))
    return selects(table.iloc[:, 1:], table[0], [])


def monthly(rng):
    """monthly series that share only a sharp season"""
    table = rng.gamma(0.5, 4, 12)[np.c_[:240] % 12] + rng.standard_normal((240, 6))
    table = pd.DataFrame(table, pd.date_range("2000", periods=240, freq="MS"))
    return selects(table.iloc[:, 1:], table[0], [])


def sunshine(rng):
    """hourly series that share only the sun"""
    hours = pd.date_range("2000", periods=8000, freq="h")
    height = 0.3 * np.sin(2 * np.pi * np.c_[:8000] / 8766) - np.cos(2 * np.pi * np.c_[:8000] / 24)
    table = pd.DataFrame(height.clip(0) + 0.1 * red(rng, (8000, 3), 0.7), hours)
    return selects(table.iloc[:, 1:], table[0], [])


def rush_hours(rng):
    """hourly series that share only the working week"""
    hours = pd.date_range("2000", periods=2000, freq="h")
    rush = (hours.day_of_week < 5) & hours.hour.isin([8, 17, 18])
    table = pd.DataFrame((1 + 2 * np.c_[rush]) * np.exp(0.15 * red(rng, (2000, 3), 0.7)), hours)
    return selects(table.iloc[:, 1:], table[0], [])


def steep_trends(rng):
    """series that share only a steep trend"""
    table = np.c_[:500] * rng.uniform(1, 2, 6) + rng.standard_normal((500, 6))
    return selects(table[:, 1:], table[:, 0], [])


def weak_under_walk(rng):
    """a weak driver under a random walk"""
    X = rng.standard_normal((500, 6))
    return selects(X, 0.3 * X[:, 0] + rng.standard_normal(500).cumsum(), [0])


def curve_under_smooth_noise(rng):
    """a curve under very smooth noise"""
    X = rng.gamma(0.5, 5, (1500, 1)).round(1)[np.c_[2:1500] - np.arange(3), 0]
    noise = gaussian_filter1d(rng.standard_normal(1498), 5) + 1e-4 * rng.standard_normal(1498)
    return selects(X, np.log1p(X[:, 1]) + noise, [1])


def copy_of_the_past(rng):
    """a noisy copy of the target's past"""
    past, X = red(rng, 1001, 0.9), rng.standard_normal((1000, 5))
    X[:, 0] = past[:-1]
    return selects(X, past[1:] + 0.05 * rng.standard_normal(1000), [0])


def walk_ahead(rng):
    """a short random walk on its own lags"""
    return selects(*deltapi.embed(rng.standard_normal(60).cumsum(), lags=3), ["x[t-1]"])


def trending_walk(rng):
    """a random walk with a steep drift"""
    return selects(*deltapi.embed(rng.normal(20, 1, 60).cumsum(), lags=3), ["x[t-1]"])


def dry(rng):
    """noise that grows with a column that is mostly zero"""
    X = ((rng.random((1000, 9)) < 0.1) * rng.gamma(1, 5, (1000, 9))).round(1)
    return selects(X, X[:, 0] * rng.lognormal(0, 0.5, 1000), [0])


def spikes(rng):
    """a slow series that moves in rare jumps"""
    X = rng.standard_normal((1000, 6))
    return selects(X, 0.4 * X[:, 0] + rng.standard_t(1.2, 1000).clip(-300, 300).cumsum(), [0])


def multiplied(rng):
    """a weak factor beside a strong one"""
    X = rng.standard_normal((500, 6))
    return selects(X, np.exp(2 * X[:, 0] + 0.15 * X[:, 1] + 0.5 * rng.standard_normal(500)), [0, 1])


def product_and_copies(rng):
    """a product, beside a noisy copy of it"""
    X = rng.standard_normal((500, 5))
    X[:, 2] = X[:, 0] * X[:, 1] + X[:, 2]
    return selects(X, X[:, 0] * X[:, 1] + X[:, 0] + 0.3 * rng.standard_normal(500), [0, 1])


def modulated(rng):
    """an input that only sets the slope of another"""
    X = rng.standard_normal((500, 10))
    return selects(X, X[:, 0] * (1 + 0.4 * X[:, 1]) + rng.standard_normal(500), [0, 1])


def ripple(rng):
    """a faint ripple"""
    X = rng.uniform(-1, 1, (500, 6))
    return selects(X, 0.6 * np.sin(12 * X[:, 0]) + rng.standard_normal(500), [0])


def sum_as_decoy(rng):
    """a decoy that is the sum of the inputs"""
    X = rng.standard_normal((500, 5))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
    return selects(X, X[:, 0] + X[:, 1] + 0.3 * rng.standard_normal(500), [0, 1])


def few_rows(rng):
    """six inputs in 60 rows"""
    X = rng.standard_normal((60, 10))
    return selects(X, X[:, :6] @ [32, 16, 8, 4, 2, 1] + rng.standard_normal(60), range(6))


def trending_driver(rng):
    """a driver's wobbles about a steep trend"""
    wobbles = rng.standard_normal((300, 6))
    return selects(np.c_[:300] + wobbles, 0.5 * wobbles[:, 3] + rng.standard_normal(300), [3])


def sorted_by_target(rng):
    """rows sorted by the target"""
    X = rng.standard_normal((500, 5))
    y = X[:, 0] + X[:, 1] + rng.standard_normal(500)
    return selects(X[np.argsort(y)], np.sort(y), [0, 1])


def grouped(rng):
    """slow inputs, in rows that are grouped by site"""
    X = pd.DataFrame(red(rng, (600, 4), 0.8)).assign(site=np.repeat([*"abcd"], 150))
    return selects(X, np.repeat([0, 3, 1, 2], 150) + red(rng, 600, 0.6), ["site"])


def floods(rng, n=3000):
    """Inputs with long tails, and noise that sits where they are largest."""
    X = rng.lognormal(0, 1.2, (n, 3))
    return X, X[:, 0] * (1 + X[:, 1]) * rng.choice([-1, 1], n) / 10


def flood_noise(rng):
    """noise that sits on rare, isolated rows"""
    X, noise = floods(rng)
    return reads(X, X[:, 0] + noise, noise.std())


def steep_plane(rng):
    """the same, on a steep plane with a slight curve"""
    X, noise = floods(rng)
    return reads(X, 50 * X.sum(axis=1) + np.sqrt(X[:, 2]) + noise, noise.std())


def long_floods(rng):
    """a few huge errors among 60,000 rows"""
    x = rng.standard_normal(60_000)
    noise = rng.standard_normal(60_000) * np.where(rng.random(60_000) < 1e-4, 200, 1)
    return reads(x, x + noise, noise.std(), 0.05)


def curved(rng):
    """the system "Friedman" """
    case = systems.problem("Friedman", seed=int(rng.integers(10**9)))
    return reads(case.X[case.inputs], case.y, 1, 0.12)


def six_sines(rng):
    """a sum of sines of six inputs"""
    X = rng.standard_normal((1500, 6))
    return reads(X, np.sin(2 * X).sum(axis=1) + 0.3 * rng.standard_normal(1500), 0.3, 0.3)


def oversampled(rng):
    """oversampled series"""
    series = gaussian_filter1d(rng.standard_normal((3000, 4)), 5, axis=0)
    series /= series.std(axis=0)
    return reads(series[:, 1:], np.sin(series[:, 1]) + 0.3 * series[:, 0], 0.3, 0.2)


def cycle_and_noise(rng):
    """a season, and an input that does not tell it"""
    y = seasonal(rng, 1)[0]
    return reads(pd.Series(rng.standard_normal(1500), y.index), y, 0.5)


def slight_curve(rng):
    """a slight curve"""
    x = rng.standard_normal(1000)
    return deltapi.noise_floor(x, x + 0.15 * x**2 + rng.standard_normal(1000)).nonlinear


def curve_in_the_calm(rng):
    """a curve among the calm rows"""
    x = rng.lognormal(0, 1, 2000)
    return deltapi.noise_floor(x, np.minimum(2 * x, 1) + x * rng.normal(0, 0.7, 2000)).nonlinear


def three_way_sign(rng):
    """the sign of a product of three inputs"""
    X = rng.standard_normal((1000, 3))
    return deltapi.noise_floor(X, np.sign(X.prod(axis=1)) + rng.normal(0, 0.3, 1000)).nonlinear


def _then(owner, change):
    """A constructor that makes one `change` to what it has built."""
    build = owner.__init__

    def changed(self, *args, **options):
        build(self, *args, **options)
        vars(self).update(change(self))

    return lambda: patch.object(owner, "__init__", changed)


def _evenly(self, count):
    rows = np.arange(0, len(self.y), 1 + len(self.y) // (count + 1))
    return contrasts.Sample(rows, np.full(len(rows), 1 / len(rows)))


def _no_cells(cells):
    return {"cell": 0 * cells.cell, "means": 0}


SELECT = {
    "the season": (off("search.cycles", lambda *_: []), monthly),
    "the day through the year": (_then(basis.Basis, lambda b: {"year": b.year[:0]}), sunshine),
    "the times of the week": (off("basis.times_of_week", lambda _: None), rush_hours),
    "the trend": (_then(basis.Basis, lambda _: {"trend": False}), steep_trends),
    "prewhitening": (off("sieve.prewhitening", lambda *_: None), weak_under_walk),
    "refitting the filter": (off("sieve.ROUNDS", 1), curve_under_smooth_noise),
    "the unfiltered test": (
        _then(covariance.Response, lambda self: {"residuals": self.residuals[-1:]}),
        copy_of_the_past,
    ),
    "Bartlett's formula": (off("residual.inflation", lambda *_: 1), system("red null")),
    "the target's own past": (off("basis.own_past", lambda _: {}), walk_ahead),
    "columns that order the rows": (off("basis.in_order", lambda _: False), grouped),
    "shuffling sorted rows": (off("selection.unsorted", lambda table, _: table), sorted_by_target),
    "the sandwich": (off("residual.sandwich", lambda *_: 1), dry),
    "robustified residuals": (off("residual.bent", lambda values: values), spikes),
    "the target's scale": (off("basis.normalised", lambda y: y), multiplied),
    "products in the fit": (off("sieve.PRODUCTS", 0), product_and_copies),
    "a higher bar for few rows": (off("sieve.FEW_ROWS", 0), few_rows),
    "cells": (_then(residual.Cells, _no_cells), shared_cycle),
    "the bound on misfit": (off("residual.Cells.misfit", lambda *_: 0), system("Ikeda")),
    "the line block": (no_share("line"), trending_driver),
    "curves shared with an input": (off("independence.DOUBLE", 9), trending_walk),
    "the curve blocks": (no_share("curve", "ripple"), ripple),
    "the product blocks": (no_share("product"), modulated),
    "the spread blocks": (no_share("spread"), system("spread only")),
    "pairs": (no_share("pair"), system("sign")),
    "swaps": (off("search.RIVALS", 0), system("TAR2", 300)),
    "backward steps": (
        off("search.Stepwise._backward", lambda self: {j: self._defend(j) for j in self.chosen}),
        sum_as_decoy,
    ),
}
FLOOR = {
    "the plane beneath": (
        off("noise_floor.linear_fit", lambda table, _: LinearFit(table)),
        steep_plane,
    ),
    "a low degree": (off("contrasts.Contrasts.best_degree", lambda *_: 2), flood_noise),
    "a high degree": (off("contrasts.Contrasts.best_degree", lambda *_: 0), curved),
    "sampling by size": (off("contrasts.Contrasts.sample", _evenly), long_floods),
    "the held-out ceiling": (off("noise_floor._ceiling", lambda *_: 1), six_sines),
    "the Theiler window": (off("theiler.GONE", 2), oversampled),
    "the season as an input": (off("noise_floor.cycles", lambda *_: []), cycle_and_noise),
    "the test of curvature": (off("noise_floor.curvature_p_value", lambda *_: 1), slight_curve),
    "its weights": (
        off("nonlinearity._precision", lambda _, r: np.ones(len(r))),
        curve_in_the_calm,
    ),
    "a floor under the plane": (off("noise_floor.ndtr", lambda _: 1), three_way_sign),
}
PARTS = SELECT | FLOOR


def right(part, on, seed):
    switch_off, problem = PARTS[part]
    with nullcontext() if on else switch_off():
        return bool(problem(np.random.default_rng(seed)))
