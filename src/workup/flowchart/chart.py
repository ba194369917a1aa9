"""A chart small enough to print: boxes that each ask one question, and verdicts at the ends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.column import Column
from workup.policy.trail import Outcomes
from workup.problem.conditions import COMPARE
from workup.problem.ordering import Bill
from workup.problem.task import Task


@dataclass(frozen=True)
class Leaf:
    """A referred case still has its best diagnosis."""

    diagnosis: int
    referred: bool


@dataclass(frozen=True)
class Question:
    """Is the column's result at most `cut` or, for a column of words, one of `categories`?

    A condition of the price list may set a number against `cut` by another `operator`.
    """

    column: int
    cut: float | None = None
    categories: tuple[int, ...] = ()
    operator: str = "<="
    stated: bool = False  # by the price list, not learned

    def holds(self, results: Floats) -> Bools:
        if self.cut is None:
            return np.isin(results, self.categories)
        return np.asarray(COMPARE[self.operator](results, self.cut) & ~np.isnan(results))

    def holds_for_blanks(self, column: Column) -> bool:
        """Among numbers, where a blank is a result."""
        return column.blank is not None and bool(self.holds(np.array([column.blank]))[0])

    def is_for_blanks(self, column: Column) -> bool:
        """Whether it only parts those from the numbers."""
        parts_them = self.cut is not None and column.is_below_all(self.cut) and not self.stated
        return parts_them and column.blank is not None


@dataclass(frozen=True, eq=False)
class Box:
    """Order `tests`, for `price` in all, and ask. `gap` is `yes`, `no` or a verdict of its own."""

    tests: tuple[int, ...]
    price: float
    question: Question
    yes: "Node"
    no: "Node"
    gap: "Node"
    wait: float = 0.0  # minutes

    @property
    def gap_is_apart(self) -> bool:
        return self.gap is not self.yes and self.gap is not self.no

    @property
    def sides(self) -> "list[tuple[str, Node]]":
        """Each answer and its branch, the narrower first: the order in which they are read."""
        return sorted([("yes", self.yes), ("no", self.no)], key=lambda side: _width(side[1]))


Node = Box | Leaf


def boxes(node: Node) -> Iterator[Box]:
    if isinstance(node, Box):
        yield node
        for _, branch in node.sides:
            yield from boxes(branch)


def _width(node: Node) -> int:
    """The levels of indentation that a branch needs if only the narrower sides are indented."""
    if isinstance(node, Leaf):
        return 1
    narrow, wide = sorted(map(_width, (node.yes, node.no)))
    return max(narrow + 1, wide)


def follow(start: Node, values: Floats) -> Outcomes:
    """Take (cases, columns) values from `start` to their verdicts."""
    n = len(values)
    cost, n_tests, n_rounds, wait = np.zeros((4, n))
    verdicts = np.zeros(n, np.intp), np.zeros(n, bool)
    outcomes = Outcomes(*verdicts, cost, n_tests, np.empty((n, 0)), n_rounds, wait)
    pending: list[tuple[Node, Ints]] = [(start, np.arange(n))]
    while pending:
        node, rows = pending.pop()
        if isinstance(node, Leaf):
            outcomes.diagnosis[rows], outcomes.referred[rows] = node.diagnosis, node.referred
        elif len(rows):
            outcomes.cost[rows] += node.price
            outcomes.n_tests[rows] += len(node.tests)
            outcomes.n_rounds[rows] += bool(node.tests)
            outcomes.wait[rows] += node.wait
            results = values[rows, node.question.column]
            gap, yes = np.isnan(results), node.question.holds(results)
            pending += [(node.yes, rows[yes]), (node.no, rows[~yes & ~gap]), (node.gap, rows[gap])]
    return outcomes


@dataclass(frozen=True, eq=False)
class Flowchart:
    """Every case gets the `required` tests, at `required_bill`, and then starts at `root`.

    If `in_rounds`, the tests of a box are ordered together, as a new draw.
    """

    task: Task
    required: tuple[int, ...]
    required_bill: Bill
    root: Node
    in_rounds: bool

    def outcomes(self, values: Floats) -> Outcomes:
        """What the chart does to (cases, columns) values. It states no probabilities."""
        path = follow(self.root, values)
        return path.billed(path.bills + self.required_bill)
