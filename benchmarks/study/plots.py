"""True error against sample size."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.study.rules import Row
from workup.report.study.plots import finish, plot_rules

PANELS = {"study-zipf.png": (4, 7, 8), "study-wrong-priors.png": (9, 10, 11)}
SHOWN = ("random", "balanced", "one-step", "horizon", "guarded")


def draw(rows: list[Row], guard_rows: list[Row], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, numbers in PANELS.items():
        figure = Figure(figsize=(12, 3.8), layout="constrained")
        for ax, number in zip(figure.subplots(1, len(numbers)), numbers, strict=True):
            row = rows[number - 1]
            sizes = np.arange(row.setup.n_specimens + 1.0)
            results = row.results | {"guarded": guard_rows[number - 1].results["guarded"]}
            plot_rules(ax, sizes, {arm: results[arm].curve[: len(sizes)] for arm in SHOWN})
            ax.axhline(row.bayes, color="#9aa4ae", linewidth=1, label="Bayes error")
            ax.set_title(f"{number}. {row.setup.name}", fontsize=10)
            ax.set_xlabel("Specimens")
            finish(ax, "Mean true error")
            ax.get_legend().remove()
        entries = ax.get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=6, frameon=False)
        figure.savefig(folder / name, dpi=85)
