"""Candidates for the guard, on set-ups and draws that the scored experiments do not use."""

import numpy as np

from benchmarks.study.rules import table
from benchmarks.study.setups import Setup
from benchmarks.study.trial import Arm, play, saved
from workup._utils.arrays import Floats
from workup.study.posterior import DirichletMixture
from workup.study.priors.guard import guarded, guarding_floor

SEED = 777


def candidates(alpha: Floats) -> dict[str, Arm]:
    def each_class(*others: Floats) -> DirichletMixture:
        weights = np.array([[0.5, *[0.5 / len(others)] * len(others)]])
        return DirichletMixture(np.array([alpha, *others]), np.ones(1), weights)

    plain, weaker = DirichletMixture.plain(alpha), [alpha / discount for discount in (4, 16, 64)]
    guards = {
        "floor of a quarter": (plain, 0.25),
        "mixed with flat": (each_class(np.ones_like(alpha)), 0),
        "learned worth": (each_class(*weaker), 0),
        "default, no floor": (guarded(alpha), 0),
        "default": (guarded(alpha), guarding_floor(alpha)),
    }
    return {name: Arm(name, plain) for name in ("random", "balanced", "horizon")} | {
        name: Arm("horizon", prior, floor, fair_ties=False)
        for name, (prior, floor) in guards.items()
    }


def compare(setups: list[Setup], n_runs: int) -> str:
    rows: list[list[object]] = []
    for number, setup in enumerate(setups):
        _, results = play(setup, candidates(setup.alpha), n_runs, [SEED, number])
        random, balanced = results.pop("random"), results.pop("balanced")
        cells = [
            f"{saved(result, random, setup.n_specimens):z.0%}"
            if setup.right_prior
            else f"{result.excess.mean() / balanced.excess.mean():.2f}"
            for result in results.values()
        ]
        rows.append([setup.name, *cells])
    title = "Specimens saved (right priors), or excess error as a multiple of balanced sampling's"
    return f"{title}\n\n{table(['Set-up', *results], rows)}"
