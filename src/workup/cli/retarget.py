"""`workup retarget`: new prices, budget or prevalence for a saved model, with no refit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli import reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import spelled, take_apart
from workup.cli.outputs import check_outputs
from workup.errors import InputError, notify

if TYPE_CHECKING:
    from workup.cascade.estimator import Cascade


def retarget(
    model_file: settings.Model,
    output: settings.ModelOutput,
    cases: Annotated[
        Path | None, typer.Argument(metavar="[CASES]", help="Cases to draw a new frontier from.")
    ] = None,
    target: reading.Target = None,
    menu: settings.MenuFile = None,
    error_cost: settings.ErrorCost = None,
    mean_cost: settings.MeanCost = None,
    max_cost: settings.MaxCost = None,
    refer_cost: settings.ReferCost = None,
    prevalence: settings.Prevalence = None,
    intake: settings.Intake = None,
    group: settings.Group = None,
    planner: settings.Planner = None,
    scheduler: settings.Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
) -> None:
    """Change a model's prices, budget or prevalence without refitting.

    A setting that you leave out stays as it is. The word `none` clears one: --max-cost none.
    """
    menu_path = None if menu is None or settings.clears(menu) else Path(menu)
    check_outputs([output], [model_file, cases, menu_path])
    if (cases is None) != (target is None):
        raise InputError("CASES and --target go together. Give both, or neither.")
    from workup._utils import parallel
    from workup.loading import load
    from workup.problem.menu import Menu

    model = load(model_file)
    if not hasattr(model, "retarget"):
        raise InputError(
            f"{model_file} is a neural cascade, which is trained for one set of prices. "
            "Fit again with the new settings."
        )
    changes = settings.parse_settings(
        model.classes_,
        error_cost=error_cost,
        mean_cost=mean_cost,
        max_cost=max_cost,
        refer_cost=refer_cost,
        prevalence=prevalence,
        planner=planner,
    )
    columns = model._task.schema.names
    intake = spelled(model_file, "--intake", intake or (), columns)
    if menu is not None or intake:
        prices = None if menu_path is None else Menu.read(menu_path)
        prices = model.menu_ if menu is None else prices
        changes["menu"] = settings.with_intake(prices, intake, columns)
    if not changes and cases is None:
        raise InputError("Nothing to change. Give a setting, such as --mean-cost 50.")

    X = y = groups = None
    if cases is not None and target is not None:
        table = reading.read_cases(
            cases,
            target=target,
            sheet=sheet,
            encoding=encoding,
            no_header=no_header,
            categorical=categorical,
            missing=missing,
        )
        X, y, groups = take_apart(cases, table, target, group)
    if scheduler is not None:
        changes["n_jobs"] = None
    with parallel.scheduler(scheduler), progress_bars():
        new = model.retarget(X, y, groups, **changes)
    new.save(output)
    if model.certificate_ is not None:
        notify("Retargeting voids the certificate: the new model has none, nor its class weights.")
    print(f"Saved the model to {output}")
    print(_outlook(new))


def _outlook(model: "Cascade") -> str:
    from workup.report.wording import money, percent

    frontier = getattr(model, "frontier_", None)
    if frontier is None or not frontier["chosen"].any():
        return "There are no figures for these settings. Give CASES and --target to get them."
    point = frontier[frontier["chosen"]].iloc[0]
    referred = (
        f", {percent(point['referred'])} referred and counted by their best diagnosis"
        if point["referred"]
        else ""
    )
    return (
        f"Expected: accuracy {percent(point['accuracy'])}, mean spend {money(point['mean_cost'])} "
        f"on {point['mean_tests']:.1f} tests{referred}.\n"
        "These figures come from the frontier that chose this point, so they may flatter it."
    )
