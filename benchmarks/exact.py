"""Tiny discrete problems with a known distribution, solved by enumeration.

`Truth` shares no code with the beliefs and planners that it checks.
"""

import itertools
from functools import cache

import numpy as np
import pandas as pd

from workup import Menu
from workup.beliefs.mixture import Mixture
from workup.data.binning import Binning
from workup.policy.planned import planned_policy
from workup.policy.replay import replay
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.rounds import price_of_waiting
from workup.problem.task import Task


class Truth:
    """A mixture: `tables[column][component, value]`, with component c in class `classes[c]`."""

    def __init__(self, prior, classes, tables):
        self.prior, self.classes, self.tables = np.array(prior), np.array(classes), tables
        self.names = [f"x{index}" for index in range(len(tables))]
        self.n_classes = self.classes.max() + 1
        self.rows = np.array(list(itertools.product(*(range(t.shape[1]) for t in tables))))
        by_component = np.prod([t[:, v] for t, v in zip(tables, self.rows.T, strict=True)], axis=0)
        # (rows, classes): the chance of each full set of results together with each class
        self.joint = (by_component.T * self.prior) @ np.eye(self.n_classes)[self.classes]

    @classmethod
    def random(cls, rng, sizes, n_classes=2, per_class=2):
        n = n_classes * per_class
        tables = [rng.dirichlet(np.full(size, 0.8), n) for size in sizes]
        return cls(rng.dirichlet(np.full(n, 3)), np.arange(n) % n_classes, tables)

    def weights(self, known):
        """P(class, the results in `known`), which maps columns to values."""
        agree = np.ones(len(self.rows), dtype=bool)
        for column, value in known.items():
            agree &= self.rows[:, column] == value
        return self.joint[agree].sum(axis=0)

    def outcomes(self, known, columns):
        columns = [column for column in columns if column not in known]
        for values in itertools.product(*(range(self.tables[c].shape[1]) for c in columns)):
            yield known | dict(zip(columns, values, strict=True))

    def optimum(self, menu, error_cost, max_cost=np.inf, refer_cost=np.inf):
        """The least expected spend + errors of any policy, by dynamic programming."""

        @cache
        def best(items, bought):
            known = dict(items)
            weights = self.weights(known)
            chance, spent = weights.sum(), menu.price(bought)
            least = min(error_cost * (chance - weights.max()), refer_cost * chance or np.inf)
            least += spent * chance
            for test in menu.tests:
                longer = (*bought, test.name)
                if test.name in bought or not set(test.after) <= set(bought):
                    continue
                if menu.price(longer) > max_cost:
                    continue
                columns = [self.names.index(name) for name in test.reveals]
                # Each group has one fee here, so the order of purchase does not change the price.
                total = sum(
                    best(frozenset(outcome.items()), tuple(sorted(longer)))
                    for outcome in self.outcomes(known, columns)
                )
                least = min(least, total)
            return least

        return best(frozenset(), ())

    def optimum_in_rounds(self, menu, error_cost, max_rounds, wait_cost=0.0):
        """The least expected spend + errors + waiting of any policy that orders sets of tests."""

        @cache
        def best(items, bought, rounds_left):
            known = dict(items)
            weights = self.weights(known)
            least = error_cost * (weights.sum() - weights.max())
            free = [t for t in menu.tests if t.name not in bought and set(t.after) <= bought]
            for size in range(1, len(free) + 1) if rounds_left else ():
                for tests in itertools.combinations(free, size):
                    names = [test.name for test in tests]
                    hours = max(test.turnaround or 0 for test in tests) / 60
                    total = weights.sum() * (menu.price(names) + wait_cost * hours)
                    columns = {self.names.index(name) for test in tests for name in test.reveals}
                    for outcome in self.outcomes(known, columns) if total < least else ():
                        total += best(
                            frozenset(outcome.items()), bought | {*names}, rounds_left - 1
                        )
                    least = min(least, total)
            return least

        return best(frozenset(), frozenset(), max_rounds)

    def policy(self, point, menu=None, max_cost=None, rounds=None, **settings):
        """The product's policy, given the true distribution as its belief."""
        labels = np.arange(2 * len(self.rows)) % self.n_classes
        X = pd.DataFrame(np.tile(self.rows, (2, 1)), columns=self.names)
        task = Task.learn(X, labels, None)
        binning = Binning.learn(task.schema, X.to_numpy(float), labels, self.n_classes)
        belief = Mixture.of(binning, self.prior, self.classes, np.hstack(self.tables))
        losses = Losses.from_settings(task.labels, self.joint.sum(axis=0), **settings)
        rules = OrderingRules(
            menu or Menu(dict.fromkeys(self.names, 1)), self.names, max_cost, rounds
        )
        return planned_policy(belief, rules, losses, point)

    def total_cost(self, policy):
        """The policy's exact expected spend + errors."""
        paths = replay(policy, self.rows.astype(float))
        diagnosis, referred = policy.losses.diagnose(paths.probs)
        loss = policy.losses.matrix.T[diagnosis]
        loss[referred] = policy.losses.refer_cost
        waiting = price_of_waiting(
            policy.rules.rounds, policy.rules.waits(paths.rounds).sum(axis=1)
        )
        return (self.joint * ((paths.spent + waiting)[:, None] + loss)).sum()


def random_problem(seed):
    """Three to six tests with prices, some with a shared fee, and a price for errors."""
    rng = np.random.default_rng(seed)
    truth = Truth.random(rng, rng.integers(2, 4, rng.integers(3, 7)), n_classes=rng.integers(2, 4))
    fee, shares_fee = rng.integers(1, 10), rng.random(len(truth.names)) < 0.5
    rows = [
        {"test": name, "cost": own + fee, "group": "g", "discounted_cost": own}
        if shared
        else {"test": name, "cost": own}
        for name, shared, own in zip(
            truth.names, shares_fee, rng.integers(1, 11, len(shares_fee)), strict=True
        )
    ]
    return truth, Menu(rows), float(rng.choice([50, 100, 300, 1000]))
