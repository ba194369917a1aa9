"""Here, and not with the server's and the flowchart's tests, to share a compilation."""

from samples import clinic

from workup.cascade.base import fitted_policy
from workup.flowchart.distilling import distil
from workup.web.bedside import Bedside
from workup.web.messages import Case


def test_a_neural_cascade_is_served_like_any_other(clinic_model):
    results = {"age<50": "no"}
    answer = Bedside(fitted_policy(clinic_model), "neural").answer(Case(results=results))
    advice = clinic_model.advise(results)
    assert (answer.test, answer.probabilities) == ("marker", advice.probabilities)
    turn = next(outcome for outcome in answer.outcomes if outcome.changes)
    result = turn.high if turn.low is None else turn.low
    assert clinic_model.advise(results | {"marker": result}).diagnosis == turn.diagnosis


def test_its_flowchart_keeps_the_cap_and_is_nearly_as_accurate(clinic_model):
    task, (X, y) = fitted_policy(clinic_model).goal.task, clinic(1000, seed=1)
    chart = distil(fitted_policy(clinic_model), task.cases(*clinic(400)), 15).outcomes(
        task.encode(X)
    )
    assert 9 <= chart.cost.min() <= chart.cost.max() <= 43
    assert (clinic_model.classes_[chart.diagnosis] == y).mean() > clinic_model.score(X, y) - 0.05
