"""Slow, exact answers in fractions, by enumeration. It shares no code with the package."""

from fractions import Fraction
from functools import cache

import pytest


class Oracle:
    """States are tuples of each class's Dirichlet parameters."""

    def __init__(self, shares, loss=None, costs=None):
        size = len(shares)
        self.shares = [Fraction(share) for share in shares]
        self.loss = loss or [[int(y != d) for d in range(size)] for y in range(size)]
        self.costs = costs or [1] * size
        self.risk, self.best, self.after = cache(self.risk), cache(self.best), cache(self.after)

    def risk(self, state):
        classes = range(len(state))
        return sum(
            min(
                sum(
                    self.shares[y] * Fraction(state[y][i], sum(state[y])) * self.loss[y][d]
                    for y in classes
                )
                for d in classes
            )
            for i in range(len(state[0]))
        )

    def outcomes(self, state, y):
        for i, count in enumerate(state[y]):
            row = (*state[y][:i], count + 1, *state[y][i + 1 :])
            yield Fraction(count, sum(state[y])), (*state[:y], row, *state[y + 1 :])

    def after(self, state, sequence):
        """The expected risk after specimens of these classes."""
        if not sequence:
            return self.risk(state)
        return sum(p * self.after(s, sequence[1:]) for p, s in self.outcomes(state, sequence[0]))

    def after_split(self, state, counts):
        return self.after(state, tuple(y for y, count in enumerate(counts) for _ in range(count)))

    def first(self, state, y, budget):
        """The best expected risk if the first specimen is of class y."""
        return sum(p * self.best(s, budget - self.costs[y]) for p, s in self.outcomes(state, y))

    def best(self, state, budget):
        options = [self.first(state, y, budget) for y, c in enumerate(self.costs) if c <= budget]
        return min(options, default=self.risk(state))

    def following(self, choose, state, budget):
        """The expected risk of a policy ``choose(state, budget)``."""

        @cache
        def value(state, budget):
            if budget < min(self.costs):
                return self.risk(state)
            y = choose(state, budget)
            assert self.costs[y] <= budget
            return sum(p * value(s, budget - self.costs[y]) for p, s in self.outcomes(state, y))

        return value(state, budget)


@pytest.fixture(scope="session")
def oracle():
    return Oracle
