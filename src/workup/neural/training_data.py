"""What a training run learns from, and its settings."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.limits import MAX_CORRELATED_FEATURES, MAX_FEATURES
from workup.errors import InputError
from workup.neural.architecture import Architecture
from workup.neural.features import Features
from workup.neural.maths import Weights
from workup.neural.warm_start import warm_start
from workup.policy.goal import Goal
from workup.problem.side_information import UNLABELLED, SideInformation
from workup.problem.task import Cases, Task


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Cases as features, the chance that an episode draws each, and θ before training."""

    architecture: Architecture
    features: Features
    x: Floats
    truth: Ints
    chance: Floats
    theta: Weights | None
    fixed: Weights

    @classmethod
    def of(
        cls,
        architecture: Architecture,
        task: Task,
        cases: Cases,
        side_information: SideInformation | None,
    ) -> "TrainingData":
        values, truth, weight = cases.values, cases.truth, np.ones(len(cases))
        if side_information is not None:
            values = np.vstack([values, side_information.values])
            truth = np.append(truth, side_information.truth)
            weight = np.append(weight, side_information.weight)
        _check_size(architecture, task)
        features = Features.learn(task.schema, values, weight)
        x, theta = features.encode(values), None
        fixed: Weights = {"log_shares": np.log(task.shares), "floor": features.variance_floor}
        if architecture.has_mixture:
            theta, fixed = warm_start(x, truth, weight, fixed, architecture.covariance)
        if architecture.density == "outside":
            fixed["outside"] = theta
        return cls(architecture, features, x, truth, _chances(task, truth, weight), theta, fixed)


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """With `held_out` cases, the run ends with the weights that did best on them."""

    data: TrainingData
    goal: Goal
    learning_rate: float
    epsilon_decay: float
    seed: int
    held_out: Cases | None = None


def _check_size(architecture: Architecture, task: Task) -> None:
    sizes = (len(column.categories or ()) for column in task.schema.columns)
    n_features = sum(size if size > 2 else 1 for size in sizes)
    diagonal = architecture.covariance == "diagonal"
    if n_features > (limit := MAX_FEATURES if diagonal else MAX_CORRELATED_FEATURES):
        raise InputError(
            f"When each category counts as a column, there are {n_features} columns, and the "
            f"limit for a {architecture.covariance} covariance is {limit}. Drop some"
            + ("." if diagonal else ", or use a diagonal one.")
        )


def _chances(task: Task, truth: Ints, weight: Floats) -> Floats:
    """Classes keep their shares whatever a prior adds; the unlabelled get at most half."""
    labelled = truth != UNLABELLED
    totals = np.bincount(truth[labelled], weight[labelled], len(task.shares))
    chance = weight * (task.shares / totals.clip(1e-12))[truth]
    chance[~labelled] = 1 / max(totals.sum(), (~labelled).sum())
    return np.asarray(chance / chance.sum())
