"""A study of markers after some specimens."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.limits import MAX_MARKER_RUNS, at_most
from workup._utils.progress import track
from workup.errors import InputError, listed
from workup.fitting.folds import split as split_in_folds
from workup.study.design import ClassSettings, Specimen
from workup.study.markers.calibration import CalibratedLookahead
from workup.study.markers.curve import LearningCurve
from workup.study.markers.lookahead import MarkerLookahead
from workup.study.markers.results import marker_values
from workup.study.markers.scores import NormalScores, completed
from workup.study.markers.wishart import Moments, Priors, predictive_with_gaps
from workup.study.posterior import pick
from workup.study.sampling.advising import Prospects, StudyState
from workup.study.sampling.evidence import FOLDS, classes_differ
from workup.study.sampling.forecast import Forecast, against_the_first
from workup.study.sampling.rules import SamplingRule, affordable
from workup.study.sampling.splits import Splits

MIN_SPECIMENS = 3  # of each class
_SPENDS = 7  # at which a simulation is scored


class MarkerState(StudyState[LearningCurve]):
    def __init__(
        self,
        design: ClassSettings,
        markers: Sequence[str],
        specimens: Sequence[Specimen],
        earlier: Sequence[Specimen],
        discount: float,
    ) -> None:
        self.design, self.sizes = design, design.sizes(specimens)
        self.prevalence = design.prevalence_after(specimens)
        self._markers, self._specimens, self._has_earlier = markers, specimens, bool(earlier)
        every = [*specimens, *earlier]
        results = marker_values([specimen.results or {} for specimen in every], markers)
        self._truth = np.array([design.classes.index(specimen.label) for specimen in every])
        worth = np.repeat([1, discount], [len(specimens), len(earlier)])
        self._weights = np.eye(len(design.classes))[self._truth] * worth[:, None]
        _check_enough(design, markers, results, design.sizes(every))
        self._to_scores = NormalScores(results)
        self._scores = self._to_scores(results)
        self._priors = Priors.grid(len(markers), len(design.classes))

    @cached_property
    def density(self) -> LearningCurve:
        def error_after(split: Ints) -> float:
            return float(self.prospects(split).losses(self.design.loss).mean())

        return LearningCurve.fit(error_after, self._weights.sum(axis=0), self.prevalence.shares)

    @cached_property
    def flat_density(self) -> LearningCurve:
        return self._without_earlier.density

    @property
    def hits(self) -> Floats:
        own = len(self._specimens)
        return np.asarray(self._is_right[:own] @ self._weights[:own])

    @cached_property
    def tells_classes_apart(self) -> bool:
        # Imputed results would know their class, so here missing ones stand at the mean.
        scores, units = np.nan_to_num(self._scores), np.eye(len(self.sizes))
        worth = self._weights.sum(axis=1, keepdims=True)

        def evidence(labellings: Ints) -> Floats:
            runs = Moments.joined([Moments.of(scores, units[each] * worth) for each in labellings])
            return np.asarray(logsumexp(self._priors.log_evidence(runs), axis=1))

        return classes_differ(self._truth, evidence, self.design.seed)

    def splits(self, density: LearningCurve, reach: Ints) -> Splits:
        return Splits(density.gain, reach)

    def prospects(self, split: Ints | None) -> Prospects:
        return self._lookahead.prospects(split)

    def class_probs(self, results: Floats) -> Floats:
        """(cases, classes), from (cases, markers) results, of which some may be missing."""
        return self._probs(self._moments, self._to_scores(results))

    def simulate(
        self, rules: Mapping[str, SamplingRule], budget: float, n_runs: int | None, flat: bool
    ) -> Forecast:
        """The rules choose by today's learning curve; the errors are simulated."""
        if flat:
            raise InputError("Only a study of bins has a flat prior. Leave the truth as 'prior'.")
        at_most(MAX_MARKER_RUNS, n_runs or 0, "repetitions", "Ask for fewer.")
        lookahead = self._lookahead if n_runs is None else self._new_lookahead(n_runs)
        spend, errors, bought = np.linspace(0, budget, _SPENDS), {}, {}
        for name, rule in track(rules.items(), "Simulating", len(rules)):
            totals = self._purchases(rule, budget, lookahead.n_truths if name == "random" else 1)
            steps = [(totals @ rule.costs <= money * (1 + 1e-9)).sum(axis=0) - 1 for money in spend]
            counts = [totals[step, np.arange(len(step))] for step in steps]
            errors[name] = np.array(
                [lookahead.prospects(c).losses(self.design.loss) for c in counts]
            )
            bought[name] = counts[-1].mean(axis=0)
        curves = {name: each.mean(axis=1) for name, each in errors.items()}
        differences = against_the_first({name: each[-1] for name, each in errors.items()})
        return Forecast(spend, curves, differences, bought, lookahead.n_truths)

    def _purchases(self, rule: SamplingRule, budget: float, n_runs: int) -> Ints:
        """(steps, runs, classes): what has been bought after each step. Only chance needs runs."""
        totals = [np.zeros((len(self.sizes), n_runs), int)]
        rng = np.random.default_rng([self.design.seed, 3])
        for _ in range(affordable(budget, rule.costs).max()):
            bought = totals[-1]
            sizes, left = self.sizes[:, None] + bought, budget - rule.costs @ bought
            best = rule.judge(self.density.after(bought[:, 0]), sizes, left).best
            labels = pick(best * self.density.prevalence, rng.random(n_runs))
            totals.append(bought + (np.arange(len(best))[:, None] == labels) * best)
        return np.array(totals).mT

    def _probs(self, moments: Moments, scores: Floats) -> Floats:
        density = predictive_with_gaps(moments, self._priors, scores)
        return np.asarray(softmax(density + np.log(self.prevalence.shares), axis=1))

    @cached_property
    def _is_right(self) -> Bools:
        """For each specimen and earlier case: whether a classifier that has not seen it is."""
        is_right, seed = np.zeros(len(self._truth), bool), self.design.seed
        for train, test in split_in_folds(self._truth, None, FOLDS, seed):
            seen = self._scores[train], self._truth[train], self._weights[train]
            probs = self._probs(completed(*seen, self._priors, seed), self._scores[test])
            is_right[test] = (probs @ self.design.loss).argmin(axis=1) == self._truth[test]
        return is_right

    @cached_property
    def _moments(self) -> Moments:
        return completed(self._scores, self._truth, self._weights, self._priors, self.design.seed)

    @cached_property
    def _lookahead(self) -> CalibratedLookahead:
        return self._new_lookahead(None)

    def _new_lookahead(self, n_truths: int | None) -> CalibratedLookahead:
        terms = self.prevalence, self.design.loss, self.design.seed, n_truths
        model = MarkerLookahead(self._moments, self._priors, *terms, self._to_scores.yes_or_no)
        return CalibratedLookahead(model, self._is_right @ self._weights, self._weights.sum(axis=0))

    @property
    def _without_earlier(self) -> "MarkerState":
        """Itself, if its own specimens are too few to stand alone."""
        if self._has_earlier and self._specimens:
            with suppress(InputError):
                return MarkerState(self.design, self._markers, self._specimens, (), 0)
        return self


def _check_enough(
    design: ClassSettings, markers: Sequence[str], results: Floats, sizes: Floats
) -> None:
    for name, size in zip(design.classes.texts, sizes, strict=True):
        if size < MIN_SPECIMENS:
            raise InputError(
                f"The class {name!r} has too few specimens: {size:.0f}, where each needs "
                f"{MIN_SPECIMENS}. Add more, or check its spelling."
            )
    varies = np.fmax.reduce(results) > np.fmin.reduce(results)
    if constant := [name for name, fine in zip(markers, varies, strict=True) if not fine]:
        raise InputError(f"The marker {listed(constant)} is constant or empty. Leave it out.")
