"""What the service offers, and what its cards say about one call."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.numerals import money, probability
from workup.errors import listed
from workup.policy.advising import Consultation, consult
from workup.policy.entry import read_results
from workup.policy.fitted import FittedPolicy
from workup.policy.reasons import held_back
from workup.web.cds.calls import Call, Hook, ServiceRequest
from workup.web.cds.cards import Card, ordering
from workup.web.cds.change import chance_of_change
from workup.web.cds.codebook import Codebook
from workup.web.cds.record import Record, read_record
from workup.web.cds.times import read_windows

SERVICES: dict[str, Hook] = {f"workup-{hook}": hook for hook in get_args(Hook)}
UNLIKELY = 0.1  # the chance under which a card uses that word. It gives the figure too
_DOES: dict[Hook, str] = {
    "patient-view": "Advises the next test, a diagnosis or a referral",
    "order-select": "Says whether a drafted test is advised, and what it costs",
}
_MAX_CLASSES_SHOWN = 5


class Service:
    """Holds what depends on the model alone, and nothing of any call."""

    def __init__(self, fitted: FittedPolicy, name: str, windows: Sequence[str]) -> None:
        self.fitted, self.name, task = fitted, name, fitted.goal.task
        self.book = Codebook(task)
        self._windows = read_windows(windows, [column.name for column in self.book.observed])
        self.tests = {test.name: test for test in task.menu.tests}
        self.reveals = {
            test: [
                name for name in np.compress(row, task.schema.names) if name in self.book.columns
            ]
            for test, row in zip(self.tests, fitted.goal.rules.reveals, strict=True)
        }

    def discovery(self) -> dict[str, Any]:
        classes = listed(self.fitted.goal.task.labels.plain)
        services = [
            {
                "hook": hook,
                "id": key,
                "title": f"workup: {self.name}",
                "description": f"{_DOES[hook]}, for a patient who has one of {classes}. "
                "Not an approved medical device.",
                "prefetch": self.book.queries(),
            }
            for key, hook in SERVICES.items()
        ]
        return {"services": services}

    def answer(self, body: bytes, hook: Hook) -> dict[str, Any]:
        call, drafted, selected = Call.read(body, hook), set[str](), set[str]()
        if hook == "order-select":
            drafted, selected = map(self._tests_of, call.drafts())
            if not selected:
                return {"cards": []}
        record = read_record(call, self.book, self.reveals, self._windows, time.time())
        entry = read_results(task := self.fitted.goal.task, record.results)
        consultation = consult(self.fitted, entry, None, record.forbidden)
        case = _Case(self, call, record, task.schema.placed(entry.as_read[None])[0], consultation)
        cards = [case.on_draft(test) for test in self.tests if test in selected]
        cards.append(case.advice(drafted))
        return {"cards": [card.to_dict(self.name) for card in cards if card]}

    def _tests_of(self, orders: Sequence[ServiceRequest]) -> set[str]:
        return self.book.tests_of(code for order in orders for code in order.codes)

    def titles(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.fitted.goal.task.schema.title, names))


@dataclass(frozen=True)
class _Case:
    service: Service
    call: Call
    record: Record
    values: Floats  # (columns,), as the policy takes them
    consultation: Consultation

    def advice(self, drafted: Collection[str]) -> Card:
        """With a draft order for each advised test that is not `drafted` already."""
        titles, record, advice = self.service.titles, self.record, self.consultation.advice
        results = self._lines("result", "failed", "pending", "absent")
        if unusable := record.columns("unusable"):
            return Card(
                f"No advice: workup cannot use the result for {titles(unusable)}.",
                ["Advice that left a result out could be wrong, so none is given."],
                {"Cannot be used": self._lines("unusable"), "Other results": results},
                warns=True,
            )
        warnings, suggestion = self._warnings(), None
        # A card cannot be told in which rounds the tests were ordered.
        reason = advice.reason.removesuffix(" If not, say what was ordered.")
        if pending := record.columns("pending"):
            summary = f"Wait for the result of {titles(pending)}."
            reason = "What is already under way may change the next step."
        elif advice.action == "order":
            summary = f"Advised next: order {titles(advice.tests)}."
            codes = self.service.book.order_codes
            tests = [(titles([test]), codes[test]) for test in advice.tests if test not in drafted]
            suggestion = ordering(tests, self.call) if tests else None
        elif advice.action == "diagnose":
            chance = probability(advice.probabilities[advice.diagnosis])
            summary = f"Suggested diagnosis: {advice.diagnosis} (probability {chance})."
        else:
            summary = "Refer this patient: the results do not settle the diagnosis."
        likeliest = sorted(advice.probabilities.items(), key=lambda pair: -pair[1])
        chances = [f"{label}: {probability(p)}" for label, p in likeliest[:_MAX_CLASSES_SHOWN]]
        lists = {"Warnings": warnings, "Probabilities so far": chances, "Results": results}
        return Card(self._flagged(summary), [reason], lists, bool(warnings), suggestion)

    def on_draft(self, name: str) -> Card | None:
        """None where the card of advice says all that can be said."""
        test, title = self.service.tests[name], self.service.titles([name])
        (advice, _, prices, _), goal = self.consultation, self.service.fitted.goal
        # As if nothing were ordered yet, since a condition also holds for a repeat.
        barred = held_back(goal.task, goal.rules, goal.rules.start(), self.values)
        costs = f"It costs {money(prices.get(name, test.cost))}."
        states = {
            column: self.record.findings[column].state for column in self.service.reveals[name]
        }
        lists = {"Results": self._lines("result", "pending", among=states)}
        if name in barred:
            return Card(barred[name], ["That is a condition in the price list."], warns=True)
        if name in self.record.forbidden:
            return Card(f"The record has an order not to perform {title}.", warns=True)
        if set(states.values()) == {"result"}:
            return Card(f"{title} already has a recent result. {costs}", lists=lists)
        if states and set(states.values()) <= {"result", "pending"}:
            return Card(f"{title} is already under way. {costs}", lists=lists, warns=True)
        if self.record.columns("unusable", "pending"):
            return Card(f"workup cannot say yet whether {title} is needed. {costs}")
        if name in advice.tests:
            return None
        if test.required:
            return Card(f"{title} is required for every case. {costs}")
        scope = (
            f"This is only about the choice between {listed(advice.probabilities)}. "
            "You may need the test for another reason."
        )
        new = [column for column, state in states.items() if state != "result"]
        if (chance := self._chance_of_change(name, new)) >= UNLIKELY:
            return Card(f"{title} is not the advised next step. {costs}", [scope])
        figure = probability(chance) if chance < 0.001 else f"at most about {probability(chance)}"
        return Card(
            self._flagged(f"{title} is unlikely to change the diagnosis. {costs}"),
            [f"The chance that this test alone changes it is {figure}.", scope],
            {"Warnings": self._warnings()},
            warns=True,
        )

    def _chance_of_change(self, name: str, columns: Sequence[str]) -> float:
        """1 for a test that a diagnosis or another test waits for, whatever its own result."""
        rules = self.service.fitted.goal.rules
        firsts = {rules.names[first] for each in rules.prerequisites.values() for first in each}
        if name in firsts or self.service.tests[name].needed_for:
            return 1.0
        return chance_of_change(self.service.fitted, self.values, columns)

    def _lines(self, *states: str, among: Collection[str] | None = None) -> list[str]:
        return [
            f"{self.service.titles([name])}: {words}"
            for name in self.record.columns(*states)
            if (words := self.record.findings[name].words) and (among is None or name in among)
        ]

    def _warnings(self) -> list[str]:
        service, record, (advice, _, prices, _) = self.service, self.record, self.consultation
        warnings = [*record.warnings, *advice.notices]
        if forbidden := [test for test in service.tests if test in record.forbidden]:
            warnings.append(f"The record has an order not to perform {service.titles(forbidden)}.")
        absent = set(record.columns("absent"))
        for test in (t for t in service.book.order_codes if t not in prices):
            if lacking := [name for name in service.reveals[test] if name in absent]:
                warnings.append(
                    f"{service.titles([test])} counts as done, but there is no recent result for "
                    f"{service.titles(lacking)}. The advice does without it."
                )
        return warnings

    def _flagged(self, summary: str) -> str:
        """A system may show the summary alone."""
        return f"Read the warnings first. {summary}" if self._warnings() else summary
