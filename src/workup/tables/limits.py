"""The largest files that workup reads."""

from workup.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000  # of a table held in memory; a streamed one has no limit
MAX_TEXT_BYTES = 500_000_000  # likewise
MAX_WORKBOOK_BYTES = 300_000_000  # unpacked
MAX_TESTS = 20_000  # rows of a price list


def refuse_past(limit: int, size: int, what: str, source: str) -> None:
    if size > limit:
        raise InputError(
            f"{source} has more than {limit:,} {what}, which is the limit. "
            "Save a smaller table, with only the rows and columns that you need."
        )
