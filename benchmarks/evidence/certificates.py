"""Simulated studies of a certificate, with cases drawn from a population that is fully known."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from benchmarks.evidence.world import draw, estimator
from workup import InputError
from workup.cascade.base import fitted_policy
from workup.certification.candidates import line_up
from workup.certification.exact_tests import ExactTests
from workup.certification.sequence import FixedSequence
from workup.policy.certificate import Candidate
from workup.policy.replay import Paths, replay
from workup.policy.trail import Outcomes

N_TRAINING = 300
ERROR_COST = 40  # so low that the terms bind: left alone, the policy would not meet them


@dataclass(frozen=True)
class Scenario:
    n_cases: int
    min_sensitivity: dict[str, float] | None = None
    max_error: float | None = None
    max_referral: float | None = None
    settings: dict[str, object] = field(default_factory=dict)


SCENARIOS = {
    "Sensitivity 90%": Scenario(400, {"ill": 0.9}),
    "Sensitivity 95%": Scenario(1000, {"ill": 0.95}),
    "Sensitivity 85%, specificity 85%": Scenario(400, {"ill": 0.85, "well": 0.85}),
    "Errors 8%, referrals 30%": Scenario(400, None, 0.08, 0.3, {"refer_cost": 8}),
    "Errors 6% at a prevalence of 10%": Scenario(
        1000, None, 0.06, settings={"prevalence": {"ill": 0.1}}
    ),
    "Both 75% without the scan: barely in reach": Scenario(
        400, {"ill": 0.75, "well": 0.75}, settings={"max_cost": 7}
    ),
}


def studies(scenario: Scenario, seed: int, n_studies: int, population: int = 5000) -> Counter[str]:
    """One fitted model meets fresh certifying cases in each study.

    The uncorrected rival takes the best of all candidates whose observed rates meet the terms.
    """
    model = estimator(seed, **{"error_cost": ERROR_COST} | scenario.settings).fit(
        *draw(N_TRAINING, seed)
    )
    fitted = fitted_policy(model)
    X, y = draw(population, 10_000 + seed, gaps=0)
    limits = scenario.min_sensitivity, scenario.max_error, scenario.max_referral
    arguments = dict(zip(("min_sensitivity", "max_error", "max_referral"), limits, strict=True))
    terms, truth = ExactTests.of(fitted.goal, arguments), fitted.goal.task.labels.encode(y)
    values = fitted.goal.task.encode(X)
    expected = (np.bincount(truth) * scenario.n_cases / population).round().astype(int)
    lined_up, weights = line_up(fitted, terms, expected), fitted.losses.case_weights(truth)
    line = lined_up.candidates

    @cache
    def paths(candidate: Candidate) -> Paths:
        return replay(fitted.following(candidate).policy(), values)

    @cache
    def trial(candidate: Candidate) -> Outcomes:
        return Outcomes.of(fitted.following(candidate).policy(), paths(candidate.as_planned))

    def on(rows: np.ndarray, candidate: Candidate) -> Outcomes:
        return trial(candidate).take(rows)

    def meets(candidate: Candidate, rows: np.ndarray) -> bool:
        done, weight = on(rows, candidate), weights[rows]
        right, kept = done.diagnosis == truth[rows], ~done.referred
        floors = (scenario.min_sensitivity or {}).items()
        ceilings = (weight @ (kept & ~right) / (weight @ kept or 1), weight @ ~kept / weight.sum())
        return all(
            (right & kept)[truth[rows] == fitted.goal.task.labels.index(label)].mean() >= floor
            for label, floor in floors
        ) and all(rate <= (most or 1) for rate, most in zip(ceilings, limits[1:], strict=True))

    holds = {candidate: meets(candidate, np.arange(population)) for candidate in line}
    rng, counts = np.random.default_rng(seed), Counter[str]()
    for _ in range(n_studies):
        rows = rng.integers(population, size=scenario.n_cases)
        search = FixedSequence(terms, lined_up, truth[rows], partial(on, rows))
        if best := search.best([candidate for candidate in line if meets(candidate, rows)]):
            counts["uncorrected"] += not holds[best]
        try:
            chosen = search.certificate().policy
        except InputError:
            continue
        counts["given"] += 1
        counts["violated"] += not holds[chosen]
        counts["any violated"] += not all(map(holds.get, search.passed()))
    return counts


def table(n_studies: int, n_models: int) -> list[dict[str, str]]:
    rows = []
    for name, scenario in SCENARIOS.items():
        runs = (
            studies(scenario, seed, n_studies // n_models) for seed in range(100, 100 + n_models)
        )
        counts = sum(runs, Counter[str]())
        rows.append(
            {
                "Terms": name,
                "Cases": f"{scenario.n_cases:,}",
                "Given": str(counts["given"]),
                "Violated": str(counts["violated"]),
                "Any passed candidate false": str(counts["any violated"]),
                "Uncorrected: violated": str(counts["uncorrected"]),
            }
        )
    return rows
