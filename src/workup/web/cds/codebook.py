"""A model's columns and tests, under the codes by which a hospital knows them."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from workup.data.codes import LOINC, Code
from workup.data.column import Column
from workup.data.values import fold
from workup.errors import InputError, listed
from workup.problem.task import Task

AGE, SEX = Code(LOINC, "30525-0"), Code(LOINC, "46098-0")
SEXES = ("male", "female")
# Each under its UCUM code and its usual names. A month and a year have UCUM's mean lengths.
DAYS_IN = {
    name: days
    for names, days in {
        "a y yr yrs year years": 365.25,
        "mo month months": 365.25 / 12,
        "wk week weeks": 7,
        "d day days": 1,
    }.items()
    for name in names.split()
}
_PAGE = 1000  # a server's own size of page is often 20, and a part of the results is no use


def has_codes(task: Task) -> bool:
    readings = (column.reading for column in task.schema.columns)
    return any(each.code for each in readings) or any(test.code for test in task.menu.tests)


class Codebook:
    """Refuses a model that a hospital's records could not be matched to without a guess."""

    def __init__(self, task: Task) -> None:
        self.columns = {
            column.name: column
            for column in task.schema.columns
            if column.name in task.priced and column.categories != ()
        }
        self._observed = _by_code(
            {name: column.reading.code for name, column in self.columns.items()},
            "column",
            "the dictionary",
        )
        self._orderable = _by_code(
            {test.name: test.code for test in task.menu.tests if not test.at_intake},
            "test",
            "the price list",
        )
        self.order_codes = {name: code for code, name in self._orderable.items()}
        self.age = self.columns.get(self._observed.pop(AGE, ""))
        self.sex = self.columns.get(self._observed.pop(SEX, ""))
        self.observed = [self.columns[name] for name in self._observed.values()]
        _check_age_and_sex(self.age, self.sex)

    def columns_of(self, codes: Iterable[Code]) -> set[str]:
        return _find(self._observed, codes)

    def tests_of(self, codes: Iterable[Code]) -> set[str]:
        return _find(self._orderable, codes)

    def queries(self) -> dict[str, str]:
        """What to prefetch. `combo-code` finds components too, such as a systolic pressure."""
        patient, page = "{{context.patientId}}", f"_count={_PAGE}"
        queries = {}
        if self.age or self.sex:
            queries["patient"] = f"Patient/{patient}"
        if codes := _tokens(self._observed):
            queries["observations"] = f"Observation?patient={patient}&combo-code={codes}&{page}"
        if codes := _tokens(self._orderable):
            queries["orders"] = (
                f"ServiceRequest?patient={patient}&status=active&code={codes}&{page}"
            )
        return queries


def _by_code(codes: Mapping[str, str | None], what: str, where: str) -> dict[Code, str]:
    if lacking := [name for name, code in codes.items() if not code]:
        raise InputError(
            f"The {what} {listed(lacking)} has no code. Fill in 'code' in {where}, and fit again."
        )
    names: dict[Code, str] = {}
    for name, text in codes.items():
        if (first := names.setdefault(Code.read(text or ""), name)) != name:
            raise InputError(
                f"The {what}s {listed([first, name])} have the same code. "
                f"Give each its own in {where}, and fit again."
            )
    return names


def _check_age_and_sex(age: Column | None, sex: Column | None) -> None:
    if age and (age.categories is not None or fold(age.reading.unit or "") not in DAYS_IN):
        raise InputError(
            f"Column {age.name!r} is the age, so it must be a number with a unit. In the "
            "dictionary, give its 'unit' as years, months, weeks or days, and fit again."
        )
    if sex and all(sex.read(word) is None for word in SEXES):
        raise InputError(
            f"Column {sex.name!r} is the sex, which arrives as male or female. In the dictionary, "
            "say what those are in this column, with a 'recode' such as male=1|female=0, and fit "
            "again."
        )


def _find(names: Mapping[Code, str], codes: Iterable[Code]) -> set[str]:
    """As in a FHIR search, a code that names no system matches in any."""
    return {name for code in codes if (name := names.get(code) or names.get(Code("", code.code)))}


def _tokens(codes: Iterable[Code]) -> str:
    def escaped(part: str) -> str:
        return quote(re.sub(r"[\\,$|]", r"\\\g<0>", part), safe=":/")

    return ",".join("|".join(map(escaped, filter(None, code))) for code in codes)
