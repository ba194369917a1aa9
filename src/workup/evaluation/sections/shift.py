"""How new cases differ from those that a model was fitted on, column by column."""

import numpy as np
from scipy.stats import chi2_contingency

from workup._utils.arrays import Array, Floats, Ints
from workup.evaluation.findings import ColumnShift, Shift
from workup.problem.task import Cases, Task
from workup.unrecorded.support import paid_columns

# A shift must be both sizeable and, across all columns, unlikely to be chance.
MIN_DISTANCE = 0.1
FALSE_ALARMS = 0.05


def shifts(task: Task, cases: Cases, completed: Floats) -> Shift:
    """`completed` has the cases' values, with the unrecorded results drawn."""
    n_before, level = int(task.class_counts.sum()), FALSE_ALARMS / (2 * len(task.priced) + 1)
    # Repeated cases of a patient add little certainty.
    worth = 1.0 if cases.groups is None else len(np.unique(cases.groups)) / len(cases)

    def compare(before: Ints, now: Array, explained: float = 0) -> tuple[float | None, bool]:
        if not before.sum() or not now.sum():
            return None, False
        distance = float(np.abs(before / before.sum() - now / now.sum()).sum() / 2)
        table = np.array([before, now])[:, before + now > 0] * worth
        chance = chi2_contingency(table, correction=False).pvalue
        return distance, bool(distance >= MIN_DISTANCE + explained and chance < level)

    columns = []
    for column, values, drawn, paid in zip(
        task.schema.columns, cases.values.T, completed.T, paid_columns(task), strict=True
    ):
        if column.name not in task.priced or column.categories == ():
            continue
        known = values[~np.isnan(values)]
        # If training had the test for only a part of those who get it here, the rest may differ.
        then, now = 1 - column.n_missing / n_before, len(known) / len(values)
        explained = 1 - then / now if paid and now > then else 0
        distance, moved = compare(column.counts, column.binned(values), explained)
        if moved and paid:  # nor must it come from who is tested here
            moved = compare(column.counts, now * column.binned(drawn), explained)[1]
        _, gaps_moved = compare(
            np.array([column.n_missing, n_before - column.n_missing]),
            np.array([len(values) - len(known), len(known)]),
        )
        outside = None
        measured = column.measured(values)
        if column.low is not None and column.high is not None and len(measured):
            outside = float(np.mean((measured < column.low) | (measured > column.high)))
        columns.append(
            ColumnShift(
                column=column.name,
                shifted=moved or (gaps_moved and not paid),
                results_shifted=moved,
                gaps_shifted=gaps_moved,
                distance=distance,
                outside_range=outside,
                gaps_in_training=column.n_missing / n_before,
                gaps_here=1 - len(known) / len(values),
            )
        )

    def size(row: ColumnShift) -> tuple[bool, float]:
        change = abs(row.gaps_here - row.gaps_in_training)
        return row.shifted, max(change, row.distance or 0)

    counts = np.bincount(cases.truth, minlength=len(task.labels))
    return Shift(
        columns=sorted(columns, key=size, reverse=True),
        classes_shifted=compare(task.class_counts, counts)[1],
        classes_in_training=task.shares,
        classes_here=counts / len(cases),
    )
