"""The simpler strategies that a policy is set against."""

from dataclasses import dataclass
from itertools import repeat
from typing import ClassVar, Protocol, Self

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, distinct_rows
from workup.evaluation.fixed_panel.models import SimpleRule, SimpleRules
from workup.evaluation.strategies import Replayed, Strategy, Training
from workup.policy.replay import Paths, replay
from workup.policy.trail import NamedRounds, Outcomes
from workup.problem.cover import charge
from workup.problem.ordering import Bill, OrderingRules
from workup.problem.task import Cases


class Rival(Strategy, Protocol):
    # What the decision calls it, if it could be adopted in place of the policy.
    alternative: ClassVar[str | None] = None
    has_net_benefit: ClassVar[bool] = True  # whether it gets a decision curve

    @property
    def stages(self) -> NamedRounds:
        """The tests that it orders for every case, and then any that it adds for some."""
        return ((),)

    def orders(self, cases: Cases) -> Array:
        """Each case's `NamedRounds`."""
        return for_all(self.stages[0], len(cases))

    def at_other_budgets(self, cases: Cases) -> list[Outcomes]:
        return []


def for_all(tests: tuple[str, ...], n_cases: int) -> Array:
    """The `NamedRounds` of cases that all get these tests."""
    return np.fromiter(repeat((tests,)), object, n_cases)


class IntakeOnly(Replayed, Rival):
    name = "intake_only"
    alternative = "a diagnosis from the free results alone"

    def paths(self, cases: Cases) -> Paths:
        return replay(self.policy, self.task.values_of(cases), max_tests=0)


@dataclass(frozen=True, eq=False)
class AllTests(Rival):
    name: ClassVar[str] = "all_tests"

    training: Training

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls(training)

    @property
    def stages(self) -> NamedRounds:
        return (tuple(self.training.model.goal.rules.names),)

    def outcomes(self, cases: Cases) -> Outcomes:
        rules = self.training.model.goal.rules
        allowed = np.ones((1, len(rules.names)), bool)
        if rules.conditions.bars:
            allowed = ~rules.barred_by(cases.values)
        bills = recorded_bills(rules, allowed @ rules.reveals)
        return self.training.given_every_result(cases).billed(bills)


class RecordedPractice(AllTests):
    """The doctors' bill. Its diagnoses are the model's reading of their tests, not theirs."""

    name = "recorded_practice"
    has_net_benefit = False

    @property
    def stages(self) -> NamedRounds:
        return ((),)

    def outcomes(self, cases: Cases) -> Outcomes:
        goal = self.training.model.goal
        bills = recorded_bills(goal.rules, ~np.isnan(goal.task.values_of(cases.on_record)))
        return self.training.given_every_result(cases.on_record).billed(bills)


@dataclass(frozen=True, eq=False)
class FixedPanel(Replayed, Rival):
    """The best set of tests to order for every case, at the policy's spend."""

    name: ClassVar[str] = "fixed_panel"
    alternative: ClassVar[str] = "the best fixed panel"

    rule: SimpleRule
    training: Training

    @classmethod
    def fit(cls, training: Training) -> Self | None:  # type: ignore[override]
        if training.simple is None or (rule := cls.rule_in(training.simple)) is None:
            return None
        return cls(rule.model.policy(), rule.model.goal.task, 1, rule, training)

    @staticmethod
    def rule_in(simple: SimpleRules) -> SimpleRule | None:
        return simple.panel

    @property
    def stages(self) -> NamedRounds:
        return self.rule.tests

    def at_other_budgets(self, cases: Cases) -> list[Outcomes]:
        search, simple, model = self.training.panels, self.training.simple, self.training.model
        if search is None or simple is None:
            return []
        return [search.outcomes(panel, cases.values, model.losses) for panel in simple.others]


class Reflex(FixedPanel):
    """One fixed panel for every case, and a second for those that are still uncertain."""

    name = "reflex"
    alternative = "the best reflex rule"

    @staticmethod
    def rule_in(simple: SimpleRules) -> SimpleRule | None:
        return simple.reflex

    def at_other_budgets(self, cases: Cases) -> list[Outcomes]:
        return []


# Of two alternatives that are both as good as the policy, the decision takes the earlier.
RIVALS: tuple[type[Rival], ...] = (IntakeOnly, AllTests, RecordedPractice, FixedPanel, Reflex)


def rivals_for(full: bool) -> tuple[type[Rival], ...]:
    """Only a full report has the time for all of them."""
    return RIVALS if full else (AllTests, RecordedPractice)


def recorded_bills(rules: OrderingRules, recorded: Bools) -> Floats:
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
