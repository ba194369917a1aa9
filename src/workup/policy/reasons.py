"""A policy's choice for one case, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.numerals import money, probability
from workup.errors import listed
from workup.planners.ranking import Ranking
from workup.policy.course import Course
from workup.policy.fitted import FittedPolicy
from workup.policy.outcomes import Outcome
from workup.problem.losses import Need
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.task import Task

_MAX_NAMED = 3


def held_back(task: Task, rules: OrderingRules, orders: Orders, values: Floats) -> dict[str, str]:
    """Why a condition keeps each test from being ordered for one case, for now or for good."""
    met, unknown = dict[str, str](), dict[str, str]()
    for bar in rules.conditions.bars:
        test, result = rules.names[bar.test], values[[bar.column]]
        lead = f"{task.schema.title(test)} must not be ordered"
        if orders.ordered[0, bar.test]:
            continue
        if bar.holds(result)[0]:
            met[test] = f"{lead}, because {bar.condition}."
        elif np.isnan(result[0]) and (test not in unknown or orders.tried[0, bar.column]):
            column = task.schema.columns[bar.column].title
            unknown[test] = f"{lead} without a result for {column}, in case {bar.condition}."
    return unknown | met


@dataclass(frozen=True)
class Reasons:
    fitted: FittedPolicy
    course: Course
    orders: Orders
    ranking: Ranking

    @property
    def _steering(self) -> str | None:
        """What to call it, if it goes by terms and not by the user's prices."""
        if self.fitted.certificate is not None:
            return "The certified policy"
        return "The policy that meets the terms" if self.fitted.goal.terms else None

    def for_order(self, tests: list[int], n_new: int, outcomes: Sequence[Outcome]) -> str:
        """The tests give `n_new` new columns. `outcomes` are those of some, each taken alone."""
        rules, settles = self.course.policy.rules, self._what_it_settles(n_new, outcomes)
        if len(tests) > 1:
            price = rules.buy_round(self.orders, np.array([tests]))[0].spent - self.orders.spent
            minutes = rules.waits(np.array(tests))
            wait = f", and takes {minutes:g} minutes" if minutes else ""
            lead = f"These {len(tests)} tests go together. The round costs {money(price[0])}{wait}."
            return " ".join(filter(None, [lead, self._what_needs(tests), settles]))
        (test,) = tests
        name, unlocked = self._title(test), self.ranking.unlocks[0, test]
        lead = f"{name} costs {money(self.ranking.price[0, test])}."
        if test in rules.required:
            lead = f"{name} is required for every case."
        elif needs := self._what_needs(tests):
            lead += f" {needs}"
        elif test in rules.prerequisites.get(unlocked, ()):
            return f"{lead} It unlocks {self._title(unlocked)}, which cannot be ordered before it."
        elif unlocked >= 0:
            return (
                f"{lead} It is ordered for what it unlocks: it is worth that together with what "
                f"follows, most likely {self._title(unlocked)}."
            )
        return f"{lead} {settles}".strip()

    def _what_needs(self, tests: list[int]) -> str:
        """If the leading diagnosis waits for one of these tests, or for one that they lead to."""
        policy = self.course.policy
        best, referred = policy.losses.diagnose(self.course.probs)
        if referred or not policy.rules.lacking_for(self.orders, best[None])[0, tests].any():
            return ""
        label, needed = self._needed_for(int(best))
        return f"{label} is not diagnosed until {needed} is done."

    def _needed_for(self, label: int) -> tuple[str, str]:
        done = self.orders.ordered[0] & ~self.orders.barred[0]
        tests = (t for t in self.course.policy.rules.conditions.needed[label] if not done[t])
        return repr(str(self.fitted.goal.task.labels.plain[label])), listed(map(self._title, tests))

    def for_stop(self, referred: bool) -> str:
        policy = self.course.policy
        needs, (best, in_doubt) = (
            policy.rules.needs(self.orders)[0],
            policy.losses.diagnose(self.course.probs),
        )
        given = int(policy.losses.diagnose(self.course.probs, needs)[0])
        if in_doubt or not needs.size or needs[best] == needs[given] == Need.MET:
            return self._for_a_plain_stop(referred)
        if needs[given] == Need.IMPOSSIBLE:
            label, needed = self._needed_for(given)
            then = "so the case is referred" if referred else "so it is given without that"
            return f"The diagnosis {label} needs {needed}, which cannot be done, {then}."
        label, needed = self._needed_for(int(best))
        other = "a referral" if referred else "the next best diagnosis"
        return (
            f"The results point to {label}, but that needs {needed}, which is not worth its price "
            f"beside {other}."
        )

    def _for_a_plain_stop(self, referred: bool) -> str:
        losses = self.course.policy.losses
        best, pays, fits = self._best_remaining()
        if referred and self._steering:
            lead = f"{self._steering} stops here, and no diagnosis is certain enough for it."
            return f"{lead}{best}"
        reason = f"{self._what_stops_it(pays, fits)}{best}"
        if referred:
            reason += (
                f" Referral costs {losses.refer_cost:g}, less than the expected "
                f"{losses.risks(self.course.probs).min():.4g} for the best diagnosis."
            )
        return reason

    def _what_it_settles(self, n_new: int, outcomes: Sequence[Outcome]) -> str:
        if not outcomes:
            return ""
        best, referred = self.course.policy.losses.diagnose(self.course.probs)
        now = repr(str(self.fitted.goal.task.labels.plain[best]))
        changes = [outcome for outcome in outcomes if outcome.changes]
        rivals = list(dict.fromkeys(repr(o.diagnosis) for o in changes if not o.referred))
        others = " or ".join(rivals[:_MAX_NAMED] + ["another"] * (len(rivals) > _MAX_NAMED))
        if others and referred:
            return f"It could settle a case that would otherwise be referred, as {others}."
        if others:
            return f"It could change the diagnosis from {now} to {others}."
        if changes:
            return f"It could confirm {now}, or leave the case too uncertain to diagnose."
        if n_new > 1:
            chance = probability(float(self.course.probs[best]))
            return f"Together, the results could confirm {now} (now {chance}), or speak against it."
        if referred:
            return "Alone it is unlikely to settle the case, but it narrows the doubt."
        low = probability(min(outcome.probability_low for outcome in outcomes))
        high = probability(max(outcome.probability_high for outcome in outcomes))
        span = f"leave it at {low}" if low == high else f"put it anywhere from {low} to {high}"
        return (
            f"No single result would change the diagnosis. It settles how sure {now} is: "
            f"one result could {span}."
        )

    def _what_stops_it(self, pays: bool, fits: bool) -> str:
        """The best remaining test `pays` if it may save more than its price, and `fits` the cap."""
        rules, goal, orders = self.course.policy.rules, self.fitted.goal, self.orders
        if rules.rounds is not None and orders.n_rounds[0] >= rules.rounds.limit:
            return f"All rounds are used: the limit is {rules.rounds.max_rounds}."
        if not rules.orderable(orders).any():
            if rules.unlimited().orderable(orders).any():
                return f"No further test fits within the cap of {rules.max_cost:g}."
            return "No further test is available."
        if not fits:
            return f"No test that fits within the cap of {rules.max_cost:g} gains enough."
        if self._steering:
            return f"{self._steering} stops here."
        if goal.mean_cost is not None and (pays or not goal.trades_spend_for_errors):
            return "No further test gains enough for its share of the mean budget."
        if pays:
            return "No test that may be ordered beats its price by the margin that the policy asks."
        return "No further test is expected to be worth its price."

    def _best_remaining(self) -> tuple[str, bool, bool]:
        """A sentence on the test of most gain for its price, limits aside; if it pays, and fits."""
        policy, orders = self.course.policy, self.orders
        alone = policy.appraise(self.course.state, orders)
        prices, risk = policy.rules.prices(orders)[0], policy.losses.expected(self.course.probs)
        if alone.best_rate[0] == -np.inf:
            return "", False, True
        # The belief's estimate is held to the risk that the reported probabilities leave.
        savings = (alone.gain[0] * policy.losses.scale).clip(0, risk)
        worth = np.where(alone.rate[0] > -np.inf, savings / prices.clip(1e-12), -1)
        saving, price = savings[test := int(worth.argmax())], prices[test]
        if self._steering:  # its losses are weights, not money to be quoted
            gain = f"remove about {saving / (risk or 1):.0%} of the risk that is left"
        elif policy.losses.priced:
            gain = "save about " + money(saving) if saving >= 0.01 else "save under 0.01"
            gain += " in errors"
        else:
            count = f"about {1000 * saving:.0f}" if saving >= 0.001 else "under 1"
            gain = f"put right {count} in 1,000 such cases"
        offer = f"{self._title(test)}, would cost {money(price)} and could {gain}"
        fits = bool(policy.rules.fits(orders.spent[0] + price))
        but = "" if fits else ", but would pass the cap"
        return (
            f" The best one left, {offer}{but}.",
            bool(policy.losses.priced and saving > price),
            fits,
        )

    def _title(self, test: int) -> str:
        """A test that is named after a column goes by that column's label."""
        name, schema = self.course.policy.rules.names[test], self.fitted.goal.task.schema
        return schema.columns[schema.names.index(name)].title if name in schema.names else name
