"""Users' files as data frames, and data frames as files that are safe in a spreadsheet."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workup.tables.cases import iter_table, read_table

__all__ = ["iter_table", "read_table"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `tables.values` comes without pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from workup.tables import cases

    return getattr(cases, name)
