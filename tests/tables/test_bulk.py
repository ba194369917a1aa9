"""Long files, which are read in blocks, whole or streamed."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from workup import Notice, read_table
from workup.data.reading import ColumnReading
from workup.tables import files
from workup.tables.cases import iter_table
from workup.tables.options import TableOptions


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "_block_rows", lambda *_: 200)


@pytest.fixture(scope="module")
def cases():
    rng, n = np.random.default_rng(0), 900
    return pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(n)],
            "exact": rng.normal(size=n) * 10.0 ** rng.integers(-8, 8, n),
            "gappy": np.where(rng.random(n) < 0.2, np.nan, rng.normal(50, 9, n).round(2)),
            "word": rng.choice(["a b", "None", "1"], n),
        }
    )


def streamed(path, chunk_rows, numbers, categories):
    trained = dict.fromkeys(numbers, ColumnReading("number"))
    trained |= dict.fromkeys(categories, ColumnReading("category"))
    return iter_table(path, chunk_rows, TableOptions(), trained)


def read_with_notices(path):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        return read_table(path), [str(notice.message) for notice in notices]


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "NA", "quoting": 2}])
def test_a_clean_file_goes_the_fast_way_and_loses_no_digit(saved, cases, form, monkeypatch):
    parse, parsed = files.parse_regular, []
    monkeypatch.setattr(files, "parse_regular", lambda *a: parsed.append(parse(*a)) or parsed[-1])
    frame = read_table(saved(cases.to_csv(index=False, **form)))
    assert [columns is not None for columns in parsed] == [True] * 4
    assert_frame_equal(frame, cases.astype({"id": float, "word": "category"}), check_exact=True)


@pytest.mark.parametrize(
    "line",
    [
        *("", ",,,", "# a note", "# a note,,,", "id,exact,gappy,word", "---,---,---,---"),
        *("1,2", "Total,1,2,", "1,<0.1,n/a,NONE", "1,inf,True,1", '1,"0,5",2,"two\nlines"'),
        *('1, 2 ,3,"a" ', "1,2,?,a\0b"),
    ],
)
@pytest.mark.parametrize("place", [200, 500, 901])
def test_the_fast_way_equals_the_slow_way(saved, cases, line, place, monkeypatch):
    lines = cases.to_csv(index=False).splitlines()
    path = saved("\n".join([*lines[:place], line, *lines[place:]]) + "\n")
    fast, fast_notices = read_with_notices(path)
    monkeypatch.setattr(files, "parse_regular", lambda *_: None)
    slow, slow_notices = read_with_notices(path)
    assert_frame_equal(fast, slow, check_exact=True)
    assert fast_notices == slow_notices


@pytest.mark.parametrize("chunk_rows", [7, 200, 333, 5000])
@pytest.mark.parametrize("parquet", [False, True])
def test_streamed_values_do_not_depend_on_the_chunk(saved, cases, chunk_rows, parquet):
    path = saved(cases.to_parquet() if parquet else cases.to_csv(index=False, sep=";", decimal=","))
    chunks = list(streamed(path, chunk_rows, numbers=["EXACT", "gappy"], categories=["word", "z"]))
    assert {len(chunk) for chunk in chunks[:-1]} <= {chunk_rows}
    expected = cases.rename(columns={"exact": "EXACT"}).astype({"id": object, "word": object})
    assert_frame_equal(pd.concat(chunks), expected, check_exact=True)


def test_a_stream_guesses_no_kind_and_names_strays_once(saved):
    path = saved("x,code\n" + "1.5,1\n" * 300 + "lost,2\n" * 300)
    with pytest.warns(Notice, match=r"'lost' in row 302 \(300 cells in all\)") as notices:
        frame = pd.concat(streamed(path, 50, numbers=["x"], categories=["code"]))
    assert len(notices) == 1
    assert frame["x"].isna().tolist() == [False] * 300 + [True] * 300
    assert set(frame["code"]) == {"1", "2"}
