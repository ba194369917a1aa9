"""What looks wrong in a table of past cases. All of it is pointed out, and none of it changed."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup.data.reading import ColumnReading
from workup.data.values import number_text
from workup.errors import notify

MAX_ROWS_JUDGED = 5000
_MIN_DISTINCT = 20
_NEARLY_ALL = 0.98
_NINE_DIGITS = 1e8  # as health and telephone numbers have; no result is measured so finely
_MISSING_CODE = re.compile(r"-?9+(\.9+)?|-?(7{3,}|8{3,}|9+[78])|-1|0")
_TWO_NUMBERS = re.compile(r"\d+([.,]\d+)? ?/ ?\d+([.,]\d+)?")
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|mrn|identifier|^index$|unnamed|accession|(row|record|case|patient|file|sl)"
    r"[\W_]*(no|nr|num|number|id)?\W*$|(subject|sample|specimen|study|hospital|pat|pt)"
    r"[\W_]*(no|nr|num|number|id)\W*$)($|[\W_]))|[a-z](ID|Id)$"
)
_MAX_LONG_COLUMNS = 15


def point_out_numbers(name: str, known: Floats, reading: ColumnReading) -> None:
    """`known` holds a column's numbers, sorted."""
    starts = np.flatnonzero(np.append(True, known[1:] != known[:-1]))
    distinct, counts = known[starts], np.diff(starts, append=len(known))
    for end in (0, -1):
        code, n_cells = number_text(distinct[end]), int(counts[end])
        others = known[n_cells:] if end == 0 else known[:-n_cells]
        if _MISSING_CODE.fullmatch(code) and _stands_apart(distinct[end], n_cells, others, reading):
            notify(
                f"Column {name!r} has {code} in {n_cells:,} of its cells, far from its other "
                f"results ({others[0]:.6g} to {others[-1]:.6g}). If that is a code for a missing "
                f"result, pass --missing '{name}={code}', or list it under 'missing' in a "
                "--dictionary."
            )
    if reading.unit == "%" and known[0] >= 0 and known[-1] <= 1:
        notify(
            f"Column {name!r} is in %, but no result is above 1. A workbook stores 47% as 0.47: "
            "if that happened here, save the table as CSV, which keeps the 47%."
        )
    if filled := spikes(distinct, counts):
        share = counts[filled].sum() / len(known)
        values = " or ".join(number_text(value) for value in distinct[filled[:3]])
        notify(
            f"Column {name!r} is exactly {values} for {share:.0%} of its results, so its missing "
            "results were probably filled in. If that was done for each diagnosis separately, the "
            "values reveal the diagnosis, and the policy will look better than it is. Empty those "
            f"cells again, or pass --missing '{name}={number_text(distinct[filled[0]])}'."
        )


def _stands_apart(code: float, n_cells: int, others: Floats, reading: ColumnReading) -> bool:
    if not len(others) or n_cells + len(others) <= _MIN_DISTINCT:
        return False
    if others[0] == others[-1] and -1 <= code < 99:  # two levels, such as 0 and 9
        return False
    gap = max(others[0] - code, code - others[-1])
    if code > 0:
        return bool(gap > (others[-1] - others[0]) * (1 if n_cells > 1 else 3))
    if code < -1:
        return bool(others[0] >= 0 or (n_cells > 1 and gap > others[-1] - others[0]))
    # A 0 or -1 is often a real result, such as the low end of a scale.
    spread = others[3 * len(others) // 4] - others[len(others) // 4]
    graded = len(np.unique(others)) < _MIN_DISTINCT
    return not graded and not reading.zeros and others[0] >= 0 and (code < 0 or gap > spread)


def spikes(distinct: Floats, counts: Ints) -> list[int]:
    """The commonest values, if they lie in the body of the column and stand out as fills do.

    A mean has more decimals than the results around it. A median is merely far too common.
    """
    if len(distinct) < _MIN_DISTINCT / 2:
        return []
    commonest, found = np.argsort(-counts, kind="stable")[:10], []
    decimals = [
        len(f"{value % 1:.10f}".rstrip("0").partition(".")[2]) for value in distinct[commonest]
    ]
    for rank, place in enumerate(commonest[:2].tolist()):
        n_cells, share = counts[place], counts[place] / counts.sum()
        below = counts[:place].sum() / (counts.sum() - n_cells)
        finer = decimals[rank] > sorted(decimals[2:])[-3] and n_cells > 1.2 * counts[commonest[2]]
        # People favour round numbers, so one of those must stand out from all the others.
        rival = counts[commonest[1 if distinct[place] % 10 == 0 else 2]]
        stands_out = (finer and share >= 0.02) or (n_cells >= 5 * rival and share >= 0.1)
        if stands_out and n_cells >= 10 and 0.1 < below < 0.9 and distinct[place] != 0:
            found.append(place)
    return found


def point_out_words(name: str, words: Collection[str]) -> None:
    pairs = [word for word in words if _TWO_NUMBERS.fullmatch(word)]
    if len(pairs) > max(_MIN_DISTINCT / 2, len(words) / 2):
        notify(
            f"Column {name!r} holds two numbers in a cell, such as {min(pairs)!r}, so each pair "
            "is read as a category and not as numbers. Split it into two columns, or give it the "
            "kind 'ignore' in a --dictionary."
        )


def is_record_number(name: str, values: Floats, truth: Ints, *, worded: bool) -> bool:
    """Whether these (cases,) numbers, or positions of words, number the cases or their patients."""
    recorded = np.isfinite(values)
    known, truth = values[recorded], truth[recorded]
    n_distinct = len(np.unique(known))
    if n_distinct < _MIN_DISTINCT or (known % 1).any():
        return False
    if ID_NAME.search(name):
        return n_distinct > len(known) / 10
    if worded or n_distinct < _NEARLY_ALL * len(known):
        return False
    steps = pd.Series(known).groupby(truth).diff().dropna()
    counts_up = (steps > 0).mean() >= _NEARLY_ALL or np.ptp(known) < 2 * len(known)
    return bool(counts_up or np.median(known) >= _NINE_DIGITS)


def point_out_long_form(frame: pd.DataFrame, truth: Ints) -> None:
    """An export has a case that repeats, a test that varies within it, and a value by test."""
    if not 3 <= frame.shape[1] <= _MAX_LONG_COLUMNS:
        return
    frame, labels = frame.head(MAX_ROWS_JUDGED), pd.Series(truth[:MAX_ROWS_JUDGED])
    numbers = {name: _ranks(cells) for name, cells in frame.items()}
    codes = {name: pd.factorize(cells.astype(str))[0] for name, cells in frame.items()}
    sizes = {name: each.max() + 1 for name, each in codes.items()}
    few = [name for name in codes if 1 < sizes[name] <= len(frame) / 2]
    cases = [c for c in few if sizes[c] >= 10 and labels.groupby(codes[c]).nunique().max() == 1]
    for case in cases:
        for test in (name for name in few if numbers[name] is None):
            if pd.Series(codes[test]).groupby(codes[case]).nunique().mean() < 1.5:
                continue
            for value, ranks in numbers.items():
                if ranks is None or value == case:
                    continue
                if (ranks - ranks.groupby(codes[test]).transform("mean")).var() < ranks.var() / 2:
                    notify(
                        f"This table seems to have one row for each result: each {str(case)!r} "
                        f"has several rows, with a {str(value)!r} for each {str(test)!r}. workup "
                        "needs one row for each case. Use `workup pivot` to make such a table."
                    )
                    return


def _ranks(cells: pd.Series) -> pd.Series | None:
    """Of a column that is mostly numbers."""
    numbers = pd.to_numeric(cells.astype(str), errors="coerce").reset_index(drop=True)
    return numbers.rank() if 2 * numbers.count() > len(cells) else None
