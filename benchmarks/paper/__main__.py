"""Repeat the experiments of the published cascade, on one thread.

    python -m benchmarks.paper DATA_FOLDER [--quick]

DATA_FOLDER holds NAME/data.csv for heart, mammographic and wdbc, with the label in the column
`target`. Raw results and plots go to --out; a second run measures only what is missing there.
"""

import argparse
import os
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.paper import experiments, plots, summary
from benchmarks.paper.experiments import FEW_LABEL_VARIANTS, PLANNED
from benchmarks.paper.fitting import Setting
from benchmarks.paper.imputing import imputing
from benchmarks.paper.results import Results
from benchmarks.paper.sets import FULL, QUICK, REAL, SIMULATED, TWO_GAUSSIANS, DataSet, load
from workup import Notice
from workup.neural.architecture import METHODS

SETS = (*SIMULATED, *REAL, TWO_GAUSSIANS)
QUICK_SETS = ("blobs", "heart")


def measure_neural(results: Results, data: DataSet, methods: list[str]) -> None:
    name, settings = data.name, {}
    for method in methods:
        if name == TWO_GAUSSIANS:
            settings[method] = Setting()
            continue
        tuned = results.measure("tune", name, method, experiments.tune, data, method)
        settings[method] = experiments.best_setting(tuned)
        results.measure("sweep", name, method, experiments.sweep, data, method, settings[method])
    if name != TWO_GAUSSIANS and len(methods) == len(METHODS):
        results.measure("timing", name, "all", experiments.timing, data, settings)
    if name in REAL and "shared" in methods:
        results.measure("imputing", name, "shared", imputing, data, settings["shared"])
    for variant, (method, *_) in FEW_LABEL_VARIANTS.items():
        if name not in SIMULATED and method in methods:
            work = experiments.few_labels, data, variant, settings[method]
            results.measure("labels", name, variant, *work)


def measure_planned(results: Results, data: DataSet) -> None:
    if data.name != TWO_GAUSSIANS:
        results.measure("sweep", data.name, PLANNED, experiments.planned_sweep, data)
    if data.name not in SIMULATED:
        for part, use in ((PLANNED, False), (f"{PLANNED} unlabelled", True)):
            results.measure("labels", data.name, part, experiments.planned_few_labels, data, use)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--quick", action="store_true", help="two sets, 3 folds, short training")
    parser.add_argument("--out", type=Path, default=Path("build/paper"))
    parser.add_argument("--sets", nargs="+", choices=SETS)
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, PLANNED])
    options = parser.parse_args()
    names = options.sets or (QUICK_SETS if options.quick else SETS)
    methods = options.methods or [*METHODS, PLANNED]
    try:
        sets = [load(options.folder, name, QUICK if options.quick else FULL) for name in names]
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing.")

    os.environ["PJRT_NPROC"] = "1"  # XLA's threads; it reads this at its first computation
    results = Results(options.out / ("quick" if options.quick else "full"))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=Notice):
        for data in sets:
            measure_neural(results, data, [method for method in METHODS if method in methods])
            if PLANNED in methods:
                measure_planned(results, data)
    print(*summary.tables(results), sep="\n")
    plots.draw(results)
    print(f"Measured in {results.cpu_minutes():.1f} CPU minutes. Plots are in {results.folder}.")


if __name__ == "__main__":
    main()
