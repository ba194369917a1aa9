"""How alike the rows are that share a value: for real measurements, and for made-up patients."""

from pathlib import Path

import numpy as np
import pandas as pd

from workup import read_table
from workup.errors import without_notices
from workup.problem.patients import comparable, likeness


def most_in_a_real_table(folder: Path, fewest: int, most: float) -> tuple[float, str]:
    """Over every column with so many values. None of these tables has repeated patients."""
    found = []
    for path in sorted(folder.glob("*/data.csv")):
        with without_notices():
            cases = read_table(path, target="target").drop(columns="target")
        ranks = comparable(cases)
        found += [
            (likeness(cells, ranks), f"{name} in {path.parent.name}")
            for name, cells in cases.items()
            if fewest <= cells.nunique() <= most
        ]
    return max(found)


def of_patients(correlation: float) -> float:
    """80 patients with 8 visits and six results, with this correlation between visits."""
    rng, patient = np.random.default_rng(0), pd.Series(np.repeat(np.arange(80), 8), name="code")
    lasting, passing = rng.normal(size=(80, 6))[patient], rng.normal(size=(640, 6))
    cases = pd.DataFrame(correlation**0.5 * lasting + (1 - correlation) ** 0.5 * passing)
    return likeness(patient, comparable(cases))


def table(folder: Path) -> list[dict[str, str]]:
    rows = {}
    for kind, sizes in {"5 to 19 values": (5, 19), "20 or more": (20, np.inf)}.items():
        most, where = most_in_a_real_table(folder, *sizes)
        rows[f"The highest in a real table, with {kind}: {where}"] = most
    rows |= {f"Patients whose visits correlate {r}": of_patients(r) for r in (0.3, 0.5, 0.8, 0.99)}
    return [{"Column": name, "Likeness": f"{value:.2f}"} for name, value in rows.items()]
