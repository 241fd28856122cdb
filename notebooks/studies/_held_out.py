"""Three fitted models beside the noise floor, for the studies of real records."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

import deltapi

MODELS = ["linear", "weighted k-NN", "boosting"]


def model_errors(X, y, held):
    """Select and fit on the rows not `held`. Return the selection, and every row's errors."""
    neighbours = deltapi.PartialWeightRegressor().fit(X[~held], y[~held])
    inputs = X[neighbours.selection_.selected]
    with threadpool_limits(1):  # Boosting's threads only wait for each other on so few rows.
        linear, boosting = (
            model.fit(inputs[~held], y[~held]).predict(inputs)
            for model in (LinearRegression(), HistGradientBoostingRegressor(random_state=0))
        )
    forecasts = np.column_stack([linear, neighbours.predict(X), boosting])
    return neighbours.selection_, pd.DataFrame(forecasts, y.index, MODELS).sub(y, axis=0)


def beside_floor(inputs, y, errors, rows):
    """On `rows` alone: the noise floor, its 95% interval, and each model's RMS error."""
    floor = deltapi.noise_floor(inputs[rows], y[rows])
    low, high = floor.interval
    return {"floor": floor.sigma, "low": low, "high": high, **np.sqrt((errors[rows] ** 2).mean())}


def report_under(table, floor):
    """Name each model that gets under `floor`, and set it beside the floor of its own rows."""
    under = table[MODELS].lt(floor, axis=0).stack()
    if not under.any():
        print("No model gets under the floor of the fitted rows.")
    for rows, model in under.index[under]:
        own, error = table.loc[rows], table.loc[rows, model]
        place = "above" if error > own.high else "within" if error >= own.low else "BELOW"
        print(
            f"{rows}: {model} gets under the floor of the fitted rows, at {error:.3g}. That is "
            f"{place} the interval for the floor of these rows, {own.low:.3g} to {own.high:.3g}."
        )


def plot_beside_floor(table, *, xlabel, ylabel, yscale="linear"):
    figure, ax = plt.subplots(figsize=(8.5, 3.8))
    at = np.arange(len(table))
    reach = [table.floor - table.low, table.high - table.floor]
    ax.errorbar(at - 0.24, table.floor, reach, fmt="k_", ms=14, label="floor of these rows, 95%")
    for place, (model, marker) in enumerate(zip(MODELS, "osD", strict=True)):
        ax.plot(at - 0.08 + 0.12 * place, table[model], marker, ms=7, label=model)
    ax.set(xticks=at, xticklabels=table.index, xlabel=xlabel, ylabel=ylabel, yscale=yscale)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
