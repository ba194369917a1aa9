from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from workup import Menu
from workup._utils.parallel import one_thread
from workup.evaluation.fixed_panel.search import PanelSearch
from workup.evaluation.metrics import Sample
from workup.problem.task import Task

NAMES = ["noise", "weak", "strong", "other"]


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


def cases(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n)
    return rng.normal(size=(n, 4)) + truth[:, None] * [0, 1, 3, 0], truth


def search(rows, values=None, truth=None, is_category=(False,) * 4):
    if values is None:
        values, truth = cases(400)
    sample = Sample(truth, np.ones(len(truth)), np.arange(len(truth)))
    kinds = {name: "category" for name, coded in zip(NAMES, is_category, strict=True) if coded}
    task = Task.learn(pd.DataFrame(values, columns=NAMES).astype(kinds), truth, None)
    return PanelSearch(replace(task, menu=Menu(rows)), values, sample, seed=0)


def test_a_panel_is_the_best_that_the_budget_buys():
    found = search({"noise": 1, "weak": 1, "strong": 10, "other": 1})
    assert found.best_within(0).tests == ()
    assert found.best_within(1).tests == ("weak",)
    assert found.best_within(10).tests == ("strong",)  # though "weak" gives more for its price


def test_required_tests_and_prerequisites_are_paid_for():
    found = search(
        [
            {"test": "noise", "cost": 2, "required": True},
            {"test": "other", "cost": 3},
            {"test": "strong", "cost": 5, "after": "other"},
        ]
    )
    assert found.best_within(0).price == 2
    assert "strong" not in found.best_within(9.99).tests
    panel = found.best_within(10)
    assert (panel.tests, panel.price) == (("noise", "other", "strong"), 10)


def test_a_shared_fee_is_paid_once_and_in_the_cheapest_order():
    found = search(
        [
            {"test": "strong", "cost": 10, "group": "blood", "discounted_cost": 4},
            {"test": "weak", "cost": 6, "group": "blood", "discounted_cost": 3},
        ]
    )
    panel = found.best_within(10)
    assert (panel.tests, panel.price) == (("weak", "strong"), 10)


@pytest.mark.parametrize("price", [0, 4])
def test_intake_and_panels_reveal_all_their_columns(price):
    found = search([{"test": "both", "cost": price, "reveals": "noise|strong"}])
    values, truth = cases(2000, seed=1)
    probs = found.class_probs(found.best_within(price), values)
    assert (probs.argmax(axis=1) == truth).mean() == pytest.approx(0.933, abs=0.025)  # Φ(1.5)


def test_a_panel_does_not_read_columns_it_did_not_buy():
    found = search(dict.fromkeys(NAMES, 1))
    panel = found.best_within(1)
    values, _ = cases(50, seed=1)
    hidden = np.where([False, False, True, False], values, np.nan)
    np.testing.assert_array_equal(
        found.class_probs(panel, values), found.class_probs(panel, hidden)
    )


@pytest.mark.parametrize("is_category", [False, True])
def test_a_relation_that_no_line_fits_is_found_despite_gaps(is_category):
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(600, 4)).astype(float)
    truth = (values[:, 3] == 1).astype(int)
    values[rng.random(values.shape) < 0.05] = np.nan
    found = search(dict.fromkeys(NAMES, 1), values, truth, [is_category] * 4)
    panel = found.best_within(1)
    assert panel.tests == ("other",)
    new = np.tile([[0.0], [1.0], [2.0]], 4)
    assert found.class_probs(panel, new).argmax(axis=1).tolist() == [0, 1, 0]


def test_two_cheaper_tests_beat_one_that_takes_the_whole_budget():
    values, truth = cases(600)
    values[:, [1, 3]] = np.random.default_rng(1).normal(size=(600, 2)) + 2.7 * truth[:, None]
    found = search({"noise": 0.01, "weak": 5, "strong": 10.1, "other": 5}, values, truth)
    assert {"weak", "other"} <= set(found.best_within(10.1).tests)
