"""workup with its defaults beside two fixed panels, on one thread.

    python -m benchmarks.peers DATA_FOLDER

DATA_FOLDER holds NAME/data.csv for each set, with the label in the column `target`.
"""

import math
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.memory import peak_megabytes
from benchmarks.protocol import MEAN_COSTS, SETS, Split, arguments, retargeted, splits
from benchmarks.tables import markdown, paired
from workup import Cascade, Notice

PRODUCT, AT_MEAN = "workup", "workup at mean_cost"
LOGISTIC, LIGHTGBM = "Fixed, logistic", "Fixed, LightGBM"
FIELDS = ["method", "split", "budget", "accuracy", "fit_cpu_s", "spend"]

Record = tuple[str, int, float, float, float, float]


def run_product(name: str, split: Split) -> list[Record]:
    """One fit, retargeted to each cap and to the set's mean budget."""
    started = time.process_time()
    with warnings.catch_warnings(action="ignore", category=Notice):
        model = Cascade(random_state=0).fit(split.X_train, split.y_train)
        seconds = time.process_time() - started
        aims = [(PRODUCT, cap, model.retarget(max_cost=cap)) for cap in split.caps]
        if budget := MEAN_COSTS.get(name):
            aims.append(
                (AT_MEAN, budget, retargeted(model, split.X_train, split.y_train, mean_cost=budget))
            )
        records = []
        for method, budget, policy in aims:
            trail = policy.replay(split.X_test)
            accuracy = (trail["diagnosis"] == split.y_test).mean()
            records.append((method, split.number, budget, accuracy, seconds, trail["cost"].mean()))
    return records


def run_panels(split: Split) -> list[Record]:
    # Imported here, so that LightGBM does not count toward workup's memory in the child process.
    from benchmarks.fixed_panels import forward_selection, lightgbm, logistic

    records: list[Record] = []
    for method, make in ((LOGISTIC, logistic), (LIGHTGBM, lightgbm)):
        accuracies, seconds = forward_selection(split, make)
        records += [(method, split.number, cap, a, seconds, cap) for cap, a in accuracies.items()]
    return records


def run_first_split(folder: Path, name: str) -> None:
    with threadpool_limits(1):
        run_product(name, next(splits(folder, name)))


def measure(folder: Path, name: str, n_splits: int, seed: int) -> pd.DataFrame:
    records = []
    for split in splits(folder, name, n_splits, seed):
        print(f"{name}: split {split.number + 1} of {n_splits}", file=sys.stderr)
        with threadpool_limits(1):
            records += run_product(name, split) + run_panels(split)
    return pd.DataFrame(records, columns=FIELDS).assign(dataset=name)


def accuracies(results: pd.DataFrame, method: str) -> pd.Series:
    rows = results[results["method"] == method].astype({"budget": float})
    return rows.set_index(["split", "budget"])["accuracy"]


def cap_row(name: str, results: pd.DataFrame) -> dict[str, str]:
    ours = accuracies(results, PRODUCT)
    row = {"Set": name, PRODUCT: f"{100 * ours.mean():.1f}"}
    for method in (LOGISTIC, LIGHTGBM):
        row[method] = f"{100 * accuracies(results, method).mean():.1f}"
    for method in results["method"].unique():
        if method not in (PRODUCT, AT_MEAN):
            row[f"Lead over {method}"] = paired(ours, accuracies(results, method))
    return row


def mean_cost_row(name: str, results: pd.DataFrame) -> dict[str, str]:
    ours = results[results["method"] == AT_MEAN].set_index("split")
    size = math.ceil(MEAN_COSTS[name])
    row = {
        "Set": name,
        "mean_cost": f"{MEAN_COSTS[name]:g}",
        "Accuracy": f"{100 * ours['accuracy'].mean():.1f}",
        "Test spend": f"{ours['spend'].mean():.2f}",
        "Highest in a split": f"{ours['spend'].max():.2f}",
    }
    for method in (LOGISTIC, LIGHTGBM):
        panel = accuracies(results, method)
        cap = min(budget for budget in panel.index.unique("budget") if budget >= size)
        panel = panel.xs(cap, level="budget")
        row["Panel size"] = f"{cap:g}"
        row[method] = f"{100 * panel.mean():.1f}"
        row[f"Lead over {method}"] = paired(ours["accuracy"], panel)
    return row


def effort_row(name: str, results: pd.DataFrame, megabytes: float) -> dict[str, str]:
    seconds = results.groupby("method")["fit_cpu_s"].mean()
    return {
        "Set": name,
        "workup fit (CPU s)": f"{seconds[PRODUCT]:.2f}",
        "LightGBM selection (CPU s)": f"{seconds[LIGHTGBM]:.2f}",
        "Ratio": f"{seconds[PRODUCT] / seconds[LIGHTGBM]:.2f}",
        "Peak memory (MB)": f"{megabytes:.0f}",
    }


def main() -> None:
    parser = arguments(__doc__, SETS)
    parser.add_argument(
        "--peers", type=Path, metavar="CSV", help="method, dataset, split, budget, accuracy"
    )
    parser.add_argument("--save", type=Path, metavar="CSV", help="write each split's figures")
    options = parser.parse_args()
    for name in options.sets:
        if not (path := options.folder / name / "data.csv").is_file():
            parser.error(f"{path} does not exist")
    peers = pd.read_csv(options.peers) if options.peers else None

    measured, caps, means, efforts = [], [], [], []
    for name in options.sets:
        results = measure(options.folder, name, options.splits, options.seed)
        measured.append(results)
        efforts.append(
            effort_row(name, results, peak_megabytes(run_first_split, options.folder, name))
        )
        if name in MEAN_COSTS:
            means.append(mean_cost_row(name, results))
        if peers is not None:
            results = pd.concat([results, peers[peers["dataset"] == name]])
        caps.append(cap_row(name, results))

    print(
        f"Splits: {options.splits}. A lead is in points, ± its standard error, paired by split.\n"
    )
    print(markdown("Mean accuracy (%) at caps of 1, 2, 3, 5 and 8 tests", caps))
    if means:
        print(markdown("Accuracy (%) under a mean budget", means))
    print(markdown("Time and memory", efforts))
    if options.save:
        pd.concat(measured).to_csv(options.save, index=False)


if __name__ == "__main__":
    main()
