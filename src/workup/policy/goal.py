"""The settings that say what a policy should achieve, checked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.checks import one_of, optional_amount
from workup.errors import InputError
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.rounds import Rounds, price_of_waiting
from workup.problem.settings import PlannerName, Settings
from workup.problem.task import Task
from workup.problem.terms import Term, read_terms

PLANNERS = get_args(PlannerName)


@dataclass(frozen=True, eq=False)
class Goal:
    task: Task
    losses: Losses
    mean_cost: float | None
    max_cost: float | None
    planner: str
    rounds: Rounds | None = None
    spend_budget: bool = False  # whether to use `mean_cost` up, even on tests that do not pay
    terms: tuple[Term, ...] = ()

    @classmethod
    def of(cls, task: Task, settings: Settings) -> "Goal":
        terms = read_terms(task.labels, {} if settings.terms is None else settings.terms)
        if settings.refer_cost is not None and settings.error_cost is None and not terms:
            raise InputError(
                "refer_cost (--refer-cost) needs error_cost (--error-cost), or a requirement such "
                "as max_missed (--max-missed). Without one, workup cannot tell when a referral is "
                "better than the risk of a wrong diagnosis."
            )
        losses = Losses.from_settings(
            task.labels, task.shares, settings.error_cost, settings.refer_cost, settings.prevalence
        )
        goal = cls(
            task,
            losses,
            optional_amount(settings.mean_cost, "mean_cost"),
            optional_amount(settings.max_cost, "max_cost"),
            one_of(settings.planner or "auto", PLANNERS, "planner"),
            Rounds.of(settings, task.menu.tests),
            bool(settings.spend_budget),
            terms,
        )
        goal.rules.check_covers_required(goal.max_cost, "max_cost")
        goal.rules.check_covers_required(goal.mean_cost, "mean_cost")
        goal.rules.check_covers_needed(goal.max_cost)
        goal._check_errors_are_money()
        return goal

    def _check_errors_are_money(self) -> None:
        """A budget beside errors that no test can repay suggests that those are only weights."""
        prices = self.rules.optional_prices
        if not (self.mean_cost and self.trades_spend_for_errors and prices.any()):
            return
        if self.terms or self.planner == "reflex":  # these say more of what to buy
            return
        if self.losses.never_pay(prices[prices > 0], 1 / self.losses.scale).all():
            raise InputError(
                "No test is worth its price at this error_cost (--error-cost): the cheapest costs "
                f"{prices[prices > 0].min():g}, and none can save more than "
                f"{self.losses.worst_risk:g}. So the budget would not be used. Give the price of "
                "an error in the same money as the tests. If your numbers only say how errors "
                "compare with each other, set spend_budget (--spend-budget) to use the whole "
                "budget."
            )

    @property
    def trades_spend_for_errors(self) -> bool:
        """Whether the aim is the least spend + errors."""
        return self.losses.priced and not (self.spend_budget and self.mean_cost is not None)

    @cached_property
    def rules(self) -> OrderingRules:
        return self.task.rules(self.max_cost, self.rounds)

    @property
    def shares_in_use(self) -> Floats:
        """(classes,)"""
        return self.task.shares if self.losses.prevalence is None else self.losses.prevalence

    @property
    def spend_limit(self) -> float:
        """The most that the mean spend may be."""
        return np.inf if self.mean_cost is None else self.mean_cost

    @property
    def budget_can_bind(self) -> bool:
        return bool(self.spend_limit < min(self.rules.tariff.cost.sum(), self.rules.max_cost))

    def frontier_rate(self, other: "Goal") -> float | None:
        """The factor on money that turns a frontier for `other` into one for this goal, if any."""
        rate = self.price_level / other.price_level
        ours, theirs = (
            np.r_[
                rules.tariff.cost,
                rules.tariff.discounted_cost,
                rules.max_cost,
                price_of_waiting(rules.rounds, rules.turnaround),
            ]
            for rules in (self.rules, other.rules)
        )
        same = _unpriced(self) == _unpriced(other) and np.allclose(ours, rate * theirs, 1e-9, 0)
        return rate if same and self.losses.proportional_to(other.losses) else None

    def is_near(self, other: "Goal", factor: float) -> bool:
        """Whether its losses, beside its prices, are within this factor of the other's."""
        ours, theirs = (goal.losses.scale / goal.price_level for goal in (self, other))
        return (
            self.losses.proportional_to(other.losses, factor)
            and 1 / factor <= ours / theirs <= factor
        )

    @property
    def price_level(self) -> float:
        prices = self.rules.tariff.cost
        return float(np.median(prices[prices > 0])) if prices.any() else 1.0


def _unpriced(goal: Goal) -> tuple[object, ...]:
    """All that shapes the orders but money. Without rounds, turnarounds do not."""
    cleared: dict[str, Any] = {} if goal.rounds else {"turnaround": None}
    tests = [replace(t, cost=0, discounted_cost=0, **cleared) for t in goal.task.menu.tests]
    return tests, goal.rounds and goal.rounds.limit
