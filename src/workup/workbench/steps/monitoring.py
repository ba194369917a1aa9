"""Open a saved model, watch it on the cases of its use, and refit it if that is the decision."""

from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from htmltools import TagChild, TagList, tags
from shiny import reactive

from workup import workflows
from workup.loading import load_policy
from workup.report.monitoring.text import decision_lines, period_lines
from workup.workbench.attempts import Attempt
from workup.workbench.jobs import Job
from workup.workbench.page import Page, download, fields, named, step
from workup.workbench.recipe import MODEL, REPORT
from workup.workbench.source import Source
from workup.workbench.steps.results import findings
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
        self._page, self._source, self._said = page, Source(page, "use"), page.sheet("use")
        self._model, self._reference = (reactive.Value[Path | None](None) for _ in range(2))
        self._classes = reactive.Value[list[str]]([])
        self._needs_reference = reactive.Value(False)
        needs = "Give a model, the cases, their date and any reference cases that are needed first."
        self._job = Job(_monitor, self._order, needs)
        self._refit = Job(
            _refit,
            self._refit_order,
            "Press Monitor first. A refit is offered if the decision calls for one.",
        )

    def view(self) -> TagList:
        page, source = self._page, self._source
        return TagList(
            step(
                "1. The model in use",
                page.upload("use_model", "The saved model", self._open),
                page.live(self._about_model),
            ),
            step(
                "2. Its patients",
                page.upload("use_cases", "The cases since it came into use", source.path.set),
                page.live(lambda: named(source.path())),
                page.said(lambda: Attempt(error=source.header().error)),
                source.layout_view(),
                page.live(self._fields),
                page.upload(
                    "use_reference",
                    "Reference cases that show what to expect (optional)",
                    self._reference.set,
                ),
                page.live(lambda: named(self._reference())),
                page.button("Use no reference cases", lambda: self._reference.set(None)),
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

    def _open(self, path: Path) -> None:
        fitted = load_policy(path)
        self._classes.set([str(label) for label in fitted.goal.task.labels.plain])
        self._needs_reference.set(fitted.baseline is None)
        self._model.set(path)

    def _about_model(self) -> TagChild:
        needs = (
            'This model does not say what to expect. Under "Reference cases", give the cases that '
            "it was fitted on, or those of its first months in use."
        )
        notice = tags.p(needs, class_="notice") if self._needs_reference() else None
        return TagList(named(self._model()), notice)

    def _fields(self) -> TagChild:
        said, columns = self._said, self._source.columns()
        patients = {NO_GROUP: "(each row is a different patient)"} | {c: c for c in columns}
        return fields(
            said.field("time", "Column with the date", columns),
            said.field("every", "Period", _PERIODS),
            said.field(
                "target", "Column with the outcome", columns, "Optional, and may have blanks"
            ),
            said.field("group", "Column with the patient", patients, "Looked for if this is empty"),
            said.field("healthy", "Class without disease", self._classes(), "For specificity"),
        )

    def _order(self) -> InUse | None:
        said, source, model, reference = self._said, self._source, self._model(), self._reference()
        path, columns = source.path(), source.columns()
        time, target = said.picked("time", columns), said.picked("target", columns)
        if not (model and path and time) or (self._needs_reference() and not reference):
            return None
        group = said.picked("group", [*columns, NO_GROUP])
        cases = UseFile(path, time, target, group, source.reading())
        healthy = said.picked("healthy", self._classes())
        return InUse(model, cases, said.text("every") or "month", healthy, reference)

    def _refit_order(self) -> tuple[InUse, datetime] | None:
        if (done := self._job.fresh()) and (since := done.value["decision"]["refit_since"]):
            return done.order, datetime.fromisoformat(since)
        return None

    def _findings(self) -> TagChild:
        if (done := self._job.done()) is None:
            return None
        decision, *reasons = decision_lines(done.value)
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
        return TagList(findings(done.value), tags.div(*files, class_="controls"))
