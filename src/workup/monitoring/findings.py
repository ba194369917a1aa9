"""What monitoring finds. A field's name is its key in the JSON.

A figure that would rest on fewer than five patients is None. A sensitivity keeps its interval but
has no value (NaN, and null in the JSON) if its two estimates disagree.
"""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from workup.data.arguments import Label
from workup.evaluation.metrics import Estimate
from workup.evaluation.serialising import INLINED

AlarmKind: TypeAlias = Literal[
    "unit", "missing", "sensitivity", "shift", "followed", "spend", "diagnoses", "referrals"
]


@dataclass(frozen=True)
class Alarm:
    kind: AlarmKind
    column: str | None
    label: Label | None
    since: str  # the first period of the stretch that shows it
    message: str


@dataclass(frozen=True)
class Spend:
    """For each case: on the tests that were done, that were advised, and that were expected."""

    actual: float
    advised: float
    expected: float


@dataclass(frozen=True)
class Adherence:
    """Shares of the cases. One case can both lack an advised test and have an extra one."""

    followed: float
    skipped: float
    extra: float


@dataclass(frozen=True)
class Share:
    value: float
    expected: float


@dataclass(frozen=True)
class Results:
    """Among the patients picked for a column: its median, or the share of one `category`."""

    column: str
    category: str | None
    cases: int
    value: float | None
    expected: float | None


@dataclass(frozen=True)
class ClassOutcomes:
    label: Label
    cases: int  # known to have it
    sensitivity: Estimate | None
    expected: float


@dataclass(frozen=True)
class Outcomes:
    known: int
    share_known: float
    sensitivity: Estimate | None  # of all with a disease. Both need a healthy class.
    specificity: Estimate | None
    classes: list[ClassOutcomes]


@dataclass(frozen=True)
class Figures:
    cases: int
    spend: Spend | None = None
    advice: Adherence | None = None
    diagnoses: dict[Label, Share] | None = None
    referred: Share | None = None
    results: list[Results] = field(default_factory=list)
    outcomes: Outcomes | None = None


@dataclass(frozen=True)
class Period:
    period: str
    start: str
    figures: Figures = field(metadata=INLINED)
    alarms: list[Alarm]


@dataclass(frozen=True)
class Decision:
    outcome: Literal["carry_on", "look_into_it", "refit"]
    reason: str
    alarms: list[Alarm]  # those that still stand
    remarks: list[str]
    next_step: str
    refit_since: str | None = None  # a date
    command: str | None = None


@dataclass(frozen=True)
class Monitoring:
    decision: Decision
    every: str
    expected_from: Literal["model", "reference"]
    expected_cases: int
    healthy: Label | None
    columns: dict[str, dict[str, str | None]]  # each one's label and unit
    overall: Figures
    periods: list[Period]
