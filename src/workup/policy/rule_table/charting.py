"""The chart that a rule table's steps make, for some columns, classes and prices."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from workup._utils.arrays import Bools
from workup._utils.limits import MAX_RULE_BOXES
from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import BLANK, ColumnReading
from workup.data.values import fold, parse_number
from workup.errors import InputError, about, listed
from workup.policy.chart import REFERRAL, Box, Flowchart, Leaf, Node, Question, single_precision
from workup.policy.rule_table.steps import FIRST_STEP, RuleTable, Step
from workup.problem.conditions import Bar, Condition
from workup.problem.ordering import Bill
from workup.problem.task import Task

FAILED = "failed"  # the word for a test that was done and gave no result


@dataclass(frozen=True, eq=False, kw_only=True)
class StepBox(Box):
    """A step as one path reaches it. `tests` are those of its tests that the path has not had."""

    step: Step


def chart_of(table: RuleTable, task: Task) -> Flowchart:
    """A step that several paths share becomes a box on each, since its price may differ."""
    rules, tests = task.rules(), Names(test.name for test in task.menu.tests)
    leaves: dict[str, Leaf] = {}
    parts: dict[str, tuple[list[int], Question]] = {}
    for name, step in table.steps.items():
        with about(step.place):
            if step.action == "refer":
                leaves[name] = REFERRAL
            elif step.action == "diagnose":
                leaves[name] = Leaf(task.labels.index(step.diagnosis, "diagnosis"), False)
            else:
                named = [tests.require(test, "test") for test in step.tests]
                parts[name] = list(dict.fromkeys(named)), _question(step, task, named)
    n_boxes = count(1)

    def reach(name: str, ordered: Bools, in_draw: Bools) -> Node:
        if name in leaves:
            return leaves[name]
        if next(n_boxes) > MAX_RULE_BOXES:
            raise InputError(
                f"Written out path by path, the rule has more than {MAX_RULE_BOXES:,} questions, "
                "which is the limit. Use fewer steps."
            )
        step, (named, question) = table.steps[name], parts[name]
        new, price = tuple(test for test in named if not ordered[test]), 0.0
        ordered, in_draw = ordered.copy(), in_draw & (not (step.new_draw and new))
        for test in new:
            if step.new_draw and in_draw[rules.prerequisites.get(test, [])].any():
                in_draw[:] = False  # it must wait for that result
            price += float(rules.tariff.bill(in_draw[None], [test])[0])
            ordered[test] = in_draw[test] = True
        if step.action == "ask" and not rules.reveals[ordered, question.column].any():
            sources = np.flatnonzero(rules.reveals[:, question.column])
            raise InputError(
                f"{step.place} asks about {step.column!r}, but a case can reach it without a test "
                f"that gives that column. Add {rules.names[sources[0]]!r} to its 'tests'. If the "
                "result is known at intake, give it the cost 0 in the price list."
            )
        onward = {link: reach(link, ordered, in_draw) for link in dict.fromkeys(step.links)}
        yes, no, gap = (onward[link] for link in step.links)
        return StepBox(new, price, question, yes, no, gap, step=step)

    root = reach(FIRST_STEP, rules.intake, np.zeros_like(rules.intake))
    return Flowchart(task, (), Bill(0, 0, 0, 0), root, in_rounds=False)


def answer_to(step: Step, word: str) -> bool | None:
    """For a question with `in`. None if the word counts as no result."""
    listed_as = ColumnReading(levels=(*step.values, *step.other_values)).word(word)
    if listed_as in (*step.values, *step.other_values):
        return listed_as in step.values
    return None if step.other_values or fold(word) == FAILED else False


def _question(step: Step, task: Task, tests: list[int]) -> Question:
    if step.action == "order":  # every answer leads to the same step
        return Question(task.schema.names.index(task.menu.tests[tests[0]].reveals[0]))
    if (index := Names(task.schema.names).find(step.column)) is None:
        Names(task.schema.inputs).require(step.column, "column")
        raise InputError(f"No test in the price list gives column {step.column!r}. Add one.")
    column = task.schema.columns[index]
    if column.categories is None:
        return _about_numbers(step, index, column)
    answers: list[bool | None]
    if step.limit:
        met = Bar.of(0, Condition(column.name, step.operator, step.limit), [column]).categories
        if parse_number(step.limit) is None:
            Names(column.categories).require(step.limit, f"level of {column.name!r}:")
        answers = [
            answer_to_a_blank(step) if word == BLANK else place in met
            for place, word in enumerate(column.categories)
        ]
    else:
        answers = [answer_to(step, word) for word in column.categories]
    yes, unanswered = (
        tuple(p for p, a in enumerate(answers) if a is each) for each in (True, None)
    )
    return Question(index, categories=yes, unanswered=unanswered)


def _about_numbers(step: Step, index: int, column: Column) -> Question:
    texts = [step.limit] if step.limit else step.words
    numbers = [number for number in map(parse_number, texts) if number is not None]
    if len(numbers) < len(texts):
        raise InputError(f"Column {column.name!r} holds numbers, not {listed(texts)}.")
    if censored := [text for text in texts if text[0] in "<>≤≥"]:
        raise InputError(
            f"Column {column.name!r} holds numbers, so {censored[0]!r} is a comparison. Write its "
            "sign under 'operator', and only the number under 'value'."
        )
    question = Question(index, numbers[0], operator=step.operator) if step.limit else None
    question = question or Question(index, categories=(*numbers, *map(single_precision, numbers)))
    if column.blank is None:
        return question
    categories = tuple(number for number in question.categories if number != column.blank)
    answer, blank = answer_to_a_blank(step), (column.blank,)
    return replace(
        question,
        categories=categories + blank * (answer is True),
        excluded=blank * (answer is False),
        unanswered=blank * (answer is None),
    )


def answer_to_a_blank(step: Step) -> bool | None:
    """Among numbers or levels, a blank that the step does not name counts as no result."""
    return BLANK in step.values if BLANK in (*step.values, *step.other_values) else None
