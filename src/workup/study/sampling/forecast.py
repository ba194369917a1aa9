"""The error to expect for each further spend, by simulating the rest of a study."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.progress import track
from workup.errors import InputError
from workup.study.posterior import Posterior
from workup.study.sampling.rules import SamplingRule, affordable
from workup.study.sampling.simulation import World, chunks, steps

_USUAL_WORK, _MAX_WORK = 2e8, 1e10  # terms of the gains' sums: seconds, and minutes
_MIN_RUNS, _USUAL_RUNS = 20, 2000
_MAX_POINTS = 200
_USUAL_AHEAD = 30  # specimens


@dataclass(frozen=True, eq=False)
class Forecast:
    """By rule: the mean error at each spend, and how it ends against the first rule."""

    spend: Floats
    errors: dict[str, Floats]
    differences: dict[str, tuple[float, float]]  # final error less the first rule's, and its SE
    bought: dict[str, Floats]  # the mean number of specimens of each class
    repetitions: int


def forecast(
    start: Posterior,
    source: Posterior | None,
    rules: Mapping[str, SamplingRule],
    budget: float,
    n_runs: int | None,
    seed: int,
    effort: float = 1.0,
) -> Forecast:
    """Truths come from `source`, or else from the study's own posterior.

    In its own worlds the study's error estimate is unbiased and far less noisy than the true
    error, so it is the score. In any other world the true error is. Without `n_runs`, `effort`
    scales the usual number.
    """
    costs = next(iter(rules.values())).costs
    n_classes, n_bins, _ = start.counts.shape
    most = int(affordable(budget, costs).max())
    n_runs = _runs(n_runs, n_bins * n_classes * (n_classes - 1) * most * (most + 30) / 2, effort)
    spend = np.linspace(0, budget, min(most, _MAX_POINTS) + 1)
    curves: dict[str, Floats] = {name: np.zeros(len(spend)) for name in rules}
    finals: dict[str, list[Floats]] = {name: [] for name in rules}
    bought: dict[str, Floats] = {name: np.zeros(n_classes) for name in rules}
    rng, sizes = np.random.default_rng(seed), chunks(n_runs, n_bins)
    for size in track(sizes, "Simulating", len(sizes)):
        world = World.draw((source or start).draw(size, rng), most, rng)
        for name, rule in rules.items():
            errors = np.zeros((len(spend), size))
            for density, counts in steps(start, rule, world, budget):
                error = (
                    world.truth.error(density.decisions, start.loss) if source else density.error
                )
                np.copyto(errors, error, where=spend[:, None] * (1 + 1e-9) >= costs @ counts)
            curves[name] += errors.sum(axis=1) / n_runs
            finals[name].append(errors[-1])
            bought[name] += counts.sum(axis=1) / n_runs
    ends = {name: np.concatenate(parts) for name, parts in finals.items()}
    return Forecast(spend, curves, against_the_first(ends), bought, n_runs)


def against_the_first(errors: Mapping[str, Floats]) -> dict[str, tuple[float, float]]:
    """`Forecast.differences`, from each rule's final error in each run."""
    gaps = {name: each - errors[next(iter(errors))] for name, each in errors.items()}
    return {
        name: (float(gap.mean()), float(gap.std(ddof=1) / len(gap) ** 0.5))
        for name, gap in gaps.items()
    }


def usual_budget(costs: Floats) -> float:
    """How far to look ahead where no budget is stated."""
    return _USUAL_AHEAD * float(min(costs.mean(), 10 * costs.min()))


def _runs(asked: int | None, work: float, effort: float) -> int:
    n_runs = asked or max(int(effort * min(_USUAL_WORK / work, _USUAL_RUNS)), _MIN_RUNS)
    if n_runs * max(work, 2000) > _MAX_WORK:
        raise InputError(
            f"Simulating this budget {n_runs:,} times would take more than a few minutes. "
            "Ask for a smaller budget or fewer repetitions."
        )
    return n_runs
