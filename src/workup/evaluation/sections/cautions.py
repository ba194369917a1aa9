"""Signs that good figures would be misleading."""

from collections.abc import Collection, Iterator
from itertools import compress
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from workup._utils.arrays import Ints
from workup.data.oddities import is_record_number
from workup.data.ranges import outliers
from workup.evaluation.findings import Caution
from workup.evaluation.fixed_panel.learners import Learners
from workup.evaluation.giveaways import MAX_CASES, MIN_CASES, NEARLY_ALL, giveaways
from workup.evaluation.runs import Evaluation
from workup.evaluation.subject import Subject
from workup.fitting.folds import split
from workup.policy.development import NEARLY_NONE, one_diagnosis_for_all
from workup.policy.fitted import FittedPolicy
from workup.policy.rule_table.model import RuleModel
from workup.problem.overlap import includes_training_cases
from workup.problem.task import Cases

_MAX_GAP_COLUMNS = 100
_TELLING_AUC = 0.65


def cautions(fitted: Subject, evaluation: Evaluation, confirmed: Collection[str]) -> list[Caution]:
    task, cases = fitted.goal.task, evaluation.cases.sample(MAX_CASES, 0)
    cleared = set(confirmed)
    if isinstance(fitted, RuleModel):
        cleared.update(compress(task.schema.names, ~fitted.asked))
        message = "The rule was made from these cases, so every figure is too optimistic."
        found = [Caution(kind="training_cases", message=message)] * fitted.has_seen_the_cases
    else:
        found = [
            *_about_the_model(fitted, evaluation),
            *_about_the_policy(fitted, evaluation.uncorrected),
        ]
    if len(np.unique(cases.patients)) >= MIN_CASES and np.ptp(cases.truth):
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
            found.append(Caution(kind="identifier", column=column.name, message=message))
            cleared.add(column.name)
    return [*found, *giveaways(task.schema.names, cases, cleared)]


def _about_the_model(fitted: FittedPolicy, evaluation: Evaluation) -> Iterator[Caution]:
    task = fitted.goal.task
    if evaluation.design == "new_cases":
        for each in outliers(task.schema.columns, evaluation.cases.values):
            if each.kind == "scale":
                yield Caution(kind="scale", column=each.column, message=each.message)
        if includes_training_cases(task, evaluation.cases):
            message = (
                "These include cases or patients that the model was fitted on, so every figure "
                "is too optimistic."
            )
            yield Caution(kind="training_cases", message=message)
    if fitted.voided:
        message = (
            "This model's certificate is no longer valid: its settings, or the way that workup "
            "chooses tests, have changed since. Certify it again."
        )
        yield Caution(kind="void_certificate", message=message)


def _about_the_policy(fitted: FittedPolicy, evaluation: Evaluation) -> Iterator[Caution]:
    policy, truth = evaluation.run.policy, evaluation.sample.truth
    if policy.referred.mean() >= NEARLY_ALL:
        yield Caution(kind="trivial", message="The policy refers nearly everyone.")
        return
    usual = int(np.bincount(policy.diagnosis).argmax())
    # With a rare disease, a good policy also calls nearly everyone healthy, but not the ill.
    others = policy.diagnosis[truth != usual]
    if (
        len(others)
        and max((policy.diagnosis != usual).mean(), (others != usual).mean()) <= NEARLY_NONE
    ):
        label = fitted.goal.task.labels.plain[usual]
        yield Caution(kind="trivial", message=one_diagnosis_for_all(label))


def _about_gaps(
    cases: Cases, folds: list[tuple[Ints, Ints]], names: tuple[str, ...], labels: list[Any]
) -> Iterator[Caution]:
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
        yield Caution(
            kind="gaps",
            column=column,
            auc=best,
            message="Doctors seem to have chosen tests by what they suspected, above all "
            f"{column!r}: the missing results alone predict the diagnosis (area under the ROC "
            f"curve {best:.2f}). workup corrects for that. If they also used signs that are not "
            "in the table, add those as columns, because it cannot correct for them.",
        )
