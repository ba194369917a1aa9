"""What a front end hands to a workflow. It imports nothing heavy, so `--help` stays quick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from workup.tables.options import TableOptions

CERTIFY_SHARE = 0.5  # of the cases, unless it is stated
ALL_CORES = -1
CHART_BOXES = 15  # the most in a flowchart, unless it is stated
NO_GROUP = "none"  # each row is a different patient


@dataclass(frozen=True)
class CasesFile:
    path: Path
    target: str  # the column of labels
    group: str | None = None  # the column of patients, or `NO_GROUP`; by default it is looked for
    reading: TableOptions = field(default_factory=TableOptions)

    @property
    def paths(self) -> list[Path]:
        """The files that are read."""
        return [self.path, *self.reading.paths]


@dataclass(frozen=True)
class GoalOptions:
    """The estimator's arguments that were given, and the columns to make free.

    None clears a setting. `menu` is a path, and `error_cost` may have keys TRUTH:DIAGNOSIS.
    """

    settings: Mapping[str, Any]
    intake: Sequence[str] = ()


@dataclass(frozen=True)
class CertificateOptions:
    terms: Mapping[str, Any]  # the keyword arguments of `Cascade.certify`
    share: float  # of the cases, set aside. With none, the terms are only a goal.


def with_terms(
    goal: GoalOptions, certificate: CertificateOptions | None
) -> tuple[GoalOptions, CertificateOptions | None]:
    """Terms that no case is set aside for go into the goal."""
    if certificate is None or certificate.share:
        return goal, certificate
    return replace(goal, settings={**goal.settings, "terms": certificate.terms}), None


@dataclass(frozen=True)
class ReportOptions:
    path: Path | None = None
    as_json: bool = False
    by: Sequence[str] = ()
    healthy: str | None = None
    command: str | None = None  # that would repeat the run
    title: str | None = None
    note: str | None = None
    compare: Sequence[str] = ()
    margin: float = 1.0  # points of accuracy
    confirm: Sequence[str] = ()


@dataclass(frozen=True)
class Compute:
    n_jobs: int | None = ALL_CORES  # None leaves it to the scheduler
    scheduler: str | None = None


@dataclass(frozen=True)
class SpecimenOptions:
    """A table of specimens, if any, and how they and any other table are to be taken."""

    path: Path | None = None
    target: str | None = None
    drawn: str = "chosen"
    reading: TableOptions = field(default_factory=TableOptions)


@dataclass(frozen=True)
class PriorOptions:
    """What is known before a study. The mappings are by class."""

    counts: Mapping[str, list[float]]
    guesses: Mapping[str, float]  # or by CLASS:COLUMN:LEVEL
    worth: float | dict[str, float] | None
    earlier: Path | None
    discount: float


@dataclass(frozen=True)
class PathwayOptions:
    """The measured genes, and what is known of them. The mappings are by class."""

    genes: Sequence[str]
    network: Path | None
    off: Mapping[str, list[str]]
    on: Mapping[str, list[str]]
    statements: Mapping[str, str]  # paths
    trust: float
