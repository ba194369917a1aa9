"""`workup fit`: learn a policy, check it on unseen cases, and save it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli import reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import spelled, take_apart
from workup.cli.outputs import check_outputs
from workup.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from workup.cascade.estimator import Cascade
    from workup.evaluation.metrics import Score
    from workup.evaluation.outer import Evaluation


def fit(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="Past cases, one in each row.")],
    target: Annotated[str, typer.Option(metavar="COL", help="The column with the diagnosis.")],
    output: settings.ModelOutput,
    menu: settings.MenuFile = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Also write a report to this file.")
    ] = None,
    error_cost: settings.ErrorCost = None,
    mean_cost: settings.MeanCost = None,
    max_cost: settings.MaxCost = None,
    refer_cost: settings.ReferCost = None,
    prevalence: settings.Prevalence = None,
    intake: settings.Intake = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column to leave out. Repeatable.")
    ] = None,
    group: settings.Group = None,
    belief: Annotated[str, typer.Option(metavar="NAME", help="auto, gaussian or forest.")] = "auto",
    planner: settings.Planner = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seed of all random choices.")
    ] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="Cores to use; -1 for all.")] = 1,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
) -> None:
    """Learn a policy from past cases and a price list."""
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give a number of cores, or -1 for all.")
    menu_path = None if menu is None or settings.clears(menu) else Path(menu)
    check_outputs([output, report], [cases, menu_path])
    from workup.cascade.estimator import Cascade
    from workup.problem.menu import Menu

    table = reading.read_cases(
        cases,
        target=target,
        sheet=sheet,
        encoding=encoding,
        no_header=no_header,
        categorical=categorical,
        missing=missing,
    )
    X, y, groups = take_apart(cases, table, target, group, drop or ())
    intake = spelled(cases, "--intake", intake or (), X.columns)
    prices = None if menu_path is None else Menu.read(menu_path)
    model = Cascade(
        menu=settings.with_intake(prices, intake, X.columns),
        belief=belief,
        random_state=seed,
        n_jobs=jobs,
        **settings.parse_settings(
            y.unique(),
            error_cost=error_cost,
            mean_cost=mean_cost,
            max_cost=max_cost,
            refer_cost=refer_cost,
            prevalence=prevalence,
            planner=planner,
        ),
    )
    title = f"Diagnosing “{target}” in {cases.name}"
    fit_and_show(model, X, y, groups, output=output, report=report, title=title)


def fit_and_show(
    model: "Cascade",
    X: "pd.DataFrame",
    y: "pd.Series",
    groups: "pd.Series | None",
    *,
    output: Path,
    report: Path | None,
    title: str,
    note: str | None = None,
) -> None:
    from workup.evaluation.outer import evaluate

    with progress_bars():
        model.fit(X, y, groups=groups)
        model.save(output)
        evaluation = evaluate(model, X, y, groups, fixed_panels=report is not None)
    print(f"Saved the model to {output}")
    if report is not None:
        from workup.report.page import write_report

        write_report(report, model, evaluation, title=title, note=note)
        print(f"Saved the report to {report}")
    _print_summary(evaluation, weighted=model.prevalence is not None)


def _print_summary(evaluation: "Evaluation", weighted: bool) -> None:
    from workup.report import wording

    def line(name: str, score: "Score") -> None:
        print(
            f"  {name:<13}accuracy {wording.percent(score.accuracy.value)} "
            f"(95% interval {wording.interval(score.accuracy)}), "
            f"mean spend {wording.money(score.mean_cost)} on {score.mean_tests:.1f} tests"
        )

    print(f"\nOn {wording.method(evaluation)}{', at the stated prevalence' if weighted else ''}:")
    line("This policy", evaluation.policy)
    if evaluation.panels is not None:
        line("Fixed panel", evaluation.panels.matched.score)
    line("All tests", evaluation.all_tests.score)
    if evaluation.outcomes.referred.any():
        print(wording.referrals(evaluation))
