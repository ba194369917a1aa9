"""Whether some cases are those that a model was fitted on."""

import numpy as np
from scipy.stats import binom, chi2, chi2_contingency

from workup._utils.arrays import Bools, Floats, Ints
from workup.problem.repeats import digests, too_detailed
from workup.problem.sketch import matches, visit_keys
from workup.problem.task import Cases, Task

_TOO_CLOSE = 1e-5
_A_FEW = 0.05  # of the cases
_MAX_CASES = 5000
_SHUFFLES = 20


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
    """Whether these hold the training cases, many of them, or other visits of their patients."""
    if are_training_cases(task, cases) or seen_in_training(task, cases).mean() > _A_FEW:
        return True
    if _has_sketched_rows(task, cases) or _has_sketched_patients(task, cases):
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


def _has_sketched_rows(task: Task, cases: Cases) -> bool:
    if task.row_sketch is None:
        return False
    values = cases.sample(_MAX_CASES, 0).values
    keys, rows = np.unique(digests(values), return_index=True)
    telling = keys[too_detailed(values, rows, int(task.class_counts.sum()))]
    return _more_than_chance(matches(task.row_sketch, telling), task.row_sketch.mean())


def _has_sketched_patients(task: Task, cases: Cases) -> bool:
    """Whether these identifiers go with cases like their own in training, more than others' do."""
    if task.patient_sketch is None or cases.identifiers is None:
        return False
    sketch, rng = task.patient_sketch, np.random.default_rng(0)
    identifiers, rows = np.unique(cases.identifiers, return_index=True)
    by_class = np.argsort(cases.truth[rows], kind="stable")
    identifiers, once = identifiers[by_class], cases.take(rows[by_class])

    def hits(order: Ints) -> Bools:
        return matches(sketch, visit_keys(task.schema.columns, once.values, identifiers[order]))

    others = [hits(np.lexsort([rng.random(len(once)), once.truth])) for _ in range(_SHUFFLES)]
    return _more_than_chance(
        hits(np.arange(len(once))), float(np.maximum(np.mean(others), sketch.mean()))
    )


def _more_than_chance(hits: Bools, chance: float) -> bool:
    many = hits.sum() > len(hits) * (chance + _A_FEW * (1 - chance))
    return bool(many and binom.sf(hits.sum() - 1, len(hits), chance) < _TOO_CLOSE)


def _recurrence(values: Floats) -> float:
    """A bound on the chance that a value of another sample is among these: 1 for coarse ones."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float(min(2 * (counts[counts > 1].sum() + 1) / (counts.sum() + 1), 1))
