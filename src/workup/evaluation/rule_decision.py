"""What cases show of a rule table, which has no figures from development to be compared with."""

from workup.evaluation import claims
from workup.evaluation.findings import Conclusion, Findings
from workup.evaluation.runs import Evaluation
from workup.evaluation.site_decision import by_class
from workup.policy.rule_table.model import RuleModel
from workup.problem.terms import percent

_UNSEEN = (
    "That holds only if none of these cases helped to write, edit or choose the rule, and if no "
    "other version of it was tried on them."
)


def tells_classes_apart(evaluation: Evaluation, found: Findings) -> bool:
    """Whether some diagnosis is clearly commoner in its own class. The rest may all be referred."""
    sample, done = evaluation.sample, evaluation.run.policy
    for k, row in enumerate(found.classes):
        others = sample.share_among(done.diagnosis == k, sample.truth != k)
        if row.sensitivity and others and row.sensitivity.low > others.high:
            return True
    return False


def about_a_rule(
    rule: RuleModel, evaluation: Evaluation, found: Findings, skill: bool
) -> Conclusion:
    figures = " ".join(by_class(found))
    if rule.has_seen_the_cases:
        return Conclusion(
            "undecided",
            f"The rule was derived from these cases, so they can certify nothing. {figures}",
            "Validate it on new ones.",
        )
    if certificate := rule.certificate:
        stated = "; ".join(map(str, certificate.claims))
        if n := certificate.n_unrecorded:
            stated += f". Those counts take {n:,} cases with an unrecorded result at their worst"
        return Conclusion(
            "holds",
            f"Certified at {percent(certificate.confidence)} confidence: {stated}. {_UNSEEN}",
            "It can be used on cases like these. Certify it again after any edit.",
        )
    refusal = f"It is not certified. {rule.refusal} " if rule.refusal else ""
    terms = claims.of_the_policy(rule, evaluation)
    if broken := [str(term) for term, here in terms if claims.holds(term, here) is False]:
        reason = f"These cases contradict the term of {' and of '.join(broken)}. {figures}"
        return Conclusion("fails", reason, "Change the rule, and certify it on other cases.")
    if not skill:
        reason = f"It is not shown to tell the classes apart better than chance. {refusal}{figures}"
        return Conclusion("unusable", reason, "Check its steps, or validate it on more cases.")
    if refusal:
        return Conclusion(
            "undecided", refusal + figures, "Certify it on a larger set of new cases."
        )
    return Conclusion(
        "undecided",
        "A rule table holds no earlier figures to compare with, and no terms were given. "
        + figures,
        "Judge these figures yourself. For a decision and a certificate, give terms such as a "
        "least sensitivity.",
    )
