"""The figures of each strategy, and its paired differences from the policy."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Ints
from workup.data.names import Names
from workup.data.values import fold, is_gap
from workup.errors import InputError
from workup.evaluation.findings import (
    ClassFigures,
    Comparison,
    Difference,
    ErrorsPer1000,
    Per1000,
    RecordedFigures,
    RivalFigures,
    SavedFigures,
    StrategyFigures,
)
from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.runs import Evaluation
from workup.policy.fitted import FittedPolicy
from workup.policy.goal import Goal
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


def compare(fitted: FittedPolicy, evaluation: Evaluation, healthy: int | None) -> Comparison:
    sample, run, n_classes = evaluation.sample, evaluation.run, len(fitted.goal.task.labels)

    def measures(outcomes: Outcomes) -> dict[str, Array]:
        return _measures(sample, outcomes, fitted.goal, healthy)

    ours = measures(run.policy)

    def per_case(theirs: dict[str, Array] | None) -> dict[str, Estimate]:
        return {name: _estimate(sample, name, ours, theirs) for name in ours}

    rivals = {}
    for name, rival in reversed(run.rivals.items()):  # a report lists the closest rival first
        outcomes, theirs = rival.outcomes, measures(rival.outcomes)
        own = {measure: _estimate(sample, measure, theirs, None) for measure in theirs}
        gain = sample.accuracy_gain(run.policy, outcomes)
        difference = Difference(gain, Per1000(**_per_1000(per_case(theirs))))
        rivals[name] = RivalFigures(_strategy(sample, outcomes, own, n_classes), difference)
    policy = _strategy(sample, run.policy, per_case(None), n_classes)
    saved = SavedFigures(policy.mean_cost.value, policy.mean_tests.value, policy.referred.value)
    return Comparison(policy, rivals, None if evaluation.design == "new_cases" else saved)


def on_record(
    fitted: FittedPolicy, evaluation: Evaluation, recorded: Mapping[str, Ints], healthy: int | None
) -> dict[str, RecordedFigures]:
    """For each column of diagnoses, with -1 for none: its figures on the cases that have one."""
    found = {}
    for column, diagnoses in recorded.items():
        has = (said := diagnoses[evaluation.run.rows]) >= 0
        if not has.any():
            raise InputError(f"Column {column!r} has no diagnosis for any of the scored cases.")
        sample, policy = evaluation.sample.take(has), evaluation.run.policy.take(has)
        rival = replace(policy, diagnosis=said[has], referred=np.zeros(has.sum(), bool))
        ours, theirs = (_measures(sample, o, fitted.goal, healthy) for o in (policy, rival))
        names = [name for name in ("errors", "misses", "loss") if name in ours]
        own = _per_1000({name: _estimate(sample, name, theirs, None) for name in names})
        lead = _per_1000({name: _estimate(sample, name, ours, theirs) for name in names})
        found[column] = RecordedFigures(
            cases=sample.count(),
            accuracy=sample.share(rival.diagnosis == sample.truth),
            per_1000=ErrorsPer1000(**own),
            difference=Difference(sample.accuracy_gain(policy, rival), ErrorsPer1000(**lead)),
        )
    return found


def recorded_diagnoses(
    labels: Labels, table: pd.DataFrame, columns: Any, priced: Iterable[str] = ()
) -> dict[str, Ints]:
    """The named columns as class positions, with -1 for a blank."""
    names, found = Names(map(str, table.columns)), {}
    columns = [] if columns is None else [columns] if isinstance(columns, str) else columns
    if not isinstance(columns, list | tuple):
        raise InputError("compare takes the name of a column of X, or a list of such names.")
    for asked in columns:
        cells = table.iloc[:, names.require(asked, "column to compare:")]
        if Names(priced).find(name := str(cells.name)) is not None:
            raise InputError(f"Column {name!r} is a test of this model, so it cannot be its rival.")
        codes, distinct = pd.factorize(cells)
        what = f"diagnosis in column {name!r} (leave a cell blank where there is none):"
        known = [-1 if is_gap(str(word)) else labels.index(word, what) for word in distinct]
        found[name] = np.array([*known, -1])[codes]
    return found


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


def _measures(
    sample: Sample, outcomes: Outcomes, goal: Goal, healthy: int | None
) -> dict[str, Array]:
    wrong, losses = outcomes.diagnosis != sample.truth, goal.losses
    measures: dict[str, Array] = {
        "spend": outcomes.cost,
        "tests": outcomes.n_tests,
        "errors": wrong,
        "referrals": outcomes.referred,
    }
    if healthy is not None:
        measures["misses"] = wrong & (sample.truth != healthy)
    if goal.rounds is not None:
        measures |= {"rounds": outcomes.n_rounds, "wait": outcomes.wait}
    if losses.priced:
        loss = losses.incurred(sample.truth, outcomes.diagnosis, outcomes.referred)
        waiting = price_of_waiting(goal.rounds, outcomes.wait)
        measures |= {"loss": loss, "total": outcomes.cost + loss + waiting}
    return measures


def _estimate(
    sample: Sample, name: str, ours: dict[str, Array], theirs: dict[str, Array] | None
) -> Estimate:
    values = ours[name]
    if values.dtype == bool:
        return sample.share(values) if theirs is None else sample.difference(values, theirs[name])
    return sample.average(values if theirs is None else values - theirs[name])


def _strategy(
    sample: Sample, outcomes: Outcomes, per_case: dict[str, Estimate], n_classes: int
) -> StrategyFigures:
    right = outcomes.diagnosis == sample.truth
    return StrategyFigures(
        accuracy=sample.share(right),
        accuracy_diagnosed=sample.share_among(right, ~outcomes.referred),
        balanced_accuracy=sample.balanced_accuracy(outcomes.diagnosis),
        auc=sample.auc(outcomes.probs),
        mean_cost=per_case["spend"],
        mean_tests=per_case["tests"],
        referred=per_case["referrals"],
        per_1000=Per1000(**_per_1000(per_case)),
        errors_by_class=[
            sample.share(~right & (sample.truth == k)).times(1000) for k in range(n_classes)
        ],
        mean_rounds=per_case.get("rounds"),
        mean_wait=per_case.get("wait"),
    )


def _per_1000(per_case: dict[str, Estimate]) -> dict[str, Estimate]:
    return {name: estimate.times(1000) for name, estimate in per_case.items()}
