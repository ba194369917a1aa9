"""Part of step 1: turn an export with a row per result into cases."""

from pathlib import Path

from htmltools import Tag, TagChild
from shiny import reactive

from workup.workbench import work
from workup.workbench.jobs import Done, Job
from workup.workbench.page import Page, download, fields, folded, named
from workup.workbench.source import Source
from workup.workflows.options import PivotOptions


class PivotStep:
    def __init__(self, page: Page, source: Source) -> None:
        self._page, self._source, self._form = page, source, page.sheet("export")
        self._join = reactive.Value[Path | None](None)
        self.job = Job(work.pivot, self._export, "Pick the columns with the case, test and result.")

    def done(self) -> Done[int] | None:
        """The last pivot, if it was of the file that is now uploaded."""
        done = self.job.done()
        return done if done and done.order.path == self._source.path() else None

    def view(self) -> Tag:
        page = self._page
        return folded(
            "If the file has a row for each result, not for each case",
            page.live(self._fields),
            page.upload(
                "join", "A table with a row per case, such as the diagnoses", self._join.set
            ),
            page.live(lambda: named(self._join())),
            page.job("pivot", self.job, "Pivot"),
            page.live(
                lambda: download("pivot", work.PIVOTED, "Pivoted cases") if self.done() else None
            ),
        )

    def _fields(self) -> TagChild:
        form, columns = self._form, self._source.columns()
        return fields(
            form.field("id", "Column with the case", columns),
            form.field("test", "Column with the test", columns),
            form.field("value", "Column with the result", columns),
            form.field("unit", "Column with the unit", columns, "Optional"),
            form.field("time", "Column with the time", columns, "Optional"),
            form.field("before", "Keep results before", hint="A time, or a joined column"),
            form.field("take", "Of repeats, keep", {"": "the first", "last": "the last"}),
        )

    def _export(self) -> work.Export | None:
        form, path = self._form, self._source.path()
        case, test, value, time, unit = (
            form.picked(field, self._source.columns())
            for field in ("id", "test", "value", "time", "unit")
        )
        if not (path and case and test and value):
            return None
        before, take = form.text("before") or None, form.text("take") or "first"
        options = PivotOptions(case, test, value, time, before, take, unit)
        return work.Export(path, self._source.reading(), options, self._join())
