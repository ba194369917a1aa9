"""A study's one decision, from its goal, its budget and what a lower error is worth.

The budget is a limit and the goal is a requirement. Where the goal asks for nothing that the budget
can buy, a study goes on only if it is still a pilot, or if more specimens are worth their price.
"""

from dataclasses import dataclass
from typing import Any, Literal

from workup._utils.numerals import money
from workup.errors import counted
from workup.study.sampling.advice import Recommendation, either, mix
from workup.study.sampling.advising import StudyState
from workup.study.sampling.sizing import GoalStatus, SampleSize, Sizing, Target

_STOPS = {  # the headline and the next step
    None: ("Stop.", "Test the classifier on new cases."),
    "met": ("Stop: the goal is met.", "Test the classifier on new cases."),
    "over_budget": (
        "Stop: the budget is too small for the goal.",
        "Raise the budget, or lower the goal or the chance. To spend this budget anyway, ask again "
        "without a goal.",
    ),
    "out_of_reach": (
        "Stop: the goal is out of reach.",
        "Lower the goal, or measure something that separates the classes better.",
    ),
    "unknown": (
        "Stop, although it is not known whether the goal can be reached.",
        "Report the pilot as inconclusive.",
    ),
}


@dataclass(frozen=True)
class StudyDecision:
    """Whether to collect more specimens, and which."""

    action: Literal["collect_batch", "collect_next", "stop"]
    goal: GoalStatus | None  # None without a goal
    headline: str
    reason: str
    next_step: str
    size: SampleSize | None  # what the goal needs, which is the batch of "collect_batch"
    advice: Recommendation | None  # of the sampling rule; None where the goal decides alone


def decide(
    state: StudyState[Any],
    target: Target | None,
    rule: str | None,
    budget: float | None,
    error_worth: float | None,
) -> StudyDecision:
    advice = state.recommend(rule, budget, error_worth)
    if target is None:
        return _following(advice, None, [])
    sizing = target.within(budget)
    status, size, why = sizing.status, sizing.size, [f"The goal is {target}.", sizing.summary]
    is_priced = error_worth is not None
    if status == "within_budget":
        if is_priced and advice.stop:
            why.append("They cost more than the lower error is worth, but the goal needs them.")
        count, cost = counted(size.specimens or 0, "more specimen"), money(size.cost or 0)
        headline = f"Collect {count}, at a cost of {cost}."
        why.insert(0, f"Take {mix(size.counts or {})}.")
        step = "Record them with `workup study add`, then ask again to check that the goal is met."
        return StudyDecision("collect_batch", status, headline, " ".join(why), step, size, None)
    if status == "unknown":
        return _following(advice, sizing, why)
    if is_priced and not advice.stop:
        why.append("Even so, more specimens should lower the error enough to repay their price.")
        return _following(advice, sizing, why)
    if is_priced:
        why.append(advice.reason)
    headline, step = _STOPS[status]
    return StudyDecision("stop", status, headline, " ".join(why), step, size, None)


def _following(advice: Recommendation, sizing: Sizing | None, why: list[str]) -> StudyDecision:
    status, size = (sizing.status, sizing.size) if sizing else (None, None)
    reason = " ".join([*why, advice.reason])
    if advice.stop:
        headline, step = _STOPS[status]
        return StudyDecision("stop", status, headline, reason, step, size, advice)
    if advice.at_random:
        headline, flag = "Collect at random: whoever comes next.", " --random"
    else:
        headline, flag = f"Collect {either(advice.tied or [advice.label])} next.", ""
    step = f"Record the specimen with `workup study add{flag}`, then ask again."
    return StudyDecision("collect_next", status, headline, reason, step, size, advice)
