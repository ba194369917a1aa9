"""A rule table as it was written, checked in itself. The columns are a public format."""

import graphlib
import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from workup._utils.atomic import FilePath
from workup._utils.limits import MAX_RULE_STEPS, refuse_past
from workup.data.arguments import Frame
from workup.data.column import cell_text
from workup.data.dictionary import readings_of
from workup.data.frames import as_table
from workup.data.reading import BLANK, ColumnReading
from workup.data.values import fold, number_text, parse_number, split_joined, tidy
from workup.errors import InputError, about, listed, notify, repeated, suggestion
from workup.tables.files import open_table
from workup.tables.layout import check_names
from workup.tables.writing import unguarded

LINKS = ("if_yes", "if_no", "if_missing")
_QUESTION = ("column", "operator", "value")
STEP_COLUMNS = ("step", "action", "tests", *_QUESTION, *LINKS, "diagnosis")
COLUMNS = (
    *STEP_COLUMNS,
    *("test_codes", "column_code", "unit", "other_values", "missing_codes", "recode"),
    *("new_draw", "derived_from", "model_digest", "rule_digest"),
)
FIRST_STEP = "1"

# For each action, the cells that it needs and those that it cannot have.
_CELLS = {
    "order": (("tests",), (*_QUESTION, "diagnosis")),
    "ask": ((*_QUESTION, *LINKS), ("diagnosis",)),
    "diagnose": (("diagnosis",), ("tests", *_QUESTION, *LINKS)),
    "refer": ((), ("tests", *_QUESTION, *LINKS, "diagnosis")),
}
_SPELLINGS = {
    "<": ("less than", "below", "under"),
    "<=": ("≤", "=<", "at most", "less than or equal to"),
    ">": ("more than", "greater than", "above", "over"),
    ">=": ("≥", "=>", "at least", "greater than or equal to"),
    "in": ("=", "==", "is", "equals"),
    "not in": ("!=", "<>", "≠", "is not", "not"),
}
_OPERATORS = {
    spelling.replace(" ", ""): name
    for name, more in _SPELLINGS.items()
    for spelling in (name, *more)
}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_MODEL_START = re.compile(rb"PK\x03\x04.{26}content\.json", re.DOTALL)


@dataclass(frozen=True)
class Step:
    """One row. A question with `not in` is held as `in`, with its branches changed round."""

    name: str
    action: str
    tests: tuple[str, ...]
    column: str
    operator: str
    values: tuple[str, ...]  # for which the answer is yes. Beside a `limit`, only a blank
    limit: str  # of a comparison
    other_values: tuple[str, ...]
    links: tuple[str, ...]  # the next steps, in the order of `LINKS`
    diagnosis: str
    unit: str
    missing_codes: tuple[str, ...]
    recode: tuple[tuple[str, str], ...]
    new_draw: bool
    test_codes: tuple[str, ...]
    column_code: str

    @property
    def place(self) -> str:
        return f"Step {self.name}"

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word for word in (*self.values, *self.other_values) if word != BLANK)


@dataclass(frozen=True, eq=False)
class RuleTable:
    source: str  # for messages
    rows: list[dict[str, str]]  # every cell as its text
    steps: dict[str, Step]

    @classmethod
    def read(cls, rules: FilePath | Frame) -> "RuleTable":
        if isinstance(rules, str | os.PathLike):
            with open_table(rules, expected=set(STEP_COLUMNS), sheet=None, encoding=None) as file:
                source, headers = file.source, _headers(file.names, file.source)
                columns = [
                    cells.tidied() for cells in file.whole(set(file.names), MAX_RULE_STEPS)[1]
                ]
        else:
            source, table = "The rule table", as_table(rules)
            headers = _headers(table.names, source)
            refuse_past(MAX_RULE_STEPS, len(table), "rows", source)
            columns = [cells.to_numpy(object) for _, cells in table.frame.items()]
        typed = (dict(zip(headers, row, strict=True)) for row in zip(*columns, strict=True))
        rows = [{name: _text(row.get(name)) for name in COLUMNS} for row in typed]
        # A step that was struck out may have kept its number, and the cells out of sight.
        rows = [row for row in rows if any(row[name] for name in STEP_COLUMNS[1:])]
        with about(source):
            return cls(source, rows, _linked([_step(row) for row in rows]))

    @cached_property
    def digest(self) -> str:
        """Of what the steps say, whatever their order and the file's format."""
        said = [vars(self.steps[name]) for name in sorted(self.steps)]
        return f"sha256:{hashlib.sha256(json.dumps(said).encode()).hexdigest()}"

    @property
    def model_digest(self) -> str | None:
        """Of the model file that it was exported from, if it names one."""
        named = {row["model_digest"] for row in self.rows if _DIGEST.fullmatch(row["model_digest"])}
        return named.pop() if len(named) == 1 else None

    @property
    def is_as_exported(self) -> bool:
        return all(row["rule_digest"] == self.digest for row in self.rows)

    @property
    def questions(self) -> list[Step]:
        return [step for step in self.steps.values() if step.action == "ask"]

    @cached_property
    def readings(self) -> dict[str, ColumnReading]:
        """What its questions say of how their columns are read, where they say anything."""
        found = {}
        for column in dict.fromkeys(step.column for step in self.questions):
            steps = [step for step in self.questions if fold(step.column) == fold(column)]
            words = tuple(dict.fromkeys(word for step in steps for word in step.words))
            listing = any({*step.other_values} - {BLANK} for step in steps)
            worded = (listing or None in map(parse_number, words)) and not any(
                step.limit for step in steps
            )
            found[column] = ColumnReading(
                kind="category" if worded else None,
                levels=words if worded else (),
                missing=tuple(dict.fromkeys(code for step in steps for code in step.missing_codes)),
                recode=tuple(dict(pair for step in steps for pair in step.recode).items()),
                blank_is_result=any(BLANK in (*s.values, *s.other_values) for s in steps),
            )
        return {column: reading for column, reading in found.items() if reading.stated()}


def is_model_file(path: FilePath) -> bool:
    """Even a damaged one. Any other file is taken for a rule table."""
    if Path(path).suffix == ".workup":
        return True
    with Path(path).open("rb") as stream:
        return bool(_MODEL_START.match(stream.read(64)))


def _headers(names: Iterable[str], source: str) -> list[str]:
    headers = [re.sub(r"[ -]", "_", fold(name)) for name in names]
    if absent := [name for name in STEP_COLUMNS[:2] if name not in headers]:
        raise InputError(
            f"{source} is neither a model file nor a rule table: it has no column "
            f"{listed(absent)}. A rule table has the columns {listed(STEP_COLUMNS, 10)}."
        )
    check_names(headers, source)
    if unused := [name for name in headers if name not in COLUMNS]:
        notify(f"The rule table's column {listed(unused)} is not used.")
    return headers


def _text(cell: Any) -> str:
    return "" if pd.isna(cell) else unguarded(tidy(cell_text(cell)))


def _name(text: str) -> str:
    """`Step 2`, `02` and `2.0` are all step 2."""
    number = parse_number(fold(text).removeprefix("step"))
    return fold(text) if number is None else number_text(number)


def _list(text: str) -> tuple[str, ...]:
    words = (BLANK if fold(word) == BLANK else word for word in split_joined(text))
    return tuple(dict.fromkeys(words))


def _step(row: Mapping[str, str]) -> Step:
    if not (name := _name(row["step"])):
        cells = (row[column] for column in STEP_COLUMNS if row[column])
        raise InputError(f"The row with {listed(cells)} has no number in the column 'step'.")
    with about(f"Step {name}"):
        if (action := fold(row["action"])) not in _CELLS:
            raise InputError(f"Unknown action {row['action']!r}. {suggestion(action, _CELLS)}")
        needed, barred = _CELLS[action]
        if empty := [column for column in needed if not row[column]]:
            raise InputError(f"Its action is {action!r}, so fill in {listed(empty)}.")
        if filled := [column for column in barred if row[column]]:
            raise InputError(
                f"Its action is {action!r}, which does not use {listed(filled)}. Empty that, or "
                "change the action."
            )
        if (new_draw := fold(row["new_draw"])) not in (*_YES, *_NO):
            raise InputError(f"'new_draw' is {row['new_draw']!r}. Write yes or no.")
        links = tuple(_name(row[column]) for column in LINKS if row[column])
        if action == "order" and len(set(links)) != 1:
            raise InputError("It asks nothing, so it needs one next step. Write that in 'if_yes'.")
        step = Step(
            name=name,
            action=action,
            tests=_list(row["tests"]),
            column=row["column"],
            operator="",
            values=(),
            limit="",
            other_values=_list(row["other_values"]),
            links=links[:1] * len(LINKS) if action == "order" else links,
            diagnosis=row["diagnosis"],
            unit=row["unit"],
            missing_codes=_list(row["missing_codes"]),
            recode=readings_of([{n: row[n] for n in ("column", "recode")}])[row["column"]].recode,
            new_draw=new_draw in _YES,
            test_codes=tuple(split_joined(row["test_codes"])),
            column_code=row["column_code"],
        )
        return _with_question(step, row["operator"], row["value"]) if action == "ask" else step


def _with_question(step: Step, written: str, value: str) -> Step:
    sign = fold(written).removeprefix("blank or")
    blanks = (BLANK,) * (sign != fold(written))
    operator = _OPERATORS.get(sign.replace(" ", ""))
    if operator is None or (blanks and operator == "not in"):
        raise InputError(f"Unknown operator {written!r}. Write one of < <= > >= = != in.")
    if operator in ("in", "not in"):
        yes, no, missing = step.links
        links = (yes, no, missing) if operator == "in" else (no, yes, missing)
        step = replace(step, operator="in", values=(*_list(value), *blanks), links=links)
    elif step.words:
        raise InputError(f"A question with {written} does not use 'other_values'. Empty that.")
    else:
        step = replace(step, operator=operator, values=blanks)
        step = _with_limit(step, value)
    if both := [word for word in step.values if word in step.other_values]:
        raise InputError(f"{listed(both)} is in 'value' and in 'other_values'. Keep it in one.")
    return step


def _with_limit(step: Step, value: str) -> Step:
    """A number, perhaps with its unit, or else a level of an ordered column."""
    reading = ColumnReading(unit=step.unit or None)
    if (amount := reading.amount(value)) is None:
        return replace(step, limit=value)
    if value[0] in "<>=≤≥" or amount.flag:
        raise InputError(f"Write only the number in 'value', not {value!r}.")
    reading.check_unit(amount.unit, repr(value))
    if (number := replace(reading, unit=amount.unit).number(value)) is None:
        both = " or ".join(number_text(each or 0) for each in amount[:2] if isinstance(each, float))
        raise InputError(f"{value!r} could be {both}. Write one of them.")
    return replace(step, limit=number_text(number), unit=step.unit or amount.unit)


def _linked(rows: list[Step]) -> dict[str, Step]:
    """The steps by name, once every path is known to end in a diagnosis or a referral."""
    if twice := repeated(step.name for step in rows):
        raise InputError(f"Step {twice[0]} has more than one row. Give each row its own number.")
    steps = {step.name: step for step in rows}
    if FIRST_STEP not in steps:
        raise InputError(f"There is no step {FIRST_STEP}. Give that number to the first step.")
    for step in rows:
        if absent := [link for link in step.links if link not in steps]:
            raise InputError(
                f"{step.place} leads to step {absent[0]}, which is not in the table. Add that "
                "step, or name another."
            )
    try:
        order = [*graphlib.TopologicalSorter({s.name: s.links for s in rows}).static_order()]
    except graphlib.CycleError as error:
        loop = " leads to ".join(f"step {name}" for name in reversed(error.args[1]))
        raise InputError(f"The steps go in a loop: {loop}. Change one of them.") from None
    reached = {FIRST_STEP}
    for name in reversed(order):
        reached.update(steps[name].links if name in reached else ())
    if unused := [name for name in steps if name not in reached]:
        notify(f"No path from step {FIRST_STEP} leads to step {', '.join(unused)}. It is not used.")
    return {name: step for name, step in steps.items() if name in reached}
