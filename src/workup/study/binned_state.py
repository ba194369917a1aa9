"""A study of bins after some specimens."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from workup._utils.arrays import Floats, Ints
from workup.fitting.folds import split as split_in_folds
from workup.study.design import StudyDesign
from workup.study.effective_density import EffectiveDensity, bin_risks
from workup.study.posterior import DirichletMixture, Posterior, Prevalence, Truth
from workup.study.priors.guard import conflicts
from workup.study.sampling.advising import Prospects, StudyState
from workup.study.sampling.bin_gains import BinGains
from workup.study.sampling.evidence import FOLDS, classes_differ
from workup.study.sampling.forecast import Forecast, forecast, usual_budget
from workup.study.sampling.rules import SamplingRule
from workup.study.sampling.splits import Splits

_DRAWN_CELLS, _MIN_TRUTHS, _MAX_TRUTHS = 300_000, 100, 2000


class BinnedState(StudyState[EffectiveDensity]):
    design: StudyDesign

    def __init__(self, design: StudyDesign, counts: Floats, prevalence: Prevalence) -> None:
        """`counts` is (classes, bins)."""
        self.design, self.counts, self.prevalence = design, counts, prevalence
        self.sizes = counts.sum(axis=1)

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.of(self.design.prior, self.counts, self.prevalence, self.design.loss)

    @cached_property
    def under_flat_prior(self) -> Posterior:
        flat = DirichletMixture.plain(np.ones_like(self.counts))
        return Posterior.of(flat, self.counts, self.prevalence, self.design.loss)

    @cached_property
    def density(self) -> EffectiveDensity:
        return self.posterior.density()

    @cached_property
    def conflicts(self) -> dict[int, str]:
        design = self.design
        return conflicts(design.alpha, self.counts, design.classes.texts, design.guard)

    @property
    def flat_density(self) -> EffectiveDensity:
        return self.under_flat_prior.density()

    @cached_property
    def hits(self) -> Floats:
        (truth, bins), design, hits = self._specimens, self.design, 0 * self.sizes
        folds = split_in_folds(truth, None, FOLDS, design.seed) if len(truth) > 1 else []
        for train, test in folds:
            seen = self._tally(truth[train], bins[train])
            posterior = Posterior.of(design.prior, seen, self.prevalence, design.loss)
            is_right = posterior.density().decisions[bins[test], 0] == truth[test]
            hits += np.bincount(truth[test], is_right, len(hits))
        return hits

    @cached_property
    def tells_classes_apart(self) -> bool:
        """Priors that differ are the user's own word that the classes do."""
        (truth, bins), alpha = self._specimens, self.design.alpha
        shares = alpha / alpha.sum(axis=1, keepdims=True)

        def evidence(labellings: Ints) -> Floats:  # under flat priors, up to a constant
            return np.array([gammaln(1 + self._tally(each, bins)).sum() for each in labellings])

        is_stated = not np.allclose(shares, shares[0])
        return is_stated or classes_differ(truth, evidence, self.design.seed)

    def splits(self, density: EffectiveDensity, reach: Ints) -> Splits:
        return Splits(BinGains(density, reach, self.design.seed), reach)

    def prospects(self, split: Ints | None) -> Prospects:
        chances, prevalence = self._truths
        if split is None:
            decisions = bin_risks(chances, prevalence, self.design.loss).argmin(axis=0)
        else:
            rng = np.random.default_rng([self.design.seed, 1])
            counts = self.counts + rng.multinomial(split, chances.transpose(2, 0, 1))
            evidence = np.stack([self.design.prior.log_evidence(each) for each in counts], axis=-1)
            later = self.posterior.repeated(len(counts))
            later = replace(later, counts=counts.transpose(1, 2, 0), log_evidence=evidence)
            decisions = later.density().decisions
        confusion = np.einsum("kbt,btd->tkd", chances, np.eye(len(chances))[decisions])
        return Prospects(confusion, prevalence.T)

    def simulate(
        self, rules: Mapping[str, SamplingRule], budget: float, n_runs: int | None, flat: bool
    ) -> Forecast:
        source = self.under_flat_prior if flat else None
        return forecast(self.posterior, source, rules, budget, n_runs, self.design.seed)

    @cached_property
    def _specimens(self) -> tuple[Ints, Ints]:
        """The class and the bin of each."""
        cells = np.arange(self.counts.size).repeat(self.counts.ravel().astype(int))
        return np.divmod(cells, self.counts.shape[1])

    def _tally(self, truth: Ints, bins: Ints) -> Floats:
        cells = np.bincount(truth * self.counts.shape[1] + bins, minlength=self.counts.size)
        return cells.reshape(self.counts.shape).astype(float)

    @cached_property
    def _truths(self) -> Truth:
        n_truths = int(np.clip(_DRAWN_CELLS // self.counts.size, _MIN_TRUTHS, _MAX_TRUTHS))
        return self.posterior.draw(n_truths, np.random.default_rng(self.design.seed))

    def _random_does_better(self, rule: SamplingRule, budget: float | None) -> bool:
        """The rules choose a class, so their gains leave out what is learned of the prevalence."""
        if self.prevalence.worth is None:
            return False
        money = min(budget or np.inf, usual_budget(self.design.costs))
        rules = {"advised": rule, "random": self.rule("random")}
        ahead = forecast(self.posterior, None, rules, money, None, self.design.seed, effort=0.1)
        gap, noise = ahead.differences["random"]
        return gap < -2 * noise
