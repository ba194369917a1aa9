"""Fit the beliefs again without some of the cases, so that those cases can judge them."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup._utils import parallel
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.training import BeliefSettings, TrainingSet
from workup.data.binning import MANY_COLUMNS
from workup.fitting.folds import split
from workup.problem.task import Cases, Task

# More folds train on more cases, which matters only while the cases are few. Many columns make
# each fold slow.
_N_FOLDS, _N_FOLDS_IF_MANY, _MANY_CASES = 5, 3, 1500
# From this many on, one fold holds out enough, and a trained belief no longer overfits. A larger
# table is sampled, and one case in so many is held out.
CASES_FOR_ONE_FOLD, _MAX_FOLD_CASES, _ONE_FOLD_IN = 6000, 20_000, 4


@dataclass(frozen=True)
class Fold:
    training: TrainingSet
    members: dict[str, Belief]
    held_out: Cases
    trained_on: Cases


def fit_members(
    task: Task, cases: Cases, names: Iterable[str], settings: BeliefSettings
) -> tuple[TrainingSet, dict[str, Belief]]:
    training = TrainingSet.of(task, cases, settings)
    return training, {name: FITTERS[name](training) for name in names}


def cross_fit(
    task: Task, cases: Cases, names: list[str], settings: BeliefSettings, n_jobs: int | None
) -> list[Fold]:
    """For each fold, the beliefs of these `names`, fitted without its held-out cases."""
    sample = cases.sample(_MAX_FOLD_CASES, settings.seed)
    if len(cases) >= CASES_FOR_ONE_FOLD:
        parts = split(sample.truth, sample.groups, _ONE_FOLD_IN, settings.seed)[:1]
    else:
        many = len(cases) > _MANY_CASES or len(task.schema.names) > MANY_COLUMNS
        n_folds = _N_FOLDS_IF_MANY if many else _N_FOLDS
        parts = split(sample.truth, sample.groups, n_folds, settings.seed)
    jobs = [(task, sample.take(train), names, settings) for train, _ in parts]
    fitted = parallel.run(fit_members, jobs, n_jobs, "Fitting on parts of the cases")
    return [
        Fold(*fit, sample.take(test), job[1])
        for fit, job, (_, test) in zip(fitted, jobs, parts, strict=True)
    ]


def held_out_samples(folds: list[Fold], total: int) -> list[Cases]:
    """About `total` held-out cases in all, fold by fold."""
    each = -(-total // len(folds))
    return [fold.held_out.sample(each, fold.training.settings.seed) for fold in folds]
