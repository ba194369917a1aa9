import json

import pandas as pd

from workup import Cascade, Menu, read_table

COLUMNS = ("--id", "stay", "--test", "test", "--value", "value", "--time", "time")


def test_ids_and_values_stay_as_written_and_panels_are_proposed(workup, tmp_path):
    rows = [
        "007,1:00,K,5.7 H",
        "007,1:00,Na,140.0",
        "007,2:00,CRP,<0.1",
        "7,1:00,K,4",
        "7,1:00,Na,1",
    ]
    (tmp_path / "long.csv").write_text("\n".join(["stay,time,test,value", *rows, "7,2:00,K,9\n"]))
    (tmp_path / "stays.csv").write_text("stay,dx\n7,well\n007,ill\n08,well\n")
    outputs = ("-o", tmp_path / "cases.csv", "--menu-template", tmp_path / "costs.csv")
    joined = ("--join", tmp_path / "stays.csv", "--before", "2:00")
    code, out, _ = workup("pivot", tmp_path / "long.csv", *COLUMNS, *joined, *outputs)
    assert (code, "3 cases" in out) == (0, True)
    written = (tmp_path / "cases.csv").read_text().splitlines()
    assert written == ["stay,dx,K,Na", "7,well,4,1", "007,ill,5.7 H,140.0", "08,well,,"]
    template = pd.read_csv(tmp_path / "costs.csv").assign(cost=1)
    assert [test.reveals for test in Menu(template).tests] == [("dx",), ("K", "Na")]


def test_the_intensive_care_export(workup, data_folder, tmp_path):
    folder, path = data_folder / "icu_labs", tmp_path / "cases.csv"
    joined = ("--join", folder / "stays.csv", "--before", "12:00")
    _, out, _ = workup("pivot", folder / "results.csv", *COLUMNS, *joined, "-o", path)
    assert "4,000 cases" in out
    assert "48,857 results of 22 tests. Cases with no result: 153" in out
    assert pd.read_csv(path, index_col="stay").loc[132540, ["HCT", "PaO2"]].tolist() == [24.7, 344]


def test_rounds_on_the_command_line(workup, clinic, tmp_path):
    model, trail = tmp_path / "m.workup", tmp_path / "trail.csv"
    (tmp_path / "costs.csv").write_text(
        "test,cost,turnaround\nage>=50,1,5\nNa+ [mmol/L],1,1 h\nscan,9,2 h\n"
    )
    goal = ("--menu", tmp_path / "costs.csv", "--max-rounds", 2, "--wait-cost", 1)
    cases = clinic / "cases.csv", "--target", "outcome"
    assert workup("retarget", clinic / "model.workup", *cases, *goal, "-o", model)[0] == 0
    workup("replay", model, clinic / "cases.csv", "-o", trail)
    paths = pd.read_csv(trail)
    assert (paths["rounds"].str.replace(";", "|") == paths["tests"]).all()
    assert paths["rounds"].str.contains(r"\|.*;|;.*\|").any()
    ordered = ("--ordered", "age>=50|Na+ [mmol/L]", "--ordered", "scan", "--json")
    known = ("age>=50=yes", "Na+ [mmol/L]=140")
    assert json.loads(workup("next", model, *known, *ordered)[1])["action"] == "wait"
    assert (
        "limit is 2" in json.loads(workup("next", model, *known, "scan=1", *ordered)[1])["reason"]
    )
    fit = ("fit", clinic / "cases.csv", "--target", "outcome", "--error-cost", 9, "-o", model)
    assert "--max-rounds does not apply" in workup(*fit, "--method", "shared", "--max-rounds", 2)[2]


def test_the_templates_carry_repeats_and_units_on_to_a_fit(workup, tmp_path):
    rows = [
        f"{stay},{hour}:00,{test},{stay % 2 * hour + stay % 3},{unit}"
        for stay in range(40)
        for hour, test, unit in [
            (1, "K", "mM"),
            (1, "Na", "mM"),
            *((h, "trop", "ng/L") for h in (2, 5, 8)),
        ]
    ]
    (tmp_path / "long.csv").write_text("\n".join(["stay,time,test,value,u", *rows]))
    (tmp_path / "stays.csv").write_text("stay,dx\n" + "".join(f"{n},{n % 2}\n" for n in range(40)))
    cases, costs, dictionary, model = (tmp_path / name for name in ("c.csv", "m.csv", "d.csv", "m"))
    options = ("--join", tmp_path / "stays.csv", "--repeats", 3, "--unit", "u", "-o", cases)
    templates = ("--menu-template", costs, "--dictionary-template", dictionary)
    assert workup("pivot", tmp_path / "long.csv", *COLUMNS, *options, *templates)[0] == 0
    pd.read_csv(costs).assign(cost=1).query("test != 'dx'").to_csv(costs, index=False)
    assert [(test.reveals, test.after) for test in Menu.read(costs).tests] == [
        (("K", "Na"), ()),
        (("trop",), ()),
        (("trop #2",), ("trop",)),
        (("trop #3",), ("trop #2",)),
    ]
    X = read_table(cases, dictionary=dictionary)
    Cascade(menu=costs, belief="gaussian").fit(X.drop(columns=["stay", "dx"]), X["dx"]).save(model)
    assert "the column's unit is ng/L" in workup("next", model, "trop #2=1 ug/L")[2]
