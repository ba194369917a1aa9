"""Which rows are one patient's: what the user says, or else what the table plainly shows."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from workup._utils.arrays import Floats, Ints
from workup.data.frames import CaseTable, check_pairing
from workup.data.names import Names
from workup.data.oddities import ID_NAME, MAX_ROWS_JUDGED
from workup.errors import InputError, notify

HOW_TO_SAY = (
    "Name the column that identifies the patient with groups (--group), or pass groups=False "
    "(--group none) if each row is a different patient."
)
_PERSON = r"patient|subject|participant|person|individual|donor"
_PATIENT_ID = re.compile(
    rf"(^|[\W_])(({_PERSON}|pat|pt|u?subj)[\W_]*(id|no|nr|nbr|num|number|code|key)|mrn)\W*$"
    rf"|^((id|no)[\W_]*({_PERSON})|({_PERSON})[\W_]*index)$",
    re.IGNORECASE,
)
_LIKELY_ID = re.compile(
    rf"(({_PERSON}|full)[\W_]*)?(name)?|p?id|(record|case|study)[\W_]*(id|no|number)", re.IGNORECASE
)
_NO_PATIENT = re.compile(
    r"(^|[\W_])(ward|site|cent(er|re)|clinic|unit|bed|room|dept|department|doctor|physician"
    r"|provider|batch|plate|index|unnamed|row)(id)?($|[\W_])",
    re.IGNORECASE,
)
# A column with under 20 values is more likely a category, and one with under 5 nearly always is.
_MIN_VALUES, _FEWEST_VALUES = 20, 5
_MAX_VISITS = 20  # on average; more rows for each value suggest a ward
_NEARLY_UNIQUE = 0.9
_ALIKE, _VERY_ALIKE, _NEAR_COPIES = 0.15, 0.4, 0.7  # see benchmarks/evidence/patients.py
_MAX_COLUMNS_COMPARED = 30
_MAX_WEIGHTS = 10  # distinct whole numbers


def patients_of(table: CaseTable, groups: Any) -> pd.Series | Literal[False]:
    """Each row's patient, named after its column if it is one, or False if none is known.

    The result can be given again as `groups`, also for some of the rows.
    """
    if groups is False:
        return False
    if groups is None:
        found = _found(table)
        return False if found is None else found.astype("category")
    if groups is True:
        raise InputError(f"groups=True does not say who the patients are. {HOW_TO_SAY}")
    if isinstance(groups, str):
        given = table.column(Names(table.names).require(groups, "column for groups:"))
    else:
        check_pairing(table, "groups", groups)
        given = groups if isinstance(groups, pd.Series) else pd.Series(np.ravel(groups))
        _refuse_weights(given)
    if given.isna().any():
        raise InputError(
            f"The patient is missing for {given.isna().sum():,} of the cases, first at position "
            f"{given.isna().argmax()}. Give each case a patient."
        )
    return given.astype("category")


def _refuse_weights(given: pd.Series) -> None:
    if not types.is_numeric_dtype(given.dtype):
        return
    few = given.nunique() <= min(_MAX_WEIGHTS, len(given) / 10)
    if few or "weight" in str(given.name).lower() or (given.dropna().astype(float) % 1).any():
        raise InputError(
            "The third argument is groups: each case's patient. These numbers look like sample "
            "weights, which workup does not take; use error_cost or prevalence to weigh the "
            "classes. If they do name patients, pass them as text."
        )


def _found(table: CaseTable) -> pd.Series | None:
    """The column that says which rows are one patient's. In doubt, this asks."""
    columns, ranks = list(_columns(table)), comparable(table.frame)
    named = [cells for cells in columns if _PATIENT_ID.search(str(cells.name))]
    if repeating := [cells for cells in named if cells.nunique() < cells.count()]:
        verdicts = [(cells, cells.nunique() >= _FEWEST_VALUES or None) for cells in repeating]
    else:
        # Beside a patient's number that never repeats, no other name is reason enough.
        verdicts = [(cells, _is_patient(cells, ranks, by_name=not named)) for cells in columns]
    found = [cells for cells, verdict in verdicts if verdict]
    if not found and (doubted := [cells for cells, verdict in verdicts if verdict is None]):
        cells = max(doubted, key=pd.Series.nunique)
        raise InputError(
            f"Column {str(cells.name)!r} may name the patients: {_repeats(cells)}. workup needs "
            "to know, because a policy looks better than it is if it is trained and tested on the "
            f"same patient. {HOW_TO_SAY}"
        )
    if not found:
        return None
    cells = min(found, key=pd.Series.nunique)  # a patient may have several stays
    if cells.isna().any():
        raise InputError(
            f"Column {str(cells.name)!r} seems to name the patients, but it is empty for "
            f"{cells.isna().sum():,} of the cases. Fill it in. {HOW_TO_SAY}"
        )
    notify(
        f"Column {str(cells.name)!r} is taken to identify the patient: {_repeats(cells)}. No "
        "patient is then used both to train the policy and to test it. If this is the wrong "
        "column, name the right one with groups (--group)."
    )
    return cells


def _repeats(cells: pd.Series) -> str:
    return f"its {cells.count():,} rows have {cells.nunique():,} different values"


def _columns(table: CaseTable) -> Iterator[pd.Series]:
    """Those of words or whole numbers, those named after the patient, and the index's levels."""
    index = table.frame.index
    for level, name in enumerate(index.names):
        if name not in table.names and not (name is None and index.is_unique):
            yield pd.Series(index.get_level_values(level), name=name or "index")
    for position, name in enumerate(table.names):
        cells = table.column(position)
        if cells.dtype.kind == "f" and not _PATIENT_ID.search(name):
            with np.errstate(invalid="ignore"):
                if (cells.head(MAX_ROWS_JUDGED).to_numpy(float, na_value=np.nan) % 1 > 0).any():
                    continue
        if cells.dtype.kind in "fiuO":
            yield cells.rename(name)


def _is_patient(cells: pd.Series, ranks: pd.DataFrame, *, by_name: bool) -> bool | None:
    """For a column whose name does not settle it. None is doubt."""
    name = str(cells.name)
    by_name &= not _NO_PATIENT.search(name)
    likely = by_name and _LIKELY_ID.fullmatch(name) is not None
    named_like_one = likely or (by_name and ID_NAME.search(name) is not None)
    cells = cells if named_like_one else cells.head(MAX_ROWS_JUDGED)
    n_values, n_rows = _codes(cells).max(initial=-1) + 1, cells.count()
    if n_values == n_rows or n_values < _FEWEST_VALUES:
        return False
    alike, many = likeness(cells, ranks), n_values >= _MIN_VALUES
    if named_like_one and many and n_rows <= _MAX_VISITS * n_values:
        return likely or alike >= _ALIKE or n_values >= _NEARLY_UNIQUE * n_rows or None
    return None if alike >= (_VERY_ALIKE if many or named_like_one else _NEAR_COPIES) else False


def comparable(frame: pd.DataFrame) -> pd.DataFrame:
    """The first rows and columns as ranks from 0 to 1, with words in their sorted order."""
    head = frame.iloc[:MAX_ROWS_JUDGED, :_MAX_COLUMNS_COMPARED]
    codes = pd.DataFrame({str(name): _codes(cells) for name, cells in head.items()})
    return codes.where(codes >= 0).rank(pct=True)


def likeness(cells: pd.Series, ranks: pd.DataFrame) -> float:
    """How much closer two rows are if they share a value than if their values are neighbours.

    It is a share of the distance between any two rows, less two standard errors: near 1 for
    copies, and 0 or less for a measurement.
    """
    others: Floats = ranks.drop(columns=str(cells.name), errors="ignore").to_numpy(float)
    codes = _codes(cells.head(len(others)))
    # Exact copies are joined anyway, whatever their columns are.
    rows = np.flatnonzero((codes >= 0) & ~ranks.assign(**{"": codes}).duplicated().to_numpy())
    shuffled = np.random.default_rng(0).permutation(rows)
    ordered = shuffled[np.argsort(codes[shuffled], kind="stable")]
    same = np.diff(codes[ordered]) == 0
    if same.sum() < _MIN_VALUES or same.all():
        return 0.0
    steps, at_random = (
        pd.DataFrame(np.abs(np.diff(others[order], axis=0))).mean(axis=1)
        for order in (ordered, shuffled)
    )
    within, between = steps[same], steps[~same]
    doubt = 2 * steps.std() * (1 / len(within) + 1 / len(between)) ** 0.5
    return float(np.nan_to_num((between.mean() - within.mean() - doubt) / (at_random.mean() or 1)))


def _codes(cells: pd.Series) -> Ints:
    """Positions in sorted order, and -1 if missing."""
    plain = cells if types.is_numeric_dtype(cells.dtype) else cells.astype(str).where(cells.notna())
    return np.asarray(pd.factorize(plain, sort=True)[0])
