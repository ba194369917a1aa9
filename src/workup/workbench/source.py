"""An uploaded table, with what the user says of its layout and its labels."""

from pathlib import Path

from htmltools import Tag, TagChild
from shiny import reactive

from workup.data.values import split_joined
from workup.tables.cases import column_names
from workup.tables.options import TableOptions
from workup.workbench import controls
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.page import Page, distinct, fields, folded
from workup.workbench.sheets import Sheet
from workup.workbench.wording import Control
from workup.workflows.options import NO_GROUP, CasesFile


class Source:
    def __init__(self, page: Page, name: str, box: str) -> None:
        self._page, self._layout, self._box = page, page.sheet(f"{name}-layout"), page.box(box)
        self.path = self._box.path
        self.reading = distinct(self._reading)
        self.header = reactive.calc(self._header)
        self.columns = distinct(lambda: self.header().value or [])

    def reset(self, path: Path) -> None:
        """For a file whose layout needs no telling."""
        self._box.use(path)
        self._layout.fill({})

    def layout_view(self) -> Tag:
        choices = {"header": {"": "There is one", "no": controls.NO_NAMES}}

        def form() -> Tag:
            asked = controls.LAYOUT.items()
            return fields(*(self._layout.field(n, about, choices.get(n)) for n, about in asked))

        return folded("If the file is not read correctly", self._page.live(form))

    def _reading(self) -> TableOptions:
        sheet, encoding, header = map(self._layout.text, ("sheet", "encoding", "header"))
        return TableOptions(sheet or None, encoding or None, not header)

    def _header(self) -> Attempt[list[str]]:
        path = self.path()
        return Attempt() if path is None else attempt(column_names, path, self.reading())


def label_fields(labels: Sheet, columns: list[str], target: Control = controls.TARGET) -> TagChild:
    patients = {NO_GROUP: controls.OWN_PATIENTS} | {name: name for name in columns}
    return fields(
        labels.field("target", target, columns), labels.field("group", controls.GROUP, patients)
    )


def report_fields(sheet: Sheet, classes: list[str]) -> TagChild:
    """What only the user can tell a report."""
    return fields(
        sheet.field("healthy", controls.HEALTHY, classes), sheet.field("confirm", controls.CONFIRM)
    )


def confirmed(sheet: Sheet) -> tuple[str, ...]:
    return tuple(split_joined(sheet.text("confirm")))


def labelled(
    path: Path | None, reading: TableOptions, labels: Sheet, columns: list[str]
) -> CasesFile | None:
    target, group = labels.picked("target", columns), labels.picked("group", [*columns, NO_GROUP])
    return None if path is None or target is None else CasesFile(path, target, group, reading)
