"""What cases show of a rule table, which has no figures from development to be compared with."""

from workup.errors import counted
from workup.evaluation import claims
from workup.evaluation.findings import Conclusion, Findings
from workup.evaluation.phrases import certified
from workup.evaluation.runs import Evaluation
from workup.evaluation.site_decision import by_class
from workup.policy.rule_table.model import RuleModel

_UNSEEN = (
    "That is true only if none of these cases helped to write, edit or choose the rule, and if no "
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
            f"The rule was made from these cases, so they cannot test it. {figures}",
            "Validate it on new cases.",
        )
    if certificate := rule.certificate:
        stated = certified(certificate, found.healthy)
        if n := certificate.n_unrecorded:
            stated += f" Those counts assume the worst for {counted(n)} with a missing result."
        return Conclusion(
            "holds",
            f"{stated} {_UNSEEN}",
            "It can be used on cases like these. Certify it again after any edit.",
        )
    refusal = f"It is not certified. {rule.refusal} " if rule.refusal else ""
    terms = claims.of_the_policy(rule, evaluation)
    if broken := [term for term, here in terms if claims.holds(term, here) is False]:
        names = " and of ".join(claims.named(term, found.healthy) for term in broken)
        reason = f"It clearly fails your requirement of {names}. {figures}"
        return Conclusion("fails", reason, "Change the rule, and certify it on other cases.")
    if not skill:
        reason = f"It is not clearly better than guessing. {refusal}{figures}"
        return Conclusion("unusable", reason, "Check its steps, or validate it on more cases.")
    if refusal:
        return Conclusion(
            "undecided", refusal + figures, "Certify it on a larger set of new cases."
        )
    return Conclusion(
        "undecided",
        "You did not say how good this rule must be, so workup cannot say whether it is good "
        "enough. " + figures,
        "Judge these figures yourself, or validate again with a requirement, such as the least "
        "share of a disease that the rule must find (--min-sensitivity).",
    )
