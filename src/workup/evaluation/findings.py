"""What an evaluation found. A field's name is its key in a report's JSON.

Every part that a conclusion rests on is a record. What is only shown stays plain data.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from workup._utils.arrays import Floats, Ints
from workup._utils.atomic import FilePath
from workup.data.arguments import Label
from workup.evaluation.metrics import Estimate
from workup.evaluation.sections.usage import Route
from workup.evaluation.serialising import INLINED, OPTIONAL, UNLISTED
from workup.policy.certificate import Certificate
from workup.policy.development import Source
from workup.policy.rule_table.model import RuleCertificate
from workup.policy.trail import NamedRounds
from workup.problem.terms import Kind

Design: TypeAlias = Literal["refits", "set_aside", "new_cases"]
Outcome: TypeAlias = Literal["unusable", "policy", "simpler", "holds", "fails", "undecided"]
Shown: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Caution:
    """A sign that good figures would be misleading."""

    kind: Literal[
        "scale", "training_cases", "void_certificate", "trivial", "gaps", "identifier", "giveaway"
    ]
    column: str | None = field(default=None, metadata=OPTIONAL)
    columns: list[str] | None = field(default=None, metadata=OPTIONAL)  # that give the label away
    auc: float | None = field(default=None, metadata=OPTIONAL)  # of the gaps alone
    message: str


@dataclass(frozen=True)
class Inputs:
    """The names by which a reader knows what a page is about. In Python, some are not known."""

    cases: str | None
    model: str | None
    target: str | None

    @classmethod
    def of(cls, cases: FilePath | None, model: FilePath | None, target: str | None) -> Self:
        """A file keeps its folder, since two sites may each have a `data.csv`."""

        def short(path: FilePath | None) -> str | None:
            return None if path is None else Path(*Path(path).parts[-2:]).as_posix()

        return cls(short(cases), short(model), target)

    @property
    def entry(self) -> Shown:
        """As a part of the JSON."""
        return {"inputs": asdict(self)}


@dataclass(frozen=True)
class Method:
    design: Design
    cases: int
    scored: int
    patients: int | None
    folds: int
    panel_folds: int
    weighted: bool  # to a stated prevalence


@dataclass(frozen=True, kw_only=True)
class Per1000:
    """Totals for 1,000 cases. `loss` is the price of errors and referrals."""

    misses: Estimate | None = None  # without a healthy class, nothing says which errors are misses
    spend: Estimate
    tests: Estimate
    errors: Estimate
    referrals: Estimate
    rounds: Estimate | None = field(default=None, metadata=OPTIONAL)
    wait: Estimate | None = field(default=None, metadata=OPTIONAL)  # minutes
    loss: Estimate | None = field(default=None, metadata=OPTIONAL)
    total: Estimate | None = field(default=None, metadata=OPTIONAL)  # spend + loss + waiting


@dataclass(frozen=True, kw_only=True)
class ErrorsPer1000:
    """The part of `Per1000` that is known for a diagnosis on record."""

    misses: Estimate | None = None
    errors: Estimate
    loss: Estimate | None = field(default=None, metadata=OPTIONAL)


Totals = TypeVar("Totals", Per1000, ErrorsPer1000)


@dataclass(frozen=True)
class Difference(Generic[Totals]):
    """The policy's figures less another's, paired case by case."""

    accuracy: Estimate
    per_1000: Totals


@dataclass(frozen=True)
class StrategyFigures:
    accuracy: Estimate
    accuracy_diagnosed: Estimate | None
    balanced_accuracy: Estimate
    auc: Estimate | None
    mean_cost: Estimate
    mean_tests: Estimate
    referred: Estimate
    per_1000: Per1000
    errors_by_class: list[Estimate]  # for 1,000 cases
    mean_rounds: Estimate | None = field(metadata=OPTIONAL)
    mean_wait: Estimate | None = field(metadata=OPTIONAL)


@dataclass(frozen=True)
class RivalFigures:
    own: StrategyFigures = field(metadata=INLINED)
    difference: Difference[Per1000]
    # Of a simple rule: the tests for every case, and then any for the uncertain.
    stages: NamedRounds | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class SavedFigures:
    """After a fit: what the saved model itself does on the scored cases."""

    mean_cost: float
    mean_tests: float
    referred: float


@dataclass(frozen=True)
class Comparison:
    policy: StrategyFigures
    rivals: dict[str, RivalFigures]
    saved_model: SavedFigures | None


@dataclass(frozen=True)
class RecordedFigures:
    """Of a column of diagnoses on record, on the cases that have one."""

    cases: int
    accuracy: Estimate
    per_1000: ErrorsPer1000
    difference: Difference[ErrorsPer1000]
    sensitivity: Estimate | None  # for all diseases together; None without a healthy class
    specificity: Estimate | None
    by_class: list[Estimate | None]  # each class's sensitivity


@dataclass(frozen=True)
class ScoreFigures:
    """Of a clinical score, on the cases that have one, at the cut that finds as many of the ill.

    A case counts as found unless it is ruled out. `difference` is the policy's less the score's.
    """

    cases: int
    auc: Estimate
    higher_is_ill: bool
    cut: float  # the last score that still counts as ill
    sensitivity: Estimate
    specificity: Estimate
    policy: dict[str, Estimate]  # its sensitivity and specificity, on the same cases
    difference: dict[str, Estimate]


@dataclass(frozen=True)
class OutcomeFigures:
    """Of the patients who end one way. Without a healthy class, each diagnosis is a way."""

    outcome: Literal["ruled_out", "ruled_in", "diagnosed", "referred"]
    label: Label | None  # the diagnosis, if they all get the same
    share: Estimate  # of all patients
    with_disease: Estimate | None  # the share of them who are ill
    share_of_disease: Estimate | None  # the share of all the ill who end here
    by_class: list[Estimate | None]  # likewise for each class
    mean_cost: Estimate | None


@dataclass(frozen=True)
class TermFigures:
    kind: Kind
    label: Label | None
    limit: float
    observed: dict[str, Estimate | None]  # by strategy


@dataclass(frozen=True)
class ClassFigures:
    label: Label
    cases: int
    diagnosed: Ints  # its cases, by the class that they were given
    referred: int
    sensitivity: Estimate | None  # None if it has no cases
    specificity: Estimate | None
    predictive_value: Estimate | None


@dataclass(frozen=True)
class SubgroupFigures:
    """`sensitivity` is for all diseases together, and `specificity` for any healthy class."""

    column: str
    level: str
    cases: int
    accuracy: Estimate
    sensitivity: Estimate | None
    specificity: Estimate | None
    by_class: list[Estimate | None]
    mean_cost: Estimate
    referred: Estimate


@dataclass(frozen=True)
class Shortage:
    """Cases of one class for whom a test would be ordered, of which too few have it on record."""

    tests: tuple[str, ...]  # two, if it is the pair that they lack
    label: Label
    cases: int
    recorded: int


@dataclass(frozen=True)
class Gaps:
    in_table: float  # the share of all paid results that were not recorded
    estimated_results: float  # the share of those that the policy orders
    estimated_cases: float  # the share for which it, or else the fixed panel, orders one
    worth: float  # the cases with every result that would tell its accuracy as well
    to_record: list[str]  # the tests that those two order and that have gaps, the commonest first
    too_few: list[Shortage]
    left_out: list[str]  # tests, as too rare to learn from
    plain: Shown = field(metadata=INLINED)  # the replay on what was recorded, and its bounds


@dataclass(frozen=True)
class Details:
    """The sections that only a full report has."""

    frontier: Shown
    panel_tests: list[tuple[str, int]]  # with the number of folds that chose each
    calibration: Shown | None  # a rule table states no probabilities
    net_benefit: Shown | None
    subgroups: list[SubgroupFigures]
    tests: list[Shown]
    routes: list[Route]
    other_routes: Route | None  # all the rest together, with no tests named
    graph: Shown | None
    columns: Shown
    cohort: Shown
    settings: Shown
    versions: dict[str, str]


@dataclass(frozen=True)
class DevelopmentClass:
    label: Label
    patients: int
    sensitivity: Estimate | None  # None where the model stored none


@dataclass(frozen=True)
class DevelopmentFigures:
    accuracy: float
    source: Source
    shares: Floats  # of the classes
    classes: list[DevelopmentClass]


@dataclass(frozen=True)
class ColumnShift:
    """`distance` is the share of results that would have to move to another bin to match."""

    column: str
    shifted: bool
    results_shifted: bool
    gaps_shifted: bool
    distance: float | None
    outside_range: float | None
    gaps_in_training: float
    gaps_here: float


@dataclass(frozen=True)
class Shift:
    columns: list[ColumnShift]
    classes_shifted: bool
    classes_in_training: Floats
    classes_here: Floats


@dataclass(frozen=True)
class Site:
    """How new cases compare with the development data."""

    at_home: DevelopmentFigures | None
    shift: Shift


@dataclass(frozen=True)
class Findings:
    warnings: list[Caution]
    method: Method
    healthy: Label | None
    healthy_is_known: bool
    certificate: Certificate | RuleCertificate | None
    comparison: Comparison = field(metadata=INLINED)
    classes: list[ClassFigures]
    outcomes: list[OutcomeFigures]
    terms: list[TermFigures]
    compared: dict[str, RecordedFigures | ScoreFigures]  # by column
    gaps: Gaps
    details: Details | None = field(metadata=INLINED)
    site: Site | None = field(metadata=INLINED)


@dataclass(frozen=True)
class Conclusion:
    outcome: Outcome
    reason: str
    next_step: str
    # How many errors for each case the figures could be out by before the outcome changed.
    leeway: float | None = field(default=None, metadata=UNLISTED)
    rival: str | None = None  # the one that it advises in place of the policy


@dataclass(frozen=True)
class Decision:
    conclusion: Conclusion = field(metadata=INLINED)
    remarks: list[str]
    margin: float  # points of accuracy


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    verdict: list[str]  # the main figures, in sentences
    skill: bool
    panel_as_good: bool | None
