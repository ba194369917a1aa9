"""Which cases can serve as evidence."""

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.column import Column
from workup.problem.task import Cases, Task


def one_for_each_patient(cases: Cases, seed: int) -> Ints:
    """Rows that are independent, as a binomial test needs."""
    if cases.groups is None:
        return np.arange(len(cases))
    shuffled = np.random.default_rng(seed).permutation(len(cases))
    return np.sort(shuffled[np.unique(cases.groups[shuffled], return_index=True)[1]])


def are_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these cases match every count that the model keeps of its training table."""
    return np.array_equal(np.bincount(cases.truth), task.class_counts) and all(
        np.array_equal(binned(column, values), column.counts)
        for column, values in zip(task.schema.columns, cases.values.T, strict=True)
        if column.name in task.priced
    )


def binned(column: Column, values: Floats) -> Ints:
    """Counts of these results in the bins of `column.counts`."""
    known = values[~np.isnan(values)]
    bins = np.searchsorted(column.edges, known) if column.categories is None else known
    return np.bincount(bins.astype(np.intp), minlength=len(column.counts))
