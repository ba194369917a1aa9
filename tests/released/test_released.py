"""What a release wrote still opens and answers as it did, and its surface is all still there.

Keys may be added and a `reason` reworded. Change a recorded figure only to correct a wrong one.
Where the planner has changed, and after a `retarget`, the orders need only be as good.
"""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released import observe
from samples import clinic

from workup import InputError, Notice, load

RELEASES = sorted(Path(__file__).parent.glob("version*"))
MODELS = [path for release in RELEASES for path in sorted(release.glob("*.workup"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_model = pytest.mark.parametrize("path", MODELS, ids=lambda p: f"{p.parent.name}-{p.stem}")
REPLANNED = {f"version1/{name}" for name in ("panels", "lookahead", "certified")}
REPLANNED |= {f"version2/{name}" for name in ("rounds", "rounds_certified", "waiting")}
SAME_IN_USE = (
    "method",
    "warnings",
    "certificate",
    "gaps",
    "cohort",
    "settings",
    "graph",
    "at_home",
)
pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def recorded(path):
    return json.loads(path.read_text(encoding="utf-8"))


def departures(then, now, place=""):
    """Each place where `now` lacks or changes something that was recorded."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            if key not in now:
                yield f"{place}/{key} is gone"
            elif key != "reason":
                yield from departures(then[key], now[key], f"{place}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from departures(*pair, f"{place}/{index}")
    elif now != (pytest.approx(then, rel=1e-7, abs=1e-10) if isinstance(then, float) else then):
        yield f"{place} was {then!r} and is {now!r}"


def test_a_change_is_a_departure_and_an_addition_is_not():
    then = {"a": [1.0, "x"], "b": {"reason": "old"}}
    assert not list(departures(then, {"a": [1.0, "x"], "b": {"reason": "new", "c": 1}}))
    assert len(list(departures(then, {"a": [1.001, "y"], "b": {}}))) == 3


def total(answers, original):
    """Spend + errors of the replay, or the errors where they have no price."""
    trail, price = answers["trail"], answers["settings"]["error_cost"]
    truth = pd.read_csv(original.with_name("cases.csv"))["outcome"]
    wrong = truth != trail["diagnosis"]
    if isinstance(price, dict):
        rows = zip(truth.map(price), trail["diagnosis"], strict=True)
        price = np.array([row.get(said, 0) if isinstance(row, dict) else row for row, said in rows])
    return np.mean(wrong if price is None else trail["cost"] + price * wrong)


def check_answers(path, original):
    then = recorded(original.with_suffix(".json"))
    now = observe.model_answers(path, original.with_name("cases.csv"))
    name = f"{original.parent.name}/{original.stem}"
    figures = then["validate"]
    # A release gave the figures of the plain replay, which are now kept apart from those of use.
    replayed = {name: figures["policy"][name] for name in ("accuracy", "mean_cost")}
    then["validate"] = {name: figures[name] for name in SAME_IN_USE if name in figures}
    then["validate"]["gaps"]["replay"] = replayed
    assert {*figures} <= {*now["validate"]}
    assert now["validate"]["decision"]["outcome"] != "holds"
    if "refusal" in now:  # where a notice said that the stored frontier does not hold
        assert "Give retarget the training cases" in now["refusal"]
    elif "retargeted" in then:
        truth = pd.read_csv(original.with_name("cases.csv"))["outcome"][:20]
        before, after = (
            np.mean(trail["cost"] + 80 * (truth != trail["diagnosis"]))
            for trail in (then["retargeted"], now["retargeted"])
        )
        assert after <= before + 2 * 80 / 20  # two more errors among these few cases
    then.pop("retargeted", None)
    if name.startswith("version2") and name.endswith("_certified"):
        del then["validate"]["at_home"]  # those were from before it was certified
    if name in REPLANNED:
        if then["attributes"]["certificate_"]:
            assert now["attributes"]["certificate_"]["needs_renewal"]
        before, after = (total(answers, original) for answers in (then, now))
        assert after <= 1.03 * before
        kept = [{"probabilities": advice["probabilities"]} for advice in then["advice"]]
        then = {"settings": then["settings"], "attributes": then["attributes"], "advice": kept}
    if "version1/neural" in name:  # it took one blank for a whole missing panel
        then["validate"]["gaps"] = {"replay": replayed}
    if original.stem == "small_budget":  # its marker was on another scale, which went unremarked
        assert [caution["kind"] for caution in now["validate"]["warnings"]] == ["scale"]
        now["validate"]["warnings"] = []
    assert list(departures(then, now)) == []


@each_model
def test_a_model_file_answers_as_it_did(path):
    check_answers(path, path)


@each_model
def test_a_model_file_saved_again_loses_nothing(path, tmp_path):
    load(path).save(tmp_path / path.name)
    check_answers(tmp_path / path.name, path)


@pytest.mark.parametrize(
    ("release", "name", "why"), [(0, "certified", "panels"), (1, "rounds_certified", "rounds")]
)
def test_a_certificate_needs_renewal_if_the_orders_may_change(release, name, why, tmp_path):
    with pytest.warns(Notice, match=f"needs renewal.*{why}.*certify it again"):
        load(RELEASES[release] / f"{name}.workup").save(tmp_path / "again")
    with pytest.warns(Notice, match="needs renewal"):
        model = load(tmp_path / "again")
    assert not model.certificate_
    assert model.certificate_.claims[0].limit == 0.7
    assert str(model.certificate_).startswith("Needs renewal.")
    model.certify(*clinic(600, seed=2, gaps=0), min_sensitivity={"tumour": 0.7}).save(
        tmp_path / "renewed"
    )
    assert load(tmp_path / "renewed").certificate_


def test_an_old_frontier_of_rounds_cannot_set_a_budget_even_once_saved_again(tmp_path):
    load(RELEASES[1] / "rounds.workup").save(tmp_path / "again")
    with pytest.warns(Notice, match="figures are out of date"):
        model = load(tmp_path / "again")
    with pytest.raises(InputError, match="training cases"):
        model.retarget(mean_cost=20)
    assert not hasattr(model.retarget(error_cost=310), "frontier_")
    model.retarget(*clinic(150), mean_cost=20).save(tmp_path / "redrawn")
    with warnings.catch_warnings(action="error"):
        load(tmp_path / "redrawn")


@each_release
def test_a_study_file_answers_as_it_did(release):
    now = observe.study_answers(release / "pilot.study.json")
    assert list(departures(recorded(release / "study.json"), now)) == []


def test_a_study_of_markers_answers_as_it_did():
    now = observe.marker_answers(RELEASES[1] / "markers.study.json")
    assert list(departures(recorded(RELEASES[1] / "markers.json"), now)) == []


@each_release
def test_the_routes_answer_as_they_did(release):
    now = observe.route_answers(release / "panels.workup")
    then = recorded(release / "routes.json")
    if f"{release.name}/panels" in REPLANNED:
        for before, after in zip(then["advise"], now["advise"], strict=True):
            for name in ("action", "test", "options", "outcomes"):
                assert name in after
                del before[name]
    assert list(departures(then, now)) == []
    now = observe.route_answers(release / "single_tests.workup")
    assert list(departures(recorded(release / "single_tests_routes.json"), now)) == []


@each_release
@pytest.mark.parametrize("surface", [observe.signatures, observe.flags])
def test_every_call_that_worked_still_does(release, surface):
    then, now = recorded(release / f"{surface.__name__}.json"), surface()
    # None of these can break a call. The default is now all cores, which changes no result.
    harmless = "/--jobs/default |/required was True|/repeatable was False|/(id|test|value)/default "
    assert [place for place in departures(then, now) if not re.search(harmless, place)] == []
    demanded = [
        (name, parameter)
        for name, parameters in then.items()
        if parameters is not None
        for parameter, facts in now[name].items()
        if facts["required"] and parameter not in parameters
    ]
    assert demanded == []
