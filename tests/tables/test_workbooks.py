"""The two files hold the same made-up sheets, written with xlwt and odfpy."""

import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from workup import InputError, Menu, Notice, read_table

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

FILES = Path(__file__).parent / "files"
CASES = pd.DataFrame(
    {
        "age": [63.0, 41, 57, 70, 35],
        "Na+ [mmol/L]": [140.5, None, -3.25, 1234.5, 1.125],
        "site": pd.Categorical(["Zürich", "Genève", "Zürich", None, "Genève"]),
        "ill": [0, 1, 1, 0, 0],
    }
)


@pytest.mark.parametrize("name", ["ward.xls", "ward.ods"])
def test_cases_prices_and_merged_cells(name):
    assert_frame_equal(read_table(FILES / name, target="ill", sheet="Cases"), CASES)
    assert Menu.read(FILES / name) == Menu({"age": 0, "Na+ [mmol/L]": 12.5, "site": 3.25})
    assert read_table(FILES / name, sheet="Merged")["site"].tolist() == ["north", "north", "south"]


@pytest.mark.parametrize("name", ["ward.xls", "ward.ods"])
def test_half_a_workbook_is_refused(name, saved):
    content = (FILES / name).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read_table(saved(content[: len(content) // 2], name))


@pytest.mark.parametrize(
    ("repeats", "cause"), [("60", r"50,000,000 cells .* row 1,048,002"), ("many", "damaged")]
)
def test_a_stray_cell_far_down_an_ods_sheet_is_refused_before_it_is_unpacked(
    tmp_path, repeats, cause
):
    row = (
        f'<table:table-row><table:table-cell table:number-columns-repeated="{repeats}"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    end = b"</table:table>"
    with zipfile.ZipFile(FILES / "ward.ods") as old, zipfile.ZipFile(tmp_path / "a", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(end, row.encode() + end, 1))
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "a")


def test_a_formulas_error_is_a_missing_result_even_where_a_blank_is_one(workbook):
    path = workbook(cases=[["k", "n"], ["#N/A", 1], [None, 2], [4.1, 3], ["#NAME?", 4]])
    with pytest.warns(Notice, match="error in 2 of its cells, first #N/A in row 2"):
        frame = read_table(path, dictionary=[{"column": "k", "blank": "result"}])
    assert frame["k"].tolist() == ["#N/A", "(blank)", 4.1, "#N/A"]


@pytest.mark.parametrize(
    ("days", "shown", "expected"),
    [(-1.25, "[h]:mm", "-30:00:00"), (2.5, "[h]:mm", "60:00:00"), (1.25, "h:mm", "30:00:00")],
)
def test_a_duration_may_be_negative_or_pass_a_day(tmp_path, days, shown, expected):
    book = openpyxl.Workbook()
    book.active.append(["t", "n"])
    book.active.append([days, 1])
    book.active["A2"].number_format = shown
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["t"].tolist() == [expected]
