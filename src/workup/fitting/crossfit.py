"""Fit the beliefs again without some of the cases, so that those cases can judge them."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup._utils import parallel
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.training import BeliefSettings, TrainingSet
from workup.fitting import defaults
from workup.fitting.folds import split
from workup.problem.task import Cases, Task


@dataclass(frozen=True)
class Fold:
    training: TrainingSet
    members: dict[str, Belief]
    held_out: Cases


def fit_members(
    task: Task, cases: Cases, names: Iterable[str], settings: BeliefSettings
) -> tuple[TrainingSet, dict[str, Belief]]:
    training = TrainingSet.of(task, cases, settings)
    return training, {name: FITTERS[name](training) for name in names}


def cross_fit(
    task: Task, cases: Cases, names: list[str], settings: BeliefSettings, n_jobs: int | None
) -> list[Fold]:
    """For each fold, the beliefs of these `names`, fitted without its held-out cases."""
    sample = cases.sample(defaults.MAX_FOLD_CASES, settings.seed)
    if len(cases) >= defaults.CASES_FOR_ONE_FOLD:
        parts = split(sample.truth, sample.groups, defaults.ONE_FOLD_IN, settings.seed)[:1]
    else:
        many = len(cases) > defaults.MANY_CASES or len(task.schema.names) > defaults.MANY_COLUMNS
        n_folds = defaults.N_FOLDS_IF_MANY if many else defaults.N_FOLDS
        parts = split(sample.truth, sample.groups, n_folds, settings.seed)
    jobs = [(task, sample.take(train), names, settings) for train, _ in parts]
    fitted = parallel.run(fit_members, jobs, n_jobs, "Fitting folds")
    return [Fold(*fit, sample.take(test)) for fit, (_, test) in zip(fitted, parts, strict=True)]


def held_out_samples(folds: list[Fold], total: int) -> list[Cases]:
    """About `total` held-out cases in all, fold by fold."""
    each = -(-total // len(folds))
    return [fold.held_out.sample(each, fold.training.settings.seed) for fold in folds]
