"""What the user has typed, and the controls for it. It outlives the page and its reloads."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from htmltools import Tag, TagAttrs, TagChild, tags
from shiny import reactive

from workup.workbench.wording import Control

Row: TypeAlias = Mapping[str, str]
MAX_ROWS_SHOWN = 500
ONLY_ROW = ""


class Sheet:
    """Text by row and field. A form is a sheet with only one row.

    Controls are drawn from `shown`, which typing does not change, so they keep the cursor. A row's
    key must never pass to another row: what is typed may arrive after the rows have changed.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows = reactive.Value[Mapping[str, Row]]({})
        self._drawing = reactive.Value(0)

    def text(self, field: str, row: str = ONLY_ROW) -> str:
        return self.rows().get(row, {}).get(field, "").strip()

    def picked(self, field: str, choices: Iterable[str]) -> str | None:
        """None if the choice was made for another file, which had other columns or classes."""
        text = self.rows().get(ONLY_ROW, {}).get(field, "")
        return text if text in choices else None

    def is_empty(self) -> bool:
        return not any(text.strip() for row in self.rows().values() for text in row.values())

    def cell(self, row: str, field: str) -> str:
        """How the browser knows a control."""
        return json.dumps([self.name, row, field])

    def edit(self, row: str, field: str, text: str) -> None:
        if (cells := self.rows().get(row, {})).get(field, "") != text:
            self.rows.set({**self.rows(), row: {**cells, field: text}})

    def fill(self, rows: Mapping[str, Row]) -> None:
        with reactive.isolate():
            self.rows.set(rows)
            self._drawing.set(self._drawing() + 1)

    def shown(self) -> Mapping[str, Row]:
        self._drawing()
        with reactive.isolate():
            return self.rows()

    def control(
        self,
        field: str,
        choices: Mapping[str, str] | Sequence[str] | None = None,
        row: str = ONLY_ROW,
        **attributes: str,
    ) -> Tag:
        """`choices` go from value to wording. The empty one is always among them."""
        text = self.shown().get(row, {}).get(field, "")
        own: TagAttrs = {"data-cell": self.cell(row, field), **attributes}
        if choices is None:
            return tags.input({"type": "text", **own}, value=text, autocomplete="off")
        named = choices if isinstance(choices, Mapping) else {word: word for word in choices}
        options = ({"": ""} | dict(named)).items()
        return tags.select(own, *(tags.option(w, value=v, selected=v == text) for v, w in options))

    def field(
        self, field: str, about: Control, choices: Mapping[str, str] | Sequence[str] | None = None
    ) -> Tag:
        key = f"{self.name}-{field}"
        control = self.control(
            field, choices, ONLY_ROW, **{"id": key, "aria-describedby": f"{key}-hint"}
        )
        hint = tags.small(about.hint, id=f"{key}-hint")
        return tags.div(tags.label(about.label, for_=key), control, hint)

    def table(
        self,
        rows: Sequence[str],
        lead: Mapping[str, Callable[[str], TagChild]],
        fields: Mapping[str, Control],
        choices: Mapping[str, Sequence[str]] | None = None,
        name_of: Callable[[str], str] = str,
    ) -> Tag:
        """`lead` has what cannot be typed, by heading. `name_of` a row is for screen readers."""

        def line(row: str) -> Tag:
            typed = (
                self.control(
                    field,
                    (choices or {}).get(field),
                    row,
                    **{"aria-label": f"{about.label}: {name_of(row)}"},
                )
                for field, about in fields.items()
            )
            return tags.tr(*map(tags.td, [*(cell(row) for cell in lead.values()), *typed]))

        headings = (
            tags.th(about.label, tags.small(f"as in {about.hint}") if about.hint else None)
            for about in fields.values()
        )
        shown = [*rows[:-1][: MAX_ROWS_SHOWN - 1], *rows[-1:]]  # the last may just have been added
        table = tags.table(
            tags.thead(tags.tr(*map(tags.th, lead), *headings)), tags.tbody(*map(line, shown))
        )
        more = (
            f"Only {MAX_ROWS_SHOWN} of the {len(rows):,} rows are shown. "
            "To change the others, upload a file."
        )
        return tags.div(
            tags.div(table, class_="sheet", id=self.name),
            more if len(rows) > MAX_ROWS_SHOWN else None,
        )
