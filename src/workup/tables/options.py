"""What a user says about a file. It imports nothing heavy, so `--help` stays quick."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from workup.data.values import split_joined
from workup.errors import InputError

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


@dataclass(frozen=True)
class PivotOptions:
    """The arguments of `pivot` that say what an export's columns hold, and which rows count."""

    id: str | None = None
    test: Sequence[str] = ()
    value: str | None = None
    time: Sequence[str] = ()  # one column, or a date's and a time of day's
    before: Sequence[str] = ()  # likewise, or a time itself
    take: str = "first"
    unit: str | None = None
    comparator: str | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    repeats: int = 1
    ignore: Sequence[str] = ()
    same_units: Sequence[tuple[str, str]] = ()


def rows_wanted(conditions: Iterable[str]) -> dict[str, list[str]]:
    """`PivotOptions.where`, from texts such as `status=final|corrected`."""
    wanted: dict[str, list[str]] = {}
    for name, _, values in (text.partition("=") for text in conditions):
        if not split_joined(values):
            raise InputError(f"--where {name}: write a column and its values, as in status=F|C.")
        if name.strip() in wanted:
            raise InputError(f"--where names {name!r} twice. Join its values, as in status=F|C.")
        wanted[name.strip()] = split_joined(values)
    return wanted


def pairs_of_units(texts: Iterable[str]) -> list[tuple[str, str]]:
    """`PivotOptions.same_units`, from texts such as `ng/mL=ug/L`."""
    pairs = []
    for text in texts:
        first, *others = map(str.strip, text.split("="))
        if not (first and others and all(others)):
            raise InputError(f"--same-unit {text}: write two spellings, as in ng/mL=ug/L.")
        pairs += [(first, other) for other in others]
    return pairs


def several(names: object) -> list[str]:
    """A lone name is one name, not its letters."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [str(name) for name in names]
    return [str(names)]
