"""Wells with a known response to real weather, and pastas' model of a well."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve, lfilter
from scipy.stats import gamma

from deltapi import compendium
from deltapi._extras import require


def evaporation(temperature):
    """Oudin et al. (2005), in mm a day, with a sine for the radiation at 50° north."""
    radiation = 24.5 - 17 * np.cos(2 * np.pi * (temperature.index.day_of_year + 10) / 365.25)
    return (temperature + 5).clip(lower=0) * radiation / 245


def well(seed, years=30):
    """Daily weather with a head about every two weeks, and the truth about that head.

    The weather is the Fulda's, a year at a time in random order. The noise has a memory of weeks.
    """
    rng, fulda = np.random.default_rng(seed), compendium.observed("fulda", index_col=0)
    days = pd.date_range("1990", str(1990 + years), inclusive="left", name="date")
    rows = 1461 * rng.integers(10, size=years)[days.year - 1990] // 4 + days.day_of_year - 1
    rain, warmth = (
        pd.Series(fulda[name].take(rows).to_numpy(), days) for name in ("Prec", "tmean")
    )
    table = pd.DataFrame({"rain": rain, "evaporation": evaporation(warmth)})

    shape, mean = rng.uniform(0.8, 2), np.exp(rng.uniform(np.log(20), np.log(300)))
    response = gamma(shape, scale=mean / shape)
    recharge = table.rain - rng.uniform(0.7, 1.4) * table.evaporation
    head = fftconvolve(recharge - recharge.mean(), np.diff(response.cdf(range(5000))))[: len(days)]
    head = pd.Series(head / head.std(), days)
    keep = np.exp(-1 / rng.uniform(20, 80))
    noise = lfilter([(1 - keep**2) ** 0.5], [1, -keep], rng.standard_normal(len(days)))
    read = np.isin(range(len(days)), 5 * 365 + np.cumsum(rng.integers(12, 18, len(days))))
    table["head"] = (head + rng.uniform(0.2, 0.45) * noise).where(read)
    return table, SimpleNamespace(mean_head=head, half=response.median())


def pastas_forecast(table, fitted, asked):
    """A gamma response to recharge, fitted to the heads at the times `fitted`."""
    pastas = require("pastas", "peers")
    pastas.set_log_level("ERROR")
    model = pastas.Model(table["head"][fitted])
    pastas.RechargeModel(model, table.rain / 1000, table.evaporation / 1000, pastas.Gamma(), "r")
    model.solve(report=False)
    return model.simulate(tmax=asked[-1])[asked]
