"""A column's reading is settled at the fit, and every route then gives a cell the same meaning."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workup import Cascade, InputError, Notice, load, read_table, validate
from workup.cascade.base import fitted_policy
from workup.data.reading import ColumnReading
from workup.tables.options import TableOptions
from workup.web.bedside import Bedside
from workup.web.messages import Case
from workup.workflows.cases import read_cases
from workup.workflows.export import export_flowchart
from workup.workflows.options import CasesFile, Compute
from workup.workflows.replay import replay_file

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
TITRES = ["<1:40", "1:40", "1:80", "1:160", "1:320", "1:640", "1:1280"]

# How to write a result from 0 to 99, and the dictionary's entry for it.
STYLES = {
    "unit": (lambda n: f"{n}.5 mg/L", {}),
    "unit with digits": (lambda n: f"{n} x10E9/L" if n % 3 else f"{n}", {"unit": "x10E9/L"}),
    "flags": (lambda n: f"{n}.1" + " H" * (n > 60) + " L" * (n < 20), {}),
    "unit and flags": (lambda n: f"{n} fL" + " H" * (n > 60) + " L" * (n < 20), {}),
    "litres": (lambda n: f"{n} L", {}),
    "zeros": (lambda n: "Not detected" if n < 30 else f"{n}", {}),
    "censored": (lambda n: "<10" if n < 10 else "≥90" if n > 90 else f"{n}", {}),
    "decimal comma": (lambda n: f"{n},125" if n % 2 else f"{n},5", {}),
    "thousands comma": (lambda n: f"{n + 1},200" if n % 2 else f"{n}200.5", {}),
    "thousands point": (lambda n: f"{n + 1}.200" if n % 2 else f"{n}200,5", {}),
    "codes": (
        lambda n: "-9" if n % 5 == 0 else "n/k" if n % 7 == 0 else f"{n}",
        {"missing": "-9|n/k"},
    ),
    "spellings": (lambda n: ["no", "No", "no.", "yes", "YES", "yes"][n // 17], {}),
    "truths": (lambda n: ["0", "FALSE", "1", "true"][n // 25], {}),
    "levels like gaps": (lambda n: ["NA", "None", "", "EU"][n // 25], {"levels": "NA|None|EU"}),
    "ordered": (lambda n: TITRES[n // 17], {"kind": "ordered", "levels": "|".join(TITRES)}),
    "blank word": (lambda n: ["", "?", "a", "b"][n // 25], {"blank": "result"}),
    "blank number": (lambda n: "" if n > 70 else "NA" if n > 60 else f"{n}", {"blank": "result"}),
}


def saved(folder, cells, y, **entry):
    pd.DataFrame({"x": cells, "dx": y}).to_csv(folder / "cases.csv", index=False)
    pd.DataFrame([{"column": "x", **entry}]).to_csv(folder / "dictionary.csv", index=False)
    return folder / "cases.csv", folder / "dictionary.csv"


def fitted(cases, dictionary=None, **settings):
    X = read_table(cases, target="dx", dictionary=dictionary)
    y = X.pop("dx")
    model = Cascade({"x": 0}, belief="subgroups", random_state=0, **settings).fit(X, y)
    model.save(cases.with_suffix(".workup"))
    return load(cases.with_suffix(".workup")), X, y


def draw(seed, n=120):
    rng = np.random.default_rng(seed)
    numbers = rng.integers(100, size=n)
    return numbers.tolist(), (rng.random(n) < numbers / 100).astype(int)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=1, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 10**6))
def test_a_value_from_training_gives_one_result_by_every_route(style, tmp_path, seed):
    (write, entry), (numbers, y) = STYLES[style], draw(seed)
    cells = [write(n) for n in numbers]
    cases, dictionary = saved(tmp_path, cells, y, **entry)
    model, X, _ = fitted(cases, dictionary)
    expected = model.predict_proba(X)[:, 1]
    assert len(np.unique(expected)) > 1

    replay_file(cases.with_suffix(".workup"), cases, TableOptions(), tmp_path / "t.csv", Compute())
    as_text = pd.DataFrame({"x": cells})
    typed = [cell or ("(blank)" if "blank" in entry else None) for cell in cells[:25]]
    page = Bedside(fitted_policy(model), "")
    routes = {
        "file": pd.read_csv(tmp_path / "t.csv")["p_1"],
        "text": model.predict_proba(as_text)[:, 1],
        "row": [model.advise(X.iloc[row]).probabilities[1] for row in range(25)],
        "typed": [model.advise({"x": cell}).probabilities[1] for cell in typed],
        "page": [page.answer(Case(results={"x": cell})).probabilities["1"] for cell in typed],
    }
    for route, found in routes.items():
        np.testing.assert_allclose(found, expected[: len(found)], atol=1e-6, err_msg=route)
    if style not in ("spellings", "truths"):  # a frame's own words are taken as they are spelled
        direct = Cascade({"x": 0}, belief="subgroups", random_state=0, dictionary=dictionary)
        np.testing.assert_allclose(direct.fit(as_text, y).predict_proba(as_text)[:, 1], expected)


@pytest.mark.parametrize(
    ("reading", "text", "number"),
    [
        ({}, "5.7 H", 5.7),
        ({"flags": True}, "3.3L", 3.3),
        ({}, "2 L", None),
        ({}, "<0.5 (L)", pytest.approx(0.5, rel=1e-5)),
        ({}, "25 mg/L", None),
        ({}, "1,234", None),
        ({"comma": "thousands"}, "1,234", 1234),
        ({"unit": "µmol/L"}, "80 umol/l H", 80),
        ({"unit": "%"}, "47%", 47),
        ({"unit": "fL", "flags": True}, "75 L", 75),
        ({"zeros": ()}, "none", None),
        ({"zeros": ("neg",)}, "Negative", 0),
        ({"missing": ("99",), "unit": "kg"}, "99.0 kg", pytest.approx(math.nan, nan_ok=True)),
    ],
)
def test_one_cell(reading, text, number):
    assert ColumnReading("number", **reading).number(text) == number


@pytest.mark.parametrize(("unit", "text"), [("mg/L", "2 mg/dL"), ("mL", "2 L"), ("kg", "150 lb H")])
def test_another_unit_is_refused(unit, text):
    with pytest.raises(InputError, match=f"is in .* but the column's unit is {unit}"):
        ColumnReading("number", unit=unit).number(text)


def test_another_unit_is_refused_in_files_frames_and_dictionaries(tmp_path):
    numbers, y = draw(0)
    model, *_ = fitted(saved(tmp_path, [f"{n} mg/dL" for n in numbers], y)[0])
    other, dictionary = saved(tmp_path, [f"{n} mmol/L" for n in numbers], y, unit="mmol/L")
    attempts = [
        lambda: model.predict(read_table(other)),
        lambda: validate(model, pd.read_csv(other), y),
        lambda: replay_file(
            other.with_suffix(".workup"), other, TableOptions(), tmp_path / "t", Compute()
        ),
        lambda: (
            saved(tmp_path, numbers, y, unit="mmol/L")
            and model.predict(read_table(other, dictionary=dictionary))
        ),
    ]
    for attempt in attempts:
        with pytest.raises(InputError, match=r"in mmol/L, but the column's unit is mg/dL"):
            attempt()


def test_a_listed_level_that_training_never_saw_takes_its_neighbours_place(tmp_path):
    numbers, y = draw(1)
    cells = [TITRES[[1, 2, 5][n // 34]] for n in numbers]
    model, *_ = fitted(*saved(tmp_path, cells, y, kind="ordered", levels="|".join(TITRES)))
    chance = [model.advise({"x": titre}).probabilities[1] for titre in TITRES]
    assert chance == [chance[seen] for seen in (1, 1, 2, 2, 5, 5, 5)]
    assert chance[1] < chance[2] < chance[5]
    with pytest.warns(Notice, match="'1:1280'.*--dictionary.*'ordered'"):
        fitted(saved(tmp_path, cells, y)[0])[0].advise({"x": "1:1280"})


@pytest.mark.parametrize("write", [str, lambda n: "ab"[n % 2]])
def test_a_blank_is_evidence_only_if_the_dictionary_says_so(tmp_path, write):
    y = np.arange(200) % 2
    cells = ["" if ill else write(n // 2) for n, ill in enumerate(y)]
    cases, dictionary = saved(tmp_path, cells, y, blank="result")
    assert fitted(cases)[0].predict_proba(pd.DataFrame({"x": [None]}))[0, 1] == pytest.approx(
        0.5, abs=0.05
    )
    model, *_ = fitted(cases, dictionary)
    assert model.predict_proba(pd.DataFrame({"x": [np.nan]}))[0, 1] > 0.9
    assert model.advise({"x": "(blank)"}).probabilities[1] > 0.9
    for failed in (None, "", "?"):
        assert model.advise({"x": failed}).probabilities[1] == pytest.approx(0.5, abs=0.05)
    if write is str:
        assert model.advise({"x": -1e6}).probabilities[1] < 0.1
    export_flowchart(
        cases.with_suffix(".workup"),
        CasesFile(cases, "dx"),
        tmp_path / "f.html",
        None,
        2,
        Compute(1),
    )
    first = pd.read_csv(tmp_path / "f-rules.csv").iloc[0]
    assert (first["operator"], first["value"]) in [("in", "(blank)"), ("in", "a|b")]


def test_readings_ride_in_a_frame_as_text_that_parquet_can_hold(tmp_path):
    frame = read_table(saved(tmp_path, ["5 kg", "7 kg"], [0, 1])[0], missing="x=99")
    assert json.loads(frame.iloc[:1].attrs["workup"])["x"] == {"unit": "kg", "missing": ["99"]}
    frame.to_parquet(tmp_path / "cases.parquet")


def test_where_training_recorded_no_unit_a_file_and_a_frame_agree(tmp_path):
    numbers, y = draw(0)
    model, X, _ = fitted(saved(tmp_path, numbers, y)[0])
    other, _ = saved(tmp_path, [f"{n} mg/L" for n in numbers], y)
    for read in (read_table, pd.read_csv):
        with pytest.warns(Notice, match="without their unit"):
            np.testing.assert_array_equal(model.predict_proba(read(other)), model.predict_proba(X))


def test_a_dictionary_that_comes_too_late_gets_a_notice(tmp_path):
    numbers, y = draw(0)
    cases, dictionary = saved(tmp_path, [["NA", "EU"][n % 2] for n in numbers], y, levels="NA|EU")
    with pytest.warns(Notice, match="'x' was read without the dictionary"):
        Cascade(belief="gaussian", dictionary=dictionary).fit(read_table(cases)[["x"]], y)
    model, *_ = fitted(*saved(tmp_path, numbers, y))
    stated = TableOptions(dictionary=pd.DataFrame({"column": ["x"], "blank": "result"}))
    with pytest.warns(Notice, match="reads column 'x' as it did in training"):
        read_cases(CasesFile(cases, "dx", reading=stated), fitted_policy(model))


def test_subgroups_of_numbers_with_blanks(tmp_path):
    numbers, y = draw(0)
    model, X, _ = fitted(
        *saved(tmp_path, [n if n > 20 else "" for n in numbers], y, blank="result")
    )
    assert len(validate(model, X, y, by="x", fixed_panel=False)["subgroups"]) == 4
