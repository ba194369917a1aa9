"""Whether some cases are those that a model was fitted on, going by the counts that it keeps."""

import numpy as np

from workup.problem.task import Cases, Task


def are_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these cases match every count that the model keeps of its training table."""
    return np.array_equal(np.bincount(cases.truth), task.class_counts) and all(
        np.array_equal(column.binned(values), column.counts)
        for column, values in zip(task.schema.columns, cases.values.T, strict=True)
        if column.name in task.priced
    )


def includes_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these are the training cases, or have every count and value kept of those."""
    if are_training_cases(task, cases):
        return True
    columns = zip(task.schema.columns, cases.values.T, strict=True)
    known = [(column, values) for column, values in columns if column.name in task.priced]
    numbers = [(column, values) for column, values in known if column.low is not None]
    return (
        bool(numbers)
        and bool((np.bincount(cases.truth, minlength=len(task.labels)) >= task.class_counts).all())
        and all((column.binned(values) >= column.counts).all() for column, values in known)
        and all(np.isin(np.r_[c.low, c.edges, c.high], values).all() for c, values in numbers)
    )
