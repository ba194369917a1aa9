"""The settings that say what a policy should achieve, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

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
    def spend_limit(self) -> float:
        """The most that the mean spend may be."""
        return np.inf if self.mean_cost is None else self.mean_cost

    def shares_frontier_with(self, other: "Goal") -> bool:
        return (
            self.task.menu == other.task.menu
            and self.max_cost == other.max_cost
            and self.losses.proportional_to(other.losses)
        )
