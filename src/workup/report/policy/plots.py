"""The report's charts, which `workup.plots` makes public."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, StrMethodFormatter

from workup.errors import InputError
from workup.report import wording
from workup.report.policy.migrations import migrated

if TYPE_CHECKING:
    from workup.evaluation.choices import Choices

_Result: TypeAlias = Mapping[str, Any]
_BLUE, _ORANGE, _DARK, _GREY, _GREEN = "#0b6e99", "#c2570c", "#3d4752", "#8b96a1", "#2f7d4f"
# Colour, marker and dashes.
_STYLES = {
    "policy": (_BLUE, "o", "-"),
    "fixed_panel": (_ORANGE, "s", "--"),
    "reflex": ("#b0348a", "X", "--"),
    "recorded_practice": (_GREEN, "^", ":"),
    "all_tests": (_DARK, "D", "-."),
    "intake_only": (_GREY, "v", ":"),
}
_OTHER_STYLE = "#7b3fa0", "P", "--"
# Seven colours and eight markers, so that no two classes look alike.
_CLASS_COLOURS = [colour for colour, _, _ in (*_STYLES.values(), _OTHER_STYLE)]
_CLASS_MARKERS = "osX^DvP*"
_MAX_ROWS = 20
_MAX_LINKS = 40
_LINE_LENGTH = 36  # of a label
_NO_PROBABILITIES = "A rule table states no probabilities, so there is nothing to draw."


def plot_frontier(result: _Result, ax: Axes) -> None:
    """Accuracy against mean spend: each strategy with its 95% interval, and the curves between."""
    for name, label, style in (
        ("policy", "The policy at other budgets", {"color": _BLUE, "alpha": 0.55}),
        (
            "fixed_panels",
            "Fixed panels at other budgets",
            {"color": _ORANGE, "ls": "--", "marker": "."},
        ),
    ):
        if curve := sorted((p["mean_cost"], p["accuracy"]) for p in result["frontier"][name]):
            ax.plot(*zip(*curve, strict=True), label=label, linewidth=1.3, **style)
    if practice := wording.strategies(result).get("recorded_practice"):
        spend = practice["mean_cost"]["value"]
        ax.axvline(spend, color=_GREEN, linestyle=":", label="What the doctors spent")
    for name, strategy in wording.diagnosing(result).items():
        colour, marker, _ = _STYLES.get(name, _OTHER_STYLE)
        value, spread = _with_spread([strategy["accuracy"]])
        ax.errorbar(
            strategy["mean_cost"]["value"],
            value,
            yerr=spread,
            fmt=marker,
            color=colour,
            markersize=8,
            markeredgecolor="white",
            capsize=3,
            label=wording.strategy(name),
            zorder=4 if name == "policy" else 3,
        )
    _finish_frontier(ax)


def plot_choices(choices: "Choices", ax: Axes) -> None:
    """The frontier beside the fixed panels. A page shows the chosen point's ring, `choice-N`."""
    ours = [(point.mean_cost, point.accuracy) for point in choices.points]
    panels = [(panel["mean_cost"], panel["accuracy"]) for panel in choices.panels]
    ax.plot(*zip(*ours, strict=True), ".-", color=_BLUE, label="The policy")
    ax.plot(*zip(*panels, strict=True), "s--", color=_ORANGE, markersize=4, label="Fixed panels")
    for place, point in enumerate(ours):
        ax.plot(
            *point,
            "o",
            ms=13,
            mew=2.5,
            mfc="none",
            color=_DARK,
            gid=f"choice-{place}",
            clip_on=False,
        )
    _finish_frontier(ax)
    ax.legend(frameon=False, loc="lower right")


def _finish_frontier(ax: Axes) -> None:
    # A good policy spends a small part of the full price, which a linear axis would crush.
    ax.set_xscale(
        "function", functions=(lambda x: x / (abs(x) ** 0.5 + 1e-12), lambda x: x * abs(x))
    )
    highest = ax.dataLim.x1 or 1.0
    ticks = [float(f"{highest * share:.1g}") for share in (0, 0.01, 0.04, 0.12, 0.3, 0.6)]
    ax.set_xticks([*ticks, highest])
    ax.set_xlim(-0.0004 * highest, 1.06 * highest)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}" if highest >= 100 else "{x:.3g}"))
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.002))
    _finish(ax, "Mean spend per case (square-root scale)", "Accuracy", percent="y")


def plot_calibration(result: _Result, ax: Axes) -> None:
    """How often each class was the true one, against the probability that the policy gave it."""
    if result["calibration"] is None:
        raise InputError(_NO_PROBABILITIES)
    ax.plot([0, 1], [0, 1], color=_GREY, linestyle=":", label="Perfect")
    curves = result["calibration"]["classes"]
    if len(curves) == 2:  # then each is the mirror image of the other
        curves = [curve for curve in curves if curve["label"] != result["healthy"]]
    for curve, colour, marker in zip(curves, cycle(_CLASS_COLOURS), cycle(_CLASS_MARKERS)):
        observed, spread = _with_spread([each["observed"] for each in curve["bins"]])
        stated = [each["stated"] for each in curve["bins"]]
        label = _text(wording.class_name(result, curve["label"]))
        ax.errorbar(stated, observed, spread, fmt=marker, color=colour, elinewidth=0.8, label=label)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _finish(ax, "Stated probability", "Share with that class", percent="xy")


def plot_sensitivity(result: _Result, ax: Axes) -> None:
    """Each class's sensitivity and specificity, with 95% intervals."""
    rows = result["classes"]
    names = [wording.class_name(result, row["label"]) for row in rows]
    _intervals(ax, names, _measures(rows, "sensitivity", "specificity"))


def plot_net_benefit(result: _Result, ax: Axes) -> None:
    """The decision curve: treat when the chance of any disease reaches a threshold."""
    if result["calibration"] is None:
        raise InputError(_NO_PROBABILITIES)
    if (curves := result["net_benefit"]) is None:
        raise InputError("Net benefit needs the class without disease. Name it with healthy.")
    for name in ("policy", *result["rivals"]):
        if name in curves:
            (colour, _, dashes), label = _STYLES.get(name, _OTHER_STYLE), wording.strategy(name)
            ax.plot(curves["thresholds"], curves[name], dashes, color=colour, label=label)
    ax.plot(curves["thresholds"], curves["treat_all"], color=_GREEN, lw=0.9, label="Treat all")
    ax.axhline(0, color="black", linewidth=0.9, label="Treat none")
    most = max(curves["treat_all"][0], curves["policy"][0], 0.01)
    ax.set(xlim=(0, 1), ylim=(-0.15 * most, 1.1 * most))
    _finish(ax, "Threshold for treating", "Net benefit per case", percent="x")


def plot_subgroups(result: _Result, ax: Axes) -> None:
    """Sensitivity and specificity in each subgroup, or accuracy if no class is the healthy one."""
    result = migrated(result)
    rows = result["subgroups"][: 2 * _MAX_ROWS]
    names = [f"{wording.titled(result, row['column'])}: {row['level']}" for row in rows]
    shown = ["accuracy"] if result["healthy"] is None else ["sensitivity", "specificity"]
    _intervals(ax, names, _measures(rows, *shown))


def plot_gaps(result: _Result, ax: Axes) -> None:
    """For each test with missing results: how often it was ordered, and how often it had none."""
    result = migrated(result)
    rows = result["gaps"]["tests"][:_MAX_ROWS]
    ordered = [row["share"] / row["share_of_orders"] for row in rows]
    places = _name_rows(ax, [wording.titled(result, row["test"]) for row in rows])
    ax.barh(places, ordered, 0.6, color="#c9dde8", label="Ordered")
    ax.barh(places, [row["share"] for row in rows], 0.6, color=_ORANGE, label="Result missing")
    _finish(ax, "Share of cases", "", percent="x")


def plot_shift(result: _Result, ax: Axes) -> None:
    """How far each column is from the development data. From `validate` only."""
    if "shift" not in result:
        raise InputError("Only the result of validate for a fitted model has a shift to draw.")
    result = migrated(result)
    rows = result["shift"]["columns"][:_MAX_ROWS]
    places = _name_rows(ax, [wording.titled(result, row["column"]) for row in rows])
    changes = [abs(row["gaps_here"] - row["gaps_in_training"]) for row in rows]
    ax.barh(places - 0.2, [row["distance"] or 0 for row in rows], 0.4, color=_BLUE, label="Results")
    ax.barh(places + 0.2, changes, 0.4, color="#e9b48c", label="Missing results")
    _finish(ax, "Share that would have to change to match the development data", "", percent="x")


def plot_graph(result: _Result, ax: Axes) -> None:
    """The strongest links of the learned graph. From a model with a sparse covariance only."""
    if result["graph"] is None:
        raise InputError('Only a model with covariance="sparse" has a graph to draw.')
    links = result["graph"]["links"][:_MAX_LINKS]
    linked = {name for link in links for name in link["between"]}
    names = [name for name in result["graph"]["columns"] if name in linked]
    angles = np.linspace(0, 2 * np.pi, len(names), endpoint=False)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    positive = Line2D([], [], color=_BLUE, label="Rise together")
    negative = Line2D([], [], color=_ORANGE, linestyle="--", label="One rises as the other falls")
    for link in links:
        like = positive if link["correlation"] > 0 else negative
        ends, width = [places[name] for name in link["between"]], abs(link["correlation"])
        ax.plot(
            *np.transpose(ends), ls=like.get_linestyle(), color=like.get_color(), lw=0.4 + 6 * width
        )
    for (name, (x, y)), angle in zip(places.items(), np.degrees(angles), strict=True):
        ax.plot(x, y, "o", color=_DARK)
        turn, side = (angle, "left") if x >= 0 else (angle + 180, "right")
        style: dict[str, Any] = {"ha": side, "va": "center", "rotation_mode": "anchor", "size": 9}
        ax.text(1.06 * x, 1.06 * y, _text(name, 22), rotation=turn, **style)
    ax.set(xlim=(-1.9, 1.9), ylim=(-1.9, 1.9), aspect="equal")
    ax.set_axis_off()
    ax.legend(handles=[positive, negative], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _with_spread(estimates: Sequence[Mapping[str, float] | None]) -> tuple[Any, Any]:
    rows = [[e["value"], e["low"], e["high"]] if e else [np.nan] * 3 for e in estimates]
    value, low, high = np.reshape(rows, (-1, 3)).T
    return value, np.abs([value - low, high - value])


def _measures(rows: list[Any], *names: str) -> dict[str, list[Any]]:
    return {name.capitalize(): [row[name] for row in rows] for name in names}


def _intervals(ax: Axes, names: list[Any], measures: Mapping[str, list[Any]]) -> None:
    places = _name_rows(ax, names)
    styles = (-0.16, "o", _BLUE), (0.16, "s", _ORANGE)
    for (label, estimates), (offset, marker, colour) in zip(measures.items(), styles, strict=False):
        value, spread = _with_spread(estimates)
        ax.errorbar(value, places + offset, xerr=spread, fmt=marker, color=colour, label=label)
    ax.set_xlim(max(ax.get_xlim()[0], -0.01), 1.01)
    _finish(ax, "With 95% interval", "", percent="x")


def _name_rows(ax: Axes, names: list[Any]) -> Any:
    places = np.arange(len(names))
    ax.set_yticks(places, [_text(name) for name in names])
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    return places


def _text(words: object, length: int = _LINE_LENGTH) -> str:
    """All of a user's text, on short lines, and safe from being read as a formula."""
    line = "".join(char if char.isprintable() else " " for char in str(words))
    return "\n".join(wording.wrapped(line, length)).replace("$", r"\$")


def _finish(ax: Axes, across: str, up: str, percent: str) -> None:
    for axis in (getattr(ax, f"{name}axis") for name in percent):
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
    ax.set(xlabel=across, ylabel=up, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e4e8ec", linewidth=0.8)
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
