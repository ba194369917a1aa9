"""Weigh the beliefs of a pool by how well they do, out of fold, on the paths it really takes."""

import itertools

import numpy as np
from scipy.special import softmax

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup.beliefs.pool import Pool
from workup.fitting.crossfit import Fold, held_out_samples
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint, PlannedPolicy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.task import Cases, Task

_CASES_TIMES_CLASSES = 2000
_MIN_CASES = 300
_STEPS = 8
_PARTS = 10
_NATS_PER_BRIER = 4
# A member this light costs more time than it adds accuracy.
_MIN_WEIGHT = 0.15


def choose_weights(task: Task, folds: list[Fold], n_jobs: int | None) -> dict[str, float]:
    """The weights depend on the menu alone, so that they serve every budget and loss."""
    names = list(folds[0].members)
    if len(names) == 1:
        return {names[0]: 1.0}
    goal = Goal.of(task, {})
    samples = held_out_samples(folds, max(_MIN_CASES, _CASES_TIMES_CLASSES // len(task.labels)))
    jobs = [(goal, fold, cases) for fold, cases in zip(folds, samples, strict=True)]
    tracks = Trajectories.join(parallel.run(_survey, jobs, n_jobs, "Weighing beliefs"))
    # (cases, steps, members): the probability that each member gave the true class
    right = tracks.watched[np.arange(len(tracks)), :, :, tracks.truth]
    weights = _average_mix(right[:, -_STEPS:])
    kept = {name: w for name, w in zip(names, weights.tolist(), strict=True) if w >= _MIN_WEIGHT}
    return {name: weight / sum(kept.values()) for name, weight in kept.items()}


def _survey(goal: Goal, fold: Fold, cases: Cases) -> Trajectories:
    members = tuple(fold.members.values())
    even = Pool(members, (1 / len(members),) * len(members))
    policy = PlannedPolicy(even, goal.rules, goal.losses, OperatingPoint("greedy", "entropy", 0.0))
    return follow(policy, cases, even.member_probs, _STEPS + len(goal.rules.required))


def _average_mix(right: Floats) -> Floats:
    """The mean of all mixes, each weighted by its Brier score: few cases leave it nearly even."""
    parts = itertools.product(range(_PARTS + 1), repeat=right.shape[2])
    mixes = np.array([mix for mix in parts if sum(mix) == _PARTS]) / _PARTS
    brier = ((1 - right @ mixes.T) ** 2).mean(axis=1).sum(axis=0)
    return np.asarray(softmax(-_NATS_PER_BRIER * brier) @ mixes)
