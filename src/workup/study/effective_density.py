"""The optimal classifier under one Dirichlet per class, and what more specimens would gain.

The last axis of every array counts runs: one for a real study, many for a simulation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from workup._utils.arrays import Floats, Ints

TIED_RISK = 1e-12  # relative
TIED_GAIN = 1e-9  # relative
NO_GAIN = 1e-14  # as a share of the largest loss
_MIN_LOG = -600.0


@dataclass(frozen=True, eq=False)
class EffectiveDensity:
    means: Floats  # (classes, bins, runs): the expected chance of each bin
    strength: Floats  # (classes, runs): the sum of each class's Dirichlet parameters
    prevalence: Floats  # (classes, runs)
    loss: Floats  # (truth, decision)

    @cached_property
    def risks(self) -> Floats:
        """(decisions, bins, runs): each bin's part of the expected loss."""
        return bin_risks(self.means, self.prevalence, self.loss)

    @cached_property
    def decisions(self) -> Ints:
        """(bins, runs): the decision of least risk; a tie goes to the first class."""
        bar = self.risks.min(axis=0) * (1 + TIED_RISK)
        passed_over = np.ones(bar.shape, bool)
        decisions = np.zeros(bar.shape, np.intp)
        for risk in self.risks[:-1]:
            passed_over &= risk > bar
            decisions += passed_over
        return decisions

    @property
    def error(self) -> Floats:
        return np.asarray(self.risks.min(axis=0).sum(axis=0))

    @cached_property
    def rivals(self) -> Ints:
        """(classes - 1, bins, runs): the decisions not taken."""
        others = np.arange(len(self.loss) - 1)[:, None, None]
        return np.asarray(others + (others >= self.decisions))

    @cached_property
    def margins(self) -> Floats:
        """What switching to each rival would save now: zero or less."""
        return np.asarray(self.risks.min(axis=0) - np.take_along_axis(self.risks, self.rivals, 0))

    def leverage(self, label: int) -> Floats:
        """How far `margins` moves for each unit of one class's chance of the bin."""
        row = self.loss[label]
        return np.asarray((row[self.decisions] - row[self.rivals]) * self.prevalence[label])

    def gains(self, label: int, aheads: Ints) -> Floats:
        """(choices, runs): the expected fall in error from each number of specimens of a class.

        It sums the regret of today's decision over each bin's number of hits. Those terms are
        never negative, whereas a difference of two errors turns an exact zero into noise.
        """
        means, strength, leverage = self.means[label], self.strength[label], self.leverage(label)
        n_runs = len(strength)
        gains = np.zeros(aheads.shape)
        for gain, ahead in zip(gains, aheads, strict=True):
            per_hit = leverage / (strength + ahead)
            if_all_hit = per_hit * ahead
            if_none_hit = self.margins - if_all_hit * means
            may_flip = (if_none_hit + np.maximum(if_all_hit, 0) > 0).any(axis=0)
            cells = np.flatnonzero(may_flip)
            if not len(cells):
                continue
            runs = cells % n_runs
            saving = if_none_hit.reshape(len(per_hit), -1)[:, cells]
            step = per_hit.reshape(len(per_hit), -1)[:, cells]
            draws = ahead[0] if (ahead == ahead[0]).all() else ahead[runs]
            regret = np.zeros(len(cells))
            for chance in hit_chances(means.ravel()[cells], strength[runs], draws):
                best = np.maximum(saving[0] if len(saving) == 1 else saving.max(axis=0), 0)
                best *= chance
                regret += best
                saving += step
            gain[:] = np.bincount(runs, regret, n_runs)
        return np.where(gains < NO_GAIN * self.loss.max(), 0, gains)


def bin_risks(chances: Floats, prevalence: Floats, loss: Floats) -> Floats:
    """(decisions, bins, runs): Σ_k loss[k, decision] prevalence[k] chances[k, bin]."""
    return np.tensordot(loss.T, chances * prevalence[:, None], 1)


def hit_chances(means: Floats, strength: Floats, draws: Ints) -> Iterator[Floats]:
    """Yield the beta-binomial chances of 0, 1, 2... hits. Each array is overwritten by the next."""
    inside = means * strength
    outside = np.maximum(strength - inside, 1e-30)
    log_chance = gammaln(outside + draws) - gammaln(outside)
    log_chance -= gammaln(strength + draws) - gammaln(strength)
    underflows = log_chance.min() < _MIN_LOG
    chance = np.exp(log_chance)
    yield chance
    for hits in range(int(draws.max())):
        ratio = inside + hits
        ratio *= np.maximum(draws - hits, 0) / (hits + 1)
        ratio /= outside + np.maximum(draws - hits - 1, 0)
        if underflows:
            with np.errstate(divide="ignore"):  # a run with fewer draws has no chance left
                log_chance += np.log(ratio)
            np.exp(log_chance, out=chance)
        else:
            chance *= ratio
        yield chance
