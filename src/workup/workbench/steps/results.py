"""Step 6: the report for the chosen point, and all else that there is to take away."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from htmltools import Tag, TagChild, TagList, tags

from workup.report.policy.text import decision_lines, figure_lines, outcome_lines
from workup.workbench import work
from workup.workbench.jobs import Job
from workup.workbench.page import Page, download, folded, step
from workup.workbench.recipe import (
    DICTIONARY,
    FLOWCHART,
    MODEL,
    PANEL,
    PRICES,
    REFLEX,
    REPORT,
    RULES,
    SQL,
    Recipe,
)
from workup.workbench.steps.choice import ChoiceStep
from workup.workbench.steps.goal import GoalStep
from workup.workbench.wording import Wording

_OUTDATED = " (out of date)"


class ServedModel(NamedTuple):
    """The model on a bedside page."""

    path: Path
    title: str


class ResultsStep:
    def __init__(self, page: Page, goal: GoalStep, choice: ChoiceStep) -> None:
        self._page, self._goal = page, goal
        self._report = Job(work.fit_and_report, choice.pick, "First press “Fit” in step 4.")
        self._chart = Job(work.draw_flowchart, self._to_draw, "First press “Make the report”.")

    def model(self) -> ServedModel | None:
        if (done := self._report.done()) is None:
            return None
        return ServedModel(done.folder / MODEL, MODEL.stem + _OUTDATED * self._report.is_stale())

    def view(self) -> Tag:
        page = self._page
        return step(
            "6. Take away",
            page.job("report", self._report, "Make the report", said_before=self._goal.notices),
            page.live(self._files),
            page.job("chart", self._chart, "Make the flowchart", primary=False),
            page.live(self._chart_files),
        )

    def _to_draw(self) -> tuple[Recipe, Path] | None:
        return (done.order.recipe, done.folder / MODEL) if (done := self._report.fresh()) else None

    def _files(self) -> TagChild:
        if (done := self._report.done()) is None:
            return None
        recipe: Recipe = done.order.recipe
        files = {
            REPORT: "Report",
            MODEL: "Model",
            PANEL: "The fixed panel, as a model",
            REFLEX: "The reflex rule, as a model",
            PRICES: "Price list",
            DICTIONARY: "Dictionary",
            recipe.cases_name: "Cases",
        }
        links = [
            download("report", file, label)
            for file, label in files.items()
            if (done.folder / file).exists()
        ]
        return TagList(
            findings(done.value, self._page.reworded),
            tags.div(*links, bedside_link("fitted", self._report.is_stale()), class_="controls"),
            tags.p("To make the same model again, run this command in a folder with those files:"),
            tags.pre(recipe.command, id="command"),
        )

    def _chart_files(self) -> TagChild:
        if (done := self._chart.done()) is None:
            return None
        files = {FLOWCHART: "Flowchart", RULES: "Rule table", SQL: "SQL query"}
        links = [download("chart", file, label) for file, label in files.items()]
        summary = self._page.reworded("\n".join(done.value))
        return TagList(tags.pre(summary), tags.div(*links, class_="controls"))


def findings(result: Mapping[str, Any], reworded: Wording) -> TagList:
    decision, *reasons = map(reworded, decision_lines(result))
    outcomes = [tags.pre("\n".join(lines)) for lines in [outcome_lines(result)] if lines]
    figures = tags.pre(reworded("\n".join(figure_lines(result, subgroups=False))))
    more = folded("The main figures", figures, is_open=bool(result["terms"]))
    return TagList(tags.h3(decision), *map(tags.p, reasons), *outcomes, more)


def bedside_link(model: str, is_stale: bool = False) -> Tag:
    return tags.a(
        "Try a case on the bedside page" + _OUTDATED * is_stale,
        href=f"bedside/{model}/",
        target="_blank",
        class_="stale" if is_stale else None,
    )
