"""An uploaded table, with what the user says of its layout and its labels."""

from pathlib import Path

from htmltools import Tag, TagChild
from shiny import reactive

from workup.data.values import split_joined
from workup.tables.cases import column_names
from workup.tables.options import TableOptions
from workup.workbench.attempts import Attempt, attempt
from workup.workbench.page import Page, distinct, fields, folded
from workup.workbench.sheets import Sheet
from workup.workflows.options import NO_GROUP, CasesFile


class Source:
    def __init__(self, page: Page, name: str) -> None:
        self._page, self._layout = page, page.sheet(f"{name}-layout")
        self.path = reactive.Value[Path | None](None)
        self.reading = distinct(self._reading)
        self.header = reactive.calc(self._header)
        self.columns = distinct(lambda: self.header().value or [])

    def reset(self, path: Path) -> None:
        """For a file whose layout needs no telling."""
        self.path.set(path)
        self._layout.fill({})

    def layout_view(self) -> Tag:
        layout = self._layout
        return folded(
            "If the file is not read as it should be",
            self._page.live(
                lambda: fields(
                    layout.field("sheet", "Sheet", hint="--sheet: its name or number"),
                    layout.field("encoding", "Encoding", hint="--encoding, such as cp1250"),
                    layout.field(
                        "header",
                        "Row of names",
                        {"": "There is one", "no": "There is none"},
                        "--no-header",
                    ),
                )
            ),
        )

    def _reading(self) -> TableOptions:
        sheet, encoding, header = map(self._layout.text, ("sheet", "encoding", "header"))
        return TableOptions(sheet or None, encoding or None, not header)

    def _header(self) -> Attempt[list[str]]:
        path = self.path()
        return Attempt() if path is None else attempt(column_names, path, self.reading())


def label_fields(labels: Sheet, columns: list[str]) -> TagChild:
    patients = {NO_GROUP: "(each row is a different patient)"} | {name: name for name in columns}
    return fields(
        labels.field("target", "Column with the diagnosis", columns),
        labels.field("group", "Column with the patient", patients, "Looked for if this is empty"),
    )


def report_fields(sheet: Sheet, classes: list[str]) -> TagChild:
    """What only the user can tell a report."""
    return fields(
        sheet.field("healthy", "Class without disease", classes, "Needed to count missed disease"),
        sheet.field(
            "confirm",
            "Real tests that give the diagnosis away",
            hint="--confirm: only if a warning names them. Write a|b",
        ),
    )


def confirmed(sheet: Sheet) -> tuple[str, ...]:
    return tuple(split_joined(sheet.text("confirm")))


def labelled(
    path: Path | None, reading: TableOptions, labels: Sheet, columns: list[str]
) -> CasesFile | None:
    target, group = labels.picked("target", columns), labels.picked("group", [*columns, NO_GROUP])
    return None if path is None or target is None else CasesFile(path, target, group, reading)
