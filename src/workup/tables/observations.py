"""What one FHIR R4 Observation says. `pivot` and the CDS Hooks service both read it here."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from pydantic import AwareDatetime, BaseModel, ConfigDict, FiniteFloat, ValidationError
from pydantic.alias_generators import to_camel

from workup._utils.records import complaint
from workup.data.codes import Code
from workup.data.values import number_text, tidy
from workup.errors import InputError

# "void" was withdrawn or never done, or says something that we cannot take as this patient's.
State: TypeAlias = Literal["result", "pending", "failed", "void"]
Status: TypeAlias = Literal[
    "final",
    "amended",
    "corrected",
    "registered",
    "preliminary",
    "cancelled",
    "entered-in-error",
    "unknown",
]
_BY_STATUS: dict[Status, State] = {
    "final": "result",
    "amended": "result",
    "corrected": "result",
    "registered": "pending",
    "preliminary": "pending",
}
_BY_ABSENCE: dict[str, State] = {"error": "failed", "temp-unknown": "pending"}


class Result(NamedTuple):
    """The value of an Observation, or of one of its components."""

    codes: tuple[Code, ...]
    name: str
    state: State
    value: str  # as a cell would hold it, such as "<0.1". Empty unless the state is "result"
    unit: str  # the UCUM code, or else the unit as it is shown


class Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: tuple[_Coding, ...] = ()
    text: str = ""

    @property
    def words(self) -> str:
        """A coding's display comes first, since free text varies for one code."""
        displays, codes = [c.display for c in self.coding], [c.code for c in self.coding]
        return next(filter(None, map(tidy, [*displays, self.text, *codes])), "")


class _Quantity(Element):
    value: FiniteFloat | None = None
    comparator: Literal["<", "<=", ">=", ">"] | None = None
    unit: str = ""
    code: str = ""

    def __str__(self) -> str:
        return "" if self.value is None else f"{self.comparator or ''}{number_text(self.value)}"


class _Range(Element):
    low: _Quantity | None = None
    high: _Quantity | None = None

    def __str__(self) -> str:
        low, high = str(self.low or ""), str(self.high or "")
        return (
            f"{low} to {high}" if low and high else (low and f">={low}") or (high and f"<={high}")
        )


class _Ratio(Element):
    numerator: _Quantity | None = None
    denominator: _Quantity | None = None

    def __str__(self) -> str:
        parts = str(self.numerator or ""), str(self.denominator or "")
        return ":".join(parts) if all(parts) else ""

    def in_one_unit(self) -> _Quantity:
        units = (
            (part.code or part.unit) if part else "" for part in (self.numerator, self.denominator)
        )
        return _Quantity(code="/".join(unit for unit in units if unit not in ("", "1")))


class Reference(Element):
    reference: str = ""
    display: str = ""


class Period(Element):
    start: str = ""
    end: str = ""


class _Meta(Element):
    last_updated: AwareDatetime | None = None


class _Component(Element):
    code: Concept
    value_quantity: _Quantity | None = None
    value_codeable_concept: Concept | None = None
    value_string: str | None = None
    value_boolean: bool | None = None
    value_integer: int | None = None
    value_range: _Range | None = None
    value_ratio: _Ratio | None = None
    data_absent_reason: Concept | None = None
    modifier_extension: tuple[Any, ...] = ()

    def result(self, state: State) -> Result:
        value, measured = self._value()
        if self.modifier_extension:  # it may reverse the meaning, so FHIR forbids ignoring it
            state = "void"
        elif state == "result" and (self.data_absent_reason or not value):
            reasons = self.data_absent_reason.coding if self.data_absent_reason else ()
            state = next((_BY_ABSENCE[r.code] for r in reasons if r.code in _BY_ABSENCE), "void")
        codes = tuple(Code(each.system, each.code) for each in self.code.coding if each.code)
        unit = (measured.code or measured.unit) if measured else ""
        return Result(codes, self.code.words, state, value * (state == "result"), unit)

    def _value(self) -> tuple[str, _Quantity | None]:
        if self.value_quantity:
            return str(self.value_quantity), self.value_quantity
        if self.value_range:
            return str(self.value_range), self.value_range.low or self.value_range.high
        if self.value_ratio:
            return str(self.value_ratio), self.value_ratio.in_one_unit()
        if self.value_codeable_concept:
            return self.value_codeable_concept.words, None
        if self.value_boolean is not None:
            return str(self.value_boolean).lower(), None
        others = self.value_string, self.value_integer
        return next((tidy(str(other)) for other in others if other is not None), ""), None


class Observation(_Component):
    id: str = ""
    meta: _Meta | None = None
    status: Status
    category: tuple[Concept, ...] = ()
    subject: Reference | None = None
    focus: tuple[Any, ...] = ()
    encounter: Reference | None = None
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period | None = None
    issued: str = ""
    component: tuple[_Component, ...] = ()

    @classmethod
    def read(cls, resource: Mapping[str, Any]) -> "Observation":
        try:
            return cls.model_validate(resource)
        except ValidationError as error:
            raise InputError(f"An Observation is not valid FHIR R4 ({complaint(error)}).") from None

    @property
    def time(self) -> str:
        """When the specimen was taken, or else when the result came. It may be a date alone."""
        period = self.effective_period
        ended = (period.end or period.start) if period else ""
        return self.effective_date_time or self.effective_instant or ended or self.issued

    def results(self) -> list[Result]:
        """Its own result, unless it only holds components, and then each of theirs."""
        about_another = self.focus or self.modifier_extension  # such as a donor or a fetus
        state = "void" if about_another else _BY_STATUS.get(self.status, "void")
        own = [self] if not self.component or self._value()[0] else []
        return [part.result(state) for part in (*own, *self.component)]


def id_in(reference: str) -> str:
    """The id that a reference ends in.

    >>> id_in("urn:uuid:7f"), id_in("Patient/7f"), id_in("fhir/Patient/7f/_history/2")
    ('7f', '7f', '7f')
    """
    return reference.partition("/_history/")[0].rpartition("/")[2].removeprefix("urn:uuid:")
