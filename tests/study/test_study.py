import numpy as np
import pandas as pd
import pytest

from workup import InputError, Notice, Study
from workup.study.study import error_history

PRIOR = {"healthy": [4, 2, 1], "ill": [1, 2, 3]}
HALVES = {"healthy": 0.5, "ill": 0.5}
COLUMNS = {"marker": ["neg", "pos"], "age": {"cuts": [50, 65]}}


def test_only_random_specimens_move_an_uncertain_prevalence():
    loose, known = Study(PRIOR, HALVES, prevalence_worth=4), Study(PRIOR, HALVES)
    loose.add("ill", 2)
    assert loose.prevalence == HALVES
    for study in (loose, known):
        study.add("ill", 2, drawn="random")
    assert loose.prevalence == pytest.approx({"healthy": 0.4, "ill": 0.6})
    assert known.prevalence == HALVES


def test_a_tie_is_shown_and_drawn_by_prevalence():
    def advice(seed):
        study = Study({"a": [50, 1], "b": [1, 50]}, [0.8, 0.2], guard=False, random_state=seed)
        return study.recommend("one-step")

    assert advice(0).tied == ("a", "b")
    assert "tie" in advice(0).reason
    assert advice(0) == advice(0)
    assert 65 < sum(advice(seed).label == "a" for seed in range(100)) < 95


def test_the_floor_comes_before_the_gain():
    prior = {"known": [200, 100, 50], "new": [1, 1, 1]}
    study = Study(prior, [0.5, 0.5], floor=0.25, guard=False)
    for step in range(8):
        study.add(study.recommend(budget=30 - step).label, step % 3)
    assert [one.number for one in study.specimens if one.label == "known"] == [4, 8]
    study.undo(8)
    assert study.recommend("random").label == "known"
    study.add("known", 0)
    assert study.plan(12).counts == {"known": 3, "new": 9}
    three = Study({**prior, "other": [1, 2, 1]}, floor={"known": 0.25}, guard=False).plan(12)
    assert three.counts["known"] == 3
    with pytest.warns(Notice, match="0 of its 12 specimens from 'known'"):
        assert not Study(prior, [0.5, 0.5], guard=False).plan(12).survives_flat


def test_prices_and_budgets():
    study = Study(PRIOR, HALVES, costs={"healthy": 0.1, "ill": 5}, guard=False)
    advice = study.recommend(budget=0.3)
    assert (advice.label, advice.ahead) == ("healthy", {"healthy": 3, "ill": 0})
    spent = study.recommend(budget=0.05)
    assert (spent.stop, spent.label) == (True, None)
    assert study.recommend(error_worth=1).stop
    assert not study.recommend(error_worth=1000).stop


def test_advice_is_checked_against_a_flat_prior():
    study = Study({"a": [1, 1, 1], "b": [300, 200, 100]}, [0.5, 0.5], guard=False)
    for bin in (0, 1, 2, 0, 1, 0):
        study.add("a", bin)
    advice = study.recommend(budget=20)
    assert (advice.label, advice.flat_choice, advice.survives_flat) == ("a", ("b",), False)
    assert advice.balanced_choice == ("b",) == (study.recommend("balanced").label,)


def test_results_find_their_bin():
    study = Study({"a": 1, "b": 1}, columns=COLUMNS)
    results = [("neg", 49.9), ("neg", 50), ("POS", "65"), ("pos", "<50")]
    assert [study.add("a", {"Age": age, "marker": m}).bin for m, age in results] == [0, 1, 5, 3]


def test_a_table_is_added_whole_or_not_at_all():
    study = Study({"a": 1, "b": 1}, columns=COLUMNS)
    table = pd.DataFrame({"y": ["a", "b"], "age": [30, np.nan], "marker": "pos", "id": [7, 8]})
    with pytest.raises(InputError, match="Specimen 2 of the table: 'age' is empty"):
        study.add_table(table, "y")
    assert not study.specimens
    study.add_table(table.fillna(70), "y")
    assert study.counts == {"a": [0, 0, 0, 1, 0, 0], "b": [0, 0, 0, 0, 0, 1]}


def test_undo_restores_every_figure_and_history_ends_at_the_present():
    study = Study(PRIOR)
    study.add("healthy", 0, drawn="random")
    before = study.estimate_error(), study.prevalence
    study.add("ill", 0, drawn="random")
    assert study.undo().number == 2
    assert (study.estimate_error(), study.prevalence) == before
    assert study.add("ill", 1).number == 3
    assert error_history(study)[1] == pytest.approx(before[0])
    assert error_history(study)[-1] == pytest.approx(study.estimate_error())
    with pytest.raises(InputError, match="undone already"):
        study.undo(2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prior": {"a": [1, 0], "b": [1, 1]}}, "'a' must be positive"),
        ({"prior": {"a": [1, -2], "b": [1, 1]}}, "not -2"),
        ({"prior": {"a": [1, np.nan], "b": [1, 1]}}, "finite numbers"),
        ({"prior": {"a": [1, 1], "b": [1, 1, 1]}}, "3 numbers, but there are 2 bins"),
        ({"prior": {"a": [1, 1]}}, "two classes"),
        ({"prior": {"a": 1, "b": 1}}, "number of bins"),
        ({"prior": dict.fromkeys("ab", [1] * 4097)}, "4,097 bins; the limit is 4,096"),
        ({"columns": {str(n): [0, 1] for n in range(80)}}, "the limit is 4,096"),
        ({"columns": {"x": {"cuts": [2, 1]}}}, "must increase"),
        ({"prevalence": {"healthy": 0.5, "ill": 0.6}}, "sum to 1"),
        ({"prevalence": {"healthy": 0.5, "il": 0.5}}, "Did you mean 'ill'"),
        ({"costs": {"ill": 0}}, "above 0"),
        ({"floor": 0.6}, "sum to 1.2"),
        ({"loss": [[0, 1]]}, "2 by 2"),
        ({"loss": {"ill": -1}}, "negative"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Study(**{"prior": PRIOR, **settings})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.add("sick", 0), "Unknown class 'sick'"),
        *((lambda study, b=b: study.add("ill", b), "Unknown bin") for b in (3, -1, 0.5, True, "x")),
        (lambda study: study.add("ill", {"x": 1}), "no columns"),
        (lambda study: study.add("ill", 0, drawn="rand"), "Did you mean 'random'"),
        (lambda study: study.gain("ill", m=-1), "whole number"),
        (lambda study: study.gain("ill", m=10**9), "limit is 1,000"),
        (lambda study: study.recommend("horizon"), "needs a budget"),
        (lambda study: study.recommend("greedy"), "Unknown rule"),
        (lambda study: study.recommend(budget=1e12), "limit is 1,000"),
        (lambda study: study.plan(), "number of specimens"),
        (lambda study: study.simulate(1000, repetitions=10**6), "fewer repetitions"),
        (lambda study: study.estimate_error(["ill"]), "each of the 3 bins"),
    ],
)
def test_bad_calls_change_nothing(call, message):
    study = Study(PRIOR, HALVES)
    with pytest.raises(InputError, match=message):
        call(study)
    assert not study.specimens


def test_many_classes_can_stop():
    study = Study({name: np.roll([4, 2, 1, 1], name) for name in range(5)}, [0.2] * 5, guard=False)
    assert study.recommend(error_worth=20).stop
    assert not study.recommend(error_worth=2000).stop
