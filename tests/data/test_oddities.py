"""What looks wrong is pointed out, and what is ordinary is not."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError, Menu, Notice, validate
from workup.errors import without_notices
from workup.problem.task import Task

RNG = np.random.default_rng(0)
Y = np.arange(300) % 2
LEVELS = RNG.normal(200, 30, 300).round()


def notices_of(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        action()
    return " ".join(str(notice.message) for notice in caught)


def on_fitting(cells):
    return notices_of(lambda: Task.learn(pd.DataFrame({"x": cells}), Y, {"x": 1}))


def with_every(step, value, cells=LEVELS):
    return np.where(np.arange(300) % step == 0, value, cells)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (with_every(10, -9), "-9 in 30 of its cells.*'x=-9'"),
        (with_every(75, 0, np.full(300, -9)), "-9 in 296 of its cells"),
        (with_every(75, LEVELS, np.full(300, 999)), "999 in 296 of its cells"),
        (with_every(100, 9999), "9999 in 3 of"),
        (with_every(10, 0), "0 in 30 of"),
        (with_every(10, 9, 1 + Y), "9 in 30 of"),
        (with_every(3, 201), "exactly 201 for 3.*filled in"),
        (with_every(10, 199.62), "exactly 199.62 for 10%"),
        (with_every(3, 190 + 21 * Y), "exactly (190 or 211|211).*each diagnosis separately"),
        ([f"{n:.0f}/{n / 2:.0f}" for n in LEVELS], "two numbers.*two columns"),
    ],
)
def test_odd_values_are_named(cells, said):
    assert re.search(said, on_fitting(cells))


@pytest.mark.parametrize(
    "cells",
    [
        LEVELS,
        LEVELS.round(-1),
        RNG.integers(0, 10, 300),
        RNG.integers(-1, 2, 300),
        RNG.integers(18, 100, 300),
        with_every(2, 0, RNG.exponential(50, 300).round()),
        np.maximum(LEVELS, 190),
    ],
)
def test_ordinary_values_are_not(cells):
    assert on_fitting(cells) == ""


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("SUBJECT_ID", RNG.integers(10**6, size=300)),
        ("nr", 1000 + 5000 * Y + 7 * np.arange(300)),
        ("nr", RNG.permutation(300)),
        ("nhs_number", np.random.default_rng(1).integers(4 * 10**9, 8 * 10**9, 300)),
        ("who", [f"p{n}" for n in range(300)]),
    ],
)
def test_an_identifier_is_left_out_unless_it_is_priced(name, cells):
    X = pd.DataFrame({name: cells, "platelets": RNG.integers(10**5, 10**6, 300)})
    with pytest.warns(Notice, match=f"identifier is left out: '{name}'\\."):
        assert Task.learn(X, Y, None).schema.names == ("platelets",)
    with without_notices():
        assert name in Task.learn(X, Y, dict.fromkeys(X, 1)).schema.names


def test_a_row_per_result_is_named_and_a_row_per_visit_is_not():
    case, turn = np.divmod(np.arange(300), 3)
    X = pd.DataFrame({"who": case, "what": np.array(["Na", "K", "CRP"])[turn], "found": LEVELS})
    assert "row for each result" not in notices_of(lambda: Task.learn(X, case % 2, None))
    X["found"] *= np.array([1, 0.03, 0.2])[turn]
    assert "row for each result" in notices_of(lambda: Task.learn(X, case % 2, None))


def test_results_far_from_training_get_a_notice_by_each_route():
    X = pd.DataFrame({"x": LEVELS + 40 * Y})
    model = Cascade(belief="gaussian", random_state=0).fit(X, Y)
    assert notices_of(lambda: model.replay(X * 1.2)) == ""
    for value in (2500, 11, -9):
        assert f"{value} for 'x' is far" in notices_of(lambda v=value: model.advise({"x": v}))
    one_slip = X.assign(x=with_every(300, 2500))
    assert "2500 for 'x' is far" in notices_of(lambda: model.replay(one_slip))
    assert "2500 for 'x' is far" in notices_of(
        lambda: validate(model, one_slip, Y, fixed_panel=False)
    )


def test_a_column_in_another_unit_is_refused_unless_its_unit_is_stated():
    X = pd.DataFrame({"x": LEVELS + 40 * Y})
    model = Cascade(belief="gaussian", random_state=0).fit(X, Y)
    for use in (model.predict, model.replay, lambda cases: validate(model, cases, Y)):
        with pytest.raises(InputError, match="about 18 times as small"):
            use(X / 18)
    with pytest.warns(Notice, match="about 10 times as large"):
        assert len(model.replay(X * 10, units={"x": "mg/dL"})) == len(X)
    with pytest.warns(Notice):
        result = validate(model, X * 10, Y, fixed_panel=False, units={"X": "mg/dL"})
    assert "about 10 times as large" in result["warnings"][0]["message"]


def test_the_very_ill_alone_are_not_in_another_unit():
    rng = np.random.default_rng(0)
    tsh = np.exp(np.r_[rng.normal(0, 1.8, 950), rng.normal(3.6, 0.8, 50)])
    task = Task.learn(pd.DataFrame({"tsh": tsh, "z": rng.normal(size=1000)}), tsh > 6, None)
    ill = pd.DataFrame({"tsh": [*np.exp(rng.normal(3.6, 0.8, 49)), 1.1 * tsh.max()], "z": 0})
    assert len(task.encode(ill)) == 50
    for changed in ({"tsh": tsh / 6, "z": 0}, {"tsh": tsh, "z": 100 * rng.normal(size=1000)}):
        with pytest.raises(InputError, match="change of unit"):
            task.encode(pd.DataFrame(changed))


def test_slips_in_labels_groups_and_order_are_named():
    X, y = pd.DataFrame({"x": LEVELS}), pd.Series(Y)
    task = Task.learn(X, y, None)
    with pytest.raises(InputError, match="in another order"):
        task.cases(X, y[::-1])
    assert notices_of(lambda: task.cases(X[::-1], y[::-1])) == ""
    with pytest.warns(Notice, match="'Ill', 'ill' look alike.*different classes"):
        labels = Task.learn(X, np.array(["Ill", "ill", "well"] * 100), None).labels
    assert labels.plain == ["Ill", "ill", "well"]
    rows = [{"test": group, "cost": 2, "group": group} for group in ("blood", "blood.", "urine")]
    assert "'blood', 'blood.' have nearly the same name" in notices_of(lambda: Menu(rows))
