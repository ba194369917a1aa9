"""The one decision of a report: its outcome, the reason, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mode
from typing import Any, Literal, NamedTuple

import numpy as np

from workup.errors import listed
from workup.evaluation import claims
from workup.evaluation.metrics import Z_95, Estimate
from workup.evaluation.phrases import difference, roughly
from workup.evaluation.strategies import Evaluation
from workup.fitting.budgets import budget_of
from workup.policy.certificate import wording
from workup.policy.fitted import FittedPolicy

SITE_TOLERANCE = 0.05  # of accuracy, below the figure at home
_SUBGROUP_GAP = 0.05
_POWER = (1 + 0.84 / Z_95) ** 2  # times the cases at which an interval would just clear its mark
_MEASURES = {"total": "spend + errors", "loss": "the price of errors", "errors": "wrong diagnoses"}
_RIVALS = {"intake_only": "diagnosing at intake", "fixed_panel": "the best fixed panel"}


class Conclusion(NamedTuple):
    outcome: Literal["unusable", "policy", "simpler", "holds", "fails", "undecided"]
    reason: str
    next_step: str


@dataclass(frozen=True)
class Contest:
    """The policy against one simpler rival, in what the policy aims at."""

    rival: str
    lead: Estimate  # the policy's figure less the rival's, for 1,000 cases
    measure: str
    margin: float  # in the same unit
    meets_terms: bool | None  # of a certificate: False if clearly not, None if unclear

    @property
    def as_good(self) -> bool:
        return bool(self.meets_terms) and self.lead.low > -self.margin

    @property
    def beaten(self) -> bool:
        return not self.as_good and (self.meets_terms is False or self.lead.high < 0)

    def __str__(self) -> str:
        if self.meets_terms is False:
            return f"{_RIVALS[self.rival]} clearly fails the certificate's terms"
        what = f"{self.measure} per 1,000 cases, policy less {_RIVALS[self.rival]}"
        return f"{what}: {difference(self.lead)}"


def contests(
    fitted: FittedPolicy, evaluation: Evaluation, found: dict[str, Any], margin: float
) -> dict[str, Contest]:
    """By rival, the simplest first. `margin` is a share of the cases, each a wrong diagnosis."""
    goal = fitted.goal
    priced = "total" if budget_of(goal).trades_spend_for_errors else "loss"
    measure = priced if goal.losses.priced else "errors"
    waits = goal.rounds is not None and goal.rounds.wait_cost > 0

    def meets_terms(rival: str) -> bool | None:
        outcomes, met = evaluation.run.rivals[rival], True
        for claim in fitted.certificate.claims if fitted.certificate else ():
            here = claims.observed(claim, evaluation.sample, outcomes, goal.task.labels)
            if claims.holds(claim, here) is False:
                return False
            met &= here is not None and claims.meets(claim, here.value)
        return met or None

    return {
        rival: Contest(
            rival,
            found["rivals"][rival]["difference"]["per_1000"][measure],
            _MEASURES[measure] + " + waiting" * (measure == "total" and waits),
            1000 * margin * goal.losses.scale,
            meets_terms(rival),
        )
        for rival in _RIVALS
        if rival in found["rivals"]
    }


def about_a_fit(evaluation: Evaluation, contests: dict[str, Contest], skill: bool) -> Conclusion:
    if not skill:
        return Conclusion(
            "unusable",
            "The policy shows no skill: it is not clearly better than chance.",
            "Allow more spend or put a higher price on errors; failing that, find better tests.",
        )
    if "fixed_panel" not in contests:
        return Conclusion(
            "undecided",
            "The policy has skill, but it was not compared with simpler rivals.",
            "Fit again with --report or --json, which runs them.",
        )
    for contest in contests.values():
        if contest.as_good:
            tests = _usual_panel(evaluation) if contest.rival == "fixed_panel" else ()
            which = f"{_RIVALS[contest.rival].capitalize()} ({listed(tests, 30) or 'no tests'})"
            rank = "is better" if contest.lead.low > 0 else "is as good, to within the margin"
            return Conclusion(
                "simpler",
                f"{which} {rank} ({contest}).",
                "Use that for every case, once it is validated on new cases.",
            )
    if not (open_ := [contest for contest in contests.values() if not contest.beaten]):
        return Conclusion(
            "policy",
            f"The policy is clearly better than the simpler rivals ({contests['fixed_panel']}).",
            "Validate it on new cases, from the site that will use it.",
        )
    needed = max(_to_settle(evaluation, c.lead, 0, -c.margin) for c in open_)
    return Conclusion(
        "undecided",
        f"These cases cannot tell whether the policy is better than {_RIVALS[open_[-1].rival]} "
        f"({open_[-1]}). About {roughly(needed)} cases would settle it.",
        "Collect more cases. Until then, the simpler one is the safer choice.",
    )


def about_a_site(fitted: FittedPolicy, evaluation: Evaluation, found: dict[str, Any]) -> Conclusion:
    accuracy, home = found["policy"]["accuracy"], found["at_home"]
    if any(warning["kind"] == "training_cases" for warning in found["warnings"]):
        return Conclusion(
            "undecided", "The model was fitted on these cases.", "Validate it on new ones."
        )
    faults = list(_faults(fitted, evaluation))
    here = f"It is {accuracy.value:.1%} accurate here ({accuracy.low:.1%} to {accuracy.high:.1%})"
    floor = home["accuracy"] - SITE_TOLERANCE if home else None
    if home:
        here += f", against {home['accuracy']:.1%} on its {home['source']} at home"
    if floor is not None and accuracy.high < floor:
        faults.append(f"{here}: clearly more than 5 points lower.")
    if faults:
        return Conclusion(
            "fails", " ".join(faults), "Do not use it here. Fit one on this site's cases."
        )
    if not np.ptp(evaluation.sample.truth):
        return Conclusion(
            "undecided", "All these cases have one class.", "Add cases of the other classes."
        )
    use = "It can be used on cases like these. Check it again from time to time."
    if floor is None:
        reason = f"{here}. The model has no figure at home to compare that with"
        if _beats_one_diagnosis(fitted, evaluation).high < 0:
            return Conclusion(
                "holds", f"{reason}, but it clearly beats giving everyone one diagnosis.", use
            )
        reason += ", and it does not clearly beat giving everyone one diagnosis."
        return Conclusion("undecided", reason, "Validate it on more cases.")
    if accuracy.low >= floor:
        return Conclusion("holds", f"{here}: shown to be within 5 points, or better.", use)
    needed = roughly(_to_settle(evaluation, accuracy, floor, floor))
    reason = f"{here}: it may be more than 5 points lower. About {needed} cases would settle it."
    return Conclusion("undecided", reason, "Validate it on more cases.")


def weak_subgroups(found: dict[str, Any], overall: dict[str, Estimate | None]) -> Iterator[str]:
    """A sentence for each subgroup whose whole interval is well below the figure for all cases."""
    for row in found.get("subgroups", ()):
        for measure, everyone in overall.items():
            own = row[measure]
            if own and everyone and own.high < everyone.value - _SUBGROUP_GAP:
                yield (
                    f"It does clearly worse where {row['column']} is {row['level']}: {measure} "
                    f"{own.value:.1%} ({own.low:.1%} to {own.high:.1%}), against "
                    f"{everyone.value:.1%} for all cases."
                )
                break


def _faults(fitted: FittedPolicy, evaluation: Evaluation) -> Iterator[str]:
    sample, policy, labels = evaluation.sample, evaluation.run.policy, fitted.goal.task.labels
    if np.ptp(sample.truth) and _beats_one_diagnosis(fitted, evaluation).value >= -1e-12:
        label = _best_for_everyone(fitted, evaluation)
        at = " at these prices for errors" if fitted.goal.losses.priced else ""
        yield (
            f"It is no better{at} than calling everyone {str(labels.plain[label])!r}: it is "
            f"{sample.mean(policy.diagnosis == sample.truth):.1%} accurate, and that is "
            f"{sample.mean(sample.truth == label):.1%}."
        )
    for claim in fitted.certificate.claims if fitted.certificate else ():
        if claims.holds(claim, claims.observed(claim, sample, policy, labels)) is False:
            what = wording(claim.kind, claim.label, claim.limit)
            yield f"These cases contradict its certified {what}."


def _best_for_everyone(fitted: FittedPolicy, evaluation: Evaluation) -> int:
    sample = evaluation.sample
    return int((sample.weights @ fitted.goal.losses.matrix[sample.truth]).argmin())


def _beats_one_diagnosis(fitted: FittedPolicy, evaluation: Evaluation) -> Estimate:
    """The policy's mean loss, less that of the best single diagnosis for these cases."""
    losses, truth, policy = fitted.goal.losses, evaluation.sample.truth, evaluation.run.policy
    theirs = losses.matrix[truth, _best_for_everyone(fitted, evaluation)]
    return evaluation.sample.average(
        losses.incurred(truth, policy.diagnosis, policy.referred) - theirs
    )


def _usual_panel(evaluation: Evaluation) -> tuple[str, ...]:
    """The one that most folds chose."""
    return mode(tuple(sorted(panel.tests)) for panel in evaluation.run.panels)


def _to_settle(evaluation: Evaluation, estimate: Estimate, below: float, above: float) -> float:
    """The cases at which, at this value, the interval would lie `below` or `above` its marks."""
    room = max(below - estimate.value, estimate.value - above, 1e-9)
    factor = _POWER * ((estimate.high - estimate.low) / 2 / room) ** 2
    return len(evaluation.cases) * max(factor, 1.5)
