"""Find subgroups in which different columns tell the classes apart.

A small tree is grown on the columns. A split is kept if the class means stand out more clearly
within its two sides than they did together, so a column that only predicts the class is no use.
"""

from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.beliefs.training import TrainingSet

_MAX_SUBGROUPS = 8
_MAX_CASES = 4000
_MAX_CELLS = 500_000  # of candidates x classes x columns
_MIN_SIDE = 15
_MIN_EVIDENCE = 12  # in nats, beyond what the best of the candidates gets by chance
_STANDS_OUT = 0.05  # the prior chance that a class has its own mean in a column


def find_subgroups(training: TrainingSet) -> tuple[Ints, Ints]:
    """(cases,) subgroup numbers, and the positions of the columns that define them."""
    columns, low, high = _candidates(training)
    rows = training.sample(_MAX_CASES)
    scores, truth = training.binning.scores(training.levels[rows]), training.truth[rows]
    results = training.filled[rows][:, columns]
    inside = (results >= low) & (results < high)

    def best_split(members: Bools) -> tuple[float, int]:
        evidence = _evidence_gained(scores[members], truth[members], inside[members], columns)
        return float(evidence.max()), int(evidence.argmax())

    subgroup = np.zeros(len(training.truth), dtype=np.intp)
    used: list[int] = []
    splits = [best_split(subgroup[rows] == 0)] if len(columns) else []
    while splits and len(splits) < _MAX_SUBGROUPS:
        evidence, candidate = max(splits)
        if evidence < _MIN_EVIDENCE + np.log(len(columns)):
            break
        parent, result = splits.index((evidence, candidate)), training.filled[:, columns[candidate]]
        moved = (subgroup == parent) & (result >= low[candidate]) & (result < high[candidate])
        subgroup[moved] = len(splits)
        used.append(columns[candidate])
        splits[parent] = best_split(subgroup[rows] == parent)
        splits.append(best_split(subgroup[rows] == len(splits)))
    return subgroup, np.array(used, dtype=np.intp)


def _candidates(training: TrainingSet) -> tuple[Ints, Ints, Ints]:
    """Ranges of levels: each category, and each bin edge of a number. The plainest come first."""
    binning = training.binning
    found: list[tuple[float, Any, Any, Any]] = []  # rank, column, first level, end
    for column in np.flatnonzero(binning.n_bins > 1):
        starts = np.flatnonzero(np.diff(binning.level_bins[column], prepend=-1) > 0)
        ends = np.append(starts[1:], binning.level_bins.shape[1])
        if binning.is_category[column] and len(starts) > 2:
            found += [(0.0, column, *bounds) for bounds in zip(starts, ends, strict=True)]
            continue
        share_below = np.cumsum(binning.bin_shares[column])
        for bin_, start in enumerate(starts[1:]):
            plain = len(starts) <= 3 or start == binning.valleys[column]
            if plain or bin_ % 4 == 3:
                found.append((0 if plain else 1 + abs(share_below[bin_] - 0.5), column, 0, start))
    found = sorted(found)[: _MAX_CELLS // (training.n_classes * len(binning))]
    columns, low, high = np.array(found).reshape(-1, 4)[:, 1:].T.astype(np.intp)
    return columns, low, high


def _evidence_gained(scores: Floats, truth: Ints, inside: Bools, columns: Ints) -> Floats:
    """For each candidate, the log evidence of its two sides less that of the whole."""
    known = ~np.isnan(scores)
    centred = np.where(known, scores - np.nansum(scores, axis=0) / known.sum(axis=0).clip(1), 0)
    spread = np.sqrt((centred**2).sum(axis=0) / known.sum(axis=0).clip(1)).clip(1e-6)
    both = np.hstack([known, centred / spread]).astype(np.float32)
    masks = np.column_stack([inside, np.ones(len(inside))]).astype(np.float32)
    # (classes, candidates and the whole, counts and sums of each column)
    totals = np.array(
        [masks[truth == label].T @ both[truth == label] for label in np.unique(truth)]
    )
    whole = totals[:, -1:]
    gained = _evidence(totals[:, :-1]) + _evidence(whole - totals[:, :-1]) - _evidence(whole)
    gained[np.arange(len(columns)), columns] = 0
    size = inside.sum(axis=0)
    return np.where(np.minimum(size, len(inside) - size) >= _MIN_SIDE, gained.sum(axis=1), 0)


def _evidence(totals: Floats) -> Floats:
    """(groups, columns): the log odds that some classes have their own mean, with a unit prior."""
    counts, sums = np.split(totals, 2, axis=2)
    excess = sums - counts * sums.sum(axis=0) / counts.sum(axis=0).clip(1)
    log_factor = (excess**2 / (counts + 1) - np.log1p(counts)) / 2
    # log(1 - p + p * exp(log_factor)), in a form that is quick and cannot overflow
    capped = np.minimum(log_factor, 30)
    evidence = np.log1p(_STANDS_OUT * np.expm1(capped)) + (log_factor - capped)
    return np.asarray(evidence.sum(axis=0))
