"""The best fixed panel for a budget: the same tests for every case, under the real menu."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.evaluation.fixed_panel.learners import LARGE, Classifier, InputEncoder, Learners
from workup.evaluation.metrics import Sample
from workup.fitting.folds import split
from workup.problem.losses import Losses
from workup.problem.ordering import Bill
from workup.problem.rounds import Rounds
from workup.problem.task import Task

MAX_SEARCH_CASES = 6000
MAX_FIT_CASES = 50_000
MAX_STEPS = 25
SHORTLIST = 3  # tests that get a real trial at each step
PATIENCE = 2  # steps without a better panel before a search ends
SCREEN_BINS = 8
TREE_SHARES = (0.0, 0.5, 1.0)
PRICE_SLACK = 1e-9


@dataclass(frozen=True)
class Panel:
    """Tests beyond intake, in the cheapest order to buy them, and what they take together."""

    tests: tuple[str, ...]
    bill: Bill

    @property
    def price(self) -> float:
        return self.bill.price


@dataclass(frozen=True)
class _PanelScore:
    log_loss: float
    tree_share: float
    probs: Floats  # for the validation cases


class PanelSearch:
    """Forward selection by log-loss on inner folds of the training cases.

    A panel is read with logistic regression, trees or their mean, whichever does best there.
    `values` has shape (cases, columns), with categories as codes and gaps as NaN.
    """

    def __init__(
        self, task: Task, values: Floats, sample: Sample, seed: int, rounds: Rounds | None = None
    ) -> None:
        self._rules = task.rules(rounds=rounds)
        self._n_classes = len(task.labels)
        is_category = [column.categories is not None for column in task.schema.columns]
        barred = self._rules.barred_by(values)
        self._spared = barred.mean(axis=0) * self._rules.tariff.discounted_cost
        rows = np.random.default_rng(seed).permutation(len(values))[:MAX_FIT_CASES]
        values, truth, weights = (
            self._allowed(values[rows]),
            sample.truth[rows],
            sample.weights[rows],
        )
        self._encoder = InputEncoder(values, is_category)
        self._blocks = self._encoder.blocks(values)
        self._learners = Learners(truth, weights, self._n_classes)

        few = slice(MAX_SEARCH_CASES)
        folds = split(truth[few], sample.patients[rows][few], 2 if len(rows) > LARGE else 3, seed)
        self._folds = [
            (train, test, Learners(truth[train], weights[train], self._n_classes))
            for train, test in folds
        ]
        held = np.concatenate([test for _, test in folds])
        self._held_truth, self.held_weights = truth[held], weights[held]
        self._held_bins = [_bins(*pair) for pair in zip(values[held].T, is_category, strict=True)]
        self._trial, self._promises = cache(self._validate), cache(self._promise)
        self._classifiers = cache(self._fit)
        self._losses: dict[Panel, float] = {}
        self._needed = task.conditions.needed_tests
        # A panel must be able to give every diagnosis.
        self.least = self._panel([*self._rules.required, *self._needed])

    def best_within(self, budget: float, shortlist: int = SHORTLIST) -> Panel:
        """Search for the best panel at no more than `budget`; required tests regardless."""
        # By gain for the price, cheap tests can crowd out the one costly test that matters;
        # by gain alone, a costly test can crowd out two better ones.
        by_rate = self._grow(self.least, budget, shortlist, by_price=True)
        for start in (by_rate, self.least):
            self._grow(start, budget, shortlist, by_price=False)
        return self.best_tried(budget)

    def best_tried(self, budget: float) -> Panel:
        """The best panel that earlier searches met within this budget, with no new search."""
        return self.unbeaten(budget)[-1]

    def unbeaten(self, budget: float) -> list[Panel]:
        """By rising price, the panels met so far that are better than every cheaper one."""
        kept = [self.least]
        for panel in sorted(self._losses, key=lambda panel: (panel.price, self._losses[panel])):
            if panel.price <= budget + PRICE_SLACK and self._loss(panel) < self._loss(kept[-1]):
                kept.append(panel)
        return kept

    def mean_price(self, panel: Panel) -> float:
        """A case does not pay for a test that is barred for it."""
        return panel.price - float(self._spared[self._positions(panel)].sum())

    def joined(self, one: Panel, other: Panel) -> Panel:
        return self._panel([*self._positions(one), *self._positions(other)])

    def without_needed(self, panel: Panel) -> Panel:
        """Less the tests that it has only since a diagnosis needs them."""
        optional = set(self._rules.in_buying_order(self._needed)) - set(self._rules.required)
        return self._panel([test for test in self._positions(panel) if test not in optional])

    def waiting_for(self, panel: Panel) -> list[int]:
        """The diagnoses that need a test beyond it."""
        has = {*self._positions(panel), *np.flatnonzero(self._rules.intake).tolist()}
        return [label for label, tests in self._rules.conditions.needed.items() if {*tests} - has]

    def held_out_probs(self, panel: Panel) -> Floats:
        """(cases, classes), for the cases of the inner folds."""
        return self._trial(self._columns(panel)).probs

    def loss_of(self, probs: Floats, losses: Losses) -> float:
        """The mean price of the errors that such probabilities lead to."""
        incurred = losses.incurred(self._held_truth, *losses.diagnose(probs))
        return float(np.average(incurred, weights=self.held_weights))

    def _allowed(self, values: Floats) -> Floats:
        """Without the results that only a barred test gives."""
        if not (rules := self._rules).conditions.bars:
            return values
        allowed = ~rules.barred_by(values)
        return np.where(allowed @ rules.reveals, values, np.nan)

    @property
    def everything(self) -> Panel:
        return self._panel(range(len(self._rules.names)))

    def class_probs(self, panel: Panel, new_values: Floats) -> Floats:
        """Fit the panel's classifier on the training cases and apply it to others."""
        columns = self._columns(panel)
        if not columns or not self._learners.can_learn:
            return np.tile(self._learners.prior, (len(new_values), 1))
        new = _side_by_side(self._encoder.blocks(self._allowed(new_values)), columns)
        probs = np.zeros((len(new), self._n_classes))
        for share, classifier in self._classifiers(columns):
            probs += share * classifier(new)
        return probs

    def _fit(self, columns: tuple[int, ...]) -> list[tuple[float, Classifier]]:
        """The classifiers that read these columns, each with its share of the mean."""
        train, share = _side_by_side(self._blocks, columns), self._trial(columns).tree_share
        learners = (1 - share, self._learners.logistic), (share, self._learners.boosted)
        return [(share, learn(train)) for share, learn in learners if share > 0]

    def _grow(self, panel: Panel, budget: float, shortlist: int, by_price: bool) -> Panel:
        best, idle = panel, 0
        for _ in range(MAX_STEPS):
            grown = self._step(panel, budget, shortlist, by_price)
            if grown is None:
                break
            panel, idle = grown, idle + 1
            if self._loss(panel) < self._loss(best):
                best, idle = panel, 0
            if idle == PATIENCE:
                break
        return best

    def _step(self, panel: Panel, budget: float, shortlist: int, by_price: bool) -> Panel | None:
        """The panel with one more test and its prerequisites, if any that adds a column fits."""
        rules, bought, have = self._rules, self._positions(panel), self._columns(panel)
        orders = rules.buy_all(rules.start(), bought)
        prices, adds = rules.prices(orders)[0], rules.reveals.copy()
        for test, first in rules.prerequisites.items():
            lacking = [earlier for earlier in first if not orders.ordered[0, earlier]]
            prices[test] += rules.tariff.discounted_cost[lacking].sum()
            adds[test] |= rules.reveals[lacking].any(axis=0)
        adds[:, list(have)] = False
        promise = adds @ self._promises(have)

        def worth(gain: float, price: float) -> float:
            return gain / max(price, PRICE_SLACK) if by_price and gain > 0 else gain

        room = budget + PRICE_SLACK - panel.price
        # It may open its group for a lower fee than the panel pays now.
        least = rules.tariff.discounted_cost - rules.tariff.fee.max()
        in_time = rules.chain_prices(rules.start())[0] < np.inf
        may_fit = np.flatnonzero(adds.any(axis=1) & (least <= room) & in_time).tolist()
        ranked = sorted(may_fit, key=lambda test: -worth(float(promise[test]), float(prices[test])))
        grown = (self._panel([*bought, test]) for test in ranked)
        return max(
            islice((new for new in grown if new.price - panel.price <= room), shortlist),
            key=lambda new: worth(self._loss(panel) - self._loss(new), new.price - panel.price),
            default=None,
        )

    def _promise(self, have: tuple[int, ...]) -> Floats:
        """For each column, a score statistic: how far its bins explain the errors that are left."""
        weights, probs = self.held_weights[:, None], self._trial(have).probs
        errors = weights * (np.eye(self._n_classes)[self._held_truth] - probs)
        spreads = np.square(errors) / 2 + np.square(weights) * probs * (1 - probs) / 2
        promise = np.zeros(len(self._held_bins))
        for index, bins in enumerate(self._held_bins):
            for error, spread in zip(errors.T, spreads.T, strict=True):
                sums, variances = np.bincount(bins, error)[1:], np.bincount(bins, spread)[1:]
                promise[index] += ((np.square(sums) - variances) / (variances + 1)).sum()
        return promise

    def _panel(self, tests: Sequence[int]) -> Panel:
        rules = self._rules
        rounds = rules.in_fewest_rounds(tests)
        return Panel(tuple(rules.names[test] for test in chain(*rounds)), rules.bill(rounds))

    def _positions(self, panel: Panel) -> list[int]:
        return [self._rules.names.index(name) for name in panel.tests]

    def _columns(self, panel: Panel) -> tuple[int, ...]:
        known = [*np.flatnonzero(self._rules.intake), *self._positions(panel)]
        return tuple(np.flatnonzero(self._rules.reveals[known].any(axis=0)).tolist())

    def _loss(self, panel: Panel) -> float:
        if panel not in self._losses:
            self._losses[panel] = self._trial(self._columns(panel)).log_loss
        return self._losses[panel]

    def _validate(self, columns: tuple[int, ...]) -> _PanelScore:
        linear, trees = [], []
        for train, test, learners in self._folds:
            if columns and learners.can_learn:
                inputs = _side_by_side(self._blocks, columns)
                linear.append(learners.quick_logistic(inputs[train], inputs[test]))
                trees.append(learners.tree(inputs[train], inputs[test]))
            else:
                linear.append(np.tile(learners.prior, (len(test), 1)))
                trees.append(linear[-1])
        trials = []
        for share in TREE_SHARES:
            probs = (1 - share) * np.vstack(linear) + share * np.vstack(trees)
            surprise = -np.log(probs[np.arange(len(probs)), self._held_truth].clip(1e-6))
            trials.append(_PanelScore(float(surprise @ self.held_weights), share, probs))
        return min(trials, key=lambda trial: trial.log_loss)


def _side_by_side(blocks: Sequence[Floats], columns: Sequence[int]) -> Floats:
    return np.hstack([blocks[column] for column in columns])


def _bins(column: Floats, is_category: bool) -> Ints:
    """Bin numbers from 1, with 0 for a gap."""
    known = np.isfinite(column)
    bins = np.zeros(len(column), dtype=np.intp)
    edges = np.unique(column[known])
    if len(edges) > SCREEN_BINS and not is_category:
        # The tails get bins of their own: a rare disease shows there.
        shares = [0.03, *np.linspace(0, 1, SCREEN_BINS - 1)[1:-1], 0.97]
        edges = np.unique(np.quantile(column[known], shares))
    bins[known] = 1 + np.searchsorted(edges, column[known])
    return bins
