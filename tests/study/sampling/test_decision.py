"""Every combination of a goal, a budget and the worth of a lower error."""

from functools import cache

import numpy as np
import pytest

from workup import InputError, MarkerStudy, Study

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
COSTS, AMPLE, SMALL, EMPTY = [1, 3], 900, 4, 0.5
WORTHLESS, PRECIOUS = 1, 1e7


@cache
def study_of(kind, differ=True):
    if kind == "markers":
        y = np.arange(30) % 2
        X = np.random.default_rng(0).normal(size=(30, 2)) + differ * np.outer(y, [1.8, 1.2])
        study = MarkerStudy([0.5, 0.5], costs=COSTS)
        study.add_table(X, y)
        return study
    study = Study({0: [1, 1, 1], 1: [1, 1, 1]}, [0.5, 0.5], costs=COSTS, guard=False)
    for label, counts in enumerate([[12, 2, 1], [1, 2, 12]] if differ else [[5, 5, 5]] * 2):
        for bin in np.repeat(range(3), counts):
            study.add(label, bin)
    return study


# The action if a lower error has no stated worth, is worthless, or is precious.
CASES = [
    (None, AMPLE, None, ("collect_next", "stop", "collect_next")),
    (None, None, None, ("collect_next", "stop", "collect_next")),
    (None, EMPTY, None, ("stop", "stop", "stop")),
    ("easy", None, "met", ("stop", "stop", "collect_next")),
    ("easy", SMALL, "met", ("stop", "stop", "collect_next")),
    ("easy", EMPTY, "met", ("stop", "stop", "stop")),
    ("hard", None, "within_budget", ("collect_batch",) * 3),
    ("hard", AMPLE, "within_budget", ("collect_batch",) * 3),
    ("hard", SMALL, "over_budget", ("stop", "stop", "collect_next")),
    ("hard", EMPTY, "over_budget", ("stop", "stop", "stop")),
    ("impossible", SMALL, "out_of_reach", ("stop", "stop", "collect_next")),
    ("impossible", EMPTY, "out_of_reach", ("stop", "stop", "stop")),
    ("doubtful", SMALL, "unknown", ("collect_next", "stop", "collect_next")),
    ("doubtful", EMPTY, "unknown", ("stop", "stop", "stop")),
    ("noise", SMALL, "unknown", ("collect_next", "stop", "collect_next")),
    ("noise", EMPTY, "unknown", ("stop", "stop", "stop")),
]
GOALS = {
    "bins": {"easy": 0.6, "hard": 0.75, "doubtful": 0.8, "impossible": 0.99, "noise": 0.6},
    "markers": {"easy": 0.6, "hard": 0.8, "doubtful": 0.85, "impossible": 0.99, "noise": 0.6},
}


@pytest.mark.parametrize("kind", ["bins", pytest.param("markers", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("goal", "budget", "status", "actions"), CASES)
def test_the_decision_weighs_the_goal_the_budget_and_the_price(kind, goal, budget, status, actions):
    study = study_of(kind, goal != "noise")
    for worth, action in zip((None, WORTHLESS, PRECIOUS), actions, strict=True):
        decision = study.decide(GOALS[kind].get(goal), budget=budget, error_worth=worth)
        assert (decision.goal, decision.action) == (status, action)
        assert decision.headline.startswith("Stop" if action == "stop" else "Collect")
        assert decision.advice is None or decision.advice.stop == (action == "stop")
        if action == "collect_batch":
            assert 0 < decision.size.cost <= (budget or np.inf)
            assert decision.size.chance >= 0.8
            assert ("but the goal needs them" in decision.reason) == (worth == WORTHLESS)


def test_a_budget_of_exactly_the_cost_is_enough():
    study, goal = study_of("bins"), GOALS["bins"]["hard"]
    size = study.needed(goal)
    assert study.decide(goal, budget=size.cost).size == size
    assert f"at a cost of {size.cost:.2f}, but" in study.decide(goal, budget=size.cost / 2).reason


def test_a_chance_needs_a_goal():
    with pytest.raises(InputError, match="State a goal"):
        study_of("bins").decide(chance=0.9)
