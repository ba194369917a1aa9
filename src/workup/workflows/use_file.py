"""What a front end says of the cases of a policy in use. It imports nothing heavy."""

from dataclasses import dataclass, field
from pathlib import Path

from workup.tables.options import TableOptions


@dataclass(frozen=True)
class UseFile:
    path: Path
    time: str | None  # the column of dates
    target: str | None = None  # the column of outcomes, which may have blanks
    group: str | None = None  # as in `CasesFile`
    reading: TableOptions = field(default_factory=TableOptions)
