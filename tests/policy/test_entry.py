"""Results that are given under their tests, and how likely the next result is."""

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError
from workup.cascade.base import fitted_policy
from workup.policy.chances import chances_of_results
from workup.policy.course import Course
from workup.policy.outcomes import outcomes_of_column

SODIUM, PANEL = "Na+ [mmol/L]", "renal panel"


def weights(advice):
    return {step.test: step.weight for step in advice.evidence.steps}


def test_the_later_result_counts_and_its_test_has_the_credit(model):
    by_test = {PANEL: {SODIUM: 131}, SODIUM: {SODIUM: 145}}
    for ordered, value in ([SODIUM, PANEL], 131), ([PANEL, SODIUM], 145):
        advice = model.advise({}, ordered=ordered, by_test=by_test)
        assert advice.probabilities == model.advise({SODIUM: value}).probabilities
        assert weights(advice)[ordered[0]] == 0 != weights(advice)[ordered[1]]


def test_a_result_is_not_credited_to_a_test_that_failed(model):
    advice = model.advise({SODIUM: 131}, ordered=[SODIUM, PANEL], by_test={SODIUM: {}})
    assert (advice.spent, weights(advice)[SODIUM]) == (13, 0)
    assert weights(advice)[PANEL] != 0


def test_a_round_that_is_not_back_replaces_nothing_yet(model):
    by_test = {SODIUM: {SODIUM: 145}, PANEL: {SODIUM: 131}}
    ordered = [[SODIUM], [PANEL, "marker"]]
    advice = model.retarget(max_rounds=2).advise({}, ordered=ordered, by_test=by_test)
    assert (advice.awaited, [each.price for each in advice.rounds]) == (("marker",), [6, 16])
    assert advice.probabilities == pytest.approx(model.advise({SODIUM: 145}).probabilities)


@pytest.mark.parametrize(
    ("results", "by_test", "cause"),
    [
        ({}, {"marker": {}}, "'marker'.*not among the paid tests that were ordered"),
        ({}, {PANEL: {"marker": 1}}, "does not measure 'marker'"),
        ({}, {PANEL: 1}, "by_test must be"),
        ({SODIUM: 140}, {PANEL: {}}, "not clear which test gave"),
    ],
)
def test_a_result_that_fits_no_test_is_refused(model, results, by_test, cause):
    with pytest.raises(InputError, match=cause):
        model.advise(results, ordered=[PANEL], by_test=by_test)


class WithoutBelief:
    """As a network is: it gives class probabilities, and predicts no result."""

    def __init__(self, policy):
        self.read, self.observe, self.losses = policy.read, policy.observe, policy.losses
        self.class_probs = policy.class_probs


@pytest.mark.parametrize("kind", [lambda policy: policy, WithoutBelief])
def test_a_rare_result_is_likely_for_a_case_that_points_to_it(kind):
    """`confirm` is positive in 1% of all cases, and in half of those that `screen` picks."""
    rows = np.arange(6000)
    X = pd.DataFrame({"screen": rows < 120, "confirm": rows < 60})
    model = Cascade(error_cost=500, belief="forest", planner="greedy", random_state=0)
    fitted = fitted_policy(model.fit(X, rows < 60))
    task, policy = fitted.goal.task, fitted.policy()
    for screen, expected in (np.nan, 0.01), (1, 0.5):
        course = Course(policy, np.array([screen, np.nan]))
        course.take_in([0])
        _, positive = outcomes_of_column(task, kind(policy), course.state, course.probs, 1)
        assert positive.chance == pytest.approx(expected, rel=0.3)


def test_without_a_belief_a_tail_has_about_its_share_of_the_cases(model):
    task = fitted_policy(model).goal.task
    column = task.schema.columns[index := task.schema.names.index("noise")]
    values = np.linspace(column.low, column.high, 200)
    chances = chances_of_results(task, None, (), index, values, np.ones((200, 3)))
    assert [chances[values < end].sum() for end in (-2, 0)] == pytest.approx([0.023, 0.5], rel=0.5)
