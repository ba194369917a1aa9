"""From a row per result to a row per case."""

import numpy as np
import pandas as pd
import pytest

from workup import InputError, Notice, pivot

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
    with pytest.warns(Notice, match=f"{(results['who'] < 2).sum()} results that belong to no case"):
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
        (long(["1:00"]), {"before": "diagnosed"}, "no column of the joined table"),
        (
            long([1, 2], u=["mg/dL", "mmol/L"]),
            {"unit": "u"},
            "'Na' is in the units 'mg/dL', 'mmol/L'",
        ),
        (long([1]), {"join": pd.DataFrame({"who": ["007"] * 2})}, "several rows for '007'"),
        (long([1]), {"join": pd.DataFrame({"who": ["7"]})}, "No result is left"),
        (long([1]), {"join": pd.DataFrame({"who": ["007"], "Na": 1})}, "named like a column"),
    ],
)
def test_what_is_ambiguous_gets_a_message(results, options, message):
    with pytest.raises(InputError, match=message):
        pivot(results, **COLUMNS, **options)


def test_a_result_without_a_value_or_time_is_passed_over():
    results = long([1, None, 3, 4], value=[None, "a", "b", "c"])
    assert pivot(results, **COLUMNS).to_dict("list") == {"who": ["007"], "Na": ["b"]}
