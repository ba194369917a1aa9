"""Policies of rounds: against one test at a time, a reflex rule and the exact optimum.

    python -m benchmarks.rounds DATA_FOLDER [--parts tables waiting exact]

Every choice is made on training cases, and every figure is from the others.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.exact import random_problem
from benchmarks.menus import icu_cases
from benchmarks.protocol import Split, arguments, quietly_on_one_thread, splits, splits_of
from benchmarks.tables import markdown
from workup import Cascade, Menu
from workup.cascade.base import fitted_policy
from workup.evaluation.fixed_panel.search import PanelSearch
from workup.evaluation.spending import sample_of
from workup.policy.frontier import OperatingPoint
from workup.problem.rounds import Rounds

UNIT_PRICED = ("spambase", "dermatology", "splice", "cardiotocography")
SETS = (*UNIT_PRICED, "support2", "icu_labs")
ICU_ERROR_COST, SUPPORT_ERROR_COST = {"died": 10_000, "survived": 2000}, 2000


def fixed_rules(model: Cascade, split: Split) -> dict[str, float]:
    """The best fixed panel, and the best pair: a first for all, and a second for the uncertain."""
    fitted = fitted_policy(model)
    task, losses = fitted.goal.task, fitted.goal.losses
    train, test = task.cases(split.X_train, split.y_train), task.cases(split.X_test, split.y_test)
    search = PanelSearch(task, train.values, sample_of(fitted, train), 0)
    search.best_within(0.0)
    search.best_within(losses.worst_risk)
    single = search.best_in_total(np.inf, losses)
    panels = {single, *(search.best_tried(panel.price) for panel in search._losses)}

    def totals(first, second, probs, truth, doubt, expected=0.0):
        unsure = losses.expected(probs(first)) > doubt
        last = np.where(unsure[:, None], probs(second), probs(first))
        again = task.menu.price(name for name in second.tests if name not in first.tests)
        loss = losses.incurred(truth, *losses.diagnose(last))
        loss = (1 - expected) * loss + expected * losses.expected(last)
        return float(np.mean(first.price + unsure * again + loss))

    def inner(panel):
        return search._trial(search._columns(panel)).probs

    pairs = [(a, b) for a in panels for b in panels if set(a.tests) <= set(b.tests)]
    doubts = losses.scale * np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.3])
    first, second, doubt = min(
        ((*pair, doubt) for pair in sorted(pairs, key=str) for doubt in doubts),
        key=lambda rule: totals(*rule[:2], inner, search._held_truth, rule[2], expected=0.5),
    )
    final = {panel: search.class_probs(panel, test.values) for panel in (single, first, second)}
    return {
        "Fixed panel": totals(single, single, final.get, test.truth, np.inf),
        "Reflex rule": totals(first, second, final.get, test.truth, doubt),
    }


def measure(split: Split, **goal) -> dict[str, float]:
    found, seconds = {}, {}
    for name, most in {"One at a time": None, "3 rounds": 3, "2 rounds": 2, "1 round": 1}.items():
        started = time.process_time()
        model = Cascade(**goal, max_rounds=most, random_state=0).fit(split.X_train, split.y_train)
        seconds[most] = time.process_time() - started
        trail, fitted = model.replay(split.X_test), fitted_policy(model)
        truth, said = map(fitted.goal.task.labels.encode, (split.y_test, trail["diagnosis"]))
        found[name] = trail["cost"].mean() + fitted.losses.matrix[truth, said].mean()
    return (
        found | fixed_rules(model, split) | {"Slowest fit": max(seconds.values()) / seconds[None]}
    )


def icu(options) -> tuple[Iterator[Split], dict]:
    X, menu = icu_cases(options.folder), Menu.read(options.folder / "icu_labs" / "costs.csv")
    y = X.pop("target")
    return splits_of(X, y, y, options.splits, options.seed), {
        "menu": menu,
        "error_cost": ICU_ERROR_COST,
    }


def tables(options) -> str:
    rows = {}
    for name in options.sets:
        parts, goal = (
            splits(options.folder, name, options.splits, options.seed),
            {"error_cost": 100},
        )
        if name == "icu_labs":
            parts, goal = icu(options)
        elif name == "support2":
            goal = {
                "menu": Menu.read(options.folder / name / "costs.csv"),
                "error_cost": SUPPORT_ERROR_COST,
            }
        rows[name] = pd.DataFrame(measure(split, **goal) for split in parts).mean()
    frame = pd.DataFrame(rows).T
    frame.loc["mean of the first four"] = frame[frame.index.isin(UNIT_PRICED)].mean()
    gap = frame["1 round"] - frame["One at a time"]
    for name in ("2 rounds", "3 rounds"):
        frame[f"Gap closed by {name} (%)"] = 100 * (frame["1 round"] - frame[name]) / gap
    frame["2 rounds below reflex (%)"] = 100 * (1 - frame["2 rounds"] / frame["Reflex rule"])
    records = frame.map("{:.2f}".format).reset_index(names="Set").to_dict("records")
    return markdown("Spend + errors", records)


def waiting(options) -> str:
    parts, goal = icu(options)
    split, rows = next(parts), []
    for wait_cost in (0, 3, 10, 30, 100, 300):
        model = Cascade(**goal, wait_cost=wait_cost, random_state=0)
        trail = model.fit(split.X_train, split.y_train).replay(split.X_test)
        figures = {
            "Wait (minutes)": trail["wait"],
            "Rounds": trail["rounds"].map(len),
            "Spend": trail["cost"],
        }
        rows.append(
            {"wait_cost": str(wait_cost)} | {k: f"{v.mean():.1f}" for k, v in figures.items()}
        )
    return markdown("Waiting on icu_labs", rows)


def excess_over_optimum(seed: int, planner: str) -> float:
    """In percent, on a random problem of three to six tests whose distribution is known."""
    (truth, menu, error_cost), rng = random_problem(seed), np.random.default_rng(seed + 1)
    menu = Menu([replace(test, turnaround=float(rng.choice([10, 60, 240]))) for test in menu.tests])
    rounds = Rounds(int(rng.integers(1, 4)), float(rng.choice([0, 1, 5])))
    point = OperatingPoint(planner, "share", 1 / error_cost)
    ours = truth.total_cost(truth.policy(point, menu, rounds=rounds, error_cost=error_cost))
    return 100 * (ours / truth.optimum_in_rounds(menu, error_cost, *vars(rounds).values()) - 1)


def exact(_) -> str:
    rows = []
    for planner in ("lookahead", "greedy"):
        excess = [excess_over_optimum(seed, planner) for seed in range(100)]
        rows.append(
            {"Planner": planner, "Mean": f"{np.mean(excess):.2f}", "Worst": f"{max(excess):.2f}"}
        )
    return markdown("Percent above the optimum, on 100 problems", rows)


def main() -> None:
    parts = {part.__name__: part for part in (tables, waiting, exact)}
    parser = arguments(__doc__, SETS)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    options = parser.parse_args()
    with quietly_on_one_thread():
        for name in options.parts:
            print(parts[name](options), flush=True)


if __name__ == "__main__":
    main()
