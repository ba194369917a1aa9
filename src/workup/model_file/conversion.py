"""Between a fitted model and its records: where the code's names meet the stored ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from workup.data.binning import Binning
from workup.data.column import Column
from workup.data.reading import ColumnReading
from workup.data.schema import Schema
from workup.diagnosis.boosting import BoostedTrees
from workup.diagnosis.calibrator import Calibrator
from workup.errors import notify
from workup.fitting.fitted_planner import FittedPlanner
from workup.model_file import schema
from workup.model_file.values import pack, unpack
from workup.policy.baseline import Baseline, Measure, Scoring, Tallies
from workup.policy.certificate import Candidate, Certificate, Claim
from workup.policy.development import Development
from workup.policy.fitted import FittedPolicy
from workup.policy.frontier import Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.versions import PLANNER_VERSION, change_since
from workup.problem.labels import Labels
from workup.problem.losses import Losses
from workup.problem.menu import Menu, Test
from workup.problem.rounds import Rounds
from workup.problem.settings import Settings, SettingsT
from workup.problem.task import Task
from workup.problem.terms import read_terms


def store_common(fitted: FittedPolicy) -> dict[str, Any]:
    """The fields of `schema.StoredModel`."""
    task, has_menu = fitted.goal.task, fitted.settings.menu is not None
    classes, tests = pack(task.labels.classes), task.menu.tests
    entry = schema.StoredTask.of(
        task,
        inputs=task.schema.inputs,
        named=task.schema.named,
        columns=[schema.StoredColumn.of(each, gaps=each.n_missing) for each in task.schema.columns],
        classes=classes,
        tests=tests,
    )
    arguments = fitted.settings.arguments() | {"menu": has_menu}
    settings = {name: pack(value) for name, value in arguments.items()}
    goal = schema.StoredGoal.of(fitted.goal, task=entry)
    return {
        "estimator": fitted.estimator,
        "settings": settings,
        "goal": goal,
        "development": fitted.development,
        "baseline": fitted.baseline and _store_baseline(fitted.baseline),
    }


def _store_baseline(baseline: Baseline) -> schema.StoredBaseline:
    scoring, tallies = baseline.scoring, vars(baseline.tallies)
    measures = [
        schema.StoredMeasure.of(measure, **{name: each[index] for name, each in tallies.items()})
        for index, measure in enumerate(scoring.measures)
    ]
    marks = [(column, each.tolist()) for column, each in scoring.marks.items()]
    return schema.StoredBaseline.of(
        baseline, highest_spend=scoring.highest_spend, marks=marks, measures=measures
    )


def restore_baseline(stored: schema.StoredModel) -> Baseline | None:
    if (entry := stored.baseline) is None:
        return None
    measures = tuple(each.build(Measure) for each in entry.measures)
    marks = {column: np.array(each) for column, each in entry.marks}
    rows = [(each.patients, each.mean, each.variance, each.coverage) for each in entry.measures]
    scoring = entry.build(Scoring, measures=measures, marks=marks)
    return entry.build(Baseline, scoring=scoring, tallies=Tallies(*np.array(rows).T))


def restore_common(stored: schema.StoredModel, kind: type[SettingsT]) -> tuple[SettingsT, Goal]:
    entry = stored.goal.task
    read = (
        each.build(Column, reading=each.reading.build(ColumnReading), n_missing=each.gaps)
        for each in entry.columns
    )
    columns = entry.build(Schema, columns=tuple(read))
    menu = Menu([test.build(Test) for test in entry.tests])
    if np.shape(classes := unpack(entry.classes)) != entry.class_counts.shape:
        raise ValueError("the classes do not match their counts")
    task = entry.build(Task, schema=columns, labels=Labels(classes), menu=menu, digests=None)
    arguments = {name: unpack(value) for name, value in stored.settings.items()}
    settings = kind.of(arguments | {"menu": menu if arguments["menu"] else None})
    losses, rounds = stored.goal.losses.build(Losses), stored.goal.rounds
    terms = read_terms(task.labels, settings.terms or {})
    return settings, stored.goal.build(
        Goal, task=task, losses=losses, rounds=rounds and rounds.build(Rounds), terms=terms
    )


def restore_development(stored: schema.StoredModel) -> Development | None:
    return None if stored.development is None else stored.development.build(Development)


def store_planner(fitted: FittedPlanner) -> schema.StoredPlanner:
    belief, certificate = fitted.belief, None
    if (given := fitted.certificate or fitted.outdated_certificate) is not None:
        claims = [schema.StoredClaim.of(claim, label=pack(claim.label)) for claim in given.claims]
        certificate = schema.StoredCertificate.of(given, claims=claims)
    parts = {"binning": belief.binning, "belief": belief.stored(), "certificate": certificate}
    renamed = {"keys": fitted.lookahead_tests, "steering": fitted.tuned}
    return schema.StoredPlanner.of(fitted, **store_common(fitted), **parts, **renamed)


def restore_planner(stored: schema.StoredPlanner) -> FittedPlanner:
    (settings, goal), trees = restore_common(stored, Settings), stored.calibrator.trees
    fitted = stored.build(
        FittedPlanner,
        settings=settings,
        goal=goal,
        belief=stored.belief.restore(stored.binning.build(Binning)),
        calibrator=stored.calibrator.build(Calibrator, trees=trees and trees.build(BoostedTrees)),
        point=stored.point.build(OperatingPoint),
        frontiers=tuple(frontier.build(Frontier) for frontier in stored.frontiers),
        lookahead_tests=stored.keys,
        certificate=None,
        outdated_certificate=None,
        measured=restore_development(stored),
        baseline=None,
        tuned=stored.steering and stored.steering.build(Candidate),
    )
    change = change_since(stored.planner_version, goal.rules, fitted.point)
    if change is None:
        fitted = replace(fitted, planner_version=PLANNER_VERSION, baseline=restore_baseline(stored))
    else:
        notify(
            f"Another version of workup made this model, and this one {change}. The model's saved "
            "figures are out of date, and it may spend more or less than they say. Give retarget "
            "the training cases, or fit it again."
        )
    if (entry := stored.certificate) is None:
        return fitted
    claims = tuple(claim.build(Claim, label=unpack(claim.label)) for claim in entry.claims)
    certificate = entry.build(Certificate, claims=claims, policy=entry.policy.build(Candidate))
    if certificate and not change:
        return replace(fitted, certificate=certificate)
    notify(
        "This model's certificate needs renewal: another version of workup gave it, and this one "
        f"{change or 'may order differently'}. The model's settings are unchanged, but the "
        "guarantee no longer applies. To certify it again, call `certify` with cases that it has "
        "not seen, or repeat its `workup fit` command."
    )
    return replace(
        fitted, outdated_certificate=replace(certificate, needs_renewal=True), voided=True
    )
