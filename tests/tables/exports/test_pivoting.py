"""From a row per result to a row per case."""

import warnings

import numpy as np
import pandas as pd
import pytest

from workup import InputError, Notice, pivot, read_table
from workup.data.frames import as_table

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
COLUMNS = {"id": "who", "test": "test", "value": "value", "time": "time"}


def long(times, **more):
    values = [f"v{n}" for n in range(len(times))]
    return pd.DataFrame({"who": "007", "test": "Na", "value": values, "time": times} | more)


@pytest.mark.parametrize("take", ["first", "last"])
@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_plain_loop(take, seed):
    rng = np.random.default_rng(seed)
    results = long(rng.integers(8, size=300), who=rng.integers(22, size=300))
    results["test"] = rng.choice(list("abcd"), 300)
    stays = pd.DataFrame({"who": np.arange(2, 25), "at": rng.integers(8, size=23)})
    expected, limits = {}, dict(stays.to_numpy().tolist())
    for row in sorted(results.itertuples(), key=lambda row: row.time):
        if row.time < limits.get(row.who, -1) and (
            take == "last" or (row.who, row.test) not in expected
        ):
            expected[row.who, row.test] = row.value
    with pytest.warns(Notice, match=f"{(results['who'] < 2).sum()} rows with no case"):
        cases = pivot(results, **COLUMNS, before="at", take=take, join=stays)
    assert cases["who"].tolist() == stays["who"].tolist()
    melted = cases.drop(columns="at").melt("who").dropna()
    assert {(who, test): value for who, test, value in melted.to_numpy()} == expected


@pytest.mark.parametrize(
    ("times", "before"),
    [
        (["100:00", "9:30", "36:00"], "100:00"),
        (["1 day, 2:00:00", "03:08:00", "25:59"], "26:00"),
        (["10", "-2", "9,5"], 10),
        (["2024-03-02 08:00", "2024-03-01", "2024-03-02T07:59:59"], "2024-03-02 08:00"),
        (["13/03/2024 08:00", "02/01/2024", "01/03/2024 10:00"], "2024-03-13 08:00"),
        (["3/13/2024 1:00 PM", "2/4/2024 9:00 AM", "3/13/2024 11:00 AM"], "2024-03-13 12:00"),
        (["5 Mar 2024", "1 Feb 2024", "4 Mar 2024"], "2024-03-05 12:00"),
        (
            ["2024-03-01T12:00+01:00", "2024-03-01T09:00Z", "2024-03-01T12:59+02:00"],
            "2024-03-01T11:00Z",
        ),
        (pd.to_datetime(["2024-03-03", "2024-03-01", "2024-03-02"]), pd.Timestamp("2024-03-03")),
        (["2024-03-01 08:00", "13/02/2024 08:00", "2024-02-14"], "2024-02-20"),
        (["01/04/2024 08:00", "2024-02-13 08:00", "Sat 24/02/2024 08:00"], "2024-03-01"),
        (["2024-03-02", "2024-03-01 08:00", "2024-03-02 08:00"], "2024-03-02 09:00"),
        (pd.to_timedelta([30, 2, 25], unit="h"), "30:00"),
        (pd.to_timedelta([-1, -30, -2], unit="h"), "-1:00"),
        (["-1 day, 23:00:00", "-1 days -06:00:00", "\u22122:00"], "-1:00"),
        (["P1DT6H", "-PT2H", "PT25H30M"], "30:00"),
        ([20240329, 202403261200, 20240328235959], 20240329),
        (["20240301103000+0100", "202403010900+0000", "20240301112959+0200"], "202403010930Z"),
        (
            ["2024-03-01 10:00 GMT", "2024-03-01 10:00 GMT+2", "2024-03-01 4:30 AM UTC-5"],
            "2024-03-01 10:00Z",
        ),
        (["2024-03-02T00:30+02:00", "2024-03-01T09:00Z", "2024-03-01T23:30-05:00"], "2024-03-02"),
    ],
)
def test_each_kind_of_time_is_ordered_and_cut_strictly(times, before):
    kept = [
        pivot(long(times), **COLUMNS, before=before, take=t)["Na"][0] for t in ("first", "last")
    ]
    assert kept == ["v1", "v2"]


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (long(["01/02/2024 10:00", "03/02/2024 10:00"]), {}, "day and the month could be swapped"),
        (long(["13/02/2024", "02/13/2024"]), {}, "day first.*month first"),
        (long(["2024-01-02 10:00"]), {"before": "01/02/2024"}, "could be swapped"),
        (long(["2024-01-02 10:00", "10:30"]), {}, "'10:30' is not a time"),
        (long(["08:00 01/02/2024"]), {}, "could be swapped"),
        (long(["24-03-01 08:00"]), {}, "is not a time"),
        (long(["01/02 08:00"]), {}, "is not a time"),
        (long(["2024-01-02", "0001-01-01 00:00"]), {}, "is not a time"),
        (long(["2024-03-01 09:30:00+01"]), {"before": "2024-03-01 09:00"}, "time zone"),
        (long([1, 2], u=["g/L", "G/L"]), {"unit": "u"}, "in the units"),
        (long(["1:00", "soon"]), {}, "'soon' is not a time"),
        (long(["1:00"]), {"before": 12}, "elapsed times.*numbers"),
        (long(["1:00"]), {"before": "diagnosed"}, "not a column of the joined table"),
        (
            long([1, 2], u=["mg/dL", "mmol/L"]),
            {"unit": "u"},
            "'Na' is in the units 'mg/dL', 'mmol/L'",
        ),
        (long([1]), {"join": pd.DataFrame({"who": ["007"] * 2})}, "several rows for '007'"),
        (long([1]), {"join": pd.DataFrame({"who": ["7.0"]})}, "such as '007'.*such as '7.0'"),
        (long(["2024-03-01 10:00", "2024-03-01 11:00Z"]), {}, "with a zone.*without one"),
        (long(["2024-03-01 10:00+01:00", "2024-03-01 11:00"]), {}, "with a zone.*without one"),
        (long(["202403011000", "202403011100+0100"]), {}, "with a zone.*without one"),
        (long(["2024-03-01 10:00 CST"]), {}, "names its time zone"),
        (long([29032024, 1042024]), {}, "does not start with its year"),
        (long(["2.02403E+11"]), {}, "is rounded"),
        (long([20240301, 20240302, 20241302]), {}, "'20241302' is not a time"),
        (long([1]), {"where": {"test": "K"}}, "No row has 'K' in column 'test'"),
        (long([1], value="<4", c=">"), {"comparator": "c"}, "'<4' has the comparator '>'"),
        (long([1, 2], value=["Failed", "POS"]), {}, "in place of other results: 'Failed'"),
        (long([1, 2], value=["2 tubes, 1 broken", "4"]), {}, "in place of other results"),
        (long([]), {}, "No result is left"),
        (long([1], c="H"), {"comparator": "c"}, "'H' is not a comparator"),
        (long([1]), {"repeats": 2, "take": "last"}, "keeps the first"),
        (long([1, 2, 3], test=["K", "K", "K #2"]), {"repeats": 2}, "named like a column"),
        (
            long([1, 2], value=["Probe fehlt", "4.1"]),
            {},
            "in place of other results: 'Probe fehlt'",
        ),
        (
            long([1, 2, 3, 4], test=list("aabb"), u=["s", "sec", "g/dL", "g/L"]),
            {"unit": "u"},
            "'a' is in the units 's', 'sec'\n  'b' is in the units 'g/dL', 'g/L'",
        ),
        (long([1]), {"join": pd.DataFrame({"who": ["007"], "Na": 1})}, "named like a column"),
    ],
)
def test_what_is_ambiguous_gets_a_message(results, options, message):
    with pytest.raises(InputError, match=message):
        pivot(results, **COLUMNS, **options)


def test_a_result_without_a_value_or_time_is_passed_over():
    results = long([1, None, 3, 4], value=[None, "a", "b", "c"])
    assert pivot(results, **COLUMNS).to_dict("list") == {"who": ["007"], "Na": ["b"]}


@pytest.mark.parametrize("seed", range(3))
def test_repeats_agree_with_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    results = long(rng.integers(6, size=200), who=rng.integers(12, size=200))
    results["test"], expected, seen = rng.choice(list("abcde"), 200), {}, {}
    for row in sorted(results.itertuples(), key=lambda row: row.time):
        times = seen.setdefault((row.who, row.test), [])
        if row.time not in times and len(times) < 3:
            times.append(row.time)
            expected[row.who, row.test + f" #{len(times)}" * (len(times) > 1)] = row.value
    melted = pivot(results, **COLUMNS, repeats=3).melt("who").dropna()
    assert {(who, test): value for who, test, value in melted.to_numpy()} == expected


def test_results_of_one_day_are_separate_repeats():
    cases = pivot(long(["2024-03-02", "2024-03-01", "2024-03-01"]), **COLUMNS, repeats=2)
    assert cases.to_dict("records") == [{"who": "007", "Na": "v1", "Na #2": "v2"}]


def test_results_of_one_time_that_disagree_are_pointed_out_unless_one_is_a_correction():
    results = long([1, 1, 1, 2, 2], value=[140, 140, 151, 1, 2])
    with pytest.warns(Notice, match="1 disagreement.*'140' of 'Na' for '007'.*'151'"):
        assert pivot(results, **COLUMNS)["Na"][0] == 140
    with warnings.catch_warnings(record=True, action="always") as said:
        cases = pivot(results.assign(status=list("FFCFF")), **COLUMNS)
    assert (cases["Na"][0], any("disagree" in str(each.message) for each in said)) == (151, False)


@pytest.mark.parametrize(
    "word", ["___", "CANCELLED", "Specimen rejected", "NA", "see note", -9, "-9.0"]
)
@pytest.mark.parametrize("real", [0.61, "positive"])
def test_what_is_no_result_never_displaces_a_result(word, real):
    results = long([1, 2, 3], value=[word, real, word])
    for take in ("first", "last"):
        assert pivot(results, **COLUMNS, take=take, missing="Na=-9")["Na"][0] == real


def test_a_code_for_missing_does_not_take_away_a_case_or_a_test():
    results = long([1, 2], who=999, test=999, value=[999, 4])
    stays = pd.DataFrame({"who": [999], "age": [999], "ward": [3]})
    cases = pivot(results, **COLUMNS, missing=[999], join=stays)
    assert cases.fillna(-1).to_dict("records") == [{"who": 999, "age": -1, "ward": 3, "999": 4}]


def test_a_dictionary_names_tests_and_reads_their_results():
    results = long([1, 2, 3], test=[7, 7, 8], value=["lab error", "ND", "NA"], u=["", "", ""])
    dictionary = [
        {"column": "test", "recode": "7=pcr|8=group"},
        {"column": "pcr", "kind": "number", "recode": "ND=45", "unit": "cycles"},
        {"column": "group", "levels": "NA|EU"},
    ]
    cases = pivot(results, **COLUMNS, dictionary=dictionary, unit="u")
    assert cases.to_dict("records") == [{"who": "007", "pcr": "45", "group": "NA"}]
    assert as_table(cases).reading("pcr").unit == "cycles"


def test_units_that_are_the_same_may_form_a_chain():
    results = long([1, 2, 3], u=["sec", "SECONDS", "s"])
    cases = pivot(results, **COLUMNS, unit="u", same_units={"s": "sec", "sec": ["seconds"]})
    assert as_table(cases).reading("Na").unit == "s"


def test_ids_too_long_for_a_float_stay_apart(saved):
    polars = pytest.importorskip("polars")
    ids = [2**53 + n for n in range(60)]
    results = polars.DataFrame({"who": ids, "test": "K", "value": range(60), "time": 1})
    assert list(map(int, pivot(results, **COLUMNS)["who"])) == ids
    results.write_parquet(parquet := saved("", "long.parquet"))
    for path in (saved(results.write_csv()), parquet):
        assert list(map(int, read_table(path)["who"])) == ids


@pytest.mark.parametrize(("other", "expected"), [("4,1", 1440), ("4.1", 1.44), ("4", None)])
def test_a_point_among_semicolons_keeps_its_meaning(saved, other, expected):
    path = saved(f"who;test;value;time\na;CK;1.440;1\na;K;{other};9\n")
    if expected is None:
        with pytest.raises(InputError, match=r"could be 1\.44 or 1440"):
            pivot(path, **COLUMNS, before=5)
    else:
        assert pivot(path, **COLUMNS, before=5)["CK"][0] == expected


def test_a_correction_is_not_followed_by_what_it_corrected():
    results = long(["2024-03-01"] * 2, value=[7.9, 4.1], x=["final", "corrected"])
    assert pivot(results, **COLUMNS, repeats=2).to_dict("records") == [{"who": "007", "Na": 4.1}]


def test_a_word_that_is_no_number_may_be_the_result_of_a_test_of_words():
    results = long([1, 1, 1], test=list("abc"), value=["Failed", "Icteric", "XXX"])
    assert pivot(results, **COLUMNS).iloc[0, 1:].tolist() == ["Failed", "Icteric", "XXX"]


def test_a_missing_result_does_not_become_a_blank_that_is_a_result():
    results = long([1, 1, 2, 1, 1], who=list("abbcd"), value=["-9", "cancelled", "3", "QNS", ""])
    dictionary = [{"column": "Na", "missing": "-9", "blank": "result"}]
    cases = pivot(results, **COLUMNS, dictionary=dictionary)
    assert cases["Na"].fillna("").tolist() == ["#N/A", "3", "#N/A", ""]


def test_numbered_columns_lists_and_float32_are_taken_as_they_are():
    results = pd.DataFrame({0: "a", 1: "K", 2: np.float32([99.9, 4.1]), 3: "<", 4: [[1], [2]]})
    stays = pd.DataFrame({0: ["a"], "codes": [["E11"]]})
    cases = pivot(results, id=0, test=1, value=2, comparator=3, missing=[99.9], join=stays)
    assert cases["K"].tolist() == ["<4.1"]


def test_only_results_lose_a_point_that_marks_thousands(saved):
    path = saved("who\ttest\tvalue\ttime\tref\n1.234\tCK\t1.440\t1\t1.005\n1.234\tK\t4,1\t1\t\n")
    with pytest.warns(Notice, match="'1.440' was removed.*thousands"):
        assert pivot(path, **COLUMNS).iloc[0].tolist() == ["1.234", 1440, "4,1"]
