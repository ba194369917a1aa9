"""What the user has typed, and the controls for it. It outlives the page and its reloads."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from htmltools import Tag, TagAttrs, TagChild, tags
from shiny import reactive

Row: TypeAlias = Mapping[str, str]
MAX_ROWS_SHOWN = 500
ONLY_ROW = ""


class Sheet:
    """Text by row and field. A form is a sheet with only one row.

    Controls are drawn from `shown`, which typing does not change, so they keep the cursor.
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
        own: TagAttrs = {"data-cell": json.dumps([self.name, row, field]), **attributes}
        if choices is None:
            return tags.input({"type": "text", **own}, value=text, autocomplete="off")
        named = choices if isinstance(choices, Mapping) else {word: word for word in choices}
        options = ({"": ""} | dict(named)).items()
        return tags.select(own, *(tags.option(w, value=v, selected=v == text) for v, w in options))

    def field(
        self,
        field: str,
        label: str,
        choices: Mapping[str, str] | Sequence[str] | None = None,
        hint: str = "",
    ) -> Tag:
        key = f"{self.name}-{field}"
        control = self.control(
            field, choices, ONLY_ROW, **{"id": key, "aria-describedby": f"{key}-hint"}
        )
        return tags.div(tags.label(label, for_=key), control, tags.small(hint, id=f"{key}-hint"))

    def table(
        self,
        rows: Sequence[str],
        lead: Mapping[str, Callable[[str], TagChild]],
        fields: Mapping[str, str],
        choices: Mapping[str, Sequence[str]] | None = None,
    ) -> Tag:
        """`lead` has what cannot be typed, by heading. `fields` go from field to heading."""

        def line(row: str) -> Tag:
            typed = (
                self.control(
                    field, (choices or {}).get(field), row, **{"aria-label": f"{heading}: {row}"}
                )
                for field, heading in fields.items()
            )
            return tags.tr(*map(tags.td, [*(cell(row) for cell in lead.values()), *typed]))

        head = tags.thead(tags.tr(*map(tags.th, [*lead, *fields.values()])))
        table = tags.table(head, tags.tbody(*map(line, rows[:MAX_ROWS_SHOWN])))
        more = f"The first {MAX_ROWS_SHOWN} of {len(rows):,} rows. To change others, upload a file."
        return tags.div(
            tags.div(table, class_="sheet", id=self.name),
            more if len(rows) > MAX_ROWS_SHOWN else None,
        )
