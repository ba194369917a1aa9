"""Whether a rule table agrees with the cases and the price list that it is used with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.data.codes import Code
from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import BLANK, distinct_units
from workup.errors import InputError, about, listed, notify
from workup.policy.chart import Flowchart, Leaf, Node, boxes
from workup.policy.rule_table.charting import StepBox, answer_to
from workup.policy.rule_table.steps import FIRST_STEP, Step
from workup.problem.conditions import Bar
from workup.problem.menu import Test

_BESIDE = 1e-6  # of a limit; as far as a censored result lies from it


def check_rule(chart: Flowchart) -> None:
    task = chart.task
    steps = {box.step: box for box in boxes(chart.root) if isinstance(box, StepBox)}
    unchecked = {}
    for step, box in steps.items():
        with about(step.place):
            _check_codes(step, task.menu.tests)
            if step.action == "ask":
                _check_column(step, column := task.schema.columns[box.question.column])
                if step.unit and not column.reading.unit:
                    unchecked[column.name] = f"{column.name!r} is in {step.unit}"
    if unchecked:
        notify(
            f"The cases state no unit, so check that {', '.join(unchecked.values())}, as the rule "
            "table says. A data dictionary can state the units."
        )
    _Paths(chart).check()


def _check_codes(step: Step, menu: Sequence[Test]) -> None:
    """An edit may have changed a test and left its code. A price list without codes cannot tell."""
    names = Names(test.name for test in menu)
    codes = [code for name in step.tests if (code := menu[names.require(name, "test")].code)]
    comparable = step.test_codes and any(test.code for test in menu)
    if comparable and [*map(Code.read, codes)] != [*map(Code.read, step.test_codes)]:
        raise InputError(
            f"Its 'test_codes' are {listed(step.test_codes)}, but in the price list its tests have "
            f"{listed(codes) or 'none'}. Correct them, or a laboratory would do the wrong test."
        )


def _check_column(step: Step, column: Column) -> None:
    unit, code = column.reading.unit or "", column.reading.code
    if len(distinct_units([step.unit, unit])) > 1:
        raise InputError(
            f"It has {column.name!r} in {step.unit}, but the cases have it in {unit}. Convert the "
            "results, or change the step's 'value' and 'unit': workup converts nothing."
        )
    if code and step.column_code and Code.read(code) != Code.read(step.column_code):
        raise InputError(
            f"Its 'column_code' is {step.column_code!r}, but the dictionary has {code!r} for "
            f"{column.name!r}. Correct one of them."
        )
    if column.categories is None or step.limit:
        return
    held = [word for word, n in zip(column.categories, column.counts, strict=True) if n]
    absent = [word for word in step.words if column.parser.word(word) not in held]
    if held and absent and len(absent) == len(step.words) and BLANK not in step.values:
        raise InputError(
            f"No case has {listed(absent)} in column {column.name!r}, only {listed(held)}. "
            "Spell the results as the cases do, with | between them."
        )
    if step.other_values and (unlisted := [w for w in held if answer_to(step, w) is None]):
        notify(
            f"{step.place} lists {listed(unlisted)} neither in 'value' nor in 'other_values', so "
            f"that counts as no result for {column.name!r}."
        )
    elif held and absent and not step.other_values:
        notify(f"{step.place}: no case has {listed(absent)} for {column.name!r}. Is it misspelt?")


class _Paths:
    """Follows every path, with the results that a case could still have where conditions apply."""

    def __init__(self, chart: Flowchart) -> None:
        self._chart, self._task, self._rules = chart, chart.task, chart.task.rules()
        self._bars = [replace(bar, lowest=None) for bar in chart.task.conditions.bars]

    def check(self) -> None:
        possible = {bar.column: self._probes(bar.column) for bar in self._bars}
        self._follow(self._chart.root, [FIRST_STEP], self._rules.intake, possible)

    def _probes(self, index: int) -> Floats:
        """A result of every kind that the questions and the conditions tell apart."""
        column = self._task.schema.columns[index]
        if column.categories is not None:
            return np.append(np.arange(len(column.categories)), np.nan)
        asked = [box.question for box in boxes(self._chart.root) if box.question.column == index]
        marks = [bar.number for bar in self._bars if bar.column == index]
        marks += [mark for question in asked for mark in (question.cut, *question.categories)]
        limits = np.array([*marks, column.blank, None], float)
        beside = _BESIDE * np.maximum(np.abs(limits), _BESIDE)
        return np.concatenate([limits - beside, limits, limits + beside])

    def _barring(self, test: int, possible: Mapping[int, Floats]) -> Iterator[Bar]:
        for bar in self._bars:
            results = possible[bar.column]
            if bar.test == test and (bar.holds(results) | np.isnan(results)).any():
                yield bar

    def _follow(
        self, node: Node, path: list[str], ordered: Bools, possible: Mapping[int, Floats]
    ) -> None:
        place = f"Step {path[-1]}" + f" (after step {', '.join(path[:-1])})" * (len(path) > 1)
        if isinstance(node, Leaf):
            with about(place):
                self._check_verdict(node, ordered, possible)
        if not isinstance(node, StepBox):
            return
        ordered = ordered.copy()
        for test in node.tests:
            with about(place):
                self._check_order(test, ordered, possible)
            ordered[test] = True
        column, links = node.question.column, node.step.links
        sides = node.question.sides(possible.get(column, np.empty(0)))
        for link, branch in dict(zip(links, (node.yes, node.no, node.gap), strict=True)).items():
            narrowed = dict(possible)
            if column in possible:
                taken = [side for side, each in zip(sides, links, strict=True) if each == link]
                narrowed[column] = possible[column][np.any(taken, axis=0)]
            self._follow(branch, [*path, link], ordered, narrowed)

    def _check_order(self, test: int, ordered: Bools, possible: Mapping[int, Floats]) -> None:
        row, names = self._task.menu.tests[test], self._rules.names
        if first := [name for name in row.after if not ordered[names.index(name)]]:
            raise InputError(
                f"It orders {row.name!r}, which the price list allows only after {listed(first)}. "
                "Order that first, or change 'after' in the price list."
            )
        if bar := next(self._barring(test, possible), None):
            raise InputError(
                f"It can order {row.name!r} where {bar.condition}, or where that is not known. "
                f"The price list forbids this. Ask about {bar.condition.column!r} first, or change "
                "'not_if' in the price list."
            )

    def _check_verdict(self, leaf: Leaf, ordered: Bools, possible: Mapping[int, Floats]) -> None:
        """A test may be left out on a path where a question has shown that it may be barred."""
        tests = self._task.menu.tests
        owed = dict.fromkeys(self._task.conditions.needed.get(leaf.diagnosis, []), "needed_for")
        owed |= {test: "required" for test, row in enumerate(tests) if row.required}
        for test, rule in owed.items():
            bars = (
                b for t in self._rules.in_buying_order([test]) for b in self._barring(t, possible)
            )
            if not ordered[test] and not any(
                len(possible[bar.column]) < len(self._probes(bar.column)) for bar in bars
            ):
                raise InputError(
                    f"A case can end here without {tests[test].name!r}, which the price list asks "
                    f"for. Order that test on the way, or change {rule!r} in the price list."
                )
