"""What the JSON API takes and gives. These fields are public: add to them, never change them."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator

from workup._utils.records import Record, complaint, without_repeats
from workup.errors import InputError
from workup.policy.advice import Action, Evidence, Option, Round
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


class Choice(Record):
    """A test that the user is about to enter, and wants the price of."""

    test: Text
    in_last_round: bool = False


class Case(Record):
    """One case so far. A result of null is a test that was paid for and failed."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    results: dict[Text, Result] = Field(default={})
    ordered: list[Text | list[Text]] | None = None
    unavailable: list[Text] = Field(default=[])
    model: Text | None = None  # the `digest` of the model that the case was begun with
    by_test: dict[Text, dict[Text, Result]] | None = None
    choice: Choice | None = None


class Query(BaseModel):
    """A result outside the range of the training cases."""

    column: str
    value: float
    low: float
    high: float
    test: str | None  # under which it was given
    message: str


class Offer(BaseModel):
    """What the user's `choice` would be charged, and what else they should know of it."""

    price: float
    about: str
    warnings: list[str]


class Line(BaseModel):
    """One test of the case, or else one `column` that was given without its test."""

    test: str | None
    column: str | None
    text: str


class Display(BaseModel):
    """The words of the page and of its summary. They may be reworded in any release."""

    heading: str
    headline: str
    hints: list[str]
    warnings: list[str]
    about_diagnosis: str
    record: list[Line]
    known: dict[str, Line]  # by column: the result that counts
    rounds: list[str]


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
    price: float
    rounds: list[Round]
    awaited: list[str]
    offer: Offer | None
    display: Display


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
