"""The figures of a study. Each is narrow enough for a phone or one column of a journal."""

from collections.abc import Hashable
from textwrap import fill, shorten
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deltapi._extras import require
from deltapi._methods.noise_floor import NoiseFloor
from deltapi._style import plain
from deltapi.study.backtest import Backtest
from deltapi.study.captions import NEIGHBOURS, listed, number, when

_WIDTH = 4.8  # inches
_ROWS, _SHOWN = 12, 120


class Chart(NamedTuple):
    figure: Any
    caption: str
    alt: str  # what it shows, for those who cannot see it


def gains(test: Backtest) -> Chart | None:
    record, shares = test.record, test.selection.gains.clip(lower=0)
    if not len(shares):
        return None
    names = record.names
    alt = "The gains of the selected inputs: "
    alt += listed(f"{names.get(label, label)}, {share:.1%}" for label, share in shares.items())
    caption = "The share of the variation, beyond season and trend, that each input adds."
    if not record.candidates:
        top = 100 * shares.nlargest(_ROWS)[::-1]
        figure, ax = _panels(1 + 0.3 * len(top))
        ax.bar_label(ax.barh(range(len(top)), top), fmt=" %.1f")
        ax.set(xlabel="gain (%)", yticks=range(len(top)), yticklabels=map(_label, top.index))
        ax.margins(x=0.2)
        return Chart(figure, caption, alt)

    grid = pd.DataFrame(record.candidates.values(), list(record.candidates)).assign(gain=shares)
    columns = grid.groupby("column")["gain"].sum().sort_values(ascending=False).index[:_ROWS]
    grid = grid[grid["column"].isin(columns)]
    kinds = {"earlier": ("lag", grid[grid["half_life"] == 0])}
    kinds["half-life of the average"] = "half_life", grid[grid["half_life"] > 0]
    kinds = {name: each for name, each in kinds.items() if len(each[1])}
    heights = [part["column"].nunique() + 0.5 for _, part in kinds.values()]
    figure, axes = _panels(
        0.42 * sum(heights) + 0.6 * len(kinds), len(kinds), height_ratios=heights
    )
    for ax, (name, (field, part)) in zip(np.ravel(axes), kinds.items(), strict=True):
        rows, (x, places) = columns[columns.isin(part["column"])], pd.factorize(part[field], True)
        y, chosen = rows.get_indexer(part["column"]), part["gain"].notna().to_numpy()
        ax.scatter(x[~chosen], y[~chosen], 5, "C7")
        ax.scatter(
            x[chosen], y[chosen], 28 + 350 * part["gain"][chosen] / (shares.max() or 1), "C0"
        )
        for at in np.flatnonzero(part["gain"] >= max(0.005, shares.nlargest(4).min())):
            text = f"{part['gain'].iloc[at]:.0%}"
            ax.text(x[at], y[at] - 0.36, text, ha="center", va="bottom", size=9)
        ticks = range(0, len(places), 1 + (len(places) - 1) // (13 if field == "lag" else 8))
        ax.set_xticks(ticks, [f"{places[i] * record.step.size:g}" for i in ticks], size=10)
        ax.set_yticks(range(len(rows)), map(_label, rows))
        unit = f"{record.step.unit}s"
        ax.set(xlabel=f"{unit} earlier" if field == "lag" else f"{name}, in {unit}")
        ax.set(xlim=(-0.7, len(places) - 0.3), ylim=(len(rows) - 0.5, -0.9))
    return Chart(figure, f"{caption} Blue was selected, and grey was tried.", alt)


def shapes(test: Backtest, effects: dict[Hashable, pd.Series]) -> Chart | None:
    if not effects:
        return None
    across, names, said = min(2, len(effects)), test.record.names, []
    down = -(-len(effects) // across)
    figure, axes = _panels(2.2 * down + 0.2, down, across)
    for ax, (label, effect) in zip(np.ravel(axes), effects.items(), strict=False):
        name = names.get(label, str(label))
        if effect.index.dtype.kind == "f":
            ax.plot(effect.index, effect, "o-", markersize=3)
            ax.locator_params(nbins=4)
        else:
            ax.plot(range(len(effect)), effect, "o")
            ax.set_xticks(range(len(effect)), map(_label, effect.index), rotation=90)
        ax.axhline(0, color="C7", linewidth=0.8)
        ax.set_xlabel(plain(fill(shorten(name, 66), 24)), size=10)
        said.append(f"{name}: from {number(effect.iloc[0])} to {number(effect.iloc[-1])}")
    for ax in np.ravel(axes)[len(effects) :]:
        ax.remove()
    figure.supylabel(f"effect on {_label(test.record.y.name)}", size=11)
    caption = "How the forecast moves with each leading input. A straight line is a linear effect."
    return Chart(figure, caption, f"The effect over each input's range. {listed(said)}")


def models(test: Backtest, floor: NoiseFloor, regimes: pd.DataFrame) -> Chart:
    errors = test.scores["RMSE"].sort_values(ascending=False)
    panels = {"all held-out rows": (errors, floor.sigma)}
    panels |= {
        f"{name} forecasts": (row[errors.index], row["floor"]) for name, row in regimes.iterrows()
    }
    figure, axes = _panels(0.7 + (0.2 * len(errors) + 0.55) * len(panels), len(panels))
    name = "noise floor" + ", upper bound" * (not floor.resolved)
    for ax, (title, (error, sigma)) in zip(np.ravel(axes), panels.items(), strict=True):
        bars = ax.barh(error.index, error, color=np.where(error.index == NEIGHBOURS, "C0", "0.75"))
        line = ax.axvline(sigma, color="C1", linestyle="--", label=name, zorder=3)
        ax.set_xlim(0, 1.25 * max(error.max(), sigma) or 1)
        for bar, value in zip(bars, error, strict=True):
            ax.text(
                1,
                bar.get_center()[1],
                number(value),
                transform=ax.get_yaxis_transform(),
                ha="right",
                va="center",
                size=9,
            )
        ax.set_title(title, loc="left")
        ax.tick_params(labelsize=10)
        ax.locator_params("x", nbins=4)
    ax.set_xlabel("root mean square error")
    figure.legend(handles=[line], loc="outside upper right")
    caption = "Each model's error on the held-out rows, beside the noise floor of the earlier rows."
    if len(regimes):
        caption += " The noise is uneven, so the rows are also split by the level of our forecast."
    alt = listed(f"{model} {number(error)}" for model, error in errors[::-1].items())
    return Chart(figure, caption, f"Errors: {alt}. The floor is {number(floor.sigma)}")


def horizons(test: Backtest, lead_times: pd.DataFrame) -> Chart | None:
    errors = lead_times.T.clip(lower=1e-6 * lead_times.max(axis=None) or 1e-300)
    if len(errors) < 2:
        return None
    figure, ax = _panels(3.8)
    lead, step = errors.index * test.record.step.size, test.record.step
    for (model, error), marker in zip(errors.items(), "osv^DPX", strict=False):
        ours = model == NEIGHBOURS
        ax.plot(lead, error, marker=marker, label=model, linewidth=1 + 2 * ours, zorder=2 + ours)
    ax.set(xlabel=f"{step.unit}s ahead", ylabel="root mean square error", yscale="log")
    ax.set_yticks(np.geomspace(errors.min(axis=None), errors.max(axis=None), 5))
    ax.set_yticklabels(map(number, ax.get_yticks()))
    ax.minorticks_off()
    ax.set_xticks(lead[:: 1 + len(lead) // 12])
    figure.legend(loc="outside upper center", ncols=2)
    alt = listed(f"{number(e)} at {step.times(h)}" for h, e in errors[NEIGHBOURS].items())
    return Chart(
        figure, "Error by lead time, on a logarithmic scale.", f"Our model's error is {alt}"
    )


def forecast(test: Backtest, outlook: pd.DataFrame) -> Chart:
    record, held, where = test.record, test.forecast, ""
    if held.index.nlevels > 1:
        group = held.index[-1][0]
        outlook = outlook[outlook.index.get_level_values(0) == group].droplevel(0)
        held, where = held.xs(group), f" of {group}"
    held = held.tail(max(_SHOWN // 2, min(_SHOWN, 4 * len(outlook))))
    figure, ax = _panels(3.4)
    if record.candidates:
        ax.fill_between(
            held.index, held["5%"], held["95%"], color="C5", alpha=0.4, lw=0, label="90% interval"
        )
        ax.plot(held[NEIGHBOURS], "C0", linewidth=1.2, label="forecast")
        ax.plot(held["observed"], "k.", markersize=4, label="observed")
        if len(outlook):
            bars = len(outlook) < 20
            ax.vlines(
                outlook.index, outlook["5%"], outlook["95%"], "C3", alpha=0.7 if bars else 0.1
            )
            ax.plot(outlook[NEIGHBOURS], "C1." if bars else "C1", lw=1, label="beyond the record")
        if isinstance(held.index, pd.DatetimeIndex):
            dates = require("matplotlib.dates", "notebooks")
            ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        ax.set_ylabel(_label(record.y.name))
        span = f", from {when(held.index[0])} to {when(held.index[-1])}"
    else:
        ax.vlines(held[NEIGHBOURS], held["5%"], held["95%"], "C5", label="90% interval")
        ax.plot(held[NEIGHBOURS], held["observed"], "k.", markersize=4, label="observed")
        ax.set(xlabel="forecast", ylabel=_label(record.y.name))
        span = ""
    figure.legend(loc="outside upper center", ncols=2)
    caption = f"Our forecasts of the last {len(held)} held-out rows{where}{span}."
    inside = held["observed"].between(held["5%"], held["95%"]).sum()
    low, high = map(number, held["observed"].agg(["min", "max"]))
    alt = f"Forecasts beside values from {low} to {high}, of which {inside} lie in their intervals"
    return Chart(figure, caption, alt)


def _panels(height: float, *shape: int, **options: Any) -> tuple[Any, Any]:
    pyplot = require("matplotlib.pyplot", "notebooks")
    return pyplot.subplots(*shape, figsize=(_WIDTH, height), layout="constrained", **options)


def _label(name: object) -> str:
    text = str(name)
    return plain(fill(text if len(text) <= 30 else f"{text[:29]}…", 16))
