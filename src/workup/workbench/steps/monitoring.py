"""Open a saved model, watch it on the cases of its use, and refit it if that is the decision."""

from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from htmltools import TagChild, TagList, tags
from shiny import reactive

from workup import workflows
from workup.loading import load_policy
from workup.report.monitoring.text import decision_lines, period_lines
from workup.tables.dictionaries import dictionary_entries
from workup.workbench import controls
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Job
from workup.workbench.page import Page, download, fields, step
from workup.workbench.recipe import MODEL, REPORT
from workup.workbench.source import Source, label_fields
from workup.workbench.steps.results import findings
from workup.workbench.wording import Control
from workup.workflows.options import NO_GROUP, Compute, ReportOptions
from workup.workflows.use_file import UseFile

_PERIODS = {"week": "Week", "": "Month", "quarter": "Quarter"}


class InUse(NamedTuple):
    model: Path
    cases: UseFile
    every: str
    healthy: str | None
    reference: Path | None


def _monitor(order: InUse) -> dict[str, Any]:
    model, cases, every, healthy, reference = order
    report = ReportOptions(REPORT, healthy=healthy)
    return workflows.monitor_file(
        model, cases, every, report, Compute(), reference, named=attrgetter("name")
    )


def _refit(order: tuple[InUse, datetime]) -> dict[str, Any]:
    use, since = order
    report = ReportOptions(REPORT, healthy=use.healthy)
    return workflows.refit_model(use.model, use.cases, since, MODEL, report, Compute())


class MonitoringStep:
    def __init__(self, page: Page) -> None:
        self._page, self._said = page, page.sheet("use")
        self._source = Source(page, "use", "use_cases")
        self._model, self._reference, self._dictionary = (
            page.box(key).path for key in ("use_model", "use_reference", "use_dictionary")
        )
        self._fitted = reactive.calc(
            lambda: attempt(load_policy, path).value if (path := self._model()) else None
        )
        needs = (
            "First upload a model and the cases, and choose the column with the date. "
            "Add reference cases if step 1 asks for them."
        )
        self._job = Job(_monitor, self._order, needs)
        self._refit = Job(
            _refit,
            self._refit_order,
            "First press “Monitor”. You can refit only if its decision is to refit.",
        )

    def view(self) -> TagList:
        page, source = self._page, self._source
        return TagList(
            step(
                "1. The model in use",
                page.upload("use_model", Control("The saved model"), load_policy),
                page.live(self._about_model),
            ),
            step(
                "2. Its patients",
                page.upload("use_cases", Control("The cases since it came into use")),
                page.said(lambda: Attempt(error=source.header().error)),
                source.layout_view(),
                page.live(self._fields),
                page.upload(
                    "use_dictionary", controls.DICTIONARY_FILE, dictionary_entries, optional=True
                ),
                page.upload("use_reference", controls.REFERENCE, optional=True),
            ),
            step(
                "3. Monitor",
                page.job("monitoring", self._job, "Monitor"),
                page.live(self._findings),
            ),
            step(
                "4. Refit, if that is the decision",
                page.job("refit", self._refit, "Refit", primary=False),
                page.live(self._refitted),
            ),
        )

    def _classes(self) -> list[str]:
        fitted = self._fitted()
        return [str(label) for label in fitted.goal.task.labels.plain] if fitted else []

    def _needs_reference(self) -> bool:
        return (fitted := self._fitted()) is not None and fitted.baseline is None

    def _about_model(self) -> TagChild:
        needs = (
            "This model does not say what to expect. Under --reference, give the cases that it "
            "was fitted on, or those of its first months in use."
        )
        return self._page.messages("", [needs] * self._needs_reference())

    def _fields(self) -> TagChild:
        said, columns = self._said, self._source.columns()
        return TagList(
            fields(
                said.field("time", controls.DATE, columns),
                said.field("every", controls.PERIOD, _PERIODS),
                said.field("healthy", controls.HEALTHY, self._classes()),
            ),
            label_fields(said, columns, controls.OUTCOME),
        )

    def _order(self) -> InUse | None:
        said, source, model, reference = self._said, self._source, self._model(), self._reference()
        path, columns = source.path(), source.columns()
        time, target = said.picked("time", columns), said.picked("target", columns)
        if not (model and path and time) or (self._needs_reference() and not reference):
            return None
        group = said.picked("group", [*columns, NO_GROUP])
        reading = replace(source.reading(), dictionary=self._dictionary())
        cases = UseFile(path, time, target, group, reading)
        healthy = said.picked("healthy", self._classes())
        return InUse(model, cases, said.text("every") or "month", healthy, reference)

    def _refit_order(self) -> tuple[InUse, datetime] | None:
        if (done := self._job.fresh()) and (since := done.value["decision"]["refit_since"]):
            return done.order, datetime.fromisoformat(since)
        return None

    def _findings(self) -> TagChild:
        if (done := self._job.done()) is None:
            return None
        decision, *reasons = map(self._page.reworded, decision_lines(done.value))
        return TagList(
            tags.h3(decision),
            *map(tags.p, reasons),
            tags.pre("\n".join(period_lines(done.value))),
            download("monitoring", REPORT, "Monitoring report, with charts"),
        )

    def _refitted(self) -> TagChild:
        if (done := self._refit.done()) is None:
            return None
        files = download("refit", MODEL, "New model"), download("refit", REPORT, "Its report")
        return TagList(
            findings(done.value, self._page.reworded), tags.div(*files, class_="controls")
        )
