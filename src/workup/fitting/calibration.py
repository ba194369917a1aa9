"""Fit the correction on held-out paths, with boosted trees only where they win there."""

from dataclasses import replace

import numpy as np

from workup._utils import parallel
from workup.beliefs.training import TrainingSet
from workup.diagnosis.boosting import BoostedTrees, fit_boosted_trees
from workup.diagnosis.calibrator import Calibrator, ClassEvidence, few_results
from workup.fitting.crossfit import Fold
from workup.fitting.sweep import HeldOutReplay

# With fewer cases the trees do not win, and with more classes they take too long.
_MIN_CASES_FOR_TREES = 1000
_MAX_CLASSES_FOR_TREES = 10
_MIN_WIN = 0.01  # of the log loss


def fit_calibrator(
    training: TrainingSet, folds: list[Fold], walks: list[HeldOutReplay], n_jobs: int | None
) -> tuple[Calibrator, list[Calibrator]]:
    """The final belief's correction, and each fold's: the same weights with its own trees."""
    trees: list[BoostedTrees | None] = [None] * (len(folds) + 1)
    if first := _winning_trees(training, folds[0], walks[0]):
        jobs = [*((fold.training,) for fold in folds[1:]), (training,)]
        trees = [first, *parallel.run(fit_boosted_trees, jobs, n_jobs, "Boosting")]
    evidence = ClassEvidence.join(
        [walk.evidence(own) for walk, own in zip(walks, trees, strict=False)]
    )
    truth = np.concatenate([walk.tracks.truth_by_step for walk in walks])
    correction = Calibrator.fit(training.shares, evidence, truth)[0]
    *by_fold, final = (replace(correction, trees=own) for own in trees)
    return final, by_fold


def calibrators_by_fold(
    correction: Calibrator, folds: list[Fold], n_jobs: int | None
) -> list[Calibrator]:
    """A fitted correction for new folds, none of which may use trees that saw its cases."""
    if correction.trees is None:
        return [correction] * len(folds)
    trees = parallel.run(
        fit_boosted_trees, [(fold.training,) for fold in folds], n_jobs, "Boosting"
    )
    return [replace(correction, trees=own) for own in trees]


def _winning_trees(training: TrainingSet, fold: Fold, walk: HeldOutReplay) -> BoostedTrees | None:
    if len(training.truth) < _MIN_CASES_FOR_TREES or training.n_classes > _MAX_CLASSES_FOR_TREES:
        return None
    alone = walk.evidence(None)
    many = np.flatnonzero(alone.n_results > few_results(training.grid))
    if len(many) < 100 or np.bincount(fold.training.truth, minlength=training.n_classes).min() == 0:
        return None
    (trees,) = parallel.run(fit_boosted_trees, [(fold.training,)], 1, "Trying boosted trees")
    without, with_trees = (
        Calibrator.fit(training.shares, evidence.take(many), walk.tracks.truth_by_step[many])[1]
        for evidence in (alone, walk.evidence(trees))
    )
    return trees if with_trees < (1 - _MIN_WIN) * without else None
