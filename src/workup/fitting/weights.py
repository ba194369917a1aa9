"""Weigh the beliefs of a pool by how well they do, out of fold, on the paths it really takes."""

import itertools

import numpy as np
from scipy.special import softmax

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup.beliefs.pool import Pool
from workup.fitting.crossfit import Fold, held_out_samples
from workup.policy.frontier import THOROUGH
from workup.policy.goal import Goal
from workup.policy.planned import PlannedPolicy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.settings import Settings
from workup.problem.task import Cases, Task

# Scoring a case takes time in proportion to the classes.
_CASES_TIMES_CLASSES, _MIN_CASES = 1200, 300
_STEPS = 8  # most policies have stopped by then
_NATS_PER_BRIER = 4  # the evidence in a unit of Brier score; few cases then leave the mix even
_TREE_MARGIN = 0.75  # a ratio of Brier scores
_MIN_WEIGHT = 0.15  # a member this light costs more time than it adds accuracy


def choose_weights(task: Task, folds: list[Fold], n_jobs: int | None) -> dict[str, float]:
    """The weights depend on the menu alone, so that they serve every budget and loss."""
    names = list(folds[0].members)
    if len(names) == 1:
        return {names[0]: 1.0}
    goal = Goal.of(task, Settings())
    samples = held_out_samples(folds, max(_MIN_CASES, _CASES_TIMES_CLASSES // len(task.labels)))
    jobs = [(goal, fold, cases) for fold, cases in zip(folds, samples, strict=True)]
    paths = Trajectories.joined(parallel.run(_survey, jobs, n_jobs, "Combining the models"))
    # (cases, steps, members): the probability that each member gave the true class
    right = paths.watched[np.arange(len(paths)), :, :, paths.truth][:, -_STEPS:]
    passed_over = {"forest", "compact", "tree"} - {_best_mixture(names, right)}
    pooled = [index for index, name in enumerate(names) if name not in passed_over]
    weights = zip(pooled, _average_mix(right[:, :, pooled]).tolist(), strict=True)
    kept = {names[index]: weight for index, weight in weights if weight >= _MIN_WEIGHT}
    return {name: weight / sum(kept.values()) for name, weight in kept.items()}


def _best_mixture(names: list[str], right: Floats) -> str:
    """The forest, the compact mixture and the tree do one job, so the pool takes one of them.

    The tree ties wherever one test is decisive, and would then know little of the others. Where
    labels follow cut-offs, it is clearly better, both on the way and once the results are in.
    """
    overall = dict(zip(names, _brier(right), strict=True))
    with_the_end = _brier(right) + _brier(right[:, -1:]) + 1  # one case is no evidence
    both = dict(zip(names, with_the_end, strict=True))
    best = min((name for name in names if name in ("forest", "compact")), key=overall.__getitem__)
    return "tree" if both["tree"] < _TREE_MARGIN * both[best] else best


def _survey(goal: Goal, fold: Fold, cases: Cases) -> Trajectories:
    members = tuple(fold.members.values())
    even = Pool(members, (1 / len(members),) * len(members))
    policy = PlannedPolicy(even, goal.rules, goal.losses, THOROUGH)
    return follow(policy, cases, even.member_probs, _STEPS + len(goal.rules.required))


def _brier(right: Floats) -> Floats:
    return np.asarray(((1 - right) ** 2).mean(axis=1).sum(axis=0))


def _average_mix(right: Floats) -> Floats:
    """The mean of all mixes in tenths, each weighted by its Brier score."""
    parts = itertools.product(range(11), repeat=right.shape[2])
    mixes = np.array([mix for mix in parts if sum(mix) == 10]) / 10
    return np.asarray(softmax(-_NATS_PER_BRIER * _brier(right @ mixes.T)) @ mixes)
