"""How a policy did on the development data, which validation compares other cases with."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from workup._utils.arrays import Bools, Ints
from workup.errors import notify
from workup.problem.labels import Labels
from workup.problem.losses import Losses
from workup.problem.task import Cases

Source: TypeAlias = Literal["frontier", "outer folds", "cases set aside"]
NEARLY_NONE = 0.05  # of a class; a policy that finds no more has given up on it


@dataclass(frozen=True)
class Development:
    """`sensitivity` and `patients` are by class. A class with no patients has no figure."""

    source: Source
    accuracy: float
    sensitivity: tuple[float, ...]
    patients: tuple[int, ...]

    @classmethod
    def of(
        cls, source: Source, cases: Cases, diagnosis: Ints, referred: Bools, losses: Losses
    ) -> "Development":
        right, n_classes = diagnosis == cases.truth, len(losses.matrix)
        accuracy = np.average(right, weights=losses.case_weights(cases.truth))
        sensitivity = shares_by_class(right & ~referred, cases.truth, n_classes)
        patients = cases.patients_by_class(n_classes)
        return cls(source, float(accuracy), tuple(sensitivity), tuple(patients.tolist()))

    def point_out_one_diagnosis(self, labels: Labels) -> None:
        *others, best = np.argsort(self.sensitivity)
        most = max(self.sensitivity[others[-1]], 1 - self.sensitivity[best])
        if all(self.patients) and most <= NEARLY_NONE:
            notify(one_diagnosis_for_all(labels.plain[best]))


def shares_by_class(hits: Bools, truth: Ints, n_classes: int) -> list[float]:
    counts = np.bincount(truth, minlength=n_classes)
    return list((np.bincount(truth, hits, n_classes) / counts.clip(1)).tolist())


def one_diagnosis_for_all(label: object) -> str:
    return (
        f"The policy gives nearly everyone the diagnosis {str(label)!r}, and finds almost no case "
        "of any other class. Its accuracy only reflects how common that class is. Put a higher "
        "price on a missed case with error_cost (--error-cost), allow more spend, or set "
        "min_sensitivity (--min-sensitivity)."
    )
