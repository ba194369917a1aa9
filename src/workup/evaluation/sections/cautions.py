"""Signs that good figures would be misleading."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from workup._utils.arrays import Floats, Ints
from workup.data.oddities import is_record_number
from workup.data.ranges import outliers
from workup.evaluation.fixed_panel.learners import Learners
from workup.evaluation.strategies import Evaluation
from workup.fitting.folds import split
from workup.policy.fitted import FittedPolicy
from workup.problem.overlap import includes_training_cases
from workup.problem.task import Cases

_MAX_CASES = 5000
_MIN_CASES = 20
_MAX_GAP_COLUMNS = 100
_TELLING_AUC = 0.65
_NEARLY_ALL = 0.98


def cautions(fitted: FittedPolicy, evaluation: Evaluation) -> list[dict[str, Any]]:
    """Each has a `kind`, a `message` and, where it is about one, a `column`."""
    task, cases = fitted.goal.task, evaluation.cases.sample(_MAX_CASES, 0)
    found = list(_about_the_policy(fitted, evaluation))
    if fitted.voided:
        message = (
            "This model's certificate is void: its settings or its planner have changed since."
        )
        found.insert(0, {"kind": "void_certificate", "message": message})
    if evaluation.design == "new_cases" and includes_training_cases(task, evaluation.cases):
        message = "These include cases that the model was fitted on, so every figure flatters it."
        found.insert(0, {"kind": "training_cases", "message": message})
    if evaluation.design == "new_cases":
        far = outliers(task.schema.columns, evaluation.cases.values)
        found[:0] = [outlier._asdict() for outlier in far if outlier.kind == "scale"]
    if len(np.unique(cases.patients)) < _MIN_CASES or not np.ptp(cases.truth):
        return found
    folds = split(cases.truth, cases.groups, 2, 0)
    found += _about_gaps(cases, folds, task.schema.names, task.labels.plain)
    for column, values in zip(task.schema.columns, cases.values.T, strict=True):
        worded = column.categories is not None
        if column.categories == () or is_record_number(
            column.name, values, cases.truth, worded=worded
        ):
            message = (
                f"Column {column.name!r} looks like an identifier, not a result. Leave it out, or "
                "use it to group the cases of a patient."
            )
            found.append({"kind": "identifier", "column": column.name, "message": message})
        elif share := _gives_away(values, cases.truth, folds):
            message = (
                f"Column {column.name!r} alone gives the label of {share:.1%} of the cases that "
                "have it. If it is known only once the diagnosis is made, leave it out."
            )
            found.append({"kind": "giveaway", "column": column.name, "message": message})
    return found


def _about_the_policy(fitted: FittedPolicy, evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    policy, truth = evaluation.run.policy, evaluation.sample.truth
    if policy.referred.mean() >= _NEARLY_ALL:
        yield {"kind": "trivial", "message": "The policy refers nearly everyone."}
        return
    usual = int(np.bincount(policy.diagnosis).argmax())
    # With a rare disease, a good policy also calls nearly everyone healthy, but not the ill.
    others = policy.diagnosis[truth != usual]
    if len(others) and min((policy.diagnosis == usual).mean(), (others == usual).mean()) >= 0.95:
        label = str(fitted.goal.task.labels.plain[usual])
        tests = "order nothing" if policy.n_tests.mean() < 0.1 else "whatever the tests show"
        yield {
            "kind": "trivial",
            "message": f"The policy amounts to: {tests}, call everyone {label!r}. Its accuracy "
            "only reflects how common that class is. Put a higher price on a miss, allow more "
            "spend, or ask for a minimum sensitivity.",
        }


def _about_gaps(
    cases: Cases, folds: list[tuple[Ints, Ints]], names: tuple[str, ...], labels: list[Any]
) -> Iterator[dict[str, Any]]:
    gaps = np.isnan(cases.values)
    columns = np.argsort(-gaps.var(axis=0), kind="stable")[:_MAX_GAP_COLUMNS]
    columns = columns[gaps[:, columns].var(axis=0) > 0]
    if not len(columns):
        return
    inputs, scores = gaps[:, columns].astype(float), np.empty((len(cases), len(labels)))
    for train, test in folds:
        learners = Learners(cases.truth[train], np.ones(len(train)), len(labels))
        scores[test] = learners.quick_logistic(inputs[train], inputs[test])
    best, label = _TELLING_AUC, None
    for k in np.unique(cases.truth):
        has = cases.truth == k
        n, rest = (len(np.unique(cases.patients[side])) for side in (has, ~has))
        auc = roc_auc_score(has, scores[:, k])
        if auc > max(best, 0.5 + 3 * ((n + rest + 1) / (12 * n * rest)) ** 0.5):
            best, label = auc, k
    if label is not None:
        has = cases.truth == label
        lead = np.abs(inputs[has].mean(axis=0) - inputs[~has].mean(axis=0))
        column = names[columns[lead.argmax()]]
        yield {
            "kind": "gaps",
            "column": column,
            "auc": best,
            "message": f"The gaps alone predict the label (area under the ROC curve {best:.2f}), "
            f"most of all those in {column!r}. Who was tested depended on the diagnosis. The "
            "policy never takes a gap as evidence, but the recorded results may not be typical.",
        }


def _gives_away(values: Floats, truth: Ints, folds: list[tuple[Ints, Ints]]) -> float | None:
    """The share of cases whose nearest held-out value has their label, if that is nearly all."""
    known, right = ~np.isnan(values), []
    for train, test in folds:
        train, test = train[known[train]], test[known[test]]
        if min(len(train), len(test)) < _MIN_CASES / 2:
            return None
        distinct, place = np.unique(values[train], return_inverse=True)
        votes = np.zeros((len(distinct), truth.max() + 1))
        np.add.at(votes, (place, truth[train]), 1)
        nearest = np.searchsorted(distinct[:-1] / 2 + distinct[1:] / 2, values[test])
        right.append(votes.argmax(axis=1)[nearest] == truth[test])
    share = float(np.concatenate(right).mean())
    by_guessing = np.bincount(truth[known]).max() / known.sum()
    return share if share >= _NEARLY_ALL and 1 - share < (1 - by_guessing) / 10 else None
