"""Which tests a policy ordered, and in what order."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from workup._utils.arrays import Array, Bools
from workup.evaluation.metrics import Sample
from workup.policy.trail import NamedRounds, Outcomes

TestsByCase: TypeAlias = Array  # of `NamedRounds`


@dataclass(frozen=True)
class Route:
    """A sequence of tests, with the share of cases that took it and how they fared."""

    tests: tuple[str, ...]
    cases: int
    share: float
    cost: float
    accuracy: float
    referred: float
    rounds: NamedRounds


def order_rates(ordered: TestsByCase, sample: Sample) -> dict[str, float]:
    """The share of cases for which each test was ordered; tests never ordered are absent."""
    totals = defaultdict[str, float](float)
    for tests, share in zip(ordered, sample.weights / sample.weights.sum(), strict=True):
        for test in chain(*tests):
            totals[test] += float(share)
    return {test: min(max(share, 0.0), 1.0) for test, share in totals.items()}


def commonest_routes(
    ordered: TestsByCase, outcomes: Outcomes, sample: Sample, most: int
) -> list[Route]:
    weights: Counter[NamedRounds] = Counter()
    for tests, weight in zip(ordered, sample.weights, strict=True):
        weights[tests] += weight
    return [
        _route(tests, np.array([order == tests for order in ordered]), outcomes, sample)
        for tests, _ in weights.most_common(most)
    ]


def other_routes(
    ordered: TestsByCase, outcomes: Outcomes, sample: Sample, shown: list[Route]
) -> Route | None:
    named = {route.rounds for route in shown}
    took = np.array([order not in named for order in ordered])
    return _route((), took, outcomes, sample) if took.any() else None


def _route(tests: NamedRounds, took: Bools, outcomes: Outcomes, sample: Sample) -> Route:
    cost, accuracy, referred = (
        float(np.average(values[took], weights=sample.weights[took]))
        for values in (outcomes.cost, outcomes.diagnosis == sample.truth, outcomes.referred)
    )
    figures = sample.count(took), sample.mean(took), cost, accuracy, referred
    return Route(tuple(chain(*tests)), *figures, tests)
