"""A fitted model on the cases of its use, period by period."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Floats, Ints
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.cascade.base import BaseCascade, fitted_policy, jobs_of
from workup.data.arguments import ColumnLike, Groups, Label, TableLike
from workup.data.frames import CaseTable, as_table, check_pairing
from workup.data.names import Names
from workup.errors import InputError, about
from workup.evaluation.sections.comparison import healthy_class
from workup.evaluation.serialising import plain
from workup.monitoring.alarms import Signal, Watch
from workup.monitoring.decision import decide
from workup.monitoring.figures import figures_of
from workup.monitoring.findings import Alarm, Monitoring, Period
from workup.monitoring.messages import alarms_of
from workup.monitoring.periods import Calendar, Every, dates_of
from workup.monitoring.use import UNKNOWN, Use, outcomes_of
from workup.policy.adherence import Advised
from workup.policy.baseline import Baseline
from workup.policy.fitted import FittedPolicy
from workup.problem.overlap import are_training_cases
from workup.problem.repeats import with_repeats
from workup.problem.task import Cases, Task
from workup.unrecorded.support import ENOUGH


class Recorded(NamedTuple):
    """Cases as a user gives them. `y` may name a column of `X`."""

    X: TableLike
    y: ColumnLike | str | None = None
    groups: Groups | None = None


def monitor(
    model: BaseCascade,
    X: TableLike,
    y: ColumnLike | str | None = None,
    groups: Groups | None = None,
    *,
    time: ColumnLike | str,
    every: Every = "month",
    healthy: Label | None = None,
    reference: TableLike | None = None,
    reference_y: ColumnLike | None = None,
) -> dict[str, Any]:
    """Watch a policy in use, and decide whether to carry on, look into it, or refit.

    Parameters
    ----------
    model : Cascade or NeuralCascade
    X : cases
        Columns are matched by name. A test that was not done is an empty cell.
    y : labels or column name, optional
        The outcomes, with None or NaN where one is not known.
    groups : array, column name or False, optional
        Each case's patient, as for `fit`.
    time : dates or column name
    every : {"week", "month", "quarter"}
    healthy : label, optional
        The class without disease, unless its label says so. Specificity needs it.
    reference : cases, optional
        Cases that show what to expect, such as those of the first months of use. By default the
        model says what to expect. One that was retargeted without cases cannot.
    reference_y : labels, optional
        With these, the reference is weighted to the model's `prevalence`, if it has one.

    Returns
    -------
    dict
        What `workup monitor --json` prints: the ``decision``, and ``periods``, each with its
        figures and ``alarms``. `workup.write_monitoring_report` makes a page of it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from workup import Cascade
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Cascade(max_cost=1, belief="gaussian", random_state=0).fit(X[::2], y[::2])
    >>> result = monitor(model, X[1::2], time=["2024-01-15", "2024-02-15", "2024-03-15"] * 25)
    >>> [period["alarms"] for period in result["periods"]]
    [[], [], []]
    """
    if not isinstance(model, BaseCascade):
        raise InputError(f"monitor needs a fitted model, not {model!r}. workup.load opens a file.")
    fitted, n_jobs, baseline = fitted_policy(model), jobs_of(model), None
    if reference is not None:
        by_name = groups if isinstance(groups, str | bool) else None
        with about("reference"):
            baseline = baseline_of(fitted, Recorded(reference, reference_y, by_name), n_jobs)
    return monitoring_figures(
        fitted, Recorded(X, y, groups), time, every, healthy, baseline, n_jobs
    )


def monitoring_figures(
    fitted: FittedPolicy,
    cases: Recorded,
    time: ColumnLike | str,
    every: str,
    healthy: Label | None,
    reference: Baseline | None,
    n_jobs: int | None,
) -> dict[str, Any]:
    task, table, baseline = fitted.goal.task, as_table(cases.X), reference or own_baseline(fitted)
    if len(table) < MIN_PATIENTS_SHOWN:
        raise InputError(f"Monitoring needs {MIN_PATIENTS_SHOWN} cases or more, not {len(table)}.")
    calendar = Calendar.of(dates_of(_column(table, time, "time")), every)
    well = healthy_class(task.labels, healthy)
    # A change of unit is an alarm in the periods that have it, and no reason to refuse the rest.
    parts = _encoded(task, replace(table, unit_is_stated=table.names), cases)
    with parallel.one_thread():
        watch = Watch(Use.of(fitted, *parts, n_jobs), calendar, baseline, fitted)
        raised = [_alarms(watch, task, index, well) for index in range(len(calendar.periods))]
        periods = [_period(watch, task, *each, well) for each in enumerate(map(list, raised))]
        overall = figures_of(watch, task, np.arange(len(table)), well)
        decision = decide(watch, task, raised, overall)
    found = Monitoring(
        decision=decision,
        every=every,
        expected_from="model" if reference is None else "reference",
        expected_cases=baseline.n_cases,
        healthy=None if well is None else task.labels.plain[well],
        columns={
            column.name: {"label": column.reading.label, "unit": column.reading.unit}
            for column in task.schema.columns
        },
        overall=overall,
        periods=periods,
    )
    result: dict[str, Any] = plain(found)
    return result


def own_baseline(fitted: FittedPolicy) -> Baseline:
    if fitted.baseline is None:
        raise InputError(
            "This model does not say what to expect, because it was retargeted without cases or "
            "made by another version of workup. Give reference cases (--reference): those that "
            "it was fitted on, or those of its first months in use."
        )
    return fitted.baseline


def baseline_of(fitted: FittedPolicy, cases: Recorded, n_jobs: int | None) -> Baseline:
    task, table = fitted.goal.task, as_table(cases.X)
    if len(table) < ENOUGH:
        raise InputError(f"A reference needs {ENOUGH} cases or more, not {len(table)}.")
    values, patients, truth = _encoded(task, table, cases)
    weights: Floats = np.ones(len(table))
    if (truth != UNKNOWN).all() and not task.labels.absent_from(truth):
        weights = fitted.goal.losses.case_weights(truth)
    elif fitted.losses.prevalence is not None and are_training_cases(
        task, Cases(values, truth.clip(0))
    ):
        raise InputError(
            "These are the training cases, and the model is meant for another prevalence. Give "
            "their outcomes too (--target), so that they can be weighted to it."
        )
    with parallel.one_thread():
        return Baseline.of(task, Advised.of(fitted.policy(), values, n_jobs), weights, patients)


def _encoded(task: Task, table: CaseTable, cases: Recorded) -> tuple[Floats, Ints, Ints]:
    """The values, each case's patient, and its outcome."""
    values, truth = task.encode(table), np.full(len(table), UNKNOWN)
    if cases.y is not None:
        truth = outcomes_of(_column(table, cases.y, "outcomes"), task.labels)
    named = task.patients(table, cases.groups)
    patients = with_repeats(values, None if named is False else pd.factorize(named)[0])
    return values, np.arange(len(table)) if patients is None else patients, truth


def _column(table: CaseTable, given: Any, what: str) -> pd.Series:
    if isinstance(given, str):
        return table.column(Names(table.names).require(given, f"column for the {what}:"))
    check_pairing(table, what, given)
    return given if isinstance(given, pd.Series) else pd.Series(list(given))


def _alarms(watch: Watch, task: Task, index: int, healthy: int | None) -> dict[Alarm, Signal]:
    """A period after nearly all the cases would only test the earlier ones again."""
    if index > watch.calendar.main_span[1] or index not in watch.calendar.of_case:
        return {}
    return alarms_of(watch, task, index, watch.signals(index), healthy)


def _period(
    watch: Watch, task: Task, index: int, alarms: list[Alarm], healthy: int | None
) -> Period:
    calendar = watch.calendar
    figures = figures_of(watch, task, calendar.rows(index, index), healthy)
    return Period(calendar.name(index), calendar.start(index), figures, alarms)
