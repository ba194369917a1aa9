from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from samples import clinic, clinic_menu

from workup import InputError, Menu
from workup.cascade.base import fitted_policy
from workup.neural.architecture import METHODS, Architecture
from workup.neural.estimator import NeuralCascade
from workup.neural.training_data import TrainingData, TrainingRun
from workup.policy.goal import Goal
from workup.problem.settings import Settings
from workup.problem.task import Task

pytestmark = pytest.mark.usefixtures("jax")
MENU = Menu({"x0": 2, "x1": 2, "x2": 12})


def fit(three_tests, unlabelled=None, n_cases=None, **settings):
    _, X, y = three_tests
    settings = {"error_cost": 100, "n_rounds": 400, "random_state": 0} | settings
    return NeuralCascade(MENU, **settings).fit(X[:n_cases], y[:n_cases], unlabelled=unlabelled)


def exact_cost(truth, model):
    return truth.total_cost(fitted_policy(model).policy())


def runs(three_tests, error_costs):
    _, X, y = three_tests
    task = Task.learn(X, y, MENU)
    data = TrainingData.of(
        Architecture("shared", "diagonal", "conditioned"), task, task.cases(X, y), None
    )
    return [
        TrainingRun(data, Goal.of(task, Settings(error_cost=c)), 0.01, 0.99, 0) for c in error_costs
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_the_learned_policy_is_near_the_optimum(three_tests, method):
    truth, model = three_tests[0], fit(three_tests, method=method)
    # The optimum is 12.1, and the best fixed panel costs 18.
    assert exact_cost(truth, model) < 1.05 * truth.optimum(MENU, 100)


@pytest.mark.parametrize("density", ["conditioned", "outside"])
@pytest.mark.slow
def test_few_labels_and_many_unlabelled_cases_give_a_good_policy(three_tests, density):
    truth, X, _ = three_tests
    model = fit(three_tests, X[60:], 60, density=density)
    assert exact_cost(truth, model) < 1.25 * truth.optimum(MENU, 100)


@pytest.mark.slow
def test_dearer_tests_mean_fewer_tests_and_a_batch_changes_nothing(three_tests):
    from workup.neural.training import train

    sweep = runs(three_tests, [2, 15, 100])
    cases = sweep[0].goal.task.cases(*three_tests[1:])
    models = train(sweep, 400)
    spends = [model.score(cases)[0] for model in models]
    assert spends == [0, 2, pytest.approx(2 + 0.34 * 12, abs=0.8)]
    assert train(sweep[2:], 400)[0].score(cases) == pytest.approx(models[2].score(cases), rel=0.02)


def test_each_kind_of_update_moves_theta(jax, three_tests):
    from workup.neural import rounds, training

    (run,) = runs(three_tests, [100])
    (model,) = training.train([run], 50)
    rules, data = training._rules(run.goal, model.features), run.data
    before = rounds.States(data.x[:8], data.truth[:8], np.eye(3)[[0] * 8], np.zeros(8))
    after = before._replace(ordered=before.ordered + np.eye(3)[2])
    batch = rounds.Minibatch(before, np.full(8, 2), after, np.zeros(8))

    def update(kind, weights):
        state = rounds.optimisers(model.architecture, weights)[kind]
        return rounds.update(
            model.architecture, kind, weights, state, model.fixed, rules, batch, 0.1
        )[0]

    for kind, columns in (("classifier", [True, False, True]), ("rejector", [True] * 3)):
        theta = jax.jit(update, static_argnums=0)(kind, model.weights)["theta"]
        for name, old in model.weights["theta"].items():
            # The likelihood reaches only bought features; the first layer integrates over the rest.
            assert (np.abs(theta[name] - old).max(axis=0) > 1e-4).tolist() == columns


@pytest.mark.parametrize("method", ["shared", "network", "janisch"])
def test_divergence_is_an_error_and_leaves_no_model(three_tests, method):
    model = NeuralCascade(MENU, error_cost=100, method=method, learning_rate=1e5, n_rounds=50)
    with pytest.raises(InputError, match="diverged at learning_rate=100000"):
        model.fit(*three_tests[1:])
    assert not hasattr(model, "classes_")


def test_the_learning_curve_and_early_stopping(three_tests):
    learning_curve = fit(three_tests).learning_curve_
    assert learning_curve["round"].iloc[-1] == 400
    assert learning_curve["episodes"].is_monotonic_increasing
    np.testing.assert_allclose(
        learning_curve["epsilon"], np.maximum(0.99 ** (learning_curve["round"] - 1), 0.2)
    )
    assert learning_curve["kept"].tolist() == [False] * 9 + [True]

    learning_curve = fit(three_tests, method="janisch").learning_curve_
    assert (
        learning_curve.loc[learning_curve["kept"], "total_cost"].item()
        == learning_curve["total_cost"].min()
    )


def test_early_stopping_returns_the_best_checkpoint(three_tests):
    from workup.neural.training import checkpoints, finish

    (run,) = runs(three_tests, [100])
    (good,) = list(checkpoints([run], 200))[-1]
    idle = replace(
        good,
        weights=good.weights
        | {"rejector": good.architecture.networks(3, 3, 2, np.random.default_rng(0))["rejector"]},
    )
    held_out = run.goal.task.cases(*three_tests[1:])
    assert finish(replace(run, held_out=held_out), [idle, good, idle]).weights is good.weights


def test_a_seed_fixes_the_model(three_tests):
    first, again, other = (
        fit(three_tests, n_rounds=50, random_state=seed).learning_curve_ for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("error_cost", "diagnoses"), [({0: 30, 1: 120}, [0, 1, 1]), ({0: 120, 1: 30}, [0, 0, 1])]
)
def test_unequal_error_costs_shift_the_diagnosis(three_tests, error_cost, diagnoses):
    """Only x0 fits the cap. Its outer results give odds of 15 to 1, its middle one even odds."""
    model = fit(three_tests, error_cost=error_cost, max_cost=2)
    cases = three_tests[1].drop_duplicates("x0").sort_values("x0")
    assert model.predict(cases).tolist() == diagnoses


def test_the_compiled_prices_are_the_tariffs(jax):
    from workup.neural import rounds, training

    task = Task.learn(*clinic(), clinic_menu())
    goal, architecture = (
        Goal.of(task, Settings(error_cost=7)),
        Architecture("network", "diagonal", "conditioned"),
    )
    features = TrainingData.of(architecture, task, task.cases(*clinic()), None).features
    ordered = np.array(list(product([False, True], repeat=len(task.menu))))
    prices = rounds._prices(
        training._rules(goal, features), rounds.States(None, None, ordered, None)
    )
    assert len(np.unique(prices, axis=0)) > 1
    np.testing.assert_allclose(7 * prices, goal.rules.tariff.prices(ordered), rtol=1e-6)
