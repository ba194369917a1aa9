"""The flowchart against the policy that it is distilled from.

    python -m benchmarks.flowchart DATA_FOLDER

For each split, the policy is fitted and the chart is shaped on the training part. Both are scored
on the test part.
"""

import argparse
import time
import warnings
from pathlib import Path

import pandas as pd

from benchmarks.protocol import N_SPLITS, retargeted, splits
from workup import Cascade, Menu, Notice
from workup.cascade.base import fitted_policy
from workup.flowchart.distilling import distil
from workup.policy.chart import boxes

MAX_BOXES = 15
GOALS = {
    "default": {},
    "error_cost 1000": {"error_cost": 1000},
    "error_cost 3000": {"error_cost": 3000},
}


def measure(folder: Path, name: str, n_splits: int) -> list[dict[str, object]]:
    costs = folder / name / "costs.csv"
    menu, rows = Menu.read(costs) if costs.exists() else None, []
    for split in splits(folder, name, n_splits):
        started = time.process_time()
        fitted = Cascade(menu, random_state=0).fit(split.X_train, split.y_train)
        fit_seconds = time.process_time() - started
        cases = fitted_policy(fitted).goal.task.cases(split.X_train, split.y_train)
        for goal, settings in GOALS.items():
            model = retargeted(fitted, split.X_train, split.y_train, **settings)
            started = time.process_time()
            rule = distil(fitted_policy(model), cases, MAX_BOXES)
            seconds = time.process_time() - started
            chart, trail = rule.outcomes(rule.task.encode(split.X_test)), model.replay(split.X_test)
            rows.append(
                {
                    "set": name,
                    "goal": goal,
                    "policy %": 100 * (trail["diagnosis"] == split.y_test).mean(),
                    "chart %": 100 * (model.classes_[chart.diagnosis] == split.y_test).mean(),
                    "policy spend": trail["cost"].mean(),
                    "chart spend": chart.cost.mean(),
                    "boxes": len(list(boxes(rule.root))),
                    "CPU s": seconds,
                    "fit CPU s": fit_seconds,
                }
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/data.csv and NAME/costs.csv")
    parser.add_argument("--sets", nargs="+", default=["hypothyroid", "heart"])
    parser.add_argument("--splits", type=int, default=N_SPLITS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", Notice)
    rows = [row for name in options.sets for row in measure(options.folder, name, options.splits)]
    means = pd.DataFrame(rows).groupby(["set", "goal"], sort=False).mean()
    means["points"] = means["chart %"] - means["policy %"]
    means["spend ratio"] = means["chart spend"] / means["policy spend"]
    print(means.round(2).to_string())


if __name__ == "__main__":
    main()
