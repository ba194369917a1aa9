import io

import numpy as np
import pandas as pd
import pytest
from samples import abdomen, abdomen_menu

from workup import InputError, Notice
from workup.data.frames import as_table
from workup.policy.rule_table.model import RuleModel
from workup.policy.rule_table.steps import RuleTable

RULES = """step,action,tests,column,operator,value,if_yes,if_no,if_missing,diagnosis
1,ask,wbc,wbc,>,0.5,2,5,2,
2,ask,egfr,egfr,>=,45,3,6,6,
3,ask,ct,ct,<=,1.75,5,4,6,
4,diagnose,,,,,,,,ill
5,diagnose,,,,,,,,well
6,refer,,,,,,,,
"""


def read(text=RULES, **more):
    return RuleTable.read(pd.read_csv(io.StringIO(text)).assign(**more))


def used(table, X=None, **cells):
    cases, y = abdomen(200)
    cases = as_table(cases) if X is None else X
    return RuleModel.with_cases(table, cases, y, False, abdomen_menu(**cells), None, {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("45,3,6", "45,7,6", "Step 2 leads to step 7, which is not in the table"),
        ("1.75,5,4", "1.75,5,2", "loop: step 2 leads to step 3 leads to step 2"),
        ("0.5,2,5,2", "0.5,2,5,", "Step 1: .* fill in 'if_missing'"),
        ("ct,ct", "ct,cat", "Step 3: Unknown column 'cat'. Did you mean 'ct'"),
        ("ct,ct", "mri,ct", "Step 3: Unknown test 'mri'"),
        (",ill", ",sick", "Step 4: Unknown diagnosis 'sick'"),
        ("ct,ct", ",ct", "Step 3 asks about 'ct', but a case can reach it without a test"),
        ("6,refer", "5,refer", "Step 5 has more than one row"),
        ("1,ask", "9,ask", "There is no step 1"),
        ("3,ask", "3,refer", "Step 3: .* does not use 'tests'"),
        ("6,refer", "6,stop", "Step 6: Unknown action"),
        (">=,45", "about,45", "Step 2: Unknown operator"),
        (">=,45", ">=,high", "Step 2: Column 'egfr' holds numbers"),
        (">=,45", ">=,>45", "Step 2: Write only the number"),
        (">=,45", '>=,"1,234"', "Step 2: '1,234' could be 1234 or 1.234"),
        ("egfr,>=,45", "pregnant,=,yse", "Step 2: No case has 'yse'"),
        ("egfr,>=,45", "pregnant,<,yes", "Step 2: .* have no order"),
        ("step,", "number,", "neither a model file nor a rule table"),
    ],
)
def test_a_fault_names_its_step(old, new, message):
    with pytest.raises(InputError, match=message):
        used(read(RULES.replace(old, new)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"ct": {"not_if": "egfr < 45"}}, None),
        ({"ct": {"not_if": "egfr < 30", "needed_for": "ill"}}, None),
        ({"ct": {"not_if": "egfr <= 45"}}, r"Step 3 \(after step 1, 2\): It can order 'ct' where"),
        ({"ct": {"not_if": "pregnant = yes"}}, "Ask about 'pregnant' first"),
        ({"ct": {"after": "crp"}}, "Step 3.* only after 'crp'"),
        ({"ct": {"needed_for": "well"}}, r"Step 5 \(after step 1\): .* without 'ct'"),
        ({"egfr": {"required": "yes"}}, "Step 5.* change 'required'"),
    ],
)
def test_every_path_keeps_to_the_price_list(cells, message):
    if message is None:
        assert used(read(), **cells)[0].asked.sum() == 3
    else:
        with pytest.raises(InputError, match=message):
            used(read(), **cells)


def test_units_and_codes_must_agree():
    X, table = as_table(abdomen(200)[0]), read(RULES.replace("45,", "45 mL/min,"))
    used(table, X.in_units({"egfr": "ml/min"}))
    with pytest.raises(InputError, match=r"Step 2: It has 'egfr' in mL/min, .* in mL/s"):
        used(table, X.in_units({"egfr": "mL/s"}))
    with pytest.warns(Notice, match="check that 'egfr' is in mL/min"):
        used(table)
    coded = read(test_codes=["6690-2", "", "", "", "", ""])
    used(coded, wbc={"code": "http://loinc.org|6690-2"})
    with pytest.raises(InputError, match="Step 1: Its 'test_codes' are '6690-2'"):
        used(coded, crp={"code": "6690-2"})


def test_a_typed_workbook_says_the_same(tmp_path):
    pytest.importorskip("openpyxl")
    typed = pd.read_csv(io.StringIO(RULES)).replace({">=": "≥", "<=": "At most", "ask": "Ask "})
    typed.columns = [name.replace("_", " ").title() for name in typed.columns]
    typed[::-1].to_excel(tmp_path / "rules.xlsx", startrow=2, index=False)
    assert RuleTable.read(tmp_path / "rules.xlsx").digest == read().digest
    assert read(RULES.replace("45", "45.0")).digest == read().digest
    assert read(RULES.replace("45", "46")).digest != read().digest


def test_a_shared_step_pays_for_what_each_path_lacks():
    rules = RULES.replace("0.5,2,5,2", "0.5,2,3,3").replace("ct,ct", "egfr|ct,ct")
    blood = {"group": "blood", "discounted_cost": 1}
    for new_draw, egfr in (("no", 1), ("yes", 4)):
        rule, cases = used(read(rules, new_draw=new_draw), wbc=blood, egfr=blood)
        X = abdomen(200)[0]
        expected = 5 + egfr + 120 * ((X["wbc"] <= 0.5) | (X["egfr"] >= 45))
        assert rule.chart.outcomes(cases.values).cost.tolist() == expected.tolist()


def test_levels_are_compared_in_their_order():
    X = abdomen(200)[0]
    X["egfr"] = pd.cut(X["egfr"], [0, 30, 45, 99], right=False, labels=["low", "fair", "good"])
    (worded, ours), (plain, theirs) = (
        used(read(RULES.replace("45", "good")), as_table(X)),
        used(read()),
    )
    assert np.array_equal(
        worded.chart.outcomes(ours.values).diagnosis, plain.chart.outcomes(theirs.values).diagnosis
    )


def test_a_rule_with_too_many_paths_is_refused():
    header, *_, ill, _, _ = RULES.splitlines()
    chain = [f"{n},ask,,tenderness,>,0,{n + 1},{min(n + 2, 60)},60," for n in range(1, 60)]
    with pytest.raises(InputError, match="more than 2,000 questions"):
        used(read("\n".join([header, *chain, ill.replace("4", "60")])))


def test_a_digest_stays_the_same_between_releases():
    """Certificates and exported tables quote it."""
    assert read().digest.startswith("sha256:f1861382f4e9efec")
