"""Fit the beliefs again without some of the cases, so that those cases can judge them."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup._utils import parallel
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.training import BeliefSettings, TrainingSet
from workup.fitting.folds import split
from workup.problem.task import Cases, Task

_MAX_CASES = 20_000
_FEWER_FOLDS_ABOVE = 1500


@dataclass(frozen=True)
class Fold:
    training: TrainingSet
    members: dict[str, Belief]
    held_out: Cases


def fit_members(
    task: Task, cases: Cases, names: Iterable[str], recipe: BeliefSettings
) -> tuple[TrainingSet, dict[str, Belief]]:
    training = TrainingSet.of(task, cases, recipe)
    return training, {name: FITTERS[name](training) for name in names}


def cross_fit(
    task: Task, cases: Cases, names: list[str], recipe: BeliefSettings, n_jobs: int | None
) -> list[Fold]:
    sample = cases.sample(_MAX_CASES, recipe.seed)
    if len(sample) < len(cases):
        parts = split(sample.truth, sample.groups, 4, recipe.seed)[:1]
    else:
        n_folds = 3 if len(cases) > _FEWER_FOLDS_ABOVE else 5
        parts = split(sample.truth, sample.groups, n_folds, recipe.seed)
    jobs = [(task, sample.take(train), names, recipe) for train, _ in parts]
    fitted = parallel.run(fit_members, jobs, n_jobs, "Fitting folds")
    return [Fold(*fit, sample.take(test)) for fit, (_, test) in zip(fitted, parts, strict=True)]


def held_out_samples(folds: list[Fold], total: int) -> list[Cases]:
    """About `total` held-out cases in all, fold by fold."""
    each = -(-total // len(folds))
    return [fold.held_out.sample(each, fold.training.recipe.seed) for fold in folds]
