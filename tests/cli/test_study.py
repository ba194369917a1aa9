import html
import json
import re
import shlex
from pathlib import Path

import pytest

from workup import Study, load
from workup.study import Network, pathway_prior

EXAMPLE = "new s.json --prior healthy=4,2,1 --prior ill=1,2,3 --prevalence ill=50% --no-guard"
TABLE = "id;Marker;age;state\n1;pos;61,5;ill\n2;neg;40,0;well\n3;Pos;44,5;ill\n4;neg;70,0;well\n"


@pytest.fixture
def study(workup, tmp_path, monkeypatch):
    """Run a study command in an empty folder; give its output, or its error if told to fail."""
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE)

    def run(line, code=0):
        found, out, err = workup("study", *shlex.split(line))
        assert found == code, err
        return err if code else out

    return run


def priors():
    return [entry["prior"] for entry in json.loads(Path("s.json").read_text())["classes"]]


def test_a_study_from_start_to_stop(study):
    study(EXAMPLE)
    assert study("next s.json --rule one-step").startswith("Collect 'healthy' next.")
    advice = json.loads(study("next s.json --budget 3 --json"))
    assert (advice["label"], advice["gains"]["ill"]) == ("ill", pytest.approx(5 / 441))
    assert "specimen 1: ill, bin 2" in study("add s.json ill 2 --note 'tube 7'")
    study("add s.json healthy 2")
    assert "Undid specimen 2" in study("undo s.json")
    assert json.loads(study("status s.json --json"))["error"] == pytest.approx(2 / 7)
    assert "tube 7" in study("status s.json")
    assert sum(json.loads(study("next s.json --batch 12 --json"))["counts"].values()) == 12
    assert "A balanced batch" in study("next s.json --batch-budget 5")
    assert study("next s.json --error-worth 10").startswith("Stop.")
    assert "one-step" in study("simulate s.json --budget 4 --rule one-step --repetitions 50")
    assert len(json.loads(study("simulate s.json --budget 4 --json"))["errors"]["random"]) == 5


def test_a_tie_is_shown(study):
    study("new s.json --class a --class b --bins 3 --prevalence a=50%")
    assert study("next s.json").startswith("Collect 'a' or 'b' next.\nA tie")


def test_tables_and_guesses(study):
    study(
        "new s.json --specimens t.csv --target state --column marker --cuts age=50 "
        "--guess ill:marker:pos=70% --worth 10 --earlier t.csv --discount 0.25 --loss ill=3"
    )
    assert priors() == [pytest.approx([1.5, 1.5, 3.75, 3.75]), [2.75, 2.75, 2.5, 2.5]]
    assert "marker neg, age 50 or more" in study("add s.json ill age=50 MARKER=neg --random")
    assert "6 to 9" in study("add s.json --specimens t.csv --target state")
    loaded = Study.load("s.json")
    assert loaded.counts == {"ill": [0, 1, 2, 2], "well": [2, 2, 0, 0]}
    assert loaded.prevalence["ill"] == pytest.approx(2 / 3)
    assert loaded._design.loss.tolist() == [[0, 3], [1, 0]]


def test_a_table_of_bins_and_a_short_guess(study):
    Path("b.csv").write_text("bin,y\n1,1\n0,0\n1,1\n")
    study("new s.json --bins 2 --specimens b.csv --target y --guess 1=70% --worth 1=10")
    assert priors() == [[1, 1], pytest.approx([3, 7])]
    assert Study.load("s.json").counts == {"0": [1, 0], "1": [0, 2]}


def test_pathway_priors(study):
    Path("n.bnet").write_text("A, !C\nB, A\nC, B & A\n")
    Path("more.txt").write_text("if A then not C\n")
    study(
        "new s.json --class wild --class mutant --genes A,C --network n.bnet --off mutant=B "
        "--statements wild=more.txt --trust 0.8"
    )
    wild, genes = Network.read("n.bnet"), ["A", "C"]
    said = [*wild.statements(genes), "if A then !C"], wild.mutant("B").statements(genes)
    assert priors() == [pytest.approx(pathway_prior(genes, one, trust=0.8)) for one in said]
    assert "bin 2" in study("add s.json mutant A=1 C=0")


def test_the_report_keeps_names_as_text(study):
    study("new s.json --class '<b>x</b>' --class '$a$' --column 'm=<i>,[red]'")
    study("add s.json '$a$' m=[red]")
    study("status s.json --report r.html --budget 4")
    page = Path("r.html").read_text("utf-8")
    assert page.count("<svg") == 3
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert "<i>" not in page
    assert all(rule in page for rule in ("horizon", "balanced", "random"))


@pytest.mark.parametrize(
    ("flags", "headline"),
    [
        ("--rule one-step", "Collect 'healthy' next."),
        ("--budget 3", "Collect 'ill' next."),
        ("", "Collect"),
        ("--error-worth 10", "Stop."),
    ],
)
def test_the_page_gives_the_commands_advice(study, flags, headline):
    study(EXAMPLE)
    said, reason = study(f"next s.json {flags}").splitlines()[:2]
    study(f"status s.json --report r.html --title Pilot {flags}")
    texts = html.unescape(
        re.sub("<[^>]+>", "", Path("r.html").read_text("utf-8").split("<body>")[1])
    )
    assert said.startswith(headline)
    assert " ".join(texts.split()).startswith(f"Pilot {said} {reason}")


def test_random_specimens_are_advised_where_the_prevalence_matters_most(study):
    alike = "--prior healthy=50,50 --prior ill=50,50 --no-guard"
    study(f"new s.json {alike}")
    assert study("next s.json").startswith("Collect at random")
    assert "uncertain prevalence" in study("next s.json --batch 4")
    study(f"new known.json {alike} --prevalence ill=50%")
    assert not json.loads(study("next known.json --json"))["at_random"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (EXAMPLE, "exists"),
        ("add s.json sick 0", "Unknown class 'sick'"),
        ("add s.json ill 3", "Unknown bin 3"),
        ("add s.json ill", "its bin or results"),
        ("add s.json --specimens t.csv --target state", "Unknown column 'bin'"),
        ("add none.json ill 0", "no study file"),
        ("undo s.json", "no specimen"),
        ("status t.csv", "not a study file"),
        ("status s.json --report s.json", "would be overwritten"),
        ("next s.json --budget -1", "negative"),
        ("next s.json --batch 3 --budget 3", "A batch takes none"),
        ("new n.json --prior a=1,0 --prior b=1,1", "must be positive"),
        ("new n.json --prior a=1,1 --prior b=1,1 --prevalence a=.5 --prevalence b=.6", "sum to 1"),
        ("new n.json --class a --class b --bins 5000", "limit is 4,096"),
        ("new n.json --class a --class b --bins 2 --guess a=70%", "--worth"),
        ("new n.json --class a --class b", "Say what is measured"),
        ("new n.json --bins 2", "Name the classes"),
        ("new n.json --specimens t.csv --target state --column age", "cut points"),
        ("new n.json --class a --class b --genes A --network t.csv", "t.csv, line 1"),
    ],
)
def test_bad_input_loses_nothing(study, line, message):
    study(EXAMPLE)
    before = Path("s.json").read_bytes()
    assert message in study(line, code=2)
    assert Path("s.json").read_bytes() == before
    assert not Path("n.json").exists()


def test_a_study_of_markers_from_its_pilot_to_a_policy(workup, clinic, tmp_path):
    file, cases, page = (tmp_path / name for name in ("s.json", "cases.csv", "page.html"))
    pilot = ("--specimens", clinic / "cases.csv", "--target", "outcome", "--prevalence", "well=80%")
    assert "Give --marker" in workup("study", "new", file, *pilot, "--all-markers", "--bins", 3)[2]
    _, out, err = workup("study", "new", file, *pilot, "--all-markers")
    assert ("3 markers, 150 specimens" in out, "identifier: column 'id'" in err) == (True, True)
    assert "specimen 151: well" in workup("study", "add", file, "well", "scan=0.5")[1]
    assert workup("study", "undo", file)[1] == "Undid specimen 151: well.\n"
    assert "Collect" in workup("study", "next", file, "--budget", 20)[1]
    assert "Median of well" in workup("study", "status", file)[1]
    size = json.loads(
        workup("study", "size", file, "--accuracy", "99.9%", "--json", "--report", page)[1]
    )
    assert (size["specimens"], 0.9 < size["ceiling"] < 0.999) == (None, True)
    assert all(words in page.read_text() for words in ("Goal: ", "Ceiling", "80% interval"))
    command = shlex.split(workup("study", "table", file, "-o", cases)[1].splitlines()[-1])
    assert workup(*command[1:])[0] == 0
    assert load(cases.with_suffix(".workup")).prevalence == {"=ill": 0.2, "well": 0.8}
