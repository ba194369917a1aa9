"""Learn then Test: try the candidates in their fixed order, and stop at the first that fails.

A false certificate needs the first false candidate of the line to pass its own test, so the
confidence of one test holds for whichever passed candidate is then picked.
Two terms can also be tried from the two ends of a line, each with half of the risk.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Array, Ints
from workup.certification.exact_tests import ExactTests, claim_of, tally_of
from workup.errors import InputError, listed, notify
from workup.policy.certificate import Candidate, Certificate
from workup.policy.trail import Outcomes
from workup.problem.terms import percent

_CLEARLY_BETTER = 0.9  # a ratio of spend + errors


class Line(NamedTuple):
    """Safest first. With `both_ends`, the second of two terms has the reverse order."""

    candidates: Sequence[Candidate]
    both_ends: bool = False


class FixedSequence:
    """`run` replays a candidate on the cases whose classes are `truth`.

    `missing` gives, for each of those cases, the names of the ordered tests that lacked a result.
    """

    def __init__(
        self,
        terms: ExactTests,
        line: Line,
        truth: Ints,
        run: Callable[[Candidate], Outcomes],
        missing: Callable[[Candidate], Array] | None = None,
    ) -> None:
        self._missing = cache(missing or (lambda _: np.zeros(len(truth), object)))
        self._terms, self._truth, (self._line, self._both_ends) = terms, truth, line
        self.run = cache(run)

    def certificate(self) -> Certificate:
        terms = self._terms
        failed = f"No policy could be certified at {percent(terms.confidence)} confidence"
        passed, hopeful = self.passed(), self.passed(at_best=True)
        chosen, hoped = self.best(passed), self.best(hopeful)
        if hoped is not None and chosen is None:
            raise InputError(f"{failed}. {self._to_record(hoped)}")
        if not (passed := passed or hopeful):
            reason = self._shortfall()
            raise InputError(f"{failed}. For the safest policy that was tried, {reason}")
        if chosen is None:
            least = min(self._costs(candidate)[0] for candidate in passed)
            raise InputError(
                f"{failed} within the budget of {terms.goal.mean_cost:g}. The cheapest policy "
                f"that passed spends {least:.4g} per case. Raise mean_cost (--mean-cost), or "
                "relax the requirements."
            )
        if hoped and self._costs(hoped)[1] < _CLEARLY_BETTER * self._costs(chosen)[1]:
            notify(
                "The policy is certified, but missing results kept a clearly better one from "
                f"being certified. {self._to_record(hoped)}"
            )
        counts = self._tally(chosen)
        claims = tuple(claim_of(term, counts) for term in terms.terms)
        return Certificate(terms.confidence, claims, len(self._truth), chosen)

    def passed(self, at_best: bool = False) -> list[Candidate]:
        """A candidate without skill is passed over. It does not end the sequence, since the safest
        may well give nearly everyone one diagnosis."""
        terms, tally = self._terms, partial(self._tally, at_best=at_best)
        held = set(self._line)
        for tests, order in self._orders():
            passes = takewhile(tests.hold, map(tally, order))
            held &= {*order[: sum(1 for _ in passes)]}
        return [c for c in self._line if c in held and terms.has_skill(tally(c), len(self._line))]

    def _shortfall(self) -> str:
        """Of the safest candidate that fails a term. Those before it may just call everyone ill."""
        line = self._line[len(self._line) // 2 :] if self._both_ends else self._line
        for counts in (self._tally(candidate, at_best=True) for candidate in line):
            for tests, _ in self._orders():
                if not tests.hold(counts):
                    return tests.shortfall(counts)
        return self._terms.shortfall(counts)

    def _orders(self) -> list[tuple[ExactTests, Sequence[Candidate]]]:
        if self._both_ends:
            return list(zip(self._terms.apart, (self._line, self._line[::-1]), strict=True))
        return [(self._terms, self._line)]

    def _to_record(self, hoped: Candidate) -> str:
        met = sum(map(self._missing, self._line[: self._line.index(hoped)]), self._missing(hoped))
        tests = [test for test, _ in Counter(chain(*map(dict.fromkeys, met))).most_common()]
        return (
            f"For {np.count_nonzero(met):,} of the {len(met):,} cases, the policy orders a test "
            "that was not recorded, and a certificate must assume the worst for such a case. "
            f"Certify on randomly chosen patients who all have {listed(tests, 30)} on record, or "
            "fit without the tests that are seldom done by setting min_coverage (--min-coverage)."
        )

    def best(self, passed: list[Candidate]) -> Candidate | None:
        budget, costs = self._terms.goal.spend_limit, {c: self._costs(c) for c in passed}
        within = [c for c in passed if costs[c][0] <= budget * (1 + 1e-9)]
        return min(within, key=lambda candidate: costs[candidate][1], default=None)

    def _costs(self, candidate: Candidate) -> tuple[float, float]:
        """Mean spend and mean total, at the user's own prices and not the candidate's weights."""
        weights, done = self._terms.goal.losses.case_weights(self._truth), self.run(candidate)
        totals = self._terms.objective.totals(self._truth, done)
        return float(np.mean(weights * done.cost)), float(np.mean(weights * totals))

    def _tally(self, candidate: Candidate, at_best: bool = False) -> Ints:
        unknown, n_classes = self._missing(candidate).astype(bool), len(candidate.class_weights)
        return tally_of(self.run(candidate), self._truth, unknown, n_classes, at_best)
