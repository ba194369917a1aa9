"""The price list."""

import graphlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workup._utils.atomic import FilePath
from workup._utils.checks import amount
from workup.data.arguments import Frame
from workup.data.column import cell_text
from workup.data.frames import as_table, is_frame
from workup.data.names import Names, near_twins
from workup.data.values import fold, split_joined
from workup.errors import InputError, about, listed, notify, repeated
from workup.problem.conditions import Condition
from workup.problem.pricing import Tariff
from workup.problem.rounds import read_turnaround

_NO_CONDITION = "none"  # in `not_if`: the user has said that anyone may have the test
_YES = {"true", "yes", "y", "1", "1.0", "x"}
_NO = {"false", "no", "n", "0", "0.0", ""}


@dataclass(frozen=True)
class Test:
    """One row of a price list."""

    __test__ = False  # not a test for pytest to collect

    name: str
    cost: float
    reveals: tuple[str, ...]
    group: str | None
    discounted_cost: float
    required: bool
    after: tuple[str, ...]
    turnaround: float | str | None = None  # minutes, or a text that could not be read
    not_if: tuple[str, ...] = ()
    needed_for: tuple[str, ...] = ()
    code: str | None = None  # by which it is ordered

    @property
    def at_intake(self) -> bool:
        return self.cost == 0 and not self.after and not self.conditions

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition.read(text) for text in self.not_if if text != _NO_CONDITION)


# {test: cost}, or a row per test.
PriceList: TypeAlias = Mapping[str, float] | Frame | Sequence[Mapping[str, Any] | Test]
_HEADERS = ("test", *(field.name for field in fields(Test)[1:]))


@dataclass(frozen=True, init=False, repr=False)
class Menu:
    """The tests that can be ordered, and their prices.

    Parameters
    ----------
    tests : mapping, data frame or list of mappings
        ``{test: cost}``, or a row per test with ``test``, ``cost`` and optionally ``reveals``,
        ``group``, ``discounted_cost``, ``required``, ``after``, ``turnaround``, ``not_if``,
        ``needed_for`` and ``code``.

    Attributes
    ----------
    tests : tuple of Test
        One record for each row. It has the fields above, with the test's name as ``name``.

    Examples
    --------
    >>> menu = Menu([
    ...     {"test": "age", "cost": 0},
    ...     {"test": "tsh", "cost": 22, "group": "blood", "discounted_cost": 20},
    ...     {"test": "t3", "cost": 11, "group": "blood", "discounted_cost": 9},
    ... ])
    >>> menu.price(["tsh", "t3"])
    31.0
    """

    tests: tuple[Test, ...]

    def __init__(self, tests: PriceList) -> None:
        parsed = [_parse(row, place) for place, row in _rows(tests)]
        object.__setattr__(self, "tests", _linked(parsed))

    @classmethod
    def read(
        cls, path: FilePath, *, sheet: str | None = None, encoding: str | None = None
    ) -> "Menu":
        """Read a price list from a CSV file or a workbook.

        Parameters
        ----------
        path : str or path
            The file, with a row for each test and at least the columns ``test`` and ``cost``.
        sheet : str, optional
            The workbook's sheet. By default, workup finds it.
        encoding : str, optional
            A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.

        Returns
        -------
        Menu
            The price list.
        """
        from workup.tables.prices import read_price_list

        rows = read_price_list(path, sheet=sheet, encoding=encoding)
        with about(path):
            return cls(rows)

    def price(self, tests: Iterable[str]) -> float:
        """Add up what these tests cost.

        Parameters
        ----------
        tests : list of str
            The names of the tests, in the order in which they are ordered.

        Returns
        -------
        float
            The total. After the first test of a group, the others cost their discounted price.
        """
        names = Names(test.name for test in self.tests)
        positions = [names.require(name, "test") for name in tests]
        return float(Tariff(self.tests).bill(np.zeros((1, len(self)), bool), positions)[0])

    def __len__(self) -> int:
        return len(self.tests)

    def __repr__(self) -> str:
        return f"Menu({listed((test.name for test in self.tests), most=4)})"


MenuLike: TypeAlias = Menu | PriceList | FilePath


def with_intake(menu: Menu, columns: Iterable[str]) -> Menu:
    """The menu with these columns known at intake, whether or not it priced them."""
    tests = list(menu.tests)
    names = Names(test.name for test in tests)
    for column in dict.fromkeys(columns):
        position = names.find(column)
        if position is not None and list(map(fold, tests[position].reveals)) == [fold(column)]:
            free = _parse({"test": tests[position].name, "cost": 0}, "")
            tests[position] = replace(
                free, reveals=(column,), needed_for=tests[position].needed_for
            )
        else:
            name = column if position is None else f"{column} at intake"
            tests.append(_parse({"test": name, "cost": 0, "reveals": [column]}, ""))
    return Menu(tests)


def as_menu(menu: MenuLike) -> Menu:
    if isinstance(menu, str | os.PathLike):
        return Menu.read(menu)
    return menu if isinstance(menu, Menu) else Menu(menu)


def _rows(tests: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each row under lower-case headers, with words that say where it stands."""
    rows: list[tuple[str, Any]]
    if isinstance(tests, Mapping):
        rows = [("", {"test": name, "cost": cost}) for name, cost in tests.items()]
    elif isinstance(tests, list | tuple):
        rows = [
            ("", {**vars(row), "test": row.name} if isinstance(row, Test) else row) for row in tests
        ]
    elif is_frame(tests):
        frame = as_table(tests).frame
        records = zip(frame.index, frame.to_dict("records"), strict=True)
        rows = [(f" in row {index}", row) for index, row in records]
    else:
        rows = [("", tests)]
    unused: dict[str, None] = {}
    for place, row in rows:
        if not isinstance(row, Mapping):
            raise InputError(
                f"A menu is {{test: cost}}, a frame or a list of rows, not {row!r}. "
                "Menu.read opens a file."
            )
        folded = {_header(str(header)): cell for header, cell in row.items()}
        if absent := [header for header in ("test", "cost") if header not in folded]:
            raise InputError(f"The price list needs a column {listed(absent)}.")
        unused |= dict.fromkeys(name for name in folded if name not in (*_HEADERS, "name"))
        yield place, folded
    if unused:
        notify(f"The price list's column {listed(unused)} is not used.")


def _header(text: str) -> str:
    """`Not if` is `not_if`. Left unused, it would bar nobody."""
    key = fold(text).replace(" ", "_").replace("-", "_")
    return key if key in _HEADERS else fold(text)


def _text(cell: Any) -> str:
    return "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell).strip()


def _parts(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, list | tuple):
        return tuple(dict.fromkeys(map(str, cell)))
    return tuple(dict.fromkeys(split_joined(_text(cell))))


def _parse(row: Mapping[str, Any], place: str) -> Test:
    if not _text(row["test"]):
        raise InputError(f"The test{place} has no name.")
    name = str(row["test"])
    which = f"test {name!r}{place}"
    if not _text(row["cost"]):
        raise InputError(f"The {which} has no cost. Give 0 if it is known at intake.")
    cost = amount(row["cost"], f"The price of {which}")
    group = fold(_text(row.get("group"))) or None
    discounted = cost
    if _text(row.get("discounted_cost")):
        discounted = amount(row["discounted_cost"], f"The discounted price of {which}")
    if discounted > cost > 0:
        raise InputError(f"The discounted_cost of {which} is above its cost; swap or correct them.")
    if discounted < cost and group is None:
        raise InputError(
            f"The {which} has a discounted_cost but no group. The discount applies after another "
            "test of the same group, so fill in 'group'."
        )
    required = fold(_text(row.get("required")))
    if required not in _YES | _NO:
        raise InputError(f"'required' is {required!r} for {which}; write yes or no.")
    reveals = _parts(row.get("reveals")) or (name,)
    after = _parts(row.get("after"))
    turnaround = read_turnaround(_text(row.get("turnaround")))
    with about(f"'not_if' of {which}"):
        not_if = tuple(
            _NO_CONDITION if fold(text) == _NO_CONDITION else str(Condition.read(text))
            for text in _parts(row.get("not_if"))
        )
    rest = required in _YES, after, turnaround, not_if, _parts(row.get("needed_for"))
    code = cell_text(row["code"]) if _text(row.get("code")) else None
    return Test(name, cost, reveals, group, min(cost, discounted), *rest, code)


def awaited_by(test: Test, tests: Sequence[Test]) -> dict[str, str]:
    """For each column that the test's conditions name, the cheapest other test that gives it."""
    found = {}
    for condition in test.conditions:
        sources = [
            other
            for other in tests
            if other is not test and Names(other.reveals).find(condition.column) is not None
        ]
        if not sources:
            raise InputError(
                f"The row for {test.name!r} has the condition '{condition}', but no other test "
                f"gives column {condition.column!r}. Correct the spelling, or add that column to "
                "the price list, at a cost of 0 if it is known at intake."
            )
        cheapest = min(
            sources, key=lambda each: (not each.at_intake, bool(each.conditions), each.cost)
        )
        found[condition.column] = cheapest.name
    return found


def _check_bars_are_whole(tests: Sequence[Test]) -> None:
    """A panel that includes a barred test would be ordered for just those who may not have it."""
    for test in (each for each in tests if each.conditions):
        columns = set(map(fold, test.reveals))
        for other in tests:
            both = [name for name in other.reveals if fold(name) in columns]
            is_a_part = set(map(fold, other.reveals)) < columns  # of a barred panel
            if both and not (other.not_if or other.at_intake or is_a_part):
                raise InputError(
                    f"Test {other.name!r} also gives column {listed(both)}, but it has no 'not_if' "
                    f"as {test.name!r} has. Give it the same condition. If anyone may have it, "
                    f"write '{_NO_CONDITION}' there."
                )


def _linked(tests: list[Test]) -> tuple[Test, ...]:
    """The tests, checked as a whole, with prerequisites spelled as their own rows spell them."""
    if not tests:
        raise InputError("The price list has no tests.")
    if twice := repeated(test.name for test in tests):
        raise InputError(f"The test {listed(twice)} is listed more than once; keep one row.")
    for alike in near_twins(test.group for test in tests if test.group):
        notify(
            f"The groups {listed(alike)} have nearly the same name, but each charges its own fee. "
            "If they are the same group, spell them the same way."
        )
    names = Names(test.name for test in tests)
    linked = tuple(
        replace(
            test,
            after=tuple(
                tests[names.require(name, f"test in 'after' of {test.name!r}:")].name
                for name in test.after
            ),
        )
        for test in tests
    )
    _check_bars_are_whole(linked)
    firsts = {test.name: (*test.after, *awaited_by(test, linked).values()) for test in linked}
    try:
        graphlib.TopologicalSorter(firsts).prepare()
    except graphlib.CycleError as error:
        circle = " before ".join(map(repr, error.args[1]))
        raise InputError(
            f"The prerequisites go in a circle: {circle}. Remove one of them from the column "
            "'after'."
        ) from None
    return linked
