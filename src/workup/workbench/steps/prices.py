"""Step 2: the price list, uploaded or typed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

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
from workup.workbench.jobs import Done
from workup.workbench.page import Page, Reply, distinct, step
from workup.workbench.recipe import PRICES
from workup.workbench.sheets import Row
from workup.workbench.steps.cases import CasesStep, ReadCases
from workup.workbench.uploads import refuse_other_columns
from workup.workbench.wording import Control
from workup.workflows.explore import check_prices

_FIRST_ROW = 2  # as in the file, under its header
_PRICE_LIST = Control(
    "A price list", hint="It replaces the table. You can also type into the table"
)
_PROPOSED = ("test", "reveals", "after", "code")
_CLEAR = "Clear the table"
_HELP = (
    "Give each test a cost. Write 0 for what is already known, such as age. Leave the cost empty "
    "to leave the test out. For a panel, list its columns under “Reveals”, as in Na|K. Tests in "
    "one “Group” share a fee: after the first, each is charged its discounted cost. “Not if” says "
    "who must not have the test, as in egfr < 30|pregnant = yes. “Needed for” names a diagnosis "
    "that is never given without the test."
)


@dataclass(frozen=True)
class Priced:
    task: Task
    prices: bytes | None


class PricesStep:
    def __init__(self, page: Page, cases: CasesStep) -> None:
        self._page, self._cases, self._sheet = page, cases, page.sheet("prices")
        self.priced = reactive.calc(self._priced)
        self._box, self._columns = page.box("price_list"), distinct(self._priceable)
        # The last that were known, so that the rows stay while step 1 shows an error.
        self._known = reactive.Value[list[str] | None](None)
        self._keys = distinct(lambda: list(self._rows()))
        reactive.effect(self._follow_columns)
        cases.pivot.job.when_done.append(self._follow_pivot)

    def take(self, path: Path) -> None:
        self._replace(_rows_of(path))
        self._box.use(path)

    def view(self) -> Tag:
        page = self._page
        return step(
            "2. Prices",
            page.upload("price_list", _PRICE_LIST, self._upload),
            page.live(self._table),
            tags.div(
                page.button("Add a row", self._add_row),
                page.offer("Download the prices", self._written),
                page.button(_CLEAR, self._clear, confirm="Clear all prices?"),
                class_="controls",
            ),
            page.said(self.priced),
        )

    def _upload(self, path: Path) -> None:
        rows, typed = _rows_of(path), self._sheet.rows().values()
        if any(map(_says_more, typed)):
            columns = self._cases.columns() or _revealed(typed)
            refuse_other_columns(path, _revealed(rows), columns, _CLEAR)
        self._replace(rows)

    def _clear(self) -> None:
        self._replace([])
        self._box.use(None)

    def _add_row(self) -> Reply:
        self._sheet.fill({**self._sheet.rows(), (key := uuid4().hex): {}})
        return Reply("focus", self._sheet.cell(key, "test"))

    def _written(self) -> Path:
        rows, path = list(self._rows().values()), new_folder() / PRICES
        write_csv([pd.DataFrame(rows, columns=_fields(rows))], path)
        return path

    def _priceable(self) -> list[str] | None:
        if (read := self._cases.read().value) is None:
            return None
        columns = read.summary["columns"]
        return [c for c in read.table.X if not (columns[c]["ignored"] or columns[c]["identifier"])]

    def _follow_columns(self) -> None:
        if (columns := self._columns()) is not None:
            with reactive.isolate():
                self._known.set(columns)
                self._fill(self._sheet.rows())

    def _follow_pivot(self, done: Done[int]) -> None:
        """A pivot proposes panels, which are shown unless the table holds more than a pivot's."""
        rows = self._sheet.rows().values()
        if not any(text for row in rows for field, text in row.items() if field not in _PROPOSED):
            self._replace(_rows_of(done.folder / PRICES))

    def _replace(self, rows: Iterable[Row]) -> None:
        self._fill({uuid4().hex if _says_more(r) else _key_of(r["test"]): r for r in rows})

    def _fill(self, rows: Mapping[str, Row]) -> None:
        """With a row for each column that these do not name."""
        named = Names(dict.fromkeys(_revealed(rows.values())))
        more = {_key_of(c): {"test": c} for c in self._columns() or () if named.find(c) is None}
        self._sheet.fill({**rows, **{key: row for key, row in more.items() if key not in rows}})

    def _rows(self) -> dict[str, Row]:
        """Without the untouched rows of columns that cannot be priced now."""
        known = self._known()
        wanted = {_key_of(column) for column in known or ()}
        return {
            key: row
            for key, row in self._sheet.rows().items()
            if known is None
            or key in wanted
            or key != _key_of(row.get("test", ""))
            or _says_more(row)
        }

    def _table(self) -> TagChild:
        rows, numbers = self._sheet.shown(), {k: n for n, k in enumerate(self._keys(), _FIRST_ROW)}
        if not numbers:
            return None
        headings = {f: Control(f.replace("_", " ").capitalize()) for f in _fields(rows.values())}
        table = self._sheet.table(
            list(numbers), {"Row": numbers.get}, headings, name_of=lambda key: f"row {numbers[key]}"
        )
        return tags.div(tags.p(_HELP), table)

    def _priced(self) -> Attempt[Priced]:
        if (read := (cases := self._cases.read()).value) is None:
            return Attempt()
        priced = attempt(_checked, read, list(self._rows().values()))
        return Attempt(
            priced.value, priced.error, tuple(n for n in priced.notices if n not in cases.notices)
        )


def _key_of(column: str) -> str:
    return f"column {column}"


def _revealed(rows: Iterable[Row]) -> list[str]:
    return [
        name
        for row in rows
        for name in split_joined(row.get("reveals", "")) or [row.get("test", "")]
    ]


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
