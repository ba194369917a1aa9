"""A rule table on some cases: its figures and, with terms, its certificate."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from workup._utils.arrays import Array, Floats
from workup.certification.frozen import certified_rule
from workup.data.arguments import ColumnLike, Groups
from workup.data.frames import CaseTable
from workup.evaluation.figures import Asked, figures
from workup.evaluation.rivals import RecordedPractice, for_all, recorded_bills
from workup.evaluation.runs import Evaluation, PlainReplay, RivalRun, StrategyRuns
from workup.evaluation.versions import Versions
from workup.planners.ranking import STOP
from workup.policy.chart import Box, Flowchart, walk
from workup.policy.rule_table.model import RuleModel
from workup.policy.rule_table.sql import DEFAULT_TABLE, rule_sql
from workup.policy.rule_table.steps import RuleTable
from workup.policy.trail import named_rounds
from workup.problem.losses import ByLabel
from workup.problem.menu import MenuLike
from workup.problem.task import Cases


class RuleUse(NamedTuple):
    """What a rule table does not say itself."""

    menu: MenuLike | None = None
    prevalence: ByLabel | None = None
    terms: Mapping[str, Any] | None = None
    sql_table: str = DEFAULT_TABLE


def rule_figures(
    table: RuleTable,
    X: CaseTable,
    y: ColumnLike,
    groups: Groups | None,
    use: RuleUse,
    asked: Asked,
    n_jobs: int | None,
) -> dict[str, Any]:
    terms = use.terms or {}
    rule, cases = RuleModel.with_cases(table, X, y, groups, use.menu, use.prevalence, terms)
    described = {
        "digest": rule.digest,
        "model_digest": table.model_digest,
        "as_exported": table.is_as_exported,
        "steps": table.rows,
        "sql": rule_sql(table, rule.chart, use.sql_table),
    }
    questions = asked.about(rule, X.frame)
    if terms:
        rule = certified_rule(rule, cases, terms)
    versions = Versions.of(rule.goal.task, cases, np.arange(len(cases)), 0, n_jobs)
    evaluation = Evaluation.of("new_cases", rule, cases, versions, _run(rule, versions.cases))
    return figures(rule, evaluation, questions) | {"rule_table": described}


def _run(rule: RuleModel, cases: Cases) -> StrategyRuns:
    """It gives no diagnosis but its own, so its one rival is the doctors' bill."""
    chart, rules, recorded = rule.chart, rule.goal.rules, cases.on_record.values
    plain = chart.outcomes(recorded)
    practice = plain.billed(recorded_bills(rules, ~np.isnan(recorded)))
    return StrategyRuns(
        np.arange(len(cases)),
        chart.outcomes(cases.values),
        named_rounds(rules, _rounds(chart, cases.values)),
        PlainReplay.of(rules, recorded, _rounds(chart, recorded), plain.diagnosis, plain.cost),
        {
            RecordedPractice.name: RivalRun(
                RecordedPractice, practice, for_all((), len(cases)), [], []
            )
        },
    )


def _rounds(chart: Flowchart, values: Floats) -> Array:
    """(cases, rounds, width), padded with `STOP`: the tests of each box that orders any."""
    orders = [
        (n.tests, rows) for n, rows in walk(chart.root, values) if isinstance(n, Box) and n.tests
    ]
    n_rounds = int(chart.outcomes(values).n_rounds.max(initial=1))
    width = max((len(tests) for tests, _ in orders), default=1)
    rounds, done = (
        np.full((len(values), n_rounds, width), STOP, np.int16),
        np.zeros(len(values), int),
    )
    for tests, rows in orders:
        rounds[rows, done[rows], : len(tests)] = tests
        done[rows] += 1
    return rounds
