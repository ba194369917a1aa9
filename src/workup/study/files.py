"""The study file: JSON with a line for each class and specimen."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ConfigDict, Field, ValidationError

from workup._utils.atomic import FilePath, write_file
from workup._utils.limits import MAX_STUDY_BYTES, at_most
from workup._utils.records import Record, complaint, without_repeats
from workup.errors import InputError, about
from workup.study.design import Specimen, StudyDesign
from workup.study.settings import as_classes

FORMAT = "workup study"
_PATIENCE = 30  # seconds


class _Entry(Record):
    model_config = ConfigDict(strict=True)


class _ClassEntry(_Entry):
    name: str | bool | int | float
    prevalence: float
    cost: float
    floor: float
    loss: list[Any]
    prior: list[Any]


class _ColumnEntry(_Entry):
    name: str
    levels: list[Any] | None = None
    cuts: list[Any] | None = None


class _SpecimenEntry(_Entry):
    number: int
    label: str | bool | int | float = Field(alias="class")
    bin: int | None = None
    results: dict[str, Any] | None = None
    drawn: str
    recorded: str = ""
    note: str = ""
    undone: bool = False


class _WithSpecimens(_Entry):
    specimens: list[_SpecimenEntry]

    def entries(self, checked: Callable[..., Specimen], part: str = "specimens") -> list[Specimen]:
        """`checked` makes a specimen of a number, class, bin or results, `drawn` and note."""
        specimens: list[Specimen] = []
        for place, entry in enumerate(getattr(self, part), start=1):
            with about(f"Entry {place} of the {part}"):
                if entry.number <= (specimens[-1].number if specimens else 0):
                    raise InputError(
                        f"It has the number {entry.number}; each must be above the last."
                    )
                if (entry.bin is None) == (entry.results is None):
                    raise InputError("Give it either a bin or results.")
                found = entry.bin if entry.results is None else entry.results
                new = checked(entry.number, entry.label, found, entry.drawn, entry.note)
            specimens.append(replace(new, recorded=entry.recorded, undone=entry.undone))
        return specimens


class StoredMarkerStudy(_WithSpecimens):
    """The schema of a study of markers, format version 2. The settings are as they were given."""

    seed: int
    prevalence: dict[str, float] | list[float] | None
    prevalence_worth: float | None
    loss: dict[str, Any] | list[Any] | None
    costs: dict[str, float] | list[float] | None
    floor: dict[str, float] | list[float] | float | None
    markers: list[str]
    discount: float
    earlier: list[_SpecimenEntry]


class StoredStudy(_WithSpecimens):
    """The schema of a study of bins, format version 1."""

    guard: bool
    seed: int
    prevalence_worth: float | None
    classes: list[_ClassEntry]
    columns: list[_ColumnEntry]

    def arguments(self) -> dict[str, Any]:
        """Those of `Study`."""
        as_classes(entry.name for entry in self.classes)
        columns = {c.name: c.levels if c.cuts is None else {"cuts": c.cuts} for c in self.columns}
        return {
            "prior": {entry.name: entry.prior for entry in self.classes},
            "prevalence": [entry.prevalence for entry in self.classes],
            "prevalence_worth": self.prevalence_worth,
            "columns": columns or None,
            "loss": [entry.loss for entry in self.classes],
            "costs": [entry.cost for entry in self.classes],
            "floor": [entry.floor for entry in self.classes],
            "guard": self.guard,
            "random_state": self.seed,
        }


AnyStoredStudy = StoredStudy | StoredMarkerStudy
_SCHEMAS: dict[int, type[AnyStoredStudy]] = {1: StoredStudy, 2: StoredMarkerStudy}


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Let one writer at a time through. The system frees the lock if its holder dies."""
    file = Path(path).resolve()
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent} for {file.name}.")
    try:
        # The lock's file stays behind, so it must let the next writer in, whoever that is.
        with FileLock(file.with_name(f".{file.name}.writing"), timeout=_PATIENCE, mode=0o666):
            yield
    except Timeout:
        raise InputError(f"Another command is writing {path}. Try again when it ends.") from None


def write(path: FilePath, content: dict[str, Any], specimens: Iterable[Specimen]) -> None:
    def text(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def laid_out(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return text(value)
        return "[\n" + ",\n".join(f"    {text(item)}" for item in value) + "\n  ]"

    entries = {"format": FORMAT, **content}
    entries["specimens"] = [specimen.entry() for specimen in specimens]
    try:
        body = ",\n".join(f"  {text(key)}: {laid_out(value)}" for key, value in entries.items())
        data = f"{{\n{body}\n}}\n".encode()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The study cannot be saved ({error}). Use words or numbers as classes and levels."
        ) from None
    at_most(MAX_STUDY_BYTES, len(data), f"bytes in {path}", "Shorten the names and notes.")
    write_file(path, data)


def content_of(design: StudyDesign) -> dict[str, Any]:
    parts = {
        "prevalence": design.prevalence.shares.tolist(),
        "cost": design.costs.tolist(),
        "floor": design.floor.tolist(),
        "loss": design.loss.tolist(),
        "prior": design.alpha.tolist(),
    }
    if not all(isinstance(name, str | int | float) for name in design.classes.values):
        raise InputError("To save a study, use words or numbers as its classes.")
    return {
        "version": 1,
        "guard": design.guard,
        "seed": design.seed,
        "prevalence_worth": design.prevalence.worth,
        "classes": [
            {"name": name, **{key: values[index] for key, values in parts.items()}}
            for index, name in enumerate(design.classes.values)
        ],
        "columns": [
            {"name": name, **(spec if isinstance(spec, dict) else {"levels": spec})}
            for name, spec in (design.bins.spec if design.bins else {}).items()
        ],
    }


def require(path: FilePath) -> Path:
    if not Path(path).is_file():
        raise InputError(f"There is no study file {path}. `workup study new` starts one.")
    return Path(path)


def read(path: FilePath) -> AnyStoredStudy:
    file = require(path)
    at_most(MAX_STUDY_BYTES, file.stat().st_size, f"bytes in {file}", "Is it a study file?")
    try:
        content = json.loads(file.read_bytes(), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a study file, or is damaged: {error}.") from None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{file} is not a study file. `workup study new` starts one.")
    if (version := content.pop("version", None)) not in tuple(_SCHEMAS):
        raise InputError(
            f"{file} has format version {version!r}; this workup reads up to {max(_SCHEMAS)}. "
            "A newer file needs a newer workup."
        )
    try:
        return _SCHEMAS[version].model_validate(content)
    except ValidationError as error:
        raise InputError(f"{file}: {complaint(error)}.") from None
