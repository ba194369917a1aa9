"""The schema of a model file, format version 3. Each belief adds its own stored form.

A field's name here is its name in the file, and no class of the code appears in it. `Packed` is a
user's own value in the form of `values.pack`. Money is in the menu's unit.
"""

import math
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, PlainSerializer

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup._utils.records import Record, axes
from workup.beliefs.protocol import AnyStoredBelief
from workup.model_file.values import checked

Packed: TypeAlias = Annotated[Any, AfterValidator(checked)]
Unbounded = Annotated[float, PlainSerializer(lambda x: x if math.isfinite(x) else "inf")]
ByClass = Annotated[Array, axes("classes")]
ByPoint = Annotated[Floats, axes("points")]
BySplit = Annotated[Array, axes("splits")]
ByFeature = Annotated[Array, axes("features")]


class StoredReading(Record):
    """How a column's cells are read. What is None was never recorded."""

    kind: Literal["number", "category", "ordered"]
    label: str | None
    unit: str | None
    levels: tuple[str, ...]  # as a dictionary listed them
    missing: tuple[str, ...]  # codes, or ranges such as 990..999
    blank_is_result: bool
    zeros: tuple[str, ...] | None
    flags: bool
    comma: Literal["decimal", "thousands"] | None  # in 1,234
    point_is_thousands: bool  # in 1.234
    code: str | None  # a LOINC code, or system|code
    recode: tuple[tuple[str, str], ...]  # a cell, and what it stands for


class StoredColumn(Record):
    """`categories` is None for a number. The rest describes the training cases."""

    name: str
    reading: StoredReading
    categories: tuple[str, ...] | None
    low: float | None
    high: float | None
    edges: Annotated[Floats, axes("intervals - 1")]
    counts: Annotated[Ints, axes("intervals or categories")]
    gaps: int
    blank: float | None  # the number that stands for a blank that is a result
    rare: tuple[str, ...]  # the categories that no page shows
    withheld: bool  # whether some words were not kept


class StoredTest(Record):
    name: str
    cost: float
    reveals: tuple[str, ...]
    group: str | None
    discounted_cost: float
    required: bool
    after: tuple[str, ...]
    turnaround: float | str | None  # minutes, or a text that could not be read
    not_if: tuple[str, ...]  # each is "column operator value"
    needed_for: tuple[str, ...]  # labels
    code: str | None


class StoredTask(Record):
    inputs: tuple[str, ...]  # every column of the training table
    named: bool  # false if that was an array
    columns: list[StoredColumn]
    classes: Packed
    class_counts: ByClass
    grouped: bool  # whether some patient had several training cases
    patient_column: str | None
    row_sketch: Annotated[Bools, axes("bits")] | None  # see `problem.sketch`
    patient_sketch: Annotated[Bools, axes("bits of patients")] | None
    tests: list[StoredTest]


class StoredLosses(Record):
    matrix: Annotated[Floats, axes("truth", "diagnosis")]
    priced: bool  # whether the matrix is money, or counts errors
    refer_cost: float | None
    shift: ByClass  # prevalence in use over share in training
    prevalence: ByClass | None


class StoredRounds(Record):
    max_rounds: int | None
    wait_cost: float  # for an hour


class StoredGoal(Record):
    task: StoredTask
    losses: StoredLosses
    mean_cost: float | None
    max_cost: float | None
    planner: Literal["auto", "greedy", "lookahead", "reflex"]
    rounds: StoredRounds | None  # None for one test at a time
    spend_budget: bool  # whether `mean_cost` is used up, or is only a ceiling


class StoredDevelopment(Record):
    """Figures from cases that the model was not fitted on. A class with no patients has none."""

    source: Literal["frontier", "outer folds", "cases set aside"]
    accuracy: float
    sensitivity: tuple[float, ...]  # by class
    patients: tuple[int, ...]  # likewise


class StoredMeasure(Record):
    """The mean and variance of a score from 0 to 1, which `policy.baseline` defines."""

    kind: Literal["spend", "verdict", "recorded", "level", "spread", "category"]
    column: int  # its position, or -1
    position: int  # of the verdict or the category, or -1
    patients: float
    mean: float
    variance: float
    coverage: float


class StoredBaseline(Record):
    """What the policy does to the cases that it was fitted or certified on."""

    n_cases: int
    mean_spend: float
    highest_spend: float
    marks: list[tuple[int, tuple[float, ...]]]  # a column's position, and its quantiles
    measures: list[StoredMeasure]


class StoredModel(Record):
    """`settings` has the estimator's public arguments. Its `menu` only says if one was given."""

    estimator: Literal["Cascade", "NeuralCascade"]
    settings: dict[str, Packed]
    goal: StoredGoal
    development: StoredDevelopment | None
    baseline: StoredBaseline | None


class StoredBinning(Record):
    """A value, or a category's rank, above edge i has a level above i. Rows are padded."""

    ranks: Annotated[Floats, axes("columns", "categories")]
    is_category: Annotated[Bools, axes("columns")]
    edges: Annotated[Floats, axes("columns", "levels - 1")]
    level_bins: Annotated[Ints, axes("columns", "levels")]
    level_counts: Annotated[Floats, axes("columns", "levels")]
    level_scores: Annotated[Floats, axes("columns", "levels")]
    valleys: Annotated[Ints, axes("columns")]


class StoredTrees(Record):
    """Split i, below branch `parent`, leads to branch 2i + 1 up to its `level` and else 2i + 2."""

    parent: BySplit
    column: BySplit
    level: BySplit
    left_share: BySplit
    depth_starts: Annotated[Ints, axes("depths + 1")]
    values: Annotated[Floats, axes("branches", "classes")]
    silent_up_to: int  # results


class StoredCalibrator(Record):
    shares: ByClass
    knots: Annotated[Ints, axes("knots")]
    floors: Annotated[Floats, axes("floors")]
    weights: Annotated[Floats, axes("knots", "floors + 1")]
    trees: StoredTrees | None


class StoredPlanning(Record):
    planner: Literal["greedy", "lookahead", "reflex"]
    gain: Literal["share", "entropy", "risk"]
    break_even: float
    keeps_room: bool


class StoredPoint(StoredPlanning):
    threshold: Unbounded  # gain, in average errors, for each unit of money
    cap: Unbounded


class StoredFrontier(StoredPlanning):
    """Losses are in average errors."""

    threshold: ByPoint
    cap: ByPoint
    mean_cost: ByPoint
    mean_tests: ByPoint
    accuracy: ByPoint
    accuracy_se: ByPoint
    referred: ByPoint
    loss: ByPoint
    loss_se: ByPoint
    expected_loss: ByPoint
    own_cost: ByPoint
    mean_rounds: ByPoint
    mean_wait: ByPoint  # minutes
    sensitivity: Annotated[Floats, axes("points", "classes")]
    patients: Annotated[Ints, axes("points", "classes")]  # behind each sensitivity


class StoredClaim(Record):
    kind: Literal["sensitivity", "missed", "predictive_value", "error", "referral"]
    label: Packed
    limit: float
    count: int
    cases: int


class StoredCandidate(Record):
    class_weights: tuple[float, ...]
    refer_cost: float | None
    gain: Literal["share", "entropy", "risk"]
    threshold: Unbounded
    cap: Unbounded
    break_even: float
    planning_weights: tuple[float, ...]  # it orders by these, and diagnoses by the first two
    planning_refer_cost: float | None


class StoredCertificate(Record):
    confidence: float
    claims: list[StoredClaim]
    n_cases: int
    policy: StoredCandidate
    needs_renewal: bool


class StoredPlanner(StoredModel):
    """A `Cascade`."""

    planner_version: int  # that its point, frontiers and certificate were found with
    seed: int
    binning: StoredBinning
    belief: AnyStoredBelief
    belief_weights: dict[str, float]
    calibrator: StoredCalibrator
    graph: Annotated[Floats, axes("columns", "columns")] | None
    point: StoredPoint
    frontiers: list[StoredFrontier]
    keys: tuple[int, ...] | None  # the tests that lookahead follows
    certificate: StoredCertificate | None
    voided: bool  # whether it once had a certificate
    steering: StoredCandidate | None  # followed in place of the losses and the point


class StoredArchitecture(Record):
    method: str
    covariance: str
    density: str
    own_share: float  # of a test's own output, beside the one that all tests share


class StoredFeatures(Record):
    """A feature is (value - centre) / scale, kept within ± `max_score`."""

    column: ByFeature
    category: ByFeature  # that it flags, or -1 for a number
    centre: ByFeature
    scale: ByFeature
    max_score: float


class StoredLayer(Record):
    w: Annotated[Floats, axes("inputs", "outputs")]
    b: Annotated[Floats, axes("outputs")]


class StoredGaussians(Record):
    means: Annotated[Floats, axes("classes", "features")]
    log_spread: Annotated[Floats, axes("classes", "features")]
    root: Annotated[Floats, axes("classes", "features", "features")] | None = None


class StoredWeights(Record):
    rejector: tuple[StoredLayer, ...]
    classifier: tuple[StoredLayer, ...] | None = None
    theta: StoredGaussians | None = None


class StoredConstants(Record):
    log_shares: ByClass
    floor: ByFeature  # added to each variance
    losses: Annotated[Floats, axes("truth", "diagnosis")]  # in average errors
    correlation: Annotated[Floats, axes("features", "features")] | None = None
    outside: StoredGaussians | None = None


class StoredNetwork(StoredModel):
    """A `NeuralCascade`."""

    architecture: StoredArchitecture
    features: StoredFeatures
    weights: StoredWeights
    fixed: StoredConstants
    learning_curve: dict[str, Annotated[Array, axes("checkpoints")]]
