import pickle

import numpy as np
import pandas as pd
import pytest
from samples import CLINIC_ROWS, clinic, walk

from workup import Cascade, Menu, load
from workup._utils import parallel

SETTINGS = [
    {},
    {"max_cost": 12},
    {"planner": "lookahead", "max_cost": 36},
    {"error_cost": None, "max_cost": 40},
    {"refer_cost": 30, "prevalence": {"well": 0.8, "renal": 0.1, "tumour": 0.1}},
    {"menu": Menu([row | {"required": row["test"] == "scan"} for row in CLINIC_ROWS])},
]


@pytest.fixture(params=SETTINGS, ids=lambda settings: "+".join(settings))
def variant(request, model):
    return model.retarget(*clinic(), **request.param)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one, other, rtol=0, atol=1e-12)


def test_a_result_that_was_not_ordered_changes_nothing(variant, new_cases):
    trail = variant.replay(new_cases)
    reveals = {test.name: test.reveals for test in variant.menu_.tests}
    seen = [{"age<50"}.union(*map(reveals.get, tests)) for tests in trail["tests"]]
    hidden = pd.DataFrame({name: [name not in known for known in seen] for name in new_cases})
    assert hidden.to_numpy().sum() > 30
    assert_same(variant.replay(new_cases.mask(hidden, clinic(150, seed=2, gaps=0.3)[0])), trail)


def test_advise_step_by_step_takes_the_path_of_replay(variant, new_cases):
    for index, row in variant.replay(new_cases[:25]).iterrows():
        tests, advice = walk(variant, new_cases.loc[index])
        assert (tests, advice.spent, advice.diagnosis) == (row.tests, row.cost, row.diagnosis)
        assert (advice.action == "refer") == row.referred
        assert advice.probabilities["renal"] == pytest.approx(row.p_renal, abs=1e-12)


def test_advise_needs_no_list_of_orders_where_tests_do_not_overlap(model, new_cases):
    singles = [row for row in CLINIC_ROWS if "reveals" not in row] + [{"test": "noise", "cost": 1}]
    model = model.retarget(menu=Menu(singles), max_cost=40)
    for index, row in model.replay(new_cases[:15]).iterrows():
        tests, advice = walk(model, new_cases.loc[index], tell_order=False)
        assert (tests, advice.spent) == (row.tests, row.cost)


def test_an_answer_depends_on_neither_batch_nor_row_order_nor_a_file(variant, new_cases, tmp_path):
    trail = variant.replay(new_cases)
    assert_same(variant.replay(new_cases[::-1])[::-1], trail)
    assert_same(pd.concat(variant.replay(new_cases[i : i + 1]) for i in range(15)), trail[:15])
    variant.save(tmp_path / "m.workup")
    assert_same(load(tmp_path / "m.workup").replay(new_cases), trail)


def test_nothing_depends_on_n_jobs():
    X, y = clinic(1100)
    one, two = (Cascade(mean_cost=2, random_state=0, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_same(one.frontier_, two.frontier_)
    assert_same(one.replay(X), two.replay(X))


def test_the_trail_keeps_the_menu_s_rules(variant, new_cases):
    for row in variant.replay(new_cases).itertuples():
        assert row.cost == variant.menu_.price(row.tests) <= (variant.max_cost or np.inf)
        assert len(set(row.tests)) == len(row.tests)
        assert "age<50" not in row.tests
        assert "scan" not in row.tests or "urine" in row.tests[: row.tests.index("scan")]
        assert all(test.name in row.tests for test in variant.menu_.tests if test.required)


def test_when_the_best_test_does_not_fit_another_is_tried(model):
    menu = Menu(
        {"age<50": 9, "Na+ [mmol/L]": 0.1, "marker": 0.2, "urine": 9, "noise": 9, "scan": 0.31}
    )
    case = clinic(1, seed=3, gaps=0)[0]
    capped = model.retarget(menu=menu, error_cost=None, max_cost=0.3).replay(case)
    assert set(capped["tests"][0]) == {"Na+ [mmol/L]", "marker"}
    assert capped["cost"][0] == 0.3


def test_a_result_that_nobody_recorded_is_paid_for_and_counted(model, new_cases):
    empty = new_cases[:1].mask(np.ones((1, 6), dtype=bool))
    row = model.replay(empty).iloc[0]
    assert row.cost > 0
    assert row.gaps == row.tests
    assert row.p_well == pytest.approx((clinic()[1] == "well").mean())


def test_no_cases_give_an_empty_trail(model, new_cases):
    assert list(model.replay(new_cases[:0])) == list(model.replay(new_cases))


def test_a_job_for_a_cluster_carries_only_its_own_cases(model, monkeypatch):
    X, sizes, run = clinic(4000, seed=3)[0], [], parallel.run

    def through_pickles(function, jobs, *rest):
        sizes.extend(len(pickle.dumps(job[1])) for job in jobs)
        return run(
            function, [(policy, pickle.loads(pickle.dumps(part))) for policy, part in jobs], *rest
        )

    expected = model.replay(X)
    monkeypatch.setattr(parallel, "run", through_pickles)
    trail = model.retarget(n_jobs=4).replay(X)
    assert trail["tests"].equals(expected["tests"])
    assert sizes == pytest.approx([8 * X.size / 4] * 4, rel=0.05)
