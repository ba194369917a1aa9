import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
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
    assert "Specimen 2 (healthy, bin 2) no longer counts" in study("undo s.json")
    assert json.loads(study("status s.json --json"))["error"] == pytest.approx(2 / 7)
    assert "tube 7" in study("status s.json")
    assert sum(json.loads(study("next s.json --batch 12 --json"))["counts"].values()) == 12
    assert "A balanced batch" in study("next s.json --batch-budget 5")
    assert study("next s.json --error-worth 10").startswith("Stop.")
    assert "one-step" in study("simulate s.json --budget 4 --rule one-step --repetitions 50")
    assert len(json.loads(study("simulate s.json --budget 4 --json"))["errors"]["random"]) == 5


@pytest.mark.parametrize(
    ("flags", "action"),
    [("--budget 5", "stop"), ("--budget 500 --error-worth 1", "collect_batch")],
)
def test_the_text_the_json_and_the_page_show_one_decision(study, flags, action):
    study("new s.json --prior a=40,10 --prior b=10,40 --prevalence a=50% --no-guard")
    asked = f"s.json --accuracy 70% {flags}"
    decision = json.loads(study(f"status {asked} --json --report r.html"))["decision"]
    assert decision["action"] == action
    assert json.loads(study(f"size {asked} --json"))["decision"] == decision
    for command in ("size", "status"):
        assert study(f"{command} {asked}").startswith("{headline}\n{reason}\n".format(**decision))
    page = html.unescape(Path("r.html").read_text("utf-8"))
    assert re.findall("<h2>((?:Collect|Stop).*)</h2>", page) == [decision["headline"]]


def test_each_summary_fits_on_one_screen(study):
    priors = " ".join(f"--prior c{n}={1 + n},{12 - n}" for n in range(12))
    shares = " ".join(f"--prevalence c{n}=8%" for n in range(11))
    study(f"new s.json {priors} {shares} --no-guard")
    study("add s.json c0 1")
    for line in ("status", "next", "next --batch 3", "simulate --budget 2 --repetitions 20"):
        lines = study(f"{line} s.json").splitlines()
        assert sum(1 + len(each) // 80 for each in lines) <= 24


def test_a_tie_is_shown(study):
    study("new s.json --class a --class b --bins 3 --prevalence a=50%")
    assert study("next s.json").startswith("Collect 'a' or 'b' next.\nThere is a tie")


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
    study("new s.json --class '<b>x</b>' --class '$a$' --column 'm=<i>,[red]' --prior '$a$=1,3'")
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
    assert study("next s.json --batch 12").startswith("Collect at random")
    study(f"new known.json {alike} --prevalence ill=50%")
    assert not json.loads(study("next known.json --json"))["at_random"]
    assert not json.loads(study("next known.json --batch 12 --json"))["at_random"]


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
        ("next s.json --batch 3 --budget 3", "For a batch, leave out"),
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
    assert ("3 markers, 150 specimens" in out, "identifier is left out: 'id'" in err) == (
        True,
        True,
    )
    assert "specimen 151: well" in workup("study", "add", file, "well", "scan=0.5")[1]
    assert workup("study", "undo", file)[1] == "Specimen 151 (well) no longer counts.\n"
    assert "Collect" in workup("study", "next", file, "--budget", 20)[1]
    assert "latest specimen is number 150" in workup("study", "status", file)[1]
    size = json.loads(
        workup("study", "size", file, "--accuracy", "99.9%", "--json", "--report", page)[1]
    )
    assert (size["specimens"], 0.9 < size["ceiling"] < 0.999) == (None, True)
    assert all(
        words in page.read_text() for words in ("Goal: ", "With unlimited", "Median of well")
    )
    command = shlex.split(workup("study", "table", file, "-o", cases)[1].splitlines()[-1])
    assert workup(*command[1:])[0] == 0
    assert load(cases.with_suffix(".workup")).prevalence == {"=ill": 0.2, "well": 0.8}


def pilot(**columns):
    """40 specimens in p.csv. A column is given as its words for no and for yes."""
    rng, is_ill = np.random.default_rng(0), np.arange(40) % 2
    cells = {
        name: np.take(words, rng.random(40) < 0.15 + 0.7 * is_ill)
        for name, words in columns.items()
    }
    levels = {"level": (rng.normal(size=40) + is_ill).round(2)}
    pd.DataFrame(cells | levels).assign(y=np.take(["well", "ill"], is_ill)).to_csv(
        "p.csv", index=False
    )
    return "new s.json --specimens p.csv --target y"


def fit_command(study):
    return shlex.split(study("table s.json -o c.csv").splitlines()[-1])[1:]


@pytest.mark.parametrize("kind", ["--all-markers", "--column smoker --cuts level=0"])
@pytest.mark.parametrize("words", [("no", "yes"), ("Neg", "Pos"), ("N", "Y"), ("False", "True")])
def test_a_policy_from_the_table_knows_the_users_words(study, workup, kind, words):
    study(f"{pilot(smoker=words)} {kind} --prevalence ill=50%")
    assert workup(*fit_command(study))[0] == 0
    assert set(pd.read_csv("c.csv", dtype=str)["smoker"]) == set(words)
    no, yes = (load("c.workup").advise({"smoker": word}).probabilities["ill"] for word in words)
    assert no < 0.4 < 0.6 < yes
    assert workup("next", "c.workup", f"smoker={words[1]}")[0] == 0


def test_the_table_has_one_spelling_and_keeps_a_word_among_numbers(study):
    study(f"{pilot(smoker=('no', 'yes'), titre=('neg', '2.5'))} --all-markers")
    study("add s.json ill smoker=1 titre=4")
    study("add s.json ill smoker=N titre=no")
    study("table s.json -o c.csv")
    cases = pd.read_csv("c.csv", dtype=str)
    assert cases[["smoker", "titre"]][-2:].to_numpy().tolist() == [["yes", "4"], ["no", "neg"]]


def test_a_specimen_given_by_its_bin_keeps_the_tables_columns(study):
    study("new s.json --class a --class b --column grade=01,02 --cuts age=50 --prevalence a=50%")
    study("add s.json a 2")
    assert "--categorical age" in " ".join(fit_command(study))
    assert Path("c.csv").read_text().splitlines()[1:] == ["02,under 50,a"]
    study("add s.json b grade=01 age=61")
    assert "--categorical grade --prevalence" in " ".join(fit_command(study))
    assert Path("c.csv").read_text().splitlines()[1:] == ["02,,a", "01,61,b"]


@pytest.mark.parametrize(
    ("flags", "blank"), [("", "SHARE"), ("--prevalence ill=50% --loss ill=3", "PRICE")]
)
def test_the_fit_command_stops_at_what_the_study_does_not_know(study, workup, flags, blank):
    study(f"{pilot()} --all-markers {flags}")
    command = fit_command(study)
    code, _, err = workup(*command)
    assert (code, f"not '{blank}'" in err) == (2, True)
    filled = [word.replace("SHARE", "0.5").replace("PRICE", "100") for word in command]
    assert workup(*filled)[0] == 0


def test_a_pilot_of_noise_shows_no_ceiling_anywhere(study):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4))).add_prefix("m")
    noise.assign(y=["ill", "well"] * 15).to_csv("p.csv", index=False)
    study("new s.json --specimens p.csv --target y --all-markers --prevalence ill=50%")
    said = [
        study("size s.json --accuracy 65% --report a.html"),
        study("status s.json --report b.html"),
    ]
    for text in (*said, *(Path(page).read_text("utf-8") for page in ("a.html", "b.html"))):
        assert "this pilot cannot tell" in text
        assert not re.search("ceiling|unlimited", text, re.IGNORECASE)
    assert json.loads(study("status s.json --json"))["least_error"] is None


def test_the_command_and_the_page_size_for_the_chance(study):
    study("new s.json --prior a=40,10 --prior b=10,40 --prevalence a=50% --no-guard")
    usual, sure = (
        json.loads(study(f"size s.json --accuracy 70% --json {flags}"))
        for flags in ("", "--chance 95% --report r.html")
    )
    assert 0.8 <= usual["chance"] < 0.95 <= sure["chance"]
    assert usual["cost"] < sure["cost"]
    assert f"Collect {sure['specimens']} more" in Path("r.html").read_text("utf-8")
