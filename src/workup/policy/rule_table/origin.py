"""Digests that say which rule was judged, and which cases it was derived from."""

import hashlib

from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.data.values import split_joined
from workup.policy.rule_table.steps import RuleTable
from workup.problem.task import Task


def mark_of(task: Task, column: Column) -> str:
    """A digest of the counts that a task keeps of its classes and of this column."""
    counts = column.counts[column.counts > 0].tolist()
    numbers = [column.low, column.high, *column.edges.tolist()]
    summary = sorted(task.class_counts.tolist()), column.n_missing, sorted(counts), numbers
    return f"x{hashlib.sha256(repr(summary).encode()).hexdigest()[:12]}"  # never a number to Excel


def was_derived_from(table: RuleTable, task: Task) -> bool:
    """`task` was learned from the cases. Most marks must match: some column may be read anew."""
    here = {mark_of(task, column) for column in task.schema.columns}
    cells = {row["derived_from"] for row in table.rows} - {""}
    return 2 * sum(not here.isdisjoint(split_joined(cell)) for cell in cells) > len(cells)


def digest_as_read(table: RuleTable, task: Task) -> str:
    """The table's own, unless the cases bring codes that change what it does to a cell."""
    added = []
    asked = Names(task.schema.names).match(sorted({step.column for step in table.questions}))
    for name, position in asked.items():
        own, used = table.readings.get(name, ColumnReading()), task.schema.columns[position].reading
        missing, recode = {*used.missing} - {*own.missing}, {*used.recode} - {*own.recode}
        added += [(name, sorted(missing), sorted(recode))] * bool(missing or recode)
    if not added:
        return table.digest
    return f"sha256:{hashlib.sha256(repr((table.digest, added)).encode()).hexdigest()}"
