"""Figures and sentences that the report and the terminal share."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `workup next` must not wait for these
    from workup.evaluation.metrics import Estimate
    from workup.evaluation.outer import Evaluation, Rival


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def interval(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.1f} to {percent(estimate.high)}"


def points(gain: Estimate) -> str:
    return f"{100 * gain.value:+.1f} points ({100 * gain.low:+.1f} to {100 * gain.high:+.1f})"


def method(evaluation: Evaluation) -> str:
    """Where the figures come from."""
    apart = ", keeping each patient's cases together" if evaluation.by_patient else ""
    held = len(evaluation.sample.truth)
    if evaluation.n_folds == 1:
        return f"{held:,} of the {evaluation.n_cases:,} cases, held out from a second fit{apart}"
    return f"{held:,} cases, each held out in one of {evaluation.n_folds} refits{apart}"


def comparison(rival: Rival, name: str) -> str:
    """Claims a difference in accuracy only where its paired interval leaves out zero."""
    gain = rival.policy_gain
    if gain.low > 0:
        return f"The policy is more accurate than {name}: {points(gain)}."
    if gain.high < 0:
        return f"The policy is less accurate than {name}: {points(gain)}."
    return f"These cases show no clear difference in accuracy from {name}: {points(gain)}."


def referrals(evaluation: Evaluation) -> str:
    """How referred cases count."""
    policy = evaluation.policy
    if not evaluation.outcomes.referred.any():
        return "The policy referred no case."
    text = (
        f"{percent(policy.referred)} of cases are referred. Accuracy counts each of them by the "
        "diagnosis it would have got, right or wrong"
    )
    if (rest := policy.accuracy_diagnosed) is None:
        return f"{text}."
    return f"{text}; among the other cases it is {percent(rest.value)} ({interval(rest)})."


def money(amount: float) -> str:
    return f"{amount:.2g}" if 0 < amount < 0.1 else f"{amount:,.2f}"


def probability(chance: float) -> str:
    """Never rounded to certainty."""
    if chance < 0.001:
        return "under 0.1%"
    return "over 99.9%" if chance > 0.999 else percent(chance)
