"""`workup fit`: learn a policy, check it on unseen cases, and save it."""

import atexit
import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workup.cli import findings, floors, reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import about, spelled, take_apart
from workup.cli.outputs import check_outputs
from workup.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from workup.cascade.base import BaseCascade


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """The libraries' many objects live to the end, so scanning them for garbage is wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_fewer_collections()
def fit(
    context: typer.Context,
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="Past cases, one in each row.")],
    target: Annotated[str, typer.Option(metavar="COL", help="The column with the diagnosis.")],
    output: settings.ModelOutput,
    menu: settings.MenuFile = None,
    report: findings.Report = None,
    as_json: findings.Json = False,
    error_cost: settings.ErrorCost = None,
    mean_cost: settings.MeanCost = None,
    max_cost: settings.MaxCost = None,
    refer_cost: settings.ReferCost = None,
    prevalence: settings.Prevalence = None,
    min_sensitivity: floors.MinSensitivity = None,
    max_error: floors.MaxError = None,
    max_referral: floors.MaxReferral = None,
    confidence: floors.Confidence = None,
    certify_share: floors.CertifyShare = None,
    intake: settings.Intake = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column to leave out. Repeatable.")
    ] = None,
    group: settings.Group = None,
    by: findings.By = None,
    healthy: findings.Healthy = None,
    belief: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto, gaussian, subgroups or forest.")
    ] = None,
    planner: settings.Planner = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Train a neural cascade: shared, network, diagonal, full, expected or janisch. "
            "Needs --error-cost.",
        ),
    ] = None,
    covariance: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="diagonal, full or sparse, which learns a graph."),
    ] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More cases, without a diagnosis.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seed of all random choices.")
    ] = 0,
    jobs: settings.Jobs = 1,
    scheduler: settings.Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
) -> None:
    """Learn a policy from past cases and a price list."""
    n_jobs = settings.n_jobs(jobs, scheduler)
    terms = floors.parse_floors(min_sensitivity, max_error, max_referral, confidence, certify_share)
    if method is not None:
        _check_neural(context.params)
    menu_path = None if menu is None or settings.clears(menu) else Path(menu)
    check_outputs([output, report], [cases, menu_path, unlabelled])
    from workup._utils import parallel
    from workup.evaluation.sections.cohort import subgroups_of
    from workup.problem.labels import Labels
    from workup.problem.menu import Menu

    form: dict[str, Any] = {"encoding": encoding, "no_header": no_header, "missing": missing}
    table = reading.read_cases(cases, target=target, sheet=sheet, categorical=categorical, **form)
    X, y, groups = take_apart(cases, table, target, group, drop or ())
    with about(cases):
        subgroups = subgroups_of(table.drop(columns=target), by or None)
        if healthy is not None:
            Labels.learn(y).index(healthy, "label for --healthy:")
    intake = spelled(cases, "--intake", intake or (), X.columns)
    prices = None if menu_path is None else Menu.read(menu_path)
    arguments = settings.parse_settings(
        y.unique(),
        error_cost=error_cost,
        mean_cost=mean_cost,
        max_cost=max_cost,
        refer_cost=refer_cost,
        prevalence=prevalence,
        planner=planner,
    )
    named = {"belief": belief, "method": method, "covariance": covariance}
    arguments |= {name: value for name, value in named.items() if value is not None}
    arguments |= {"menu": settings.with_intake(prices, intake, X.columns), "random_state": seed}
    model = _estimator(arguments, n_jobs)
    more = None if unlabelled is None else _unlabelled(unlabelled, X, model.menu, form)
    showing = findings.Showing(
        report,
        f"Diagnosing “{target}” in {cases.name}",
        as_json=as_json,
        subgroups=bool(by),
        source=findings.source(context, [cases, menu_path, unlabelled])
        if report or as_json
        else {},
    )
    with parallel.scheduler(scheduler):
        _fit(model, X, y, groups, output, showing, subgroups, healthy, more, terms, n_jobs)


def fit_and_show(
    model: "BaseCascade",
    X: "pd.DataFrame",
    y: "pd.Series",
    groups: "pd.Series | None",
    *,
    output: Path,
    report: Path | None,
    title: str,
    note: str | None = None,
) -> None:
    _fit(model, X, y, groups, output, findings.Showing(report, title, note), {})


def _fit(
    model: Any,
    X: "pd.DataFrame",
    y: "pd.Series",
    groups: "pd.Series | None",
    output: Path,
    showing: findings.Showing,
    subgroups: "dict[str, pd.Categorical]",
    healthy: str | None = None,
    unlabelled: "pd.DataFrame | None" = None,
    terms: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
) -> None:
    from workup.evaluation.certified import fit_and_certify
    from workup.evaluation.figures import figures
    from workup.evaluation.outer import evaluate
    from workup.evaluation.sections.comparison import healthy_class

    options: dict[str, Any] = {"unlabelled": unlabelled, "full": showing.full}
    with progress_bars():
        if terms is None:
            model.fit(X, y, groups=groups, unlabelled=unlabelled).save(output)
            evaluation = evaluate(model, X, y, groups, n_jobs=n_jobs, **options)
        else:
            model, evaluation = fit_and_certify(model, X, y, groups, **terms, **options)
            model.save(output)
    showing.saved("model", output)
    showing.show(figures(model, evaluation, subgroups, healthy_class(model, healthy), showing.full))


def _check_neural(given: Mapping[str, Any]) -> None:
    planned_only = ("mean_cost", "refer_cost", "prevalence", "belief", "planner")
    for name in (*planned_only, "min_sensitivity", "max_error"):
        if given[name] not in (None, (), []):
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to a neural cascade (--method), which "
                "is trained for one --error-cost and at most a --max-cost. Leave out one of them."
            )
    if not given["error_cost"]:
        raise InputError("--method needs --error-cost: the price of a wrong diagnosis.")


def _estimator(arguments: dict[str, Any], n_jobs: int | None) -> Any:
    if "method" in arguments:
        from workup.neural.estimator import NeuralCascade

        return NeuralCascade(**arguments)
    from workup.cascade.estimator import Cascade

    return Cascade(**arguments, n_jobs=n_jobs)


def _unlabelled(path: Path, X: "pd.DataFrame", menu: Any, form: dict[str, Any]) -> "pd.DataFrame":
    table = reading.read_cases(path, target=None, sheet=None, categorical=None, **form)
    needed = X.columns if menu is None else [name for test in menu.tests for name in test.reveals]
    return table[spelled(path, "--unlabelled", needed, table.columns)]
