import csv

import pandas as pd
import pytest

from workup.tables.writing import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    words = ["=1+1", "@a", "-2+3", " +cmd", "-1.5", "-", "a\rb", "é", None]
    frame = pd.DataFrame({"=x": pd.Categorical(words), "n": -1.5})
    write_csv([frame, frame[:1]], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as stream:
        first, second = zip(*csv.reader(stream), strict=True)
    assert first == (
        *("'=x", "'=1+1", "'@a", "'-2+3", "' +cmd"),
        *("-1.5", "-", "a\rb", "é", "", "'=1+1"),
    )
    assert second == ("n", *["-1.5"] * 10)


def test_a_failure_half_way_keeps_the_old_file(saved):
    def frames():
        yield pd.DataFrame({"a": [1]})
        raise KeyError

    path = saved("old")
    with pytest.raises(KeyError):
        write_csv(frames(), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
