"""Step 1: the cases, their label, and how each column is read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup import workflows
from workup.data.dictionary import matched
from workup.data.frames import LabelledTable
from workup.data.reading import Kind
from workup.data.values import fold
from workup.errors import InputError, listed
from workup.report.reading import kind_of, overview, values_of
from workup.tables.cases import column_names
from workup.tables.dictionaries import dictionary_entries
from workup.tables.options import TableOptions
from workup.workbench import controls
from workup.workbench.attempts import Attempt, attempt, new_folder
from workup.workbench.jobs import Done
from workup.workbench.page import Page, distinct, folded, step
from workup.workbench.recipe import DICTIONARY
from workup.workbench.sheets import ONLY_ROW
from workup.workbench.source import Source, label_fields, labelled
from workup.workbench.steps.pivot import PivotStep
from workup.workbench.uploads import refuse_other_columns
from workup.workbench.wording import Control
from workup.workflows.explore import training_table
from workup.workflows.options import CasesFile

_CASES = Control("A table of past cases", hint="One row for each case, with its diagnosis")
_DICTIONARY = Control("Data dictionary", hint="It is copied into the table above")
_CLEAR = "Clear the corrections"


@dataclass(frozen=True)
class ReadCases:
    file: CasesFile
    dictionary: bytes  # how every column was read
    table: LabelledTable
    summary: dict[str, Any]
    overview: list[str]
    read_as: dict[str, str]


class CasesStep:
    def __init__(self, page: Page) -> None:
        self._page, self._source = page, Source(page, "cases", "cases")
        self._labels, self._dictionary = page.sheet("labels"), page.sheet("dictionary")
        self._carried = page.sheet("carried")  # the corrections when the file was last changed
        self.pivot = PivotStep(page.part(controls.PIVOTING), self._source)
        self._file = distinct(self._file_in_use)
        self.columns = distinct(lambda: self._header().value or [])
        self._labelled = distinct(lambda: labelled(*self._file(), self._labels, self.columns()))
        self.read = reactive.calc(self._read)
        page.texts.append(self._readings)
        self.pivot.job.when_done.append(self._follow_pivot)

    def take(self, file: CasesFile) -> None:
        self._source.reset(file.path)
        self.pivot.job.restore(None)
        self._labels.fill({ONLY_ROW: {"target": file.target}})
        self._clear()
        for dictionary in file.reading.paths:
            self._describe(dictionary)
            self._page.box("described").use(dictionary)

    def view(self, demo: Tag) -> Tag:
        page = self._page
        return step(
            "1. Cases",
            tags.div(page.upload("cases", _CASES, self._carry), demo, class_="beside"),
            self._source.layout_view(),
            self.pivot.view(),
            page.live(
                lambda: (self.columns() and label_fields(self._labels, self.columns())) or None
            ),
            page.live(self._overview),
            page.said(self.read),
            page.live(self._about_carried),
            page.live(self._sheet),
            folded(
                "If you have a data dictionary",
                page.upload("described", _DICTIONARY, self._describe),
                page.button(_CLEAR, self._clear, confirm="Clear all corrections to the columns?"),
            ),
        )

    def _file_in_use(self) -> tuple[Path | None, TableOptions]:
        if pivoted := self.pivot.cases():
            return pivoted, TableOptions()
        return self._source.path(), self._source.reading()

    def _carry(self, path: Path) -> None:
        if path != self._source.path():
            self._carried.fill(self._dictionary.rows())

    def _clear(self) -> None:
        self._dictionary.fill({})
        self._carried.fill({})
        self._page.box("described").use(None)

    def _follow_pivot(self, done: Done[int]) -> None:
        """A pivot knows each test's unit and code. All else that the user has typed stays."""
        rows = {row["column"]: row for row in dictionary_entries(done.folder / DICTIONARY)}
        for column, row in self._dictionary.rows().items():
            said = {field: text for field, text in row.items() if text}
            found = rows.get(column, {})
            facts = {field: found[field] for field in ("unit", "code") if field in found}
            rows[column] = found | said | facts  # the table may hold those of another export
        self._dictionary.fill(rows)

    def _header(self) -> Attempt[list[str]]:
        path, reading = self._file()
        return (
            self._source.header()
            if path == self._source.path()
            else attempt(column_names, path, reading)
        )

    def _read(self) -> Attempt[ReadCases]:
        if (file := self._labelled()) is None:
            return Attempt(error="" if self.pivot.is_of_fhir() else self._source.header().error)
        if self.pivot.done() and self.pivot.job.is_stale():
            return Attempt(error="You have changed the pivot's settings. Press “Pivot” again.")
        rows = self._dictionary.rows()
        return attempt(
            _read, file, [{**rows[c], "column": c} for c in self._results() if c in rows]
        )

    def _results(self) -> list[str]:
        file = self._labelled()
        return [column for column in self.columns() if file and column != file.target]

    def _describe(self, path: Path) -> None:
        rows = {row["column"]: row for row in dictionary_entries(path)}
        if not self.columns():
            raise InputError("Upload the cases first, and then their dictionary.")
        if not self._dictionary.is_empty():
            refuse_other_columns(path, rows, self.columns(), _CLEAR)
        if not (rows := matched(rows, self.columns())):
            raise InputError(f"{path.name} was not used: it describes none of your columns.")
        for row in rows.values():  # as the lists of choices spell them
            row |= {field: fold(row[field]) for field in ("kind", "blank") if field in row}
        self._dictionary.fill({**self._dictionary.rows(), **rows})

    def _overview(self) -> TagChild:
        return tags.p(" · ".join(read.overview)) if (read := self.read().value) else None

    def _about_carried(self) -> TagChild:
        old, now = self._carried.rows(), self._dictionary.rows()
        kept = [c for c in self._results() if any(old.get(c, {}).values()) and old[c] == now.get(c)]
        notice = f"Your corrections for the earlier file still apply to {listed(kept)}."
        return self._page.messages("", [notice] if kept else [])

    def _readings(self) -> dict[str, str]:
        read_as = read.read_as if (read := self.read().value) else {}
        return {
            f"read-{place}": read_as.get(name, "") for place, name in enumerate(self._results())
        }

    def _sheet(self) -> TagChild:
        if not (columns := self._results()):
            return None
        with reactive.isolate():
            cells = {
                c: tags.span(text, id=key)
                for c, (key, text) in zip(columns, self._readings().items(), strict=True)
            }
        lead: dict[str, Callable[[str], TagChild]] = {"Column": tags.b, "Read as": cells.get}
        choices = {"kind": get_args(Kind), "blank": ("unknown", "result")}
        return tags.div(
            tags.h3(controls.COLUMNS.label),
            tags.p(
                "Check each column under “Read as”. If it is wrong, correct it in the cells to "
                "the right. If it is right, leave them as they are."
            ),
            self._dictionary.table(columns, lead, controls.CORRECTIONS, choices),
        )


def _read(file: CasesFile, corrections: list[dict[str, str]]) -> ReadCases:
    reading, written = replace(file.reading, dictionary=corrections), new_folder() / DICTIONARY
    summary, frame = workflows.check_table(
        file.path, file.target, reading, None, written, file.group
    )
    read_as = {
        name: f"{kind_of(column)}: {values_of(frame[name], column)}"
        + f"; {column['missing']:,} missing" * bool(column["missing"])
        for name, column in summary["columns"].items()
    }
    table = training_table(replace(file, reading=reading))
    return ReadCases(
        file, written.read_bytes(), table, summary, overview(summary, frame, file.target), read_as
    )
