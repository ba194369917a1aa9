"""A price list's conditions: who may not have a test, and which diagnosis needs one."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import BLANK
from workup.data.values import fold, parse_number
from workup.errors import InputError, about, listed
from workup.problem.labels import Labels

if TYPE_CHECKING:
    from workup.problem.menu import Test

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "="}
_YES_OR_NO = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
_CONDITION = re.compile(r"([^<>=≤≥≠]+?)\s*(<=|>=|!=|<>|==|[<>=≤≥≠])\s*([^\s<>=≤≥≠][^<>=≤≥≠]*)")


@dataclass(frozen=True)
class Condition:
    """One entry of `not_if`, as it was written."""

    column: str
    operator: str
    value: str

    @classmethod
    def read(cls, text: str) -> "Condition":
        if not (match := _CONDITION.fullmatch(text.strip())):
            raise InputError(
                f"Cannot read the condition {text!r}. Write a column, one of < <= > >= = !=, and a "
                "value, such as 'egfr < 30'. Put | between conditions."
            )
        return cls(match[1], _SPELLINGS.get(match[2], match[2]), match[3])

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.value}"


@dataclass(frozen=True)
class Bar:
    """A condition on a model's column. It names a `number`, or the `categories` that meet it."""

    test: int
    condition: Condition
    column: int
    number: float | None
    categories: tuple[int, ...]
    blank: float | None  # stands for a blank that is a result, which meets no comparison
    lowest: float | None  # beside such blanks, a result below the training range is read as this

    @classmethod
    def of(cls, test: int, condition: Condition, columns: Sequence[Column]) -> "Bar":
        index = Names(column.name for column in columns).require(condition.column, "column")
        column = columns[index]
        if column.categories is not None:
            met = tuple({int(column.read(word) or 0) for word in _words(column, condition)})
            return cls(test, condition, index, None, tuple(sorted(met)), None, None)
        number = column.read(condition.value)
        if number is None or not np.isfinite(number):
            raise InputError(f"Column {column.name!r} holds numbers, not {condition.value!r}.")
        lowest = None if column.blank is None else column.low
        return cls(test, condition, index, number, (), column.blank, lowest)

    def holds(self, results: Floats) -> Bools:
        if self.number is None:
            return np.isin(results, self.categories)
        # Single precision cannot hold 30.1 exactly.
        results = np.where(
            np.isclose(results, self.number, rtol=1e-7, atol=0), self.number, results
        )
        met = COMPARE[self.condition.operator](results, self.number)
        if self.lowest is not None and self.number <= self.lowest:
            met |= results == self.lowest
        return np.asarray(met & (results != self.blank) & ~np.isnan(results))


def _plain(word: str) -> str:
    """One spelling for `Yes`, `yes.` and `Y`, which a frame may keep as separate categories."""
    word = fold(word).rstrip(".")
    return _YES_OR_NO.get(word, word)


def _by_value(column: Column, condition: Condition) -> bool:
    """Whether the column's words, and the condition's, are all numbers."""
    words = [word for word in column.categories or () if word != BLANK]
    return bool(words) and None not in map(parse_number, [*words, condition.value])


def _named(column: Column, condition: Condition) -> str:
    return _plain(column.parser.word(condition.value) or condition.value)


def _words(column: Column, condition: Condition) -> list[str]:
    """The column's categories that meet the condition."""
    words, named = column.categories or (), _named(column, condition)
    compare, results = COMPARE[condition.operator], [word for word in words if word != BLANK]
    if _by_value(column, condition):
        return [w for w in results if compare(parse_number(w), parse_number(condition.value))]
    if condition.operator in ("=", "!="):
        return [word for word in words if compare(_plain(word), named)]
    if column.reading.kind != "ordered":
        raise InputError(
            f"The words of column {column.name!r} have no order. Use = or !=, or give it the "
            "kind 'ordered' in a dictionary."
        )
    if named not in (order := list(map(_plain, words))):  # only in a refit, which then bars all
        return list(words)
    return [word for word in results if compare(words.index(word), order.index(named))]


@dataclass(frozen=True, eq=False)
class Conditions:
    """`needed` has, for each class that needs any, the tests that must come before it is given."""

    bars: tuple[Bar, ...]
    needed: dict[int, list[int]]
    n_classes: int

    @classmethod
    def of(cls, tests: Sequence["Test"], columns: Sequence[Column], labels: Labels) -> "Conditions":
        bars, needed = [], dict[int, list[int]]()
        for index, test in enumerate(tests):
            with about(f"The price list's row for {test.name!r}"):
                bars += [Bar.of(index, condition, columns) for condition in test.conditions]
                for label in test.needed_for:
                    needed.setdefault(labels.index(label, "label in needed_for:"), []).append(index)
        return cls(tuple(bars), needed, len(labels))

    @property
    def needed_tests(self) -> list[int]:
        """Those that any diagnosis needs."""
        return list(dict.fromkeys(chain(*self.needed.values())))

    def __bool__(self) -> bool:
        return bool(self.bars or self.needed)

    def check_words(self, tests: Sequence["Test"], columns: Sequence[Column]) -> None:
        """A misspelt word would bar nobody, and so would a number that the column never has."""
        for bar in self.bars:
            column, value = columns[bar.column], bar.condition.value
            known = map(_plain, (*(column.categories or ()), *column.reading.levels))
            is_exact = bar.condition.operator in ("=", "!=")
            if bar.number is not None:
                if is_exact and not (column.low or 0) <= bar.number <= (column.high or 0):
                    raise InputError(
                        f"The price list's row for {tests[bar.test].name!r}: {value} is outside "
                        f"the range of column {column.name!r} in the training cases. If it is "
                        "right, write the condition with < or >."
                    )
            elif _named(column, bar.condition) not in known and (
                is_exact or not _by_value(column, bar.condition)
            ):
                raise InputError(
                    f"The price list's row for {tests[bar.test].name!r}: column {column.name!r} "
                    f"has no result {value!r}, only {listed(column.offered) or 'rare ones'}. "
                    "Correct the spelling, or list it among the column's 'levels' in a dictionary."
                )


NO_CONDITIONS = Conditions((), {}, 0)
