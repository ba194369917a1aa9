"""The plain conclusions. One claims a difference only where its interval leaves out zero."""

from typing import Any

from workup.errors import listed
from workup.evaluation.metrics import Estimate
from workup.fitting.budgets import budget_of
from workup.policy.certificate import Certificate, wording
from workup.policy.fitted import FittedPolicy
from workup.problem.labels import Labels

# Skill must clear this many times the interval: about a one-sided test at 0.5%.
_SKILL_MARGIN = 1.3
_MEASURES = {"total": "spend + errors", "loss": "the price of errors", "errors": "wrong diagnoses"}


def conclude(fitted: FittedPolicy, found: dict[str, Any]) -> dict[str, Any]:
    """`verdict` in sentences, and the `skill` and `panel_as_good` that they rest on."""
    policy, rivals = found["policy"], found["rivals"]
    balanced, n_classes = policy["balanced_accuracy"], sum(r["cases"] > 0 for r in found["classes"])
    skill = balanced.value - _SKILL_MARGIN * (balanced.value - balanced.low) > 1 / n_classes
    sentences, as_good = [], None
    if n_classes == 1:
        sentences.append("All these cases have one class, so they cannot show skill.")
    elif not skill:
        sentences.append(
            "These cases show no skill: the policy does not tell the classes apart clearly better "
            f"than chance. Its hit rate, averaged over the classes, is {balanced.value:.1%}; "
            f"guessing gives {1 / n_classes:.1%}."
        )
    sentences.append(f"Per 1,000 cases the policy {_does(policy)}.")
    if skill:
        sentences.append(_against(rivals["all_tests"], "Ordering all tests"))
    if skill and "recorded_practice" in rivals:
        recorded, intake = (
            rivals[name]["per_1000"] for name in ("recorded_practice", "intake_only")
        )
        sentences.append(
            f"Recorded practice spends {_amount(recorded['spend'].value)} on "
            f"{recorded['tests'].value:,.0f} tests. With no tests, {intake['misses'].value:,.0f} "
            f"are missed and {intake['errors'].value:,.0f} in all are misdiagnosed."
        )
    if "fixed_panel" in rivals:
        as_good, sentence = _about_the_panel(fitted, rivals["fixed_panel"], skill)
        sentences.append(sentence)
    if fitted.certificate is not None:
        sentences += _about_the_certificate(fitted.certificate, fitted.goal.task.labels, found)
    if shifted := [
        row["column"] for row in found.get("shift", {}).get("columns", ()) if row["shifted"]
    ]:
        sentences.append(f"These columns have shifted since training: {listed(shifted)}.")
    return {"verdict": sentences, "skill": skill, "panel_as_good": as_good}


def _does(strategy: dict[str, Any]) -> str:
    each = {name: estimate.value for name, estimate in strategy["per_1000"].items()}
    text = f"spends {_amount(each['spend'])} on {each['tests']:,.0f} tests"
    if each["referrals"]:
        text += f", refers {each['referrals']:,.0f} cases"
    return f"{text} and misses {each['misses']:,.0f} with disease"


def _against(rival: dict[str, Any], name: str) -> str:
    misses = rival["difference"]["per_1000"]["misses"]
    if misses.low <= 0 <= misses.high:
        return f"{name} {_does(rival)}: no clear difference in misses ({_range(misses)})."
    side = "more" if misses.low > 0 else "fewer"
    return f"{name} {_does(rival)}: the policy misses {side} ({_range(misses)})."


def _about_the_panel(fitted: FittedPolicy, panel: dict[str, Any], skill: bool) -> tuple[bool, str]:
    goal, differences = fitted.goal, panel["difference"]["per_1000"]
    priced = "total" if budget_of(goal).trades_spend_for_errors else "loss"
    measure = priced if goal.losses.priced else "errors"
    lead = differences[measure]
    detail = f"{_MEASURES[measure]} per 1,000 cases, policy less panel: {_range(lead)}"
    if fitted.certificate is not None and differences["misses"].high < 0:
        return False, f"The best fixed panel {_does(panel)}: clearly more misses than the policy."
    if lead.high < 0 and skill:
        return False, f"The policy beats the best fixed panel ({detail}), which {_does(panel)}."
    rank = "as good as this policy, and here better" if lead.low > 0 else "as good as this policy"
    doubt = "" if lead.low > 0 else ", as far as these cases can tell"
    return True, f"A fixed panel is {rank}{doubt} ({detail}). It {_does(panel)}."


def _about_the_certificate(
    certificate: Certificate, labels: Labels, found: dict[str, Any]
) -> list[str]:
    if found["method"]["design"] != "new_cases":
        return [str(certificate)]
    sentences, policy = [], found["policy"]
    for claim in certificate.claims:
        right = policy["accuracy_diagnosed"]
        if claim.kind == "sensitivity":
            here = found["classes"][labels.index(claim.label)]["sensitivity"]
        elif claim.kind == "referral":
            here = policy["referred"]
        else:
            here = right and Estimate(1 - right.value, 1 - right.high, 1 - right.low)
        what = f"The certificate's claim of {wording(claim.kind, claim.label, claim.limit)}"
        if here is None:
            sentences.append(f"{what} cannot be checked on these cases.")
            continue
        state = "is neither confirmed nor refuted here"
        if not here.low <= claim.limit <= here.high:
            holds = (here.low > claim.limit) == (claim.kind == "sensitivity")
            state = "holds here" if holds else "does not hold here"
        sentences.append(f"{what} {state}: {here.value:.1%} ({here.low:.1%} to {here.high:.1%}).")
    return sentences


def _amount(value: float) -> str:
    return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.0f}"


def _range(difference: Estimate) -> str:
    value, low, high = (
        ("+" if end > 0 else "") + _amount(end + 0.0)
        for end in (difference.value, difference.low, difference.high)
    )
    return f"{value}, 95% interval {low} to {high}"
