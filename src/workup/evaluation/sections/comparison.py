"""The figures of each strategy, and its paired differences from the policy."""

from functools import partial
from typing import Any

import numpy as np

from workup._utils.arrays import Array, Bools, Ints
from workup.data.values import fold
from workup.evaluation.findings import (
    ClassFigures,
    Comparison,
    Difference,
    Per1000,
    RivalFigures,
    SavedFigures,
    StrategyFigures,
)
from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.rivals import FixedPanel
from workup.evaluation.runs import Evaluation, StrategyRuns
from workup.evaluation.strategies import Replayed
from workup.evaluation.subject import Subject, terms_of
from workup.policy.chart import NO_DIAGNOSIS
from workup.policy.rule_table.model import RuleModel
from workup.policy.trail import Outcomes
from workup.problem.labels import Labels
from workup.problem.rounds import price_of_waiting

# Not "no" or "absent": what they deny may be survival, or a response to treatment.
_HEALTHY_WORDS = {"healthy", "well", "normal", "benign", "negative", "neg", "control", "no disease"}


def healthy_class(labels: Labels, label: Any = None) -> int | None:
    """The class without disease: the one named, or the only one whose whole label says so."""
    if label is not None:
        return labels.index(label, "healthy label")
    found = [k for k, name in enumerate(labels.plain) if fold(str(name)) in _HEALTHY_WORDS]
    return found[0] if len(found) == 1 else None


def compare(fitted: Subject, evaluation: Evaluation, healthy: int | None) -> Comparison:
    sample, run, n_classes = evaluation.sample, evaluation.run, len(fitted.goal.task.labels)

    labelled = {"errors", "misses", *["loss", "total"] * fitted.goal.losses.priced}

    measured: dict[tuple[int, str], dict[str, Array]] = {}

    def measures(runs: StrategyRuns, name: str) -> dict[str, Array]:
        if (key := (id(runs), name)) not in measured:
            measured[key] = measures_of(sample, runs.outcomes_of(name), fitted, healthy)
        return measured[key]

    def per_case(name: str, less: str | None = None) -> dict[str, Estimate]:
        """The figures of one strategy, or its lead over another."""

        def figure(measure: str, runs: StrategyRuns) -> Estimate:
            theirs = None if less is None else measures(runs, less)
            return estimate_of(sample, measure, measures(runs, name), theirs)

        return {
            measure: evaluation.estimated(partial(figure, measure), measure in labelled)
            for measure in measures(run, name)
        }

    rivals = {}
    for name, rival in reversed(run.rivals.items()):  # a report lists the closest rival first
        own = _strategy(sample, rival.outcomes, per_case(name), n_classes)
        gain = sample.accuracy_gain(run.policy, rival.outcomes)
        difference = Difference(gain, Per1000(**per_1000(per_case(Replayed.name, name))))
        stages = rival.usual_stages if issubclass(rival.kind, FixedPanel) else None
        rivals[name] = RivalFigures(own, difference, stages)
    policy = _strategy(sample, run.policy, per_case(Replayed.name), n_classes)
    referred = sample.share((evaluation.saved or run).policy.referred).value
    saved = SavedFigures(policy.mean_cost.value, policy.mean_tests.value, referred)
    return Comparison(policy, rivals, None if evaluation.design == "new_cases" else saved)


def by_class(sample: Sample, outcomes: Outcomes, labels: list[Any]) -> list[ClassFigures]:
    """A referred case counts against both sensitivity and specificity, as in a certificate."""
    rows, verdicts = [], np.where(outcomes.referred, len(labels), outcomes.diagnosis)
    for k, label in enumerate(labels):
        has, said = sample.truth == k, (outcomes.diagnosis == k) & ~outcomes.referred
        counts = _whole(np.bincount(verdicts[has], sample.portions[has], len(labels) + 1))
        rows.append(
            ClassFigures(
                label=label,
                cases=sample.count(has),
                diagnosed=counts[:-1],
                referred=counts[-1],
                sensitivity=sample.share_among(said, has),
                specificity=sample.share_among(~said & ~outcomes.referred, ~has),
                predictive_value=sample.share_of_class(k, said),
            )
        )
    return rows


def _whole(counts: Array) -> Ints:
    """Estimated counts as whole ones with the same sum."""
    kept = counts.clip(0)
    running = np.cumsum(kept) * counts.sum() / (kept.sum() or 1)
    return np.asarray(np.diff(running.round(), prepend=0), np.intp)


def measures_of(
    sample: Sample, outcomes: Outcomes, fitted: Subject, healthy: int | None
) -> dict[str, Array]:
    wrong, goal, losses = _wrong(sample, outcomes), fitted.goal, fitted.goal.losses
    measures: dict[str, Array] = {
        "spend": outcomes.cost,
        "tests": outcomes.n_tests,
        "errors": wrong,
        "referrals": outcomes.referred,
    }
    if healthy is not None:
        measures["misses"] = wrong & (sample.truth != healthy)
        if terms_of(fitted):  # a referral is then an outcome of its own
            measures["misses"] &= ~outcomes.referred
    if goal.rounds is not None:
        measures |= {"rounds": outcomes.n_rounds, "wait": outcomes.wait}
    if (losses.priced or losses.refer_cost is not None) and not isinstance(fitted, RuleModel):
        loss = losses.incurred(sample.truth, outcomes.diagnosis, outcomes.referred)
        loss = loss if losses.priced else loss * outcomes.referred
        waiting = price_of_waiting(goal.rounds, outcomes.wait)
        measures |= {"loss": loss, "total": outcomes.cost + loss + waiting}
    return measures


def _wrong(sample: Sample, outcomes: Outcomes) -> Bools:
    """A referral by a rule table has no diagnosis, so it is neither right nor wrong."""
    return np.asarray((outcomes.diagnosis != sample.truth) & (outcomes.diagnosis != NO_DIAGNOSIS))


def estimate_of(
    sample: Sample, name: str, ours: dict[str, Array], theirs: dict[str, Array] | None
) -> Estimate:
    values = ours[name]
    if values.dtype == bool:
        return sample.share(values) if theirs is None else sample.difference(values, theirs[name])
    return sample.average(values if theirs is None else values - theirs[name])


def _strategy(
    sample: Sample, outcomes: Outcomes, per_case: dict[str, Estimate], n_classes: int
) -> StrategyFigures:
    right, wrong = outcomes.diagnosis == sample.truth, _wrong(sample, outcomes)
    return StrategyFigures(
        accuracy=sample.share(right),
        accuracy_diagnosed=sample.share_among(right, ~outcomes.referred),
        balanced_accuracy=sample.balanced_accuracy(outcomes.diagnosis),
        auc=sample.auc(outcomes.probs),
        mean_cost=per_case["spend"],
        mean_tests=per_case["tests"],
        referred=per_case["referrals"],
        per_1000=Per1000(**per_1000(per_case)),
        errors_by_class=[
            sample.share(wrong & (sample.truth == k)).times(1000) for k in range(n_classes)
        ],
        mean_rounds=per_case.get("rounds"),
        mean_wait=per_case.get("wait"),
    )


def per_1000(per_case: dict[str, Estimate]) -> dict[str, Estimate]:
    return {name: estimate.times(1000) for name, estimate in per_case.items()}
