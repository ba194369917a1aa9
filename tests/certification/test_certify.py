import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import walk
from scipy.stats import binom, binomtest, fisher_exact

from benchmarks.evidence.certificates import Scenario, studies
from benchmarks.evidence.world import PRICES, draw, estimator
from workup import Cascade, InputError, load
from workup.cascade.base import fitted_policy
from workup.certification.certify import sequence_for
from workup.certification.exact_tests import ExactTests, upper_bound
from workup.certification.sequence import FixedSequence, Line
from workup.certification.simulated import simulate
from workup.policy.certificate import Candidate
from workup.policy.goal import Goal
from workup.policy.trail import Outcomes
from workup.problem.settings import Settings

FLOOR = {"min_sensitivity": {"ill": 0.9}}


@pytest.fixture(scope="module")
def model():
    return estimator(0, error_cost=40).fit(*draw(300, 0))


@pytest.fixture(scope="module")
def certified(model):
    return model.certify(*draw(500, 1), **FLOOR)


def plain_cases(n_ill, n_well):
    """One result tells the classes apart without fail."""
    y = pd.Series(["ill"] * n_ill + ["well"] * n_well)
    return pd.DataFrame({"sign": np.where(y == "ill", "yes", "no")}), y


@pytest.fixture(scope="module")
def faultless():
    return Cascade(belief="gaussian", error_cost=100, random_state=0).fit(*plain_cases(40, 45))


def terms_of(model, floors=None, max_error=None, max_referral=None, **settings):
    goal = Goal.of(fitted_policy(model).goal.task, Settings(**{"error_cost": 40} | settings))
    limits = {"min_sensitivity": floors, "max_error": max_error, "max_referral": max_referral}
    return ExactTests.of(goal, limits)


def candidates(n):
    weights = (64.0, 1.0), None
    return [Candidate(*weights, "share", float(k), np.inf, 0.0, *weights) for k in range(n)]


@pytest.mark.slow
def test_certificates_keep_their_confidence_and_an_uncorrected_search_does_not():
    scenario = Scenario(300, {"ill": 0.85})
    counts = sum((studies(scenario, seed, 250, 2500) for seed in (1, 2)), start=Counter())
    assert counts["any violated"] <= binom.ppf(0.995, 500, 0.05) < counts["uncorrected"]
    assert counts["given"] >= 400


def test_the_floor_holds_on_new_cases_where_it_did_not_before(model, certified):
    X, y = draw(4000, 2)
    before, after = ((each.predict(X) == "ill")[y == "ill"].mean() for each in (model, certified))
    assert before < 0.9 < after
    assert model.certificate_ is None


def test_the_claim_counts_what_the_returned_model_does(certified):
    X, y = draw(500, 1)
    (claim,) = certified.certificate_.claims
    trail = certified.replay(X)
    found = (trail["diagnosis"] == "ill") & (y == "ill") & ~trail["gaps"].map(bool)
    assert (claim.label, claim.count, claim.cases) == ("ill", found.sum(), (y == "ill").sum())
    assert binomtest(claim.count, claim.cases, 0.9, "greater").pvalue <= 0.05


def test_the_certificate_is_saved_and_retargeting_voids_it(model, certified, tmp_path):
    certified.save(tmp_path / "m")
    loaded, (X, _) = load(tmp_path / "m"), draw(100, 3)
    assert loaded.certificate_ == certified.certificate_
    assert loaded.replay(X).equals(certified.replay(X))
    assert loaded.error_cost == 40
    voided = loaded.retarget(max_cost=20)
    assert voided.certificate_ is None
    assert voided.replay(X).equals(model.retarget(max_cost=20).replay(X))
    assert loaded.fit(*draw(60, 4)).certificate_ is None


def test_the_order_ignores_the_certifying_cases(model):
    terms = terms_of(model, {"ill": 0.9})
    fitted = fitted_policy(model)
    draws = (fitted.goal.task.cases(*draw(200, seed)) for seed in (5, 6))
    first, second = (sequence_for(fitted, terms, cases, 1)[0] for cases in draws)
    assert first._line == second._line


def test_59_without_a_miss(faultless):
    floor = {"min_sensitivity": {"ill": 0.95}}
    assert "59 of 59" in str(faultless.certify(*plain_cases(59, 20), **floor).certificate_)
    with pytest.raises(InputError, match=r"needs 59 cases .* there are 58"):
        faultless.certify(*plain_cases(58, 200), **floor)
    X, y = plain_cases(59, 20)
    X.loc[0, "sign"] = "no"
    with pytest.raises(InputError, match=r"58 of 59 found does not prove.* about 1\d\d such"):
        faultless.certify(X, y, **floor)


def test_copies_of_a_patient_count_once(faultless):
    with pytest.raises(InputError, match=r"needs 59 patients .* there are 30"):
        faultless.certify(*plain_cases(90, 30), np.arange(120) // 3, min_sensitivity={"ill": 0.95})


def test_one_diagnosis_for_everyone_earns_nothing(faultless):
    X, y = plain_cases(100, 100)
    with pytest.raises(InputError, match="better than chance"):
        faultless.certify(X.assign(sign="yes"), y, **FLOOR)
    X, y = plain_cases(5, 300)
    with pytest.raises(InputError, match="better than chance"):
        faultless.certify(X.assign(sign="no"), y, max_error=0.1)
    with pytest.raises(InputError, match="0 do not"):
        faultless.certify(*plain_cases(100, 0), **FLOOR)


def test_how_referrals_count(model):
    everyone, some = np.array([[0, 0, 900], [0, 0, 900]]), np.array([[750, 0, 150], [0, 750, 150]])
    for limits in (({"ill": 0.5},), (None, 0.5)):
        assert not terms_of(model, *limits, refer_cost=5).hold(everyone)
    assert not terms_of(model, {"ill": 0.9}, refer_cost=5).hold(some)
    assert terms_of(model, None, 0.01, 0.2, refer_cost=5).hold(some)
    assert not terms_of(model, None, 0.01, 0.17, refer_cost=5).hold(some)


def test_a_ceiling_on_errors_is_for_the_stated_prevalence(model):
    misses_a_fifth = np.array([[800, 200, 0], [0, 9000, 0]])
    assert terms_of(model, None, 0.05).hold(misses_a_fifth)
    assert terms_of(model, None, 0.05, prevalence={"ill": 0.1}).hold(misses_a_fifth)
    assert not terms_of(model, None, 0.05, prevalence={"ill": 0.3}).hold(misses_a_fifth)


def test_the_bound_is_the_exact_binomial_test():
    for failures, cases, limit in itertools.product((0, 1, 5, 30), (30, 59, 400), (0.05, 0.2)):
        exact = binomtest(failures, cases, limit, "less").pvalue <= 0.05
        assert (upper_bound(np.array(failures), np.array(cases), 0.05) <= limit) == exact


def test_skill_is_fishers_exact_test(model):
    terms = terms_of(model, {"ill": 0.5})
    for table in np.random.default_rng(0).integers(0, 12, (60, 2, 2)):
        exact = fisher_exact(table, "greater").pvalue <= 0.05
        assert terms.has_skill(np.column_stack([table, [0, 0]])) == exact


def test_the_search_stops_at_a_failure_and_picks_by_the_users_prices(model):
    truth = np.repeat([0, 1], 100)

    def trial(misses, false_alarms, spend):
        wrong = np.r_[np.arange(100) < misses, np.arange(100) < false_alarms]
        return Outcomes(
            truth ^ wrong,
            np.zeros(200, bool),
            *np.full((2, 200), spend),
            np.empty((200, 0)),
            *np.zeros((2, 200)),
        )

    # At 40 for an error, the totals are 14, 7.8, 9 and, past the failure, 0.
    trials = [trial(0, 20, 10), trial(4, 5, 6), trial(0, 30, 3), trial(9, 0, 0), trial(0, 0, 0)]
    line = candidates(5)
    terms = terms_of(model, {"ill": 0.9})

    def chosen(terms):
        return (
            FixedSequence(terms, Line(line), truth, lambda c: trials[line.index(c)])
            .certificate()
            .policy
        )

    assert chosen(terms) == line[1]
    assert chosen(replace(terms, goal=replace(terms.goal, mean_cost=5.0))) == line[2]
    with pytest.raises(InputError, match="cheapest policy that passed spends 3"):
        chosen(replace(terms, goal=replace(terms.goal, mean_cost=2.0)))


def test_a_referring_policy_with_a_budget_advises_as_it_replays():
    model = estimator(0, refer_cost=10, mean_cost=8, max_cost=36).fit(*draw(200, 0))
    X, y = draw(400, 1)
    certified = model.certify(X, y, max_error=0.1, max_referral=0.7)
    trail, (errors, referrals) = certified.replay(X), certified.certificate_.claims
    assert trail["cost"].mean() <= 8
    assert (referrals.count, errors.cases) == (trail["referred"].sum(), (~trail["referred"]).sum())
    row = int(trail["referred"].argmax())
    tests, advice = walk(certified, X.iloc[row])
    assert (tests, advice.action) == (trail["tests"][row], "refer")
    assert "certified error limits" in advice.reason


def test_simulated_cases_resemble_the_training_cases(model):
    cases = simulate(fitted_policy(model).belief, fitted_policy(model).goal.task, 500, 0)
    scan = cases.values[:, list(PRICES).index("scan")]
    assert [np.nanmedian(scan[cases.truth == k]) for k in (0, 1)] == pytest.approx([3, 0], abs=0.4)
    assert not np.isnan(scan).any()  # in use, a test comes back


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({}, "nothing to certify"),
        ({"max_referral": 0.2}, "not enough by itself"),
        ({"min_sensitivity": 0.9}, "label: floor"),
        ({"min_sensitivity": {"il": 0.9}}, "Did you mean 'ill'"),
        ({"min_sensitivity": {"ill": 90}}, "write 90% as 0.9"),
        ({"min_sensitivity": {"ill": 1}}, "below 1"),
        ({"max_error": 0.1, "confidence": 0.05}, "such as 0.95"),
        (FLOOR, "was fitted on"),
    ],
)
def test_bad_requests(model, terms, message):
    X, y = draw(300, 0)
    with pytest.raises(InputError, match=message):
        model.certify(X[::-1], y[::-1], **terms)


def test_a_safest_candidate_without_skill_does_not_end_the_search(model):
    truth = np.repeat([0, 1], 100)
    said = [0 * truth, truth]  # everyone is ill; then faultless
    line = candidates(2)

    def run(candidate):
        diagnoses = said[line.index(candidate)]
        return Outcomes(
            diagnoses,
            np.zeros(200, bool),
            *np.ones((2, 200)),
            np.empty((200, 0)),
            *np.zeros((2, 200)),
        )

    sequence = FixedSequence(terms_of(model, {"ill": 0.5}), Line(line), truth, run)
    assert sequence.certificate().policy == line[1]
