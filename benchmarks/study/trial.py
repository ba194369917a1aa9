"""Play sampling rules on the same simulated studies, and score the true error."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from benchmarks.study.setups import Setup
from workup._utils.arrays import Floats
from workup.study.effective_density import EffectiveDensity
from workup.study.posterior import DirichletMixture, Posterior, Prevalence, Truth
from workup.study.sampling.rules import ClassScores, SamplingRule
from workup.study.sampling.simulation import World, chunks, steps

LOSS = 1 - np.eye(2)
RANDOM_REACH = 6  # random sampling goes on this many times as long, to find the specimens saved


@dataclass(frozen=True, eq=False)
class Arm:
    rule: str
    prior: DirichletMixture
    floor: Floats | float = 0
    fair_ties: bool = True
    split: tuple[int, ...] | None = None  # a plan made in advance, in place of the rule


@dataclass(frozen=True, eq=False)
class FixedSplit(SamplingRule):
    split: tuple[int, ...]

    def judge(self, density: EffectiveDensity, sizes: Floats, budget: Floats | None) -> ClassScores:
        verdict = super().judge(density, sizes, budget)
        return verdict._replace(best=sizes < np.array(self.split)[:, None])


@dataclass
class Result:
    curve: Floats  # mean true error after 0, 1, 2... specimens
    excess: Floats = field(default_factory=lambda: np.zeros(0))  # over the Bayes error, by run
    seconds: float = 0


def play(
    setup: Setup, arms: Mapping[str, Arm], n_runs: int, seed: list[int]
) -> tuple[float, dict[str, Result]]:
    """The mean Bayes error, and each arm's result. All arms meet the same truths and specimens."""
    rng, size = np.random.default_rng(seed), setup.n_specimens
    prevalence = Prevalence(np.array([setup.share, 1 - setup.share]), None)

    def start(prior: DirichletMixture) -> Posterior:
        return Posterior.of(prior, np.zeros_like(setup.alpha), prevalence, LOSS)

    source = start(DirichletMixture.plain(setup.alpha if setup.source is None else setup.source))
    budgets = {name: size * (RANDOM_REACH if name == "random" else 1) for name in arms}
    results = {name: Result(np.zeros(budget + 1)) for name, budget in budgets.items()}
    mean_bayes = 0.0
    for chunk in chunks(n_runs, setup.alpha.shape[1]):
        truth = source.draw(chunk, rng)
        if setup.truth is not None:
            truth = Truth(setup.truth[..., None].repeat(chunk, -1), truth.prevalence)
        world, bayes = World.draw(truth, size * RANDOM_REACH, rng), truth.bayes_error(LOSS)
        mean_bayes += bayes.sum() / n_runs
        for name, arm in arms.items():
            result, began = results[name], time.process_time()
            rule = SamplingRule(arm.rule, np.ones(2), np.full(2, arm.floor))
            if arm.split is not None:
                rule = FixedSplit(rule.name, rule.costs, rule.floor, arm.split)
            run = steps(start(arm.prior), rule, world, budgets[name], fair_ties=arm.fair_ties)
            for bought, step in enumerate(run):
                errors = truth.error(step.density.decisions, LOSS)
                result.curve[bought] += errors.sum() / n_runs
                if bought == size:
                    result.excess = np.append(result.excess, errors - bayes)
            result.seconds += time.process_time() - began
    return mean_bayes, results


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / len(values) ** 0.5)


def saved(result: Result, random: Result, size: int) -> float:
    """1 - size / n, where random sampling needs n specimens for the same mean error."""
    target, curve = result.curve[size], random.curve
    if not (curve <= target).any():
        return np.inf
    after = int(np.argmax(curve <= target))
    if after == 0:
        return -np.inf
    return 1 - size / (after - (target - curve[after]) / (curve[after - 1] - curve[after]))
