"""Step 3: the goal, in plain words."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup.data.values import parse_number
from workup.errors import InputError, listed
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.page import Page, distinct, fields, step
from workup.workbench.recipe import Recipe
from workup.workbench.sheets import ONLY_ROW
from workup.workbench.source import confirmed, report_fields
from workup.workbench.steps.cases import CasesStep, ReadCases
from workup.workbench.steps.prices import Priced, PricesStep
from workup.workflows.cases import spelled
from workup.workflows.explore import check_goal
from workup.workflows.options import CERTIFY_SHARE, CertificateOptions, GoalOptions

# Each setting's label and hint.
_AMOUNTS = {
    "error_cost": ("Price of a wrong diagnosis", "In the money of the price list"),
    "mean_cost": ("Budget for the average case", "Some cases may spend more"),
    "max_cost": ("Cap for any one case", "No case spends more"),
    "refer_cost": ("Price of a referral", "Empty: always diagnose"),
    "max_rounds": ("Most rounds of tests", "Empty: one test at a time"),
    "wait_cost": ("Price of an hour's wait", "Needs turnaround times"),
}
_SPEND_BUDGET, _BUDGET_USES = "Use of the budget", {"": "Only where it pays", "all": "Use it up"}
_TERMS_BY_CLASS = {
    "min_sensitivity": "Least sensitivity (%)",
    "max_missed": "Most missed (%)",
    "min_predictive_value": "Least predictive value (%)",
}
_BY_CLASS = {"miss": "Price of missing it", **_TERMS_BY_CLASS}
_TERMS = {
    "max_error": ("Most errors (%)", "Among the cases that are diagnosed"),
    "max_referral": ("Most referrals (%)", "Needs the price of a referral"),
}
_CERTIFY = {"": "Certify them, on half of the cases", "no": "Meet them, with no certificate"}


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
            tags.p("All are optional. With none, workup stops where more tests no longer help."),
            self._page.live(
                lambda: fields(
                    *(
                        self._form.field(n, label, hint=hint)
                        for n, (label, hint) in _AMOUNTS.items()
                    ),
                    self._form.field("spend_budget", _SPEND_BUDGET, _BUDGET_USES),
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
            fields(
                *(self._form.field(n, label, hint=hint) for n, (label, hint) in _TERMS.items()),
                self._form.field("certify", "Floors and ceilings", _CERTIFY),
                self._form.field(
                    "compare", "Compare with", self._columns(), "A score, or diagnoses on record"
                ),
            ),
            report_fields(self._form, classes),
            class_="beside",
        )

    def _checked(self) -> Attempt[Recipe]:
        read, priced = self._cases.read().value, self._prices.priced().value
        return attempt(self._recipe, read, priced) if read and priced else Attempt()

    def _recipe(self, read: ReadCases, priced: Priced) -> Recipe:
        classes = list(read.summary["classes"])
        settings: dict[str, Any] = {
            name: _amount(text, label)
            for name, (label, _) in _AMOUNTS.items()
            if (text := self._form.text(name))
        }
        if self._form.text("spend_budget"):
            settings["spend_budget"] = True
        if settings.get("max_rounds", 0.5).is_integer():
            settings["max_rounds"] = int(settings["max_rounds"])
        misses = {c: text for c in classes if (text := self._by_class.text("miss", c))}
        if misses:
            usual = (
                dict.fromkeys(classes, settings["error_cost"]) if "error_cost" in settings else {}
            )
            own = {c: _amount(text, f"Price of missing {c!r}") for c, text in misses.items()}
            if others := [c for c in classes if c not in usual | own]:
                raise InputError(
                    f"A miss is weighed against the other errors. Price a miss of {listed(others)} "
                    "too, or give the price of a wrong diagnosis, which then holds for the rest."
                )
            settings["error_cost"] = usual | own
        certificate = self._certificate(classes)
        try:
            check_goal(priced.task, GoalOptions(settings), certificate)
        except InputError as error:
            raise InputError(_in_plain_words(str(error))) from None
        healthy, confirm = self._form.picked("healthy", classes), confirmed(self._form)
        spelled(read.file.path, "--confirm", confirm, read.table.X.columns)
        files = read.file, read.dictionary, priced.prices
        compare = self._form.picked("compare", list(read.table.X))
        if compare and priced.prices is not None and compare in priced.task.priced:
            raise InputError(f"{compare!r} is a test, so it cannot be a rival. Clear its cost.")
        return Recipe(
            *files, settings, certificate, healthy, confirm, (compare,) if compare else ()
        )

    def _certificate(self, classes: list[str]) -> CertificateOptions | None:
        terms: dict[str, Any] = {
            name: {
                c: _share(text, f"{label} for {c!r}")
                for c in classes
                if (text := self._by_class.text(name, c))
            }
            for name, label in _TERMS_BY_CLASS.items()
        }
        for name, (label, _) in _TERMS.items():
            terms[name] = (text := self._form.text(name)) and _share(text, label)
        terms = {name: limit for name, limit in terms.items() if limit}
        share = 0.0 if self._form.text("certify") else CERTIFY_SHARE
        return CertificateOptions(terms, share) if terms else None


def _amount(text: str, label: str) -> float:
    if (number := parse_number(text)) is None or number < 0 or text[0] in "<>≤≥":
        raise InputError(
            f"{label}: write a number of 0 or more, such as 1500 or 0.25, not {text!r}."
        )
    return number


def _share(text: str, label: str) -> float:
    """0.9 could be meant as 90%, so a percentage below 1 needs its sign."""
    percent = _amount(text.removesuffix("%") or text, label)
    if not 0 < percent < 100 or (percent < 1 and not text.endswith("%")):
        raise InputError(
            f"{label}: write a percentage below 100, such as 90 or 2. Below 1, add the sign: 0.5%."
        )
    return round(percent / 100, 12)


def _in_plain_words(message: str) -> str:
    for name, (label, _) in _AMOUNTS.items():
        message = message.replace(name, f"“{label}”")
    return message.replace("spend_budget (--spend-budget)", f"“{_SPEND_BUDGET}”")
