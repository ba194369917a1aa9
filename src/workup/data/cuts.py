"""Where to cut one column. A cut at position i falls between distinct values i - 1 and i."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtr, xlogy

from workup._utils.arrays import Bools, Floats, Ints

MAX_BINS = 16
_MAX_SUPERVISED_CUTS = 8
_MIN_SIDE = 3
_MAX_TREE_CELLS = 300_000
_MIN_BIN_SHARE = 0.025
# The share of the variance that lies between two clumps. Halving a flat density gives 0.75.
_CLUMPED = 0.8
_LEVEL_QUANTILES = ndtr(np.linspace(-3, 3, 81))


def bin_cuts(
    class_counts: Floats, totals: Floats, valley: int, in_branches: Ints, n_bins: int
) -> Ints:
    """About `n_bins` bins, at most `MAX_BINS`: at a valley, where the class mix changes, then even.

    `class_counts` is (distinct values, classes); `totals` also counts cases without a label.
    `in_branches` are the column's `tree_cuts`.
    """
    if len(totals) <= MAX_BINS:
        return np.arange(1, len(totals))
    fixed = _supervised_cuts(class_counts, in_branches[:_MAX_SUPERVISED_CUTS].tolist())
    if valley:
        fixed = np.union1d(fixed, [valley])
    return np.union1d(fixed, _even_cuts(totals, max(n_bins - len(fixed), 1)))


def tree_cuts(values: Floats, truth: Ints) -> list[Floats]:
    """For each column, the values at which a decision tree splits it, the most telling first.

    A guideline's cut-off may matter in one branch alone, where no single column shows it.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(truth >= 0))[: _MAX_TREE_CELLS // values.shape[1]]
    table = values[rows]
    distinct, ranks = zip(*(np.unique(c, return_inverse=True) for c in table.T), strict=True)
    tree = grown_tree(filled(np.column_stack(ranks), np.isnan(table), rng), truth[rows])
    nats = tree.impurity * tree.n_node_samples
    gains = nats - nats[tree.children_left] - nats[tree.children_right]
    nodes = np.argsort(-gains, kind="stable")
    cuts = []
    for column, seen in enumerate(distinct):
        places = tree.threshold[nodes[tree.feature[nodes] == column]]
        cuts.append(seen[np.floor(places).astype(int)])
    return cuts


def grown_tree(codes: Ints, truth: Ints) -> Any:
    """scikit-learn's arrays for a tree that splits while that gains more than chance would."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and only fitting needs it

    by_chance = np.log2(len(truth)) / len(truth)
    tree = DecisionTreeClassifier(
        criterion="entropy", min_impurity_decrease=by_chance, random_state=0
    )
    return tree.fit(codes.astype(np.float32), truth).tree_


def filled(codes: Ints, missing: Bools, rng: np.random.Generator) -> Ints:
    """Filled in from other cases, so that no tree can split on what is missing."""
    codes = codes.copy()
    for index in np.flatnonzero(missing.any(axis=0)):
        column, empty = codes[:, index], missing[:, index]
        column[empty] = 0 if empty.all() else rng.choice(column[~empty], empty.sum())
    return codes


def valley_cut(distinct: Floats, totals: Floats) -> int:
    """The cut between two clearly separate clumps of values (Otsu's), or 0 if there is none.

    `totals` counts the cases at each of the rising `distinct` values.
    """
    if len(distinct) < 2:
        return 0
    shares = totals / totals.sum()
    centred = distinct / np.abs(distinct).max()
    centred -= shares @ centred
    below, moment = np.cumsum(shares)[:-1], np.cumsum(shares * centred)[:-1]
    between = moment**2 / (below * (1 - below)) * (np.abs(below - 0.5) < 0.47)
    clear = between.max() > _CLUMPED * (shares @ centred**2)
    return int(between.argmax()) + 1 if clear else 0


def level_cuts(totals: Floats, bins: Ints) -> Ints:
    """The cuts of `bins`, and more in even steps of the normal score. `totals` is as above."""
    below = np.cumsum(totals)
    finer = np.searchsorted(below, _LEVEL_QUANTILES * below[-1]) + 1
    # A value that holds many cases swallows the quantiles inside it; keep it apart from both sides.
    heavy = np.flatnonzero(np.bincount(finer) > 1) - 1
    cuts = np.union1d(bins, np.concatenate([finer, heavy]))
    return np.asarray(cuts[(cuts > 0) & (cuts < len(totals))])


def _even_cuts(totals: Floats, n_bins: int) -> Ints:
    """Bins of equal weight, where a much repeated value takes only one bin."""
    weights = totals
    for _ in range(12):
        size = max(weights.sum() / n_bins, totals.sum() * _MIN_BIN_SHARE)
        weights = np.minimum(weights, size)
    middles = np.cumsum(weights) - weights / 2
    return np.flatnonzero(np.diff((middles / size).astype(int))) + 1


def _supervised_cuts(class_counts: Floats, given: list[int]) -> Ints:
    below = np.vstack([np.zeros(class_counts.shape[1]), np.cumsum(class_counts, axis=0)]).T
    # The best of many cuts gains about this many nats by chance alone.
    by_chance = np.log1p(class_counts.sum()) + class_counts.shape[1]
    cuts = sorted({*given})
    segments = [_best_cut(below, *ends) for ends in pairwise([0, *cuts, len(class_counts)])]
    while len(cuts) < _MAX_SUPERVISED_CUTS:
        segments.sort()
        gain, start, cut, end = segments.pop()
        if gain <= by_chance:
            break
        cuts.append(cut)
        segments += [_best_cut(below, start, cut), _best_cut(below, cut, end)]
    return np.array(cuts, dtype=np.intp)


def _best_cut(below: Floats, start: int, end: int) -> tuple[float, int, int, int]:
    left = below[:, start:end] - below[:, start, None]
    right = below[:, end, None] - below[:, start:end]
    nats = _total_entropy(left) + _total_entropy(right)
    big_enough = np.minimum(left.sum(axis=0), right.sum(axis=0)) >= _MIN_SIDE
    gains = np.where(big_enough, nats[0] - nats, 0)
    return float(gains.max()), start, start + int(gains.argmax()), end


def _total_entropy(counts: Floats) -> Floats:
    totals = counts.sum(axis=0)
    return np.asarray(xlogy(totals, totals) - xlogy(counts, counts).sum(axis=0))
