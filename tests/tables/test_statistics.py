"""What SPSS, Stata and SAS files declare."""

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError, load, pivot, read_table
from workup.cascade.base import fitted_policy
from workup.data.frames import as_table

pyreadstat = pytest.importorskip("pyreadstat")
pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


@pytest.fixture
def sav(tmp_path):
    def save(columns, name="table.sav", **declared):
        pyreadstat.write_sav(pd.DataFrame(columns), str(tmp_path / name), **declared)
        return tmp_path / name

    return save


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["NA", "?", "x"], ["2", "3", "1.0"]])
def test_each_label_is_a_level(sav, labels):
    path = sav({"g": [1.0, 2, 3] * 5}, variable_value_labels={"g": dict(enumerate(labels, 1))})
    assert read_table(path)["g"].tolist() == labels * 5
    assert read_table(path, target="g")["g"].tolist() == labels * 5
    model = Cascade(belief="gaussian").fit(read_table(path), [0, 1, 1] * 5)
    assert model.predict(read_table(path)).tolist() == [0, 1, 1] * 5


def test_a_model_knows_the_codes_and_the_ranges_for_missing(sav, tmp_path):
    sex = np.tile([1.0, 2.0], 30)
    declared = {
        "variable_value_labels": {"sex": {1: "male", 2: "female", 7: "Jane Doe"}},
        "missing_ranges": {"k": [{"lo": -np.inf, "hi": -1}]},
    }
    X = read_table(sav({"sex": sex, "k": np.arange(60.0) % 7}, **declared))
    Cascade(belief="gaussian").fit(X, sex).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.advise({"sex": 2}).diagnosis == model.advise({"sex": "female"}).diagnosis == 2
    new = read_table(sav({"sex": [2.0, 1, 3], "k": 1.0}, "new.sav", **declared))
    assert model.predict(new)[:2].tolist() == [2, 1]
    sex, k = fitted_policy(model).goal.task.schema.columns
    assert (np.isnan(k.read(-7)), k.read(-0.5)) == (True, -0.5)
    assert "Jane Doe" not in repr(sex.reading)


def test_a_dictionary_renames_a_labelled_code(sav):
    path = sav({"sex": [1.0, 2]}, variable_value_labels={"sex": {1: "m", 2: "f"}})
    frame = read_table(path, dictionary=[{"column": "sex", "recode": "1=man|f=woman"}])
    assert frame["sex"].tolist() == ["man", "woman"]
    assert as_table(frame).reading("sex").word("2") == "woman"


def test_pivot_takes_labels_and_codes_and_long_durations(sav):
    hours = np.array([1, 2, 25, 49, -30]) * 3600.0
    path = sav(
        {"id": 1.0, "test": [1.0, 1, 1, 2, 3], "v": [999, 4.1, 6.5, 900, 5], "t": hours},
        variable_value_labels={"test": {1: "K", 2: "troponin"}},
        missing_ranges={"v": [999]},
        variable_format={"t": "TIME8"},
    )
    stays = sav({"id": [1.0], "age": [-9.0]}, "stays.sav", missing_ranges={"age": [-9]})
    cases = pivot(path, id="id", test="test", value="v", time="t", before="6:00", join=stays)
    found = cases.fillna({"age": 0}).to_dict("records")
    assert found == [{"id": "1", "age": 0, "K": 4.1, "3": 5}]


def test_dates_of_any_year_are_read(sav):
    path = sav({"d": [13_930_963_200.0, 86_400 * 10**7, np.nan]}, variable_format={"d": "DATE11"})
    first, far, _ = read_table(path)["d"]
    assert (first, far[:6]) == ("2024-03-28", "28961-")


def test_a_stata_float_is_the_number_that_was_typed(tmp_path):
    frame = pd.DataFrame({"k": np.float32([1.1, 99.9]), "d": pd.to_datetime(["2024-03-29"] * 2)})
    frame.to_stata(tmp_path / "t.dta", write_index=False, convert_dates={"d": "td"})
    read = read_table(tmp_path / "t.dta", missing="k=99.9")
    assert (read["k"].fillna(0).tolist(), read["d"][0]) == ([1.1, 0], "2024-03-29")


def test_an_encoding_can_be_named(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"unit": ["~g/L"]}), str(path := tmp_path / "t.xpt"))
    path.write_bytes(path.read_bytes().replace(b"~", "µ".encode("cp1252")))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding="cp1252")["unit"][0] == "µg/L"
