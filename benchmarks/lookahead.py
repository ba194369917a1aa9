"""Problems that greedy ordering gets wrong, and small ones with a known optimum.

python -m benchmarks.lookahead [--plot PNG]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.exact import random_problem
from benchmarks.protocol import quietly_on_one_thread
from benchmarks.synthetic import cube, cube_nm, parity, syn1
from benchmarks.tables import markdown
from workup import Cascade
from workup.policy.frontier import OperatingPoint

PROBLEMS = {
    "CUBE": (cube, 700),
    "CUBE-NM": (cube_nm, 700),
    "parity": (parity, 1000),
    "Syn1": (syn1, 8400),
}
CAPS = (2, 3, 5, 7, 10)
PLANNERS = ("auto", "greedy")
TEST_CASES = 2000


def measure(name: str, seed: int) -> tuple[list[list[float]], float]:
    """Accuracy by planner and cap, and the CPU seconds of the one fit."""
    make, n_train = PROBLEMS[name]
    X, y, menu = make(n_train + TEST_CASES, seed)
    started = time.process_time()
    model = Cascade(menu, random_state=0).fit(X[:n_train], y[:n_train])
    seconds = time.process_time() - started
    aimed = ([model.retarget(max_cost=cap, planner=p) for cap in CAPS] for p in PLANNERS)
    return [[100 * m.score(X[n_train:], y[n_train:]) for m in row] for row in aimed], seconds


def excess_over_optimum(seed: int) -> list[float]:
    truth, menu, error_cost = random_problem(seed)
    rate, least = 1 / error_cost, truth.optimum(menu, error_cost)
    plans = OperatingPoint("greedy", "risk", rate), OperatingPoint("lookahead", "risk", rate, rate)
    return [
        truth.total_cost(truth.policy(p, menu, error_cost=error_cost)) / least - 1 for p in plans
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--draws", type=int, default=3, help="of each made-up data set")
    parser.add_argument("--problems", type=int, default=200, help="with a known optimum")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    options = parser.parse_args()
    figure, rows = Figure(figsize=(12, 3.2), layout="constrained"), []
    with quietly_on_one_thread():
        for axis, name in zip(figure.subplots(1, len(PROBLEMS)), PROBLEMS, strict=True):
            accuracies, seconds = zip(
                *(measure(name, seed) for seed in range(options.draws)), strict=True
            )
            for planner, curve in zip(PLANNERS, np.mean(accuracies, axis=0), strict=True):
                cells = {f"{cap} tests": f"{a:.1f}" for cap, a in zip(CAPS, curve, strict=True)}
                fit = f"{np.mean(seconds):.0f}" if planner == "auto" else ""
                rows.append({"Problem": name, "Planner": planner, **cells, "Fit (CPU s)": fit})
                axis.plot(CAPS, curve, "o-" if planner == "auto" else "x--", label=planner)
            axis.set(title=name, xlabel="Cap on tests", ylabel="Test accuracy (%)")
        print(markdown(f"Accuracy (%), over {options.draws} draws", rows))
        excess = np.array([excess_over_optimum(seed) for seed in range(options.problems)]).T
    rows = [
        {"Planner": planner, "Mean": f"{values.mean():.2%}", "Worst": f"{values.max():.1%}"}
        for planner, values in zip(("greedy", "lookahead"), excess, strict=True)
    ]
    print(markdown(f"Expected cost above the optimum, in {options.problems} problems", rows))
    if options.plot:
        axis.legend()
        figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
