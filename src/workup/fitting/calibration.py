"""Fit the calibrator on held-out cases, with trees only where they win there."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Floats, Ints
from workup.beliefs.protocol import Belief, take
from workup.beliefs.training import TrainingSet
from workup.data.binning import MISSING
from workup.diagnosis.boosting import BoostedTrees, few_results, fit_bagged_trees, fit_boosted_trees
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.fitting.crossfit import Fold
from workup.fitting.sweep import HeldOutReplay

# The calibrator also sees so many held-out cases with these numbers of results, taken at random.
_CASES_WITH_MANY_RESULTS, _MANY_RESULTS = 300, (5, 20, 60)
# With fewer cases boosted trees do not win, and with more classes they take too long.
_MIN_CASES_FOR_BOOSTING, _MAX_CLASSES_FOR_BOOSTING = 1000, 10
_MIN_COLUMNS_FOR_BAGGING = 80  # with fewer cases; on narrower tables the beliefs do as well
_MIN_STEPS_TO_JUDGE_TREES = 100  # on fewer long paths, a win could be chance
_MIN_WIN_FOR_TREES = 0.01  # of the log loss: they slow every replay


class _Judges:
    """One fold's cases: at every step of their paths, and with many results at once."""

    def __init__(self, replay: HeldOutReplay, n_cases: int, seed: int) -> None:
        self._replay, cases = replay, replay.cases.sample(n_cases, seed)
        self._many = list(_with_many_results(replay.belief, cases.values, seed))
        self.truth = np.append(
            replay.trajectories.truth_by_step, np.tile(cases.truth, len(self._many))
        )

    def evidence(self, trees: BoostedTrees | None) -> ClassEvidence:
        many = (ClassEvidence.of(*pair, self._replay.belief.binning, trees) for pair in self._many)
        return ClassEvidence.joined([self._replay.evidence(trees), *many])


def _with_many_results(belief: Belief, values: Floats, seed: int) -> Iterator[tuple[Floats, Ints]]:
    """Class probabilities and levels, as a large panel or a rich intake would give them.

    A policy's own paths mislead. Only the hardest cases get many results there, and every long
    path has the decisive test, which a tight budget will not buy.
    """
    levels, rows = belief.binning.table_levels(values), np.arange(len(values))
    orders = (
        np.random.default_rng(seed).random(values.shape).argsort(axis=1)[:, : max(_MANY_RESULTS)]
    )
    state, shown = take(belief.start(), 0 * rows), np.full_like(levels, MISSING)
    for count, columns in enumerate(orders.T, start=1):
        state = belief.observe(state, rows, columns, levels[rows, columns])
        shown[rows, columns] = levels[rows, columns]
        if count in (*_MANY_RESULTS, orders.shape[1]):
            yield belief.class_probs(state), shown.copy()


def fit_calibrator(
    training: TrainingSet, folds: list[Fold], replays: list[HeldOutReplay], n_jobs: int | None
) -> tuple[Calibrator, list[Calibrator]]:
    """The final belief's calibrator, and each fold's: the same weights with its own trees."""
    each, seed = _CASES_WITH_MANY_RESULTS // len(folds), training.settings.seed
    judges = [_Judges(replay, each, seed) for replay in replays]
    trees: list[BoostedTrees | None] = [None] * (len(folds) + 1)
    if first := _winning_trees(training, folds[0], judges[0]):
        jobs = [*((fold.training,) for fold in folds[1:]), (training,)]
        trees = [first, *parallel.run(_grower(len(training.truth)), jobs, n_jobs, "Growing trees")]
    evidence = ClassEvidence.joined(
        [j.evidence(own) for j, own in zip(judges, trees, strict=False)]
    )
    truth = np.concatenate([judge.truth for judge in judges])
    calibrator = Calibrator.fit(training.shares, evidence, truth)[0]
    *by_fold, final = (replace(calibrator, trees=own) for own in trees)
    return final, by_fold


def calibrators_by_fold(
    calibrator: Calibrator, n_cases: int, folds: list[Fold], n_jobs: int | None
) -> list[Calibrator]:
    """A calibrator fitted on `n_cases`, for new folds. None may use trees that saw its cases."""
    if calibrator.trees is None:
        return [calibrator] * len(folds)
    jobs = [(fold.training,) for fold in folds]
    trees = parallel.run(_grower(n_cases), jobs, n_jobs, "Growing trees")
    return [replace(calibrator, trees=own) for own in trees]


def _grower(n_cases: int) -> Callable[[TrainingSet], BoostedTrees]:
    return fit_boosted_trees if n_cases >= _MIN_CASES_FOR_BOOSTING else fit_bagged_trees


def _winning_trees(training: TrainingSet, fold: Fold, judges: _Judges) -> BoostedTrees | None:
    grow = _grower(len(training.truth))
    if grow is fit_bagged_trees:
        # One small fold cannot tell; the calibrator weighs them on all folds.
        return grow(fold.training) if len(training.binning) >= _MIN_COLUMNS_FOR_BAGGING else None
    alone = judges.evidence(None)
    many = np.flatnonzero(alone.n_results > few_results(training.binning))
    n_classes = len(np.unique(fold.training.truth))
    suits = training.n_classes == n_classes <= _MAX_CLASSES_FOR_BOOSTING
    if len(many) < _MIN_STEPS_TO_JUDGE_TREES or not suits:
        return None
    (trees,) = parallel.run(grow, [(fold.training,)], 1, "Trying a second diagnosis model")
    without, with_trees = (
        Calibrator.fit(training.shares, evidence.take(many), judges.truth[many])[1]
        for evidence in (alone, judges.evidence(trees))
    )
    return trees if with_trees < (1 - _MIN_WIN_FOR_TREES) * without else None
