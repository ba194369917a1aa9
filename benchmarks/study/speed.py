"""CPU time of a large recommendation and of a large simulation, beside plain baselines."""

import time
import timeit

import numpy as np
from scipy.stats import betabinom

from benchmarks.study.setups import mirrored, zipf_rows
from benchmarks.study.trial import Arm, play
from workup import Study
from workup._utils.arrays import Floats
from workup.study.posterior import DirichletMixture

BINS, AHEAD = 4096, 100


def plain_gains(alpha: Floats) -> list[float]:
    """The same two gains from SciPy's beta-binomial."""
    hits, totals = np.arange(AHEAD + 1)[:, None], alpha.sum(axis=1)
    means, gains = alpha / totals[:, None], []
    for own, total, other in zip(alpha, totals, means[::-1], strict=True):
        after = np.minimum((own + hits) / (total + AHEAD), other)
        chances = betabinom.pmf(hits, AHEAD, own, total - own)
        gains.append((means.min(axis=0).sum() - (chances * after).sum()) / 2)
    return gains


def report(n_runs: int) -> str:
    alpha = mirrored(BINS, (BINS, BINS))

    def recommend(guard: bool) -> list[float]:
        study = Study(dict(enumerate(alpha)), [0.5, 0.5], guard=guard)
        return list(study.recommend(budget=AHEAD).gains.values())

    np.testing.assert_allclose(recommend(False), plain_gains(alpha), rtol=1e-5)
    jobs = (lambda: recommend(True), lambda: recommend(False), lambda: plain_gains(alpha))
    guard, no_guard, baseline = (
        np.median(timeit.repeat(job, timer=time.process_time, number=1, repeat=5)) for job in jobs
    )
    setup, began = zipf_rows()[3], time.process_time()
    play(setup, {"horizon": Arm("horizon", DirichletMixture.plain(setup.alpha))}, n_runs, [0])
    simulated, began = time.process_time() - began, time.process_time()
    play(setup, {"balanced": Arm("balanced", DirichletMixture.plain(setup.alpha))}, n_runs, [0])
    return (
        f"A recommendation over {BINS:,} bins, {AHEAD} specimens to go: {guard:.3f} s with the "
        f"guard, {no_guard:.3f} s without; the two gains from scipy.stats: {baseline:.3f} s.\n"
        f"{n_runs:,} repetitions of row 4: {simulated:.1f} s by the horizon rule; "
        f"{time.process_time() - began:.1f} s by balanced sampling, which needs no gain.\n"
    )
