"""Charts, each drawn on a Matplotlib axis that the caller owns."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, StrMethodFormatter

from workup.evaluation.metrics import Score
from workup.evaluation.outer import Evaluation

POLICY, PANEL, ALL_TESTS = "#0b6e99", "#c2570c", "#3d4752"


def plot_frontier(ax: Axes, evaluation: Evaluation, frontier: pd.DataFrame | None) -> None:
    """Accuracy against mean spend. Shapes and dashes tell the lines apart in black and white."""
    if frontier is not None:
        curve = frontier.sort_values("mean_cost")
        label = "Policy at other stopping points (inner folds)"
        ax.plot(curve["mean_cost"], curve["accuracy"], color=POLICY, alpha=0.6, label=label)
    if evaluation.panels is not None:
        scores = evaluation.panels.curve
        ax.plot(
            [score.mean_cost for score in scores],
            [score.accuracy.value for score in scores],
            "s--",
            color=PANEL,
            markersize=4,
            linewidth=1.2,
            label="Best fixed panel for each budget",
        )
    _point(ax, evaluation.all_tests.score, "D", ALL_TESTS, "All tests, with 95% interval")
    _point(ax, evaluation.policy, "o", POLICY, "Chosen policy, with 95% interval")

    # A good policy spends a small part of the full price, which a linear axis would crush.
    ax.set_xscale(
        "function", functions=(lambda x: x / (abs(x) ** 0.5 + 1e-12), lambda x: x * abs(x))
    )
    dearest = ax.dataLim.x1 or 1.0
    ticks = [float(f"{dearest * share:.1g}") for share in (0, 0.01, 0.04, 0.12, 0.3, 0.6)]
    ax.set_xticks([*ticks, dearest])
    ax.set_xlim(-0.0004 * dearest, 1.06 * dearest)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}" if dearest >= 100 else "{x:.3g}"))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.002))
    ax.set_xlabel("Mean spend per case (square-root scale)")
    ax.set_ylabel("Accuracy")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e4e8ec", linewidth=0.8)
    ax.set_axisbelow(True)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)


def _point(ax: Axes, score: Score, marker: str, colour: str, label: str) -> None:
    accuracy = score.accuracy
    ax.errorbar(
        score.mean_cost,
        accuracy.value,
        yerr=[[accuracy.value - accuracy.low], [accuracy.high - accuracy.value]],
        fmt=marker,
        color=colour,
        markersize=8,
        markeredgecolor="white",
        capsize=4,
        label=label,
        zorder=3,
    )
