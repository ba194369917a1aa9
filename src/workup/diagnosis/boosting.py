"""Boosted or bagged trees that score the classes from whichever results are known.

An unknown result sends a case down both branches, in the shares that training saw, so its absence
is never evidence.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.training import TrainingSet
from workup.data.binning import MISSING, Binning

_MAX_CELLS = 1_000_000
_TREES = 60
_MIN_ROUNDS = 20
_BAGGED_TREES, _ALL_VOTES = 40, 6  # nats
_CASES_PER_BLOCK = 256


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """The splits of all trees, by depth. Branch 0 is above every root; split i ends in the
    branches 2i + 1 (at most its `level`) and 2i + 2."""

    parent: Ints  # the branch that leads to each split
    column: Ints
    level: Ints
    left_share: Floats
    depth_starts: Ints
    values: Floats  # (branches, classes); zero unless the branch ends in a leaf
    silent_up_to: int  # results; a case with no more than this is left to the belief

    def scores(self, levels: Ints) -> Floats:
        """(cases, classes): how far these results move each log probability, up to a constant."""
        blocks = np.array_split(levels, 1 + len(levels) // _CASES_PER_BLOCK)
        return np.vstack([self._expected_values(block) for block in blocks]) - self._unmoved

    @cached_property
    def _unmoved(self) -> Floats:
        return self._expected_values(np.full((1, self.column.max(initial=0) + 1), MISSING))

    def _expected_values(self, levels: Ints) -> Floats:
        results = np.ascontiguousarray(levels.T)
        reach = np.ones((len(self.values), len(levels)))
        for start, end in pairwise(self.depth_starts):
            splits = slice(start, end)
            result, arriving = results[self.column[splits]], reach[self.parent[splits]]
            left = np.where(
                result == MISSING, self.left_share[splits, None], result <= self.level[splits, None]
            )
            left *= arriving
            reach[2 * start + 1 : 2 * end + 1 : 2] = left
            reach[2 * start + 2 : 2 * end + 2 : 2] = arriving - left
        return np.asarray(reach.T @ self.values)


def few_results(binning: Binning) -> int:
    """Up to this many results, the belief alone is quicker and does as well."""
    return min(8, len(binning) // 2)


def fit_boosted_trees(training: TrainingSet) -> BoostedTrees:
    from sklearn.ensemble import GradientBoostingClassifier  # only fitting needs it

    rng = np.random.default_rng(training.settings.seed)
    rows = rng.permutation(len(training.truth))[: _MAX_CELLS // len(training.binning)]
    per_round = 1 if training.n_classes == 2 else training.n_classes
    fitted = GradientBoostingClassifier(
        learning_rate=0.2,
        n_estimators=max(_MIN_ROUNDS, _TREES // per_round),
        subsample=0.6,
        max_depth=None,
        max_leaf_nodes=20,
        min_samples_leaf=15,
        max_features=0.25,
        random_state=training.settings.seed,
    ).fit(training.filled[rows], training.truth[rows])
    return from_boosting(fitted, training.n_classes, few_results(training.binning))


def from_boosting(fitted: Any, n_classes: int, silent_up_to: int = 0) -> BoostedTrees:
    """Each round has a tree for each class, or with two classes one for the second."""
    steps = (
        fitted.learning_rate * np.eye(n_classes)[fitted.classes_[-fitted.n_trees_per_iteration_ :]]
    )
    trees = [
        (each.tree_, each.tree_.value[:, 0] * step)
        for trees in fitted.estimators_
        for each, step in zip(trees, steps, strict=True)
    ]
    return _flattened(trees, silent_up_to)


def fit_bagged_trees(training: TrainingSet) -> BoostedTrees:
    """For few cases of many columns, where boosting overfits. The scores are the trees' votes."""
    from sklearn.ensemble import RandomForestClassifier  # only fitting needs it

    forest = RandomForestClassifier(
        _BAGGED_TREES, min_samples_leaf=2, max_features=0.15, random_state=training.settings.seed
    ).fit(training.filled, training.truth)
    votes = np.eye(training.n_classes)[forest.classes_] * _ALL_VOTES / _BAGGED_TREES
    trees = [(each.tree_, each.tree_.value[:, 0] @ votes) for each in forest.estimators_]
    return _flattened(trees, few_results(training.binning))


def _flattened(trees: list[tuple[Any, Floats]], silent_up_to: int) -> BoostedTrees:
    """From scikit-learn's arrays for each tree, with its (nodes, classes) scores."""
    layer = [(0, tree, scores, 0) for tree, scores in trees]
    splits: list[tuple[int, int, int, float]] = []
    depth_starts, leaves = [0], []
    while layer:
        below = []
        for branch, tree, scores, node in layer:
            if (left := tree.children_left[node]) <= 0:
                leaves.append((branch, scores[node]))
                continue
            share = tree.weighted_n_node_samples[left] / tree.weighted_n_node_samples[node]
            splits.append((branch, tree.feature[node], int(tree.threshold[node]), share))
            sides = {2 * len(splits) - 1: left, 2 * len(splits): tree.children_right[node]}
            below += [(side, tree, scores, child) for side, child in sides.items()]
        depth_starts.append(len(splits))
        layer = below
    values = np.zeros((2 * len(splits) + 1, trees[0][1].shape[1]))
    for branch, value in leaves:
        values[branch] += value
    table = np.array(splits).reshape(-1, 4)
    parent, column, level = table[:, :3].T.astype(np.intp)
    arrays = parent, column, level.astype(np.int8), table[:, 3].copy(), np.array(depth_starts)
    return BoostedTrees(*arrays, values, silent_up_to)
