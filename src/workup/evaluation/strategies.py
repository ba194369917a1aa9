"""Run a frozen policy on cases, and beside it the simpler ways to use the same model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints, distinct_rows
from workup.evaluation.fixed_panel.search import Panel
from workup.evaluation.metrics import Sample
from workup.planners.ranking import STOP
from workup.policy.fitted import FittedPolicy
from workup.policy.protocol import Policy
from workup.policy.trail import (
    NamedRounds,
    Outcomes,
    named_rounds,
    named_tests,
    outcomes_of,
    replay_in_jobs,
)
from workup.problem.cover import charge
from workup.problem.losses import Losses
from workup.problem.menu import Menu
from workup.problem.ordering import Bill, OrderingRules
from workup.problem.task import Cases


@dataclass(frozen=True)
class StrategyRuns:
    """What each strategy did to the cases at `rows`. `ordered` and `gaps` are the policy's.

    `gaps` has the tests of which nothing was on record. `results` is (cases, 2): how many results
    the policy ordered, and how many of those were missing.
    """

    rows: Ints
    policy: Outcomes
    ordered: list[NamedRounds]
    gaps: list[tuple[str, ...]]
    results: Ints
    rivals: dict[str, Outcomes]
    panels: list[Panel] = field(default_factory=list)  # at the policy's spend, one for each fold
    panel_curve: list[Outcomes] = field(default_factory=list)  # at other budgets

    def with_panels(self, panels: list[Panel], outcomes: list[Outcomes]) -> "StrategyRuns":
        rivals = self.rivals | {"fixed_panel": outcomes[0]}
        return replace(self, rivals=rivals, panels=panels, panel_curve=outcomes[1:])

    def reading_all_with(self, probs: Floats, losses: Losses) -> "StrategyRuns":
        """With all tests, and recorded practice, diagnosed from these probabilities instead."""
        diagnosis, referred = losses.diagnose(probs)
        read = {
            name: replace(outcomes, diagnosis=diagnosis, referred=referred, probs=probs)
            for name, outcomes in self.rivals.items()
            if name in ("all_tests", "recorded_practice")
        }
        return replace(self, rivals=self.rivals | read)

    @classmethod
    def joined(cls, parts: Sequence["StrategyRuns"]) -> "StrategyRuns":
        by_budget = zip(*(part.panel_curve for part in parts), strict=True)
        return cls(
            np.concatenate([part.rows for part in parts]),
            Outcomes.joined([part.policy for part in parts]),
            [order for part in parts for order in part.ordered],
            [gaps for part in parts for gaps in part.gaps],
            np.vstack([part.results for part in parts]),
            {name: Outcomes.joined([p.rivals[name] for p in parts]) for name in parts[0].rivals},
            [panel for part in parts for panel in part.panels],
            [Outcomes.joined(outcomes) for outcomes in by_budget],
        )


@dataclass(frozen=True)
class Evaluation:
    """A run on some or all of `cases`, none of which had a part in what was run on it.

    Where stand-ins for the saved model were run, `saved` is what it does itself to those rows.
    """

    design: Literal["refits", "set_aside", "new_cases"]
    cases: Cases
    n_folds: int
    run: StrategyRuns
    sample: Sample
    saved: Outcomes | None = None
    saved_orders: list[NamedRounds] | None = None


def sample_of(fitted: FittedPolicy, cases: Cases) -> Sample:
    """The cases' classes and patients, weighted to the goal's prevalence."""
    return Sample(cases.truth, fitted.goal.losses.case_weights(cases.truth), cases.patients)


def run_policy(
    fitted: FittedPolicy, values: Floats, rows: Ints, full: bool, n_jobs: int | None = 1
) -> StrategyRuns:
    """The policy and all tests; if `full`, also intake only and recorded practice.

    `values` is (rows, columns), as the fitted task encodes the cases at `rows`.
    """
    policy = fitted.policy()
    rules, paths = policy.rules, replay_in_jobs(policy, values, n_jobs)
    everything = outcomes_of(ordering_everything(fitted), values, n_jobs)
    bill = _recorded_bills(rules, np.any(rules.reveals, axis=0, keepdims=True))
    rivals = {"all_tests": everything.billed(bill)}
    if full:
        nothing = fitted.policy(rules.without(range(len(rules.names))))
        rivals["intake_only"] = outcomes_of(nothing, values)
        # Ordering everything reveals just what is on record, so only the bill differs.
        rivals["recorded_practice"] = everything.billed(_recorded_bills(rules, ~np.isnan(values)))
    empty, results = _unrecorded(rules, values, paths.tests)
    ordered, gaps = list(named_rounds(rules, paths.rounds)), list(named_tests(rules, empty))
    return StrategyRuns(rows, Outcomes.of(policy, paths), ordered, gaps, results, rivals)


def saved_run(
    fitted: FittedPolicy, values: Floats, n_jobs: int | None
) -> tuple[Outcomes, list[NamedRounds]]:
    """The last two fields of an `Evaluation`."""
    policy = fitted.policy()
    paths = replay_in_jobs(policy, values, n_jobs)
    return Outcomes.of(policy, paths), list(named_rounds(policy.rules, paths.rounds))


def _unrecorded(rules: OrderingRules, values: Floats, tests: Ints) -> tuple[Ints, Ints]:
    """`tests` with only those of which nothing was recorded, and `StrategyRuns.results`."""
    recorded, asked = ~np.isnan(values), np.zeros(values.shape, bool)
    empty = np.full_like(tests, STOP)
    for step, ordered in enumerate(tests.T):
        columns = rules.reveals[ordered] & (ordered != STOP)[:, None]
        empty[:, step] = np.where((columns & recorded).any(axis=1), STOP, ordered)
        asked |= columns & ~rules.start().tried
    return empty, np.column_stack([asked.sum(axis=1), (asked & ~recorded).sum(axis=1)])


def ordering_everything(fitted: FittedPolicy) -> Policy:
    task = fitted.goal.task
    menu = Menu([replace(test, required=True) for test in task.menu.tests])
    return fitted.policy(OrderingRules(menu, task.schema.names))


def _recorded_bills(rules: OrderingRules, recorded: Bools) -> Floats:
    """A row for each case: the `Bill` of the cheapest tests that give its recorded results."""
    start = rules.start()
    paid = rules.reveals & ~start.tried
    overlaps = paid.sum(axis=0).max() > 1  # which leaves a choice
    if overlaps or rules.rounds is not None:
        pattern, bills = distinct_rows(recorded), []
        for row in np.unique(pattern, return_index=True)[1]:
            orders = charge(rules, recorded[row], [])
            tests = np.flatnonzero(orders.pending[0]).tolist()
            in_turn = Bill(orders.spent[0], len(tests), len(tests), 0)
            bills.append(
                in_turn if rules.rounds is None else rules.bill(rules.in_fewest_rounds(tests))
            )
        return np.array(bills)[pattern]
    bought = recorded.astype(np.float32) @ paid.T > 0
    tests = rules.tariff.cheapest_order(range(len(paid)))
    cost = rules.tariff.bill(start.ordered.repeat(len(bought), axis=0), tests, bought)
    return np.column_stack([cost, *[bought.sum(axis=1)] * 2, 0 * cost])
