"""Seeded generators of the systems that the methods are tried on."""

from deltapi.systems._flows import lorenz, mackey_glass, rossler
from deltapi.systems._maps import henon, ikeda, logistic
from deltapi.systems._problems import STANDARD, WIDER, Problem, problem
from deltapi.systems._series import autoregression, nlr, tar1, tar2

__all__ = [
    "STANDARD",
    "WIDER",
    "Problem",
    "autoregression",
    "henon",
    "ikeda",
    "logistic",
    "lorenz",
    "mackey_glass",
    "nlr",
    "problem",
    "rossler",
    "tar1",
    "tar2",
]
