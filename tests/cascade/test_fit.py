import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import clinic, clinic_menu
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from workup import Cascade, InputError, Menu, Notice, load
from workup.beliefs.registry import FITTERS
from workup.fitting.folds import split


def blobs(n=80, d=3, seed=0):
    truth = np.arange(n) % 2
    return np.random.default_rng(seed).normal(3 * truth[:, None], size=(n, d)), truth


@pytest.mark.filterwarnings("ignore::workup.Notice")
@parametrize_with_checks([Cascade(belief="subgroups")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::workup.Notice")
@parametrize_with_checks([Cascade()])
def test_scikit_learn_checks_on_the_default_settings(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), Cascade(belief="gaussian", random_state=0))
    search = GridSearchCV(pipeline, {"cascade__max_cost": [0, 2]}, cv=2).fit(*blobs())
    assert search.best_params_ == {"cascade__max_cost": 2}
    assert search.cv_results_["mean_test_score"][0] == 0.5


@pytest.mark.parametrize(
    "labels",
    [
        (False, True),
        (-1, 7),
        (0.5, 1.5),
        ("1", "refer"),
        (1, "ill"),
        (("a", 1), ("b", 2)),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    ],
    ids=repr,
)
def test_labels_come_back_as_given(labels, tmp_path):
    X, truth = blobs()
    Cascade(belief="gaussian").fit(X, [labels[k] for k in truth]).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.predict([[0, 0, 0], [3, 3, 3]]).tolist() == list(labels)
    diagnosis = model.advise({"x0": 3, "x1": 3}).diagnosis
    assert (diagnosis, type(diagnosis)) == (labels[1], type(labels[1]))


def test_polars_gives_what_pandas_gives(model):
    X, y = clinic()
    frame = pl.DataFrame(X.astype(object).where(X.notna(), None).to_dict("list"))
    twin = Cascade(clinic_menu(), error_cost=300, random_state=0).fit(frame, pl.Series(list(y)))
    pd.testing.assert_frame_equal(twin.replay(frame), model.replay(X))


def awkward_tables():
    X, y = blobs(60)
    yield "constant", np.column_stack([X, np.ones(60)]), y
    yield "empty", np.column_stack([np.full(60, np.nan), X]), y
    yield "duplicates", np.column_stack([X, X]), y
    yield "wide", *blobs(16, 40)
    yield "class of two", X, np.where(np.arange(60) < 2, 2, y)
    yield "class of one", X, np.where(np.arange(60) < 1, 2, y)
    yield "one class measured", np.column_stack([X, np.where(y, X[:, 0], np.nan)]), y
    yield "label as column", np.column_stack([X, y]), y
    yield "huge", X * 1e300, y


@pytest.mark.filterwarnings("error", "ignore:A column with too few results.*'x3'")
@pytest.mark.parametrize("belief", FITTERS)
@pytest.mark.parametrize(
    ("name", "X", "y"), [*awkward_tables()], ids=lambda v: v if isinstance(v, str) else ""
)
def test_awkward_tables_work(belief, name, X, y):
    model = Cascade(max_cost=6, belief=belief, random_state=0).fit(X, y)
    probs = model.predict_proba(np.vstack([X, np.full((2, X.shape[1]), 1e308) * [[1], [-1]]]))
    np.testing.assert_allclose(probs.sum(axis=1), 1)
    assert model.score(X, y) > 0.85
    useless = {"constant": "x3", "empty": "x0", "one class measured": "x3"}.get(name)
    assert not any(useless in tests for tests in model.replay(X)["tests"])


@pytest.mark.filterwarnings("error")
def test_a_table_with_nothing_to_learn_gives_the_class_shares():
    with pytest.warns(Notice, match="gives nearly everyone the diagnosis '0'"):
        model = Cascade().fit(np.ones((4, 1)), [0, 0, 0, 1])
    np.testing.assert_allclose(model.predict_proba([[1]]), [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"error_cost": -1}, "error_cost is negative"),
        ({"error_cost": {0: 1}}, "no entry for '1'"),
        ({"error_cost": {0: 1, 5: 2}}, "Unknown label in error_cost '5'"),
        ({"mean_cost": "two"}, "mean_cost must be a finite number"),
        ({"refer_cost": 5}, "needs error_cost"),
        ({"prevalence": {0: 0.5, 1: 0.6}}, "sum to 1"),
        ({"belief": "forrest"}, "Did you mean 'forest'"),
        ({"planner": "best"}, "Unknown planner"),
        ({"menu": {"x0": 1, "xx1": 1}}, "Did you mean 'x1'"),
        (
            {
                "menu": [{"test": "t", "cost": 3, "reveals": "x0|x1|x2", "required": 1}],
                "max_cost": 2,
            },
            "required tests",
        ),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        Cascade(**settings).fit(*blobs())


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", None, "a"], "label is missing .* row 2"),
        (["a", "b", " ", "a"], "label is missing .* row 2"),
        ([0, 1, np.nan, 1], "label is missing"),
        (["a"] * 4, "only one class"),
        ([0, 1, 0], "4 cases but y has 3"),
    ],
)
def test_bad_labels_are_explained(y, message):
    with pytest.raises(InputError, match=message):
        Cascade().fit(blobs(4)[0], y)


def test_a_column_without_a_price_is_left_out_for_good():
    X, y = blobs()
    with pytest.warns(Notice, match="'x1', 'x2'"):
        model = Cascade(Menu({"x0": 1}), max_cost=5, belief="gaussian").fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(X * [1, 0, 0]))
    with pytest.raises(InputError, match="'x1' was left out"):
        model.retarget(menu=Menu({"x0": 1, "x1": 1}))


def test_folds_keep_patients_whole_and_classes_even():
    rng = np.random.default_rng(0)
    groups = rng.integers(100, size=400)
    truth = (groups < 10).astype(int)
    folds = split(truth, groups, 5, seed=0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(400))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert len(set(groups[test][truth[test] == 1])) == 2


def test_a_patients_rows_stay_in_one_fold_if_equal_or_grouped():
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(6)
    X, y = rng.normal(size=(60, 8))[groups], groups % 2
    model = Cascade(belief="forest", random_state=0)
    assert model.fit(X, y).frontier_["accuracy"].iloc[-1] < 0.65
    X += 1e-3 * rng.normal(size=X.shape)
    assert model.fit(X, y).frontier_["accuracy"].iloc[-1] > 0.9
    assert model.fit(X, y, groups).frontier_["accuracy"].iloc[-1] < 0.65


class Quick(Cascade):
    def __init__(self, max_cost=None, remark=""):
        super().__init__(max_cost=max_cost, belief="gaussian", random_state=0)
        self.remark = remark


def test_a_subclass_may_fix_some_arguments_and_add_others(tmp_path):
    model = Quick(2, "ours").fit(*clinic(100)).retarget(max_cost=1)
    assert (type(model), model.get_params()) == (Quick, {"max_cost": 1, "remark": "ours"})
    with pytest.warns(Notice, match="open as a Cascade"):
        model.save(tmp_path / "m")
    assert load(tmp_path / "m").advise({}) == model.advise({})
