"""Learn a policy from files, save it, and judge it on cases that it did not see."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from workup._utils import parallel
from workup._utils.atomic import is_stream
from workup.cascade.base import BaseCascade, estimator_of, settings_of
from workup.cascade.estimator import Cascade
from workup.data.frames import LabelledTable
from workup.data.names import Names
from workup.data.schema import Schema
from workup.errors import InputError, about
from workup.evaluation.certified import fit_and_certify
from workup.evaluation.figures import figures
from workup.evaluation.findings import Inputs
from workup.evaluation.outer import development_of, evaluate
from workup.evaluation.rivals import FixedPanel, Reflex
from workup.evaluation.runs import Evaluation
from workup.evaluation.sections.cohort import subgroups_of
from workup.evaluation.sections.comparison import healthy_class
from workup.evaluation.sections.practice import on_record
from workup.fitting.fitted_planner import FittedPlanner
from workup.neural.estimator import NeuralCascade
from workup.neural.fitted_network import FittedNetwork
from workup.neural.settings import NeuralSettings
from workup.policy.fitted import FittedPolicy
from workup.problem.labels import Labels
from workup.problem.settings import Settings
from workup.problem.task import Cases, Task
from workup.tables.cases import inspect_table
from workup.tables.options import TableOptions
from workup.workflows.cases import for_fitting, read_cases, spelled
from workup.workflows.findings import asked_in, provenance, write_findings
from workup.workflows.goals import arguments_for
from workup.workflows.options import (
    CasesFile,
    CertificateOptions,
    Compute,
    GoalOptions,
    ReportOptions,
    with_terms,
)
from workup.workflows.outputs import check_outputs

_RULES = {FixedPanel.name: ("panel", FixedPanel), Reflex.name: ("reflex", Reflex)}
_PLANNED_ONLY = [name for name in Settings.names() if name not in NeuralSettings.names()]


def fit_and_judge(
    cases: CasesFile,
    goal: GoalOptions,
    output: Path,
    report: ReportOptions,
    compute: Compute,
    *,
    drop: Sequence[str] = (),
    unlabelled: Path | None = None,
    certificate: CertificateOptions | None = None,
) -> dict[str, Any]:
    """The figures, once the model and any report are written. A `method` makes it neural."""
    goal, certificate = with_terms(goal, certificate)
    if neural := "method" in goal.settings:
        _check_neural(goal.settings, certificate)
    inputs = [*cases.paths, goal.settings.get("menu"), unlabelled]
    check_fit_outputs(output, report, inputs)
    as_read = read_cases(cases)
    compared = spelled(cases.path, "--compare", report.compare, as_read.X.columns)
    table = for_fitting(cases.path, as_read, [*drop, *compared])
    spelled(cases.path, "--confirm", report.confirm, table.X.columns)
    with about(cases.path):  # now, so that a slip does not cost a fit
        subgroups_of(as_read.X, report.by or None)
        labels = Labels.learn(table.y)
        if report.healthy is not None:
            labels.index(report.healthy, "label for --healthy:")
        on_record(labels, as_read.X, compared, healthy_class(labels, report.healthy))
    arguments = arguments_for(
        goal,
        table.y.unique(),
        table.X.columns,
        cases.path,
        lambda: Task.learn(table.X, table.y, None, None, table.groups).menu,
    )
    if isinstance(prices := arguments.get("error_cost"), Mapping):
        labels.by_class(prices, "error_cost")
    priced = (
        Names(name for test in arguments["menu"].tests for name in test.reveals)
        if arguments.get("menu")
        else Names(())
    )
    if priced.match(compared):
        raise InputError(
            "A column that is named in --compare cannot also be a test. Take it off the price list."
        )
    if table.groups is not False and priced.match([name := str(table.groups.name)]):
        raise InputError(
            f"Column {name!r} names the patients, so it cannot be a test. Take it off the price "
            "list."
        )
    model = NeuralCascade(**arguments) if neural else Cascade(**arguments, n_jobs=compute.n_jobs)
    more = partial(_read_unlabelled, unlabelled, cases.reading) if unlabelled else None
    return fit_table(model, table, as_read.X, output, report, compute, inputs, certificate, more)


def check_fit_outputs(output: Path, report: ReportOptions, inputs: Sequence[Path | None]) -> None:
    check_outputs([output], inputs)
    check_outputs([output, report.path, *map(partial(rule_file, output), _RULES)], inputs)


def fit_table(
    model: BaseCascade,
    table: LabelledTable,
    all_columns: pd.DataFrame,
    output: Path,
    report: ReportOptions,
    compute: Compute,
    inputs: Sequence[Path | None],
    certificate: CertificateOptions | None,
    unlabelled: Callable[[Schema], pd.DataFrame] | None = None,
) -> dict[str, Any]:
    """`fit_and_judge` for cases that have been read, with the arguments of this estimator."""
    settings = settings_of(model)
    task, training = Task.with_cases(settings, *table)
    more = None if unlabelled is None else unlabelled(task.schema)
    source = provenance(report, inputs)
    full = bool(report.path or report.as_json or report.by)
    with parallel.scheduler(compute.scheduler):
        fitted: FittedPolicy
        evaluation = None
        if certificate is not None:
            fitted, evaluation = fit_and_certify(
                settings, task, training, **vars(certificate), unlabelled=more, full=full
            )
        elif isinstance(settings, NeuralSettings):
            fitted = FittedNetwork.fit(settings, task, training, more).expecting(training)
        else:
            fitted = FittedPlanner.fit(settings, task, training, more).expecting(training)
        try:
            evaluation = evaluation or evaluate(
                fitted, training, unlabelled=more, full=full, n_jobs=compute.n_jobs
            )
            result = figures(fitted, evaluation, asked_in(report).about(fitted, all_columns), full)
            if certificate is None:
                fitted = fitted.judged(development_of(fitted, evaluation, evaluation.run.policy))
        finally:  # a model that could not be judged is still worth keeping
            estimator_of(model, fitted).save(output)
    result |= source | Inputs.of(None, output, str(table.y.name)).entry
    result["decision"]["model_file"] = _save_rule(
        result["decision"]["rival"], evaluation, training, output
    )
    write_findings(result, report, "Should this testing policy be adopted?")
    return result


def rule_file(output: Path, rival: str) -> Path | None:
    """Where a rival that wins is saved, beside the model."""
    if rival not in _RULES or is_stream(output) or output.is_char_device() or output.is_fifo():
        return None
    return output.with_name(f"{output.stem}-{_RULES[rival][0]}{output.suffix}")


def _save_rule(rival: str, evaluation: Evaluation, cases: Cases, output: Path) -> str | None:
    if (path := rule_file(output, rival)) is None or evaluation.simple is None:
        return None
    rule = _RULES[rival][1].rule_in(evaluation.simple)
    outcomes = evaluation.run.outcomes_of(rival)
    assert rule is not None
    judged = rule.model.judged(development_of(rule.model, evaluation, outcomes))
    estimator_of(Cascade(), judged.expecting(rule.model.goal.task.recoded(cases))).save(path)
    return str(path)


def _check_neural(settings: Mapping[str, Any], certificate: CertificateOptions | None) -> None:
    unfit = [name for name in _PLANNED_ONLY if name in settings]
    terms = certificate.terms if certificate else settings.get("terms", {})
    unfit = [name for name, limit in terms.items() if limit] + unfit
    if unfit:
        raise InputError(
            f"--{unfit[0].replace('_', '-')} does not apply to a neural cascade (--method), which "
            "is trained for one --error-cost and at most a --max-cost. Leave out one of them."
        )
    if settings.get("error_cost") is None:
        raise InputError("--method needs --error-cost: the price of a wrong diagnosis.")


def _read_unlabelled(path: Path, reading: TableOptions, schema: Schema) -> pd.DataFrame:
    """The file's columns are read as those of the labelled cases were."""
    layout = TableOptions(encoding=reading.encoding, header=reading.header)
    table = inspect_table(path, None, layout, schema.parsers).frame
    return table[spelled(path, "--unlabelled", schema.names, table.columns)]
