"""Open a saved model, and score it on another site's cases."""

from dataclasses import replace
from pathlib import Path

from htmltools import TagChild, TagList
from shiny import reactive

from workup.loading import load_policy
from workup.workbench import work
from workup.workbench.attempts import Attempt
from workup.workbench.jobs import Job
from workup.workbench.page import Page, download, named, step
from workup.workbench.recipe import REPORT
from workup.workbench.source import Source, confirmed, label_fields, labelled, report_fields
from workup.workbench.steps.results import bedside_link, findings


class ValidationStep:
    def __init__(self, page: Page) -> None:
        self._page, self._source = page, Source(page, "site")
        self._labels = page.sheet("site-labels")
        self.model, self._menu, self._dictionary = (
            reactive.Value[Path | None](None) for _ in range(3)
        )
        self._classes = reactive.Value[list[str]]([])
        self._job = Job(
            work.validate, self._site, "Give a model, the cases, and their diagnosis first."
        )

    def view(self) -> TagList:
        page, source = self._page, self._source
        return TagList(
            step(
                "1. Model",
                page.upload("model", "A saved model", self._open),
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
                page.upload("site_prices", "The site's own price list (optional)", self._menu.set),
                page.live(lambda: named(self._menu())),
                page.button("Use the model's prices", lambda: self._menu.set(None)),
            ),
            step(
                "3. Validate",
                page.job("validation", self._job, "Validate"),
                page.live(self._findings),
            ),
        )

    def _open(self, path: Path) -> None:
        self._classes.set([str(label) for label in load_policy(path).goal.task.labels.plain])
        self.model.set(path)

    def _about_model(self) -> TagChild:
        asked = report_fields(self._labels, self._classes())
        about = TagList(named(self.model()), asked, bedside_link("opened"))
        return about if self.model() else None

    def _site(self) -> work.Site | None:
        source, model = self._source, self.model()
        reading = replace(source.reading(), dictionary=self._dictionary())
        cases = labelled(source.path(), reading, self._labels, source.columns())
        said = self._labels.picked("healthy", self._classes()), confirmed(self._labels)
        return work.Site(model, cases, self._menu(), *said) if model and cases else None

    def _findings(self) -> TagChild:
        if (done := self._job.done()) is None:
            return None
        return TagList(findings(done.value), download("validation", REPORT, "Validation report"))
