"""Certificates, calibration, budgets and the report's time on real tables."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.protocol import splits
from workup import Cascade, InputError, Menu
from workup.cascade.base import fitted_policy
from workup.evaluation.metrics import Sample
from workup.evaluation.sections.probabilities import calibration

BUDGETS = {"hypothyroid": (1.2, 1.5, 3), "spambase": (2, 4, 8), "physionet": (2, 4, 8)}


def hypothyroid(folder: Path, n_splits: int) -> list[dict[str, str]]:
    X = pd.read_csv(folder / "hypothyroid" / "data.csv")
    y, menu = X.pop("target"), Menu.read(folder / "hypothyroid" / "costs.csv")
    floors, rows = dict.fromkeys(sorted(set(y) - {"normal"}), 0.9), []
    for seed in range(100, 100 + n_splits):
        X_fit, X_aside, y_fit, y_aside = train_test_split(
            X, y, test_size=0.5, stratify=y, random_state=seed
        )
        model = Cascade(menu, random_state=0).fit(X_fit, y_fit)
        try:
            model = model.certify(X_aside, y_aside, min_sensitivity=floors)
        except InputError as error:
            rows.append({"Split": str(seed), "Result": str(error).partition(". ")[2]})
            continue
        spend = model.replay(X_aside)["cost"].mean()
        rows.append(
            {
                "Split": str(seed),
                "Result": "certified: " + ", ".join(c.observed for c in model.certificate_.claims),
                "Mean spend": f"{spend:.1f}",
                "Of all tests": f"{spend / menu.price(test.name for test in menu.tests):.0%}",
            }
        )
    return rows


def promises(folder: Path, n_splits: int) -> list[dict[str, str]]:
    """Calibration at stopping, and spend against `mean_cost`, on the test part of each split."""
    found = []
    for name, budgets in BUDGETS.items():
        for split in splits(folder, name, n_splits):
            model = Cascade(random_state=0).fit(split.X_train, split.y_train)
            truth = fitted_policy(model).goal.task.labels.encode(split.y_test)
            sample = Sample(truth, np.ones(len(truth)), np.arange(len(truth)))
            for budget in (None, *budgets):
                trail = (model.retarget(mean_cost=budget) if budget else model).replay(split.X_test)
                probs = trail.filter(regex="^p_").to_numpy()
                fit = calibration(sample, probs, list(model.classes_))
                worst = max(each["ece"] for each in fit["classes"])
                found.append((name, budget or 0, fit["ece"], worst, trail["cost"].mean()))
    frame = pd.DataFrame(found, columns=["name", "budget", "ece", "by_class", "spend"])
    return [
        {
            "Set": name,
            "mean_cost": f"{budget:g}" if budget else "none",
            "Calibration error": f"{part['ece'].mean():.3f} ({part['ece'].max():.3f})",
            "Of the worst class": f"{part['by_class'].mean():.3f}",
            "Mean spend": f"{part['spend'].mean():.2f}",
            "Furthest from budget": f"{max(part['spend'] / budget - 1, key=abs):+.1%}"
            if budget
            else "",
        }
        for (name, budget), part in frame.groupby(["name", "budget"], sort=False)
    ]


def report_time(folder: Path) -> list[dict[str, str]]:
    cases, costs = folder / "heart" / "data.csv", folder / "heart" / "costs.csv"
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "workup", "fit", cases, "--target", "target"]
        command += ["--menu", costs, "--error-cost", "1000", "-o", Path(scratch, "model")]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [*command, "--report", Path(scratch, "html")], check=True, capture_output=True
        )
        whole = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    X = pd.read_csv(cases)
    y, model = X.pop("target"), Cascade(Menu.read(costs), error_cost=1000, random_state=0)
    start = time.process_time()
    model.fit(X, y)
    one = time.process_time() - start
    return [
        {
            "Whole command": f"{whole:.1f} s",
            "One fit": f"{one:.1f} s",
            "Ratio": f"{whole / one:.1f}",
        }
    ]
