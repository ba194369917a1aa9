"""A rule table as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL share.

A column may have any type. So each result is judged by its text, and then read as a number.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from workup import __version__
from workup.data.column import Column
from workup.data.reading import BLANK
from workup.data.values import TRUTHS, as_code, joined, number_text, parse_number
from workup.data.vocabulary import NOTHING_FOUND
from workup.errors import InputError
from workup.policy.chart import Flowchart, Leaf, Node, Question, single_precision
from workup.policy.rule_table.charting import FAILED, StepBox, answer_to, answer_to_a_blank
from workup.policy.rule_table.origin import digest_as_read
from workup.policy.rule_table.steps import RuleTable, Step
from workup.problem.conditions import COMPARE

DEFAULT_TABLE = "cases"
_Output: TypeAlias = Literal["action", "tests", "diagnosis"]
_Answer: TypeAlias = bool | None  # None for no result
_Clause: TypeAlias = tuple[str, str]  # WHEN, THEN
_NO_RESULT = (FAILED, "?", "na", "n/a", "n.a.", "#n/a", "nan", "null")
# The words that a database turns into a BOOLEAN, whose text is then true or false.
_AS_BOOLEAN = dict.fromkeys(("yes", "y", "t"), "true") | dict.fromkeys(("no", "n", "f"), "false")
_BEFORE_A_NUMBER = "<>=≤≥+-\u2212.,($€£¥ "
# For a result such as <5: how its bound must compare with a limit that it is to be below, or above.
_JUST_PAST = {"<": {"<": "<=", ">": ">"}, ">": {"<": "<", ">": ">="}}
_ORDER, _CHECK = "'order'", "'check'"


def rule_sql(rules: RuleTable, chart: Flowchart, table: str = DEFAULT_TABLE) -> str:
    """`chart` is the `chart_of` the rules. No comment holds a user's text."""
    if not all(parts := table.split(".")):
        raise InputError(f"{table!r} is no name for a table. Write one like cases or lab.cases.")
    heading = [f"Made by workup {__version__}. Not an approved medical device."]
    heading += [f"Rule: {digest_as_read(rules, chart.task)}"]
    if rules.model_digest:
        how = "Exported" if rules.is_as_exported else "Edited after it was exported"
        heading += [f"{how} from the model {rules.model_digest}"]
    heading += [
        "The action is order, diagnose or refer. It is check if a result cannot be read.",
        f"NULL is a test not yet done. Mark a failed test with '{FAILED}' or NaN.",
    ]
    lines = [*(f"-- {line}" for line in heading), "SELECT"]
    # These come first, so that they keep their names if the table has such columns too.
    for output in get_args(_Output):
        query = _Query(chart, output)
        choice = query.choice(chart.root, query.at_intake)
        lines += _indented(["NULLIF(", *_indented(choice), f", '') AS {_name(output)},"])
    return "\n".join([*lines, "  c.*", f"FROM {'.'.join(map(_name, parts))} AS c;", ""])


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _step(name: str) -> str:
    return _text(f"step {name}")


def _number(number: float) -> str:
    """DuckDB reads a number without a power as a decimal, and rounds a long one on the way."""
    text = number_text(number)
    return text if "e" in text or len(text) <= sys.float_info.dig else f"{text}e0"


def _one_of(number: str, numbers: Iterable[float]) -> str:
    listing = ", ".join(dict.fromkeys(map(_number, numbers)))
    return f"{number} IN ({listing})" if listing else "0 = 1"


def _loosely(text: str) -> str:
    """Databases differ on the lower case of other letters, so each is left to find its own."""
    word = text.rstrip(".")
    return _text(word.lower()) if word.isascii() else f"LOWER({_text(word)})"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


@dataclass(frozen=True)
class _Cell:
    """The expressions for one column of the row."""

    column: Column

    @property
    def raw(self) -> str:
        return f"c.{_name(self.column.name)}"

    @property
    def text(self) -> str:
        return f"TRIM(CAST({self.raw} AS TEXT))"

    @property
    def is_empty(self) -> str:
        """An import from a CSV file leaves '' in place of NULL."""
        return f"COALESCE({self.text}, '') = ''"

    @property
    def is_awaited(self) -> str:
        return f"{self.raw} IS NULL" if self.column.reading.blank_is_result else self.is_empty


class _Query:
    """One output column. `known` has the test that gave each column, or None for intake."""

    def __init__(self, chart: Flowchart, output: _Output) -> None:
        self._task, self._rules, self._output = chart.task, chart.task.rules(), output
        self._cells = [_Cell(column) for column in chart.task.schema.columns]
        intake = np.flatnonzero(self._rules.start().tried[0]).tolist()
        self.at_intake: dict[int, int | None] = dict.fromkeys(intake)

    def choice(self, node: Node, known: Mapping[int, int | None]) -> list[str]:
        """Each box gives NULL to pass a case to its widest branch, which keeps the nesting low."""
        lines: list[str] = []
        while isinstance(node, StepBox):
            given = {c: t for t in reversed(node.tests) for c in self._columns_of(t)}
            known = {**given, **known}
            branches = dict(zip(node.step.links, (node.yes, node.no, node.gap), strict=True))
            widest = max(
                branches,
                key=lambda link: (isinstance(branches[link], StepBox), branches[link].width),
            )
            onward = branches.pop(widest)
            lines += self._box(node, known, branches)
            node = onward
        assert isinstance(node, Leaf)
        label = "" if node.referred else str(self._task.labels.plain[node.diagnosis])
        verdict = self._ending("refer" if node.referred else "diagnose", diagnosis=label)
        return ["COALESCE(", *_indented([*lines, verdict]), ")"] if lines else [verdict]

    def _columns_of(self, test: int) -> list[int]:
        return np.flatnonzero(self._rules.reveals[test]).tolist()

    def _ending(self, action: str, tests: str = "''", diagnosis: str = "") -> str:
        return {"action": _text(action), "tests": tests, "diagnosis": _text(diagnosis)}[
            self._output
        ]

    def _box(
        self, box: StepBox, known: Mapping[int, int | None], branches: Mapping[str, Node]
    ) -> list[str]:
        step, awaited = box.step, self._awaited(box, known)
        clauses = {" OR ".join(awaited.values()): _ORDER} if awaited else {}
        endings = {_ORDER: [self._ending("order", self._listing(awaited))]} if awaited else {}
        if step.action == "ask":
            for when, then in _Asking(step, box.question, self._cells[box.question.column]):
                clauses.setdefault(when, then)
        if _CHECK in clauses.values():
            endings[_CHECK] = [self._ending("check")]
        endings |= {_step(link): self.choice(to, known) for link, to in branches.items()}
        if not endings:
            return []
        asking = [f"WHEN {w} THEN {then}" if w else f"ELSE {then}" for w, then in clauses.items()]
        lines = ["CASE (CASE", *_indented(_indented(asking)), "  END)"]
        for answer, (first, *rest) in endings.items():
            lines += _indented([f"WHEN {answer} THEN {first}", *rest])
        return [*lines, "END,"]

    def _awaited(self, box: StepBox, known: Mapping[int, int | None]) -> dict[int, str]:
        """The tests that a case may lack here, each with the condition under which it does.

        A panel counts as done once it has any result, unless the question is about another.
        """
        awaited = {}
        for test in box.tests:
            if cells := [self._cells[c] for c in self._columns_of(test) if known[c] == test]:
                awaited[test] = " AND ".join(cell.is_awaited for cell in cells)
        cell, source = self._cells[box.question.column], known[box.question.column]
        asks = box.step.action == "ask" and not cell.column.reading.blank_is_result
        return awaited | ({source: cell.is_empty} if asks and source is not None else {})

    def _listing(self, awaited: Mapping[int, str]) -> str:
        names = {test: joined([self._rules.names[test]]) for test in awaited}
        if len(names) == 1:
            return _text(*names.values())
        parts = (f"CASE WHEN {awaited[t]} THEN {_text(f'|{names[t]}')} ELSE '' END" for t in names)
        return f"SUBSTR({' || '.join(parts)}, 2)"


@dataclass(frozen=True)
class _Asking:
    """The clauses that take the cell to the next step. The last has no condition."""

    step: Step
    question: Question
    cell: _Cell

    def __iter__(self) -> Iterator[_Clause]:
        step, column = self.step, self.cell.column
        blanks = {}
        if column.reading.blank_is_result:
            among_words = column.categories is not None and not step.limit
            blanks[BLANK] = answer_to(step, BLANK) if among_words else answer_to_a_blank(step)
        yield self.cell.is_empty, self._to(blanks.get(BLANK))
        if column.categories is None or parse_number(step.limit) is not None:
            yield from self._numbers(blanks)
        elif step.limit:
            places = enumerate(column.categories)
            levels = {word: place in self.question.categories for place, word in places}
            yield from self._words({**levels, **blanks}, None)
        else:
            words = {word: answer_to(step, word) for word in step.words}
            yield from self._words(words | blanks, None if step.other_values else False)

    def _to(self, answer: _Answer) -> str:
        return _step(self.step.links[(True, False, None).index(answer)])

    def _either(self, condition: str) -> str:
        return f"CASE WHEN {condition} THEN {self._to(True)} ELSE {self._to(False)} END"

    def _words(self, words: dict[str, _Answer], other: _Answer) -> Iterator[_Clause]:
        reading, answers = self.cell.column.reading, dict[str, _Answer]()
        if other is not None:
            answers |= dict.fromkeys((*_NO_RESULT, *reading.missing))
        recoded = {cell: reading.word(cell) for cell, _ in reading.recode}
        words |= {c: None if w is None else words.get(w, other) for c, w in recoded.items()}
        for word, answer in words.items():  # a typed column has its own text for a code
            if (code := as_code(word)) is not None and word.lower() in (*TRUTHS, number_text(code)):
                truths = [truth for truth, digit in TRUTHS.items() if digit == number_text(code)]
                answers |= dict.fromkeys([number_text(code), repr(code), *truths], answer)
        answers |= {_AS_BOOLEAN[w.lower()]: a for w, a in words.items() if w.lower() in _AS_BOOLEAN}
        yield from self._among(answers | words)
        if not TRUTHS.keys() & {word.lower() for word in answers | words}:
            yield f"LOWER({self.cell.text}) IN ('true', 'false')", _CHECK
        yield "", self._to(other)

    def _among(self, answers: Mapping[str, _Answer]) -> Iterator[_Clause]:
        """Letter case and a last full stop count only where they tell two words apart."""
        loose = {(word.lower().rstrip("."), answer) for word, answer in answers.items()}
        cell, spell = f"TRIM(REPLACE({self.cell.text}, '\u00a0', ' '))", _text
        if any(" " in word for word in answers):  # up to four blanks in a row count as one
            cell = f"REPLACE(REPLACE({cell}, '  ', ' '), '  ', ' ')"
        if len(dict(loose)) == len(loose):
            cell, spell = f"LOWER(RTRIM({cell}, '.'))", _loosely
        for answer in (True, False, None):
            if words := {spell(word): None for word in answers if answers[word] is answer}:
                yield f"{cell} IN ({', '.join(words)})", self._to(answer)

    def _numbers(self, blanks: dict[str, _Answer]) -> Iterator[_Clause]:
        reading, text, operator = self.cell.column.reading, self.cell.text, self.step.operator
        words = {
            word: self._answer(0) for word in sorted(NOTHING_FOUND) if reading.means_zero(word)
        }
        words |= {truth: self._answer(int(digit)) for truth, digit in TRUTHS.items()}
        words |= {cell: self._answer(reading.number(cell)) for cell, _ in reading.recode}
        words |= {code: None for code in reading.missing if parse_number(code) is None}
        yield from self._among(words | blanks)
        first = f"SUBSTR(LTRIM({text}, {_text(_BEFORE_A_NUMBER)}), 1, 1)"
        yield f"{first} NOT BETWEEN '0' AND '9'", self._to(None)
        bare = f"LTRIM({text}, '<>= ')"
        rest = f"SUBSTR(LOWER(LTRIM(LTRIM({bare}, '+-'), '0123456789.')), 1, 2)"
        yield f"{rest} NOT IN ('', 'e-', 'e+') OR {text} LIKE '%.%.%'", _CHECK

        # Where there is no sign to strip, the stored number is used: its text may be rounded.
        bound, stored = (f"CAST({each} AS DOUBLE PRECISION)" for each in (bare, self.cell.raw))
        for ends in reading.missing_ranges:
            low, high = (_number(float(np.nan_to_num(end))) for end in ends)
            yield f"{bound} BETWEEN {low} AND {high}", self._to(None)
        yield f"{text} LIKE '%=%'", self._either(self._holds(bound, operator))
        for sign, operators in _JUST_PAST.items():
            past = self._holds(bound, operators[operator[0]]) if self.step.limit else None
            yield f"{text} LIKE '{sign}%'", self._either(past) if past else self._to(False)
        if self.step.limit and (twin := single_precision(cut := self._named[0])) != cut:
            yield _one_of(stored, [twin]), self._to(self._answer(cut))
        yield self._holds(stored, operator), self._to(True)
        yield "", self._to(False)

    @property
    def _named(self) -> list[float]:
        """The limit, or else the numbers that get a yes."""
        texts = self.step.limit, *self.step.values
        return [number for number in map(parse_number, texts) if number is not None]

    def _answer(self, number: float | None) -> _Answer:
        if number is None or np.isnan(number):
            return None
        if self.step.limit:
            return bool(COMPARE[self.step.operator](number, self._named[0]))
        return number in self._named

    def _holds(self, number: str, operator: str) -> str:
        if self.step.limit:
            return f"{number} {operator} {_number(self._named[0])}"
        return _one_of(number, [*self._named, *map(single_precision, self._named)])
