"""`workup validate`: a saved model on other cases."""

from pathlib import Path
from typing import Annotated

import typer

from workup.cli import findings, reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import about, patients
from workup.cli.outputs import check_outputs


def validate(
    context: typer.Context,
    model_file: settings.Model,
    cases: Annotated[
        Path, typer.Argument(metavar="CASES", help="Cases that the model has not seen.")
    ],
    target: Annotated[str, typer.Option(metavar="COL", help="The column with the diagnosis.")],
    menu: Annotated[
        Path | None, typer.Option(metavar="FILE", help="This site's price list.")
    ] = None,
    prevalence: settings.Prevalence = None,
    by: findings.By = None,
    group: settings.Group = None,
    healthy: findings.Healthy = None,
    report: findings.Report = None,
    as_json: findings.Json = False,
    jobs: settings.Jobs = 1,
    scheduler: settings.Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
) -> None:
    """Score a saved model on other cases, such as another site's."""
    n_jobs = settings.n_jobs(jobs, scheduler)
    check_outputs([report], [model_file, cases, menu])
    shares = settings.pairs("--prevalence", prevalence) if prevalence else None
    from workup._utils import parallel
    from workup.evaluation import validation
    from workup.loading import load
    from workup.problem.menu import Menu

    model = load(model_file)
    if hasattr(model, "n_jobs"):
        model.set_params(n_jobs=n_jobs)
    model = validation.at_site(model, None if menu is None else Menu.read(menu), shares)
    table = reading.read_cases(
        cases,
        target=target,
        sheet=sheet,
        encoding=encoding,
        no_header=no_header,
        categorical=categorical,
        missing=missing,
    )
    y = table.pop(target)
    _, groups = patients(cases, table, group)
    with parallel.scheduler(scheduler), progress_bars(), about(cases):
        result = validation.validate(model, table, y, groups, by=by or None, healthy=healthy)
    showing = findings.Showing(
        report,
        f"Validating {model_file.name} on {cases.name}",
        as_json=as_json,
        subgroups=bool(by),
        source=findings.source(context, [model_file, cases, menu]),
    )
    showing.show(result)
