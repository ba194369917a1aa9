import numpy as np
import pandas as pd
import pytest
from samples import clinic, clinic_menu

from workup import Cascade, Notice
from workup.problem.settings import Settings
from workup.problem.task import Task
from workup.unrecorded.completion import for_training

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def completed(X, y, **settings):
    task, cases = Task.with_cases(Settings(**settings), X, y, None)
    return task, cases, for_training(task, cases, 0)


def test_draws_restore_the_distribution_that_the_doctors_choice_distorted():
    rng = np.random.default_rng(0)
    y, first = rng.random(6000) < 0.3, rng.normal(size=6000)
    second = 0.8 * first + 0.6 * rng.normal(size=6000) + 2 * y
    done = rng.random(6000) < np.where(y | (first > 0.5), 0.9, 0.15)
    assert second[done & ~y].mean() > 0.5
    X = pd.DataFrame({"first": first, "second": np.where(done, second, np.nan)})
    drawn = completed(X, y)[2].values[:, 1]
    assert (drawn[done] == second[done]).all()
    assert [drawn[~y].mean(), drawn[y].mean()] == pytest.approx([0, 2], abs=0.08)
    assert drawn[~y].std() == pytest.approx(1, abs=0.06)
    assert np.corrcoef(first[~y], drawn[~y])[0, 1] == pytest.approx(0.8, abs=0.04)


def test_draws_keep_the_spread_where_no_other_column_helps():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    X = pd.DataFrame({"noise": rng.normal(size=3000), "test": rng.normal(2 * y)})
    drawn = completed(X.assign(test=X["test"][::5]), y)[2].values[:, 1] - 2 * y
    assert [drawn[y].std(), drawn[~y].std()] == pytest.approx([1, 1], abs=0.1)
    assert abs(np.corrcoef(drawn, X["noise"])[0, 1]) < 0.1


def test_words_are_drawn_by_class_and_reach_a_refit():
    X, y = clinic(3000, gaps=0)
    hidden = X.assign(urine=X["urine"].mask(np.arange(3000) % 3 > 0))
    task, _, cases = completed(hidden, y)
    place = task.schema.names.index("urine")
    words = np.array(task.schema.columns[place].categories)[cases.values[:, place].astype(int)]
    shares = (pd.crosstab(y, each, normalize="index").to_numpy() for each in (words, X["urine"]))
    np.testing.assert_allclose(*shares, atol=0.08)
    refit = task.relearned(cases.take(np.arange(500)))[0]
    np.testing.assert_array_equal(refit.values_of(cases), cases.values)


def test_intake_stays_missing_and_a_blank_stays_a_result():
    X, y = clinic(gaps=0.3)
    blanks = [{"column": "marker", "blank": "result"}]
    task, before, after = completed(X, y, menu=clinic_menu(), dictionary=blanks)
    gaps = dict(zip(task.schema.names, np.isnan(after.values).sum(axis=0), strict=True))
    assert gaps == dict.fromkeys(X, 0) | {"age<50": X["age<50"].isna().sum()}
    marker = task.schema.names.index("marker")
    np.testing.assert_array_equal(after.values[:, marker], before.values[:, marker])


def test_a_complete_table_is_left_alone():
    _, before, after = completed(*clinic(gaps=0))
    assert after is before


def test_a_test_that_only_the_ill_had_is_left_out():
    rng = np.random.default_rng(0)
    y = rng.random(500) < 0.3
    X = pd.DataFrame({"screen": rng.normal(y), "biopsy": rng.normal(3 * y)})
    seen = X.assign(biopsy=X["biopsy"].where(y | (np.arange(500) < 6)))
    with pytest.warns(Notice, match="too few results is left out: 'biopsy'"):
        model = Cascade(error_cost=500, random_state=0).fit(seen, y)
    assert set(model.replay(X)["tests"]) == {("screen",)}
