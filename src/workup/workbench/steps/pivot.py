"""Part of step 1: turn an export with a row per result into cases."""

from dataclasses import replace
from pathlib import Path

from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup.data.values import split_joined
from workup.errors import InputError
from workup.tables.dictionaries import dictionary_entries
from workup.tables.exports import fhir
from workup.tables.options import PivotOptions, pairs_of_units, rows_wanted
from workup.workbench import work
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.jobs import Done, Job
from workup.workbench.page import Page, download, fields, folded, messages, named
from workup.workbench.source import Source

_IS_FHIR = (
    "This file holds FHIR Observations. Open the section below, add a table of the diagnoses "
    "with a column named “patient”, and press Pivot."
)


class PivotStep:
    def __init__(self, page: Page, source: Source) -> None:
        self._page, self._source, self._form = page, source, page.sheet("export")
        self._join = reactive.Value[Path | None](None)
        self._dictionary = reactive.Value[Path | None](None)
        self._order = reactive.calc(lambda: attempt(self._export))
        self.job = Job(
            work.pivot,
            lambda: self._order().value,
            "Pick the columns with the case, test and result.",
        )

    def done(self) -> Done[int] | None:
        """The last pivot, if it was of the file that is now uploaded."""
        done = self.job.done()
        return done if done and done.order.path == self._source.path() else None

    def is_of_fhir(self) -> bool:
        return (path := self._source.path()) is not None and fhir.is_fhir(path)

    def view(self) -> Tag:
        page = self._page
        return tags.div(
            page.live(lambda: messages("", [_IS_FHIR] * (self.is_of_fhir() and not self.done()))),
            folded(
                "If the file has a row for each result, not for each case",
                page.live(self._fields),
                page.said(lambda: Attempt(error=self._order().error)),
                page.upload(
                    "join", "A table with a row per case, such as the diagnoses", self._join.set
                ),
                page.live(lambda: named(self._join())),
                page.upload("export_dictionary", "A dictionary for the export", self._describe),
                page.live(lambda: named(self._dictionary())),
                page.job("pivot", self.job, "Pivot"),
                page.live(
                    lambda: (
                        download("pivot", work.PIVOTED, "Pivoted cases") if self.done() else None
                    )
                ),
            ),
        )

    def _describe(self, path: Path) -> None:
        dictionary_entries(path)
        self._dictionary.set(path)

    def _columns(self) -> list[str]:
        return list(fhir.IDS) if self.is_of_fhir() else self._source.columns()

    def _fields(self) -> TagChild:
        form, columns = self._form, self._columns()
        of_tables = (
            form.field("test", "Column with the test", columns),
            form.field("detail", "Column with the specimen", columns, "Optional"),
            form.field("value", "Column with the result", columns),
            form.field("comparator", "Column with the comparator", columns, "Optional: < and >"),
            form.field("unit", "Column with the unit", columns, "Optional"),
            form.field("time", "Column with the time", columns, "Optional"),
            form.field("clock", "Column with the time of day", columns, "If that has only dates"),
        )
        return fields(
            form.field("id", "Column with the case", columns),
            *(() if self.is_of_fhir() else of_tables),
            form.field(
                "before", "Keep results before", hint="A time, or joined columns: date|time"
            ),
            form.field("where", "Keep only rows where", hint="status=final|corrected; fluid=blood"),
            form.field("take", "Of repeats, keep", {"": "the first", "last": "the last"}),
            form.field("repeats", "Results to keep of each test", hint="1 if this is empty"),
            form.field("missing", "Words that mean no result", hint="-99|see lab"),
            form.field("same", "Units that are the same", hint="ng/mL=ug/L|sec=s"),
            form.field("ignore", "Columns that make no difference", hint="ward|admitted"),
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
            raise InputError(
                f"“Results to keep of each test” needs a whole number, not {repeats!r}."
            )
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
