"""A tree of tests and their outcomes, from which the best plan at any exchange rate is read."""

from dataclasses import dataclass, field

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.beliefs.protocol import State
from workup.planners.greedy import Greedy
from workup.planners.ranking import Ranking
from workup.problem.ordering import Orders

_TESTS_PER_BLOCK = 32


@dataclass(frozen=True)
class _Branches:
    """The outcomes of test `tests[i]` at history `rows[i]`; `owner` gives each outcome's i."""

    rows: Ints
    tests: Ints
    owner: Ints
    weight: Floats
    tree: "PlanTree"


@dataclass(frozen=True)
class PlanTree:
    ranking: Ranking
    branches: list[_Branches] = field(default_factory=list)

    @classmethod
    def grow(
        cls,
        greedy: Greedy,
        state: State,
        orders: Orders,
        ranking: Ranking,
        starts: Bools,
        depth: int,
        with_panels: bool,
    ) -> "PlanTree":
        """Follow each orderable test in `starts` through plans of up to `depth` tests."""
        gain_estimator, tree = greedy.gain_estimator, cls(ranking)
        all_rows, all_tests = np.nonzero((ranking.rate > -np.inf) & starts & (depth > 1))
        for start in range(0, len(all_rows), _TESTS_PER_BLOCK):
            block = slice(start, start + _TESTS_PER_BLOCK)
            rows, tests = all_rows[block], all_tests[block]
            before = orders.take(rows)
            outcomes = gain_estimator.unfold(
                state, rows, gain_estimator.rules.new_columns(before, tests)
            )[1]
            after = gain_estimator.rules.buy(before, tests).take(outcomes.owner)
            states = outcomes.states()
            later = greedy.rank_in(states, after, precise=True, with_panels=with_panels)
            subtree = cls.grow(greedy, states, after, later, starts, depth - 1, with_panels)
            tree.branches.append(_Branches(rows, tests, outcomes.owner, outcomes.weight, subtree))
        return tree

    def plans(self, rate: Floats) -> tuple[Floats, Floats, Ints]:
        """The expected gain and price of the best plan from each test, and its likeliest sequel.

        A plan goes on only where that gains more than `rate[history]` per unit of price.
        """
        gain, price = self.ranking.gain.copy(), self.ranking.price.copy()
        sequel = np.full(gain.shape, -1)
        for branch in self.branches:
            rates = rate[branch.rows[branch.owner]]
            gains, prices, _ = branch.tree.plans(rates)
            net = np.where(branch.tree.ranking.rate > -np.inf, gains - rates[:, None] * prices, 0)
            best = np.arange(len(net)), net.argmax(axis=1)
            chance = branch.weight * (net[best] > 0)
            cell = branch.rows, branch.tests
            gain[cell] += np.bincount(branch.owner, chance * gains[best])
            price[cell] += np.bincount(branch.owner, chance * prices[best])
            votes = np.zeros((len(branch.rows), gain.shape[1]))
            np.add.at(votes, (branch.owner, best[1]), chance)
            sequel[cell] = np.where(votes.any(axis=1), votes.round(9).argmax(axis=1), -1)
        return gain, price, sequel
