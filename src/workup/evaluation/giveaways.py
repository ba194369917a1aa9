"""Columns from which the label can be read, as it can from a code entered after the diagnosis."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.oddities import spikes
from workup.errors import listed
from workup.evaluation.findings import Caution
from workup.fitting.folds import split
from workup.problem.task import Cases

MAX_CASES, MIN_CASES = 5000, 20
NEARLY_ALL = 0.98
_MAX_FLAGS = 12  # in a set that spells out the label

_Folds = list[tuple[Ints, Ints]]


def giveaways(
    names: Sequence[str], cases: Cases, cleared: Collection[str] = ()
) -> Iterator[Caution]:
    """A warning for each such column, or else for one set of them. The `cleared` are not tried."""
    cases = cases.sample(MAX_CASES, 0)
    if len(np.unique(cases.patients)) < 2 or not np.ptp(cases.truth):
        return
    folds, flags = split(cases.truth, cases.groups, 2, 0), []
    for index, (name, values) in enumerate(zip(names, cases.values.T, strict=True)):
        if name in cleared:
            continue
        if share := _copies(values, cases.truth) or _alone(values, cases.truth, folds):
            yield _warning(
                [name],
                f"Column {name!r} alone gives the right diagnosis for {share:.1%} of the cases "
                "that have a result in it.",
            )
        elif _is_filled_by_class(values, cases.truth):
            yield _warning(
                [name],
                f"Missing results in column {name!r} seem to have been filled in with a value "
                "that depends on the diagnosis.",
            )
        elif len(np.unique(values[~np.isnan(values)])) == 2:
            flags.append(index)
    used, share = _together(cases.values[:, flags], cases.truth, folds)
    if share:
        columns = [names[flags[position]] for position in used]
        yield _warning(
            columns,
            f"Columns {listed(columns, _MAX_FLAGS)} together give the right diagnosis for "
            f"{share:.1%} of the cases.",
        )


def _warning(columns: list[str], finding: str) -> Caution:
    message = (
        f"{finding} If that is known only after the diagnosis is made, leave it out. If it is a "
        "real test that comes before the diagnosis, give its name (--confirm)."
    )
    return Caution(kind="giveaway", column=columns[0], columns=columns, message=message)


def _copies(values: Floats, truth: Ints) -> float | None:
    """1 if each class has one value of its own, which needs no held-out cases to show."""
    known = ~np.isnan(values)
    n_pairs = len(np.unique(np.column_stack([values, truth])[known], axis=0))
    same = n_pairs == len(np.unique(values[known])) == len(np.unique(truth[known]))
    return 1.0 if same and n_pairs > 1 and known.sum() - n_pairs >= MIN_CASES / 2 else None


def _is_filled_by_class(values: Floats, truth: Ints) -> bool:
    """Whether a value that stands out as a fill has one class, and the values beside it do not."""
    known = ~np.isnan(values)
    distinct, place, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    for spike in spikes(distinct, counts):
        labels = truth[known][place == spike]
        beside = np.argsort(np.abs(place - spike), kind="stable")[len(labels) :][: 2 * MIN_CASES]
        if not np.ptp(labels) and np.mean(truth[known][beside] == labels[0]) ** len(labels) < 1e-4:
            return True
    return False


def _alone(values: Floats, truth: Ints, folds: _Folds) -> float | None:
    """The share of cases whose nearest held-out value has their label, if that is nearly all."""
    known, right = ~np.isnan(values), []
    for train, test in folds:
        train, test = train[known[train]], test[known[test]]
        if min(len(train), len(test)) < MIN_CASES / 2:
            return None
        distinct, place = np.unique(values[train], return_inverse=True)
        votes = np.zeros((len(distinct), truth.max() + 1))
        np.add.at(votes, (place, truth[train]), 1)
        nearest = np.searchsorted(distinct[:-1] / 2 + distinct[1:] / 2, values[test])
        right.append(votes.argmax(axis=1)[nearest] == truth[test])
    return _if_nearly_all(np.concatenate(right), truth[known])


def _together(flags: Floats, truth: Ints, folds: _Folds) -> tuple[list[int], float | None]:
    """The two-valued columns that a small tree asks about, and its held-out share as above.

    A label that follows from cut-offs on measurements is a definition, so those are not tried.
    """
    if flags.shape[1] < 2 or len(truth) < MIN_CASES:
        return [], None
    n_leaves = max(_MAX_FLAGS, int(truth.max())) + 1
    tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0)
    right = np.zeros(len(truth), bool)
    is_set = flags > np.fmin.reduce(flags)
    for train, test in folds:
        right[test] = tree.fit(is_set[train], truth[train]).predict(is_set[test]) == truth[test]
    used = np.flatnonzero(tree.fit(is_set, truth).feature_importances_).tolist()
    return used, _if_nearly_all(right, truth)


def _if_nearly_all(right: Bools, truth: Ints) -> float | None:
    share, by_guessing = float(right.mean()), np.bincount(truth).max() / len(truth)
    return share if share >= NEARLY_ALL and 1 - share < (1 - by_guessing) / 10 else None
