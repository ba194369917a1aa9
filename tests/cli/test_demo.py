import shlex

from workup.workflows import demo


def test_the_demo_runs_and_so_does_the_command_it_suggests(workup, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "PRICES", dict(list(demo.PRICES.items())[:3]))  # for speed
    code, out, err = workup("demo")
    assert (code, err) == (0, "")
    assert "illustrative" in out
    assert "illustrative" in (tmp_path / "workup-demo" / "demo.html").read_text("utf-8")
    code, advice, _ = workup(*shlex.split(out.splitlines()[-1])[1:])
    second_test = out.split(": order ")[2].split()[0]
    assert (code, advice.splitlines()[0]) == (0, f"Order: {second_test}")


def test_the_demo_leaves_a_users_table_alone(workup, tmp_path):
    (tmp_path / "costs.csv").write_text("mine")
    assert workup("demo", "-o", tmp_path)[0] == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
