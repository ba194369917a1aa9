"""Whether the probabilities at stopping can be believed, and what acting on them is worth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.evaluation.metrics import Sample
from workup.policy.trail import Outcomes

N_BINS = 10
THRESHOLDS = np.arange(1, 100) / 100


def calibration(sample: Sample, probs: Floats, labels: list[Any]) -> dict[str, Any]:
    """`ece` is the expected calibration error of the likeliest class; each class has its own."""
    actual = sample.truth[:, None] == np.arange(len(labels))
    return {
        "ece": _ece(sample, probs.max(axis=1), probs.argmax(axis=1) == sample.truth),
        "brier": sample.mean(np.square(probs - actual).sum(axis=1))
        / (2 if len(labels) == 2 else 1),
        "classes": [
            {
                "label": label,
                "ece": _ece(sample, probs[:, k], actual[:, k]),
                "bins": _reliability(sample, probs[:, k], k),
            }
            for k, label in enumerate(labels)
        ],
    }


def net_benefit(sample: Sample, strategies: Mapping[str, Outcomes], healthy: int) -> dict[str, Any]:
    """For a case, by treating all whose chance of any disease reaches each threshold."""
    ill, weights = sample.truth != healthy, sample.weights / sample.weights.sum()

    def benefit(chances: Floats) -> Floats:
        reached = np.searchsorted(THRESHOLDS, chances, side="right")
        found, needless = (
            np.bincount(reached, weights * side, len(THRESHOLDS) + 1)[::-1].cumsum()[-2::-1]
            for side in (ill, ~ill)
        )
        return np.asarray(found - needless * THRESHOLDS / (1 - THRESHOLDS))

    curves = {name: benefit(1 - each.probs[:, healthy]) for name, each in strategies.items()}
    return {"thresholds": THRESHOLDS, "treat_all": benefit(np.ones(len(ill)))} | curves


def _bins(chances: Floats) -> Any:
    return np.minimum((chances * N_BINS).astype(np.intp), N_BINS - 1)


def _ece(sample: Sample, chances: Floats, happened: Bools) -> float:
    excess = np.bincount(_bins(chances), sample.weights * (chances - happened))
    return float(np.abs(excess).sum() / sample.weights.sum())


def _reliability(sample: Sample, chances: Floats, label: int) -> list[dict[str, Any]]:
    bins = _bins(chances)
    return [
        {
            "cases": max(sample.count(within), 1),
            "stated": np.average(chances[within], weights=sample.weights[within]),
            "observed": sample.share_of_class(label, within),
        }
        for within in (bins == index for index in np.unique(bins))
    ]
