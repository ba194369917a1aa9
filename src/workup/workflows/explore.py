"""Before the final fit: check the prices and the goal, and lay out the frontier's choices."""

from collections.abc import Sequence
from pathlib import Path

from workup._utils import parallel
from workup.certification.exact_tests import ExactTests
from workup.data.frames import LabelledTable
from workup.evaluation.certified import for_a_certificate
from workup.evaluation.choices import Choices, choices_of
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.goal import Goal
from workup.problem.menu import Menu
from workup.problem.settings import Settings
from workup.problem.task import Task
from workup.workflows.cases import for_fitting, read_cases
from workup.workflows.goals import arguments_for
from workup.workflows.options import CasesFile, CertificateOptions, Compute, GoalOptions, with_terms


def training_table(cases: CasesFile, drop: Sequence[str] = ()) -> LabelledTable:
    return for_fitting(cases.path, read_cases(cases), drop)


def check_prices(table: LabelledTable, menu: Path | None) -> Task:
    """With the errors and notices that a fit would give for this price list."""
    return Task.learn(table.X, table.y, menu and Menu.read(menu), None, table.groups).well_recorded(
        None
    )


def check_goal(task: Task, goal: GoalOptions, certificate: CertificateOptions | None) -> None:
    goal, certificate = with_terms(goal, certificate)
    settings = Settings(**goal.settings)
    if certificate is None:
        Goal.of(task, settings)
    else:
        ExactTests.of(
            Goal.of(task, for_a_certificate(settings, certificate.terms)), certificate.terms
        )


def explore_frontier(
    cases: CasesFile, goal: GoalOptions, compute: Compute, drop: Sequence[str] = ()
) -> Choices:
    """Fit once, as `fit_and_judge` would, and keep only the figures."""
    table = training_table(cases, drop)
    arguments = arguments_for(
        goal, table.y.unique(), table.X.columns, cases.path, lambda: check_prices(table, None).menu
    )
    settings = Settings(**arguments, n_jobs=compute.n_jobs)
    task, training = Task.with_cases(settings, *table)
    with parallel.scheduler(compute.scheduler), parallel.one_thread():
        fitted, trials = FittedPlanner.fit_with_trials(settings, task, training)
        return choices_of(fitted, trials, training)
