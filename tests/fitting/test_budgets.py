import numpy as np
import pandas as pd
import pytest
from samples import clinic, clinic_menu
from scipy.stats import norm

from workup import Cascade, InputError, Menu
from workup.cascade.base import fitted_policy
from workup.evaluation.strategies import ordering_everything
from workup.policy.trail import outcomes_of
from workup.policy.trajectories import follow


def markers(n_cases, shifts):
    """Independent unit normals, each shifted in class 1. All of them give Φ(|shifts| / 2)."""
    y = np.arange(n_cases) % 2
    return np.random.default_rng(0).normal(size=(n_cases, len(shifts))) + np.outer(y, shifts), y


@pytest.fixture(scope="module")
def plain():
    return Cascade(random_state=0).fit(*clinic(1200))


@pytest.fixture(scope="module")
def fresh():
    return clinic(3000, seed=5)


@pytest.mark.parametrize("budget", [1.2, 2, 3])
def test_a_mean_budget_and_the_frontier_hold_on_new_cases(plain, fresh, budget):
    model = plain.retarget(mean_cost=budget)
    trail, point = model.replay(fresh[0]), model.frontier_.query("chosen").squeeze()
    assert point.mean_cost <= budget
    assert 0.85 * budget < trail["cost"].mean() < 1.1 * budget
    assert (trail["diagnosis"] == fresh[1]).mean() == pytest.approx(point.accuracy, abs=0.03)


@pytest.fixture(scope="module")
def triage():
    """The free column tells which cases need the one test most. Gives a model and new cases."""
    X, y = markers(6000, [1.5, 3])
    model = Cascade({"x0": 0, "x1": 1}, belief="gaussian", random_state=0)
    return model.fit(X[:2000], y[:2000]), X[2000:], y[2000:]


@pytest.mark.parametrize("budget", [0, 0.3, 0.5, 0.7, 0.9])
def test_a_budget_below_one_test_for_all_is_not_overspent(triage, budget):
    model, X, _ = triage
    spend = model.retarget(mean_cost=budget).replay(X)["cost"].mean()
    error = np.sqrt(budget * (1 - budget) * (1 / 2000 + 1 / len(X)))
    assert 0.7 * budget <= spend <= budget + 3 * error


def test_a_small_budget_goes_to_the_doubtful_cases(triage):
    model, X, _ = triage
    tested = model.retarget(mean_cost=0.3).replay(X)["cost"] > 0
    from_the_boundary = np.abs(X[:, 0] - 0.75)
    assert from_the_boundary[tested].max() < np.median(from_the_boundary[~tested])


def test_a_budget_that_no_threshold_can_use_becomes_a_cap():
    """After any first result the second is worth more, so a threshold buys both or neither."""
    rng = np.random.default_rng(0)
    truth, noise = np.arange(900) % 2, rng.normal(size=900)
    X = np.column_stack([truth + noise, noise + rng.normal(0, 0.4, 900)])
    model = Cascade(mean_cost=1, belief="gaussian", planner="greedy", random_state=0)
    trail = model.fit(X[:600], truth[:600]).replay(X[600:])
    assert set(trail["tests"]) == {("x0",)}
    point = model.frontier_.query("chosen").squeeze()
    assert (point.cap, point.mean_cost) == (1, 1)
    assert point.accuracy == pytest.approx(norm.cdf(0.5), abs=0.05)
    moved = model.retarget(mean_cost=2).retarget(mean_cost=1.2)
    assert moved.frontier_.query("chosen").squeeze().equals(point)
    advice = model.advise({"x0": 0.5})
    assert (advice.action, advice.options) == ("diagnose", ())
    assert "mean budget" in advice.reason
    assert (outcomes_of(ordering_everything(fitted_policy(model)), X).cost == 2).all()


@pytest.mark.parametrize(
    ("shifts", "least", "most"), [([2, 0, 0, 0], 1, 1.2), ([1.2, 1.2, 1.2, 0], 1.5, 3)]
)
def test_the_default_is_the_cheapest_point_that_is_about_as_good_as_all_tests(shifts, least, most):
    X, y = markers(7000, shifts)
    trail = Cascade(belief="gaussian", random_state=0).fit(X[:1000], y[:1000]).replay(X[1000:])
    assert (trail["diagnosis"] == y[1000:]).mean() > norm.cdf(np.linalg.norm(shifts) / 2) - 0.03
    assert least <= trail["cost"].mean() <= most


def test_one_replay_gives_every_point_of_the_frontier(plain, fresh):
    free, dear = plain.retarget(mean_cost=99), plain.retarget(mean_cost=2)
    cases = fitted_policy(free).goal.task.cases(fresh[0][:200], fresh[1][:200])
    trajectories = follow(fitted_policy(free).policy(), cases)
    stops = trajectories.stops(fitted_policy(dear).point.threshold)
    np.testing.assert_allclose(
        trajectories.at(trajectories.watched, stops), dear.predict_proba(fresh[0][:200])
    )


def test_shuffled_labels_show_no_skill():
    rng = np.random.default_rng(0)
    frontier = Cascade(random_state=0).fit(rng.normal(size=(400, 10)), np.arange(400) % 2).frontier_
    assert frontier["accuracy"].max() < 0.5 + 3.5 * 0.025


def test_retarget_gives_what_a_new_fit_gives(model, new_cases):
    X, y = clinic()
    settings = {"error_cost": {"well": 1, "renal": 2, "tumour": 9}, "mean_cost": 15, "max_cost": 35}
    settings["spend_budget"] = True
    refitted = Cascade(clinic_menu(), random_state=0, **settings).fit(X, y)
    retargeted = model.retarget(X, y, **settings)
    pd.testing.assert_frame_equal(retargeted.frontier_, refitted.frontier_)
    pd.testing.assert_frame_equal(retargeted.replay(new_cases), refitted.replay(new_cases))
    assert fitted_policy(retargeted).belief is fitted_policy(model).belief
    assert model.mean_cost is None


def test_retarget_keeps_clears_and_drops(model):
    capped = model.retarget(max_cost=10)
    assert (capped.error_cost, capped.max_cost) == (300, 10)
    assert capped.retarget(error_cost=None).get_params()["error_cost"] is None
    assert hasattr(model.retarget(error_cost=50), "frontier_")
    assert not hasattr(capped, "frontier_")
    with pytest.raises(InputError, match="training cases"):
        capped.retarget(mean_cost=5)
    with pytest.raises(InputError, match="new fit"):
        model.retarget(belief="forest")
    with pytest.raises(InputError, match="Did you mean 'max_cost'"):
        model.retarget(maxcost=1)


def test_dearer_errors_buy_more_tests(model, new_cases):
    spend = [
        model.retarget(error_cost=e).replay(new_cases)["cost"].mean() for e in (1, 100, 10_000)
    ]
    assert 0 == spend[0] < spend[1] < spend[2]


def test_the_currency_is_irrelevant():
    X, y = clinic()
    trails = [
        Cascade(Menu(dict.fromkeys(X, rate)), error_cost=20 * rate, random_state=0)
        .fit(X, y)
        .replay(X)
        for rate in (1, 1000)
    ]
    assert trails[0]["tests"].tolist() == trails[1]["tests"].tolist()


def test_the_diagnosis_has_least_loss_and_referral_undercuts_it(model, new_cases):
    errors = {"renal": 100, "tumour": 900, "well": 50}
    model = model.retarget(*clinic(), error_cost=errors, refer_cost=40, max_cost=9)
    trail, probs = model.replay(new_cases), model.predict_proba(new_cases)
    risks = probs @ ((1 - np.eye(3)) * np.array(list(errors.values()))[:, None])
    assert trail["diagnosis"].tolist() == model.classes_[risks.argmin(axis=1)].tolist()
    assert trail["referred"].tolist() == (risks.min(axis=1) > 40).tolist()
    assert 0 < trail["referred"].mean() < 1
    assert (risks.argmin(axis=1) != probs.argmax(axis=1)).any()


def test_another_prevalence_rescales_the_odds(model):
    shares = {"renal": 0.05, "tumour": 0.05, "well": 0.9}
    trained, results = model.advise({}).probabilities, {"marker": 9.0, "urine": "heavy"}
    odds = [p * shares[k] / trained[k] for k, p in model.advise(results).probabilities.items()]
    shifted = model.retarget(*clinic(), prevalence=shares).advise(results).probabilities
    np.testing.assert_allclose(list(shifted.values()), odds / np.sum(odds))


def test_a_mean_budget_is_for_the_stated_prevalence():
    shares = {"renal": 0.1, "tumour": 0.8, "well": 0.1}
    model = Cascade(mean_cost=2, prevalence=shares, random_state=0).fit(*clinic(1500))
    X, y = clinic(3000, seed=5)
    by_class = model.replay(X)["cost"].groupby(y).mean()
    assert (by_class * pd.Series(shares)).sum() == pytest.approx(2, rel=0.12)
