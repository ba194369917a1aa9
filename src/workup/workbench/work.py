"""What each job does, in its own folder: one call to a workflow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workup import workflows
from workup.evaluation.choices import Choices
from workup.policy.rule_table.steps import is_model_file
from workup.report.flowchart.page import summary
from workup.tables.options import PivotOptions, TableOptions
from workup.workbench.recipe import DICTIONARY, FLOWCHART, MODEL, PRICES, REPORT, RULES, SQL, Recipe
from workup.workflows.explore import explore_frontier
from workup.workflows.options import CHART_BOXES, CasesFile, Compute, ReportOptions

PIVOTED = Path("cases.csv")
_CHOSEN_HERE = (
    "The budget was chosen on a trade-off curve that was drawn from these same cases, so the "
    "figures may be slightly too good. Validate the policy on other cases."
)


class Export(NamedTuple):
    """A file with a row per result, and how to pivot it."""

    path: Path
    reading: TableOptions
    options: PivotOptions
    join: Path | None


class Pick(NamedTuple):
    recipe: Recipe
    on_frontier: bool  # whether the user moved the point from where the goal put it


class Site(NamedTuple):
    model: Path  # or a rule table
    cases: CasesFile
    menu: Path | None
    healthy: str | None
    confirm: tuple[str, ...]
    terms: Mapping[str, Any]  # to certify a rule table


def pivot(export: Export) -> int:
    """The number of cases."""
    done = workflows.pivot_file(
        [export.path], export.options, export.reading, PIVOTED, export.join, PRICES, DICTIONARY
    )
    return len(done.cases)


def explore(recipe: Recipe) -> Choices:
    return explore_frontier(*recipe.write(), Compute(), recipe.compare)


def fit_and_report(pick: Pick) -> dict[str, Any]:
    recipe, note = pick.recipe, _CHOSEN_HERE if pick.on_frontier else None
    asked: dict[str, Any] = {
        name: getattr(recipe, name) for name in ("healthy", "confirm", "compare")
    }
    report = ReportOptions(REPORT, command=recipe.command, note=note, **asked)
    cases, goal = recipe.write()
    return workflows.fit_and_judge(
        cases, goal, MODEL, report, Compute(), certificate=recipe.certificate
    )


def draw_flowchart(order: tuple[Recipe, Path]) -> list[str]:
    """For a recipe and its model. The chart's figures, as lines."""
    recipe, model = order
    cases, _ = recipe.write()
    scored, _ = workflows.export_flowchart(
        model, cases, FLOWCHART, RULES, CHART_BOXES, Compute(), refit=True, sql=SQL
    )
    return summary(scored)


def validate(site: Site) -> dict[str, Any]:
    report = ReportOptions(REPORT, healthy=site.healthy, confirm=site.confirm)
    sql = None if is_model_file(site.model) else SQL
    return workflows.validate_model(
        site.model, site.cases, report, Compute(), site.menu, terms=site.terms, sql=sql
    )
