"""Rows that are equal, and too detailed or too many for chance: one case, entered again."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from workup._utils.arrays import Bools, Floats, Ints

_FALSE_ALARMS = 0.05  # chance pairs in the whole table
# Columns of few values often go together, so only this share of their detail is counted.
_FEW_VALUES, _SHARE_IF_FEW = 12, 0.25
_MAX_JUDGES = 20_000
_MIN_REPEATED = 20
_MIN_ROOM = 50  # possible rows for each one seen; a fuller table must repeat itself
_MOST_WITH_ONE_COUNT = 0.35  # of the rows seen, under any Poisson rate
_MIN_NEAR = 1.5  # rows that differ from a repeated one in at most two columns


def digests(values: Floats) -> Ints:
    """(cases,) numbers that are equal just where the rows are."""
    digest = np.zeros(len(values), np.uint64)
    for column in values.T:
        cells = np.where(np.isnan(column), np.inf, column + 0.0)
        digest = digest * np.uint64(1_000_003) + pd.util.hash_array(cells)
    return digest


def too_detailed(values: Floats, rows: Ints, n_others: int) -> Bools:
    """For each of `rows`: whether none of `n_others` cases would be expected to equal it."""
    distinct = values[np.unique(digests(values[:_MAX_JUDGES]), return_index=True)[1]]
    nats, size = np.zeros(len(rows)), len(distinct)
    for known, asked in zip(distinct.T, values[rows].T, strict=True):
        counts = pd.Series(known).value_counts()
        # The chance that another case shares a value, even one that no other has shown.
        unseen = ((counts * (counts - 1)).sum() + 1) / size**2
        chance = np.maximum((counts.reindex(asked).fillna(1).to_numpy() - 1) / size, unseen)
        share = _SHARE_IF_FEW if len(counts) <= _FEW_VALUES else 1
        nats -= share * np.log(chance) * ~np.isnan(asked)
    return np.asarray(nats > np.log(len(values) * n_others / _FALSE_ALARMS))


def _too_many(distinct: Floats, copies: Ints) -> bool:
    """Whether coarse rows, each of which might recur by chance, do so too much as a whole.

    Chance gives Poisson numbers of copies, and more rows that nearly agree than rows that do.
    """
    cells, repeated = np.nan_to_num(distinct[:_MAX_JUDGES], nan=np.inf), copies[:_MAX_JUDGES] > 1
    if repeated.sum() < max(_MIN_REPEATED, len(cells) / 10):
        return False
    if sum(np.log(len(np.unique(column))) for column in cells.T) < np.log(_MIN_ROOM * len(copies)):
        return False
    commonest = np.bincount(copies)[2:].max()
    if bdtrc(commonest - 1, len(copies), _MOST_WITH_ONE_COUNT) < 1e-4:
        return True
    near = [((cells != row).sum(axis=1) <= 2).sum() - 1 for row in cells[repeated][:100]]
    return bool(np.mean(near) * len(copies) / len(cells) < _MIN_NEAR)


def with_repeats(values: Floats, patients: Ints | None) -> Ints | None:
    """Patient numbers under which repeated rows are one patient, or None if nothing is known."""
    _, firsts, kind = np.unique(digests(values), return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[kind] != np.arange(len(values)))
    if len(later) and not _too_many(values[firsts], np.bincount(kind)):
        later = later[too_detailed(values, later, len(values))]
    if not len(later):
        return patients
    own = np.arange(len(values)) if patients is None else patients
    links = np.ones(len(later)), (own[later], own[firsts[kind[later]]])
    joined = connected_components(coo_array(links, (own.max() + 1,) * 2), directed=False)[1]
    return np.asarray(joined[own], np.intp)
