"""Pictures of results. Nothing here computes."""

from typing import Any

import numpy as np

from deltapi._style import axes, plain


def delta_curves(result: Any, ax: Any) -> Any:
    ax = axes(ax)
    names = ["no input", *(f"+ {plain(label)}" for label in result.dependability.index)]
    for d, (curve, error) in enumerate(
        zip(result.probability, result.probability_error, strict=True)
    ):
        style = ["-", "--", "-.", ":"][d % 4]  # curves often coincide
        (line,) = ax.plot(result.epsilon, curve, style, label=names[d])
        band = np.clip([curve - error, curve + error], 0, 1)
        ax.fill_between(result.epsilon, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    visible = result.epsilon[np.argmax(result.probability.max(axis=0) > 0.02)]
    ax.set(xscale="log", xlim=(max(visible, 1e-3), result.epsilon[-1]), ylim=(0, 1.03))
    ax.set(xlabel="ε (standard deviations of the target)", ylabel="P(|Δy| ≤ ε | close inputs)")
    ax.legend(ncols=1 + len(names) // 9)
    return ax


def selection_steps(result: Any, ax: Any) -> Any:
    ax = axes(ax)
    steps = result.steps.dropna(subset="pic")
    at = np.arange(len(steps))
    ax.barh(at, steps["pic"], height=0.6, label="input")
    ax.plot(steps["runner_up_pic"], at, "D", color="C1", label="runner-up")
    words = steps["decision"].replace("stopped", "not added")
    ax.set_yticks(
        at, [f"{plain(i)} ({word})" for i, word in zip(steps["input"], words, strict=True)]
    )
    ax.set(xlabel="partial informational correlation (PIC)", ylabel="step", xlim=(0, 1))
    ax.set_ylim(max(len(steps), 1) - 0.5, -0.5)
    ax.legend()
    return ax


def noise_curve(result: Any, ax: Any) -> Any:
    ax = axes(ax)
    curve = result.curve
    label = "noise floor" if result.resolved else "upper bound on the noise floor"
    ax.errorbar(curve.index, curve["sigma"], 1.96 * curve["error"], fmt="o-", label=label)
    ax.axhline(result.linear_sigma, color="C1", linestyle="--", label="linear residual")
    ax.set(xscale="log", xlabel="rows used", ylabel="noise (units of the target)")
    ax.set_xticks(curve.index, [f"{rows:,}" for rows in curve.index])
    ax.set_xticks([], minor=True)
    ax.set_ylim(0, 1.15 * max(result.linear_sigma, curve["sigma"].max(), 1e-300))
    ax.legend()
    return ax


def gain(result: Any, ax: Any) -> Any:
    ax = axes(ax)
    ax.plot(result.interval, [0, 0], "C0|-", markersize=12, label="95% interval")
    ax.plot(result.gain, 0, "C0o", label="gain")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks([0], ["\n".join(map(plain, result.candidates[:12]))])
    ax.set(xlabel="share of the variance that is added out of sample", ylabel="candidates")
    ax.legend()
    return ax
