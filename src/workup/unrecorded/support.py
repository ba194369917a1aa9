"""Whether enough results are on record to estimate the others."""

from dataclasses import replace

import numpy as np

from workup._utils.arrays import Array, Bools, Ints
from workup.errors import listed, notify
from workup.problem.task import Cases, Task

ENOUGH = 10  # patients with a result


def is_enough(recorded: Array | int, patients: Array | int) -> Bools:
    """In a small group, half of the patients will do."""
    return np.asarray(recorded >= np.minimum(ENOUGH, patients / 2))


def paid_columns(task: Task) -> Bools:
    """(columns,): those that only a paid test reveals. What intake lacks is missing in use too."""
    rules = task.rules()
    return np.asarray(rules.reveals.any(axis=0) & ~rules.start().tried[0])


def unrecorded(task: Task, cases: Cases) -> Bools:
    """(cases, columns)"""
    return np.asarray(np.isnan(cases.values) & paid_columns(task))


def gaps_like(missing: Bools, classes: Ints, truth: Ints, seed: int) -> Bools:
    """For each case of `truth`, a random row of `missing` among those whose class is its own."""
    rng, like = np.random.default_rng(seed), np.zeros((len(truth), missing.shape[1]), bool)
    for label in np.unique(classes):
        like[truth == label] = rng.choice(missing[classes == label], (truth == label).sum())
    return like


def unlearnable(task: Task, cases: Cases) -> Bools:
    """(columns,): on record for some, but not for enough of two classes to tell them apart."""
    missing, n_classes = unrecorded(task, cases), len(task.labels)
    found: Bools = np.asarray(missing.any(axis=0) & ~missing.all(axis=0))
    bare = Cases(cases.values[:, :0], cases.truth, cases.patients)
    everyone = bare.patients_by_class(n_classes)
    for column in np.flatnonzero(found):
        recorded = bare.take(np.flatnonzero(~missing[:, column])).patients_by_class(n_classes)
        found[column] = (is_enough(recorded, everyone) & (everyone > 0)).sum() < 2
    return found


def unknown_columns(task: Task) -> Bools:
    """(columns,): those of which a fitted model saw too few results to have learned anything."""
    n_cases = int(task.class_counts.sum())
    return ~is_enough(
        n_cases - np.array([column.n_missing for column in task.schema.columns]), n_cases
    )


def without_unlearnable(task: Task, cases: Cases) -> Cases:
    """A column with no result at all is never ordered."""
    if not (columns := unlearnable(task, cases)).any():
        return cases
    notify(
        "A column with too few results is left out: "
        f"{listed(np.array(task.schema.names)[columns].tolist())}. To learn from a test, workup "
        f"needs its result for at least {ENOUGH} patients in each of two classes."
    )
    return replace(cases, values=np.where(columns, np.nan, cases.values))
