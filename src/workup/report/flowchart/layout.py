"""Where a flowchart's shapes go.

One answer to each question leads right and the other down. The narrower branch goes right, so 15
boxes need at most five columns.
"""

import unicodedata
from dataclasses import dataclass, field

from workup.data.codes import Code
from workup.data.values import number_text
from workup.flowchart.table import box_numbers
from workup.policy.chart import Box, Flowchart, Leaf, Node
from workup.report.wording import diagnosis, money, wrapped

FONT, LINE, PADDING = 15, 17, 3
WIDTH, ACROSS, DOWN, MARGIN = 240, 72, 23, 13


@dataclass
class Shape:
    """`order` is the band of lines that names the tests, above the `text`."""

    kind: str
    number: int | None
    order: list[str]
    text: list[str]
    row: int
    x: float
    y: float = 0

    @property
    def band(self) -> float:
        return len(self.order) * LINE + PADDING if self.order else 0

    @property
    def height(self) -> float:
        return self.band + (len(self.text) * LINE + 2 * PADDING if self.text else 0)


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    anchor: str = "middle"


@dataclass(frozen=True)
class Arrow:
    path: str
    labels: list[Label]
    dashed: bool = False


@dataclass
class ChartLayout:
    shapes: list[Shape] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    width: float = 0
    height: float = 0


def lay_out(chart: Flowchart, target: str | None) -> ChartLayout:
    """`target` names the column of diagnoses."""
    layout, numbers = ChartLayout(), box_numbers(chart)
    links: list[tuple[Shape, Shape, str, bool]] = []

    def place(node: Node, column: int, row: int, drawn: bool) -> Shape:
        x = MARGIN + column * (WIDTH + ACROSS)
        shape = (
            _ending(chart, node, target, row, x)
            if isinstance(node, Leaf)
            else _box(chart, node, numbers[node], row, x, drawn)
        )
        layout.shapes.append(shape)
        if isinstance(node, Box):
            (right, down), drawn = node.sides, drawn or bool(node.tests)
            links.append(
                (shape, place(right[1], column + 1, row, drawn), right[0], node.gap is right[1])
            )
            if node.gap_is_apart:
                links.append((shape, place(node.gap, column + 1, next_row(), drawn), "", True))
            links.append(
                (shape, place(down[1], column, next_row(), drawn), down[0], node.gap is down[1])
            )
        return shape

    def next_row() -> int:
        return layout.shapes[-1].row + 1

    if chart.required:
        order = _order(chart, chart.required, chart.required_bill.price)
        layout.shapes.append(start := Shape("box", 1, order, _wrapped("for every case"), 0, MARGIN))
        links.append((start, place(chart.root, 0, 1, True), "", False))
    else:
        place(chart.root, 0, 0, False)

    top: float = MARGIN
    for row in range(next_row()):
        shapes = [shape for shape in layout.shapes if shape.row == row]
        tallest = max(shape.height for shape in shapes)
        for shape in shapes:
            shape.y = top + (tallest - shape.height) / 2
        top += tallest + DOWN
    layout.height = top - DOWN + MARGIN
    layout.width = max(shape.x for shape in layout.shapes) + WIDTH + MARGIN
    layout.arrows = [_arrow(*link) for link in links]
    return layout


def _ending(chart: Flowchart, leaf: Leaf, target: str | None, row: int, x: float) -> Shape:
    label = diagnosis(chart.task.labels.plain[leaf.diagnosis], target)
    kind = "refer" if leaf.referred else f"class{leaf.diagnosis % 5}"
    text = "Refer" if leaf.referred else f"Diagnose {label}"
    return Shape(f"verdict {kind}", None, [], _wrapped(text), row, x)


def _box(chart: Flowchart, node: Box, number: int, row: int, x: float, drawn: bool) -> Shape:
    """`drawn` says that some test comes before it."""
    question, column = node.question, chart.task.schema.columns[node.question.column]
    if question.cut is None:
        asked = "is " + " or ".join(column.words(map(int, question.categories)))
    elif question.is_for_blanks(column):
        asked = "is blank"
    else:
        sign = {"<=": "≤", ">=": "≥"}.get(question.operator, question.operator)
        parts = sign, number_text(question.cut), column.reading.unit
        asked = "\N{NO-BREAK SPACE}".join(filter(None, parts))
        asked = f"is blank or {asked}" if question.holds_for_blanks(column) else asked
    order = _order(chart, node.tests, node.price, "Add" if drawn and chart.in_rounds else "Order")
    return Shape("box", number, order, _wrapped(f"{column.title} {asked}?"), row, x)


def _order(
    chart: Flowchart, tests: tuple[int, ...], price: float, verb: str = "Order"
) -> list[str]:
    # The required tests of a protocol may take several rounds.
    together = chart.in_rounds and (
        tests is not chart.required or chart.required_bill.n_rounds == 1
    )
    names = (" + " if together else ", then ").join(
        _coded(chart.task.schema.title(test.name), test.code)
        for test in (chart.task.menu.tests[position] for position in tests)
    )
    return _wrapped(f"{verb} {names} ({money(price)})", size=13) if tests else []


def _coded(name: str, code: str | None) -> str:
    """Without the code's system, which the rule table has."""
    return f"{name} [{Code.read(code).code}]" if code else name


def _wrapped(text: str, size: int = FONT) -> list[str]:
    """Lines that fit a box. SVG does not wrap, and the reader's font is not known."""
    room = (WIDTH - 5 * PADDING) / size
    return wrapped(text, room, lambda line: sum(map(_ems, line)))


def _ems(character: str) -> float:
    if character in "mwMW%@" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " \N{NO-BREAK SPACE}ijltfrI.,:;'|()[]/":
        return 0.34
    return 0.72 if character.isupper() or character in "≤<>=+" else 0.58


def _arrow(start: Shape, end: Shape, answer: str, takes_gaps: bool) -> Arrow:
    right, bottom, middle = start.x + WIDTH, start.y + start.height, end.y + end.height / 2
    if end.x == start.x:
        x = start.x + WIDTH / 4
        text = f"{answer}, or no result" if takes_gaps else answer
        return Arrow(f"M{x} {bottom}V{end.y}", [Label(text, x + 7, bottom + 13, "start")])
    x = right + ACROSS / 2 - 3
    if end.row > start.row:
        label = Label("no result", x, middle - 5)
        return Arrow(f"M{right - 20} {bottom}V{middle}H{end.x}", [label], dashed=True)
    labels = [Label(f"{answer}, or" if takes_gaps else answer, x, middle - 5)]
    labels += [Label("no result", x, middle + 14)] if takes_gaps else []
    return Arrow(f"M{right} {middle}H{end.x}", labels)
