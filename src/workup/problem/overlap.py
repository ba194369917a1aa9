"""Whether some cases are those that a model was fitted on."""

import numpy as np
from scipy.stats import chi2, chi2_contingency

from workup._utils.arrays import Bools, Floats
from workup.problem.repeats import digests, too_detailed
from workup.problem.task import Cases, Task

_TOO_CLOSE = 1e-5


def seen_in_training(task: Task, cases: Cases) -> Bools:
    """(cases,): those that equal a training row, not by chance. After a reload, none is known."""
    seen = np.zeros(len(cases), bool)
    if task.digests is not None:
        rows = np.flatnonzero(np.isin(digests(cases.values), task.digests))
        seen[rows] = too_detailed(cases.values, rows, len(task.digests)) if len(rows) else False
    return seen


def are_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these cases are, or nearly are, the training table.

    Their histograms are then closer to the stored ones than those of two samples could be.
    """
    tables = [np.array([task.class_counts, np.bincount(cases.truth, minlength=len(task.labels))])]
    tables += [
        np.array([column.counts, column.binned(values)])
        for column, values in zip(task.schema.columns, cases.values.T, strict=True)
        if column.name in task.priced and column.categories != ()
    ]
    if (
        all(np.array_equal(*table) for table in tables)
        or seen_in_training(task, cases).mean() > 0.5
    ):
        return True
    tables = [table[:, table.any(axis=0)] for table in tables[1:] if table.any(axis=1).all()]
    tests = [chi2_contingency(table, correction=False) for table in tables]
    if not (total := sum(test.dof for test in tests)):
        return False
    # Columns go together, so they count for fewer degrees of freedom than they have.
    dof = max(max(test.dof for test in tests), total / 4)
    return bool(chi2.cdf(dof * sum(test.statistic for test in tests) / total, dof) < _TOO_CLOSE)


def includes_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these are the training cases, or have every count and telling value kept of those."""
    if are_training_cases(task, cases) or seen_in_training(task, cases).mean() > 0.05:
        return True
    columns = zip(task.schema.columns, cases.values.T, strict=True)
    known = [(column, values) for column, values in columns if column.name in task.priced]
    kept = [(np.unique([c.low, *c.edges, c.high]), v) for c, v in known if c.low is not None]
    return (
        bool((np.bincount(cases.truth, minlength=len(task.labels)) >= task.class_counts).all())
        and all((column.binned(values) >= column.counts).all() for column, values in known)
        and all(np.isin(marks, values).all() for marks, values in kept)
        and bool(
            np.prod([_recurrence(values) ** len(marks) for marks, values in kept]) < _TOO_CLOSE
        )
    )


def _recurrence(values: Floats) -> float:
    """A bound on the chance that a value of another sample is among these: 1 for coarse ones."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float(min(2 * (counts[counts > 1].sum() + 1) / (counts.sum() + 1), 1))
