"""Open a saved model or a rule table, and score it on another site's cases."""

from dataclasses import replace
from pathlib import Path

from htmltools import TagChild, TagList, tags
from shiny import reactive

from workup.loading import load_policy
from workup.policy.rule_table.steps import RuleTable, is_model_file
from workup.problem.labels import Labels
from workup.problem.menu import Menu
from workup.tables.dictionaries import dictionary_entries
from workup.workbench import controls, work
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Job
from workup.workbench.page import Page, distinct, download, fields, step
from workup.workbench.recipe import REPORT, SQL
from workup.workbench.requirements import requirements
from workup.workbench.source import Source, confirmed, label_fields, labelled, report_fields
from workup.workbench.steps.results import ServedModel, bedside_link, findings
from workup.workbench.wording import Control
from workup.workflows.cases import read_cases
from workup.workflows.options import CasesFile


class ValidationStep:
    def __init__(self, page: Page) -> None:
        self._page, self._source = page, Source(page, "site", "site_cases")
        self._labels, self._by_class = page.sheet("site-labels"), page.sheet("site-classes")
        self._file, self._menu, self._dictionary = (
            page.box(key).path for key in ("model", "site_prices", "site_dictionary")
        )
        self._model_classes = reactive.calc(
            lambda: attempt(_classes_in, path).value if (path := self._file()) else None
        )
        self._cases = distinct(self._cases_file)
        self._found = reactive.calc(self._classes_of_the_cases)
        self._classes = distinct(
            lambda: (self._found().value or []) if self._rules() else self._model_classes() or []
        )
        self._terms = reactive.calc(
            lambda: attempt(requirements, self._labels, self._by_class, self._classes())
        )
        needs = (
            "First upload a model or a rule table and the cases, choose the column with the "
            "diagnosis, and correct any error."
        )
        self._job = Job(work.validate, self._site, needs)

    def model(self) -> ServedModel | None:
        path = self._file()
        return ServedModel(path, path.stem) if path and self._model_classes() else None

    def _rules(self) -> bool:
        """Whether the file is a rule table."""
        return (path := self._file()) is not None and not is_model_file(path)

    def view(self) -> TagList:
        page, source = self._page, self._source
        return TagList(
            step(
                "1. Model",
                page.upload("model", Control("A saved model, or a rule table"), _classes_in),
                page.live(self._about_model),
            ),
            step(
                "2. The site's cases",
                page.upload("site_cases", Control("Cases that the model has not seen")),
                page.said(lambda: Attempt(error=source.header().error)),
                source.layout_view(),
                page.live(lambda: label_fields(self._labels, source.columns())),
                page.upload(
                    "site_dictionary", controls.DICTIONARY_FILE, dictionary_entries, optional=True
                ),
                page.upload("site_prices", controls.SITE_PRICES, Menu.read, optional=True),
            ),
            step(
                "3. Validate",
                page.live(self._term_fields),
                page.said(self._faults),
                page.job("validation", self._job, "Validate"),
                page.live(self._findings),
            ),
        )

    def _about_model(self) -> TagChild:
        if self._rules():
            return tags.p("This is a rule table. It holds no prices, so give a price list below.")
        asked = report_fields(self._labels, self._classes())
        return TagList(asked, bedside_link("opened")) if self.model() else None

    def _cases_file(self) -> CasesFile | None:
        source = self._source
        reading = replace(source.reading(), dictionary=self._dictionary())
        return labelled(source.path(), reading, self._labels, source.columns())

    def _classes_of_the_cases(self) -> Attempt[list[str]]:
        """A rule table need not name every class: it may refer all of the ill."""

        def read(cases: CasesFile) -> list[str]:
            return [str(label) for label in Labels.learn(read_cases(cases).y).plain]

        return attempt(read, cases) if self._rules() and (cases := self._cases()) else Attempt()

    def _term_fields(self) -> TagChild:
        if not (self._rules() and (classes := self._classes())):
            return None
        return tags.div(
            tags.p(
                "To certify the rule table, give the requirements it must meet. All are optional."
            ),
            self._by_class.table(classes, {"Class": tags.b}, controls.CLASS_REQUIREMENTS),
            fields(
                *(self._labels.field(name, about) for name, about in controls.REQUIREMENTS.items())
            ),
            report_fields(self._labels, classes),
        )

    def _faults(self) -> Attempt[object]:
        return Attempt(error=self._found().error or self._terms().error if self._rules() else "")

    def _site(self) -> work.Site | None:
        model, cases = self._file(), self._cases()
        terms = self._terms().value if self._rules() else {}
        said = self._labels.picked("healthy", self._classes()), confirmed(self._labels)
        if model is None or cases is None or terms is None:
            return None
        return work.Site(model, cases, self._menu(), *said, terms)

    def _findings(self) -> TagChild:
        if (done := self._job.done()) is None:
            return None
        files = {REPORT: "Validation report", SQL: "SQL query"}
        links = (
            download("validation", file, label)
            for file, label in files.items()
            if (done.folder / file).exists()
        )
        return TagList(
            findings(done.value, self._page.reworded), tags.div(*links, class_="controls")
        )


def _classes_in(path: Path) -> list[str]:
    """Those of a model. A rule table is only checked."""
    if is_model_file(path):
        return [str(label) for label in load_policy(path).goal.task.labels.plain]
    RuleTable.read(path)
    return []
