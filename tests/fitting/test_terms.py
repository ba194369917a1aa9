"""Terms as a goal and in a certificate, against closed forms and the exact optimum."""

import itertools

import numpy as np
import pandas as pd
import pytest
from samples import abdomen, abdomen_menu, walk
from scipy.stats import binom, binomtest, norm

from benchmarks.terms import GOALS, Clinic, in_use
from workup import Cascade, InputError, load, validate
from workup.cascade.base import fitted_policy
from workup.certification.exact_tests import ExactTests
from workup.certification.sequence import FixedSequence, Line
from workup.flowchart.scoring import scored_flowchart
from workup.policy.certificate import Candidate
from workup.policy.goal import Goal
from workup.policy.trail import Outcomes
from workup.problem.settings import Settings
from workup.report.flowchart.page import caveats

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

QUICK = {"belief": "gaussian", "random_state": 0}
PATHWAY = {"max_missed": {"ill": 0.03, "well": 0.08}}


@pytest.fixture(scope="module")
def model():
    return Cascade(abdomen_menu(), terms=PATHWAY, refer_cost=150, **QUICK).fit(*abdomen(1000))


def exact_tests(model, terms, **settings):
    task = fitted_policy(model).goal.task
    return ExactTests.of(Goal.of(task, Settings(error_cost=9, refer_cost=1, **settings)), terms)


def test_the_optimum_of_one_free_test_has_a_closed_form():
    clinic, (missed, operated) = Clinic(0.3, (2.0,), (0,)), (0.02, 0.05)
    low, high = 2 + norm.ppf(missed), norm.isf(operated)
    referred = sum(p * np.diff(norm.cdf([low, high], mean))[0] for p, mean in ((0.3, 2), (0.7, 0)))
    found = clinic.optimum({"max_missed": {1: missed, 0: operated}}, 100)
    assert found == pytest.approx(100 * referred, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(GOALS)[::2])
def test_terms_are_met_near_the_optimum(name):
    (clinic, terms, refer_cost), found = GOALS[name], []
    for seed in range(8):
        model = Cascade(clinic.menu, terms=terms, refer_cost=refer_cost, **QUICK)
        found.append(in_use(model.fit(*clinic.draw(3000, 7, seed)), clinic, terms))
    totals, excess = map(np.array, zip(*found, strict=True))
    assert totals.mean() < 1.15 * clinic.optimum(terms, refer_cost)
    assert np.abs(excess.mean(axis=0)).max() < 1


@pytest.mark.parametrize("certified", [False, True])
def test_a_floor_alone_gets_the_best_specificity(certified):
    clinic, floor = Clinic(0.4, (1.0, 1.0, 1.5), (0, 5, 20)), {"min_sensitivity": {1: 0.95}}
    model = Cascade(clinic.menu, terms=None if certified else floor, **QUICK)
    model.fit(*clinic.draw(2000, 1))
    model = model.certify(*clinic.draw(3000, 2), **floor) if certified else model
    X, ill = clinic.draw(20_000, 3)
    said = model.predict(X)
    sensitivity, specificity = said[ill == 1].mean(), 1 - said[ill == 0].mean()
    assert 0.94 < sensitivity < 0.975
    assert specificity > norm.cdf(np.linalg.norm(clinic.shifts) - norm.ppf(sensitivity)) - 0.025


@pytest.mark.slow
@pytest.mark.parametrize("goal", [{"mean_cost": 20}, {"max_cost": 60}, {"max_rounds": 2}])
def test_terms_keep_to_the_other_limits(goal):
    model = Cascade(abdomen_menu(), terms=PATHWAY, refer_cost=300, **goal, **QUICK)
    X, y = abdomen(3000, seed=1)
    trail = model.fit(*abdomen(600)).replay(X)
    missed = (trail["diagnosis"] != y) & ~trail["referred"]
    assert missed[y == "ill"].mean() < 0.07  # one fit, on 210 ill
    assert missed[y == "well"].mean() < 0.12
    assert trail["cost"].mean() <= 1.1 * goal.get("mean_cost", np.inf)
    assert trail["cost"].max() <= goal.get("max_cost", np.inf)


def test_a_model_with_terms_is_saved_advises_and_is_certified(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, (X, y) = load(tmp_path / "model"), abdomen(800, seed=1)
    trail = model.replay(X)
    assert (loaded.terms, loaded.certificate_) == (PATHWAY, None)
    assert loaded.replay(X).equals(trail)
    tests, advice = walk(loaded, X.iloc[row := int(trail["referred"].argmax())])
    assert (tests, advice.action) == (trail["tests"][row], "refer")
    assert "the error limits that were set" in advice.reason
    certified = loaded.certify(X, y)
    trail = certified.replay(X)
    missed = (trail["diagnosis"] != y) & ~trail["referred"]
    for claim in certified.certificate_.claims:
        assert (claim.kind, claim.count) == ("missed", missed[y == claim.label].sum())
        assert binomtest(claim.count, claim.cases, claim.limit, "less").pvalue <= 0.05


def test_the_price_of_a_referral_is_not_set_against_a_count_of_errors(model):
    decision = validate(model, *abdomen(1500, seed=1), fixed_panel=False)["decision"]
    assert "calling everyone" not in decision["reason"]


def test_a_flowchart_says_how_it_stands_with_the_terms(model):
    fitted, (X, y) = fitted_policy(model), abdomen(600, seed=1)
    past, new = (fitted.goal.task.cases(*each) for each in (abdomen(1000), (X, y)))
    scored = scored_flowchart(fitted, past, 8, score_on=new)
    done = scored.chart.outcomes(new.values)
    missed = ((done.diagnosis != new.truth) & ~done.referred)[y == "ill"].mean()
    assert f"'ill' of at most 3%. The flowchart has {missed:.1%}" in caveats(scored)[0]


def test_retargeting_meets_the_terms_again_or_asks_for_cases(model):
    with pytest.raises(InputError, match="training cases"):
        model.retarget(refer_cost=500)
    X, y = abdomen(1000)
    dearer = model.retarget(X, y, refer_cost=1000)
    assert dearer.replay(X)["referred"].mean() < model.replay(X)["referred"].mean() / 2
    assert not model.retarget(terms=None, refer_cost=None).replay(X)["referred"].any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"refer_cost": 5}, "needs error_cost.*or a requirement"),
        ({"terms": {"max_miss": {"ill": 0.1}}}, "Did you mean 'max_missed'"),
        ({"terms": {"max_missed": 0.1}}, "label: ceiling"),
        ({"terms": {"max_missed": {"ill": 2}}}, "write 90% as 0.9"),
        ({"terms": [0.1]}, "terms must be like"),
        ({"terms": PATHWAY, "max_cost": 5}, "No policy meets these requirements.*raise the budget"),
    ],
)
def test_bad_terms(settings, message):
    with pytest.raises(InputError, match=message):
        Cascade(abdomen_menu(), **settings, **QUICK).fit(*abdomen(300))


def test_the_new_terms_are_exact_binomial_tests(model):
    for wrong, right, referred in itertools.product((0, 2, 9), (40, 300), (0, 200)):
        counts = np.array([[right, wrong, referred], [wrong, right, referred]])
        for terms, n in (
            ({"max_missed": {"ill": 0.05}}, right + wrong + referred),
            ({"min_predictive_value": {"well": 0.95}}, right + wrong),
        ):
            exact = binomtest(wrong, n, 0.05, "less").pvalue <= 0.05
            assert exact_tests(model, terms).hold(counts) == exact


def test_a_predictive_value_is_for_the_stated_prevalence(model):
    counts, ppv = (
        np.array([[9000, 1000, 0], [500, 9500, 0]]),
        {"min_predictive_value": {"ill": 0.8}},
    )
    assert exact_tests(model, ppv).hold(counts)  # 95%
    assert exact_tests(model, ppv, prevalence={"ill": 0.22}).hold(counts)  # 84%
    assert not exact_tests(model, ppv, prevalence={"ill": 0.17}).hold(counts)  # 79%


def test_an_unrecorded_test_counts_against_a_predictive_value(model):
    tests = exact_tests(model, {"min_predictive_value": {"well": 0.95}})
    assert tests.hold(np.array([[200, 0, 0, 0], [0, 200, 30, 0]]))
    assert not tests.hold(np.array([[170, 0, 30, 0], [0, 200, 0, 0]]))


def test_a_line_tried_from_both_ends_keeps_its_confidence(model):
    """Just one cut-off meets both floors, so nearly every certificate would be false."""
    floors = {"min_sensitivity": {"ill": norm.cdf(1), "well": norm.cdf(1)}}
    tests, cuts = exact_tests(model, floors), np.linspace(0, 2, 20)
    weights, truth = ((1.0, 1.0), None), np.repeat([0, 1], 150)
    line = Line([Candidate(*weights, "share", cut, np.inf, 0.0, *weights) for cut in cuts], True)
    rng, given, nothing = np.random.default_rng(0), [], np.zeros(300)
    for shift in [2] * 100 + [3.2] * 5:
        marker = pd.Series(rng.normal(shift * (truth == 0)))

        def run(candidate, marker=marker):
            said = (marker < candidate.threshold).to_numpy(int)
            return Outcomes(said, nothing > 0, nothing, nothing, nothing[:, None], nothing, nothing)

        given.append(bool(FixedSequence(tests, line, truth, run).passed()))
    assert sum(given[:100]) <= binom.ppf(0.99, 100, 0.05)
    assert all(given[100:])
