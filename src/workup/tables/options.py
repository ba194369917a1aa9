"""What a user says about a file of cases. It imports nothing heavy, so `--help` stays quick."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `read_table` that say how a file is laid out and what its cells mean."""

    sheet: str | int | None = None
    encoding: str | None = None
    header: bool = True
    categorical: Iterable[str] = ()
    missing: Iterable[str] = ()
    dictionary: Any = None

    @property
    def paths(self) -> list[Path]:
        return [self.dictionary] if isinstance(self.dictionary, Path) else []
