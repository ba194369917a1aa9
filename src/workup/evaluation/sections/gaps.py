"""How often a replay asked for a result that nobody recorded, and how much could hang on it."""

from functools import cache
from typing import Any

import numpy as np

from workup._utils.arrays import Bools
from workup.evaluation.runs import Evaluation
from workup.evaluation.sections.usage import order_rates
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import NamedRounds


def gap_figures(fitted: FittedPolicy, evaluation: Evaluation) -> dict[str, Any]:
    """The ranges assume nothing about the missing results.

    With its result, a case could have ended right or wrong, and could have stopped at that test
    or gone on to all that it may buy. The other cases, even those with part of a panel missing,
    are taken to have gone as they did.
    """
    run, sample, menu = evaluation.run, evaluation.sample, fitted.goal.task.menu
    right, cost = run.policy.diagnosis == sample.truth, run.policy.cost
    # Bought in another order, tests with a shared fee can cost more than the menu's order does.
    everything = max(menu.price(test.name for test in menu.tests), cost.max())
    rules = fitted.goal.rules
    most = min(everything, rules.max_cost)

    @cache
    def price_up_to(rounds: NamedRounds, test: str) -> float:
        bought = rounds[: 1 + next(n for n, tests in enumerate(rounds) if test in tests)]
        return rules.bill([[rules.names.index(name) for name in tests] for tests in bought]).price

    def reach(affected: Bools, tests: list[str]) -> dict[str, Any]:
        least = cost.copy()
        for row, test in zip(np.flatnonzero(affected), tests, strict=True):
            least[row] = price_up_to(run.ordered[row], test)
        return {
            "cases": affected.sum(),
            "share": sample.mean(affected),
            "accuracy_range": [sample.mean(right & ~affected), sample.mean(right | affected)],
            "mean_cost_range": [sample.mean(least), sample.mean(np.where(affected, most, cost))],
        }

    tests = []
    for test, rate in order_rates(run.ordered, sample).items():
        affected = np.array([test in gaps for gaps in run.gaps])
        if affected.any():
            figures = reach(affected, [test] * int(affected.sum()))
            tests.append({"test": test, "share_of_orders": figures["share"] / rate} | figures)
    firsts = [gaps[0] for gaps in run.gaps if gaps]
    overall = reach(np.array([bool(gaps) for gaps in run.gaps]), firsts)
    asked, missing = sample.weights @ run.results
    overall["share_of_results"] = missing / asked if asked else 0.0
    return overall | {"tests": sorted(tests, key=lambda figures: -figures["share"])}
