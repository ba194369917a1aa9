"""Figures with 95% intervals, from what a strategy did to each case."""

import math
from dataclasses import astuple, dataclass, field, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from workup._utils.arrays import Array, Bools, CaseArrays, Floats, Ints
from workup.policy.trail import Outcomes

Z_95 = 1.959964
_FEW_HITS = 3
_MAX_AUC_WORTH = 3  # times the cases; near an area of 1, DeLong's variance is too small


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def covering(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value, min(self.low, other.low), max(self.high, other.high))

    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


@dataclass(frozen=True)
class Score:
    """A strategy's figures.

    `accuracy` covers every case, a referred one by the diagnosis it would have got;
    `accuracy_diagnosed` leaves referred cases out, and is None if no other case is left.
    """

    accuracy: Estimate
    accuracy_diagnosed: Estimate | None
    referred: float
    mean_cost: float
    mean_tests: float
    mean_rounds: float
    mean_wait: float


@dataclass(frozen=True)
class Sample(CaseArrays):
    """The cases that strategies are scored on, an entry per case.

    `weights` turn the sample into the stated prevalence. Cases that share a number in
    `patients` are not independent, which widens the intervals.

    A case with unrecorded results has several entries, whose `portions` sum to 1 and are part of
    their weights. Those of a correction are negative.
    """

    truth: Ints
    weights: Floats
    patients: Ints
    portions: Floats = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if not len(self.portions):
            object.__setattr__(self, "portions", np.ones(len(self.truth)))

    @property
    def case_weights(self) -> Floats:
        return self.weights / self.portions

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(weights := self.case_weights) > 1e-9 * weights.max())

    def in_portions(self, portion: float) -> "Sample":
        portions = np.full(len(self.truth), portion)
        return replace(self, weights=self.case_weights * portion, portions=portions)

    def count(self, among: Bools | slice = slice(None)) -> int:
        """Of cases, not entries."""
        return max(round(float(self.portions[among].sum())), 0)

    def mean(self, values: Array) -> float:
        """Σ w v / Σ w, for (cases,) values v."""
        return float(np.average(values, weights=self.weights))

    def share(self, hits: Bools) -> Estimate:
        """Wilson's interval for (cases,) hits, at the number of independent cases they are worth.

        That number is seldom whole, which SciPy's version requires.
        """
        return wilson(min(max(self.mean(hits), 0.0), 1.0), self.worth(hits))

    def worth(self, hits: Bools) -> float:
        """p (1 - p) / Var(p), or what the weights alone suggest where that says nothing."""
        total, variance = self.weights.sum(), self._variance_of_mean(hits)
        by_weights = total**2 / np.square(np.bincount(self.patients, self.weights.clip(0))).sum()
        if hits.all() or not hits.any():
            return float(by_weights)
        # Under weights, a heavy class without a hit would make the variance look too small.
        most = total**2 / np.square(np.bincount(self.patients, self.weights)).sum()
        most = most if self.is_weighted else self.portions.sum()
        # A correction can cancel nearly all the hits, and leave their doubt.
        doubt = min(variance**0.5, 0.5)
        share = min(max(self.mean(hits), doubt), 1 - doubt)
        if (self.portions < 0).any() and min(share, 1 - share) * by_weights < _FEW_HITS:
            most = min(most, by_weights)  # the recorded cases may just have had none
        return float(min(share * (1 - share) / max(variance, 1e-300), most))

    def share_of_class(self, label: int, among: Bools) -> Estimate | None:
        """P(class | among), such as a predictive value.

        At a stated prevalence it hangs on each class's rate of being `among`, even a rate that was
        never seen. Their intervals are combined for a ratio, after Donner and Zou.
        """
        if not self._has(among) or not self.is_weighted:
            return self.share_among(self.truth == label, among)
        parts = np.zeros((self.truth.max() + 1 + label, 3))
        for k in np.unique(self.truth):
            rate = self.take(self.truth == k).share(among[self.truth == k])
            parts[k] = astuple(rate.times(self.weights[self.truth == k].sum()))
        (own, own_low, own_high), rest = parts[label], np.delete(parts, label, axis=0)
        others = rest[:, 0].sum()
        below, above = (math.dist(rest[:, end], rest[:, 0]) for end in (1, 2))
        low = _least_share(own, own - own_low, others, above)
        high = 1 - _least_share(others, below, own, own_high - own)
        return Estimate(float(own / (own + others)), low, high)

    def auc(self, probs: Floats) -> Estimate | None:
        """The area under the ROC curve from (cases, classes) probabilities.

        With more than two classes it is the mean over each against the rest. The variance is
        DeLong's, by patient, and the interval Wilson's at the number of cases that it is worth.
        """
        present = np.unique(self.truth)
        if len(present) < 2 or not probs.shape[1]:
            return None
        areas, influence = [], np.zeros(len(self.truth))
        for k in present:
            has, place = self.truth == k, np.unique(probs[:, k].round(12), return_inverse=True)[1]
            ill, well = (self.weights * side / (self.weights @ side) for side in (has, ~has))
            ill_below, well_below = (
                (np.cumsum(mass) - mass / 2)[place]
                for mass in (np.bincount(place, w) for w in (ill, well))
            )
            areas.append(ill @ well_below)
            influence += ill * (well_below - areas[-1]) + well * (1 - ill_below - areas[-1])
        area = float(np.clip(np.mean(areas), 0, 1))
        variance = np.square(np.bincount(self.patients, influence / len(present))).sum()
        fewest = min(len(np.unique(self.patients[self.truth == k])) for k in present)
        n = area * (1 - area) / variance if variance > 1e-18 and 0 < area < 1 else fewest
        return wilson(area, min(n, _MAX_AUC_WORTH * fewest * len(present)))

    def share_among(self, hits: Bools, among: Bools) -> Estimate | None:
        return self.take(among).share(hits[among]) if self._has(among) else None

    def _has(self, among: Bools) -> bool:
        return bool(min(self.weights[among].sum(), self.portions[among].sum()) > 1e-9)

    def average(self, values: Floats) -> Estimate:
        """A mean whose interval adds two cases at each extreme, since costly cases skew it."""
        least, most = float(values.min()), float(values.max())
        return self._padded(values, [least, most] * 2, least, most)

    def difference(self, ours: Bools, theirs: Bools) -> Estimate:
        """The difference of two shares, paired case by case.

        The interval adds one case that goes each way (Bonett and Price's adjustment), so that
        a handful of disagreements is not taken for proof.
        """
        return self._padded(ours.astype(float) - theirs, [-1.0, 1.0], -1.0, 1.0)

    def accuracy_gain(self, ours: Outcomes, theirs: Outcomes) -> Estimate:
        return self.difference(ours.diagnosis == self.truth, theirs.diagnosis == self.truth)

    def balanced_accuracy(self, diagnosis: Ints) -> Estimate:
        """The mean of the classes' hit rates, with their intervals combined by Newcombe's rule."""
        rates = [self.share_among(diagnosis == k, self.truth == k) for k in np.unique(self.truth)]
        value, low, high = np.array([(r.value, r.low, r.high) for r in rates if r]).T
        below, above = (np.linalg.norm(value - end) / len(value) for end in (low, high))
        return Estimate(*(float(value.mean() + step) for step in (0, -below, above)))

    def _padded(self, values: Floats, extra: list[float], least: float, most: float) -> Estimate:
        padded = Sample(
            np.append(self.truth, [0] * len(extra)),
            np.append(self.weights, [self.case_weights.max()] * len(extra)),
            np.append(self.patients, self.patients.max() + 1 + np.arange(len(extra))),
        )
        value, values = min(max(self.mean(values), least), most), np.append(values, extra)
        quantile = stdtrit(len(np.unique(padded.patients)) - 1, 0.975)
        centre = padded.mean(values)
        half = float(quantile * padded._variance_of_mean(values) ** 0.5)
        low, high = max(centre - half, least), min(centre + half, most)
        return Estimate(value, min(low, value), max(high, value))

    def score(self, outcomes: Outcomes) -> Score:
        right = outcomes.diagnosis == self.truth
        return Score(
            accuracy=self.share(right),
            accuracy_diagnosed=self.share_among(right, ~outcomes.referred),
            referred=self.mean(outcomes.referred),
            mean_cost=self.mean(outcomes.cost),
            mean_tests=self.mean(outcomes.n_tests),
            mean_rounds=self.mean(outcomes.n_rounds),
            mean_wait=self.mean(outcomes.wait),
        )

    def _variance_of_mean(self, values: Array) -> float:
        by_patient = np.bincount(self.patients, self.weights * (values - self.mean(values)))
        return float(np.square(by_patient).sum() / self.weights.sum() ** 2)


def wilson(share: float, n: float) -> Estimate:
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    low, high = float(centre - half), float(centre + half)
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))


def _least_share(part: float, down: float, rest: float, up: float) -> float:
    """The least s with (1 - s) part - s rest within its error of 0; each may move so far."""

    def slack(s: float) -> float:
        return float((1 - s) * part - s * rest - np.hypot((1 - s) * down, s * up))

    return float(brentq(slack, 0, 1)) if slack(0) > 0 > slack(1) else float(slack(0) > 0)
