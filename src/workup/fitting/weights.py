"""Weigh the beliefs of a pool by how well they do, out of fold, on the paths it really takes."""

import itertools

import numpy as np
from scipy.special import softmax

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup.beliefs.pool import Pool
from workup.fitting import defaults
from workup.fitting.crossfit import Fold, held_out_samples
from workup.policy.frontier import THOROUGH
from workup.policy.goal import Goal
from workup.policy.planned import PlannedPolicy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.task import Cases, Task


def choose_weights(task: Task, folds: list[Fold], n_jobs: int | None) -> dict[str, float]:
    """The weights depend on the menu alone, so that they serve every budget and loss."""
    names = list(folds[0].members)
    if len(names) == 1:
        return {names[0]: 1.0}
    goal = Goal.of(task, {})
    n_cases = defaults.WEIGHING_CASES_TIMES_CLASSES // len(task.labels)
    samples = held_out_samples(folds, max(defaults.MIN_WEIGHING_CASES, n_cases))
    jobs = [(goal, fold, cases) for fold, cases in zip(folds, samples, strict=True)]
    trajectories = Trajectories.joined(parallel.run(_survey, jobs, n_jobs, "Weighing beliefs"))
    # (cases, steps, members): the probability that each member gave the true class
    right = trajectories.watched[np.arange(len(trajectories)), :, :, trajectories.truth]
    weights = _average_mix(right[:, -defaults.WEIGHING_STEPS :]).tolist()
    kept = {name: w for name, w in zip(names, weights, strict=True) if w >= defaults.MIN_WEIGHT}
    return {name: weight / sum(kept.values()) for name, weight in kept.items()}


def _survey(goal: Goal, fold: Fold, cases: Cases) -> Trajectories:
    members = tuple(fold.members.values())
    even = Pool(members, (1 / len(members),) * len(members))
    policy = PlannedPolicy(even, goal.rules, goal.losses, THOROUGH)
    n_steps = defaults.WEIGHING_STEPS + len(goal.rules.required)
    return follow(policy, cases, even.member_probs, n_steps)


def _average_mix(right: Floats) -> Floats:
    """The mean of all mixes, each weighted by its Brier score: few cases leave it nearly even."""
    n_parts = defaults.WEIGHT_PARTS
    parts = itertools.product(range(n_parts + 1), repeat=right.shape[2])
    mixes = np.array([mix for mix in parts if sum(mix) == n_parts]) / n_parts
    brier = ((1 - right @ mixes.T) ** 2).mean(axis=1).sum(axis=0)
    return np.asarray(softmax(-defaults.NATS_PER_BRIER * brier) @ mixes)
