"""A rule table, set up on the cases that are to judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workup._utils.arrays import Bools
from workup.data.arguments import ColumnLike, Groups
from workup.data.column import cell_text
from workup.data.frames import CaseTable
from workup.data.names import Names
from workup.data.reading import BLANK, ColumnReading
from workup.errors import about
from workup.policy.certificate import Claim
from workup.policy.chart import Flowchart, boxes
from workup.policy.goal import Goal
from workup.policy.rule_table.charting import StepBox, chart_of
from workup.policy.rule_table.checks import check_rule
from workup.policy.rule_table.origin import digest_as_read, was_derived_from
from workup.policy.rule_table.steps import RuleTable
from workup.problem.losses import ByLabel, Losses
from workup.problem.menu import MenuLike
from workup.problem.patients import patients_of
from workup.problem.task import Cases, Task
from workup.problem.terms import read_terms


@dataclass(frozen=True)
class RuleCertificate:
    """As a policy's certificate, for the steps that have this digest."""

    confidence: float
    claims: tuple[Claim, ...]
    n_cases: int
    n_unrecorded: int  # of those, the ones that lacked a result and were counted at their worst
    rule_digest: str


@dataclass(frozen=True, eq=False)
class RuleModel:
    """Its task describes the cases in hand, since a rule table has no training cases."""

    table: RuleTable
    chart: Flowchart
    goal: Goal
    certificate: RuleCertificate | None = None
    refusal: str | None = None  # why its terms were not certified

    @classmethod
    def with_cases(
        cls,
        table: RuleTable,
        X: CaseTable,
        y: ColumnLike,
        groups: Groups | None,
        menu: MenuLike | None,
        prevalence: ByLabel | None,
        terms: Mapping[str, Any],
    ) -> tuple["RuleModel", Cases]:
        with about(table.source):
            for step in table.questions:
                with about(step.place):
                    Names(X.names).require(step.column, "column")
        patients, X = patients_of(X, groups), _described(X, table.readings)
        task = Task.learn(X, y, menu, None, patients)
        with about(table.source):
            check_rule(chart := chart_of(table, task))
        refers = any(step.action == "refer" for step in table.steps.values())
        refer_cost = 0.0 if refers else None  # it may refer, and nothing prices that
        losses = Losses.from_settings(task.labels, task.shares, None, refer_cost, prevalence)
        goal = Goal(task, losses, None, None, "auto", terms=read_terms(task.labels, terms))
        return cls(table, chart, goal), task.cases(X, y, patients)

    @cached_property
    def asked(self) -> Bools:
        """(columns,): those that some question is about."""
        steps = (box for box in boxes(self.chart.root) if isinstance(box, StepBox))
        columns = [box.question.column for box in steps if box.step.action == "ask"]
        return np.isin(np.arange(len(self.goal.task.schema.columns)), columns)

    @property
    def digest(self) -> str:
        return digest_as_read(self.table, self.goal.task)

    @property
    def has_seen_the_cases(self) -> bool:
        return was_derived_from(self.table, self.goal.task)


def _described(X: CaseTable, readings: Mapping[str, ColumnReading]) -> CaseTable:
    """With what the rule says of its columns. Each word is a level, so no rare one is lost."""
    described = dict(X.readings)
    for name, position in Names(X.names).match(readings).items():
        ours = readings[name]
        reading = ours.updated(X.reading(X.names[position]))
        if reading.kind == "category":
            held = (reading.word(cell_text(cell)) for cell in X.column(position).dropna().unique())
            words = (word for word in held if word not in (None, BLANK))
            reading = replace(
                reading, levels=tuple(dict.fromkeys([*reading.levels, *map(str, words)]))
            )
        described[X.names[position]] = reading
    return replace(X, readings=described)
