"""The settings that say what a policy should achieve, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workup._utils.checks import one_of, optional_amount
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.task import Task

PLANNERS = ("auto", "greedy", "lookahead")


@dataclass(frozen=True, eq=False)
class Goal:
    task: Task
    losses: Losses
    mean_cost: float | None
    max_cost: float | None
    planner: str

    @classmethod
    def of(cls, task: Task, settings: Mapping[str, Any]) -> "Goal":
        losses = Losses.from_settings(
            task.labels,
            task.shares,
            *(settings.get(name) for name in ("error_cost", "refer_cost", "prevalence")),
        )
        goal = cls(
            task,
            losses,
            optional_amount(settings.get("mean_cost"), "mean_cost"),
            optional_amount(settings.get("max_cost"), "max_cost"),
            one_of(settings.get("planner") or "auto", PLANNERS, "planner"),
        )
        goal.rules.check_covers_required(goal.max_cost, "max_cost")
        goal.rules.check_covers_required(goal.mean_cost, "mean_cost")
        return goal

    @cached_property
    def rules(self) -> OrderingRules:
        return OrderingRules(self.task.menu, self.task.schema.names, self.max_cost)

    @property
    def minimises_total(self) -> bool:
        """Whether spend and errors are traded at the price of an error."""
        return self.losses.priced and self.mean_cost is None

    @property
    def orders_freely(self) -> bool:
        """Whether no threshold is needed, because only a cap limits the spend, if anything does."""
        if self.mean_cost is not None:
            return self.mean_cost >= min(self.rules.tariff.cost.sum(), self.rules.max_cost)
        return self.max_cost is not None and not self.losses.priced

    @property
    def can_buy_more(self) -> bool:
        """Whether the mean budget pays for some test for everyone, beyond those required."""
        rules = self.rules.capped(self.mean_cost or 0)
        return bool(rules.orderable(rules.buy_all(rules.start(), rules.required)).any())

    def break_even(self, planner: str, gain: str) -> float | None:
        """The rate at which a test just pays for itself, where a planner can use that."""
        known = self.minimises_total and (planner, gain) == ("lookahead", "risk")
        return 1 / self.losses.scale if known else None

    def shares_frontier_with(self, other: "Goal") -> bool:
        return (
            self.task.menu == other.task.menu
            and self.max_cost == other.max_cost
            and self.losses.proportional_to(other.losses)
        )
