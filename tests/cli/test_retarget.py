import pytest

from workup import load


@pytest.fixture
def retarget(workup, clinic, tmp_path):
    def run(*flags, source=clinic / "model.workup", name="new.workup"):
        return *workup("retarget", source, "-o", tmp_path / name, *flags), tmp_path / name

    return run


def test_a_setting_is_kept_until_cleared(retarget):
    *_, capped = retarget("--max-cost", "5")
    assert (load(capped).max_cost, load(capped).error_cost) == (5, 500)
    *_, freed = retarget("--max-cost", "none", source=capped, name="freed.workup")
    assert (load(freed).max_cost, load(freed).error_cost) == (None, 500)


def test_new_prices_with_a_mean_budget_need_cases(retarget, clinic, tmp_path):
    (tmp_path / "dear.csv").write_text("test,cost\nage>=50,1\nNa+ [mmol/L],9\nscan,60\n")
    flags = ("--menu", tmp_path / "dear.csv", "--mean-cost", "20", "--intake", "age>=50")
    code, _, err, _ = retarget(*flags)
    assert code == 2
    assert "cases" in err
    code, out, _, path = retarget(clinic / "cases.csv", "--target", "outcome", *flags)
    assert code == 0
    assert float(out.partition("mean spend ")[2].split()[0]) <= 20
    assert [test.cost for test in load(path).menu_.tests] == [0, 9, 60]


@pytest.mark.parametrize(
    ("flags", "message"), [([], "Nothing to change"), (["--target", "outcome"], "go together")]
)
def test_incomplete_requests(retarget, flags, message):
    code, _, err, path = retarget(*flags)
    assert (code, message in err, path.exists()) == (2, True, False)
