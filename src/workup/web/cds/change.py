"""How likely a test is, at most, to change the diagnosis.

The probabilities after a test average out to those before it. So by Markov's inequality, results
that raise a class from p to at least q have a chance of at most p / q.
"""

from collections.abc import Sequence

import numpy as np

from workup._utils.arrays import Floats
from workup.policy.course import Course
from workup.policy.fitted import FittedPolicy
from workup.policy.outcomes import Outcome, outcomes_of_column
from workup.problem.losses import Losses


def chance_of_change(fitted: FittedPolicy, values: Floats, columns: Sequence[str]) -> float:
    """An upper bound, for a case with these results and a test that adds these `columns`."""
    task, policy = fitted.goal.task, fitted.policy()
    course = Course(policy, values)
    course.take_in(range(len(task.menu)))
    bound = _for_any_test(policy.losses, course.probs)
    if len(columns) == 1:  # the results of a panel can do together what none does alone
        index = task.schema.names.index(columns[0])
        outcomes = outcomes_of_column(task, policy, course.state, course.probs, index)
        now = dict(zip(map(str, task.labels.plain), course.probs.tolist(), strict=True))
        changes = (_at_most(each, now[each.diagnosis]) for each in outcomes if each.changes)
        bound = min(bound, sum(changes)) if outcomes else bound
    return bound


def _at_most(outcome: Outcome, before: float) -> float:
    rise = before / max(outcome.probability_low, 1e-300)
    return min(rise, (1 - before) / max(1 - outcome.probability_high, 1e-300))


def _for_any_test(losses: Losses, probs: Floats) -> float:
    """From the least doubt at which the diagnosis could be given up.

    The probabilities that give one diagnosis are a convex set, so it is enough to try the doubt
    on one class at a time.
    """
    best, referred = losses.diagnose(probs)
    doubts, sure = np.append(0, np.geomspace(1e-4, 1, 100)), np.eye(len(probs))
    verdicts, unsure = losses.diagnose(sure[best] + doubts[:, None, None] * (sure - sure[best]))
    borne = doubts[((verdicts == best) & ~unsure).all(axis=1)].max(initial=0)
    return 1.0 if referred or not borne else min(1.0, float((1 - probs[best]) / borne))
