"""What is known of each class's bin chances and of the prevalence, after some specimens."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from workup._utils.arrays import Floats, Ints
from workup.study.effective_density import EffectiveDensity, bin_risks


@dataclass(frozen=True, eq=False)
class DirichletMixture:
    """A prior made of Dirichlets. The first component is the prior as stated.

    One story holds for the whole study; given the story, each class takes a component on its
    own. So specimens of one class can cast doubt on the prior of another.
    """

    alphas: Floats  # (components, classes, bins)
    stories: Floats  # (stories,): their prior probabilities
    components: Floats  # (stories, components): the probability of each, given the story

    @classmethod
    def plain(cls, alpha: Floats) -> "DirichletMixture":
        return cls(alpha[None], np.ones(1), np.ones((1, 1)))

    def log_evidence(self, counts: Floats) -> Floats:
        """(components, classes): the log probability of a sequence with these counts."""
        totals = self.alphas.sum(axis=2)
        within = (gammaln(self.alphas + counts) - gammaln(self.alphas)).sum(axis=2)
        return np.asarray(within + gammaln(totals) - gammaln(totals + counts.sum(axis=1)))


class ErrorEstimate(NamedTuple):
    """The posterior mean of a rule's true error, and the root mean squared error of that mean."""

    error: float
    rmse: float


class Truth(NamedTuple):
    chances: Floats  # (classes, bins, runs)
    prevalence: Floats  # (classes, runs)

    def error(self, decisions: Ints, loss: Floats) -> Floats:
        risks = bin_risks(self.chances, self.prevalence, loss)
        return np.asarray(np.take_along_axis(risks, decisions[None], 0)[0].sum(axis=0))

    def bayes_error(self, loss: Floats) -> Floats:
        return np.asarray(bin_risks(self.chances, self.prevalence, loss).min(axis=0).sum(axis=0))


@dataclass(frozen=True)
class Prevalence:
    shares: Floats
    worth: float | None  # in cases; None if the shares are known

    def after(self, random_counts: Floats) -> "Prevalence":
        """Only specimens drawn from the population say anything about it."""
        if self.worth is None:
            return self
        weights = self.shares * self.worth + random_counts
        return Prevalence(weights / weights.sum(), float(weights.sum()))


@dataclass(eq=False)
class Posterior:
    """The last axis of each array counts runs. `estimate` and `draw` describe the first run."""

    prior: DirichletMixture
    loss: Floats
    counts: Floats  # (classes, bins, runs)
    log_evidence: Floats  # (components, classes, runs)
    shares: Floats  # (classes, runs)
    worth: Floats | None  # (runs,): of the shares, if they are uncertain

    @classmethod
    def of(
        cls, prior: DirichletMixture, counts: Floats, prevalence: Prevalence, loss: Floats
    ) -> "Posterior":
        worth = None if prevalence.worth is None else np.array([prevalence.worth])
        evidence = prior.log_evidence(counts)[..., None]
        return cls(prior, loss, counts[..., None], evidence, prevalence.shares[:, None], worth)

    def repeated(self, n_runs: int) -> "Posterior":
        return replace(
            self,
            counts=self.counts.repeat(n_runs, -1),
            log_evidence=self.log_evidence.repeat(n_runs, -1),
            shares=self.shares.repeat(n_runs, -1),
            worth=None if self.worth is None else self.worth.repeat(n_runs),
        )

    @property
    def sizes(self) -> Floats:
        """(classes, runs): the specimens so far."""
        return np.asarray(self.counts.sum(axis=1))

    def add(self, runs: Ints, labels: Ints, bins: Ints) -> None:
        """One specimen of a chosen class in each of `runs`."""
        alphas = self.prior.alphas
        inside = alphas[:, labels, bins] + self.counts[labels, bins, runs]
        total = alphas.sum(axis=2)[:, labels] + self.sizes[labels, runs]
        self.log_evidence[:, labels, runs] += np.log(inside / total)
        self.counts[labels, bins, runs] += 1

    def count_as_random(self, runs: Ints, labels: Ints) -> None:
        if self.worth is not None:
            weights = self.shares * self.worth
            weights[labels, runs] += 1
            self.worth = weights.sum(axis=0)
            self.shares = weights / self.worth

    def weights(self) -> tuple[Floats, Floats]:
        """The probability of each story, and given it, of each (component, class)."""
        relative = self.log_evidence - self.log_evidence.max(axis=0)
        joint = self.prior.components[..., None, None] * np.exp(np.maximum(relative, -600))
        by_class = joint.sum(axis=1)
        log_stories = np.log(self.prior.stories)[:, None] + np.log(by_class).sum(axis=1)
        stories = np.exp(log_stories - log_stories.max(axis=0))
        return stories / stories.sum(axis=0), joint / by_class[:, None]

    def density(self) -> EffectiveDensity:
        """For a mixture, the Dirichlets with its means and its total variance.

        The classifier and its error depend on the means alone, so they stay exact. Gains do not.
        """
        alphas, counts = self.prior.alphas, self.counts
        strengths = alphas.sum(axis=2)[..., None] + self.sizes
        if len(alphas) == 1:
            means = (alphas[0, ..., None] + counts) / strengths[0, :, None]
            return EffectiveDensity(means, strengths[0], self.shares, self.loss)
        weights = np.einsum("sr,sjkr->jkr", *self.weights())
        scaled = (weights / strengths).transpose(1, 0, 2)
        means = alphas.transpose(1, 2, 0) @ scaled + counts * scaled.sum(axis=1, keepdims=True)
        crossed = (alphas.transpose(1, 0, 2) @ counts).transpose(1, 0, 2)
        squares = (alphas**2).sum(axis=2)[..., None] + 2 * crossed + (counts**2).sum(axis=1)
        squares /= strengths**2
        square_of_mean = (means**2).sum(axis=1)
        within = (weights * (1 - squares) / (strengths + 1)).sum(axis=0)
        between = np.maximum((weights * squares).sum(axis=0) - square_of_mean, 0)
        strength = (1 - square_of_mean) / np.maximum(within + between, 1e-300) - 1
        strength = np.clip(strength, 1e-3 * strengths.min(axis=0), strengths.max(axis=0))
        return EffectiveDensity(means, strength, self.shares, self.loss)

    def estimate(self, decisions: Ints) -> ErrorEstimate:
        """The error of any rule, given as its decision in each bin."""
        parameters = self.prior.alphas + self.counts[..., 0]
        strengths = parameters.sum(axis=2)
        means, losses = parameters / strengths[..., None], self.loss[:, decisions]
        errors = (means * losses).sum(axis=2)
        variances = (means * (losses - errors[..., None]) ** 2).sum(axis=2) / (strengths + 1)

        # The law of total variance: over components, then the prevalence, then stories.
        stories, given = (weights[..., 0] for weights in self.weights())
        by_class = (given * errors).sum(axis=1)
        spread = (given * (variances + (errors - by_class[:, None]) ** 2)).sum(axis=1)
        shares = self.shares[:, 0]
        looseness = 0.0 if self.worth is None else 1 / (self.worth[0] + 1)
        by_story = by_class @ shares
        mse = spread @ (shares**2 + looseness * shares * (1 - shares))
        mse += looseness * (by_class - by_story[:, None]) ** 2 @ shares
        error = stories @ by_story
        return ErrorEstimate(float(error), float(stories @ (mse + (by_story - error) ** 2)) ** 0.5)

    def draw(self, n_runs: int, rng: np.random.Generator) -> Truth:
        stories, given = (weights[..., 0] for weights in self.weights())
        story = rng.choice(len(stories), n_runs, p=stories)
        chances = np.empty((*self.counts.shape[:2], n_runs))
        for label, counts in enumerate(self.counts[..., 0]):
            component = pick(given[story, :, label].T, rng.random(n_runs))
            for index, alpha in enumerate(self.prior.alphas[:, label]):
                runs = np.flatnonzero(component == index)
                chances[label][:, runs] = rng.dirichlet(alpha + counts, len(runs)).T
        if self.worth is None:
            return Truth(chances, self.shares[:, :1].repeat(n_runs, 1))
        return Truth(chances, rng.dirichlet(self.shares[:, 0] * self.worth[0], n_runs).T)


def pick(weights: Floats, uniforms: Floats) -> Ints:
    """For each column of `weights`, a row drawn in proportion to them."""
    totals = weights.cumsum(axis=0)
    return np.asarray((totals[:-1] <= uniforms * totals[-1]).sum(axis=0))
