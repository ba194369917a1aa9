"""A certificate for a rule table. Nothing is chosen, so its one tally takes the exact tests."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workup.certification.certify import one_for_each_patient, refuse_repeats
from workup.certification.exact_tests import ExactTests, claim_of, tally_of
from workup.errors import InputError, listed
from workup.policy.chart import walk
from workup.policy.rule_table.charting import StepBox
from workup.policy.rule_table.model import RuleCertificate, RuleModel
from workup.problem.task import Cases
from workup.unrecorded.support import unrecorded


def certified_rule(rule: RuleModel, cases: Cases, terms: Mapping[str, Any]) -> RuleModel:
    """With its certificate, or with the reason why it has none."""
    tests, task = ExactTests.of(rule.goal, terms), rule.goal.task
    if rule.has_seen_the_cases:
        return replace(
            rule,
            refusal=(
                "These cases were used to make the rule, so they cannot certify it. Use other "
                "patients."
            ),
        )
    refuse_repeats(cases)
    unit = "patients" if cases.grouped else "cases"
    cases = cases.take(one_for_each_patient(cases, seed=0))
    try:
        tests.check_enough(np.bincount(cases.truth, minlength=len(task.labels)), unit)
    except InputError as error:
        return replace(rule, refusal=str(error))

    # Only a result that a step asks about could have changed the verdict.
    missing, met = unrecorded(task, cases), np.zeros(cases.values.shape, bool)
    for node, rows in walk(rule.chart.root, cases.values):
        if isinstance(node, StepBox) and node.step.action == "ask":
            met[rows, node.question.column] = missing[rows, node.question.column]
    done, unknown = rule.chart.outcomes(cases.values), np.asarray(met.any(axis=1))
    worst, best = (tally_of(done, cases.truth, unknown, len(task.labels), b) for b in (False, True))
    if tests.hold(worst) and tests.has_skill(worst):
        claims = tuple(claim_of(term, worst) for term in tests.terms)
        counts = len(cases), int(unknown.sum())
        certificate = RuleCertificate(tests.confidence, claims, *counts, rule.digest)
        return replace(rule, certificate=certificate)
    if not (tests.hold(best) and tests.has_skill(best)):
        counted = ", even if every missing result were in the rule's favour" * bool(unknown.any())
        return replace(rule, refusal=f"On these {unit}{counted}, {tests.shortfall(best)}")
    columns = [task.schema.names[index] for index in np.flatnonzero(met.any(axis=0))]
    refusal = (
        f"For {unknown.sum():,} of the {len(cases):,} {unit}, the rule asks about a result that "
        "was not recorded, and a certificate must assume the worst for such a case. It needs "
        f"randomly chosen patients who all have {listed(columns, 30)} on record."
    )
    return replace(rule, refusal=refusal)
