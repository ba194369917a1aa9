import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import training

from workup import InputError, Notice
from workup.problem.task import Task

NAN = np.nan


def schema(**columns):
    X = pd.DataFrame(columns)
    return Task.learn(X, np.arange(len(X)) % 2, None).schema


@pytest.mark.parametrize(
    ("cells", "categories", "encoded"),
    [
        ([1, 2, None, 4], None, [1, 2, NAN, 4]),
        (pd.array([1, 2, None, 4], dtype="Int64"), None, [1, 2, NAN, 4]),
        (["1.5", " 2", "?", 4], None, [1.5, 2, NAN, 4]),
        (["pos", "None", None, " pos"], ("None", "pos"), [1, 0, NAN, 1]),
        ([True, False, None, True], ("False", "True"), [1, 0, NAN, 1]),
        (pd.Categorical([3.0, 1.0, None, 3.0]), ("1", "3"), [1, 0, NAN, 1]),
        (["AA", "Aa", "aa", "Aa"], ("AA", "Aa", "aa"), [0, 1, 2, 1]),
        ([None] * 4, None, [NAN] * 4),
    ],
)
def test_kinds_of_column(cells, categories, encoded):
    learned = schema(a=cells)
    assert learned.columns[0].categories == categories
    np.testing.assert_array_equal(learned.encode(pd.DataFrame({"a": cells}))[:, 0], encoded)


def test_a_category_is_found_however_it_is_typed():
    words, codes, truths = schema(
        a=["male", "female"], b=pd.Categorical([1, 2]), c=[False, True]
    ).columns
    assert words.read(" MALE ") == 1
    assert codes.read(2.0) == codes.read("2.0") == 1
    assert truths.read("true") == truths.read(1) == 1


def test_frames_are_matched_by_name_and_arrays_by_position():
    learned = schema(a=[1, 2], b=[3, 4])
    shuffled = pd.DataFrame({"extra": ["x"], "B ": [9], "a": [8]})
    assert learned.encode(shuffled).tolist() == learned.encode([[8, 9]]).tolist() == [[8, 9]]
    with pytest.raises(InputError, match="no column 'B'"):
        schema(b=[1, 2], B=[3, 4]).encode(pd.DataFrame({"b": [1]}))
    with pytest.raises(InputError, match="no column 'b'"):
        learned.encode(pd.DataFrame({"a": [1]}))


def test_a_stray_word_among_numbers_is_named_and_unknown():
    cells = [*map(str, range(19)), "haemolysed"]
    with pytest.warns(Notice, match="haemolysed"):
        assert np.isnan(schema(a=cells).encode(pd.DataFrame({"a": cells}))[19, 0])


def test_identifiers_are_not_stored():
    with pytest.warns(Notice, match="identifier"):
        assert schema(name=[f"patient {n}" for n in range(30)]).columns[0].categories == ()


@pytest.mark.parametrize(
    ("cells", "message"),
    [([1, np.inf], "infinite value in row 1"), (pd.to_datetime(["2020-01-01"] * 2), "dates")],
)
def test_unusable_columns(cells, message):
    with pytest.raises(InputError, match=message):
        schema(a=cells)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=120))
def test_levels_rise_with_the_value_and_hold_the_cases_they_counted(numbers):
    cases = training(np.sort(numbers)[:, None], np.arange(len(numbers)) % 2)
    levels, binning = cases.levels[:, 0], cases.binning
    assert (np.diff(levels) >= 0).all()
    np.testing.assert_array_equal(np.bincount(levels), binning.level_counts[0])
    assert binning.n_bins[0] <= 16
    bins = np.arange(binning.n_bins[0])
    np.testing.assert_array_equal(binning.level_bins[0, binning.bin_levels[0, bins]], bins)


def test_a_sharp_threshold_in_the_tail_becomes_a_bin_edge():
    values = np.random.default_rng(0).normal(size=2000)
    bins = training(values[:, None], values > 2.1).bins[:, 0]
    assert bins[values > 2.1].min() > bins[values <= 2.1].max()


def test_many_categories_are_binned_by_their_class_rates():
    codes = np.random.default_rng(0).integers(40, size=2000)
    bins = training(pd.DataFrame({"a": [f"c{code}" for code in codes]}), codes % 2).bins[:, 0]
    assert not set(bins[codes % 2 == 0]) & set(bins[codes % 2 == 1])
