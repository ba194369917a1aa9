"""The plain conclusions. One claims a difference only where its interval leaves out zero."""

from collections.abc import Iterator
from dataclasses import replace

from workup.errors import listed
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
from workup.evaluation.phrases import difference, rounded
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
            conclusion = decision.about_unmet_terms(fitted, evaluation) or conclusion
    intake = contests.get(IntakeOnly.name)
    no_test_helps = not skill or bool(intake and intake.as_good)
    unanswered = assumption.cannot_answer(found, no_test_helps)
    if unanswered and not (is_rule and found.certificate):  # which rests on no estimate
        fault = f" As far as they go, it fails. {conclusion.reason}" * (
            conclusion.outcome == "fails"
        )
        conclusion = replace(unanswered, reason=unanswered.reason + fault)
    if conclusion.outcome != "fails":
        conclusion = decision.about_giveaways(found) or conclusion
    remarks = list(_remarks(fitted, evaluation, found, skill))
    if remarks and conclusion.outcome in ("policy", "holds"):
        conclusion = replace(conclusion, next_step=f"Weigh the above first. {conclusion.next_step}")

    remarks += assumption.notes(found, conclusion)

    sentences, panel = [], None if unanswered else contests.get(FixedPanel.name)
    if found.gaps.too_few:
        sentences.append("Too few results are on record for the figures below to be trusted.")
    if n_classes == 1:
        sentences.append("All these cases have one class, so they cannot show skill.")
    elif not skill:
        sentences.append(
            "These cases show no skill: the policy does not tell the classes apart clearly better "
            f"than chance. Its hit rate, averaged over the classes, is {balanced.value:.1%}; "
            f"guessing gives {1 / n_classes:.1%}."
        )
    sentences += _about_the_strategies(found, panel, skill, is_rule)
    if not unanswered and (reflex := contests.get(Reflex.name)):
        rival = found.comparison.rivals[Reflex.name]
        tests = decision.tests_of(rival.stages or ((),))
        sentences.append(f"The best reflex rule ({tests}) {_does(rival.own)} ({reflex}).")
    if evaluation.design != "set_aside":
        sentences += claims.stated(fitted, evaluation)
    elif fitted.certificate is not None:
        sentences.append(str(fitted.certificate))
    columns = found.site.shift.columns if found.site else []
    if shifted := [row.column for row in columns if row.shifted]:
        sentences.append(f"These columns have shifted since training: {listed(shifted)}.")
    decided = Decision(conclusion, remarks, 100 * margin)
    return Verdict(decided, sentences, skill, panel.as_good if panel else None)


def _remarks(
    fitted: Subject, evaluation: Evaluation, found: Findings, skill: bool
) -> Iterator[str]:
    """What a reader should know beside the decision, though it does not change it."""
    yield from decision.weak_subgroups(found, *_overall(fitted, evaluation, found))
    missed = [row for row in found.classes if row.sensitivity and not row.sensitivity.value]
    if skill and missed:
        yield f"It found no case of {listed([str(row.label) for row in missed])}."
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
    text = f"spends {rounded(each.spend.value)} on {each.tests.value:,.0f} tests"
    if each.rounds and each.wait:
        text += f" in {each.rounds.value:,.0f} rounds"
        text += f", waits {each.wait.value / 60:,.0f} hours" * bool(each.wait.value)
    if each.referrals.value:
        text += f", refers {each.referrals.value:,.0f} cases"
    if each.misses is None:
        return f"{text} and misdiagnoses {each.errors.value:,.0f}"
    return f"{text} and misses {each.misses.value:,.0f} with disease"


def _about_the_strategies(
    found: Findings, panel: decision.Contest | None, skill: bool, is_rule: bool
) -> Iterator[str]:
    rivals = found.comparison.rivals
    by_class = "" if found.healthy_is_known else f" ({_errors_by_class(found)})"
    yield f"Per 1,000 cases the policy {_does(found.comparison.policy)}{by_class}."
    if is_rule:
        recorded = rivals[RecordedPractice.name].own.per_1000
        yield (
            f"Recorded practice spends {rounded(recorded.spend.value)} on "
            f"{recorded.tests.value:,.0f} tests."
        )
    elif (everything := rivals.get(AllTests.name)) is None:
        yield "It is not compared with all tests or a fixed panel, whose tests were not done."
    elif skill:
        leads = everything.difference.per_1000
        harm, lead = ("misses", leads.misses) if leads.misses else ("errors", leads.errors)
        side = f"the policy has {'more' if lead.low > 0 else 'fewer'}"
        side = "no clear difference in" if lead.low <= 0 <= lead.high else side
        yield f"Ordering all tests {_does(everything.own)}: {side} {harm} ({difference(lead)})."
    if skill and IntakeOnly.name in rivals:
        recorded, intake = (
            rivals[kind.name].own.per_1000 for kind in (RecordedPractice, IntakeOnly)
        )
        missed = f"{intake.misses.value:,.0f} are missed and " if intake.misses else ""
        rest = f"{intake.errors.value:,.0f} in all are misdiagnosed"
        if found.terms and intake.referrals.value:
            rest = f"{intake.referrals.value:,.0f} are referred"
        yield (
            f"Recorded practice spends {rounded(recorded.spend.value)} on "
            f"{recorded.tests.value:,.0f} tests. With no tests, {missed}{rest}."
        )
    if panel is not None:
        if panel.as_good:
            rank = "A fixed panel is as good as this policy"
            rank += ", and here better" if panel.lead.low > 0 else ""
        elif panel.beaten and skill:
            rank = "The policy beats the best fixed panel"
        else:
            rank = "These cases cannot tell the policy from the best fixed panel"
        yield f"{rank} ({panel}). That panel {_does(rivals[FixedPanel.name].own)}."


def _errors_by_class(found: Findings) -> str:
    """Of many classes, those with the most."""
    errors = zip(found.classes, found.comparison.policy.errors_by_class, strict=True)
    most = sorted(errors, key=lambda pair: -pair[1].value)[:_MAX_CLASSES_QUOTED]
    return ", ".join(f"{n.value:,.0f} of class {str(row.label)!r}" for row, n in most)


def _against_a_record(column: str, record: RecordedFigures) -> str:
    lead = record.difference.per_1000.errors
    side = "more errors than" if lead.low > 0 else "fewer errors than"
    side = "no clear difference in errors from" if lead.low <= 0 <= lead.high else side
    rates = ""
    if record.sensitivity and record.specificity:
        rates = (
            f" Its sensitivity is {record.sensitivity.value:.1%}, and its specificity "
            f"{record.specificity.value:.1%}."
        )
    return (
        f"On the {record.cases:,} cases that have it, the policy makes {side} {column!r}, which "
        f"is {record.accuracy.value:.1%} accurate (per 1,000 cases: {difference(lead)}).{rates}"
    )


def _against_a_score(column: str, score: ScoreFigures) -> str:
    lead, side = score.difference["specificity"], "more" if score.higher_is_ill else "less"
    return (
        f"On the {score.cases:,} cases that have it, {column!r} has an area under the ROC curve of "
        f"{score.auc.value:.2f}. Taking {score.cut:g} or {side} as ill, it rules out "
        f"{score.specificity.value:.1%} of the well and {1 - score.sensitivity.value:.1%} of the "
        f"ill. The policy rules out {score.policy['specificity'].value:.1%} of the well and "
        f"{1 - score.policy['sensitivity'].value:.1%} of the ill. For the well, that is "
        f"{100 * lead.value:+.1f} points (95% interval {100 * lead.low:+.1f} to "
        f"{100 * lead.high:+.1f})."
    )
