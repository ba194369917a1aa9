import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from workup import InputError, Notice, read_table
from workup.tables import files

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

ROWS = [
    ["age", "Na+ [mmol/L]", "site", "ill"],
    [63, 140.5, "Zürich", 0],
    [41, None, "Genève", 1],
    [57, -3.25, "Zürich", 1],
    [70, 1234.5, None, 0],
    [35, 1.125, "Genève", 0],
]
CLEAN = "".join(",".join("" if c is None else str(c) for c in row) + "\n" for row in ROWS)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"age": float, "site": "category"})
VARIANTS = {
    "clean": CLEAN,
    "semicolons": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Ward 3, export\n\nDate:,2024\n" + CLEAN,
    "group headings": "Patient,Lab,,\n" + CLEAN,
    "units row": f"{HEADER}\nyears,mmol/L,,\n{BODY}",
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n") + ",,,,,\n",
    "total": CLEAN + "Total,1375.875,,2\n",
    "footnote": CLEAN + "Source: the lab system,,,\n",
    "two files joined": CLEAN.replace("57,", f"{HEADER}\n57,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "blanks": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("1.125,Genève", "1.125,GENÈVE."),
    "decomposed": CLEAN.replace("ü", "u\u0308", 1),
    "gap words": CLEAN.replace("41,,", "41,?,").replace(",,", ",NA,"),
    "float labels": CLEAN.replace(",1\n", ",1.0\n"),
    "units in cells": CLEAN.replace("5,Z", "5 mM,Z").replace("125,", "125 mM,"),
}


def one_column(saved, cells, separator=",", **options):
    text = f"x{separator}y\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells)
    return read_table(saved(text), **options)["x"]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("target", ["ill", None])
def test_a_file_as_people_save_it_equals_its_clean_twin(saved, variant, target):
    expected = EXPECTED if target else EXPECTED.astype({"ill": float})
    assert_frame_equal(read_table(saved(VARIANTS[variant]), target=target), expected)


def test_workbook_and_parquet_equal_the_csv_whatever_their_suffix(workbook, tmp_path):
    book = workbook(Notes=[["Read me"]] * 30, Data=[["Title"], [], *([None, *r] for r in ROWS)])
    assert_frame_equal(read_table(book.rename(tmp_path / "a.xls"), target="ill"), EXPECTED)
    EXPECTED.set_axis([5, 3, 9, 1, 2]).to_parquet(tmp_path / "a.dat")
    assert_frame_equal(read_table(tmp_path / "a.dat", target="ill"), EXPECTED)


def test_two_sheets_with_the_target_need_a_choice(workbook):
    book = workbook(North=ROWS, South=ROWS[:4])
    with pytest.raises(InputError, match=r"'North', 'South'.*--sheet"):
        read_table(book, target="ill")
    assert len(read_table(book, sheet="south")) == len(read_table(book, sheet=2)) == 3
    with pytest.raises(InputError, match="Did you mean 'South'"):
        read_table(book, sheet="Suoth")


def test_a_point_in_a_workbooks_text_cell_is_queried(workbook):
    with pytest.warns(Notice, match=r"row 2: '12\.043' is stored as text"):
        read_table(workbook(Data=[["x", "y"], ["12.043", 1], ["9.120", 2]]))


def test_a_stray_word_is_a_gap_named_with_its_row(saved):
    with pytest.warns(Notice, match="column 'x'.*'clotted' in row 4"):
        column = one_column(saved, [1, 2, "clotted", 4, 5])
    assert column.fillna(-1).tolist() == [1, 2, -1, 4, 5]


def test_censored_values_stay_results(saved):
    column = one_column(saved, ["<0.1", "0.1", "90", ">90"])
    assert (np.diff(column) > 0).all()
    assert column.tolist() == pytest.approx([0.1, 0.1, 90, 90], rel=1e-5)


def test_none_and_neg_are_results_unless_declared_missing(saved):
    assert one_column(saved, ["None", "mild", "neg"]).tolist() == ["None", "mild", "neg"]
    assert one_column(saved, ["neg", 30, 100, 30, 30]).tolist()[:2] == ["neg", "30"]
    with pytest.warns(Notice, match="read as 0: 'neg' in row 2"):
        assert one_column(saved, ["neg", *range(1, 20)])[0] == 0
    column = one_column(saved, ["None", "-999.0", 5], missing=["none", -999])
    assert column.fillna(0).tolist() == [0, 0, 5]


@pytest.mark.parametrize(
    "cells",
    [["1a", "2b", "3"], ["0", "1+", "2+"], ["+", "-", "+"], [f"{n}/01/2020" for n in range(1, 20)]],
)
def test_grades_and_dates_stay_words(saved, cells):
    assert one_column(saved, cells).tolist() == cells


def test_declared_codes_keep_their_text(saved):
    assert one_column(saved, ["007", "7", "7.0"], categorical="X").tolist() == ["007", "7", "7"]


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["1,234", "0,5"], ";", 1.234),
        (["1.234", "0,5"], ";", 1234),
        (["1.234", "0.5"], ";", 1.234),
        (["1,234", "0.5"], ",", 1234),
        (["1.234", "5"], ",", 1.234),
    ],
)
def test_the_other_values_settle_a_separator(saved, cells, separator, first):
    assert one_column(saved, cells, separator)[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,ill\n5,0\n"1,234",1\n', r"row 3, column 'x': '1,234' could be 1234 or 1\.234"),
        ("x;ill\n5;0\n1.234;1\n", "row 3, column 'x'.*could be"),
        ("x,ill\n5,0\n1,5,1\n", "row 3 has 3 cells"),
        ('x,ill\n5,0\n"6,1\n7,0\n', "row 3: a quote"),
        ("x,ill\n5,0\n\n6,?\n", "row 4 has no label in column 'ill'"),
        ("x,ill\n" + "".join(f"1,no{n}\n" for n in range(9)), "every row is its own class"),
        ("x,illl\n5,0\n", "no column 'ill'.*Did you mean 'illl'"),
        ("x,x ,ill\n5,6,0\n", "two columns named 'x'"),
        (CLEAN.encode("utf-16-be"), "UTF-16.*--encoding"),
        ('"x,ill"\n"5,0"\n"6,1"\n', "each whole line is in quotes"),
        ("% class, class\n" * 150 + "@RELATION ward\n@attribute x numeric\n@data\n5,0\n", "ARFF"),
        ("id,redcap_repeat_instrument,x,ill\n1,,,0\n1,labs,5,\n", "REDCap.*row 3"),
        ("x,ill\n" + "".join(f"{n} {'mg' if n % 2 else 'g'},0\n" for n in range(30)), "mixes"),
        (BODY, "no header.*--no-header"),
        ("x,ill\n", "no rows"),
        ("\n \n", "is empty"),
        ("<html><table>", "HTML"),
        (gzip.compress(b"x,ill\n"), "compressed"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (b"x,ill\n\x81\x8d,1\n", "--encoding"),
        (",".join(f"c{n}" for n in range(20_001)), "more than 20,000 columns"),
    ],
    ids=range(22),
)
def test_bad_files_get_one_message(saved, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read_table(saved(content), target="ill")


def test_the_row_names_of_pandas_are_left_out(saved):
    assert read_table(saved(",a,b\n0,1,x\n1,2,y\n")).to_dict("list") == {
        "a": [1, 2],
        "b": ["x", "y"],
    }


def test_float32_in_parquet_reads_as_it_was_typed(saved):
    path = saved(pd.DataFrame({"x": np.float32([1.1, 0.3])}).to_parquet())
    assert read_table(path)["x"].tolist() == [1.1, 0.3]


def test_a_short_row_is_named(saved):
    with pytest.warns(Notice, match="too few cells in row 3"):
        read_table(saved("a,b,c\n1,2,3\n4,5\n7,8,9\n"))


def test_a_category_called_total_is_no_total_row(saved):
    frame = read_table(saved("surgery,age\ntotal,50\npartial,61\ntotal,47\n"))
    assert frame["age"].tolist() == [50, 61, 47]


def test_no_header_and_a_named_encoding(saved):
    path = saved("35,7\tжив\n36,1\tищи\n".encode("cp1251"))
    frame = read_table(path, header=False, encoding="cp1251", target="2")
    assert frame.to_dict("list") == {"1": [35.7, 36.1], "2": ["жив", "ищи"]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_lone_accent_far_down_the_file(saved, encoding):
    text = "x,y\n" + f"{'a' * 100},b\n" * 1000 + "µ,b\n"
    assert read_table(saved(text.encode(encoding)))["x"].iloc[-1] == "µ"


def test_size_limits(saved, workbook, monkeypatch):
    with pytest.raises(InputError, match="reaches to ZZ100001"):
        read_table(workbook(Data=[["x"], *[[]] * 99_999, {"ZZ": 1}]))
    monkeypatch.setattr(files, "MAX_CELLS", 10)
    with pytest.raises(InputError, match="more than 10 cells"):
        read_table(saved(CLEAN))


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes", "n_categories"),
    [
        ("kidney_disease.csv", "classification", (400, 26), {"ckd": 250, "notckd": 150}, 10),
        ("kidney_disease_semicolon.csv", "classification", (400, 26), {"ckd": 250, "not": 150}, 10),
        ("breast_cancer_data.csv", "diagnosis", (569, 32), {"B": 357, "M": 212}, 0),
        ("PCOS_data_without_infertility.xlsx", "PCOS (Y/N)", (541, 44), {0: 364, 1: 177}, 0),
        ("diagnosis.data", "7", (120, 8), {"no": 61, "yes": 59}, 6),
    ],
)
def test_real_files(raw_folder, name, target, shape, classes, n_categories):
    frame = read_table(raw_folder / name, target=target, header=not name.endswith(".data"))
    assert frame.shape == shape
    assert frame[target].value_counts().to_dict() == classes
    assert frame.select_dtypes("category").shape[1] == n_categories


def test_real_files_that_need_a_message(raw_folder):
    for name in ("diagnosis.data", "allhyper.data"):
        with pytest.raises(InputError, match="--no-header"):
            read_table(raw_folder / name, target="7")
    with pytest.raises(InputError, match="every row is its own class"):
        read_table(raw_folder / "allhyper.data", target="30", header=False)


def test_flags_dots_and_signs_lose_no_result(saved):
    assert one_column(saved, ["5.7 H", "3.3 L", "4.1", "6.2 H"]).tolist() == [5.7, 3.3, 4.1, 6.2]
    assert one_column(saved, [".", "1.5", ".", "."]).isna().tolist() == [True, False, True, True]
    assert one_column(saved, ["≥90", 31]).tolist() == [90, 31]


def test_codes_that_look_like_numbers(saved):
    ticks = ["1", "1,2", "2,3", "3", "1,3"]
    assert one_column(saved, ticks).tolist() == ticks
    assert one_column(saved, ["0,5", "0,8", "1,2", "2"], ";").tolist() == [0.5, 0.8, 1.2, 2]
    codes = ["042", "42", "250.00", "250"] * 2
    for more in ([], range(100, 200)):
        with pytest.warns(Notice, match="'042' starts with a zero.*--categorical"):
            one_column(saved, [*codes, *more])
    assert one_column(saved, codes, categorical="x").tolist() == codes


def test_true_and_one_are_one_class(saved):
    with pytest.warns(Notice, match="read 'TRUE', 'FALSE' as '1', '0'"):
        frame = read_table(saved("x,y\n1,TRUE\n2,1\n3,FALSE\n4,0\n"), target="y")
    assert frame["y"].tolist() == [1, 1, 0, 0]


def test_names_that_differ_by_case_are_two_columns(saved):
    frame = read_table(saved("b,B,y\n1,2,3\n4,5,6\n"), categorical="B")
    assert frame.to_dict("list") == {"b": [1, 4], "B": ["2", "5"], "y": [3, 6]}


def test_summaries_after_an_empty_row_are_passed_over_if_they_have_no_label(saved):
    with pytest.warns(Notice, match="the rows from 8 on were skipped"):
        frame = read_table(saved(CLEAN + ",,,\nlowest,-3.25,,\n70,1234.5,,\n"), target="ill")
    assert_frame_equal(frame, EXPECTED)
    with pytest.raises(InputError, match="row 7 has no label"):
        read_table(saved(CLEAN + "70,1234.5,Genève,\n"), target="ill")


def test_hidden_rows_are_read_with_a_notice(workbook):
    book = openpyxl.load_workbook(path := workbook(Notes=[["a"], ["b"]], Data=ROWS))
    for sheet, row in [("Notes", 1), ("Data", 3), ("Data", 4), ("Data", 50)]:
        book[sheet].row_dimensions[row].hidden = True
    book.save(path)
    with pytest.warns(Notice, match="'Data' has 2 hidden rows"):
        assert len(read_table(path, target="ill")) == 5


def test_a_lone_l_is_a_flag_a_litre_or_a_side(saved):
    with pytest.warns(Notice, match="without their flags"):
        assert one_column(saved, ["3.3 L", 4.1, 4.5]).tolist() == [3.3, 4.1, 4.5]
    with pytest.warns(Notice, match="read as missing results: '1.5 L'"):
        assert one_column(saved, ["1.5 L", *range(1000, 1020)]).isna().sum() == 1
    assert one_column(saved, sides := ["1L", "2L", "1R", "2R"]).tolist() == sides


def test_a_code_for_missing_keeps_its_leading_zero(saved):
    assert one_column(saved, ["042", "42"], categorical="x", missing="042").isna().sum() == 1
