"""Values worked out by hand or by enumeration."""

from fractions import Fraction as F

import pytest

from workup import Study

A = ((4, 2, 1), (1, 2, 3))


def study(state, shares=(0.5, 0.5), **settings):
    return Study(dict(enumerate(state)), shares, guard=False, **settings)


def near(*values):
    return pytest.approx([float(value) for value in values], rel=1e-11, abs=0)


def error_and_mse(study, rule=None):
    error, rmse = study.estimate_error(rule)
    return [error, rmse**2]


def gains(study, label, last=3):
    return [study.gain(label, m) for m in range(1, last + 1)]


def test_the_first_example():
    study = Study(
        prior={"healthy": [4, 2, 1], "ill": [1, 2, 3]},
        prevalence={"healthy": 0.5, "ill": 0.5},
        guard=False,
    )
    assert [study.error, study.gain("ill", m=2)] == near(F(25, 84), F(5, 588))
    assert study.recommend(rule="one-step").label == "healthy"
    assert study.recommend(budget=3).label == "ill"
    study.add("ill", 2)
    assert [study.error] == near(F(2, 7))


def test_classifier_and_histogram_rule():
    one = study([[1, 1, 1]] * 2)
    for label, bin in [(0, 0), (0, 0), (0, 0), (0, 1), (1, 1), (1, 2), (1, 2)]:
        one.add(label, bin)
    assert one.decisions == [0, 1, 1]
    assert error_and_mse(one) == near(F(25, 84), F(89, 7056))
    assert error_and_mse(one, "histogram") == near(F(9, 28), F(5, 392))
    assert one.estimate_error([0, 0, 1]) == one.estimate_error("histogram")


def test_uncertain_prevalence():
    two = study(A, (0.6, 0.4), prevalence_worth=5)
    assert two.decisions == [0, 0, 1]
    assert error_and_mse(two) == near(F(2, 7), F(9, 490))
    assert gains(two, 0) == near(0, 0, F(19, 3150))
    assert gains(two, 1) == near(0, F(1, 245), F(11, 2205))


def test_rules_disagree():
    three = study(A)
    assert gains(three, 0) == near(F(1, 168), F(1, 168), F(5, 504))
    assert gains(three, 1) == near(0, F(5, 588), F(5, 441))
    rules = ("one-step", "knowledge-gradient", "horizon")
    assert [three.recommend(rule, budget=3).label for rule in rules] == [0, 0, 1]
    priced = study(A, costs=[2, 1]).recommend("knowledge-gradient", budget=3)
    assert (priced.label, priced.ahead[1]) == (1, 2)
    assert [priced.gains[1] / 2] == near(F(5, 1176))


def test_nothing_known():
    four = study([[1, 1]] * 2)
    assert four.decisions == [0, 0]
    assert error_and_mse(four) == near(F(1, 2), 0)
    for label in (0, 1):
        assert gains(four, label) == near(F(1, 12), F(1, 12), F(1, 10))
    assert four.least_error == pytest.approx(1 / 3, abs=1.5e-3)  # 4 standard errors of the draws


def test_two_classes_gain_only_together(oracle):
    state = ((1, 1), (1, 3))
    five = study(state)
    assert [five.error] == near(F(3, 8))
    assert gains(five, 0) == near(0, 0, F(1, 80))
    assert gains(five, 1) == near(0, 0, F(1, 280))
    plan = five.plan(2)
    assert plan.counts == {0: 1, 1: 1}
    assert [plan.error] == near(F(11, 30))
    assert oracle([F(1, 2)] * 2).best(state, 2) == F(11, 30)
    # One of each gains 1/120 for a price of 2.
    assert not five.recommend(budget=2, error_worth=241).stop
    assert five.recommend(budget=2, error_worth=239).stop


def test_one_step_is_short_sighted(oracle):
    state, shares = ((2, 4), (1, 4)), (1 / 3, 2 / 3)
    six, exact = study(state, shares), oracle([F(1, 3), F(2, 3)])
    assert [six.error, six.gain(0), six.gain(1)] == near(F(1, 3), F(1, 315), 0)
    assert [six.gain(0, 3), six.gain(1, 3)] == near(F(13, 1890), F(1, 63))
    assert [exact.first(state, y, 3) for y in (0, 1)] == [F(101, 315), F(20, 63)]

    def ends(rule):
        return exact.following(
            lambda state, left: study(state, shares).recommend(rule, budget=left).label, state, 3
        )

    assert (ends("one-step"), ends("horizon")) == (F(101, 315), F(20, 63))
    floors = [(0, 1), (1 / 3, 2 / 3), (2 / 3, 1 / 3), (1, 0)]
    splits = [study(state, shares, floor=floor).plan(3).error for floor in floors]
    assert splits == near(F(20, 63), F(61, 189), F(61, 189), F(617, 1890))


def test_three_classes_with_losses():
    state, shares = ((3, 1, 1), (1, 2, 1), (1, 1, 2)), (1 / 2, 1 / 3, 1 / 6)
    loss = [[0, 1, 1], [2, 0, 1], [4, 2, 0]]
    seven = study(state, shares, loss=loss)
    assert seven.decisions == [0, 1, 2]
    assert error_and_mse(seven) == near(F(7, 10), F(73, 1800))
    loose = study(state, shares, loss=loss, prevalence_worth=6)
    assert error_and_mse(loose) == near(F(7, 10), F(83, 1050))
    assert [seven.gain(y) for y in range(3)] == near(0, F(1, 80), F(1, 80))
    assert [seven.gain(y, 2) for y in range(3)] == near(F(1, 140), F(1, 75), F(1, 75))
    assert seven.recommend("one-step").tied == (1, 2)
