"""Step 3: the goal, in plain words."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup.errors import InputError, listed
from workup.workbench import controls
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.page import Page, distinct, fields, step
from workup.workbench.recipe import Recipe
from workup.workbench.requirements import amount, requirements, shares
from workup.workbench.sheets import ONLY_ROW
from workup.workbench.source import confirmed, report_fields
from workup.workbench.steps.cases import CasesStep, ReadCases
from workup.workbench.steps.prices import Priced, PricesStep
from workup.workbench.wording import Control
from workup.workflows.cases import spelled
from workup.workflows.explore import check_goal
from workup.workflows.options import CERTIFY_SHARE, CertificateOptions, GoalOptions

_BUDGET_USES = {"": "Spend only where it pays", "all": controls.USE_ALL}
_BY_CLASS = {"miss": controls.MISS, "prevalence": controls.PREVALENCE} | controls.CLASS_REQUIREMENTS
_CERTIFY = Control("Minimums and maximums", hint="To certify them, half of the cases are set aside")
_WAYS_TO_MEET = {"": "Meet and certify them", "no": "Meet them, with no certificate"}
_BELIEF = Control("Model of the test results", hint="A blend can be more accurate, but is slower")
_BELIEFS = {"": "The best blend of several", "gaussian": "Gaussian only"}
_OPTIONAL = (
    "All of these are optional. If you give none, workup stops testing when more tests no longer "
    "improve the diagnosis."
)
_ABOUT_PREVALENCE = (
    "Give the prevalence if the classes are more or less common among your future patients than "
    "in this table. You may leave one class empty: it gets the rest."
)


class GoalStep:
    def __init__(self, page: Page, cases: CasesStep, prices: PricesStep) -> None:
        self._page, self._cases, self._prices = page, cases, prices
        self._form, self._by_class = page.sheet("goal"), page.sheet("classes")
        self._classes = distinct(
            lambda: list(r.summary["classes"]) if (r := cases.read().value) else []
        )
        self._columns = distinct(lambda: list(r.table.X) if (r := cases.read().value) else [])
        self.checked = reactive.calc(self._checked)
        self.recipe = distinct(lambda: self.checked().value)

    def take(self, fields: Mapping[str, object]) -> None:
        self._form.fill({ONLY_ROW: {name: str(value) for name, value in fields.items()}})
        self._by_class.fill({})

    def notices(self) -> list[str]:
        """Those that steps 1 to 3 show."""
        steps = self._cases.read(), self._prices.priced(), self.checked()
        return [notice for each in steps for notice in each.notices]

    def view(self) -> Tag:
        return step(
            "3. Goal",
            tags.p(_OPTIONAL),
            self._page.live(
                lambda: fields(
                    *(self._form.field(name, about) for name, about in controls.AMOUNTS.items()),
                    self._form.field("spend_budget", controls.SPEND_BUDGET, _BUDGET_USES),
                    self._form.field("belief", _BELIEF, _BELIEFS),
                )
            ),
            self._page.live(self._class_fields),
            self._page.said(self.checked),
        )

    def _class_fields(self) -> TagChild:
        if not (classes := self._classes()):
            return None
        return tags.div(
            self._by_class.table(classes, {"Class": tags.b}, _BY_CLASS),
            tags.small(_ABOUT_PREVALENCE),
            fields(
                *(self._form.field(name, about) for name, about in controls.REQUIREMENTS.items()),
                self._form.field("certify", _CERTIFY, _WAYS_TO_MEET),
                self._form.field("compare", controls.COMPARE, self._columns()),
            ),
            report_fields(self._form, classes),
        )

    def _checked(self) -> Attempt[Recipe]:
        read, priced = self._cases.read().value, self._prices.priced().value
        return attempt(self._recipe, read, priced) if read and priced else Attempt()

    def _recipe(self, read: ReadCases, priced: Priced) -> Recipe:
        classes = list(read.summary["classes"])
        settings: dict[str, Any] = {
            name: amount(text, f"“{about.label}”")
            for name, about in controls.AMOUNTS.items()
            if (text := self._form.text(name))
        }
        if self._form.text("spend_budget"):
            settings["spend_budget"] = True
        if belief := self._form.picked("belief", _BELIEFS):
            settings["belief"] = belief
        if settings.get("max_rounds", 0.5).is_integer():
            settings["max_rounds"] = int(settings["max_rounds"])
        misses = {c: text for c in classes if (text := self._by_class.text("miss", c))}
        if misses:
            usual = (
                dict.fromkeys(classes, settings["error_cost"]) if "error_cost" in settings else {}
            )
            miss = f"“{controls.MISS.label}”"
            own = {c: amount(text, f"{miss} for {c!r}") for c, text in misses.items()}
            if others := [c for c in classes if c not in usual | own]:
                raise InputError(
                    f"Every class needs a price for missing it. Fill in {miss} for "
                    f"{listed(others)} too, or fill in --error-cost, which is used for the rest."
                )
            settings["error_cost"] = usual | own
        if prevalence := self._prevalence(classes):
            settings["prevalence"] = prevalence
        certificate = self._certificate(classes)
        check_goal(priced.task, GoalOptions(settings), certificate)
        healthy, confirm = self._form.picked("healthy", classes), confirmed(self._form)
        spelled(read.file.path, "--confirm", confirm, read.table.X.columns)
        files = read.file, read.dictionary, priced.prices
        compare = self._form.picked("compare", list(read.table.X))
        if compare and priced.prices is not None and compare in priced.task.priced:
            raise InputError(
                f"{compare!r} is chosen under --compare, so it cannot also be a test. "
                "Clear its cost in step 2."
            )
        return Recipe(
            *files, settings, certificate, healthy, confirm, (compare,) if compare else ()
        )

    def _prevalence(self, classes: list[str]) -> dict[str, float]:
        given = shares(self._by_class, "prevalence", controls.PREVALENCE.label, classes)
        empty, rest = [c for c in classes if c not in given], round(1 - sum(given.values()), 12)
        if given and len(empty) > 1:
            raise InputError(
                f"--prevalence is empty for {listed(empty)}. Only one class may be left empty."
            )
        if given and (rest <= 0 if empty else abs(rest) > 1e-3):
            raise InputError(
                f"--prevalence adds up to {100 * (1 - rest):g}%. All classes together must make "
                "100%, and each must be above 0."
            )
        return given

    def _certificate(self, classes: list[str]) -> CertificateOptions | None:
        terms = requirements(self._form, self._by_class, classes)
        share = 0.0 if self._form.text("certify") else CERTIFY_SHARE
        return CertificateOptions(terms, share) if terms else None
