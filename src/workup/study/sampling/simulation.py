"""Run a sampling rule on many simulated studies at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.study.effective_density import EffectiveDensity
from workup.study.posterior import Posterior, Truth, pick
from workup.study.sampling.rules import SamplingRule

_CHUNK_CELLS = 20_000  # bins times runs: a step's arrays then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class World:
    """The truth of each run, and the specimens that await it. Rival rules share one world."""

    truth: Truth
    streams: Ints  # (classes, specimens, runs): bins
    coins: Floats  # (specimens, runs): uniform draws that settle ties

    @classmethod
    def draw(cls, truth: Truth, n_specimens: int, rng: np.random.Generator) -> "World":
        n_classes, _, n_runs = truth.chances.shape
        streams = np.empty((n_classes, n_specimens, n_runs), np.intp)
        edges = truth.chances.cumsum(axis=1)[:, :-1]
        for label, run in np.ndindex(n_classes, n_runs):
            uniforms = rng.random(n_specimens)
            streams[label, :, run] = edges[label, :, run].searchsorted(uniforms, side="right")
        return cls(truth, streams, rng.random((n_specimens, n_runs)))


class SimulationStep(NamedTuple):
    density: EffectiveDensity
    bought: Ints  # (classes, runs)


def steps(
    start: Posterior, rule: SamplingRule, world: World, budget: float, *, fair_ties: bool = False
) -> Iterator[SimulationStep]:
    """Yield the state before the first specimen and after each, until no run can pay for more.

    A rule sees only the specimens it has bought. The random rule draws from the population, so
    it alone follows the true prevalence, and learns about it.
    """
    n_runs = world.coins.shape[1]
    posterior = start.repeated(n_runs)
    bought = np.zeros(posterior.shares.shape, np.intp)
    density = posterior.density()
    yield SimulationStep(density, bought.copy())
    for coins in world.coins:
        best = rule.judge(density, posterior.sizes, budget - rule.costs @ bought).best
        runs = np.flatnonzero(best.any(axis=0))
        if not len(runs):
            return
        if rule.name == "random":
            weights = np.where(best, np.maximum(world.truth.prevalence, 1e-300), 0)
            labels = pick(weights, coins)[runs]
            unforced = np.asarray(best[:, runs].all(axis=0))
            posterior.count_as_random(runs[unforced], labels[unforced])
        else:
            labels = pick(best * (1.0 if fair_ties else density.prevalence), coins)[runs]
        posterior.add(runs, labels, world.streams[labels, bought[labels, runs], runs])
        bought[labels, runs] += 1
        density = posterior.density()
        yield SimulationStep(density, bought.copy())


def chunks(n_runs: int, n_bins: int) -> list[int]:
    size = min(max(_CHUNK_CELLS // n_bins, 1), 2000)
    return [min(size, n_runs - start) for start in range(0, n_runs, size)]
