"""Figures as the verdict and the decision quote them."""

from workup.data.arguments import Label
from workup.evaluation.metrics import Estimate
from workup.policy.certificate import Certificate
from workup.policy.rule_table.model import RuleCertificate
from workup.problem.terms import Kind, percent, wording

_MAX_CASES_TO_ASK = 1e6


def rounded(value: float) -> str:
    return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.0f}"


def more_or(less: str, amount: float) -> str:
    """A difference without its sign. `less` is the word for one below zero."""
    amount = round(amount, 9)  # or rounding error would read as a difference
    return f"{rounded(abs(amount))} {less if amount < 0 else 'more'}" if amount else "no more"


def range_of(less: str, lead: Estimate) -> str:
    """The interval of a difference. Its ends need those words only if they differ in sign."""
    if lead.low * lead.high > 0:
        near, far = sorted([lead.low, lead.high], key=abs)
        return f"95% interval: {rounded(abs(near))} to {rounded(abs(far))}"
    low, high = (more_or(less, end) if end else "0" for end in (lead.low, lead.high))
    return f"95% interval: {low} to {high}"


def less_than(other: str, lead: Estimate) -> str:
    """To follow "costs" or "spends". `lead` is a cost less the other's, for 1,000 cases."""
    return f"{more_or('less', lead.value)} per 1,000 cases than {other} ({range_of('less', lead)})"


def errs(lead: Estimate, other: str, kind: str = "wrong") -> str:
    """To follow "the policy". Likewise, for the number of wrong or missed diagnoses."""
    amount = more_or("fewer", lead.value)
    errors = f"{kind} {'diagnosis' if amount.startswith('1 ') else 'diagnoses'}"
    return f"makes {amount} {errors} per 1,000 cases than {other} ({range_of('fewer', lead)})"


def requirement(kind: Kind, label: Label | None, limit: float, healthy: Label | None) -> str:
    if kind == "sensitivity" and label == healthy:
        return f"specificity of at least {percent(limit)}"
    return wording(kind, label, limit)


def certified(certificate: Certificate | RuleCertificate, healthy: Label | None) -> str:
    claims = "; ".join(
        f"{requirement(claim.kind, claim.label, claim.limit, healthy)} ({claim.observed})"
        for claim in certificate.claims
    )
    return f"Certified at {percent(certificate.confidence)} confidence: {claims}."


def with_interval(share: Estimate) -> str:
    return f"{share.value:.1%} ({share.low:.1%} to {share.high:.1%})"


def roughly(n_cases: float) -> str:
    return f"{float(f'{n_cases:.2g}'):,.0f}" if n_cases < _MAX_CASES_TO_ASK else "a million or more"
