"""What a user, or the file itself, states about a table's columns."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone

from workup import Cascade, InputError, Notice, load, read_table
from workup.cascade.base import fitted_policy
from workup.data.frames import as_table
from workup.data.reading import ColumnReading
from workup.tables.cases import inspect_table
from workup.tables.options import TableOptions
from workup.workflows.check import check_table

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
CASES = "bmi,glucose,grade,region,note,dx\n" + "".join(
    f"{99 if n % 6 == 0 else 20 + n % 9},{93 + n % 8} mg/dL,{'-+'[n % 2]},{['NA', 'a|b'][n % 2]},"
    f"{n} {'g' if n % 2 else 'mg'},{n % 2}\n"
    for n in range(24)
)
DICTIONARY = (
    "Column;Label;Kind;Levels;Missing\nBMI;Body mass;;;99\ngrade;;Ordered;- | + | ++;\n"
    "region;;;NA|a\\|b;\nnote;;ignore;;\n"
)


def test_each_field_takes_effect(saved):
    frame = read_table(saved(CASES), target="dx", dictionary=saved(DICTIONARY, "d.csv"))
    assert frame.isna().sum().to_dict() == {
        "bmi": 4,
        "glucose": 0,
        "grade": 0,
        "region": 0,
        "dx": 0,
    }
    assert frame["grade"].dtype == pd.CategoricalDtype(["-", "+", "++"], ordered=True)
    assert frame["region"].tolist()[:2] == ["NA", "a|b"]
    assert as_table(frame).reading("bmi").label == "Body mass"


def test_the_template_reads_back_as_the_same_table(saved, tmp_path):
    cases, template = saved(CASES), tmp_path / "template.csv"
    stated = TableOptions(dictionary=saved(DICTIONARY, "d.csv"))
    summary, frame = check_table(cases, "dx", stated, dictionary_template=template)
    again = check_table(cases, "dx", TableOptions(dictionary=template))
    assert again[0] == summary
    assert_frame_equal(again[1], frame)


def test_a_model_keeps_its_dictionary_without_the_file(saved, tmp_path):
    X = pd.read_csv(saved(CASES), keep_default_na=False)
    y, dictionary = X.pop("dx"), saved(DICTIONARY, "d.csv")
    Cascade(belief="gaussian", dictionary=dictionary).fit(X, y).save(tmp_path / "m")
    dictionary.unlink()
    model = clone(load(tmp_path / "m")).fit(X, y)
    assert [test.name for test in model.menu_.tests] == ["bmi", "glucose", "grade", "region"]
    assert model.advise({"bmi": 99}) == model.advise({"bmi": None})
    with pytest.raises(InputError, match="price list names column 'note'"):
        model.set_params(menu={"note": 1}).fit(X, y)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"name": "bmi"}], "the heading 'column'"),
        ([{"column": "bmi", "kind": "float"}], "'float' as its kind"),
        ([{"column": "bmi", "blank": "yes"}], "'yes' as its blank"),
        ([{"column": "bmi"}] * 2, "more than once"),
        ([{"column": "grade", "levels": "-|++"}], r"holds '\+', which is not among its levels"),
        ([{"column": "glucose", "unit": "mmol/L"}], "row 2.*in mg/dL, but.*mmol/L"),
    ],
)
def test_a_bad_dictionary_gets_one_message(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(CASES), categorical="note", dictionary=pd.DataFrame(rows))


def test_a_misspelled_column_is_named(saved):
    for stated in ({"dictionary": pd.DataFrame({"column": ["bmii"]})}, {"missing": "bmii=99"}):
        with pytest.warns(Notice, match="Did you mean 'bmi'"):
            read_table(saved(CASES), categorical="note", **stated)


def test_a_code_is_split_only_after_a_columns_name(saved):
    frame = read_table(saved("a,a=b,c\n<=LOD,7,7\n1,2,<=LOD\n"), missing=["<=LOD", "a=b=7"])
    assert frame.fillna(0).to_dict("list") == {"a": [0, 1], "a=b": [0, 2], "c": [7, 0]}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_and_declared_codes_of_spss_and_stata(tmp_path, suffix):
    unasked = 9.0 if suffix == "sav" else "a"
    frame = pd.DataFrame(
        {"smoker": [1, 2, unasked, 2], "pain": [0.0, 3, 10, np.nan], "dx": [0.0, 1, 0, 1]}
    )
    declared = {
        "missing_ranges" if suffix == "sav" else "missing_user_values": {"smoker": [unasked]}
    }
    getattr(pyreadstat, f"write_{suffix}")(
        frame,
        str(tmp_path / "cases"),
        column_labels=["Smokes now", None, None],
        variable_value_labels={
            "smoker": {1: "yes", 2: "no"},
            "pain": {0: "none", 10: "worst"},
            "dx": {0: "well", 1: "ill"},
        },
        **declared,
    )
    table = read_table(tmp_path / "cases", target="dx")
    assert table.astype(object).fillna("gap").to_dict("list") == {
        "smoker": ["yes", "no", "gap", "no"],
        "pain": [0, 3, 10, "gap"],
        "dx": ["well", "ill", "well", "ill"],
    }
    assert as_table(table).reading("smoker").label == "Smokes now"


def test_a_range_of_codes_in_spss_and_a_sas_transport_file(tmp_path):
    frame, path = pd.DataFrame({"age": [41.5, 997, 999], "site": ["a", "b", ""]}), tmp_path / "f"
    pyreadstat.write_sav(frame, str(path), missing_ranges={"age": [{"lo": 990, "hi": 999}]})
    assert read_table(path).isna().sum().tolist() == [2, 1]
    pyreadstat.write_xport(frame, str(path))
    assert read_table(path)["age"].tolist() == [41.5, 997, 999]
    path.write_bytes(b"$FL2 cut short")
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_a_labelled_column_is_read_by_its_kind_whatever_its_other_rows(tmp_path):
    def written(codes):
        labels = {"x": {1: "no", 2: "yes", 9: "refused"}}
        frame, path = pd.DataFrame({"x": codes}), tmp_path / "f.sav"
        pyreadstat.write_sav(frame, str(path), variable_value_labels=labels)
        return path

    for missing in ("x=9", "refused"):
        assert read_table(written([1, 2, 9]), missing=missing)["x"].dropna().tolist() == [
            "no",
            "yes",
        ]
    for kind, codes, read in [("category", [1, 3], ["no", "3"]), ("number", [1, 2], [1, 2])]:
        trained = {"x": ColumnReading(kind)}
        assert (
            inspect_table(written(codes), None, TableOptions(), trained).frame["x"].tolist() == read
        )


def column_of(saved, cells, **options):
    return read_table(saved("x,n\n" + "".join(f"{cell},1\n" for cell in cells)), **options)["x"]


@pytest.mark.parametrize(("word", "n_cells"), [("POS", 1), ("5-10", 1), ("positiv", 5)])
def test_a_word_that_may_be_a_result_is_never_made_a_gap_unasked(saved, word, n_cells):
    cells = [*range(20), *[word] * n_cells]
    with pytest.raises(InputError, match=f"'{word}' in {n_cells} of its cells.*--missing"):
        column_of(saved, cells)
    with pytest.raises(InputError, match=f"'{word}' in {n_cells} of its cells"):
        Cascade().fit(pd.DataFrame({"x": cells}), np.arange(len(cells)) % 2)
    assert column_of(saved, cells, missing=word).count() == 20
    dictionary = [{"column": "x", "recode": f"{word}=100"}]
    assert column_of(saved, cells, dictionary=dictionary).iloc[-1] == 100


@pytest.mark.filterwarnings("ignore::workup.Notice")
def test_rare_bands_are_categories_too(saved):
    assert column_of(saved, [*["< 7.3"] * 57, "7.3 - 11.7", "11.7 to 16", ">= 16"]).nunique() == 4


def test_a_word_for_nothing_found_can_be_given_its_value(saved):
    cells = [*range(18, 38), *["not detected"] * 20]
    with pytest.warns(Notice, match="read as 0.*'recode'.*not detected=45"):
        column_of(saved, cells)
    dictionary = [{"column": "x", "recode": "Not Detected=45"}]
    model = Cascade(belief="gaussian", dictionary=dictionary)
    model.fit(pd.DataFrame({"x": cells}), [1] * 20 + [0] * 20)
    assert fitted_policy(model).goal.task.schema.columns[0].read("not detected") == 45


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"recode": "1=0|2=1"}, "'1' on both sides"),
        ({"recode": "a=1|a=2"}, "recodes 'a' twice"),
        ({"recode": "0=45"}, "but not to 0"),
        ({"recode": "male"}, "Write it as in"),
        ({"recode": "999=40", "kind": "number"}, "but not to 999"),
    ],
)
def test_a_recoding_in_doubt_is_refused(saved, row, message):
    with pytest.raises(InputError, match=message):
        column_of(saved, [1, 2], dictionary=[{"column": "x"} | row])


def test_a_dictionary_gives_a_merged_frame_its_units_again(saved):
    rows, y = [{"column": "x", "unit": "g/L"}], np.arange(20) % 2
    frame = read_table(
        saved("x,n\n" + "".join(f"{n / 3},{n}\n" for n in range(20))), dictionary=rows
    )
    merged = frame.merge(pd.DataFrame({"n": range(20), "z": y})).drop(columns="n")
    for dictionary, unit in ((None, None), (rows, "g/L")):
        model = Cascade(belief="gaussian", dictionary=dictionary).fit(merged, y)
        assert fitted_policy(model).goal.task.schema.columns[0].reading.unit == unit
