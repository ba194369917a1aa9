"""Fit the correction on held-out paths, with boosted trees only where they win there."""

from dataclasses import replace

import numpy as np

from workup import parallel
from workup.beliefs.boosting import BoostedTrees, fit_boosted_trees
from workup.beliefs.training import Training
from workup.cascade.correction import Correction, Evidence, few_results
from workup.cascade.crossfit import Fold
from workup.cascade.sweep import Walk

# With fewer cases the trees do not win, and with more classes they take too long.
_LEAST_CASES_FOR_TREES = 1000
_MAX_CLASSES_FOR_TREES = 10
_LEAST_WIN = 0.01  # of the log loss


def fit_correction(
    training: Training, folds: list[Fold], walks: list[Walk], n_jobs: int | None
) -> tuple[Correction, list[Correction]]:
    """The final belief's correction, and each fold's: the same weights with its own trees."""
    trees: list[BoostedTrees | None] = [None] * (len(folds) + 1)
    if first := _winning_trees(training, folds[0], walks[0]):
        jobs = [*((fold.training,) for fold in folds[1:]), (training,)]
        trees = [first, *parallel.run(fit_boosted_trees, jobs, n_jobs, "Boosting")]
    evidence = Evidence.join([walk.evidence(own) for walk, own in zip(walks, trees, strict=False)])
    truth = np.concatenate([walk.tracks.truth_by_step for walk in walks])
    correction = Correction.fit(training.shares, evidence, truth)[0]
    *by_fold, final = (replace(correction, trees=own) for own in trees)
    return final, by_fold


def corrections_by_fold(
    correction: Correction, folds: list[Fold], n_jobs: int | None
) -> list[Correction]:
    """A fitted correction for new folds, none of which may use trees that saw its cases."""
    if correction.trees is None:
        return [correction] * len(folds)
    trees = parallel.run(
        fit_boosted_trees, [(fold.training,) for fold in folds], n_jobs, "Boosting"
    )
    return [replace(correction, trees=own) for own in trees]


def _winning_trees(training: Training, fold: Fold, walk: Walk) -> BoostedTrees | None:
    if len(training.truth) < _LEAST_CASES_FOR_TREES or training.n_classes > _MAX_CLASSES_FOR_TREES:
        return None
    alone = walk.evidence(None)
    many = np.flatnonzero(alone.n_results > few_results(training.grid))
    if len(many) < 100 or np.bincount(fold.training.truth, minlength=training.n_classes).min() == 0:
        return None
    (trees,) = parallel.run(fit_boosted_trees, [(fold.training,)], 1, "Trying boosted trees")
    without, with_trees = (
        Correction.fit(training.shares, evidence.take(many), walk.tracks.truth_by_step[many])[1]
        for evidence in (alone, walk.evidence(trees))
    )
    return trees if with_trees < (1 - _LEAST_WIN) * without else None
