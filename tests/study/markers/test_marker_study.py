from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm

from workup import InputError, MarkerStudy, Study
from workup.study.sampling.sizing import certifying_cases

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def draw(n, seed=0, shifts=(1.2, 0.8, 0)):
    y = np.array(["ill", "well"])[np.arange(n) % 2]
    values = np.random.default_rng(seed).normal(size=(n, len(shifts))) + np.outer(
        y == "ill", shifts
    )
    return pd.DataFrame(np.exp(values)).add_prefix("m"), y


def piloted(n=30, **settings):
    study = MarkerStudy(**{"prevalence": {"ill": 0.5}} | settings)
    study.add_table(*draw(n))
    return study


@pytest.fixture(scope="module")
def study():
    return piloted()


def test_with_many_specimens_it_reaches_the_bayes_error():
    large, (X, y) = piloted(1500), draw(4000, seed=1)
    bayes = norm.cdf(-np.hypot(1.2, 0.8) / 2)
    assert [large.error, large.least_error] == pytest.approx([bayes] * 2, abs=0.02)
    assert np.mean(large.predict(X) != y) == pytest.approx(bayes, abs=0.02)


def test_prediction_follows_the_prevalence_and_the_loss():
    study, nothing = piloted(prevalence={"ill": 0.3}, loss={"ill": 5}), np.full((1, 3), np.nan)
    assert study.predict_proba(nothing)[0] == pytest.approx([0.3, 0.7])
    assert study.predict(nothing).tolist() == ["ill"]


def test_forecasts_fall_from_the_error_toward_the_ceiling(study):
    forecasts = [study.forecast(count) for count in (0, 10, 120, 1000)]
    errors = [forecast.error for forecast in forecasts]
    assert errors[0] == study.error
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] == pytest.approx(study.least_error, abs=0.005)
    assert all(forecast.low < forecast.error < forecast.high for forecast in forecasts)
    assert (study.plan(120).error, study.plan(120).counts) == (errors[2], forecasts[2].counts)


def test_a_floor_adds_the_cases_of_a_certificate(study):
    size = study.needed(sensitivity={"ill": 0.6})
    assert size.to_certify == {"ill": certifying_cases(0.6)}

    def power(n, floor):
        misses = np.arange(n + 1)
        return binom.pmf(misses, n, (1 - floor) / 2) @ (binom.cdf(misses, n, 1 - floor) <= 0.05)

    for floor in (0.6, 0.9):
        assert certifying_cases(floor) == next(n for n in range(1, 999) if power(n, floor) >= 0.8)


def test_the_advice_follows_prices_sizes_and_the_budget():
    assert piloted(costs={"ill": 10}).recommend(budget=60).label == "well"
    lopsided = piloted(floor=0)
    lopsided.add_table(*(part[1::2] for part in draw(200, seed=2)))
    assert lopsided.recommend().label == "ill"
    assert lopsided.recommend(budget=0.5).stop
    assert lopsided.recommend(error_worth=1).stop


def test_an_earlier_table_counts_at_its_discount(study):
    gaps = [piloted(earlier=draw(300, seed=3), discount=d) for d in (0.1, 1)]
    gaps = [each.error - each.least_error for each in (study, *gaps)]
    assert gaps == sorted(gaps, reverse=True)


def test_a_study_with_gaps_and_yes_or_no_comes_back_from_its_file(tmp_path):
    X, y = draw(30)
    X = X.mask(np.arange(90).reshape(30, 3) % 7 == 0).assign(m2=np.where(X["m2"] > 1, "Yes", "no"))
    study = MarkerStudy({0: 0.6}, costs={1: 2}, earlier=(X[:9], 1 * (y[:9] == "ill")))
    study.add_table(X, 1 * (y == "ill"))
    before = study.error
    study.add("1", {"M0": "2,5", "m2": True})
    assert study.specimens[-1].results == {"m0": 2.5, "m1": None, "m2": 1}
    study.undo()
    study.save(tmp_path / "s")
    again = MarkerStudy.load(tmp_path / "s")
    assert (again.specimens, again.error) == (study.specimens, before)
    with pytest.raises(InputError, match=r"MarkerStudy\.load"):
        Study.load(tmp_path / "s")


def test_a_file_of_version_2_opens():
    study = MarkerStudy.load(Path(__file__).parents[1] / "version2.study.json")
    assert (study.counts, study.markers) == ({"ill": 4, "well": 4}, ("m0", "m1", "m2"))
    assert study.prevalence == {"ill": 0.3, "well": 0.7}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X[:5], y[:5]), "'well' has too few specimens: 2"),
        (lambda X, y: (X.assign(m1=4), y), "'m1' is constant"),
        (lambda X, y: (X.assign(m1="high"), y), "'m1' holds 'high'"),
        (lambda X, y: (X.assign(m1=np.inf), y), "'m1' holds 'inf'"),
        (lambda X, y: (np.ones((30, 51)), y), "the limit is 50"),
        (lambda X, y: (X, y[1:]), "a class for each"),
        (lambda X, y: (X, [None, *y[1:]]), "Specimen 1 has no class"),
    ],
)
def test_a_bad_table_gets_a_message_and_leaves_nothing(change, message):
    study = MarkerStudy()
    with pytest.raises(InputError, match=message):
        study.add_table(*change(*draw(30)))
    assert (study.specimens, study.markers) == ((), ())


def test_slips_are_refused(study):
    for action, message in [
        (lambda: study.add("il", {"m0": 1}), "Did you mean 'ill'"),
        (lambda: study.add("ill", {"m7": 1}), "Unknown marker"),
        (lambda: study.needed(accuracy=80), "between 0 and 1"),
        (lambda: study.needed(accuracy=0.8, chance=80), "chance is a share between 0 and 1"),
        (study.needed, "State a goal"),
        (lambda: study.forecast(1001), "limit"),
    ]:
        with pytest.raises(InputError, match=message):
            action()


def studied(X, y, **settings):
    study = MarkerStudy(**settings)
    study.add_table(X, y)
    return study


@pytest.mark.parametrize(("ill", "well"), [(0.3, 0.0), (0.8, 0.2)])
def test_a_yes_or_no_marker_promises_only_what_its_counts_allow(ill, well):
    signs = np.concatenate([np.arange(300) < 300 * share for share in (ill, well)])
    study = studied(pd.DataFrame({"sign": signs}), np.repeat(["ill", "well"], 300))
    accuracy = (ill + 1 - well) / 2
    assert 1 - study.error == pytest.approx(accuracy, abs=0.02)
    assert study.needed(accuracy + 0.05).specimens is None
    assert study.needed(sensitivity={"ill": ill + 0.1}).specimens is None
    assert study.needed(sensitivity={"ill": ill - 0.1}).specimens == 0


def test_an_uncertain_prevalence_widens_the_forecast_and_spelling_makes_no_class():
    X, y = np.random.default_rng(0).normal(size=(200, 1)), ["ill", "well", "Ill ", "well"] * 50
    known, unsure = (studied(X, y, prevalence={"ill": 0.3}, prevalence_worth=w) for w in (None, 5))
    assert known.counts == {"ill": 100, "well": 100}
    assert unsure.estimate_error().rmse > 0.15 > 0.03 > known.estimate_error().rmse
