"""Marks by which a rule table knows the cases that it was derived from, though it holds none."""

import hashlib

from workup.data.column import Column
from workup.data.values import split_joined
from workup.policy.rule_table.steps import RuleTable
from workup.problem.task import Task


def mark_of(task: Task, column: Column) -> str:
    """A digest of the counts that a task keeps of its classes and of this column."""
    counts = column.counts[column.counts > 0].tolist()
    numbers = [column.low, column.high, *column.edges.tolist()]
    summary = sorted(task.class_counts.tolist()), column.gaps, sorted(counts), numbers
    return f"x{hashlib.sha256(repr(summary).encode()).hexdigest()[:12]}"  # never a number to Excel


def was_derived_from(table: RuleTable, task: Task) -> bool:
    """`task` was learned from the cases. Most marks must match: some column may be read anew."""
    here = {mark_of(task, column) for column in task.schema.columns}
    cells = {row["derived_from"] for row in table.rows} - {""}
    return 2 * sum(not here.isdisjoint(split_joined(cell)) for cell in cells) > len(cells)
