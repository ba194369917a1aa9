"""Patients for whom a strategy orders a test that hardly anyone like them has on record."""

from itertools import chain

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from workup._utils.arrays import Array, Bools, Floats
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.evaluation.findings import Shortage
from workup.evaluation.runs import columns_read
from workup.evaluation.versions import Versions
from workup.policy.goal import Goal
from workup.unrecorded.support import is_enough

_MATERIAL = 0.1  # of a class
# Doctors may never have done a test for some kind of patient: a group of at least this size with
# at most so many results.
_MIN_GROUP, _HARDLY_ANY = 50, 1


def shortages(goal: Goal, versions: Versions, ordered: Array, unused: Bools) -> list[Shortage]:
    """`ordered` has each version's `NamedRounds`. The `unused` columns change no diagnosis."""
    rules, n = goal.rules, versions.n_cases
    cases, ordered = versions.cases.take(np.arange(n)), ordered[:n]
    read, gaps, found = columns_read(rules, ordered) & ~unused, versions.gaps[:n], []
    for k, label in enumerate(goal.task.labels.plain):
        members, own = cases.truth == k, dict[str, Shortage]()
        material = max(_MATERIAL * members.sum(), MIN_PATIENTS_SHOWN)
        for column in np.flatnonzero((gaps & read)[members].sum(axis=0) >= material):
            rows = np.flatnonzero(members & read[:, column])
            others = np.delete(cases.values[rows], column, axis=1)
            rows = rows[_bare(others, ~gaps[rows, column], cases.patients[rows])]
            if gaps[rows, column].sum() >= material:
                tests = chain(*ordered[rows[0]])
                test = next(t for t in tests if rules.reveals[rules.names.index(t), column])
                own.setdefault(
                    test, Shortage(test, label, len(rows), int((~gaps[rows, column]).sum()))
                )
        found += own.values()
    return sorted(found, key=lambda each: each.recorded - each.cases)


def _bare(values: Floats, recorded: Bools, patients: Array) -> Bools:
    """Which of these cases, by their other `values`, lie where too few have the result."""
    if not is_enough(len(np.unique(patients[recorded])), len(np.unique(patients))):
        return np.ones(len(recorded), bool)
    if (~recorded).sum() < _MIN_GROUP or not values.shape[1]:
        return np.zeros(len(recorded), bool)
    ranks = np.column_stack([np.unique(each, return_inverse=True)[1] for each in values.T])
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=_MIN_GROUP, random_state=0)
    leaves = tree.fit(ranks, recorded).apply(ranks)
    return np.asarray(np.bincount(leaves, recorded)[leaves] <= _HARDLY_ANY)
