"""A case on a ward, where results come back one by one, overlap, fail and are mistyped."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import clinic
from web.clinician import visiting

from workup import Cascade

pytestmark = pytest.mark.slow
ROUND = "Round 1 of testing (of at most 2) costs 16.00 and takes 45 minutes."


@pytest.fixture
def user(browser, ward_address):
    with visiting(browser, ward_address) as user:
        assert user.read("headline") == ["lactate + chemistry"]
        yield user


def first_round(user, lactate="10.5", urea="10.5"):
    user.type("lactate", lactate, "lactate")
    user.type("urea", urea, "chemistry")
    user.type("sodium", "10", "chemistry")
    user.click("Record")


@pytest.mark.parametrize("from_the_list", [False, True])
def test_a_round_waits_for_the_test_that_is_not_back(user, ward_model, from_the_list):
    assert ROUND in user.read("reason")[0]
    if from_the_list:
        user.open("lactate")
    user.type("lactate", "8", "lactate")
    user.click("Record")
    for _ in range(2):
        assert user.read("kicker", "headline", "spent") == ["Waiting for", "chemistry", "16.00"]
        assert ROUND in user.read("reason")[0]
        assert "Round 1 · chemistry: waiting for the result" in user.history()
        user.reload()
    user.type("urea", "12")
    user.click("Record")
    results = {"lactate": 8, "urea": 12, "sodium": None}
    advice = ward_model.advise(results, ordered=["lactate", "chemistry"])
    assert user.read("reason") == [advice.reason]


def test_a_later_round_does_not_end_the_wait_for_an_earlier_one(user):
    user.click("Ordered, not back yet")
    user.open("culture")
    user.type("culture", "8")
    user.click("Record")
    assert user.read("kicker", "headline") == ["Waiting for", "lactate + chemistry"]
    assert "Total wait: 2 days 45 minutes" in user.read("rounds")[0]


def test_a_failed_test_gets_neither_the_results_nor_the_credit_of_another(user):
    user.type("lactate", "10", "lactate")
    user.click("chemistry failed")
    user.click("Record")
    user.open("comprehensive")
    user.type("urea", "12")
    with user.page.expect_request("**/api/advise") as sent:
        user.click("Record")
    request = sent.value.post_data_json
    assert (request["results"], request["by_test"]["chemistry"]) == ({}, {})
    assert request["by_test"]["comprehensive"]["urea"] == "12"
    lines = ["chemistry: failed", "comprehensive: urea 12, sodium no result, albumin no result"]
    assert all(line in text for line in lines for text in (*user.read("history"), user.copied()))
    rows = user.page.locator("#evidence tr").all_inner_texts()
    weights = {row.split()[0]: row.split()[-1] for row in rows}
    assert weights["chemistry"] == "+0.00" != weights["comprehensive"]


def test_a_stop_names_the_wait_and_the_summary_has_the_pages_explanation(user):
    first_round(user)
    kicker, headline, reason = user.read("kicker", "headline", "reason")
    assert (kicker, headline) == ("Diagnosis", "died")
    assert re.match(r"'died' \(\d\d.\d%\) is less likely than 'lived'.*missing it would be", reason)
    assert "and the wait for it" in reason
    assert "1 round of tests, with a total wait of 45 minutes" in reason
    price, wait, saving = re.search(
        r"costs (\S+)\. It takes.*further (\S+)\..*about (\S+)", reason
    ).groups()
    assert float(price) + float(wait) > float(saving)
    assert f"Diagnosis: died\n{reason}\n" in user.copied()


def test_the_summary_of_a_referral_says_why(browser, serving, clinic_model):
    with (
        serving(clinic_model.retarget(*clinic(), refer_cost=0.5)) as address,
        visiting(browser, address) as user,
    ):
        assert "Refer" not in user.copied()  # the page still asks for what is known at the start
        user.click("Continue")
        (reason,) = user.read("reason")
        assert "too much doubt" in reason
        assert f"No diagnosis: Refer this patient\n{reason}\n" in user.copied()


def test_a_code_for_missing_is_no_result(user):
    first_round(user, lactate="999")
    line = "Round 1 · lactate: no result (999 means missing)"
    assert line in user.history()
    assert line in user.copied()


def test_undo_brings_the_fields_back_filled(user):
    first_round(user, lactate="10.1", urea="10.2")
    user.open("culture")
    user.page.get_by_text("It was drawn with the last round").click()
    user.wait()
    user.type("culture", "9")
    user.click("Record")
    user.click("Undo")
    assert (user.values(), user.page.is_checked("#joins")) == (["9"], True)
    user.click("Undo")
    assert user.values() == ["10.1", "10.2", "10"]
    user.type("urea", "11.2", "chemistry")
    user.click("Record")
    assert user.history() == [
        "Round 1 · lactate: 10.1",
        "Round 1 · chemistry: urea 11.2, sodium 10",
    ]


def test_the_price_shown_is_the_price_charged(user):
    first_round(user)
    user.open("culture")
    assert user.read("price") == ["Price 19.00"]
    assert (
        "Round 2 of testing (of at most 2) costs 19.00 and takes 2 days" in user.read("reason")[0]
    )
    user.type("culture", "9")
    user.page.get_by_text("It was drawn with the last round").click()
    user.wait()
    assert user.read("price") == ["Price 10.00"]
    user.click("Record")
    assert (user.read("spent"), user.history()[-1]) == (["26.00"], "Round 1 · culture: 9")


def test_a_round_past_the_limit_is_pointed_out(user):
    first_round(user)
    user.open("culture")
    user.click("Failed")
    user.open("comprehensive")
    assert user.read("warnings") == ["As a new round, it passes the limit of 2."]


@pytest.mark.parametrize("button", ["Unavailable", "Failed"])
def test_a_recorded_result_is_dropped_only_after_a_question(user, button):
    first_round(user)
    before = user.history()
    user.click("Change lactate")
    asked = user.answer(yes=False)
    user.click(button)
    assert ("lactate has a recorded result" in asked[0], user.history()) == (True, before)
    user.answer(yes=True)
    user.click(button)
    assert f"lactate: {button.lower()}" in user.read("history")[0]


def test_a_replaced_value_has_the_usual_checks(user):
    first_round(user)
    user.open("comprehensive")
    user.type("urea", "11")
    user.click("Record")
    user.click("Change chemistry")
    user.type("urea", "3o")
    user.click("Record")
    assert "needs a number, not '3o'" in user.read("error")[0]
    user.type("urea", "30")
    user.click("Record")
    assert "urea is 30, but" in user.read("query")[0]
    user.click("It is right: keep it")
    assert "urea 30 (replaced by 11)" in user.history()[1]


def test_a_hint_leaves_out_a_result_that_hardly_anyone_has(browser, serving):
    """A low result and a high one both mean illness, but 1% of the cases have the low one."""
    rng = np.random.default_rng(0)
    hct = np.r_[rng.normal(12, 1, 20), rng.normal(40, 3, 1580), rng.normal(60, 3, 400)].round(1)
    model = Cascade({"HCT": 1}, error_cost=500, belief="forest", random_state=0)
    model.fit(pd.DataFrame({"HCT": hct}), np.where(abs(hct - 40) > 11, "ill", "well"))
    with serving(model) as address, visiting(browser, address) as user:
        outcomes = user.page.request.post(f"{address}api/advise", data={}).json()["outcomes"]
        assert [each["changes"] for each in outcomes] == [True, False, True]
        assert [each["chance"] for each in outcomes] == pytest.approx([0.01, 0.79, 0.2], rel=0.3)
        (hint,) = user.page.locator("#why li").all_text_contents()
        assert re.fullmatch(r"If HCT is about \S+ or more, the best diagnosis becomes 'ill'.", hint)
