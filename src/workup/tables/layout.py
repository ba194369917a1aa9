"""Where the table lies among a file's rows: its header, its columns, and the rows to pass over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high
from typing import TypeAlias

from workup._utils.limits import MAX_COLUMNS, refuse_past
from workup.data.values import fold, is_missing, readings, tidy
from workup.errors import InputError, listed, notify, repeated

Row: TypeAlias = tuple[int, list[str]]  # the number in the file, from 1, and the cells

HEAD_ROWS = 100  # every guess about the layout rests on this many rows
_SAMPLE_ROWS = 20
_RULE = re.compile(r"[-=_*+:\s]*[-=_*]{3}[-=_*+:\s]*")
_CENTRE, _SPREAD = r"mean|average|median", r"sd|std|st\.? ?dev"
_SUMMARY = re.compile(rf"(grand |sub)?totals?|sum|summe|gesamt|{_CENTRE}|{_SPREAD}", re.IGNORECASE)
_MAY_BE_NO_CASE = re.compile(rf"\W|_|$|{_SUMMARY.pattern}", re.IGNORECASE)


@dataclass(frozen=True)
class TableLayout:
    names: list[str]
    header_row: int | None
    body: Iterator[Row]  # each row has a cell for each name
    headings: list[str]  # a name, or "", for each cell of a row in the file

    @property
    def width(self) -> int:
        return len(self.headings)

    @property
    def places(self) -> list[int]:
        return [place for place, name in enumerate(self.headings) if name]


def may_be_no_case(first_cell: str, layout: TableLayout) -> bool:
    """Whether a row that starts so has to be looked at as a whole."""
    text = tidy(first_cell)
    return text == layout.names[0] or bool(_RULE.fullmatch(text[:200]) or _SUMMARY.match(text))


def find_layout(rows: Iterator[Row], source: str, header: bool, expected: set[str]) -> TableLayout:
    """Split the rows into header and body. `expected` holds folded names that mark the header."""
    head = list(islice((row for row in rows if _filled(row[1])), HEAD_ROWS))
    head = [row for row in head if not _is_rule(row[1])]
    if not head:
        raise InputError(f"{source} is empty.")
    refuse_past(MAX_COLUMNS, max(len(cells) for _, cells in head), "columns", source)
    start = _header_position(head, source, expected) if header else _first_wide(head, 0.0)
    if start:
        notify(
            f"{source}: the table starts in row {head[start][0]}, so the text above it was skipped."
        )
    number, cells = head[start]
    if not header:
        width = max(_used_width(cells) for _, cells in head[start:])
        names = [str(place + 1) for place in range(width)]
        padded = names + [""] * (len(cells) - width)
        return TableLayout(
            names, None, _body(chain(head[start:], rows), padded, source, None), padded
        )
    names = [tidy(cell) for cell in cells]
    names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    check_names([name for name in names if name], source)
    below = head[start + 1 :]
    if below and _is_units_row(below[0][1], [cells for _, cells in below[1:_SAMPLE_ROWS]]):
        notify(f"{source}: row {below[0][0]} was skipped, because it holds units or more headings.")
        below = below[1:]
    body = _body(chain(below, rows), names, source, cells)
    return TableLayout([name for name in names if name], number, body, names)


def check_names(names: list[str], source: str) -> None:
    if twice := repeated(names):
        raise InputError(f"{source} has two columns named {twice[0]!r}. Rename or remove one.")


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _used_width(cells: list[str]) -> int:
    return max(place + 1 for place, cell in enumerate(cells) if cell.strip())


def _is_number(cell: str) -> bool:
    return readings(cell.strip(" $€£%")) != (None, None)


def _is_rule(cells: list[str]) -> bool:
    """Whether the row is a drawn line, or the fence around text copied from a chat."""
    if len(cells) == 1 and cells[0].startswith("```"):
        return True
    return any("---" in cell or "===" in cell or "___" in cell for cell in cells) and bool(
        _RULE.fullmatch("".join(cells)[:200])
    )


def _first_wide(head: list[Row], share: float) -> int:
    """The first row that fills this share of a typical row's cells, as a title does not."""
    counts = [len(_filled(cells)) for _, cells in head]
    typical = median_high(counts)
    least = max(share * typical, min(2, typical))
    return next(
        place
        for place, count in enumerate(counts)
        # pandas and R leave the first column, their row names, without a name.
        if count + (count > 1 and not head[place][1][0]) >= least
    )


def _header_position(head: list[Row], source: str, expected: set[str]) -> int:
    least = median_high(len(_filled(cells)) for _, cells in head) / 2
    found = [
        len(expected.intersection(map(fold, cells))) if len(_filled(cells)) > least else 0
        for _, cells in (head if expected else [])
    ]
    if any(found):
        start = found.index(max(found))
        # Of two rows of headings that both hold the name, the fuller one names the columns.
        if found[start + 1 : start + 2] == [found[start]]:
            start += len(_filled(head[start + 1][1])) > len(_filled(head[start][1]))
        return start
    start = _first_wide(head, 0.75)
    for _, cells in head[start + 1 :]:
        if len(_filled(cells)) <= len(_filled(head[start][1])) or any(map(_is_number, cells)):
            break
        start += 1
    number, cells = head[start]
    if not _is_like_data(cells, [row for _, row in head[start + 1 :] if row != cells]):
        return start
    raise InputError(
        f"{source} seems to have no header: row {number} holds values ({listed(cells, 4)}), "
        "not names. Add a row of column names, or pass --no-header to call them 1, 2 and so on."
        + ("" if expected else " If these are the names, give one of them as --target.")
    )


def _column(rows: list[list[str]], place: int) -> list[str]:
    return [cells[place] for cells in rows if place < len(cells) and not is_missing(cells[place])]


def _is_like_data(cells: list[str], below: list[list[str]]) -> bool:
    filled = _filled(cells)
    if len(filled) > 2 and filled in (
        [str(n + first) for n in range(len(filled))] for first in (0, 1)
    ):
        return False  # columns named by their position
    alike = [
        _is_number(cell) or cell.strip() == "?" or cell in _column(below, place)
        for place, cell in enumerate(cells[:HEAD_ROWS])
        if cell.strip()
    ]
    return 2 * sum(alike) >= len(alike) > 0


def _is_units_row(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row has words above most columns of numbers, and nothing that a case would."""
    if any(map(_is_number, cells)):
        return False
    worded, named = [], False
    for place, cell in enumerate(cells[:HEAD_ROWS]):
        column = _column(below, place)
        if fold(cell) in map(fold, column):
            return False
        if column and all(map(_is_number, column)):
            worded.append(not is_missing(cell))
        elif cell.strip()[:1].isalnum() and fold(cell) not in ("unit", "units", "text"):
            named = True
    # A row with a name of its own and a stray word or two is a case, or a test with a bad price.
    return 2 * sum(worded) >= len(worded) > 0 and (not named or sum(worded) > 2)


def _is_note(cells: list[str], width: int) -> bool:
    """Whether the row is a comment or a footnote rather than a case with few results."""
    filled = _filled(cells)
    if width < 2 or is_missing(filled[0]):
        return False
    if filled[0].startswith("#") and len(cells) < width:
        return True
    prose = filled[0].startswith("#") or ": " in filled[0] or len(filled[0].split()) > 3
    return len(filled) == 1 and prose


def _may_sum_up(word: str, above: list[str]) -> bool:
    """Whether a row that starts so could be a total, under others that start as `above`.

    Sorted cases repeat their label, and `SD` is stable disease unless a mean comes before it.
    """
    word, *above = (fold(each).strip(" :") for each in (word, *above))
    if re.fullmatch(_SPREAD, word) and not any(re.fullmatch(_CENTRE, each) for each in above):
        return False
    return _SUMMARY.fullmatch(word) is not None and [word] != above[-1:]


def _body(
    rows: Iterator[Row], names: list[str], source: str, header: list[str] | None
) -> Iterator[Row]:
    """The rows that are cases, cut to the named columns."""
    named = [place for place, name in enumerate(names) if name]
    nameless = [place for place, name in enumerate(names) if not name]
    width, needed = len(names), named[-1] + 1
    unnamed: set[int] = set()
    short: list[int] = []
    passed: list[int] = []
    summaries: list[Row] = []  # held back: they are cases if an ordinary row follows
    summary_words: set[str] = set()
    for number, cells in rows:
        is_summary = False
        if (
            len(cells) != width
            or not cells[needed - 1]
            or cells == header
            or _MAY_BE_NO_CASE.match(cells[0])
        ):
            filled = _filled(cells)
            if not filled or _is_rule(cells):
                continue
            if cells == header or _is_note(cells, needed):
                passed.append(number)
                continue
            if _filled(cells[width:]):
                raise InputError(
                    f"{source}, row {number} has {_used_width(cells)} cells, but the table has "
                    f"{width} columns. Put quotes around a value that holds the separator, "
                    "such as a decimal comma, or name every column."
                )
            if len(cells) < needed:
                short.append(number)
            cells = cells[:width] + [""] * (width - len(cells))
            is_summary = (
                filled[0] not in summary_words
                and _may_sum_up(filled[0], [_filled(held)[0] for _, held in summaries])
                and all(map(_is_number, filled[1:]))
            )
        if nameless:
            unnamed.update(place + 1 for place in nameless if cells[place].strip())
            cells = [cells[place] for place in named]
        if is_summary:
            summaries.append((number, cells))
            continue
        if summaries:
            summary_words.update(cell for _, held in summaries for cell in held)
            yield from summaries
            summaries.clear()
        yield number, cells
    if passed := passed + [number for number, _ in summaries]:
        notify(
            f"{source}: a note, total or repeated header was skipped in {_places('row', passed)}."
        )
    if short:
        notify(
            f"{source}: there are too few cells in {_places('row', short)}. The absent cells at "
            "the end count as empty."
        )
    if unnamed:
        notify(
            f"{source}: left out {_places('column', sorted(unnamed))}, with values but no name. "
            "To use a column, give it a name."
        )


def _places(noun: str, numbers: list[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} " + listed(numbers).replace("'", "")
