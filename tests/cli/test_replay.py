import pandas as pd
import pytest

from workup import load
from workup.workflows import replay


def test_the_trail_is_the_librarys_in_any_chunks(workup, clinic, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "CHUNK_ROWS", 64)
    model, cases, path = clinic / "model.workup", clinic / "cases.csv", tmp_path / "trail.csv"
    code, out, _ = workup("replay", model, cases, "-o", path, "--keep", "id")
    table = pd.read_csv(cases, dtype={"id": str})
    expected = load(model).replay(table)
    trail = pd.read_csv(path, dtype={"id": str}, keep_default_na=False)
    assert code == 0
    assert f"Cases: 150. Mean spend: {expected['cost'].mean():.2f}." in out
    assert list(trail["id"]) == list(table["id"])
    assert list(trail["tests"]) == ["|".join(tests) for tests in expected["tests"]]
    assert list(trail["diagnosis"]) == list(expected["diagnosis"].replace("=ill", "'=ill"))
    assert list(trail["p_well"]) == pytest.approx(list(expected["p_well"]))


def test_a_missing_column_names_the_file_and_keeps_the_old_trail(workup, clinic, tmp_path):
    cases, path = tmp_path / "few.csv", tmp_path / "trail.csv"
    pd.read_csv(clinic / "cases.csv").drop(columns="scan").to_csv(cases, index=False)
    path.write_text("old")
    code, _, err = workup("replay", clinic / "model.workup", cases, "-o", path)
    assert (code, path.read_text()) == (2, "old")
    assert "few.csv" in err
    assert "'scan'" in err
