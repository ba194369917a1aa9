"""What is fixed when a study starts, and the record of one specimen."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup.errors import InputError
from workup.study import settings
from workup.study.bins import Bins
from workup.study.files import checked
from workup.study.posterior import DirichletMixture
from workup.study.priors.guard import guarded, guarding_floor

_NAME, _NUMBER = str | int | float, int | float


@dataclass(frozen=True)
class Specimen:
    number: int  # from 1, and never given again
    label: Any
    bin: int
    results: dict[str, Any] | None
    drawn: str
    note: str
    recorded: str  # the date and time
    undone: bool = False

    def entry(self) -> dict[str, Any]:
        where = {"bin": self.bin} if self.results is None else {"results": self.results}
        extras = {"recorded": self.recorded, "note": self.note, "undone": self.undone}
        entry = {"number": self.number, "class": self.label, **where, "drawn": self.drawn}
        return entry | {name: value for name, value in extras.items() if value}


class StudyDesign:
    """The arguments of `Study`, checked and as arrays."""

    def __init__(
        self,
        prior: Any,
        prevalence: Any,
        *,
        prevalence_worth: Any,
        columns: Any,
        loss: Any,
        costs: Any,
        floor: Any,
        guard: bool,
        random_state: Any,
    ) -> None:
        if not isinstance(prior, Mapping):
            raise InputError("prior must be {class: [a pseudo-count for each bin]}.")
        self.classes = classes = settings.as_classes(prior)
        self.bins = None if columns is None else Bins.of(columns)
        self.alpha = settings.as_alpha(classes, prior, self.bins.count if self.bins else None)
        self.prevalence = settings.as_prevalence(classes, prevalence, prevalence_worth)
        self.loss = settings.as_loss(classes, loss)
        self.costs = settings.as_costs(classes, costs)
        self.guard = bool(guard)
        usual_floor = guarding_floor(self.alpha) if guard else 0
        self.floor = settings.as_floor(classes, usual_floor if floor is None else floor)
        self.seed = settings.whole(random_state, "random_state")
        self.prior = guarded(self.alpha) if guard else DirichletMixture.plain(self.alpha)

    @property
    def counts_errors(self) -> bool:
        """Whether the expected loss is a plain error rate."""
        return bool((self.loss == 1 - np.eye(len(self.loss))).all())

    def specimen(self, number: int, label: Any, found: Any, drawn: str, note: str) -> Specimen:
        """`found` is a bin's number, or a result for each column."""
        label = self.classes.values[self.classes.index(label)]
        settings.is_random(drawn)
        n_bins, results = self.alpha.shape[1], None
        if hasattr(found, "items"):
            if self.bins is None:
                raise InputError(f"This study has no columns; give a bin from 0 to {n_bins - 1}.")
            found, results = self.bins.read(found)
        elif isinstance(found, bool) or np.ndim(found) or found not in range(n_bins):
            raise InputError(f"Unknown bin {found!r}. The bins count from 0 to {n_bins - 1}.")
        now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        return Specimen(number, label, int(found), results, drawn, str(note), now)

    def tally(self, specimens: list[Specimen]) -> Floats:
        counts = np.zeros_like(self.alpha)
        for specimen in specimens:
            counts[self.classes.index(specimen.label), specimen.bin] += 1
        return counts

    def content(self) -> dict[str, Any]:
        """The part of a study file that `arguments` reads."""
        parts = {
            "prevalence": self.prevalence.shares.tolist(),
            "cost": self.costs.tolist(),
            "floor": self.floor.tolist(),
            "loss": self.loss.tolist(),
            "prior": self.alpha.tolist(),
        }
        if not all(isinstance(name, _NAME) for name in self.classes.values):
            raise InputError("To save a study, use words or numbers as its classes.")
        return {
            "guard": self.guard,
            "seed": self.seed,
            "prevalence_worth": self.prevalence.worth,
            "classes": [
                {"name": name, **{key: values[index] for key, values in parts.items()}}
                for index, name in enumerate(self.classes.values)
            ],
            "columns": [
                {"name": name, **(spec if isinstance(spec, dict) else {"levels": spec})}
                for name, spec in (self.bins.spec if self.bins else {}).items()
            ],
        }


def arguments(content: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Study`, from its file."""
    lists = dict.fromkeys(["classes", "columns", "specimens"], list)
    checked(content, "The study", lists | {"guard": bool, "seed": int, "prevalence_worth": object})
    fields = dict.fromkeys(["prevalence", "cost", "floor"], _NUMBER)
    fields_of_class = {"name": _NAME, **fields, "loss": list, "prior": list}
    classes = [checked(entry, "A class", fields_of_class) for entry in content["classes"]]
    settings.as_classes(entry["name"] for entry in classes)
    columns = {}
    for entry in content["columns"]:
        kind = "cuts" if isinstance(entry, dict) and "cuts" in entry else "levels"
        checked(entry, "A column", {"name": str, kind: list})
        columns[entry["name"]] = entry.get("levels", {"cuts": entry.get("cuts")})
    return {
        "prior": {entry["name"]: entry["prior"] for entry in classes},
        "prevalence": [entry["prevalence"] for entry in classes],
        "prevalence_worth": content["prevalence_worth"],
        "columns": columns or None,
        "loss": [entry["loss"] for entry in classes],
        "costs": [entry["cost"] for entry in classes],
        "floor": [entry["floor"] for entry in classes],
        "guard": content["guard"],
        "random_state": content["seed"],
    }


def read_specimens(design: StudyDesign, entries: list[Any]) -> list[Specimen]:
    specimens: list[Specimen] = []
    for place, entry in enumerate(entries, start=1):
        what = f"Entry {place} of the specimens"
        where = (
            {"results": dict} if isinstance(entry, dict) and "results" in entry else {"bin": int}
        )
        required = {"number": int, "class": _NAME, "drawn": str, **where}
        checked(entry, what, required, recorded=str, note=str, undone=bool)
        if entry["number"] <= (specimens[-1].number if specimens else 0):
            raise InputError(f"{what} has the number {entry['number']}; the numbers must rise.")
        found = entry.get("results", entry.get("bin"))
        try:
            new = design.specimen(entry["number"], entry["class"], found, entry["drawn"], "")
        except InputError as error:
            raise InputError(f"{what}: {error}") from None
        kept = {name: entry.get(name, "") for name in ("note", "recorded")}
        specimens.append(replace(new, **kept, undone=entry.get("undone", False)))
    return specimens
