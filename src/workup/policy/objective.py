"""What a policy keeps low within its terms, and how safely it meets them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup.policy.goal import Goal
from workup.policy.trail import Outcomes
from workup.problem.rounds import price_of_waiting
from workup.problem.terms import Term

# Where spend is not traded for errors, all tests together are worth one error in this many cases.
_ERROR_IN_ALL_TESTS = 100
_TIE_BREAK = 1e-4  # of that, for an error that only a term limits
# Then a diagnosis that no term limits is given only where it is more likely right than wrong.
_ERROR_IN_REFERRALS = 2
# A test's z-score grows with the root of its share of the cases, but the error of a forecast does
# not shrink with that share. Margins are weighted halfway between the two.
_POWER, _LEAST_SHARE = 0.25, 0.01


@dataclass(frozen=True, eq=False)
class Objective:
    goal: Goal
    terms: tuple[Term, ...]

    @cached_property
    def unlimited(self) -> Bools:
        """(truth, diagnosis): the errors that the terms leave free.

        Those are all, if the terms cover each and yet are met by one diagnosis for everyone.
        """
        n = len(self.goal.shares_in_use)
        wrong = ~np.eye(n, dtype=bool)
        free = wrong & ~np.any([term.cells(n, n + 1)[0][:, :-1] for term in self.terms], axis=0)
        constant = self.goal.shares_in_use[:, None] * np.eye(n + 1)[:n, None, :]
        met = (self.rates(constant, 1e-9 * self._allowed, among=1e-9) <= self._allowed).all(axis=-1)
        return wrong if met.any() and not free.any() else free

    @cached_property
    def prices(self) -> Floats:
        """(truth, verdict) in money, with referral last."""
        goal, losses = self.goal, self.goal.losses
        everything, refer = float(goal.rules.tariff.cost.sum()) or 1.0, losses.refer_cost
        high = _ERROR_IN_ALL_TESTS * everything
        errors = losses.matrix
        if not losses.priced:
            errors = self.unlimited * (_ERROR_IN_REFERRALS * refer if refer else high)
            errors = errors + losses.matrix * _TIE_BREAK * (refer or everything)
        prices = np.column_stack([errors, np.full(len(errors), refer or 0.0)])
        uses_budget = goal.spend_budget and goal.mean_cost is not None
        return np.asarray(prices * (high / (prices.max() or high) if uses_budget else 1))

    @property
    def counts_errors(self) -> bool:
        """Whether it is after the fewest errors within the budget, and not the least total."""
        goal = self.goal
        if goal.losses.priced or (goal.spend_budget and goal.mean_cost is not None):
            return not goal.trades_spend_for_errors
        return bool(self.unlimited.any()) and not goal.losses.refer_cost

    def totals(self, truth: Ints, done: Outcomes) -> Floats:
        """(cases,)"""
        loss = self.prices[truth, np.where(done.referred, -1, done.diagnosis)]
        return np.asarray(done.cost + loss + price_of_waiting(self.goal.rounds, done.wait))

    def rates(self, tally: Array, failed: Floats | float, among: Floats | float) -> Floats:
        """(..., terms) of failures in (..., truth, verdict) tallies, with these added to each."""
        counts = np.stack([np.sum(term.failures(tally), axis=-1) for term in self.terms], axis=-1)
        return np.asarray((counts[0] + failed) / (counts[1] + among))

    def margins(self, tally: Floats, rates: Floats) -> Floats:
        """(..., terms): how far within each term these rates are, for tallies that sum to 1."""
        counted = np.stack([term.failures(tally)[1].sum(axis=-1) for term in self.terms], axis=-1)
        return np.asarray(
            (_angle(self._allowed) - _angle(rates)) * counted.clip(_LEAST_SHARE) ** _POWER
        )

    def room(self, margin: float) -> Floats:
        """(classes,): this margin on a term for each, where a standard error is 1 / √cases."""
        return np.asarray(margin / self.goal.shares_in_use.clip(_LEAST_SHARE) ** _POWER)

    @cached_property
    def _allowed(self) -> Floats:
        return np.array([term.allowed for term in self.terms])


def _angle(rates: Floats) -> Floats:
    """On this scale, a rate's standard error is one over the root of the number of cases."""
    return np.asarray(2 * np.arcsin(np.sqrt(rates.clip(0, 1))))
