"""Each figure's trend, as a small chart beside what was expected."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from workup._utils.arrays import Floats
from workup.report.monitoring.text import at
from workup.report.wording import titled, wrapped

_BLUE, _ORANGE, _DARK, _RED = "#0b6e99", "#c2570c", "#3d4752", "#b3261e"
ACROSS, MAX_CHARTS = 2, 12
_TICKS = 4


class Trend(NamedTuple):
    """Arrays have an entry per period, and NaN where there is no figure."""

    title: str
    values: Floats
    alarmed: Sequence[bool]
    expected: float | None = None
    is_share: bool = True
    others: Mapping[str, Floats] = {}
    band: tuple[Floats, Floats] | None = None


class Trends:
    """The charts of each section of the page."""

    def __init__(self, result: Mapping[str, Any]) -> None:
        self._result, self._overall = result, result["overall"]

    def use(self) -> Iterator[Trend]:
        yield Trend("Cases", self._series("cases"), self._alarmed(), is_share=False)
        yield Trend(
            "Spend on the advised tests, per case",
            self._series("spend", "advised"),
            self._alarmed("spend"),
            at(self._overall, "spend", "expected"),
            is_share=False,
            others={"All tests that were done": self._series("spend", "actual")},
        )
        followed, skipped, extra = (
            self._series("advice", k) for k in ("followed", "skipped", "extra")
        )
        yield Trend("Cases that got exactly the advised tests", followed, self._alarmed("followed"))
        others = {"Have an extra test": extra}
        yield Trend(
            "Cases that lack an advised test", skipped, self._alarmed("missing"), others=others
        )

    def diagnoses(self) -> Iterator[Trend]:
        for label, share in (self._overall["diagnoses"] or {}).items():
            values = self._series("diagnoses", label, "value")
            alarmed = self._alarmed("diagnoses", label=label)
            yield Trend(f"Diagnosed {label}", values, alarmed, share["expected"])
        if any((referred := self._overall["referred"] or {}).values()):
            values = self._series("referred", "value")
            yield Trend("Referred", values, self._alarmed("referrals"), referred["expected"])

    def results(self) -> Iterator[Trend]:
        """The commonest first. Words are shown by the one furthest above its expected share."""
        rows, shown = self._overall["results"], set()

        def excess(place: int) -> tuple[int, float]:
            row = rows[place]
            return -row["cases"], row["expected"] - (row["value"] or 0) if row["category"] else 0

        for place in sorted(range(len(rows)), key=excess):
            if (name := (row := rows[place])["column"]) in shown:
                continue
            shown.add(name)
            title, word = titled(self._result, name, unit=True), row["category"]
            yield Trend(
                f"Median of {title}" if word is None else f"{title}: {word}",
                self._series("results", place, "value"),
                self._alarmed("shift", "unit", column=name),
                row["expected"],
                is_share=word is not None,
            )

    def outcomes(self) -> Iterator[Trend]:
        if not (outcomes := self._overall["outcomes"]):
            return
        known = self._series("outcomes", "share_known")
        known[np.isnan(known) & ~np.isnan(self._series("spend", "actual"))] = 0
        yield Trend("Cases with a known outcome", known, self._alarmed())
        for place, row in enumerate(outcomes["classes"]):
            value, low, high = (
                self._series("outcomes", "classes", place, "sensitivity", end)
                for end in ("value", "low", "high")
            )
            label = row["label"]
            title = (
                "Specificity" if label == self._result["healthy"] else f"Sensitivity for {label}"
            )
            alarmed = self._alarmed("sensitivity", label=label)
            yield Trend(title, value, alarmed, row["expected"], band=(low, high))

    def _series(self, *keys: str | int) -> Floats:
        return np.array([at(period, *keys) for period in self._result["periods"]], float)

    def _alarmed(self, *kinds: str, **about: object) -> list[bool]:
        return [
            any(
                alarm["kind"] in kinds and all(str(alarm[k]) == str(v) for k, v in about.items())
                for alarm in period["alarms"]
            )
            for period in self._result["periods"]
        ]


def draw_trends(figure: Figure, trends: Sequence[Trend], periods: Sequence[str]) -> None:
    figure.set_layout_engine("constrained", hspace=0.08)
    for place, trend in enumerate(trends, 1):
        _draw(figure.add_subplot(-(-len(trends) // ACROSS), ACROSS, place), trend, periods)


def _draw(ax: Axes, trend: Trend, periods: Sequence[str]) -> None:
    x = np.arange(len(periods))
    ax.plot(x, trend.values, color=_BLUE, marker=".")
    if trend.band is not None:
        ax.vlines(x, *trend.band, color=_BLUE, alpha=0.35)
    for name, values in trend.others.items():
        ax.plot(x, values, color=_ORANGE, linestyle=":", marker="x", markersize=4, label=name)
    if trend.expected is not None:
        ax.axhline(trend.expected, color=_DARK, linestyle="--", linewidth=1)
    for place in x[list(trend.alarmed)]:
        ax.axvspan(place - 0.5, place + 0.5, color=_RED, alpha=0.15, linewidth=0)
    if trend.others:
        ax.legend(frameon=False, fontsize="small")
    high = ax.get_ylim()[1]
    if trend.is_share:
        ax.set_ylim(-0.03 * (top := min(max(1.3 * high, 0.1), 1.04)), top)
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="y", nbins=5, steps=[1, 2, 5])
    elif trend.expected is None:
        ax.set_ylim(0, 1.1 * high)
    ticks = x[:: -(-len(x) // _TICKS)]
    ax.set_xticks(ticks, [periods[tick] for tick in ticks])
    ax.set_xlim(-0.5, len(x) - 0.5)
    title = "\n".join(wrapped(trend.title, 42))
    ax.set_title(title, loc="left", fontsize="medium", parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e4e8ec", linewidth=0.8)
    ax.set_axisbelow(True)
