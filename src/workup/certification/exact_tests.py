"""The exact tests of the terms that a certificate is asked for, on a tally of the cases."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaincinv
from scipy.stats import hypergeom

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup.certification import CONFIDENCE
from workup.errors import InputError
from workup.policy.certificate import Certificate, Claim
from workup.policy.goal import Goal
from workup.policy.objective import Objective
from workup.policy.trail import Outcomes
from workup.problem.terms import FLOORS, Term, percent, read_terms, share

_MAX_CASES_TO_SUGGEST = 10**6


def upper_bound(failures: Array, cases: Array, risk: float) -> Floats:
    """Clopper and Pearson's bound. It is within a limit just when the binomial test rejects."""
    rest = cases - failures
    return np.where(rest > 0, betaincinv(failures + 1, np.maximum(rest, 1), 1 - risk), 1.0)


def faultless_tally(class_counts: Ints) -> Ints:
    return np.column_stack([np.diag(class_counts), 0 * class_counts])


def tally_of(done: Outcomes, truth: Ints, unknown: Bools, n_classes: int, at_best: bool) -> Ints:
    """The `unknown` cases met an unrecorded result. They count at their worst, or at their best."""
    unsure = np.bincount(truth[unknown], minlength=n_classes)
    counts = done.take(~unknown).confusion(truth[~unknown], n_classes)
    counts[:, :-1] += np.diag(unsure) * at_best
    return np.insert(counts, n_classes, unsure * (not at_best), axis=1)


def claim_of(term: Term, counts: Ints) -> Claim:
    failures, cases = (int(part.sum()) for part in term.failures(counts))
    count = cases - failures if term.kind in FLOORS else failures
    return Claim(term.kind, term.label, term.limit, count, cases)


@dataclass(frozen=True, eq=False)
class ExactTests:
    """All terms must hold at once, so each is tested at the full confidence.

    One more is implied: the `marked` class must get its diagnosis more often than others do.
    """

    terms: tuple[Term, ...]
    confidence: float
    marked: int
    goal: Goal

    @classmethod
    def of(cls, goal: Goal, arguments: Mapping[str, Any]) -> "ExactTests":
        """For these arguments of `Cascade.certify`. Without a term, the goal's own are tested."""
        if not (terms := read_terms(goal.task.labels, arguments) or goal.terms):
            raise InputError(
                "There is nothing to certify. Give min_sensitivity, max_missed, "
                "min_predictive_value or max_error."
            )
        if (confidence := share(arguments.get("confidence", CONFIDENCE), "confidence")) < 0.5:
            raise InputError(f"confidence must be 0.5 or more, such as 0.95, not {confidence}.")
        named = [term for term in terms if term.position >= 0]
        marked = int(goal.task.shares.argmax())
        if named:
            marked = min(named, key=lambda term: term.allowed).position
        return cls(terms, confidence, marked, goal)

    @cached_property
    def objective(self) -> Objective:
        return Objective(self.goal, tuple(self._tested))

    @property
    def apart(self) -> list["ExactTests"]:
        """One for each term, with its share of the risk."""
        confidence = 1 - self._risk / len(self.terms)
        return [replace(self, terms=(term,), confidence=confidence) for term in self.terms]

    @property
    def _risk(self) -> float:
        return 1 - self.confidence

    @property
    def _may_refer(self) -> bool:
        return self.goal.losses.refer_cost is not None

    @property
    def _tested(self) -> list[Term]:
        return [term for term in self.terms if term.kind != "referral" or self._may_refer]

    def hold(self, counts: Ints) -> bool:
        return all(self._holds(term, counts) for term in self._tested)

    def _holds(self, term: Term, counts: Array) -> bool:
        failures, cases = term.failures(counts)
        if not self._by_class(term):
            return bool(upper_bound(failures.sum(), cases.sum(), self._risk) <= term.allowed)
        # The cases do not have the stated class mix, so each class's rate is bounded apart.
        mix, cases, risk = self.goal.losses.prevalence, counts.sum(axis=1), self._class_risk(term)
        assert mix is not None
        most, least = mix @ upper_bound(failures, cases, risk), 1.0
        if term.kind == "predictive_value":
            k = term.position
            most -= mix[k] * upper_bound(0 * cases[k], cases[k], risk)
            least = most + mix[k] * (1 - upper_bound(cases[k] - counts[k, k], cases[k], risk))
        elif term.kind == "error" and self._may_refer:
            least -= float(mix @ upper_bound(counts[:, -1], cases, risk))
        return bool(most <= term.allowed * least)

    def _by_class(self, term: Term) -> bool:
        return not term.is_of_one_class and self.goal.losses.prevalence is not None

    def _class_risk(self, term: Term) -> float:
        n_bounds = len(self.goal.task.labels) * (1 + (term.kind == "error" and self._may_refer))
        return self._risk / n_bounds

    def has_skill(self, counts: Ints, n_tried: int = 1) -> bool:
        """Fisher's exact test, one-sided, with the risk shared among the candidates tried.

        A policy that refers may only rule out, or only rule in. Either shows skill.
        """
        labels = range(len(counts)) if self._may_refer else [self.marked]
        risk = self._risk / n_tried / len(labels) * (1 + 1e-9)
        for k in labels:
            own, said = counts[k].sum(), counts[k, k] + _false_alarms(counts, k)
            if hypergeom.sf(counts[k, k] - 1, counts.sum(), own, said) <= risk:
                return True
        return False

    def check_enough(self, class_counts: Ints, unit: str) -> None:
        """Refuse cases on which even a faultless policy would fail."""
        faultless = faultless_tally(class_counts)
        at = f"at {percent(self.confidence)} confidence"
        for term in self._tested:
            if self._holds(term, faultless):
                continue
            have = f"there are {claim_of(term, faultless).cases:,}"
            needed = math.ceil(math.log(self._risk) / math.log(1 - term.allowed))
            what = f"{unit} without {'an error' if term.kind == 'error' else 'a referral'}"
            if term.is_of_one_class:
                what = f"{unit} of that class without a miss"
            elif term.kind == "predictive_value" and not self._by_class(term):
                what = f"{unit} of that class, if no other gets its diagnosis"
            elif term.kind == "predictive_value":
                raise InputError(
                    f"Too few cases to certify {term} {at} and the stated prevalence: even a "
                    f"policy that made no errors would fail on these {class_counts.sum():,} "
                    f"{unit}."
                )
            elif self._by_class(term):
                # With referrals, the bound on the diagnosed share falls short of 1 as well.
                rate = term.allowed / (1 + term.allowed * (term.kind == "error") * self._may_refer)
                needed = math.ceil(math.log(self._class_risk(term)) / math.log(1 - rate))
                what += " in each class, since a prevalence is stated"
                have = f"the smallest class has {class_counts.min():,}"
            raise InputError(
                f"Too few cases to certify {term} {at}: that needs {needed:,} {what}, and {have}."
            )
        if not self.has_skill(faultless):
            own, label = int(class_counts[self.marked]), self.goal.task.labels.plain[self.marked]
            raise InputError(
                f"Too few cases to show {at} that the policy tells {str(label)!r} from the rest: "
                f"{own:,} {unit} have that class and {class_counts.sum() - own:,} do not. That "
                f"needs {self._fewest_for_skill()} of each without a miss."
            )

    def pass_marks(self, certificate: Certificate | None) -> tuple[Term, ...]:
        """The terms, at the rates that its cases had to show. A rival must be as safe."""
        marks = []
        for term, claim in zip(self.terms, certificate.claims if certificate else (), strict=True):
            n = max(claim.cases, 1)
            passing = upper_bound(np.arange(n), np.array(n), self._risk) <= term.allowed
            rate = min(max(int(passing.sum()) - 1, 0.5) / n, term.allowed)
            marks.append(replace(term, limit=1 - rate if term.kind in FLOORS else rate))
        return tuple(marks)

    def _fewest_for_skill(self) -> int:
        return next(n for n in range(1, 100) if math.comb(2 * n, n) * self._risk >= 1)

    def shortfall(self, counts: Ints) -> str:
        """Why this tally fails, and how many cases with the same rates would pass."""
        term = next((term for term in self._tested if not self._holds(term, counts)), None)
        if term is None:
            return (
                "it was not shown to tell the classes apart better than chance. A policy that "
                "gives everyone the same diagnosis, or refers everyone, cannot be certified."
            )
        claim, factor = claim_of(term, counts), 1.0
        while (factor := factor * 1.05) * max(claim.cases, 1) < _MAX_CASES_TO_SUGGEST:
            if self._holds(term, counts * factor):
                return (
                    f"{claim.observed} does not prove {term}. At that rate, about "
                    f"{math.ceil(claim.cases * factor):,} such cases are needed."
                )
        return (
            f"the result ({claim.observed}) does not meet your requirement: {term}. Ask for less, "
            "or add better tests to the price list."
        )


def _false_alarms(counts: Array, label: int) -> Any:
    """The cases of other classes that got this diagnosis, or might have in use."""
    others = np.delete(counts, label, axis=0)
    return others[:, label].sum() + others[:, len(counts) : -1].sum()
