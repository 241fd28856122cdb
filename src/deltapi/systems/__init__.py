"""Seeded generators of the systems that the methods are tried on."""

from ._maps import henon, ikeda, logistic
from ._series import autoregression, nlr, tar1, tar2

__all__ = ["autoregression", "henon", "ikeda", "logistic", "nlr", "tar1", "tar2"]
