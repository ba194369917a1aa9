"""The paper's plots."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from benchmarks.paper.results import Results
from benchmarks.paper.summary import by_part, by_set, curve, time_to_reach

STYLES = {
    "network": ("#e69f00", "s"),
    "diagonal": ("#56b4e9", "v"),
    "full": ("#009e73", "^"),
    "expected": ("#cc79a7", "P"),
    "shared": ("#d55e00", "o"),
    "janisch": ("#0072b2", "D"),
    "Cascade": ("#000000", "*"),
    "unlabelled": ("#009e73", "^"),
    "warm start alone": ("#56b4e9", "v"),
    "outside neuron": ("#cc79a7", "P"),
    "Cascade unlabelled": ("#888888", "X"),
}
Panels = list[tuple[str, pd.DataFrame]]


def draw(results: Results) -> None:
    accuracy = "Mean tests", "Test accuracy, %"
    if len(raw := results.all("sweep")):
        _figure(results.folder / "paper-accuracy.png", by_set(raw), _accuracy, *accuracy)
    if len(raw := results.all("timing")):
        labels = "d (a test costs 1 / (d D))", "CPU seconds"
        _figure(results.folder / "paper-time.png", by_set(raw), _time, *labels)
    if len(raw := results.all("labels")):
        panels = [
            (f"{name}, {percent}% of labels", table)
            for percent, share in raw.groupby("percent")
            for name, table in by_set(share)
        ]
        _figure(results.folder / "paper-labels.png", panels, _accuracy, *accuracy)


def _line(ax: Axes, name: str, x: pd.Index | pd.Series, y: pd.Series) -> None:
    colour, marker = STYLES[name]
    width = 2 if name in ("shared", "Cascade") else 1
    ax.plot(x, y, color=colour, marker=marker, markersize=4.5, linewidth=width, label=name)


def _accuracy(ax: Axes, raw: pd.DataFrame) -> None:
    for part, own in by_part(raw):
        points = curve(own)
        _line(ax, part, points["tests"], 100 * points["accuracy"])


def _time(ax: Axes, raw: pd.DataFrame) -> None:
    """Time until each method is within the tolerance of its own lowest validation cost."""
    for method, own in by_part(raw, "method"):
        seconds = time_to_reach(own, own.groupby("d")["cost"].min())
        _line(ax, method, seconds.index, seconds)
    ax.set_yscale("log")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())


def _figure(
    path: Path, panels: Panels, plot: Callable[[Axes, pd.DataFrame], None], x: str, y: str
) -> None:
    n_rows = 1 if len(panels) < 3 else 2
    n_columns = len(panels) // n_rows + 1  # leaves a cell for the legend
    figure = Figure((3.4 * n_columns, 2.9 * n_rows), layout="constrained")
    axes, handles = figure.subplots(n_rows, n_columns, squeeze=False).ravel(), {}
    for ax, (title, raw) in zip(axes, panels, strict=False):
        plot(ax, raw)
        ax.set(title=title, xlabel=x, ylabel=y)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e4e8ec")
        handles |= {line.get_label(): line for line in ax.lines}
    for ax in axes[len(panels) :]:
        ax.set_axis_off()
    axes[-1].legend(handles=list(handles.values()), loc="center", frameon=False)
    figure.savefig(path, dpi=90)
