"""Part of step 1: turn an export with a row per result into cases."""

from dataclasses import replace

from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup.data.values import split_joined
from workup.errors import InputError
from workup.tables.dictionaries import dictionary_entries
from workup.tables.exports import fhir
from workup.tables.options import PivotOptions, pairs_of_units, rows_wanted
from workup.workbench import controls, work
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Done, Job
from workup.workbench.page import Page, download, fields, folded
from workup.workbench.source import Source
from workup.workbench.uploads import stored

_IS_FHIR = (
    "This file holds FHIR Observations. Open the section below, add a table of the diagnoses "
    "with a column named “patient”, and press Pivot."
)


class PivotStep:
    def __init__(self, page: Page, source: Source) -> None:
        self._page, self._source, self._form = page, source, page.sheet("export")
        self._join, self._dictionary = page.box("join").path, page.box("export_dictionary").path
        self._order = reactive.calc(lambda: attempt(self._export))
        self.job = Job(
            work.pivot,
            lambda: self._order().value,
            "First choose the columns with the case, the test and the result.",
        )
        self.cases = reactive.calc(lambda: (d := self.done()) and stored(d.folder / work.PIVOTED))

    def done(self) -> Done[int] | None:
        """The last pivot, if it was of the file that is now uploaded."""
        done = self.job.done()
        return done if done and done.order.path == self._source.path() else None

    def is_of_fhir(self) -> bool:
        return (path := self._source.path()) is not None and fhir.is_fhir(path)

    def view(self) -> Tag:
        page = self._page
        return tags.div(
            page.live(
                lambda: page.messages("", [_IS_FHIR] * (self.is_of_fhir() and not self.done()))
            ),
            folded(
                controls.PIVOT_SECTION.label,
                tags.p("“Pivot” turns such a file into a table with a row for each case."),
                page.live(self._fields),
                page.said(lambda: Attempt(error=self._order().error)),
                page.upload("join", controls.JOIN, optional=True),
                page.upload(
                    "export_dictionary", controls.DICTIONARY_FILE, dictionary_entries, optional=True
                ),
                page.job("pivot", self.job, "Pivot"),
                page.live(
                    lambda: (
                        download("pivot", work.PIVOTED, "Pivoted cases") if self.done() else None
                    )
                ),
            ),
        )

    def _columns(self) -> list[str]:
        return list(fhir.IDS) if self.is_of_fhir() else self._source.columns()

    def _fields(self) -> TagChild:
        form, columns = self._form, self._columns()
        asked = ["id"] if self.is_of_fhir() else list(controls.EXPORT_COLUMNS)
        choices = {"take": {"": "the first result", "last": "the last result"}}
        return fields(
            *(form.field(name, controls.EXPORT_COLUMNS[name], columns) for name in asked),
            *(form.field(n, about, choices.get(n)) for n, about in controls.EXPORT.items()),
        )

    def _export(self) -> work.Export | None:
        form, path = self._form, self._source.path()
        case, test, detail, value, time, clock, unit, comparator = (
            form.picked(field, self._columns())
            for field in ("id", "test", "detail", "value", "time", "clock", "unit", "comparator")
        )
        if path is None or not (self.is_of_fhir() or (case and test and value)):
            return None
        if not (repeats := form.text("repeats") or "1").isdecimal():
            raise InputError(f"--repeats needs a whole number, not {repeats!r}.")
        tests, times = ([name for name in pair if name] for pair in ((test, detail), (time, clock)))
        before, take = split_joined(form.text("before")), form.text("take") or "first"
        options = PivotOptions(
            *(case, tests, value, times, before, take, unit, comparator),
            where=rows_wanted(filter(str.strip, form.text("where").split(";"))),
            repeats=int(repeats),
            ignore=split_joined(form.text("ignore")),
            same_units=pairs_of_units(split_joined(form.text("same"))),
        )
        missing = split_joined(form.text("missing"))
        reading = replace(self._source.reading(), missing=missing, dictionary=self._dictionary())
        return work.Export(path, reading, options, self._join())
