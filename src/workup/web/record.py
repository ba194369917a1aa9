"""A case's results as the page lists them: each under the test that gave it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Ints
from workup.data.column import Column, cell_text
from workup.policy.advice import Advice
from workup.policy.entry import UNSTATED, Entry, combined, positions_of_tests
from workup.problem.task import Task
from workup.web.messages import Line

_BARE_NUMBER = re.compile(r"[^a-z%]*\d", re.IGNORECASE)


def with_unit(column: Column, text: str) -> str:
    unit = column.reading.unit
    return f"{text} {unit}" if unit and _BARE_NUMBER.fullmatch(text) else text


class Typed(NamedTuple):
    cells: Mapping[str, object]  # by the column's own name
    entry: Entry


@dataclass(frozen=True)
class CaseRecord:
    task: Task
    loose: Typed  # the results that name no test, such as those of intake
    by_test: Mapping[int, Typed]
    rounds: list[list[int]]
    unavailable: Sequence[str]

    @cached_property
    def entries(self) -> dict[int, Entry]:
        return {test: typed.entry for test, typed in self.by_test.items()}

    @cached_property
    def _sources(self) -> Ints:
        return combined(self.loose.entry, self.entries, self.rounds)[1]

    def known(self) -> dict[str, Line]:
        """By column: the result that counts, and its test."""
        lines, names = {}, self.task.schema.names
        for test, typed in {UNSTATED: self.loose, **self.by_test}.items():
            name = None if test == UNSTATED else self.task.menu.tests[test].name
            for index in np.flatnonzero((self._sources == test) & ~np.isnan(typed.entry.as_read)):
                text = self._result(typed, int(index))
                lines[names[index]] = Line(test=name, column=names[index], text=text)
        return lines

    def lines(self, advice: Advice) -> list[Line]:
        schema, tests, lines = self.task.schema, self.task.menu.tests, []
        for index in self.loose.entry.entered:
            text = f"{schema.columns[index].title}: {self._own_result(UNSTATED, index)}"
            lines.append(Line(test=None, column=schema.names[index], text=text))
        numbers = {test: n for n, each in enumerate(advice.rounds, 1) for test in each.tests}
        states = {test: self._state(test, advice) for each in self.rounds for test in each}
        for test in positions_of_tests(self.task, self.unavailable):
            states.setdefault(test, "unavailable")
        for test, state in states.items():
            name = tests[test].name
            lead = f"Round {numbers[name]} · " if name in numbers else ""
            lines.append(Line(test=name, column=None, text=f"{lead}{schema.title(name)}: {state}"))
        return lines

    def _state(self, test: int, advice: Advice) -> str:
        if self.task.menu.tests[test].name in advice.awaited:
            return "waiting for the result"
        if (typed := self.by_test.get(test)) is None:
            return "ordered"
        if all(cell is None for cell in typed.cells.values()):
            return "failed"
        columns, several = self.task.schema.columns, len(self.task.menu.tests[test].reveals) > 1
        return ", ".join(
            f"{columns[index].title} " * several + self._own_result(test, index)
            for index in typed.entry.entered
        )

    def _own_result(self, test: int, index: int) -> str:
        typed, source = self.by_test.get(test, self.loose), int(self._sources[index])
        own, value = self._result(typed, index), typed.entry.as_read[index]
        if source == test or np.isnan(value) or self.entries[source].as_read[index] == value:
            return own
        return f"{own} (replaced by {self._result(self.by_test[source], index)})"

    def _result(self, typed: Typed, index: int) -> str:
        column = self.task.schema.columns[index]
        if (cell := typed.cells[column.name]) is None or not (text := cell_text(cell)):
            return "no result"
        if np.isnan(typed.entry.as_read[index]):
            return f"no result ({text} means missing)"
        return with_unit(column, text)
