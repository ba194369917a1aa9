"""A chart small enough to print: boxes that each ask one question, and verdicts at the ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.column import Column
from workup.policy.trail import Outcomes
from workup.problem.conditions import COMPARE
from workup.problem.ordering import Bill
from workup.problem.task import Task


@dataclass(frozen=True)
class Leaf:
    """A referred case still has its best diagnosis, unless the chart came from a rule table."""

    diagnosis: int
    referred: bool
    width: ClassVar[int] = 1


NO_DIAGNOSIS = -1
REFERRAL = Leaf(NO_DIAGNOSIS, referred=True)


def single_precision(number: float) -> float:
    """What a column of 4-byte floats holds for this number, if that keeps all its digits."""
    with np.errstate(over="ignore"):
        stored = np.float32(number)
    return float(stored) if float(str(stored)) == number else number


@dataclass(frozen=True)
class Question:
    """Is the column's result at most `cut` or, for a column of words, one of `categories`?

    A condition of the price list, or a typed rule, may set a number against `cut` by another
    `operator`. Whatever the `cut`, the `categories` get a yes and the `excluded` a no.
    """

    column: int
    cut: float | None = None
    categories: tuple[float, ...] = ()
    operator: str = "<="
    stated: bool = False  # by the price list, not learned
    excluded: tuple[float, ...] = ()
    unanswered: tuple[float, ...] = ()  # results that count as none

    @classmethod
    def of_words(cls, index: int, column: Column, named: tuple[int, ...]) -> "Question":
        """A rule table may not list a rare word, so the chart takes it for no result as well."""
        words = enumerate(column.categories or ())
        rare = (place for place, word in words if word not in column.offered and place not in named)
        return cls(index, categories=named, unanswered=tuple(rare))

    def holds(self, results: Floats) -> Bools:
        return self.sides(results)[0]

    def sides(self, results: Floats) -> tuple[Bools, Bools, Bools]:
        """Which results get a yes, which a no, and which count as no result."""
        gap = np.isnan(results) | np.isin(results, self.unanswered)
        yes = np.isin(results, self.categories)
        if self.cut is not None:
            as_typed = np.where(results == single_precision(self.cut), self.cut, results)
            yes |= COMPARE[self.operator](as_typed, self.cut) & ~np.isin(results, self.excluded)
        return yes & ~gap, ~yes & ~gap, gap

    def holds_for_blanks(self, column: Column) -> bool:
        """Among numbers, where a blank is a result."""
        return column.blank is not None and bool(self.holds(np.array([column.blank]))[0])

    def is_for_blanks(self, column: Column) -> bool:
        """Whether it only parts those from the numbers."""
        parts_them = self.cut is not None and column.is_below_all(self.cut) and not self.stated
        return parts_them and column.blank is not None


@dataclass(frozen=True, eq=False)
class Box:
    """Order `tests`, for `price` in all, and ask. `gap` is `yes`, `no` or a branch of its own."""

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
        return sorted([("yes", self.yes), ("no", self.no)], key=lambda side: side[1].width)

    @cached_property
    def width(self) -> int:
        """The levels of indentation that it needs if only the narrower sides are indented."""
        narrow, wide = sorted((self.yes.width, self.no.width))
        return max(narrow + (self.yes is not self.no), wide)


Node = Box | Leaf


def boxes(node: Node) -> Iterator[Box]:
    if isinstance(node, Box):
        yield node
        for branch in {id(branch): branch for _, branch in node.sides}.values():
            yield from boxes(branch)
        if node.gap_is_apart:
            yield from boxes(node.gap)


def walk(start: Node, values: Floats) -> Iterator[tuple[Node, Ints]]:
    """Each node that the (cases, columns) values reach, with their rows, before its branches."""
    pending: list[tuple[Node, Ints]] = [(start, np.arange(len(values)))]
    while pending:
        node, rows = pending.pop()
        if len(rows):
            yield node, rows
        if len(rows) and isinstance(node, Box):
            sides = node.question.sides(values[rows, node.question.column])
            pending += zip((node.yes, node.no, node.gap), (rows[s] for s in sides), strict=True)


def follow(start: Node, values: Floats) -> Outcomes:
    """Take (cases, columns) values from `start` to their verdicts."""
    n = len(values)
    cost, n_tests, n_rounds, wait = np.zeros((4, n))
    verdicts = np.zeros(n, np.intp), np.zeros(n, bool)
    outcomes = Outcomes(*verdicts, cost, n_tests, np.empty((n, 0)), n_rounds, wait)
    for node, rows in walk(start, values):
        if isinstance(node, Leaf):
            outcomes.diagnosis[rows], outcomes.referred[rows] = node.diagnosis, node.referred
        else:
            outcomes.cost[rows] += node.price
            outcomes.n_tests[rows] += len(node.tests)
            outcomes.n_rounds[rows] += bool(node.tests)
            outcomes.wait[rows] += node.wait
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
