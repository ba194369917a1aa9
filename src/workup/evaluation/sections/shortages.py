"""Patients for whom a strategy orders a test that hardly anyone like them has on record."""

from itertools import chain

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.evaluation.findings import Shortage
from workup.evaluation.runs import columns_read
from workup.evaluation.versions import Versions
from workup.policy.goal import Goal
from workup.policy.trail import NamedRounds
from workup.problem.ordering import OrderingRules
from workup.unrecorded.support import ENOUGH, is_enough

_MATERIAL = 0.1  # of a class
_HARDLY_ANY = 1  # results, in a group that should have enough by its size


def shortages(goal: Goal, versions: Versions, ordered: Array, unused: Bools) -> list[Shortage]:
    """`ordered` has each version's `NamedRounds`. The `unused` columns change no diagnosis."""
    rules, n = goal.rules, versions.n_cases
    cases, ordered = versions.cases.take(np.arange(n)), ordered[:n]
    read, gaps = columns_read(rules, ordered) & ~unused, versions.gaps[:n]
    # Nothing shows how two results go together if hardly anyone has both, as with two assays.
    have = (~gaps).astype(np.float32)
    apart = np.triu(~is_enough(have.T @ have, n), 1)
    found: dict[tuple[int, tuple[str, ...]], Shortage] = {}
    for k, label in enumerate(goal.task.labels.plain):
        members, groups = cases.truth == k, list[tuple[list[int], Ints]]()
        material = max(_MATERIAL * members.sum(), min(MIN_PATIENTS_SHOWN, _MATERIAL * n))
        for column in np.flatnonzero((gaps & read)[members].sum(axis=0) >= material).tolist():
            rows: Ints = np.flatnonzero(members & read[:, column])
            others = np.delete(cases.values[rows], column, axis=1)
            rows = rows[_bare(others, ~gaps[rows, column], cases.patients[rows])]
            if gaps[rows, column].sum() >= material:
                groups.append(([column], rows))
        wanted = read[members].astype(np.float32)
        pairs = np.argwhere(apart & (wanted.T @ wanted >= material)).tolist()
        for columns, rows in groups or (
            (pair, np.flatnonzero(members & read[:, pair].all(axis=1))) for pair in pairs
        ):
            tests = tuple(dict.fromkeys(_test_for(rules, ordered[rows[0]], c) for c in columns))
            recorded = int(have[rows][:, columns].all(axis=1).sum())
            found.setdefault((k, tests), Shortage(tests, label, len(rows), recorded))
    return sorted(found.values(), key=lambda each: each.recorded - each.cases)


def _test_for(rules: OrderingRules, rounds: NamedRounds, column: int) -> str:
    return next(test for test in chain(*rounds) if rules.reveals[rules.names.index(test), column])


def _bare(values: Floats, recorded: Bools, patients: Array) -> Bools:
    """Which of these cases, by their other `values`, lie where too few have the result."""
    if not is_enough(len(np.unique(patients[recorded])), len(np.unique(patients))):
        return np.ones(len(recorded), bool)
    if not values.shape[1]:
        return np.zeros(len(recorded), bool)
    # Doctors may never have done the test for some kind of patient.
    size = max(min(int(ENOUGH / recorded.mean()), len(recorded) // 2), ENOUGH)
    ranks = np.column_stack([np.unique(each, return_inverse=True)[1] for each in values.T])
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=size, random_state=0)
    leaves = tree.fit(ranks, recorded).apply(ranks)
    return np.asarray(np.bincount(leaves, recorded)[leaves] <= _HARDLY_ANY)
