"""One decision tree as a mixture, for labels that follow cut-offs.

Every (leaf, class) is a component. Unlike the forest's, its histograms end sharply at its leaf's
edges, so the tests on a guideline's path settle the case.
"""

from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.beliefs.mixture import Mixture
from workup.beliefs.smoothing import Smoother, count
from workup.beliefs.training import TrainingSet
from workup.data.cuts import MAX_BINS, grown_tree

_MAX_GROWING_CASES = 20_000


def fit_tree(training: TrainingSet) -> Mixture:
    binning, truth, n_classes = training.binning, training.truth, training.n_classes
    bins = binning.table_bins(training.filled)
    rows = np.random.default_rng(training.settings.seed).permutation(len(truth))
    tree = grown_tree(bins[rows[:_MAX_GROWING_CASES]], truth[rows[:_MAX_GROWING_CASES]])
    blocks = np.array_split(bins, 1 + len(bins) // _MAX_GROWING_CASES)
    leaves = np.concatenate([tree.apply(block.astype(np.float32)) for block in blocks])
    cells, components = np.unique(leaves * n_classes + truth, return_inverse=True)
    nodes, classes = np.divmod(cells, n_classes)

    parents = binning.bin_shares[:, None] * _boxes(tree, len(binning))[nodes].swapaxes(0, 1)
    parents /= parents.sum(axis=2, keepdims=True)
    counts = count(training.bins, components, len(cells))
    unblurred = np.tile(np.eye(MAX_BINS), (1, len(binning), 1, 1))
    histograms = Smoother.choose(unblurred, counts, counts, parents).histograms(counts, parents)

    # One imagined case of each class lies anywhere, so that no leaf is quite certain.
    anywhere = np.tile(binning.bin_shares[binning.used], (n_classes, 1))
    table = np.vstack([histograms.swapaxes(0, 1)[:, binning.used], anywhere])
    classes = np.append(classes, np.arange(n_classes))
    prior: Floats = np.append(np.bincount(components), [1] * n_classes).astype(float)
    prior *= (training.shares / np.bincount(classes, prior))[classes]
    return Mixture.of(binning, prior, classes, table)


def _boxes(tree: Any, n_columns: int) -> Bools:
    """(nodes, columns, MAX_BINS): the bins that lead to each node."""
    inside = np.ones((tree.node_count, n_columns, MAX_BINS), bool)
    for node in np.flatnonzero(tree.children_left > 0):  # a parent comes before its children
        low = np.arange(MAX_BINS) <= tree.threshold[node]
        for child, side in ((tree.children_left[node], low), (tree.children_right[node], ~low)):
            inside[child] = inside[node]
            inside[child, tree.feature[node]] &= side
    return inside
