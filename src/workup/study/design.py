"""What is fixed when a study starts, and the record of one specimen."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.checks import Keyed
from workup.errors import InputError
from workup.study import settings
from workup.study.bins import Bins
from workup.study.posterior import DirichletMixture
from workup.study.priors.guard import guarded, guarding_floor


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
        if isinstance(found, Keyed):
            if self.bins is None:
                raise InputError(f"This study has no columns; give a bin from 0 to {n_bins - 1}.")
            found, results = self.bins.read(found)
        elif isinstance(found, bool) or np.ndim(found) or found not in range(n_bins):
            raise InputError(f"Unknown bin {found!r}. The bins count from 0 to {n_bins - 1}.")
        now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        return Specimen(number, label, int(found), results, drawn, str(note), now)

    def tally(self, specimens: list[Specimen]) -> Floats:
        """(classes, bins) counts."""
        counts = np.zeros_like(self.alpha)
        for specimen in specimens:
            counts[self.classes.index(specimen.label), specimen.bin] += 1
        return counts
