"""A column that was not named is asked about if, and only if, it changes the answer."""

import pandas as pd
import pytest

from workup import InputError, pivot

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
COLUMNS = {"id": "who", "test": "test", "value": "value"}


def export(**more):
    return pd.DataFrame({"who": list("aab"), "test": "K", "value": ["7.9", "4.1", "5"]} | more)


@pytest.mark.parametrize(
    ("cells", "flag", "answer", "expected"),
    [
        (
            ["cancelled", "final", "final"],
            "--where 'x=final'",
            {"where": {"x": "Final"}},
            {"K": ["4.1", "5"]},
        ),
        (["<", "", "4172704"], "--comparator 'x'", {"comparator": "x"}, {"K": ["<7.9", ">5"]}),
        (
            ["mg/dL", "mmol/L", "mmol/L"],
            "--unit 'x'",
            {"where": {"x": "mmol/L"}},
            {"K": ["4.1", "5"]},
        ),
        (
            ["Urine", "Blood", "Blood"],
            "--test 'x'",
            {"test": ["test", "x"]},
            {"K (Urine)": ["7.9", ""], "K (Blood)": ["4.1", "5"]},
        ),
        (["26:00", "2:00", "2:00"], "--time 'x'", {"time": "x"}, {"K": ["4.1", "5"]}),
        (
            ["202403021200", "20240301", "20240301"],
            "--time 'x'",
            {"time": "x"},
            {"K": ["4.1", "5"]},
        ),
    ],
)
def test_a_column_is_known_by_its_cells_and_its_flag_settles_it(cells, flag, answer, expected):
    with pytest.raises(InputError, match=f"Column 'x' .*{flag}.*--ignore 'x'"):
        pivot(export(x=cells), **COLUMNS)
    assert pivot(export(x=cells), **COLUMNS, ignore="X")["K"].tolist() == ["7.9", "5"]
    cases = pivot(export(x=cells), **COLUMNS | answer).drop(columns="who").fillna("")
    assert cases.to_dict("list") == expected


@pytest.mark.parametrize(
    "column",
    [
        {"OBX-11": list("XFF")},
        {"Result Status": ["storniert", "fertig", "fertig"]},
        {"lab_result_status": ["Cancelled", "Completed", "Completed"]},
        {"status": ["Preliminary result", "Preliminary result", "Final result"]},
        {"LBORRESU": ["kg", "lb", "lb"]},
        {"result_modifier": ["LT", "EQ", "EQ"]},
        {"unit_concept_id": [8753, 8840, 8840]},
        {"specimen_type": ["UR", "BLD", "BLD"]},
        {"labresultoffset": [500, -20, 3]},
        {"collected": ["03/02/2024", "02/03/2024", "02/03/2024"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_a_column_is_known_by_its_name(column):
    with pytest.raises(InputError, match=f"Column {next(iter(column))!r} (looks like|seems to)"):
        pivot(export(**column), **COLUMNS)


@pytest.mark.parametrize(
    "column",
    [
        {"status": ["final", "cancelled", "corrected"]},
        {"status": ["inpatient", "inpatient", "outpatient"]},
        {"comparator": ["=", "<", ""]},
        {"unit": ["mmol/L", "mmol/l", ""]},
        {"fluid": "Blood"},
        {"specimen_id": [1, 2, 3]},
        {"side": ["LT", "RT", "LT"]},
        {"time": ["1:00", "2:00", "0:30"]},
        {"dob": ["02/03/1950", "02/03/1950", "01/01/1960"]},
        {"flag": ["H", "", "L"]},
    ],
    ids=str,
)
def test_a_column_that_changes_nothing_is_not_asked_about(column):
    assert pivot(export(**column), **COLUMNS)["K"].tolist() == ["7.9", "5"]


def test_all_questions_come_at_once():
    with pytest.raises(InputError, match=r"'status' seems to.*\n.*'unit' looks like"):
        pivot(export(status=list("XFF"), unit=["g/L", "g/dL", "g/L"]), **COLUMNS)


def test_a_result_from_after_the_diagnosis_is_not_kept_in_silence():
    results = export(at=["2024-03-01 08:00", "2024-03-02 08:00", "2024-03-14 17:00"])
    stays = pd.DataFrame({"who": list("ab"), "born": "1950-01-01", "dx_on": "2024-03-02 08:00"})
    options = COLUMNS | {"time": "at", "join": stays}
    with pytest.raises(InputError, match=r"^Column 'dx_on'.*'5' of 'K' for 'b'.*--before 'dx_on'"):
        pivot(results, **options)
    with pytest.raises(InputError, match="--before 'dx_on' with --time"):
        pivot(results, **COLUMNS, join=stays)
    assert pivot(results, **options, before="dx_on")["K"].fillna("").tolist() == ["7.9", ""]
    assert pivot(results, **options, ignore="dx_on")["K"].tolist() == ["7.9", "5"]
    assert pivot(results.head(2), **options)["K"][0] == "7.9"


def test_a_date_and_a_time_of_day_may_have_a_column_each():
    results = export(day=["2024-03-02", "2024-03-01", "2024-03-13"], at=["06:00", "23:00", "08:00"])
    stays = pd.DataFrame({"who": list("ab"), "on": pd.Timestamp("2024-03-02"), "by": "12:00"})
    with pytest.raises(InputError, match="--time 'day' --time 'at'"):
        pivot(results, **COLUMNS, time="at", join=stays, before="by")
    cases = pivot(results, **COLUMNS, time=["day", "at"], join=stays, before=["on", "by"])
    assert cases["K"].fillna("").tolist() == ["4.1", ""]


@pytest.mark.parametrize("name", ["diagnosis_time", "hours_to_diagnosis"])
def test_a_joined_time_of_another_kind_is_asked_about_and_a_joined_result_is_not(name):
    results = export(at=["1:00", "2:00", "300:00"])
    stays = pd.DataFrame({"who": list("ab"), "ana": "1:40", "prothrombin_time": 9, "no": 20451234})
    assert len(pivot(results, **COLUMNS, time="at", join=stays)) == 2
    with pytest.raises(InputError, match=f"--before '{name}'"):
        pivot(results, **COLUMNS, time="at", join=stays.assign(**{name: 3}))


def test_a_unit_that_differs_from_the_dictionarys_is_asked_about():
    with pytest.raises(InputError, match="'mg/dL', 'mmol/L'"):
        pivot(export(u="mg/dL"), **COLUMNS, dictionary=[{"column": "K", "unit": "mmol/L"}])
