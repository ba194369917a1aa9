"""A neural cascade, fitted: how it is learned from the estimator's arguments, and stored."""

from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup._utils.checks import amount, one_of
from workup.beliefs.sparse import COVARIANCES, partial_correlations
from workup.data.arguments import TableLike
from workup.errors import InputError, notify
from workup.fitting.folds import split
from workup.model_file.conversion import (
    restore_baseline,
    restore_common,
    restore_development,
    store_common,
)
from workup.model_file.schema import StoredNetwork
from workup.neural.architecture import DENSITIES, METHODS, Architecture
from workup.neural.features import Features
from workup.neural.policy import NeuralPolicy, TrainedNetwork
from workup.neural.settings import NeuralSettings
from workup.neural.training_data import TrainingData, TrainingRun
from workup.policy.baseline import Baseline
from workup.policy.development import Development
from workup.policy.fitted import fit_on_part
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.policy.replay import replay
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.settings import Changes, Seed
from workup.problem.side_information import SideInformation
from workup.problem.task import Cases, Task
from workup.unrecorded.completion import for_training

_MAX_WATCHED, _MAX_JUDGED = 500, 5000
_HELD_OUT_ONE_IN = 6


class MissingExtraError(InputError, ImportError):
    """JAX or Optax is not installed."""


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    """The `FittedPolicy` of a `NeuralCascade`."""

    estimator: ClassVar[str] = "NeuralCascade"
    libraries: ClassVar[tuple[str, ...]] = ("jax", "optax")
    certificate = belief_weights = frontier_table = None
    voided = False

    settings: NeuralSettings
    network: TrainedNetwork
    development: Development | None = None
    baseline: Baseline | None = None

    @classmethod
    def fit(
        cls, settings: NeuralSettings, task: Task, cases: Cases, unlabelled: TableLike | None
    ) -> Self:
        training, architecture, seed = _training(), architecture_of(settings), settings.draw_seed()
        _check_training(settings)
        goal, held_out = Goal.of(task, settings), None
        side_information = SideInformation.of(task, unlabelled, settings.prior, seed)
        if architecture.density == "outside" and side_information is None:
            raise InputError('density="outside" needs unlabelled cases or a prior.')
        with parallel.one_thread():
            cases = for_training(task, cases, seed)
        stops_early = settings.early_stopping
        if architecture.method == "janisch" if stops_early is None else stops_early:
            cases, held_out = hold_out(cases, seed)
        with parallel.one_thread():
            data = TrainingData.of(architecture, task, cases, side_information)
            pace = settings.learning_rate, settings.epsilon_decay
            runs = [TrainingRun(data, goal, *pace, seed, held_out)]
            trained = training.train(runs, settings.n_rounds, cases.sample(_MAX_WATCHED, seed))
            fitted, own = cls(settings.kept(task.menu), trained[0]), cases.sample(_MAX_JUDGED, seed)
            answers = replay(fitted.policy(), own.values).verdicts(goal.losses)
        # Its own cases flatter it, so these figures serve for the notice and are not kept.
        Development.of("frontier", own, *answers, goal.losses).point_out_one_diagnosis(task.labels)
        return fitted

    def refit(
        self, cases: Cases, unlabelled: TableLike | None, random_state: Seed | None, spend: float
    ) -> Self:
        settings = replace(self.settings, random_state=random_state)
        return fit_on_part(self.fit, settings, self.goal.task, cases, unlabelled)

    def judged(self, development: Development) -> Self:
        return replace(self, development=development)

    def expecting(self, cases: Cases) -> Self:
        return replace(self, baseline=Baseline.at_fit(self.goal.task, self.policy(), cases, 1))

    def at_site(self, changes: Changes) -> Self:
        raise InputError(
            "A neural cascade keeps the prices and prevalence that it was fitted with."
        )

    @property
    def goal(self) -> Goal:
        return self.network.goal

    @property
    def losses(self) -> Losses:
        return self.goal.losses

    @property
    def graph(self) -> Floats | None:
        if (correlation := self.network.fixed.get("correlation")) is None:
            return None
        return self.network.features.by_column(partial_correlations(np.linalg.inv(correlation)))

    def policy(self, rules: OrderingRules | None = None) -> Policy:
        return NeuralPolicy(self.network, rules or self.goal.rules)

    def stored(self) -> StoredNetwork:
        return StoredNetwork.of(self.network, **store_common(self))

    @classmethod
    def restore(cls, stored: StoredNetwork) -> Self:
        settings, goal = restore_common(stored, NeuralSettings)
        parts = stored.architecture.build(Architecture), stored.features.build(Features)
        weights, fixed = (t.model_dump(exclude_none=True) for t in (stored.weights, stored.fixed))
        network = TrainedNetwork(goal, *parts, weights, fixed, stored.learning_curve)
        return cls(settings, network, restore_development(stored), restore_baseline(stored))


def architecture_of(settings: NeuralSettings) -> Architecture:
    method = one_of(settings.method, METHODS, "method")
    covariance = one_of(settings.covariance, COVARIANCES, "covariance")
    if method == "full" and covariance == "diagonal":
        covariance = "full"
    elif method in ("network", "diagonal", "janisch") and covariance != "diagonal":
        notify(f"The method {method!r} has no {covariance} covariance, so that is not used.")
        covariance = "diagonal"
    architecture = Architecture(method, covariance, one_of(settings.density, DENSITIES, "density"))
    if architecture.density == "outside" and not architecture.generalised:
        raise InputError('density="outside" needs the method "shared" or "expected".')
    return architecture


def _check_training(settings: NeuralSettings) -> None:
    if settings.error_cost is None:
        raise InputError(
            "NeuralCascade needs error_cost: the price of a wrong diagnosis, in the same "
            "money as the tests."
        )
    if not isinstance(n_rounds := settings.n_rounds, Integral) or n_rounds < 1:
        raise InputError(f"n_rounds must be a whole number above 0, not {n_rounds!r}.")
    if not amount(settings.learning_rate, "learning_rate"):
        raise InputError("learning_rate must be above 0.")
    if (epsilon_decay := amount(settings.epsilon_decay, "epsilon_decay")) > 1:
        raise InputError(f"epsilon_decay must be at most 1, not {epsilon_decay:g}.")
    if (early_stopping := settings.early_stopping) not in (None, True, False):
        raise InputError(f"early_stopping must be True or False, not {early_stopping!r}.")


def hold_out(cases: Cases, seed: int) -> tuple[Cases, Cases]:
    """The cases to learn from, and those that choose when to stop."""
    train, held = split(cases.truth, cases.groups, _HELD_OUT_ONE_IN, seed)[0]
    return cases.take(train), cases.take(held).sample(_MAX_JUDGED, seed)


def _training() -> Any:
    try:
        return import_module("workup.neural.training")
    except ModuleNotFoundError as error:
        if (error.name or "jax").partition(".")[0] not in ("jax", "jaxlib", "optax"):
            raise
        raise MissingExtraError(
            "Fitting a NeuralCascade needs JAX and Optax. In a clone of workup, run: "
            'pip install ".[neural]"'
        ) from None
