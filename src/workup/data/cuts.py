"""Where to cut one column. A cut at position i falls between distinct values i - 1 and i."""

import numpy as np
from scipy.special import ndtr, xlogy

from workup._utils.arrays import Floats, Ints

MAX_BINS = 16
_MAX_SUPERVISED_CUTS = 8
_MIN_SIDE = 3
_MIN_BIN_SHARE = 0.025
# The share of the variance that lies between two clumps. Halving a flat density gives 0.75.
_CLUMPED = 0.8
_LEVEL_QUANTILES = ndtr(np.linspace(-3, 3, 41))


def bin_cuts(class_counts: Floats, totals: Floats, valley: int, n_bins: int) -> Ints:
    """About `n_bins` bins, at most `MAX_BINS`: at a valley, where the class mix changes, then even.

    `class_counts` is (distinct values, classes); `totals` also counts cases without a label.
    """
    if len(totals) <= MAX_BINS:
        return np.arange(1, len(totals))
    fixed = _supervised_cuts(class_counts)
    if valley:
        fixed = np.union1d(fixed, [valley])
    return np.union1d(fixed, _even_cuts(totals, max(n_bins - len(fixed), 1)))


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


def _supervised_cuts(class_counts: Floats) -> Ints:
    below = np.vstack([np.zeros(class_counts.shape[1]), np.cumsum(class_counts, axis=0)]).T
    # The best of many cuts gains about this many nats by chance alone.
    by_chance = np.log1p(class_counts.sum()) + class_counts.shape[1]
    segments = [_best_cut(below, 0, len(class_counts))]
    cuts: list[int] = []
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
