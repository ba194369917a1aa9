"""What the JSON API takes and gives. These fields are public: add to them, never change them."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator

from workup._utils.records import Record, complaint, without_repeats
from workup.errors import InputError
from workup.policy.advice import Action, Evidence, Option
from workup.policy.outcomes import Outcome

MAX_TEXT_LENGTH = 1000

Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]


def _one_complaint(value: Any, validate: Any) -> Any:
    """In place of a complaint for each type that a result may have."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            f"give a finite number, null, or text of at most {MAX_TEXT_LENGTH} characters"
        ) from None


Result = Annotated[Text | float | bool | None, WrapValidator(_one_complaint)]


class Case(Record):
    """One case so far. A result of null is a test that was paid for and failed."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    results: dict[Text, Result] = Field(default={})
    ordered: list[Text | list[Text]] | None = None
    unavailable: list[Text] = Field(default=[])
    model: Text | None = None  # the `digest` of the model that the case was begun with


class Query(BaseModel):
    """A result outside the range of the training cases."""

    column: str
    value: float
    low: float
    high: float


class Answer(BaseModel):
    action: Action
    test: str | None
    tests: list[str]
    diagnosis: str
    probabilities: dict[str, float]
    spent: float
    reason: str
    options: list[Option]
    outcomes: list[Outcome]
    queries: list[Query]
    unused: list[str]
    evidence: Evidence
    prices: dict[str, float]
    notices: list[str]
    barred: dict[str, str]  # the tests that a condition holds back, each with the reason


class ColumnFacts(BaseModel):
    name: str
    kind: Literal["number", "category"]
    categories: list[str] | None
    low: float | None
    high: float | None
    label: str | None
    unit: str | None
    ordered: bool
    blank: Literal["unknown", "result"]
    has_rare_categories: bool  # which it knows, and does not list


class TestFacts(BaseModel):
    name: str
    cost: float
    reveals: list[str]
    intake: bool
    group: str | None
    discounted_cost: float
    required: bool
    after: list[str]
    turnaround: float | None
    not_if: list[str]
    needed_for: list[str]


class ModelFacts(BaseModel):
    name: str
    note: str | None
    classes: list[str]
    columns: list[ColumnFacts]
    tests: list[TestFacts]
    max_cost: float | None
    in_rounds: bool
    max_rounds: int | None
    digest: str
    certificate: str | None


class Problem(BaseModel):
    detail: str


def read_case(body: bytes) -> Case:
    try:
        content = json.loads(body, object_pairs_hook=without_repeats, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise InputError('The request must be a JSON object, such as {"results": {}}.')
    try:
        return Case.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{complaint(error)}.") from None
