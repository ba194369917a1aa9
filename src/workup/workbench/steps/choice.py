"""Steps 4 and 5: fit once, and choose a point of the trade-off curve."""

from collections.abc import Sequence
from dataclasses import replace

from htmltools import HTML, Tag, TagChild, TagList, tags

from workup.data.values import number_text
from workup.evaluation.choices import Choice, Choices
from workup.report.policy.plots import plot_choices
from workup.report.rendering import inline_svg
from workup.report.wording import money, percent
from workup.workbench import work
from workup.workbench.jobs import Done, Job
from workup.workbench.page import Page, distinct, step
from workup.workbench.recipe import Recipe
from workup.workbench.sheets import ONLY_ROW
from workup.workbench.steps.goal import GoalStep

_MAX_CLASSES_SHOWN = 6
_AXES = (0.13, 0.14, 0.84, 0.82)
_ONLY_A_GUIDE = (
    "The figures come from the same cross-validation that chose the point, so they are only a "
    "guide. The report in step 6 scores your choice on cases that the fit did not see."
)
_CERTIFYING = (
    "You gave a minimum or a maximum in step 3. workup finds the policy that meets it, so there is "
    "nothing to choose here. Go on to step 6, which also does the fit."
)
_BEFORE_A_FIT = "After the fit, a curve here shows how accuracy rises as you spend more on tests."
_REFERRALS = (
    "A referred case is not counted as missed. The accuracy above and in the chart counts it by "
    "the diagnosis that it would have got."
)
_PREVALENCE = (
    "The figures above, the chart and the paths are for the prevalence that you gave. The table "
    "of classes counts your own cases, so its totals differ."
)


class ChoiceStep:
    def __init__(self, page: Page, goal: GoalStep) -> None:
        self._page, self._goal, self._slider = page, goal, page.sheet("choice")
        self._is_certifying = distinct(lambda: bool((r := goal.recipe()) and r.certificate))
        self._fit = Job(
            work.explore, self._to_fit, "Finish steps 1 to 3 first, and correct any error there."
        )
        self._fit.when_done.append(self._start_at_own_point)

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

    def _start_at_own_point(self, done: Done[Choices]) -> None:
        self._slider.fill({ONLY_ROW: {"place": str(done.value.own)}})

    def _place(self) -> int:
        done, place = self._fit.done(), self._slider.text("place")
        return min(int(place), len(done.value.points) - 1) if done and place.isdecimal() else 0

    def _state(self) -> TagChild:
        if (done := self._fit.done()) is None or self._is_certifying():
            return tags.p(_BEFORE_A_FIT)
        if self._fit.is_stale():
            stale = "Out of date: you have changed something since. Press “Fit” again."
            return tags.p(stale, class_="stale")
        scored, total = done.value.n_scored, done.value.n_cases
        cases = f"{total:,} cases" if scored == total else f"{scored:,} of your {total:,} cases"
        curves = (
            f"Both curves are scored on the same {cases}. Higher and further left is better. "
            "A fixed panel gives every patient the same tests."
        )
        return tags.p(f"{curves} {_ONLY_A_GUIDE}", class_="notice")

    def _plot(self) -> TagChild:
        if (done := self._fit.done()) is None or self._is_certifying():
            return None
        choices = done.value
        plot = inline_svg(lambda figure: plot_choices(choices, figure.add_axes(_AXES)), 6, 3.8)
        slider = self._slider.control(
            "place", type="range", id="place", max=str(len(choices.points) - 1)
        )
        described = "Accuracy against mean spend, for the policy and the fixed panels"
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
            "This is the point that your goal picks."
            if point.budget is None
            else f"This is a budget of {number_text(point.budget)} for the average case."
        )
        spend = f"Spend {money(point.mean_cost)} per case on {point.mean_tests:.1f} tests"
        headline = f"{spend}, accuracy {percent(point.accuracy)}."
        referred = f"{percent(point.referred)} of cases are referred. {_REFERRALS}"
        return tags.div(
            tags.style(f"svg #choice-{place} {{ visibility: visible; }}"),
            tags.p(tags.b(headline), f" {budget}", id="point"),
            tags.p(referred) if point.referred else None,
            tags.p(_PREVALENCE) if done.order.settings.get("prevalence") else None,
            _misses(point),
            _routes(point),
        )


def _misses(point: Choice) -> Tag:
    worst = sorted(point.classes, key=lambda each: -each.missed)[:_MAX_CLASSES_SHOWN]
    headings = ["Class", "Cases", "Missed", *["Referred"] * bool(point.referred)]
    rows = [
        [label, f"{cases:,}", *(f"{n:,} ({percent(n / cases)})" for n in counts)][: len(headings)]
        for label, cases, *counts in point.classes
        if cases and any(label == each.label for each in worst)
    ]
    return _table(headings, rows)


def _routes(point: Choice) -> Tag:
    rows = [
        (
            " → ".join(map(" + ".join, route.rounds)) or "No test",
            money(route.cost),
            percent(route.share),
        )
        for route in point.routes
    ]
    return _table(("Most common orders of tests", "Spend", "Share of cases"), rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Tag:
    lines = (tags.tr(*map(tags.td, row)) for row in rows)
    return tags.table(
        tags.thead(tags.tr(*map(tags.th, headings))), tags.tbody(*lines), class_="figures"
    )
