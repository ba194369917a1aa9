"""A chart as numbered steps, which a lab system can follow and `RuleTable` reads back."""

from collections.abc import Sequence

import pandas as pd

from workup.data.column import Column
from workup.data.reading import BLANK
from workup.data.values import joined, number_text
from workup.policy.chart import REFERRAL, Box, Flowchart, Leaf, Node, Question, boxes
from workup.policy.rule_table.origin import mark_of
from workup.policy.rule_table.steps import COLUMNS, LINKS, RuleTable
from workup.problem.task import Task


def box_numbers(chart: Flowchart) -> dict[Box, int]:
    """Required tests are step 1, if there are any."""
    return {box: number for number, box in enumerate(boxes(chart.root), 1 + bool(chart.required))}


def rule_table(
    chart: Flowchart, model_digest: str | None = None, derived_from: Sequence[Task] = ()
) -> pd.DataFrame:
    """A row of text for each step. Each diagnosis has one step, as has referral.

    `derived_from` has a task for each table of cases that shaped the model or the chart.
    """
    task = chart.task
    steps: dict[Node, int] = dict(box_numbers(chart).items())

    def step(node: Node) -> int:
        key = REFERRAL if isinstance(node, Leaf) and node.referred else node
        return steps.setdefault(key, len(steps) + 1 + bool(chart.required))

    def order(positions: Sequence[int]) -> dict[str, object]:
        tests = [task.menu.tests[position] for position in positions]
        codes = [test.code or "" for test in tests]
        return {
            "tests": joined(test.name for test in tests),
            "test_codes": joined(codes) if any(codes) else "",
            "new_draw": "yes" if tests and chart.in_rounds else "",
        }

    rows: list[dict[str, object]] = []
    first = step(chart.root)
    if chart.required:
        onward = dict.fromkeys(LINKS, first)
        rows.append({"step": 1, "action": "order", **order(chart.required), **onward})
    for box in boxes(chart.root):
        index = box.question.column
        marks = dict.fromkeys(mark_of(each, each.schema.columns[index]) for each in derived_from)
        rows.append(
            {"step": step(box), "action": "ask", "derived_from": joined(marks)}
            | order(box.tests)
            | _asking(box.question, task.schema.columns[index])
            | dict(zip(LINKS, map(step, (box.yes, box.no, box.gap)), strict=True))
        )
    for node, number in steps.items():
        if node == REFERRAL:
            rows.append({"step": number, "action": "refer"})
        elif isinstance(node, Leaf):
            label = task.labels.plain[node.diagnosis]
            rows.append({"step": number, "action": "diagnose", "diagnosis": label})
    table = pd.DataFrame([[str(row.get(c, "")) for c in COLUMNS] for row in rows], columns=COLUMNS)
    model = f"sha256:{model_digest}" if model_digest else ""
    return table.assign(model_digest=model, rule_digest=RuleTable.read(table).digest)


def _asking(question: Question, column: Column) -> dict[str, object]:
    others: list[str] = []
    if question.cut is None:
        operator, value = "in", joined(column.words(map(int, question.categories)))
        named = {*question.categories, *question.unanswered}
        others = column.words(p for p in range(len(column.categories or ())) if p not in named)
    elif question.is_for_blanks(column):
        operator, value = "in", BLANK
    else:
        operator = "blank or " * question.holds_for_blanks(column) + question.operator
        value = number_text(question.cut)
        others = [BLANK] * (column.blank is not None and not question.holds_for_blanks(column))
    hidden = column.words(map(int, question.unanswered))
    return {
        "recode": joined("=".join(pair) for pair in column.reading.recode if pair[1] not in hidden),
        "column": column.name,
        "operator": operator,
        "value": value,
        "other_values": joined(others),
        "unit": column.reading.unit or "",
        "column_code": column.reading.code or "",
        "missing_codes": joined(column.reading.missing),
    }
