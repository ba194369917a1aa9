"""Open a saved model or a rule table, and score it on another site's cases."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from htmltools import TagChild, TagList, tags
from shiny import reactive

from workup.loading import load_policy
from workup.policy.rule_table.steps import RuleTable, is_model_file
from workup.problem.labels import Labels
from workup.workbench import work
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Job
from workup.workbench.page import Page, distinct, download, fields, named, step
from workup.workbench.recipe import REPORT, SQL
from workup.workbench.source import Source, confirmed, label_fields, labelled, report_fields
from workup.workbench.steps.goal import _TERMS, _TERMS_BY_CLASS, _share
from workup.workbench.steps.results import bedside_link, findings
from workup.workflows.cases import read_cases
from workup.workflows.options import CasesFile


class ValidationStep:
    def __init__(self, page: Page) -> None:
        self._page, self._source = page, Source(page, "site")
        self._labels, self._by_class = page.sheet("site-labels"), page.sheet("site-classes")
        self.model, self._rules, self._menu, self._dictionary = (
            reactive.Value[Path | None](None) for _ in range(4)
        )
        self._model_classes = reactive.Value[list[str]]([])
        self._cases = distinct(self._cases_file)
        self._found = reactive.calc(self._classes_of_the_cases)
        self._classes = distinct(
            lambda: (self._found().value or []) if self._rules() else self._model_classes()
        )
        self._terms = reactive.calc(lambda: attempt(self._read_terms))
        needs = (
            "Give a model or a rule table, the cases and their diagnosis, and correct any error."
        )
        self._job = Job(work.validate, self._site, needs)

    def view(self) -> TagList:
        page, source = self._page, self._source
        return TagList(
            step(
                "1. Model",
                page.upload("model", "A saved model, or a rule table", self._open),
                page.live(self._about_model),
            ),
            step(
                "2. The site's cases",
                page.upload("site_cases", "Cases that the model has not seen", source.path.set),
                page.live(lambda: named(source.path())),
                page.said(lambda: Attempt(error=source.header().error)),
                source.layout_view(),
                page.live(lambda: label_fields(self._labels, source.columns())),
                page.upload(
                    "site_dictionary",
                    "Their data dictionary, to state units (optional)",
                    self._dictionary.set,
                ),
                page.live(lambda: named(self._dictionary())),
                page.upload(
                    "site_prices",
                    "The site's own price list (optional for a model)",
                    self._menu.set,
                ),
                page.live(lambda: named(self._menu())),
                page.button("Use the model's prices", lambda: self._menu.set(None)),
            ),
            step(
                "3. Validate",
                page.live(self._term_fields),
                page.said(self._faults),
                page.job("validation", self._job, "Validate"),
                page.live(self._findings),
            ),
        )

    def _open(self, path: Path) -> None:
        if is_model := is_model_file(path):
            labels = load_policy(path).goal.task.labels
            self._model_classes.set([str(label) for label in labels.plain])
        else:
            RuleTable.read(path)
        self.model.set(path if is_model else None)
        self._rules.set(None if is_model else path)

    def _about_model(self) -> TagChild:
        if self._rules():
            return named(
                self._rules(), "a rule table. It holds no prices, so give a price list below"
            )
        asked = report_fields(self._labels, self._classes())
        about = TagList(named(self.model()), asked, bedside_link("opened"))
        return about if self.model() else None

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
                "To certify the rule table, give the terms that it must meet. All are optional."
            ),
            self._by_class.table(classes, {"Class": tags.b}, _TERMS_BY_CLASS),
            fields(*(self._labels.field(name, label) for name, (label, _) in _TERMS.items())),
            report_fields(self._labels, classes),
        )

    def _read_terms(self) -> dict[str, Any]:
        terms: dict[str, Any] = {}
        for name, label in _TERMS_BY_CLASS.items():
            typed = {each: self._by_class.text(name, each) for each in self._classes()}
            terms[name] = {
                c: _share(text, f"{label} for {c!r}") for c, text in typed.items() if text
            }
        for name, (label, _) in _TERMS.items():
            terms[name] = (text := self._labels.text(name)) and _share(text, label)
        return {name: limit for name, limit in terms.items() if limit}

    def _faults(self) -> Attempt[object]:
        return Attempt(error=self._found().error or self._terms().error if self._rules() else "")

    def _site(self) -> work.Site | None:
        model, cases = self.model() or self._rules(), self._cases()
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
        return TagList(findings(done.value), tags.div(*links, class_="controls"))
