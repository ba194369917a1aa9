"""Score a saved model or a rule table on a file of other cases."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workup._utils import parallel
from workup._utils.atomic import write_file
from workup.data.dictionary import readings_of
from workup.data.frames import LabelledTable, as_table
from workup.data.names import Names
from workup.errors import InputError, about
from workup.evaluation.findings import Inputs
from workup.evaluation.rule_validation import RuleUse, rule_figures
from workup.evaluation.validation import at_site, validation_figures
from workup.loading import load_policy
from workup.policy.rule_table.sql import DEFAULT_TABLE
from workup.policy.rule_table.steps import RuleTable, is_model_file
from workup.problem.menu import Menu
from workup.problem.patients import patients_of
from workup.tables.cases import inspect_table
from workup.tables.dictionaries import dictionary_entries
from workup.workflows.cases import read_cases, stated_groups
from workup.workflows.findings import asked_in, provenance, write_findings
from workup.workflows.options import CasesFile, Compute, ReportOptions
from workup.workflows.outputs import check_outputs


def validate_model(
    model_file: Path,
    cases: CasesFile,
    report: ReportOptions,
    compute: Compute,
    menu: Path | None = None,
    prevalence: Mapping[str, float] | None = None,
    *,
    terms: Mapping[str, Any] | None = None,
    sql: Path | None = None,
    sql_table: str = DEFAULT_TABLE,
) -> dict[str, Any]:
    """The figures, once any report is written. `menu` and `prevalence` are the site's own.

    `model_file` may be a rule table. Only that takes `terms`, and is written as `sql`.
    """
    inputs = [model_file, *cases.paths, menu]
    check_outputs([report.path, sql], inputs)
    prices, asked = menu and Menu.read(menu), asked_in(report)
    if is_model_file(model_file):
        if terms or sql:
            raise InputError(
                f"{model_file} is a model. Here only a rule table can be certified or written as "
                "SQL. Use workup fit to certify a model, and workup export to get its SQL."
            )
        home = load_policy(model_file)
        fitted, table = at_site(home, prices, prevalence), read_cases(cases, home)
        with parallel.scheduler(compute.scheduler), about(cases.path):
            result = validation_figures(fitted, home, *table, asked, compute.n_jobs)
    else:
        rules = RuleTable.read(model_file)
        use, (X, y, groups) = RuleUse(prices, prevalence, terms, sql_table), _read_for(rules, cases)
        with parallel.scheduler(compute.scheduler):
            result = rule_figures(rules, as_table(X), y, groups, use, asked, compute.n_jobs)
    names = Inputs.of(cases.path, model_file, cases.target)
    result |= names.entry | provenance(report, inputs)
    write_findings(result, report, f"Does {names.model} work on the cases in {names.cases}?")
    if sql is not None:
        write_file(sql, result["rule_table"]["sql"].encode())
    return result


def _read_for(rules: RuleTable, file: CasesFile) -> LabelledTable:
    """The cases, read as the rule table says wherever the dictionary says nothing."""
    dictionary = file.reading.dictionary
    stated = {} if dictionary is None else readings_of(dictionary_entries(dictionary))
    readings, names = dict(rules.readings), list(stated)
    for column, position in Names(names).match(readings).items():
        readings[column] = readings[column].updated(stated[names[position]])
    X = inspect_table(file.path, file.target, file.reading, readings).frame
    y, groups = X.pop(file.target), stated_groups(file.path, file.group, X)
    with about(file.path):
        return LabelledTable(X, y, patients_of(as_table(X), groups))
