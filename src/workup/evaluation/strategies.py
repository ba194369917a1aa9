"""A strategy is any way to test and diagnose cases: the policy, or one of its rivals."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self

import numpy as np

from workup._utils.arrays import Array
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.policy.protocol import Policy
from workup.policy.replay import Paths
from workup.policy.trail import Outcomes, named_rounds, replay_in_jobs
from workup.problem.menu import Menu
from workup.problem.task import Cases, Task


@dataclass(frozen=True, eq=False)
class Training:
    """What the strategies of one fold may learn from. None of it saw the cases that score them.

    A saved model holds no cases, so at a site there may be nothing but the `model`.
    """

    model: FittedPolicy
    cases: Cases | None = None
    panels: FixedPanels | None = None  # the search among those cases, which strategies share
    simple: SimpleRules | None = None  # what came of it, if there was time
    loss_with_all: float = np.inf  # the model's mean loss, given every result
    n_jobs: int | None = 1
    _readings: dict[Cases, Outcomes] = field(default_factory=dict, init=False)

    def given_every_result(self, cases: Cases) -> Outcomes:
        """The model's diagnoses, or a standard learner's if that did better in training."""
        if cases not in self._readings:
            panels, model = self.panels, self.model
            # Only the model keeps to conditions, and only its weights are set for its terms.
            plain = not (model.goal.task.conditions or terms_in_force(model))
            if plain and panels is not None and panels.loss_with_all() < self.loss_with_all:
                reading = panels.outcomes(panels.everything, cases.values, model.losses)
            else:
                replayed = Replayed(ordering_everything(model), model.goal.task, self.n_jobs)
                reading = replayed.outcomes(cases)
            self._readings[cases] = reading
        return self._readings[cases]


class Strategy(Protocol):
    name: ClassVar[str]  # in a report's JSON

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """None if the training lacks what it needs."""

    def outcomes(self, cases: Cases) -> Outcomes:
        """What it does to other rows of the table. It never reads their labels."""


@dataclass(frozen=True, eq=False)
class Replayed(Strategy):
    """The model's policy, which is shown only the results that it orders."""

    name: ClassVar[str] = "policy"

    policy: Policy
    task: Task
    n_jobs: int | None
    _paths: dict[Cases, Paths] = field(default_factory=dict, init=False)

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls(training.model.policy(), training.model.goal.task, training.n_jobs)

    def paths(self, cases: Cases) -> Paths:
        if cases not in self._paths:
            self._paths[cases] = replay_in_jobs(
                self.policy, self.task.values_of(cases), self.n_jobs
            )
        return self._paths[cases]

    def orders(self, cases: Cases) -> Array:
        return named_rounds(self.policy.rules, self.paths(cases).rounds)

    def outcomes(self, cases: Cases) -> Outcomes:
        return Outcomes.of(self.policy, self.paths(cases))


def ordering_everything(fitted: FittedPolicy) -> Policy:
    task = fitted.goal.task
    menu = Menu([replace(test, required=True) for test in task.menu.tests])
    return fitted.policy(replace(task, menu=menu).rules())


def inner_loss_with_all(fitted: FittedPolicy) -> float:
    """Its mean loss on its inner folds where it orders the most; infinite if it has no figures."""
    table = fitted.frontier_table
    return np.inf if table is None else float(table["mean_loss"].iloc[-1])
