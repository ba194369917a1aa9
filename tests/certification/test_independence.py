import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError, Notice, load

FLOOR = {"min_sensitivity": {1: 0.6}}


def draw(n, seed, shift=1.0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return pd.DataFrame(rng.normal(size=(n, 8)) + shift * y[:, None]).add_prefix("m"), y


def quick():
    return Cascade(max_cost=3, belief="gaussian", planner="greedy", random_state=0)


@pytest.fixture(scope="module")
def model():
    return quick().fit(*draw(300, 0))


def test_repeated_rows_are_refused_by_name(model):
    X, y = draw(150, 1)
    rows = np.tile(np.arange(150), 5)
    with pytest.raises(InputError, match=r"600 of the 750 .* repeated rows .* 151 repeats 1"):
        model.certify(X.iloc[rows], y[rows], **FLOOR)
    assert model.certify(X.iloc[rows], y[rows], rows, **FLOOR).certificate_.n_cases == 150


@pytest.mark.parametrize("reloaded", [False, True])
@pytest.mark.parametrize("n_dropped", [0, 1, 10])
def test_the_training_table_is_refused_even_less_some_rows(model, tmp_path, reloaded, n_dropped):
    model.save(tmp_path / "model")
    X, y = draw(300, 0)
    with pytest.raises(InputError, match="fitted on"):
        (load(tmp_path / "model") if reloaded else model).certify(
            X[n_dropped:], y[n_dropped:], **FLOOR
        )


def test_a_few_training_cases_are_left_out_and_many_refused(model):
    def mixed(n_old):
        (X, y), (old_X, old_y) = draw(300, 1), draw(300, 0)
        return pd.concat([X, old_X[:n_old]]), np.r_[y, old_y[:n_old]]

    with pytest.warns(Notice, match="Left out 4 cases"):
        assert model.certify(*mixed(4), **FLOOR).certificate_.n_cases == 300
    with pytest.raises(InputError, match="fitted on"):
        model.certify(*mixed(60), **FLOOR)


def test_groups_cannot_be_forgotten(tmp_path):
    quick().fit(*draw(300, 0), np.arange(300) // 3).save(tmp_path / "model")
    with pytest.raises(InputError, match="several rows for some patients"):
        load(tmp_path / "model").certify(*draw(300, 1), **FLOOR)


@pytest.mark.parametrize("n_columns", [2, 5, 8])
def test_yes_no_rows_may_be_equal_by_chance(n_columns):
    def signs(seed):
        X, y = draw(600, seed, shift=1.5)
        return X.iloc[:, :n_columns] > 0.75, y

    assert quick().fit(*signs(0)).certify(*signs(1), **FLOOR).certificate_.n_cases == 600


@pytest.mark.parametrize("varied", [False, True])
def test_coarse_rows_that_repeat_beyond_chance_are_refused(model, varied):
    X, y = draw(150, 1, shift=0.4)
    rows = np.arange(150).repeat(np.random.default_rng(0).integers(1, 6, 150) if varied else 5)
    with pytest.raises(InputError, match="repeated rows"):
        model.certify(X.round().iloc[rows], y[rows], **FLOOR)


def test_after_a_reload_the_training_table_is_seen_among_new_rows(model, tmp_path):
    model.save(tmp_path / "model")
    (X, y), (old_X, old_y) = draw(200, 1), draw(300, 0)
    with pytest.raises(InputError, match="fitted on"):
        load(tmp_path / "model").certify(pd.concat([X, old_X]), np.r_[y, old_y], **FLOOR)
    with pytest.warns(Notice, match="holds no cases"):
        load(tmp_path / "model").certify(X, y, **FLOOR)


@pytest.mark.parametrize("digits", [0, 1])
def test_a_larger_new_table_of_coarse_results_is_not_taken_for_the_old(digits):
    (X, y), (new_X, new_y) = draw(200, 0), draw(4000, 1)
    model = quick().fit(X.round(digits).clip(-1, 2), y)
    assert model.certify(new_X.round(digits).clip(-1, 2), new_y, **FLOOR).certificate_
