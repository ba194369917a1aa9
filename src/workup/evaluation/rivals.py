"""The simpler strategies that a policy is set against."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np

from workup._utils.arrays import Bools, Floats, distinct_rows
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.fixed_panel.search import Panel
from workup.evaluation.strategies import Replayed, Strategy, Training
from workup.policy.trail import Outcomes
from workup.problem.cover import charge
from workup.problem.losses import Losses
from workup.problem.ordering import Bill, OrderingRules
from workup.problem.task import Cases


class Rival(Strategy, Protocol):
    # What the decision calls it, if it could be adopted in place of the policy.
    alternative: ClassVar[str | None] = None
    has_net_benefit: ClassVar[bool] = True  # whether it gets a decision curve

    @property
    def chosen_tests(self) -> tuple[str, ...]:
        """Those that it orders for every case."""
        return ()

    def at_other_budgets(self, cases: Cases) -> list[Outcomes]:
        return []


class IntakeOnly(Replayed, Rival):
    name = "intake_only"
    alternative = "diagnosing at intake"

    @classmethod
    def fit(cls, training: Training) -> Self:
        model, rules = training.model, training.model.goal.rules
        return cls(model.policy(rules.without(range(len(rules.names)))), model.goal.task, 1)


@dataclass(frozen=True, eq=False)
class AllTests(Rival):
    name: ClassVar[str] = "all_tests"

    training: Training

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls(training)

    @property
    def chosen_tests(self) -> tuple[str, ...]:
        return tuple(self.training.model.goal.rules.names)

    def outcomes(self, cases: Cases) -> Outcomes:
        rules = self.training.model.goal.rules
        bills = _recorded_bills(rules, np.atleast_2d(rules.reveals.any(axis=0)))
        return self.training.given_every_result(cases).billed(bills)


class RecordedPractice(AllTests):
    """The doctors' bill. Its diagnoses are the model's reading of their tests, not theirs."""

    name = "recorded_practice"
    has_net_benefit = False

    @property
    def chosen_tests(self) -> tuple[str, ...]:
        return ()

    def outcomes(self, cases: Cases) -> Outcomes:
        goal = self.training.model.goal
        bills = _recorded_bills(goal.rules, ~np.isnan(goal.task.values_of(cases.on_record)))
        return self.training.given_every_result(cases.on_record).billed(bills)


@dataclass(frozen=True, eq=False)
class FixedPanel(Rival):
    """The best set of tests to order for every case, at the policy's spend."""

    name: ClassVar[str] = "fixed_panel"
    alternative: ClassVar[str] = "the best fixed panel"

    search: FixedPanels
    losses: Losses
    panel: Panel
    others: list[Panel]

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        if training.panels is None or training.spend is None:
            return None
        panel, *others = training.panels.chosen(training.spend)
        return cls(training.panels, training.model.losses, panel, others)

    @property
    def chosen_tests(self) -> tuple[str, ...]:
        return self.panel.tests

    def outcomes(self, cases: Cases) -> Outcomes:
        return self.search.outcomes(self.panel, cases.values, self.losses)

    def at_other_budgets(self, cases: Cases) -> list[Outcomes]:
        return [self.search.outcomes(panel, cases.values, self.losses) for panel in self.others]


# Of two alternatives that are both as good as the policy, the decision takes the earlier.
RIVALS: tuple[type[Rival], ...] = (IntakeOnly, AllTests, RecordedPractice, FixedPanel)


def rivals_for(full: bool) -> tuple[type[Rival], ...]:
    """Only a full report has the time for all of them."""
    return RIVALS if full else (AllTests, RecordedPractice)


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
