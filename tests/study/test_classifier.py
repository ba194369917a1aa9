import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from workup import InputError, OptimalBayesianClassifier, Study

X, Y = [[0], [0], [0], [1], [1], [2], [2]], [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_conventions():
    check_estimator(OptimalBayesianClassifier(cuts=[0.0]))


def test_known_values():
    model = OptimalBayesianClassifier(prevalence={0: 0.5, 1: 0.5}).fit(X, Y)
    assert model.predict([[0], [1], [2]]).tolist() == [0, 1, 1]
    assert model.predict_proba([[0]])[0] == pytest.approx([24 / 31, 7 / 31])
    assert (model.error_, model.rmse_**2) == pytest.approx((25 / 84, 89 / 7056))
    assert model.estimate_error("histogram") == pytest.approx((9 / 28, (5 / 392) ** 0.5))
    assert model.estimate_error([0, 0, 0]).error == pytest.approx(0.5)


def test_losses_move_the_decision_and_not_the_probabilities():
    plain, wary = (OptimalBayesianClassifier(loss=loss).fit(X, Y) for loss in (None, {1: 4}))
    assert wary.decisions_.tolist() == [1, 1, 1]
    assert wary.predict_proba(X) == pytest.approx(plain.predict_proba(X))


def test_only_random_specimens_move_the_prevalence():
    model = OptimalBayesianClassifier().fit(X, Y)
    assert model.prevalence_.tolist() == [0.5, 0.5]
    model.partial_fit([[0], [1], [1]], [0, 0, 1], drawn=["random", "random", "chosen"])
    assert model.prevalence_.tolist() == [0.75, 0.25]
    assert model.partial_fit([[0]], [1]).prevalence_.tolist() == [0.75, 0.25]


def test_partial_fit_equals_fit_even_when_levels_come_late():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "site": rng.choice(list("zyx"), 30),
            "age": rng.normal(50, 9, 30),
            "grade": rng.integers(3, size=30),
        }
    )
    y = rng.choice(["a", "b", "c"], 30)
    whole = OptimalBayesianClassifier(cuts={"age": [50]}).fit(frame, y)
    parts = OptimalBayesianClassifier(cuts={"age": [50]})
    for start in range(0, 30, 3):
        parts.partial_fit(frame[start : start + 3], y[start : start + 3], classes=["c", "b", "a"])
    assert (parts.counts_ == whole.counts_).all()
    assert parts.error_ == whole.error_


def test_bins_are_numbered_as_in_a_study():
    columns = {"marker": ["pos", "neg"], "level": {"cuts": [0.7]}}
    prior = {"ill": [1, 2, 3, 4], "well": [5, 1, 1, 1]}
    frame = pd.DataFrame({"level": np.float32([0.7, 0.1, 0.9]), "marker": ["pos", "neg", "neg"]})
    y = ["ill", "well", "ill"]
    model = OptimalBayesianClassifier(prior, columns=columns).fit(frame, y)
    study = Study(prior, columns=columns, guard=False)
    study.add_table(frame.assign(y=y), "y")
    assert model.apply(frame).tolist() == [one.bin for one in study.specimens] == [1, 2, 3]
    assert model.error_ == pytest.approx(study.error)


def test_a_listed_prior_names_the_classes_and_the_bins():
    model = OptimalBayesianClassifier({"a": [4, 2, 1], "b": [1, 2, 2]}).partial_fit([[2]], ["b"])
    assert model.error_ == pytest.approx(25 / 84)
    with pytest.raises(InputError, match="Unknown level of 'x0' '3'"):
        model.partial_fit([[0], [3]], ["a", "a"])
    assert model.counts_.sum() == 1


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({}, [[0.5], [1.5]], "State its cut points"),
        ({}, [["a"], [None]], "missing"),
        ({}, [[0] * 13, [1] * 13], "8,192 bins; the limit is 4,096"),
        ({"prior": 0}, [[0], [1]], "positive"),
        ({"prior": {0: 1, 2: 1}}, [[0], [1]], "Unknown class '1'"),
        ({"prevalence": [0.2, 0.2]}, [[0], [1]], "sum to 1"),
        ({"cuts": {"age": [1]}}, [[0], [1]], "Unknown column 'age'"),
    ],
)
def test_bad_input(settings, X, message):
    with pytest.raises(InputError, match=message):
        OptimalBayesianClassifier(**settings).fit(X, [0, 1])
