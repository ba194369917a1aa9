"""A policy's choice for one case, in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.numerals import money, probability
from workup.planners.ranking import Ranking
from workup.policy.advice import Advice, Round
from workup.policy.course import Course
from workup.policy.fitted import FittedPolicy
from workup.policy.goal import Goal
from workup.policy.outcomes import Outcome
from workup.problem.losses import Need
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.rounds import price_of_waiting
from workup.problem.task import Task

_MAX_NAMED = 3
_TIE = 1e-9


def joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def duration(minutes: float) -> str:
    """To the nearest minute.

    >>> duration(1500), duration(90)
    ('1 day 1 hour', '1 hour 30 minutes')
    """
    hours, minutes = divmod(round(minutes), 60)
    parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join(f"{n} {unit}{'s' * (n > 1)}" for n, unit in parts if n) or "under a minute"


def round_name(goal: Goal, number: int) -> str:
    limit = goal.rounds and goal.rounds.max_rounds
    return f"Round {number} of testing" + (
        f" (of at most {limit})" if limit and number <= limit else ""
    )


def about_round(goal: Goal, rounds: Sequence[Round], number: int) -> str:
    """Its price and its time, and the wait for all of these `rounds`."""
    this, total = rounds[number - 1], sum(each.minutes for each in rounds)
    takes = f" and takes {duration(this.minutes)}" if this.minutes else ""
    wait = f" The total wait for this case is then {duration(total)}." if total else ""
    return f"{round_name(goal, number)} costs {money(this.price)}{takes}.{wait}"


def for_wait(goal: Goal, rounds: Sequence[Round], awaited: Sequence[str]) -> str:
    number = next((n for n, each in enumerate(rounds, 1) if awaited[0] in each.tests), len(rounds))
    return (
        f"Waiting for {joined(map(goal.task.schema.title, awaited))}. The results of a round are "
        f"used once all of them are back. {about_round(goal, rounds, number)}"
    )


def assumed_rounds(task: Task, rounds: Sequence[Round]) -> str:
    each = "; then ".join(joined(map(task.schema.title, one.tests)) for one in rounds)
    return (
        f"workup assumes that the tests were ordered in these rounds: {each}. "
        "If not, say what was ordered."
    )


def about_best_so_far(advice: Advice) -> str:
    """For a case that goes on. The reason of one that stops has this in full."""
    chances = advice.probabilities
    if (
        advice.action not in ("order", "wait")
        or chances[advice.diagnosis] >= max(chances.values()) - _TIE
    ):
        return ""
    return (
        f"{str(advice.diagnosis)!r} is not the most likely diagnosis. It is the best one so far "
        "because some mistakes do more harm than others."
    )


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


class _BestLeft(NamedTuple):
    """The test of most gain for its price and wait, whatever the limits."""

    sentence: str
    pays: bool  # whether it may save more than it costs
    fits: bool  # within the cap


@dataclass(frozen=True)
class Reasons:
    fitted: FittedPolicy
    course: Course
    orders: Orders
    ranking: Ranking
    rounds: Sequence[Round]  # that were ordered so far

    @property
    def _limits(self) -> str | None:
        """What it goes by, if that is not the user's prices of errors."""
        if self.fitted.certificate is not None:
            return "its certified error limits"
        return "the error limits that were set for it" if self.fitted.goal.terms else None

    def for_order(
        self, tests: list[int], price: float, n_new: int, outcomes: Sequence[Outcome]
    ) -> str:
        """The tests give `n_new` new columns. `outcomes` are those of some, each taken alone."""
        rules = self.course.policy.rules
        if rules.rounds is None:
            lead = f"{self._title(tests[0])} costs {money(price)}."
        else:
            this = Round(
                [rules.names[t] for t in tests], price, float(rules.waits(np.array(tests)))
            )
            lead = about_round(self.fitted.goal, [*self.rounds, this], len(self.rounds) + 1)
        purpose = self._why_it_is_due(tests)
        if not purpose and len(tests) == 1 and (follows := self._what_follows(tests[0])):
            return f"{lead} {follows}"
        return " ".join(filter(None, [lead, purpose, self._what_it_settles(n_new, outcomes)]))

    def _why_it_is_due(self, tests: list[int]) -> str:
        """If every case has these tests, or the leading diagnosis waits for one of them."""
        policy, said = self.course.policy, []
        if required := [self._title(test) for test in tests if test in policy.rules.required]:
            said.append(f"Every patient must have {joined(required)}.")
        best, referred = policy.losses.diagnose(self.course.probs)
        if not referred and policy.rules.lacking_for(self.orders, best[None])[0, tests].any():
            label, needed = self._label(int(best)), self._needed_for(int(best))
            said.append(f"{label} may only be diagnosed after {needed}.")
        return " ".join(said)

    def _what_follows(self, test: int) -> str:
        if (later := self.ranking.unlocks[0, test]) < 0:
            return ""
        if test in self.course.policy.rules.prerequisites.get(later, ()):
            return f"It must be done before {self._title(later)}, which is likely to follow."
        return (
            f"It is useful together with the test that is likely to follow, {self._title(later)}."
        )

    def _what_it_settles(self, n_new: int, outcomes: Sequence[Outcome]) -> str:
        if not outcomes:
            return ""
        best, referred = self.course.policy.losses.diagnose(self.course.probs)
        now, results = self._label(int(best)), "The results" if n_new > 1 else "The result"
        changes = [outcome for outcome in outcomes if outcome.matters]
        rivals = list(dict.fromkeys(repr(o.diagnosis) for o in changes if not o.referred))
        others = " or ".join(rivals[:_MAX_NAMED] + ["another"] * (len(rivals) > _MAX_NAMED))
        if others and referred:
            return f"The case is too uncertain to diagnose now. {results} could point to {others}."
        if others:
            return f"{results} could change the diagnosis from {now} to {others}."
        if changes:
            return f"{results} could confirm {now}, or leave the case too uncertain to diagnose."
        if n_new > 1:
            chance = self._with_chance(int(best))
            return f"Together, the results could confirm {chance}, or speak against it."
        if referred:
            return "This result alone is unlikely to settle the diagnosis, but it will help."
        if any(outcome.changes for outcome in outcomes):
            return f"It checks the diagnosis {now}, which only a rare result would change."
        low = probability(min(outcome.probability_low for outcome in outcomes))
        high = probability(max(outcome.probability_high for outcome in outcomes))
        span = f"stay at {low}" if low == high else f"move to anywhere from {low} to {high}"
        return (
            "This result alone will not change the diagnosis, but it helps to decide whether more "
            f"tests are needed. The probability of {now} could {span}."
        )

    def for_stop(self, referred: bool) -> str:
        policy = self.course.policy
        needs = policy.rules.needs(self.orders)[0]
        best, in_doubt = policy.losses.diagnose(self.course.probs)
        given = int(policy.losses.diagnose(self.course.probs, needs)[0])
        if in_doubt or not needs.size or needs[best] == needs[given] == Need.MET:
            verdict = self._why_refer() if referred else self._why_diagnose(given)
            said = [verdict, self._why_no_more_tests()]
        else:
            said = [self._without_a_needed_test(int(best), given, needs[given], referred)]
        if wait := sum(each.minutes for each in self.rounds):
            count = f"{len(self.rounds)} round{'s' * (len(self.rounds) > 1)}"
            said.append(f"This case had {count} of tests, with a total wait of {duration(wait)}.")
        return " ".join(said)

    def _without_a_needed_test(self, best: int, given: int, need: int, referred: bool) -> str:
        if need == Need.IMPOSSIBLE:
            then = "Refer the patient instead" if referred else "The diagnosis is not confirmed"
            return (
                f"The results point to {self._with_chance(given)}. That diagnosis needs "
                f"{self._needed_for(given)}, which cannot be done. {then}."
            )
        other = (
            "a referral" if referred else f"the next best diagnosis, {self._with_chance(given)},"
        )
        return (
            f"The results point to {self._with_chance(best)}, but that diagnosis needs "
            f"{self._needed_for(best)}, which is not worth its price here. So {other} is advised."
        )

    def _why_diagnose(self, given: int) -> str:
        probs, losses = self.course.probs, self.course.policy.losses
        if probs[given] >= probs[likeliest := int(probs.argmax())] - _TIE:
            return f"The most likely diagnosis is {self._with_chance(given)}."
        label, other = self._label(given), self._label(likeliest)
        why = "it does the least harm if it is wrong"
        if losses.matrix[given, likeliest] > losses.matrix[likeliest, given]:
            why = "missing it would be worse than diagnosing it wrongly"
        lead = (
            f"{self._with_chance(given)} is less likely than {self._with_chance(likeliest)}. "
            f"It is still advised, because {why}."
        )
        if self._limits:
            return f"{lead} This keeps the model within {self._limits}."
        risks = losses.risks(probs)
        return (
            f"{lead} The expected cost of a mistake is {money(risks[given])} if you diagnose "
            f"{label}, and {money(risks[likeliest])} if you diagnose {other}."
        )

    def _why_refer(self) -> str:
        probs, losses = self.course.probs, self.course.policy.losses
        doubt = joined(map(self._with_chance, np.argsort(-probs, kind="stable")[:2].tolist()))
        lead = f"The results leave too much doubt for a diagnosis. The most likely are {doubt}."
        if self._limits:
            return lead
        return (
            f"{lead} A referral costs {money(losses.refer_cost or 0)}, which is less than the "
            f"expected cost of a mistake, {money(losses.risks(probs).min())}."
        )

    def _why_no_more_tests(self) -> str:
        best = self._best_left()
        return " ".join(filter(None, [self._what_stops_it(best), best.sentence]))

    def _what_stops_it(self, best: _BestLeft) -> str:
        rules, goal, orders = self.course.policy.rules, self.fitted.goal, self.orders
        if rules.rounds is not None and orders.n_rounds[0] >= rules.rounds.limit:
            return f"No further round of tests is allowed: the limit is {rules.rounds.max_rounds}."
        cap = f"the spending cap of {money(rules.max_cost)} for one case"
        if not rules.orderable(orders).any():
            if rules.unlimited().orderable(orders).any():
                return f"No further test fits within {cap}."
            return "No further test is available."
        if not best.fits:
            return f"No test that fits within {cap} would help enough."
        if self._limits:
            return f"The model needs no further test here to keep within {self._limits}."
        if goal.mean_cost is not None and (best.pays or not goal.trades_spend_for_errors):
            return (
                f"The mean budget is {money(goal.mean_cost)} for a case, and it is kept for tests "
                "that help more than any that is left here."
            )
        if best.pays:
            return (
                "No further test is clearly worth its price. Savings are rough estimates, so the "
                "model orders a test only when it expects a clear benefit."
            )
        waits = price_of_waiting(rules.rounds, rules.turnaround).any()
        return f"No further test is worth its price{' and the wait for it' * bool(waits)}."

    def _best_left(self) -> _BestLeft:
        policy, orders, rules = self.course.policy, self.orders, self.course.policy.rules
        alone = policy.appraise(self.course.state, orders)
        if alone.best_rate[0] == -np.inf:
            return _BestLeft("", pays=False, fits=True)
        prices, waits = rules.prices(orders)[0], price_of_waiting(rules.rounds, rules.turnaround)
        # The belief's estimate is held to the risk that the reported probabilities leave.
        risk = policy.losses.expected(self.course.probs)
        savings = (alone.gain[0] * policy.losses.scale).clip(0, risk)
        worth = np.where(alone.rate[0] > -np.inf, savings / (prices + waits).clip(1e-12), -1)
        test = int(worth.argmax())
        saving, price, wait = savings[test], prices[test], waits[test]
        fits = bool(rules.fits(orders.spent[0] + price))
        costs = f"costs {money(price)}" + ("" if fits else ", which would pass the cap")
        if rules.rounds is not None and (minutes := rules.turnaround[test]):
            costs += f". It takes {duration(minutes)}"
            costs += f", and that wait counts as a further {money(wait)}" * bool(wait)
        if self._limits:  # its losses are weights, not money to be quoted
            gain = f"remove about {saving / (risk or 1):.0%} of the remaining risk of a mistake"
        elif policy.losses.priced:
            amount = f"about {money(saving)}" if saving >= 0.01 else "under 0.01"
            gain = f"save {amount} in the cost of wrong diagnoses"
        else:
            count = f"about {1000 * saving:.0f}" if saving >= 0.001 else "fewer than 1"
            gain = f"correct the diagnosis in {count} of 1,000 such cases"
        sentence = f"The best test left, {self._title(test)}, {costs}. It could {gain}."
        return _BestLeft(sentence, bool(policy.losses.priced and saving > price + wait), fits)

    def _needed_for(self, label: int) -> str:
        done = self.orders.ordered[0] & ~self.orders.barred[0]
        needed = self.course.policy.rules.conditions.needed[label]
        return joined(self._title(test) for test in needed if not done[test])

    def _label(self, label: int) -> str:
        return repr(str(self.fitted.goal.task.labels.plain[label]))

    def _with_chance(self, label: int) -> str:
        return f"{self._label(label)} ({probability(float(self.course.probs[label]))})"

    def _title(self, test: int) -> str:
        return self.fitted.goal.task.schema.title(self.course.policy.rules.names[test])
