"""What a test of the user's own choice would be charged, and what speaks against it."""

import numpy as np

from workup._utils.numerals import money
from workup.policy.advising import Consultation, consult
from workup.policy.entry import positions_of_tests, read_results
from workup.policy.fitted import FittedPolicy
from workup.policy.reasons import about_round, joined
from workup.problem.pricing import MONEY_DECIMALS
from workup.web.messages import Choice, Offer
from workup.web.record import CaseRecord


def offer(
    fitted: FittedPolicy, choice: Choice, record: CaseRecord, now: Consultation
) -> Offer | None:
    """None for a test that the case has had. The price is found by billing the case with it."""
    goal, task, names = fitted.goal, fitted.goal.task, fitted.goal.rules.names
    (test,) = positions_of_tests(task, choice.test)
    if names[test] not in now.prices:
        return None
    earlier, last = [[names[t] for t in tests] for tests in record.rounds], list[str]()
    if choice.in_last_round and earlier and goal.rounds:
        last = earlier.pop()
    by_test = record.entries | {test: read_results(task, {})}
    then = consult(fitted, record.loose.entry, [*earlier, [*last, names[test]]], (), by_test).advice
    price = round(then.spent - now.advice.spent, MONEY_DECIMALS)

    warnings = [now.barred[names[test]]] if names[test] in now.barred else []
    if price and goal.max_cost is not None and not goal.rules.fits(np.array(then.spent)):
        warnings.append(
            f"This takes the case {money(then.spent - goal.max_cost)} over the spending cap of "
            f"{money(goal.max_cost)}."
        )
    if skipped := [t for t in task.menu.tests[test].after if t in now.prices or t in last]:
        warnings.append(f"It should come after {joined(map(task.schema.title, skipped))}.")
    if goal.rounds is None:
        return Offer(price=price, about="", warnings=warnings)
    if len(then.rounds) > goal.rounds.limit and not last:
        warnings.append(f"As a new round, it passes the limit of {goal.rounds.max_rounds}.")
    about = about_round(goal, then.rounds, len(then.rounds))
    return Offer(price=price, about=f"With this test: {about}", warnings=warnings)
