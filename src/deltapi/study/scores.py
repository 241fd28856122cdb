"""Measures of a forecast's skill."""

import numpy as np
import pandas as pd

LEVELS = (np.arange(50) + 0.5) / 50  # of the quantiles that stand for a forecast's distribution
BOUNDS = ["5%", "95%"]


def score(forecast: pd.DataFrame, quantiles: np.ndarray | None = None) -> pd.DataFrame:
    """Of each model's column against `observed`, on the rows that all of them forecast.

    `quantiles` are those of the first model at `LEVELS`. For the CRPS, the others are given the
    distribution of their own errors on these rows, which flatters them a little.
    """
    whole = forecast.notna().all(axis=1).to_numpy()
    models = forecast[whole].drop(columns=BOUNDS, errors="ignore")
    observed, rows = models.pop("observed").to_numpy(), {}
    for place, (name, values) in enumerate(models.items()):
        errors = observed - values.to_numpy()
        spread = values.to_numpy()[:, None] + np.quantile(errors, LEVELS)
        spread = spread if place or quantiles is None else quantiles[whole]
        with np.errstate(divide="ignore", invalid="ignore"):
            efficiency = 1 - np.mean(errors**2) / observed.var()
            rows[name] = {
                "RMSE": np.mean(errors**2) ** 0.5,
                "R²": efficiency,
                "rows": len(errors),
                "NSE": efficiency,
                "KGE": kling_gupta(observed, values.to_numpy()),
                "CRPS": ranked_probability(observed, spread),
            }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return table.replace([np.inf, -np.inf], np.nan)


def kling_gupta(observed: np.ndarray, forecast: np.ndarray) -> float:
    """Gupta, Kling, Yilmaz and Martinez (2009). A constant forecast has no correlation."""
    product = np.mean((observed - observed.mean()) * (forecast - forecast.mean()))
    correlation = product / (observed.std() * forecast.std()) if np.ptp(forecast) else 0.0
    ratios = correlation, forecast.std() / observed.std(), forecast.mean() / observed.mean()
    return float(1 - np.linalg.norm(np.subtract(ratios, 1)))


def ranked_probability(observed: np.ndarray, quantiles: np.ndarray) -> float:
    """The CRPS, as twice the mean pinball loss (Laio and Tamea 2007)."""
    errors = observed[:, None] - quantiles
    return float(2 * np.mean(errors * (LEVELS - (errors < 0))))


def coverage(forecast: pd.DataFrame) -> float:
    """A value on a bound is inside, as a dry day is."""
    low, high = forecast[BOUNDS].to_numpy().T
    slack = 1e-9 * abs(forecast["observed"]).max()
    return float(forecast["observed"].between(low - slack, high + slack).mean())
