"""Step 6: the report for the chosen point, and all else that there is to take away."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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


class ResultsStep:
    def __init__(self, page: Page, goal: GoalStep, choice: ChoiceStep) -> None:
        self._page, self._goal = page, goal
        self._report = Job(
            work.fit_and_report, choice.pick, "Fit first, with the inputs as they are."
        )
        self._chart = Job(work.draw_flowchart, self._to_draw, "Make the report first.")

    def model(self) -> Path | None:
        return done.folder / MODEL if (done := self._report.done()) else None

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
            findings(done.value),
            tags.div(*links, bedside_link("fitted"), class_="controls"),
            tags.p("In a folder with those files, this command gives the same model:"),
            tags.pre(recipe.command, id="command"),
        )

    def _chart_files(self) -> TagChild:
        if (done := self._chart.done()) is None:
            return None
        files = {FLOWCHART: "Flowchart", RULES: "Rule table", SQL: "SQL query"}
        links = [download("chart", file, label) for file, label in files.items()]
        return TagList(tags.pre("\n".join(done.value)), tags.div(*links, class_="controls"))


def findings(result: Mapping[str, Any]) -> TagList:
    decision, *reasons = decision_lines(result)
    outcomes = [tags.pre("\n".join(lines)) for lines in [outcome_lines(result)] if lines]
    figures = tags.pre("\n".join(figure_lines(result, subgroups=False)))
    more = folded("The main figures", figures, is_open=bool(result["terms"]))
    return TagList(tags.h3(decision), *map(tags.p, reasons), *outcomes, more)


def bedside_link(model: str) -> Tag:
    return tags.a("Try a case on the bedside page", href=f"bedside/{model}/", target="_blank")
