"""How often the results that the bedside page hints at, or leaves out, then come.

python -m benchmarks.hints DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from workup import Cascade
from workup.cascade.base import fitted_policy
from workup.policy.advising import consult
from workup.policy.entry import read_results

INTAKE, N_FITTED, N_NEW = ["Age", "GCS"], 1000, 600
PANELS = {"blood count": (5, "HCT|WBC|Platelets"), "chemistry": (8, "BUN|Na|K|HCO3|Glucose")}


def main(folder: Path) -> None:
    menu = [{"test": name, "cost": 0, "reveals": name} for name in INTAKE]
    menu += [{"test": name, "cost": cost, "reveals": text} for name, (cost, text) in PANELS.items()]
    columns = [column for test in menu for column in test["reveals"].split("|")]
    X = pd.read_csv(folder / "physionet" / "data.csv")[[*columns, "target"]].dropna()
    y = X.pop("target")
    model = Cascade(menu, error_cost={0: 1000, 1: 5000}, planner="greedy", random_state=0)
    fitted, rows = fitted_policy(model.fit(X[:N_FITTED], y[:N_FITTED])), []
    for _, case in X[N_FITTED : N_FITTED + N_NEW].iterrows():
        entry = read_results(fitted.goal.task, case[INTAKE])
        for each in consult(fitted, entry, [], []).outcomes:
            low = -np.inf if each.low is None else each.low
            high = np.inf if each.high is None else each.high
            if each.changes:
                rows.append((each.matters, each.chance, low <= case[each.column] <= high))
    table = pd.DataFrame(rows, columns=["shown", "predicted", "came"]).groupby("shown")
    print(table.mean().assign(hints=table.size()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
