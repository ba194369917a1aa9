from dataclasses import replace

import numpy as np
import pytest
from samples import clinic, clinic_menu

from workup import Cascade
from workup.cascade.base import settings_of
from workup.evaluation.choices import choices_of
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.fitted import chosen_point
from workup.problem.task import Task

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


@pytest.mark.parametrize(
    "goal", [{"error_cost": 300, "refer_cost": 60}, {"max_cost": 12}, {"max_rounds": 2}], ids=str
)
def test_each_choice_is_the_point_that_its_budget_picks(goal):
    X, y = clinic(150)
    model = Cascade(clinic_menu(), belief="gaussian", planner="greedy", random_state=0, **goal)
    settings = settings_of(model)
    fitted, trials = FittedPlanner.fit_with_trials(settings, *Task.with_cases(settings, X, y, None))
    choices = choices_of(fitted, trials, fitted.goal.task.cases(X, y))
    assert len(choices.points) > 3
    assert len(choices.panels) > 2
    assert choices.points[choices.own].budget is None
    for choice in choices.points:
        cases, missed, referred = np.sum([counts[1:] for counts in choice.classes], axis=0)
        assert (cases, referred / cases) == (150, pytest.approx(choice.referred))
        assert missed <= round(cases * (1 - choice.accuracy)) <= missed + referred <= cases
        for route in choice.routes if "max_rounds" not in goal else ():
            assert route.cost == pytest.approx(fitted.goal.task.menu.price(route.tests))
        changes = (
            {} if choice.budget is None else {"mean_cost": choice.budget, "spend_budget": True}
        )
        if (row := chosen_point(fitted.retargeted(changes))) is not None:
            ours = [choice.mean_cost, choice.accuracy, choice.referred]
            assert ours == pytest.approx(row[["mean_cost", "accuracy", "referred"]].tolist())


def test_with_no_test_the_frontier_and_the_panels_agree_though_it_saw_a_sample():
    rng = np.random.default_rng(0)
    y = (rng.random(1500) < 0.2).astype(int)
    X = rng.normal(size=(1500, 2)) + y[:, None]
    model = Cascade(belief="gaussian", max_rounds=1, random_state=0)
    settings = settings_of(model)
    fitted, trials = FittedPlanner.fit_with_trials(settings, *Task.with_cases(settings, X, y, None))
    choices = choices_of(fitted, trials, fitted.goal.task.cases(X, y))
    assert choices.points[0].classes[1].cases < y.sum()
    assert [choices.points[0].accuracy, choices.panels[0]["accuracy"]] == pytest.approx(
        [1 - y.mean()] * 2
    )


@pytest.mark.parametrize("n_cases", [900, 6000], ids=["five folds", "one fold"])
def test_the_panels_are_scored_on_the_very_cases_of_the_frontier(n_cases):
    """One yes-or-no test has one sensible reading, so only the cases could set the two apart."""
    rng = np.random.default_rng(1)
    y = rng.random(n_cases) < 0.5
    X = (y ^ (rng.random(n_cases) < 0.2)).astype(float)[:, None]
    settings = settings_of(Cascade(belief="gaussian", max_rounds=1, random_state=0))
    task, cases = Task.with_cases(settings, X, y, None)
    choices = choices_of(*FittedPlanner.fit_with_trials(settings, task, cases), cases)
    assert (choices.n_scored, choices.n_cases) == (500, n_cases)
    assert choices.points[-1].accuracy == pytest.approx(choices.panels[-1]["accuracy"])
    assert choices.points[-1].accuracy != pytest.approx(np.mean(X[:, 0] == y))


def test_points_that_the_fit_scored_on_different_samples_are_scored_on_one():
    X, y = clinic(600, gaps=0)
    settings = settings_of(Cascade(belief="gaussian", planner="greedy", random_state=0))
    task, cases = Task.with_cases(settings, X[["marker", "scan"]], y, None)
    fitted, trials = FittedPlanner.fit_with_trials(settings, task, cases)
    assert choices_of(fitted, trials, cases).n_scored == 600
    untried = replace(fitted, point=replace(fitted.point, cap=1.5))
    points = choices_of(untried, trials, cases).points
    assert len(points) > 2
    assert {sum(each.cases for each in point.classes) for point in points} == {500}
