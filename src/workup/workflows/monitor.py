"""Watch a saved model on a file of the cases of its use, and fit it again on the newer ones."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from workup._utils import parallel
from workup._utils.shell import typed
from workup.cascade.base import fitted_policy
from workup.cascade.estimator import Cascade
from workup.data.frames import LabelledTable, as_table
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.errors import InputError, about, listed, notify
from workup.loading import load, load_policy
from workup.monitoring.monitor import Recorded, baseline_of, monitoring_figures, own_baseline
from workup.monitoring.periods import dates_of
from workup.monitoring.use import UNKNOWN, outcomes_of
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.problem.task import Task
from workup.problem.terms import FLOORS
from workup.tables.cases import inspect_table
from workup.workflows.cases import stated_groups
from workup.workflows.findings import provenance
from workup.workflows.fit import check_fit_outputs, fit_table
from workup.workflows.options import (
    CERTIFY_SHARE,
    CertificateOptions,
    Compute,
    ReportOptions,
)
from workup.workflows.outputs import check_outputs
from workup.workflows.use_file import UseFile


def monitor_file(
    model_file: Path,
    cases: UseFile,
    every: str,
    report: ReportOptions,
    compute: Compute,
    reference: Path | None = None,
    named: Callable[[Path], str] = str,
) -> dict[str, Any]:
    """The figures, once any report is written. A command calls each file as it is `named`."""
    inputs = [model_file, cases.path, *cases.reading.paths, reference]
    check_outputs([report.path], inputs)
    fitted, baseline = load_policy(model_file), None
    task = fitted.goal.task
    with parallel.scheduler(compute.scheduler):
        if reference is None:
            with about(model_file):
                own_baseline(fitted)
        else:
            earlier = _recorded(replace(cases, path=reference), task, needs_target=False)
            with about(reference):
                baseline = baseline_of(fitted, earlier, compute.n_jobs)
        recorded = _recorded(cases, task, needs_target=reference is None or earlier.y is None)
        with about(cases.path):
            result = monitoring_figures(
                fitted, recorded, str(cases.time), every, report.healthy, baseline, compute.n_jobs
            )
    if since := result["decision"]["refit_since"]:
        result["decision"]["command"] = typed(_refit_words(model_file, cases, since, named))
    result |= provenance(report, inputs)
    if report.path is not None:
        from workup.report.monitoring import page  # Matplotlib is slow to import

        page.write_monitoring_report(result, report.path, title=report.title or page.TITLE)
    return result


def _read(file: UseFile, task: Task, readings: Mapping[str, ColumnReading]) -> pd.DataFrame:
    """The dates and the outcomes come as they are written."""
    labels = ColumnReading("category", levels=tuple(map(str, task.labels.plain)))
    texts = {file.time: ColumnReading("category"), file.target: labels}
    as_written = {name: reading for name, reading in texts.items() if name is not None}
    return inspect_table(file.path, None, file.reading, {**readings, **as_written}).frame


def _recorded(file: UseFile, task: Task, needs_target: bool) -> Recorded:
    X = _read(file, task, task.schema.parsers)
    target = file.target if needs_target or file.target in X.columns else None
    return Recorded(X, target, stated_groups(file.path, file.group, X))


def _refit_words(
    model_file: Path, cases: UseFile, since: str, named: Callable[[Path], str]
) -> Iterator[str]:
    reading = cases.reading
    yield from ("workup", "refit", named(model_file), named(cases.path))
    flags = [("target", cases.target), ("time", cases.time), ("since", since)]
    flags += [("group", cases.group), ("encoding", reading.encoding)]
    flags += [("sheet", None if reading.sheet is None else str(reading.sheet))]
    flags += [("categorical", name) for name in reading.categorical]
    flags += [("missing", str(code)) for code in reading.missing]
    flags += [("dictionary", named(path)) for path in reading.paths]
    flags += [("output", named(model_file.with_stem(f"{model_file.stem}-{since}")))]
    yield from ["--no-header"] * (not reading.header)
    yield from (word for name, value in flags if value is not None for word in (f"--{name}", value))


def refit_model(
    model_file: Path,
    cases: UseFile,
    since: datetime | None,
    output: Path,
    report: ReportOptions,
    compute: Compute,
) -> dict[str, Any]:
    """As `fit_and_judge`, with a saved model's settings, on the cases that have an outcome."""
    inputs = [model_file, cases.path, *cases.reading.paths]
    check_fit_outputs(output, report, inputs)
    fitted = fitted_policy(saved := load(model_file))
    task, model = fitted.goal.task, clone(saved)
    if isinstance(model, Cascade):
        model.set_params(n_jobs=compute.n_jobs)
    X = _read(cases, task, {column.name: column.reading for column in task.schema.columns})
    groups = stated_groups(cases.path, cases.group, X)
    with about(cases.path):
        X, y = _with_outcomes(X, task, cases, since)
        found = task.schema.locate(as_table(X), task.priced)
        results = X.iloc[:, sorted(found.values())]
        table = LabelledTable(results, y, task.patients(X, groups))
    return fit_table(model, table, X, output, report, compute, inputs, _certificate(fitted))


def _with_outcomes(
    X: pd.DataFrame, task: Task, cases: UseFile, since: datetime | None
) -> tuple[pd.DataFrame, pd.Series]:
    if since is not None:
        time = Names(X.columns).require(cases.time, "column for --time:")
        X = X[dates_of(X.iloc[:, time]) >= since]
    target = X.columns[Names(X.columns).require(cases.target, "column for --target:")]
    truth = outcomes_of(X[target], task.labels)
    if absent := task.labels.absent_from(truth):
        raise InputError(f"No case to refit on has the outcome {listed(absent)}. Give more cases.")
    if not (known := truth != UNKNOWN).all():
        notify(
            f"Left out {np.sum(~known):,} cases with no outcome. If outcomes are known more often "
            "for some diagnoses, the new model has the wrong prevalence. Set it with retarget."
        )
    X = X[known].drop(columns=target)
    return X, pd.Series(task.labels.classes[truth[known]], X.index)


def _certificate(fitted: FittedPolicy) -> CertificateOptions | None:
    """A certified model is certified again, on the same terms."""
    if fitted.certificate is None:
        return None
    terms: dict[str, Any] = {"confidence": fitted.certificate.confidence}
    for term in terms_in_force(fitted):
        name = f"{'min' if term.kind in FLOORS else 'max'}_{term.kind}"
        by_class = {**terms.get(name, {}), term.label: term.limit}
        terms[name] = term.limit if term.label is None else by_class
    return CertificateOptions(terms, CERTIFY_SHARE)
