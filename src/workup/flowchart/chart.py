"""A chart small enough to print: boxes that each ask one question, and verdicts at the ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.policy.trail import Outcomes
from workup.problem.task import Task


@dataclass(frozen=True)
class Leaf:
    """A referred case still has its best diagnosis."""

    diagnosis: int
    referred: bool


@dataclass(frozen=True)
class Question:
    """Is the column's result at most `cut` or, for a column of words, one of `categories`?"""

    column: int
    cut: float | None = None
    categories: tuple[int, ...] = ()

    def holds(self, results: Floats) -> Bools:
        return np.isin(results, self.categories) if self.cut is None else results <= self.cut


@dataclass(frozen=True, eq=False)
class Box:
    """Order `tests`, for `price` in all, and ask. `gap` is `yes`, `no` or a verdict of its own."""

    tests: tuple[int, ...]
    price: float
    question: Question
    yes: "Node"
    no: "Node"
    gap: "Node"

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
    outcomes = Outcomes(
        np.zeros(n, np.intp), np.zeros(n, bool), np.zeros(n), np.zeros(n), np.empty((n, 0))
    )
    pending: list[tuple[Node, Ints]] = [(start, np.arange(n))]
    while pending:
        node, rows = pending.pop()
        if isinstance(node, Leaf):
            outcomes.diagnosis[rows], outcomes.referred[rows] = node.diagnosis, node.referred
        elif len(rows):
            outcomes.cost[rows] += node.price
            outcomes.n_tests[rows] += len(node.tests)
            results = values[rows, node.question.column]
            gap, yes = np.isnan(results), node.question.holds(results)
            pending += [(node.yes, rows[yes]), (node.no, rows[~yes & ~gap]), (node.gap, rows[gap])]
    return outcomes


@dataclass(frozen=True, eq=False)
class Flowchart:
    """Every case gets the `required` tests, for `required_price`, and then starts at `root`."""

    task: Task
    required: tuple[int, ...]
    required_price: float
    root: Node

    def outcomes(self, values: Floats) -> Outcomes:
        """What the chart does to (cases, columns) values. It states no probabilities."""
        path = follow(self.root, values)
        cost, n_tests = path.cost + self.required_price, path.n_tests + len(self.required)
        return replace(path, cost=cost, n_tests=n_tests)
