"""The floors and ceilings that a certificate is asked for, and their exact tests.

A tally counts cases by truth (rows) and diagnosis (columns); a last column counts referrals.
Before that may stand one for the cases that met an unrecorded result, which fail every term.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv
from scipy.stats import hypergeom

from workup._utils.arrays import Array, Floats, Ints
from workup._utils.checks import amount
from workup.errors import InputError
from workup.policy.certificate import Claim, Kind, percent, wording
from workup.policy.goal import Goal

_MAX_CASES_TO_SUGGEST = 10**6
# A test's z-score grows with the root of its share of the cases, but the error of a forecast does
# not shrink with that share. Margins are weighted halfway between the two.
_POWER = 0.25
_MIN_LEAD = 0.02  # below this, a policy gives everyone much the same answer


def upper_bound(failures: Array, cases: Array, risk: float) -> Floats:
    """Clopper and Pearson's bound. It is within a limit just when the binomial test rejects."""
    rest = cases - failures
    return np.where(rest > 0, betaincinv(failures + 1, np.maximum(rest, 1), 1 - risk), 1.0)


@dataclass(frozen=True)
class Term:
    kind: Kind
    limit: float
    position: int = -1  # of the class, for a sensitivity
    label: Any = None

    def __str__(self) -> str:
        return wording(self.kind, self.label, self.limit)

    @property
    def allowed(self) -> float:
        """The highest rate of failures."""
        return 1 - self.limit if self.kind == "sensitivity" else self.limit

    def failures(self, counts: Array) -> tuple[Array, Array]:
        """For each class, the cases that fail this term and the cases that count for it."""
        cases, right, referred = counts.sum(axis=1), counts.diagonal(), counts[:, -1]
        if self.kind == "sensitivity":
            own = np.arange(len(cases)) == self.position
            return own * (cases - right), own * cases
        if self.kind == "error":
            return cases - referred - right, cases - referred
        return counts[:, len(cases) :].sum(axis=1), cases

    def claim(self, counts: Ints) -> Claim:
        failures, cases = (int(part.sum()) for part in self.failures(counts))
        count = cases - failures if self.kind == "sensitivity" else failures
        return Claim(self.kind, self.label, self.limit, count, cases)


@dataclass(frozen=True, eq=False)
class Terms:
    """All terms must hold at once, so each is tested at the full confidence.

    One more is implied: the `marked` class must get its diagnosis more often than others do.
    """

    terms: tuple[Term, ...]
    confidence: float
    marked: int
    goal: Goal

    @classmethod
    def of(
        cls, goal: Goal, min_sensitivity: Any, max_error: Any, max_referral: Any, confidence: Any
    ) -> "Terms":
        labels, terms = goal.task.labels, []
        if min_sensitivity is not None:
            if not isinstance(min_sensitivity, Mapping):
                raise InputError(
                    f"min_sensitivity must be {{label: floor}}, not {min_sensitivity!r}."
                )
            for k, floor in sorted(labels.by_class(min_sensitivity, "min_sensitivity").items()):
                floor = _share(floor, "A floor in min_sensitivity")
                terms.append(Term("sensitivity", floor, k, labels.plain[k]))
        highest = max(terms, key=lambda term: term.limit, default=None)
        if max_error is not None:
            terms.append(Term("error", _share(max_error, "max_error")))
        if not terms:
            raise InputError("There is nothing to certify. Give min_sensitivity or max_error.")
        if max_referral is not None:
            terms.append(Term("referral", _share(max_referral, "max_referral")))
        if _share(confidence, "confidence") < 0.5:
            raise InputError(f"confidence must be 0.5 or more, such as 0.95, not {confidence}.")
        marked = int(goal.task.shares.argmax()) if highest is None else highest.position
        return cls(tuple(terms), float(confidence), marked, goal)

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
        diagnosed = 1.0
        if term.kind == "error" and self._may_refer:
            diagnosed -= float(mix @ upper_bound(counts[:, -1], cases, risk))
        return bool(mix @ upper_bound(failures, cases, risk) <= term.allowed * diagnosed)

    def _by_class(self, term: Term) -> bool:
        return term.kind != "sensitivity" and self.goal.losses.prevalence is not None

    def _class_risk(self, term: Term) -> float:
        n_bounds = len(self.goal.task.labels) * (1 + (term.kind == "error" and self._may_refer))
        return self._risk / n_bounds

    def has_skill(self, counts: Ints, n_tried: int = 1) -> bool:
        """Fisher's exact test, one-sided, with the risk shared among the candidates tried."""
        k, total = self.marked, counts.sum()
        own, said = counts[k].sum(), counts[k, k] + _false_alarms(counts, k)
        return bool(
            hypergeom.sf(counts[k, k] - 1, total, own, said) <= self._risk / n_tried * (1 + 1e-9)
        )

    def margins(self, shares: Floats) -> tuple[Floats, float]:
        """How safely a tally that sums to 1 meets the terms: each class's floor, and the rest."""
        floors, others = np.full(len(shares), np.inf), []
        met = self.goal.task.shares
        for term in self._tested:
            failures, cases = (part.sum() for part in term.failures(shares))
            margin = _angle(term.allowed) - _angle(failures / cases if cases else 1)
            if term.kind == "sensitivity":
                floors[term.position] = margin * met[term.position] ** _POWER
            else:
                others.append(margin * cases**_POWER)
        k, own = self.marked, shares[self.marked].sum()
        lead = _angle(shares[k, k] / own) - _angle(_false_alarms(shares, k) / (1 - own))
        skill = lead * (met[k] * (1 - met[k])) ** _POWER if lead > _MIN_LEAD else -np.inf
        return floors, min([*others, skill])

    def check_enough(self, class_counts: Ints, unit: str) -> None:
        """Refuse cases on which even a faultless policy would fail."""
        faultless = np.column_stack([np.diag(class_counts), 0 * class_counts])
        at = f"at {percent(self.confidence)} confidence"
        for term in self._tested:
            if self._holds(term, faultless):
                continue
            have = f"there are {term.claim(faultless).cases:,}"
            needed = math.ceil(math.log(self._risk) / math.log(1 - term.allowed))
            what = f"{unit} without {'an error' if term.kind == 'error' else 'a referral'}"
            if term.kind == "sensitivity":
                what = f"{unit} of that class without a miss"
            elif self._by_class(term):
                # With referrals, the bound on the diagnosed share falls short of 1 as well.
                share = term.allowed / (1 + term.allowed * (term.kind == "error") * self._may_refer)
                needed = math.ceil(math.log(self._class_risk(term)) / math.log(1 - share))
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

    def _fewest_for_skill(self) -> int:
        return next(n for n in range(1, 100) if math.comb(2 * n, n) * self._risk >= 1)

    def shortfall(self, counts: Ints) -> str:
        """Why this tally fails, and how many cases with the same rates would pass."""
        term = next((term for term in self._tested if not self._holds(term, counts)), None)
        if term is None:
            return (
                "it was not shown to tell the classes apart better than chance. Giving everyone "
                "one diagnosis, or a referral, earns no certificate."
            )
        claim, factor = term.claim(counts), 1.0
        while (factor := factor * 1.05) * max(claim.cases, 1) < _MAX_CASES_TO_SUGGEST:
            if self._holds(term, counts * factor):
                return (
                    f"{claim.observed} does not prove {term}. At that rate, about "
                    f"{math.ceil(claim.cases * factor):,} such cases are needed."
                )
        return f"{claim.observed} falls short of {term}. Ease the terms, or allow better tests."


def _false_alarms(counts: Array, label: int) -> Any:
    """The cases of other classes that got this diagnosis, or might have in use."""
    others = np.delete(counts, label, axis=0)
    return others[:, label].sum() + others[:, len(counts) : -1].sum()


def _angle(rate: float) -> float:
    """On this scale, a rate's standard error is one over the root of the number of cases."""
    return 2 * math.asin(min(max(rate, 0.0), 1.0) ** 0.5)


def _share(value: object, what: str) -> float:
    if not 0 < (share := amount(value, what)) < 1:
        raise InputError(
            f"{what} must be above 0 and below 1, not {share:g}: write 90% as 0.9. "
            "No number of cases can prove 0% or 100%."
        )
    return share
