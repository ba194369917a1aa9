"""A data dictionary, from a file or a frame."""

import os
from typing import Any

from workup.data.dictionary import FIELDS, entries
from workup.data.frames import as_table, is_frame
from workup.errors import InputError, about
from workup.tables.files import open_table
from workup.tables.writing import unguarded


def dictionary_entries(dictionary: Any) -> list[dict[str, str]]:
    """The checked rows of a path or a frame. They are taken again as they are."""
    if isinstance(dictionary, str | os.PathLike):
        with open_table(dictionary, expected=set(FIELDS), sheet=None, encoding=None) as table:
            _, columns = table.whole(set(table.names))
        texts = zip(*(map(unguarded, cells.tidied()) for cells in columns), strict=True)
        with about(table.source):
            return entries(dict(zip(table.names, row, strict=True)) for row in texts)
    if is_frame(dictionary):
        return entries(as_table(dictionary).frame.to_dict("records"))
    if isinstance(dictionary, list | tuple) and all(isinstance(row, dict) for row in dictionary):
        return entries(dictionary)
    raise InputError(f"A dictionary is a path or a frame, not {type(dictionary).__name__}.")
