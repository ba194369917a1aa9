"""The plain conclusions. One claims a difference only where its interval leaves out zero."""

import math
from collections.abc import Iterator
from dataclasses import replace

from workup.errors import counted, listed
from workup.evaluation import assumption, claims, decision
from workup.evaluation.findings import (
    Decision,
    Findings,
    RecordedFigures,
    ScoreFigures,
    StrategyFigures,
    Verdict,
)
from workup.evaluation.metrics import Estimate
from workup.evaluation.phrases import certified, errs, more_or, range_of, rounded
from workup.evaluation.rivals import AllTests, FixedPanel, IntakeOnly, RecordedPractice, Reflex
from workup.evaluation.rule_decision import about_a_rule, tells_classes_apart
from workup.evaluation.runs import Evaluation
from workup.evaluation.site_decision import about_a_site
from workup.evaluation.subject import Subject
from workup.policy.rule_table.model import RuleModel

# Skill must clear this many times the interval: about a one-sided test at 0.5%.
_SKILL_MARGIN = 1.3
_MAX_CLASSES_QUOTED = 6


def conclude(fitted: Subject, evaluation: Evaluation, found: Findings, margin: float) -> Verdict:
    balanced = found.comparison.policy.balanced_accuracy
    n_classes = sum(row.cases > 0 for row in found.classes)
    skill = balanced.value - _SKILL_MARGIN * (balanced.value - balanced.low) > 1 / n_classes
    is_rule = isinstance(fitted, RuleModel)
    contests = (
        {}
        if isinstance(fitted, RuleModel)
        else decision.contests(fitted, evaluation, found, margin)
    )
    if isinstance(fitted, RuleModel):
        skill = bool(fitted.certificate) or tells_classes_apart(evaluation, found)
        conclusion = about_a_rule(fitted, evaluation, found, skill)
    elif evaluation.design == "new_cases":
        conclusion = about_a_site(fitted, evaluation, found)
    else:
        conclusion = decision.about_a_fit(evaluation, found, contests, skill)
        if evaluation.design == "refits" and conclusion.outcome == "policy":
            conclusion = decision.about_unmet_terms(fitted, evaluation, found) or conclusion
    intake = contests.get(IntakeOnly.name)
    no_test_helps = not skill or bool(intake and intake.as_good)
    unanswered = assumption.cannot_answer(found, no_test_helps)
    if unanswered and not (is_rule and found.certificate):  # which rests on no estimate
        fault = f" On the results that there are, it fails. {conclusion.reason}" * (
            conclusion.outcome == "fails"
        )
        conclusion = replace(unanswered, reason=unanswered.reason + fault)
    if conclusion.outcome != "fails":
        conclusion = decision.about_giveaways(found) or conclusion
    remarks = list(_remarks(fitted, evaluation, found, skill))
    if remarks and conclusion.outcome in ("policy", "holds"):
        step = f"Consider the points above. {conclusion.next_step}"
        conclusion = replace(conclusion, next_step=step)

    remarks += assumption.notes(found, conclusion)

    sentences, panel = [], None if unanswered else contests.get(FixedPanel.name)
    if found.gaps.too_few:
        sentences.append("Too few results are on record for the figures below to be trusted.")
    if n_classes == 1:
        sentences.append("All these cases have one class, so they cannot test the policy.")
    elif not skill:
        sentences.append(
            "On these cases the policy is not clearly better than guessing. It finds "
            f"{balanced.value:.1%} of each class on average, and guessing would find "
            f"{1 / n_classes:.1%}."
        )
    sentences += _about_the_strategies(found, panel, skill, is_rule)
    if not unanswered and (reflex := contests.get(Reflex.name)):
        rival = found.comparison.rivals[Reflex.name]
        tests = decision.tests_of(rival.stages or ((),))
        sentences.append(f"The best reflex rule ({tests}) {_does(rival.own)}. {reflex}")
    if evaluation.design != "set_aside":
        sentences += claims.stated(fitted, evaluation, found.healthy)
    elif fitted.certificate is not None:
        sentences.append(certified(fitted.certificate, found.healthy))
    columns = found.site.shift.columns if found.site else []
    if shifted := [row.column for row in columns if row.shifted]:
        sentences.append(f"These columns differ from the development data: {listed(shifted)}.")
    decided = Decision(conclusion, remarks, 100 * margin)
    return Verdict(decided, sentences, skill, panel.as_good if panel else None)


def _remarks(
    fitted: Subject, evaluation: Evaluation, found: Findings, skill: bool
) -> Iterator[str]:
    """What a reader should know beside the decision, though it does not change it."""
    yield from decision.weak_subgroups(found, *_overall(fitted, evaluation, found))
    missed = [row for row in found.classes if row.sensitivity and not row.sensitivity.value]
    if skill and missed:
        yield f"The policy found no case of {listed([str(row.label) for row in missed])}."
    for column, record in found.compared.items():
        if isinstance(record, ScoreFigures):
            yield _against_a_score(column, record)
        else:
            yield _against_a_record(column, record)


def _overall(
    fitted: Subject, evaluation: Evaluation, found: Findings
) -> tuple[Estimate | None, Estimate | None]:
    """The sensitivity and specificity for all cases, as a subgroup has them."""
    if not found.healthy_is_known:
        return None, None
    sample, policy = evaluation.sample, evaluation.run.policy
    well = sample.truth == fitted.goal.task.labels.index(found.healthy)
    right = (policy.diagnosis == sample.truth) & ~policy.referred
    return sample.share_among(right, ~well), sample.share_among(right, well)


def _does(strategy: StrategyFigures) -> str:
    each = strategy.per_1000
    text = f"spends {rounded(each.spend.value)} on {counted(each.tests.value, 'test')}"
    if each.rounds and each.wait:
        text += f" in {counted(each.rounds.value, 'round')}"
        text += f", waits {counted(each.wait.value / 60, 'hour')}" * bool(each.wait.value)
    if each.referrals.value:
        text += f", refers {counted(each.referrals.value)}"
    if each.misses is None:
        return f"{text} and misdiagnoses {counted(each.errors.value)}"
    return f"{text} and misses {counted(each.misses.value, 'ill patient')}"


def _about_the_strategies(
    found: Findings, panel: decision.Contest | None, skill: bool, is_rule: bool
) -> Iterator[str]:
    rivals = found.comparison.rivals
    by_class = "" if found.healthy_is_known else f" ({_errors_by_class(found)})"
    subject = "rule table" if is_rule else "policy"
    yield f"For every 1,000 cases, the {subject} {_does(found.comparison.policy)}{by_class}."
    if found.comparison.policy.referred.value and not found.terms:
        yield (
            "Misses and wrong diagnoses include referred cases, by the diagnosis that they would "
            "have got. The real numbers are lower."
        )
    everything, doctors = rivals.get(AllTests.name), rivals.get(RecordedPractice.name)
    if doctors and not (everything and _spend_alike(everything.own, doctors.own)):
        spend, tests = doctors.own.per_1000.spend.value, doctors.own.per_1000.tests.value
        yield f"The doctors spent {rounded(spend)} on {counted(tests, 'test')}."
    if everything is None and not is_rule:
        yield (
            "The policy is not compared with ordering all tests or with a fixed panel, because "
            "too few of these patients had those tests."
        )
    if everything and skill:
        leads = everything.difference.per_1000
        kind, lead = ("missed", leads.misses) if leads.misses else ("wrong", leads.errors)
        yield (
            f"Ordering all tests {_does(everything.own)}. The policy {errs(lead, 'that', kind)}"
            f"{_if_unclear(lead)}."
        )
    if skill and IntakeOnly.name in rivals:
        intake = rivals[IntakeOnly.name].own.per_1000
        harms = [f"miss {counted(intake.misses.value, 'ill patient')}"] if intake.misses else []
        if intake.referrals.value and not found.terms:
            harms = []  # those count a referred case by the diagnosis that it would have got
        if intake.referrals.value:
            harms.append(f"refer {counted(intake.referrals.value)}")
        else:
            harms.append(f"misdiagnose {counted(intake.errors.value)} in all")
        yield f"With no paid tests, the model would {' and '.join(harms)}."
    if panel is not None:
        if panel.as_good:
            rank = "A fixed panel is as good as this policy"
            rank += ", and here better" if panel.lead.low > 0 else ""
        elif panel.beaten and skill:
            rank = "The policy is better than the best fixed panel"
        else:
            rank = "These cases cannot tell whether the policy or the best fixed panel is better"
        yield f"{rank}. That panel {_does(rivals[FixedPanel.name].own)}. {panel}"


def _spend_alike(one: StrategyFigures, other: StrategyFigures) -> bool:
    return math.isclose(one.mean_cost.value, other.mean_cost.value)


def _if_unclear(lead: Estimate) -> str:
    return ", which is no clear difference" if lead.low <= 0 <= lead.high else ""


def _errors_by_class(found: Findings) -> str:
    """Of many classes, those with the most."""
    errors = zip(found.classes, found.comparison.policy.errors_by_class, strict=True)
    most = sorted(errors, key=lambda pair: -pair[1].value)[:_MAX_CLASSES_QUOTED]
    return ", ".join(f"{n.value:,.0f} of class {str(row.label)!r}" for row, n in most)


def _against_a_record(column: str, record: RecordedFigures) -> str:
    lead = record.difference.per_1000.errors
    return (
        f"On the {counted(record.cases)} with a diagnosis in {column!r}, the policy "
        f"{errs(lead, 'that column')}{_if_unclear(lead)}."
    )


def _against_a_score(column: str, score: ScoreFigures) -> str:
    lead, side = score.difference["specificity"], "more" if score.higher_is_ill else "less"
    return (
        f"On the {counted(score.cases)} with a score in {column!r}, taking {score.cut:g} or {side} "
        f"as ill rules out {score.specificity.value:.1%} of healthy patients, and wrongly "
        f"{1 - score.sensitivity.value:.1%} of ill ones. The policy rules out "
        f"{score.policy['specificity'].value:.1%} and {1 - score.policy['sensitivity'].value:.1%}. "
        f"That is {more_or('fewer', 100 * lead.value)} in every 100 healthy patients "
        f"({range_of('fewer', lead.times(100))})."
    )
