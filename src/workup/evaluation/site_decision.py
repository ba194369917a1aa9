"""Whether a saved policy holds on other cases, judged class by class against its development."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from workup.data.arguments import Label
from workup.errors import listed
from workup.evaluation import claims
from workup.evaluation.assumption import more_cases
from workup.evaluation.decision import POWER
from workup.evaluation.findings import (
    ClassFigures,
    Conclusion,
    DevelopmentClass,
    DevelopmentFigures,
    Findings,
)
from workup.evaluation.metrics import Estimate, wilson
from workup.evaluation.phrases import with_interval
from workup.evaluation.runs import Evaluation
from workup.policy.fitted import FittedPolicy, terms_in_force

# How far a figure may lie below the one in development.
CLASS_TOLERANCE, ACCURACY_TOLERANCE = 0.10, 0.05
_WORTHWHILE_SAVING = 0.25  # of the loss from giving everyone one diagnosis
_MAX_CLASSES_QUOTED = 3
_MORE_CASES = "Validate it on more cases."


@dataclass(frozen=True)
class Change:
    """A share here and in development. Both are uncertain, so Newcombe's rule combines them."""

    name: str
    here: Estimate
    before: Estimate
    tolerance: float

    @property
    def room(self) -> float:
        """How far it is above the least that is tolerated."""
        return self.here.value - self.before.value + self.tolerance

    @property
    def doubts(self) -> tuple[float, float]:
        """How far each interval reaches towards that limit."""
        here, before = self.here, self.before
        if self.room >= 0:
            return here.value - here.low, before.high - before.value
        return here.high - here.value, before.value - before.low

    @property
    def leeway(self) -> float:
        """How far the share here could move before it was no longer clear."""
        return abs(self.room) - math.hypot(*self.doubts)

    @property
    def is_clear(self) -> bool:
        return self.leeway >= 0

    @property
    def times_the_cases(self) -> float:
        """That would make it clear. Infinite if the doubt about development alone is too large."""
        here, before = self.doubts
        spare = self.room**2 - before**2
        return max(POWER * here**2 / spare, 1.5) if spare > 0 else math.inf

    def stated(self, how: str) -> str:
        points = f"{100 * self.tolerance:.0f} points"
        return f"{self.name} {how} more than {points} lower than on the development data."


def development_figures(home: FittedPolicy) -> DevelopmentFigures | None:
    if (figures := home.development) is None:
        return None
    task = home.goal.task
    rows = zip(task.labels.plain, figures.sensitivity, figures.patients, strict=True)
    classes = [
        DevelopmentClass(label, n, wilson(share, n) if n else None) for label, share, n in rows
    ]
    return DevelopmentFigures(figures.accuracy, figures.source, home.goal.shares_in_use, classes)


def about_a_site(fitted: FittedPolicy, evaluation: Evaluation, found: Findings) -> Conclusion:
    if any(warning.kind == "training_cases" for warning in found.warnings):
        return Conclusion(
            "undecided",
            "The model was fitted on these cases, so they cannot test it.",
            "Validate it on new cases.",
        )
    changes = list(_changes(fitted, evaluation, found))
    figures = [*by_class(found), *claims.stated(fitted, evaluation, found.healthy)]
    fallen = [each for each in changes if each.is_clear and each.room < 0]
    others = list(_other_faults(fitted, evaluation, found))
    if fallen or others:
        reason = " ".join([*(each.stated("is clearly") for each in fallen), *others, *figures])
        leeway = None if others else max(each.leeway for each in fallen)
        return Conclusion(
            "fails", reason, "Do not use it here. Fit a new policy on this site's cases.", leeway
        )
    if doubt := next(_doubts(fitted, evaluation, found, changes), None):
        return Conclusion("undecided", " ".join([doubt[0], *figures]), doubt[1])
    shown = (
        "It does about as well here as on the development data, or better: these cases rule out a "
        "fall of over 10 points for any class, and of over 5 points in accuracy."
    )
    use = "It can be used on cases like these. Check it again from time to time."
    return Conclusion("holds", " ".join([shown, *figures]), use, min(c.leeway for c in changes))


def _with_development(found: Findings) -> list[tuple[ClassFigures, Estimate | None]]:
    """Each class's row, and its sensitivity in development."""
    home = found.site.at_home if found.site else None
    return [
        (row, home.classes[index].sensitivity if home else None)
        for index, row in enumerate(found.classes)
    ]


def _name(found: Findings, label: Label) -> str:
    if found.healthy_is_known and label == found.healthy:
        return "Specificity"
    return f"Sensitivity for {str(label)!r}"


def _changes(fitted: FittedPolicy, evaluation: Evaluation, found: Findings) -> Iterator[Change]:
    for row, before in _with_development(found):
        if before and row.sensitivity:
            yield Change(_name(found, row.label), row.sensitivity, before, CLASS_TOLERANCE)
    home, truth = found.site.at_home if found.site else None, evaluation.sample.truth
    if home and all(row.cases for row in found.classes):
        # Another mix of the classes would move accuracy by itself.
        portions = evaluation.sample.portions
        weights = (home.shares / np.bincount(truth, portions))[truth] * portions
        sample = replace(evaluation.sample, weights=weights)
        here = sample.share(evaluation.run.policy.diagnosis == truth)
        n = sum(row.patients for row in home.classes) or fitted.goal.task.class_counts.sum()
        name = (
            f"Accuracy ({here.value:.1%} here once the mix of classes is matched, against "
            f"{home.accuracy:.1%})"
        )
        yield Change(name, here, wilson(home.accuracy, n), ACCURACY_TOLERANCE)


def by_class(found: Findings) -> Iterator[str]:
    """Of many classes, those that have lost the most."""
    rows = [
        (row, row.sensitivity, before)
        for row, before in _with_development(found)
        if row.sensitivity
    ]
    rows.sort(key=lambda each: each[1].value - (each[2].value if each[2] else 1))
    for row, here, before in rows[:_MAX_CLASSES_QUOTED]:
        text = f"{_name(found, row.label)} is {with_interval(here)} here"
        text += f", against {before.value:.1%} on the development data" if before else ""
        yield f"{text}."


def _other_faults(fitted: FittedPolicy, evaluation: Evaluation, found: Findings) -> Iterator[str]:
    sample, policy, labels = evaluation.sample, evaluation.run.policy, fitted.goal.task.labels
    label, saving = _saving_over_one_diagnosis(fitted, evaluation)
    if np.ptp(sample.truth) and saving.value <= 1e-12 and saving.high < _WORTHWHILE_SAVING:
        at = ", at these prices for errors," if fitted.goal.losses.priced else ""
        at = ", with errors weighed as your requirements imply," if terms_in_force(fitted) else at
        yield (
            f"The policy is no better{at} than calling everyone {str(labels.plain[label])!r}. It "
            f"is right for {sample.mean(policy.diagnosis == sample.truth):.1%} of the cases, and "
            f"that would be right for {sample.mean(sample.truth == label):.1%}."
        )
    for term, here in claims.of_the_policy(fitted, evaluation):
        if claims.holds(term, here) is False:
            kind = "certified" if fitted.certificate else "required"
            yield f"It clearly fails the {kind} {claims.named(term, found.healthy)}."


def _doubts(
    fitted: FittedPolicy, evaluation: Evaluation, found: Findings, changes: list[Change]
) -> Iterator[tuple[str, str]]:
    """What keeps it from being shown to hold, and the next step."""
    sample, labels = evaluation.sample, fitted.goal.task.labels
    if absent := labels.absent_from(sample.truth):
        yield f"No case here has the class {listed(absent)}.", "Add cases of every class."
    if unknown := [row.label for row, before in _with_development(found) if before is None]:
        yield (
            f"The model does not record how often it found {listed(unknown)} on the development "
            "data, so there is nothing to compare with.",
            "Fit it again with workup fit --report, or in Python give the development cases to "
            "its retarget method. Then validate the new model.",
        )
    if unclear := [change for change in changes if not change.is_clear]:
        worst = max(unclear, key=lambda change: change.times_the_cases)
        reason, factor = worst.stated("may be"), worst.times_the_cases
        if math.isfinite(factor):
            needed, step = more_cases(found.gaps, len(evaluation.cases), factor, _MORE_CASES)
            yield f"{reason} {needed}", step
        yield (
            f"{reason} The development data had too few patients to settle that.",
            "Decide whether the figures here are good enough for you, or certify the policy on "
            "these cases, or fit it again on more cases.",
        )
    for term, here in claims.of_the_policy(fitted, evaluation):
        if here is None or not term.meets(here.value):
            what = "certificate" if fitted.certificate else "requirements"
            yield f"It may not meet its {what} here.", _MORE_CASES
    label, saving = _saving_over_one_diagnosis(fitted, evaluation)
    if saving.value <= 1e-12:
        yield (
            f"It may be no better than calling everyone {listed([labels.plain[label]])}.",
            _MORE_CASES,
        )


def _saving_over_one_diagnosis(
    fitted: FittedPolicy, evaluation: Evaluation
) -> tuple[int, Estimate]:
    """The best single diagnosis here, and the share of its loss that the policy saves."""
    # Terms say how errors and referrals compare, and the policy's weights follow them.
    losses = fitted.losses if terms_in_force(fitted) else fitted.goal.losses
    sample, policy = evaluation.sample, evaluation.run.policy
    label = int((sample.weights @ losses.matrix[sample.truth]).argmin())
    theirs = losses.matrix[sample.truth, label]
    saving = sample.average(
        theirs - losses.incurred(sample.truth, policy.diagnosis, policy.referred)
    )
    return label, saving.times(1 / (sample.mean(theirs) or 1))
