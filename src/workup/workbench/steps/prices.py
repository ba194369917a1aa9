"""Step 2: the price list, uploaded or typed."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from htmltools import Tag, TagChild, tags
from shiny import reactive

from workup.data.names import Names
from workup.data.values import number_text, split_joined
from workup.errors import notify
from workup.problem.task import Task
from workup.tables.prices import HEADERS, read_price_list
from workup.tables.writing import write_csv
from workup.workbench.attempts import Attempt, attempt, new_folder
from workup.workbench.page import Page, distinct, step
from workup.workbench.recipe import PRICES
from workup.workbench.sheets import Row
from workup.workbench.steps.cases import CasesStep, ReadCases
from workup.workflows.explore import check_prices

_FIRST_ROW = 2  # as in the file, under its header
_HELP = (
    "Give each test a cost: 0 for what is known at intake, and nothing to leave it out. A panel "
    "lists the columns that it reveals, as in Na|K. Tests of one group share a fee: after the "
    "first, each is at its discounted cost. “Not if” bars a test, as in egfr < 30|pregnant = yes. "
    "“Needed for” names a diagnosis that is not given without it."
)


@dataclass(frozen=True)
class Priced:
    task: Task
    prices: bytes | None


class PricesStep:
    def __init__(self, page: Page, cases: CasesStep) -> None:
        self._page, self._cases, self._sheet = page, cases, page.sheet("prices")
        self.priced = reactive.calc(self._priced)
        self._columns = distinct(self._priceable)
        reactive.effect(self._follow_columns)
        reactive.effect(self._follow_pivot)

    def take(self, path: Path) -> None:
        self._fill(_rows_of(path))

    def view(self) -> Tag:
        page = self._page
        return step(
            "2. Prices",
            page.upload("price_list", "A price list, or type into the table", self.take),
            page.live(self._table),
            tags.div(
                page.button("Add a row", lambda: self._fill(self._sheet.rows().values(), {})),
                page.button("Clear the table", lambda: self._fill([]), confirm="Clear all prices?"),
                class_="controls",
            ),
            page.said(self.priced),
        )

    def _priceable(self) -> list[str] | None:
        if (read := self._cases.read().value) is None:
            return None
        columns = read.summary["columns"]
        return [c for c in read.table.X if not (columns[c]["ignored"] or columns[c]["identifier"])]

    def _follow_columns(self) -> None:
        if self._columns() is not None:
            with reactive.isolate():
                self._fill(row for row in self._sheet.rows().values() if _says_more(row))

    def _follow_pivot(self) -> None:
        """A pivot proposes panels, which are shown unless prices have been given."""
        done = self._cases.pivot.job.done()
        with reactive.isolate():
            if done and not any(row.get("cost") for row in self._sheet.rows().values()):
                self.take(done.folder / PRICES)

    def _fill(self, rows: Iterable[Row], *last: Row) -> None:
        """With a row for each column that these do not name."""
        rows = list(rows)
        revealed = (split_joined(row.get("reveals", "")) or [row.get("test", "")] for row in rows)
        named = Names({name: None for names in revealed for name in names})
        rows += [{"test": name} for name in self._columns() or () if named.find(name) is None]
        self._sheet.fill({f"row {n}": row for n, row in enumerate([*rows, *last], _FIRST_ROW)})

    def _table(self) -> TagChild:
        if not (rows := self._sheet.shown()):
            return None
        headings = {field: field.replace("_", " ").capitalize() for field in _fields(rows.values())}
        return tags.div(
            tags.p(_HELP), self._sheet.table(list(rows), {"Row": lambda row: row[4:]}, headings)
        )

    def _priced(self) -> Attempt[Priced]:
        if (read := (cases := self._cases.read()).value) is None:
            return Attempt()
        priced = attempt(_checked, read, list(self._sheet.rows().values()))
        return Attempt(
            priced.value, priced.error, tuple(n for n in priced.notices if n not in cases.notices)
        )


def _rows_of(path: Path) -> list[Row]:
    cells = read_price_list(path).map(_text, na_action="ignore").fillna("")
    return list(cells.to_dict("records"))


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else number_text(cell)


def _says_more(row: Row) -> bool:
    """Than the name of a test."""
    return any(text.strip() for field, text in row.items() if field != "test")


def _fields(rows: Iterable[Row]) -> list[str]:
    """An uploaded list's own are kept, so that a misspelt heading gets its notice."""
    return list(dict.fromkeys([*HEADERS, *(field for row in rows for field in row)]))


def _checked(read: ReadCases, rows: list[Row]) -> Priced:
    has_cost = [bool(row.get("cost", "").strip()) for row in rows]
    if not any(has_cost):
        notify("No test has a cost, so each column costs 1.")
        return Priced(check_prices(read.table, None), None)
    frame, path = pd.DataFrame(rows, columns=_fields(rows)), new_folder() / PRICES
    write_csv([frame[has_cost].reindex(frame.index)], path)  # errors then have the table's numbers
    task = check_prices(read.table, path)
    write_csv([frame[has_cost]], path)
    return Priced(task, path.read_bytes())
