"""Rows that are equal, though too detailed to be so by chance: one case, entered again."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from workup._utils.arrays import Bools, Floats, Ints

_FALSE_ALARMS = 0.05  # chance pairs in the whole table
# Columns of few values often go together, so only this share of their detail is counted.
_FEW_VALUES, _SHARE_IF_FEW = 12, 0.25
_MAX_JUDGES = 20_000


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


def with_repeats(values: Floats, patients: Ints | None) -> Ints | None:
    """Patient numbers under which repeated rows are one patient, or None if nothing is known."""
    _, firsts, kind = np.unique(digests(values), return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[kind] != np.arange(len(values)))
    if not len(later) or not len(later := later[too_detailed(values, later, len(values))]):
        return patients
    own = np.arange(len(values)) if patients is None else patients
    links = np.ones(len(later)), (own[later], own[firsts[kind[later]]])
    joined = connected_components(coo_array(links, (own.max() + 1,) * 2), directed=False)[1]
    return np.asarray(joined[own], np.intp)
