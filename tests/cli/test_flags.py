import pytest

from workup import InputError
from workup.cli.flags import goal_options
from workup.workflows.goals import arguments_for


def parse(classes=("a", "b", "c"), **given):
    return arguments_for(goal_options(**given), classes, [], "cases.csv", unit_menu=None)


def test_a_flag_left_out_is_absent_and_none_clears():
    assert parse() == {}
    assert parse(max_cost="None", error_cost=["none"], prevalence=["none"], mean_cost="0") == {
        "max_cost": None,
        "error_cost": None,
        "prevalence": None,
        "mean_cost": 0,
    }


@pytest.mark.parametrize(
    ("classes", "texts", "expected"),
    [
        ("ab", ["1e3"], 1000),
        (["<=50K", "none"], ["<=50K=1", "none=2"], {"<=50K": 1, "none": 2}),
        ("abc", ["a:b=9", "a=5", "b=1"], {"a": {"b": 9, "c": 5}, "b": 1}),
        (["t:1", "t:2"], ["t:1=3", "t:2:t:1=4"], {"t:1": 3, "t:2": {"t:1": 4}}),
        ([0, 1], ["0:1=2", "1:0=7"], {"0": {"1": 2}, "1": {"0": 7}}),
    ],
)
def test_error_costs(classes, texts, expected):
    assert parse(classes, error_cost=texts) == {"error_cost": expected}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mean_cost": "1,5"}, "--mean-cost needs a number"),
        ({"max_cost": "nan"}, "--max-cost needs a number"),
        ({"refer_cost": "-1"}, "--refer-cost needs a number"),
        ({"error_cost": ["5", "a=3"]}, "write LABEL=VALUE"),
        ({"prevalence": ["a=0.1", "a=0.2"]}, "'a' twice"),
    ],
)
def test_bad_values(given, message):
    with pytest.raises(InputError, match=message):
        parse(**given)
