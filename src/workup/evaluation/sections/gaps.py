"""How much of the figures rests on results that nobody recorded, and what could hang on those."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from workup._utils.arrays import Array, Bools
from workup.evaluation.findings import Gaps
from workup.evaluation.rivals import FixedPanel
from workup.evaluation.runs import Evaluation, columns_read
from workup.evaluation.sections.shortages import shortages
from workup.evaluation.sections.usage import order_rates
from workup.evaluation.subject import Subject, unused_columns
from workup.policy.trail import NamedRounds
from workup.problem.ordering import OrderingRules
from workup.unrecorded.support import paid_columns, unlearnable

_OFTEN = 0.1  # of the gaps in the commonest test


def gap_figures(fitted: Subject, evaluation: Evaluation) -> Gaps:
    goal, versions, completed = fitted.goal, evaluation.versions, evaluation.uncorrected
    rules, paid, sample = goal.rules, paid_columns(goal.task), completed.sample
    orders, rare = [completed.run.ordered], np.zeros(len(paid), bool)
    if evaluation.design != "new_cases":  # a site's decision does not rest on the panel
        rare = unlearnable(goal.task, evaluation.cases) | versions.gaps.all(axis=0)
        orders += [
            r.ordered for r in completed.run.rivals.values() if issubclass(r.kind, FixedPanel)
        ]
    unused = rare | unused_columns(fitted)
    read = [columns_read(rules, each) & paid & ~unused for each in orders]
    drawn = [each & versions.gaps for each in read]
    asked, estimated = (sample.mean(each[0].sum(axis=1)) for each in (read, drawn))
    lacking = Counter(chain(*map(partial(_lacking, rules), orders, drawn)))
    most = max(lacking.values(), default=0)
    right = evaluation.run.policy.diagnosis == evaluation.sample.truth
    left_out = rules.reveals[:, rare].any(axis=1) & ~rules.reveals[:, paid & ~unused].any(axis=1)
    too_few = (shortages(goal, versions, each, unused) for each in orders)
    return Gaps(
        in_table=float(versions.gaps.sum() / max(len(versions.gaps) * paid.sum(), 1)),
        estimated_results=estimated / asked if asked else 0.0,
        estimated_cases=max(sample.mean(each.sum(axis=1) > 0) for each in drawn),
        worth=evaluation.sample.worth(right),
        to_record=[test for test, count in lacking.most_common() if count >= _OFTEN * most],
        too_few=next(filter(None, too_few), []),
        left_out=[rules.names[test] for test in np.flatnonzero(left_out)],
        plain=_plain_replay(fitted, evaluation),
    )


def _lacking(rules: OrderingRules, ordered: Array, drawn: Bools) -> Iterator[str]:
    """Each order of a test that had a result drawn."""
    places = {name: place for place, name in enumerate(rules.names)}
    for row in np.flatnonzero(drawn.any(axis=1)):
        has_gap = rules.reveals @ drawn[row]
        yield from (test for test in chain(*ordered[row]) if has_gap[places[test]])


def _plain_replay(fitted: Subject, evaluation: Evaluation) -> dict[str, Any]:
    """The replay that learns nothing from an unrecorded test, and ranges that assume nothing.

    With its result, a case could have ended right or wrong, and could have stopped at that test
    or gone on to all that it may buy. The other cases, even those with part of a panel missing,
    are taken to have gone as they did.
    """
    once, menu = np.arange(evaluation.versions.n_cases), fitted.goal.task.menu
    run, sample = evaluation.run.plain.take(once), evaluation.sample.take(once).in_portions(1)
    right, cost = run.diagnosis == sample.truth, run.cost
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
    overall["replay"] = {"accuracy": sample.share(right), "mean_cost": sample.average(cost)}
    return overall | {"tests": sorted(tests, key=lambda figures: -figures["share"])}
