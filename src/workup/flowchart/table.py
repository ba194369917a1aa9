"""A chart as numbered steps, which a lab system can follow. The columns are a public format."""

from collections.abc import Iterable

import pandas as pd

from workup.data.reading import BLANK
from workup.data.values import joined, number_text
from workup.flowchart.chart import Box, Flowchart, Leaf, Node, boxes

COLUMNS = (
    "step",
    "action",
    "tests",
    "column",
    "operator",
    "value",
    "if_yes",
    "if_no",
    "if_missing",
    "diagnosis",
)
_REFERRAL = Leaf(-1, referred=True)


def box_numbers(chart: Flowchart) -> dict[Box, int]:
    """Required tests are step 1, if there are any."""
    return {box: number for number, box in enumerate(boxes(chart.root), 1 + bool(chart.required))}


def rule_table(chart: Flowchart) -> pd.DataFrame:
    """A row of text for each step. Each diagnosis has one step, as has referral."""
    task = chart.task
    steps: dict[Node, int] = dict(box_numbers(chart).items())

    def step(node: Node) -> int:
        key = _REFERRAL if isinstance(node, Leaf) and node.referred else node
        return steps.setdefault(key, len(steps) + 1 + bool(chart.required))

    def tests(positions: Iterable[int]) -> str:
        return joined(task.menu.tests[position].name for position in positions)

    rows: list[dict[str, object]] = []
    first = step(chart.root)
    if chart.required:
        onward = dict.fromkeys(("if_yes", "if_no", "if_missing"), first)
        rows.append({"step": 1, "action": "order", "tests": tests(chart.required), **onward})
    for box in boxes(chart.root):
        question, column = box.question, task.schema.columns[box.question.column]
        if question.cut is None:
            operator, value = "in", joined(column.words(question.categories))
        elif question.is_for_blanks(column):
            operator, value = "in", BLANK
        else:
            operator = "blank or " * question.holds_for_blanks(column) + question.operator
            value = number_text(question.cut)
        branches = step(box.yes), step(box.no), step(box.gap)
        cells = step(box), "ask", tests(box.tests), column.name, operator, value, *branches
        rows.append(dict(zip(COLUMNS, cells, strict=False)))
    for node, number in steps.items():
        if node == _REFERRAL:
            rows.append({"step": number, "action": "refer"})
        elif isinstance(node, Leaf):
            label = task.labels.plain[node.diagnosis]
            rows.append({"step": number, "action": "diagnose", "diagnosis": label})
    return pd.DataFrame([[str(row.get(c, "")) for c in COLUMNS] for row in rows], columns=COLUMNS)
