"""Steps 4 and 5: fit once, and choose a point of the frontier."""

from dataclasses import replace

from htmltools import HTML, Tag, TagChild, TagList, tags
from shiny import reactive

from workup.data.values import number_text
from workup.evaluation.choices import Choice
from workup.report.policy.plots import plot_choices
from workup.report.rendering import inline_svg
from workup.report.wording import money, percent
from workup.workbench import work
from workup.workbench.jobs import Job
from workup.workbench.page import Page, distinct, step
from workup.workbench.recipe import Recipe
from workup.workbench.sheets import ONLY_ROW
from workup.workbench.steps.goal import GoalStep

_MAX_CLASSES_SHOWN = 6
_AXES = (0.13, 0.14, 0.84, 0.82)
_FROM_THE_FOLDS = (
    "These figures come from the folds that chose the point, so they are only a guide. The report "
    "fits again for this point, and scores it on cases that the fit did not see."
)
_CERTIFYING = (
    "With terms, workup chooses the point that meets them, so there is nothing to choose here. Go "
    "on to step 6, which does the fit."
)


class ChoiceStep:
    def __init__(self, page: Page, goal: GoalStep) -> None:
        self._page, self._goal, self._slider = page, goal, page.sheet("choice")
        self._is_certifying = distinct(lambda: bool((r := goal.recipe()) and r.certificate))
        self._fit = Job(
            work.explore, self._to_fit, "Finish steps 1 to 3 first, and mend what is marked there."
        )
        reactive.effect(priority=2)(self._start_at_own_point)

    def pick(self) -> work.Pick | None:
        """What a report would now be made for."""
        recipe, done = self._goal.recipe(), self._fit.fresh()
        if recipe is None or not (done or recipe.certificate):
            return None
        if done is None or (budget := done.value.points[self._place()].budget) is None:
            return work.Pick(recipe, on_frontier=False)
        settings = {**recipe.settings, "mean_cost": budget, "spend_budget": True}
        return work.Pick(replace(recipe, settings=settings), on_frontier=True)

    def view(self) -> TagList:
        page = self._page
        certifying = page.live(
            lambda: tags.p(_CERTIFYING, id="certifying") if self._is_certifying() else None
        )
        frontier = tags.div(
            page.live(self._plot), page.live(self._figures, role="status"), class_="beside frontier"
        )
        fit = page.job("fit", self._fit, "Fit", said_before=self._goal.notices)
        return TagList(
            step("4. Fit", certifying, fit),
            step("5. Choose", page.live(self._state), frontier),
        )

    def _to_fit(self) -> Recipe | None:
        recipe = self._goal.recipe()
        return (
            None
            if recipe is None or recipe.certificate
            else replace(recipe, healthy=None, confirm=())
        )

    def _start_at_own_point(self) -> None:
        if done := self._fit.done():
            self._slider.fill({ONLY_ROW: {"place": str(done.value.own)}})

    def _place(self) -> int:
        done = self._fit.done()
        return min(int(self._slider.text("place") or 0), len(done.value.points) - 1) if done else 0

    def _state(self) -> TagChild:
        if self._fit.done() is None or self._is_certifying():
            return tags.p("After a fit, the frontier of accuracy against spend is shown here.")
        if self._fit.is_stale():
            return tags.p("Out of date: an input has changed. Fit again.", class_="stale")
        return tags.p(_FROM_THE_FOLDS, class_="notice")

    def _plot(self) -> TagChild:
        if (done := self._fit.done()) is None or self._is_certifying():
            return None
        choices = done.value
        plot = inline_svg(lambda figure: plot_choices(choices, figure.add_axes(_AXES)), 6, 3.8)
        slider = self._slider.control(
            "place", type="range", id="place", max=str(len(choices.points) - 1)
        )
        described = "Accuracy against mean spend, for the frontier and the fixed panels"
        return TagList(
            tags.div(HTML(str(plot)), role="img", aria_label=described),
            tags.label("Spend less or more", for_="place"),
            slider,
        )

    def _figures(self) -> TagChild:
        if (done := self._fit.done()) is None or self._is_certifying():
            return None
        point = done.value.points[place := self._place()]
        budget = (
            "The point that your goal picks."
            if point.budget is None
            else f"This is a budget of {number_text(point.budget)} for the average case."
        )
        referred = f" {percent(point.referred)} are referred." if point.referred else ""
        spend = f"Spend {money(point.mean_cost)} on {point.mean_tests:.1f} tests"
        headline = f"{spend}, accuracy {percent(point.accuracy)}."
        return tags.div(
            tags.style(f"svg #choice-{place} {{ visibility: visible; }}"),
            tags.p(tags.b(headline), f"{referred} {budget}", id="point"),
            _misses(point),
            _routes(point),
        )


def _misses(point: Choice) -> Tag:
    worst = sorted(point.misses, key=lambda label: -point.misses[label][0])[:_MAX_CLASSES_SHOWN]
    rows = [
        (label, f"{missed:,} of {cases:,}", percent(missed / cases))
        for label, (missed, cases) in point.misses.items()
        if label in worst and cases
    ]
    return _table(("Class", "Missed", "Share"), rows)


def _routes(point: Choice) -> Tag:
    rows = [
        (
            " → ".join(map(" + ".join, route.rounds)) or "No test",
            money(route.cost),
            percent(route.share),
        )
        for route in point.routes
    ]
    return _table(("Commonest paths", "Spend", "Share"), rows)


def _table(headings: tuple[str, str, str], rows: list[tuple[str, str, str]]) -> Tag:
    lines = (tags.tr(*map(tags.td, row)) for row in rows)
    return tags.table(
        tags.thead(tags.tr(*map(tags.th, headings))), tags.tbody(*lines), class_="figures"
    )
