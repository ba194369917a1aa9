"""What a user says about a file of cases. It imports nothing heavy, so `--help` stays quick."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from workup.data.arguments import DictionaryLike


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `read_table` that say how a file is laid out and what its cells mean."""

    sheet: str | int | None = None
    encoding: str | None = None
    header: bool = True
    categorical: Iterable[str] = ()
    missing: Iterable[str | float] = ()
    dictionary: "DictionaryLike | None" = None

    @property
    def paths(self) -> list[Path]:
        return [self.dictionary] if isinstance(self.dictionary, Path) else []
