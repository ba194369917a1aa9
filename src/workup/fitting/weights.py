"""Weigh the beliefs of a pool by how well they do, out of fold, on the paths it really takes."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup.beliefs.pool import Pool
from workup.beliefs.registry import UNDERSTUDIES
from workup.fitting import defaults
from workup.fitting.crossfit import Fold, held_out_samples
from workup.policy.frontier import THOROUGH
from workup.policy.goal import Goal
from workup.policy.planned import PlannedPolicy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.settings import Settings
from workup.problem.task import Cases, Task


def without_understudies(task: Task, folds: list[Fold]) -> list[Fold]:
    """The folds with only the better of each belief and its understudy, each judged alone."""
    goal, judges, losers = (
        Goal.of(task, Settings()),
        held_out_samples(folds, _n_judges(task)),
        set(),
    )

    def brier(name: str) -> float:
        alone = (replace(fold, members={name: fold.members[name]}) for fold in folds)
        paths = Trajectories.joined(
            [_survey(goal, *pair) for pair in zip(alone, judges, strict=True)]
        )
        return float(np.mean((1 - _right(paths)) ** 2))

    for pair in UNDERSTUDIES.items():
        if set(pair) <= set(folds[0].members):
            losers.add(max(pair, key=brier))
    kept = [name for name in folds[0].members if name not in losers]
    return [replace(fold, members={name: fold.members[name] for name in kept}) for fold in folds]


def choose_weights(task: Task, folds: list[Fold], n_jobs: int | None) -> dict[str, float]:
    """The weights depend on the menu alone, so that they serve every budget and loss."""
    names = list(folds[0].members)
    if len(names) == 1:
        return {names[0]: 1.0}
    goal = Goal.of(task, Settings())
    samples = held_out_samples(folds, _n_judges(task))
    jobs = [(goal, fold, cases) for fold, cases in zip(folds, samples, strict=True)]
    trajectories = Trajectories.joined(parallel.run(_survey, jobs, n_jobs, "Weighing beliefs"))
    weights = _average_mix(_right(trajectories)).tolist()
    kept = {name: w for name, w in zip(names, weights, strict=True) if w >= defaults.MIN_WEIGHT}
    return {name: weight / sum(kept.values()) for name, weight in kept.items()}


def _n_judges(task: Task) -> int:
    n_cases = defaults.WEIGHING_CASES_TIMES_CLASSES // len(task.labels)
    return max(defaults.MIN_WEIGHING_CASES, n_cases)


def _right(trajectories: Trajectories) -> Floats:
    """(cases, steps, members): the probability that each member gave the true class."""
    right = trajectories.watched[np.arange(len(trajectories)), :, :, trajectories.truth]
    return right[:, -defaults.WEIGHING_STEPS :]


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
