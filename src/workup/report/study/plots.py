"""Charts of a study, each drawn on a Matplotlib axis that the caller owns."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from workup._utils.arrays import Floats
from workup.study.posterior import ErrorEstimate
from workup.study.sampling.sizing import ErrorForecast, SampleSize

# Dashes tell the rules apart in black and white.
STYLES = {
    "horizon": ("#0b6e99", "-"),
    "knowledge-gradient": ("#0b6e99", "-"),  # never beside the horizon rule
    "balanced": ("#c2570c", "--"),
    "random": ("#3d4752", ":"),
    "one-step": ("#7b4ea3", "-."),
    "guarded": ("#1b8a5a", (0, (6, 1))),
}


def plot_history(ax: Axes, history: Sequence[ErrorEstimate]) -> None:
    errors, spreads = np.array(history).T
    count, (colour, _) = np.arange(len(errors)), STYLES["horizon"]
    low, high = np.maximum(errors - spreads, 0), errors + spreads
    ax.plot(count, errors, color=colour, marker="." if len(count) < 40 else "", label="Estimate")
    ax.fill_between(count, low, high, color=colour, alpha=0.15, linewidth=0, label="Give or take")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Specimens so far")


def plot_learning_curve(
    ax: Axes,
    curve: Mapping[int, ErrorForecast],
    least_error: float,
    goal: float | None,
    size: SampleSize | None,
) -> None:
    """`curve` is by the number of further specimens, and `goal` is the error to get down to."""
    (colour, _), counts = STYLES["horizon"], list(curve)
    errors, low, high = np.array([(each.error, each.low, each.high) for each in curve.values()]).T
    ax.plot(counts, errors, color=colour, label="Forecast")
    ax.fill_between(counts, low, high, color=colour, alpha=0.15, linewidth=0, label="80% interval")
    ax.axhline(least_error, color="#3d4752", linestyle=":", label="With unlimited specimens")
    if goal is not None:
        ax.axhline(
            goal,
            color="#c2570c",
            linestyle="--",
            label=f"Goal: {100 * goal:.4g}% error",
        )
    if size is not None and size.specimens:
        ax.axvline(
            size.specimens, color="#c2570c", linewidth=0.8, label=f"The goal needs {size.specimens}"
        )
    ax.set_xlabel("Further specimens, in the best mix of classes")


def plot_rules(ax: Axes, spend: Floats, errors: Mapping[str, Floats]) -> None:
    for rule, curve in errors.items():
        colour, dashes = STYLES[rule]
        ax.plot(spend, curve, color=colour, linestyle=dashes, label=rule.capitalize())


def finish(ax: Axes, label: str, percent: bool = True) -> None:
    ax.set_ylabel(label)
    if percent:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e4e8ec", linewidth=0.8)
    ax.set_axisbelow(True)
    ax.legend(frameon=False)
