import json

import pytest

from workup.tables.prices import read_price_list


@pytest.fixture
def cases(tmp_path):
    text = "Export\n=1+1;[red]x;ill\n1,5;:smile:;no\n?;\x1b[2J;yes\n2,5;:smile:;no\n"
    (tmp_path / "cases.csv").write_text(text, encoding="utf-16")
    return tmp_path / "cases.csv"


def test_json_says_what_was_read_and_guessed(workup, cases):
    code, out, err = workup("check", cases, "--target", "ill", "--json")
    assert code == 0
    assert "starts in row 2" in err
    unstated = {"label": None, "unit": None, "missing_codes": [], "blank": "unknown"}
    unstated |= dict.fromkeys(["ordered", "ignored", "identifier"], False)
    words = ["\x1b[2J", ":smile:"]
    assert json.loads(out) == {
        "rows": 3,
        "patient_column": None,
        "warnings": [],
        "classes": {"no": 2, "yes": 1},
        "columns": {
            "=1+1": {"kind": "number", "missing": 1, "levels": None, "rare_levels": []} | unstated,
            "[red]x": {"kind": "category", "missing": 0, "levels": words, "rare_levels": words}
            | unstated,
        },
        "file": {
            "format": "text",
            "encoding": "utf-16",
            "separator": ";",
            "sheet": None,
            "header_row": 2,
            "decimal": ",",
        },
    }


def test_users_text_stays_text_in_the_terminal(workup, cases):
    text = cases.read_text(encoding="utf-16")
    cases.write_text(
        text + text.split("\n", 2)[2] * 4, encoding="utf-16"
    )  # rare words are not shown
    _, out, _ = workup("check", cases, "--target", "ill")
    for text in ("[red]x", ":smile:", "semicolons", "decimal comma", "no (10)", "1.5 to 2.5"):
        assert text in out
    assert "\x1b" not in out


def test_reading_options_arrive(workup, cases):
    options = ("--categorical", "=1+1", "--missing", ":smile:", "--encoding", "utf-16")
    summary = json.loads(workup("check", cases, "--json", *options)[1])
    assert summary["columns"]["=1+1"]["kind"] == "category"
    assert summary["columns"]["[red]x"]["missing"] == 2


def test_the_template_reads_back_and_is_never_overwritten(workup, cases, tmp_path):
    menu = tmp_path / "menu.csv"
    command = ("check", cases, "--target", "ill", "--menu-template", menu)
    assert workup(*command)[0] == 0
    assert read_price_list(menu)["test"].tolist() == ["=1+1", "[red]x"]
    menu.write_text("typed in")
    code, _, err = workup(*command)
    assert (code, menu.read_text()) == (2, "typed in")
    assert "exists already" in err
