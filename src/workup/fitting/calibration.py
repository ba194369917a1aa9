"""Fit the calibrator on held-out paths, with boosted trees only where they win there."""

from dataclasses import replace

import numpy as np

from workup._utils import parallel
from workup.beliefs.training import TrainingSet
from workup.diagnosis.boosting import BoostedTrees, few_results, fit_boosted_trees
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.fitting import defaults
from workup.fitting.crossfit import Fold
from workup.fitting.sweep import HeldOutReplay


def fit_calibrator(
    training: TrainingSet, folds: list[Fold], replays: list[HeldOutReplay], n_jobs: int | None
) -> tuple[Calibrator, list[Calibrator]]:
    """The final belief's calibrator, and each fold's: the same weights with its own trees."""
    trees: list[BoostedTrees | None] = [None] * (len(folds) + 1)
    if first := _winning_trees(training, folds[0], replays[0]):
        jobs = [*((fold.training,) for fold in folds[1:]), (training,)]
        trees = [first, *parallel.run(fit_boosted_trees, jobs, n_jobs, "Boosting")]
    evidence = ClassEvidence.joined(
        [replay.evidence(own) for replay, own in zip(replays, trees, strict=False)]
    )
    truth = np.concatenate([replay.trajectories.truth_by_step for replay in replays])
    calibrator = Calibrator.fit(training.shares, evidence, truth)[0]
    *by_fold, final = (replace(calibrator, trees=own) for own in trees)
    return final, by_fold


def calibrators_by_fold(
    calibrator: Calibrator, folds: list[Fold], n_jobs: int | None
) -> list[Calibrator]:
    """A fitted calibrator for new folds, none of which may use trees that saw its cases."""
    if calibrator.trees is None:
        return [calibrator] * len(folds)
    trees = parallel.run(
        fit_boosted_trees, [(fold.training,) for fold in folds], n_jobs, "Boosting"
    )
    return [replace(calibrator, trees=own) for own in trees]


def _winning_trees(training: TrainingSet, fold: Fold, replay: HeldOutReplay) -> BoostedTrees | None:
    too_few = len(training.truth) < defaults.MIN_CASES_FOR_TREES
    if too_few or training.n_classes > defaults.MAX_CLASSES_FOR_TREES:
        return None
    alone = replay.evidence(None)
    many = np.flatnonzero(alone.n_results > few_results(training.binning))
    has_every_class = len(np.unique(fold.training.truth)) == training.n_classes
    if len(many) < defaults.MIN_STEPS_TO_JUDGE_TREES or not has_every_class:
        return None
    (trees,) = parallel.run(fit_boosted_trees, [(fold.training,)], 1, "Trying boosted trees")
    without, with_trees = (
        Calibrator.fit(
            training.shares, evidence.take(many), replay.trajectories.truth_by_step[many]
        )[1]
        for evidence in (alone, replay.evidence(trees))
    )
    return trees if with_trees < (1 - defaults.MIN_WIN_FOR_TREES) * without else None
