"""Distil a rule, and score it beside its policy on cases that shaped neither."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.cascade.base import BaseCascade
from workup.certification.cases import are_training_cases, binned
from workup.errors import InputError, Notice, listed
from workup.evaluation.metrics import Estimate, Outcomes, Sample, Score
from workup.evaluation.outer import outer_folds
from workup.evaluation.strategies import patients_of
from workup.fitting.folds import split
from workup.flowchart.chart import Flowchart
from workup.flowchart.distilling import distil
from workup.problem.task import Cases, Task

MIN_CASES = 20
# With fewer, half of the cases would neither shape a rule well nor score it well.
MIN_CASES_TO_HALVE = 300


@dataclass(frozen=True)
class Labelled:
    """A table of cases as it was read."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None = None


@dataclass(frozen=True)
class ScoredFlowchart:
    """With `n_folds` of None the figures are this very rule's.

    Otherwise they are those of rules made the same way without the cases being scored, and if
    `refitted`, from models fitted without them. `found` holds each class's share that the rule and
    the policy diagnose rightly, without referral.
    """

    rule: Flowchart
    n_shaping: int
    n_scored: int
    n_folds: int | None
    refitted: bool
    score: Score
    policy: Score
    accuracy_gain: Estimate
    found: dict[int, tuple[float, float]]


def scored_flowchart(
    model: BaseCascade,
    table: Labelled,
    most_boxes: int,
    *,
    score_on: Labelled | None = None,
    refit: bool = False,
    seed: int = 0,
) -> ScoredFlowchart:
    """`refit` says that some of `table` trained the model. If all of it did, that is noticed."""
    task = model._task
    cases = task.cases(table.X, table.y, table.groups)
    if len(cases) < MIN_CASES:
        raise InputError(f"A flowchart needs {MIN_CASES} cases or more, not {len(cases)}.")
    n_folds, shaping = None, cases
    refit = score_on is None and (refit or includes_training_cases(task, cases))
    if score_on is not None:
        scored = task.cases(score_on.X, score_on.y, score_on.groups)
        _check_apart(task, cases, scored)
    elif not refit and len(cases) >= MIN_CASES_TO_HALVE:
        shaping, scored = map(cases.take, split(cases.truth, cases.groups, 2, seed)[0])
    else:
        folds = outer_folds(cases.truth, patients_of(cases), seed)
        n_folds, scored = len(folds), cases.take(np.concatenate([test for _, test in folds]))
    with parallel.one_thread():
        rule = distil(model, shaping, most_boxes, seed)
    if n_folds is None:
        parts = [_both_outcomes(model, rule, scored)]
    else:
        jobs = [(model, table, train, test, most_boxes, refit, seed) for train, test in folds]
        with warnings.catch_warnings(action="ignore", category=Notice):  # given once already
            parts = parallel.run(_run_fold, jobs, 1, "Checking on unseen cases")
    ours, theirs = (Outcomes.joined(side) for side in zip(*parts, strict=True))
    losses = model._model.goal.losses
    sample = Sample(scored.truth, losses.case_weights(scored.truth), patients_of(scored))
    return ScoredFlowchart(
        rule,
        len(shaping),
        len(scored),
        n_folds,
        refit,
        sample.score(ours, losses),
        sample.score(theirs, losses),
        sample.accuracy_gain(ours, theirs),
        {
            label: (_found(ours, scored.truth, label), _found(theirs, scored.truth, label))
            for label in np.unique(scored.truth).tolist()
        },
    )


def includes_training_cases(task: Task, cases: Cases) -> bool:
    """Whether these are the training cases, or have every count and value kept of those."""
    if are_training_cases(task, cases):
        return True
    columns = zip(task.schema.columns, cases.values.T, strict=True)
    known = [(column, values) for column, values in columns if column.name in task.priced]
    numbers = [(column, values) for column, values in known if column.low is not None]
    return (
        bool(numbers)
        and bool((np.bincount(cases.truth, minlength=len(task.labels)) >= task.class_counts).all())
        and all((binned(column, values) >= column.counts).all() for column, values in known)
        and all(np.isin(np.r_[c.low, c.edges, c.high], values).all() for c, values in numbers)
    )


def _check_apart(task: Task, shaping: Cases, scored: Cases) -> None:
    ours, theirs = (np.sort(cases.values, axis=0) for cases in (shaping, scored))
    if np.array_equal(ours, theirs, equal_nan=True):
        raise InputError("The cases to score on are those that shape the flowchart. Give others.")
    if includes_training_cases(task, scored):
        raise InputError(
            "The cases to score on include the model's training cases. Give cases it has not seen."
        )


def _run_fold(
    model: BaseCascade,
    table: Labelled,
    train: Ints,
    test: Ints,
    most_boxes: int,
    refit: bool,
    seed: int,
) -> tuple[Outcomes, Outcomes]:
    if refit:
        groups = None if table.groups is None else table.groups.iloc[train]
        model = _refitted(model, Labelled(table.X.iloc[train], table.y.iloc[train], groups), seed)
    # Each refit has its own list of categories, so the cases are encoded anew.
    shaping, scored = (model._task.cases(table.X.iloc[r], table.y.iloc[r]) for r in (train, test))
    return _both_outcomes(model, distil(model, shaping, most_boxes, seed), scored)


def _refitted(model: Any, table: Labelled, seed: int) -> Any:
    """The model's own settings, classes and kinds of column, fitted on these cases."""
    task = model._task
    labels = model.classes_[task.labels.encode(table.y)]
    if absent := [label for label in model.classes_ if label not in labels]:
        raise InputError(f"No case has the class {listed(absent)}, so no refit is possible.")
    results = {
        column.name: values
        if column.categories is None
        else pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), column.categories)
        for column, values in zip(task.schema.columns, task.encode(table.X).T, strict=True)
    }
    own_seed = seed if model.random_state is None else model.random_state
    twin = clone(model).set_params(menu=model.menu_, random_state=own_seed)
    twin.fit(pd.DataFrame(results), labels, groups=table.groups)
    # A certified model follows the class weights and threshold in its certificate.
    certificate = getattr(model, "certificate_", None)
    return twin if certificate is None else twin._certified(certificate)


def _both_outcomes(model: BaseCascade, rule: Flowchart, cases: Cases) -> tuple[Outcomes, Outcomes]:
    paths = model._paths(cases.values)
    verdicts = model._losses.decide(paths.probs)
    n_tests = (paths.tests >= 0).sum(axis=1).astype(float)
    return rule.outcomes(cases.values), Outcomes(*verdicts, paths.spent, n_tests)


def _found(outcomes: Outcomes, truth: Ints, label: int) -> float:
    return float(((outcomes.diagnosis == label) & ~outcomes.referred)[truth == label].mean())
