"""Fit the beliefs again without some of the cases, so that those cases can judge them."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup import parallel
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.training import Training
from workup.cascade.folds import split
from workup.problem.task import Cases, Task

_MAX_CASES = 20_000
_FEWER_FOLDS_ABOVE = 1500


@dataclass(frozen=True)
class Fold:
    members: dict[str, Belief]
    held_out: Cases


def fit_members(task: Task, cases: Cases, names: Iterable[str], seed: int) -> dict[str, Belief]:
    training = Training.of(task, cases, seed)
    return {name: FITTERS[name](training) for name in names}


def cross_fit(
    task: Task, cases: Cases, names: list[str], seed: int, n_jobs: int | None
) -> list[Fold]:
    sample = cases.sample(_MAX_CASES, seed)
    if len(sample) < len(cases):
        parts = split(sample.truth, sample.groups, 4, seed)[:1]
    else:
        parts = split(
            sample.truth, sample.groups, 3 if len(cases) > _FEWER_FOLDS_ABOVE else 5, seed
        )
    jobs = [(task, sample.take(train), names, seed) for train, _ in parts]
    fitted = parallel.run(fit_members, jobs, n_jobs, "Fitting folds")
    return [
        Fold(members, sample.take(test)) for members, (_, test) in zip(fitted, parts, strict=True)
    ]


def held_out_samples(folds: list[Fold], total: int, seed: int) -> list[Cases]:
    """About `total` held-out cases in all, fold by fold."""
    return [fold.held_out.sample(-(-total // len(folds)), seed) for fold in folds]
