"""What is fixed when a study starts, and the record of one specimen."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.checks import Keyed
from workup.errors import InputError
from workup.study import settings
from workup.study.bins import Bins
from workup.study.posterior import DirichletMixture, Prevalence
from workup.study.priors.guard import guarded, guarding_floor


@dataclass(frozen=True)
class Specimen:
    number: int  # from 1, and never given again
    label: Any
    bin: int | None  # None in a study of markers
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


def new_specimen(
    number: int, label: Any, bin: int | None, results: dict[str, Any] | None, drawn: str, note: str
) -> Specimen:
    settings.is_random(drawn)
    now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
    return Specimen(number, label, bin, results, drawn, str(note), now)


class ClassSettings:
    """What a study of either kind knows of its classes, checked and as arrays."""

    def __init__(
        self,
        classes: settings.Choices,
        prevalence: Any,
        prevalence_worth: Any,
        loss: Any,
        costs: Any,
        floor: Any,
        random_state: Any,
    ) -> None:
        self.classes = classes
        self.prevalence = settings.as_prevalence(classes, prevalence, prevalence_worth)
        self.loss = settings.as_loss(classes, loss)
        self.costs = settings.as_costs(classes, costs)
        self.floor = settings.as_floor(classes, floor)
        self.seed = settings.whole(random_state, "random_state")

    @property
    def counts_errors(self) -> bool:
        """Whether the expected loss is a plain error rate."""
        return bool((self.loss == 1 - np.eye(len(self.loss))).all())

    def sizes(self, specimens: Iterable[Specimen]) -> Floats:
        """(classes,) counts."""
        labels = np.array([self.classes.index(specimen.label) for specimen in specimens], int)
        return np.bincount(labels, minlength=len(self.classes)).astype(float)

    def prevalence_after(self, specimens: Iterable[Specimen]) -> Prevalence:
        return self.prevalence.after(self.sizes(s for s in specimens if s.drawn == "random"))


class StudyDesign(ClassSettings):
    """The arguments of `Study`."""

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
        classes = settings.as_classes(prior)
        self.bins = None if columns is None else Bins.of(columns)
        self.alpha = settings.as_alpha(classes, prior, self.bins.count if self.bins else None)
        self.guard = bool(guard)
        usual_floor = guarding_floor(self.alpha) if guard else 0
        floor = usual_floor if floor is None else floor
        super().__init__(classes, prevalence, prevalence_worth, loss, costs, floor, random_state)
        self.prior = guarded(self.alpha) if guard else DirichletMixture.plain(self.alpha)

    def specimen(self, number: int, label: Any, found: Any, drawn: str, note: str) -> Specimen:
        """`found` is a bin's number, or a result for each column."""
        label = self.classes.values[self.classes.index(label)]
        n_bins, results = self.alpha.shape[1], None
        if isinstance(found, Keyed):
            if self.bins is None:
                raise InputError(f"This study has no columns; give a bin from 0 to {n_bins - 1}.")
            found, results = self.bins.read(found)
        elif isinstance(found, bool) or np.ndim(found) or found not in range(n_bins):
            raise InputError(f"Unknown bin {found!r}. The bins count from 0 to {n_bins - 1}.")
        return new_specimen(number, label, int(found), results, drawn, note)

    def tally(self, specimens: list[Specimen]) -> Floats:
        """(classes, bins) counts."""
        counts = np.zeros_like(self.alpha)
        for specimen in specimens:
            counts[self.classes.index(specimen.label), specimen.bin] += 1
        return counts
