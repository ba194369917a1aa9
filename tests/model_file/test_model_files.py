import io
import json
import re
import shutil
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import clinic, clinic_menu

from workup import Cascade, InputError, load
from workup.cascade.base import fitted_policy
from workup.model_file import archive


@pytest.fixture(scope="module")
def model():
    errors = {"well": 100, "renal": 200, "tumour": {"well": 900, "renal": 300}}
    return Cascade(clinic_menu(), error_cost=errors, random_state=3).fit(*clinic(120))


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "m.workup")
    return tmp_path / "m.workup"


def rewrite(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: change(name, old.read(name)) for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, data in members.items():
            new.writestr(name, data)


def test_a_model_comes_back_whole(model, path):
    loaded = load(path)
    assert loaded.get_params() == model.get_params()
    assert list(loaded.feature_names_in_) == list(model.feature_names_in_)
    pd.testing.assert_frame_equal(loaded.frontier_, model.frontier_)
    loaded.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


def test_every_truncation_and_flipped_byte_is_refused_or_harmless(model, path):
    whole, advice = path.read_bytes(), model.advise({"scan": 2})
    for position in np.linspace(0, len(whole) - 1, 60).astype(int):
        path.write_bytes(whole[:position])
        with pytest.raises(InputError, match="damaged or truncated"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        try:
            loaded = load(path)
        except InputError:
            continue
        assert loaded.advise({"scan": 2}) == advice


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "version 99.*Upgrade"),
        ({"content": {}}, "damaged"),
        ({"format": "x"}, "not a"),
    ],
)
def test_other_documents_are_refused(path, change, message):
    rewrite(path, lambda n, data: json.dumps(json.loads(data) | change) if "json" in n else data)
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("goal", "task", "classes"), None),
        (("settings", "error_cost"), {"type": "mapping", "items": 3}),
        (("belief", "kind"), []),
        (("goal", "task", "columns"), []),
        (("seed",), "x"),
    ],
)
def test_a_part_of_the_wrong_type_or_size_is_damage(path, place, value):
    def spoil(name, data):
        if "json" not in name:
            return data
        document = json.loads(data)
        reduce(getitem, place[:-1], document["content"])[place[-1]] = value
        return json.dumps(document)

    rewrite(path, spoil)
    with pytest.raises(InputError, match="damaged"):
        load(path)


@pytest.mark.parametrize("fault", [TypeError, AttributeError])
def test_a_fault_in_the_code_is_not_blamed_on_the_file(path, monkeypatch, fault):
    def advise(*_):
        raise fault

    monkeypatch.setattr(Cascade, "advise", advise)
    with pytest.raises(fault):
        load(path)


def test_pickles_and_overstated_arrays_are_refused(path):
    pickled, overstated = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(overstated, header)
    for stream, cause in ((pickled, "allow_pickle"), (overstated, "shorter")):
        rewrite(path, lambda name, data, s=stream: s.getvalue() if "npy" in name else data)
        with pytest.raises(InputError, match=cause):
            load(path)


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        load(path)


@pytest.mark.filterwarnings("ignore:This model has lost")
@pytest.mark.parametrize("version", range(1, archive.FORMAT_VERSION + 1))
def test_a_file_of_each_format_version_opens_whole_and_answers_as_it_did(version):
    """The file holds every kind of record. Never write it again: add one for each new version."""
    folder = Path(__file__).parent
    model = load(folder / f"cascade-v{version}.workup")
    recorded = pd.read_csv(folder / "cascade-v1.csv")
    answers = ["diagnosis", "referred", "cost", "p_ill"]
    pd.testing.assert_frame_equal(model.replay(recorded)[answers], recorded[answers], atol=1e-9)
    assert model.belief_weights_ == {"gaussian": 0.4, "subgroups": 0.3, "forest": 0.3}
    assert (model.error_cost, model.planner) == ({"ill": 200, "well": 100}, "lookahead")
    assert model.menu_.price(["grade", "labs"]) == 8
    assert model.partial_correlations_.shape == (4, 4)
    assert fitted_policy(model).tuned is not None  # though its panel cost it the certificate
    assert len(model.frontier_) > 1
    if version == 2:
        assert model.retarget(mean_cost=4).frontier_["chosen"].sum() == 1
    else:  # the first planner drew its frontier, and valued its panel differently
        with pytest.raises(InputError, match="training cases"):
            model.retarget(mean_cost=4)


def changed_array(path, place, change):
    """The model in a copy of the file, with the array at this place in its document changed."""
    with zipfile.ZipFile(path) as file:
        name = reduce(getitem, place, json.loads(file.read("content.json"))["content"])["array"]
        stream = io.BytesIO()
        np.save(stream, change(np.load(io.BytesIO(file.read(name)))))
    copy = Path(shutil.copy(path, path.with_name("changed")))
    rewrite(copy, lambda member, data: stream.getvalue() if member == name else data)
    return load(copy)


@pytest.mark.parametrize(
    "place", [("calibrator", "knots"), ("calibrator", "floors"), ("binning", "level_scores")]
)
def test_what_gives_the_numbers_their_meaning_comes_from_the_file(model, path, place):
    case = {"scan": 2, "marker": 3, "urine": "heavy"}
    assert changed_array(path, place, lambda array: array).advise(case) == model.advise(case)
    changed = changed_array(path, place, lambda array: array + 1).advise(case)
    assert changed.probabilities != pytest.approx(model.advise(case).probabilities, rel=1e-4)


def test_the_stored_names_are_those_of_the_newest_version(tmp_path):
    """If this fails, the schema has changed: see CONTRIBUTING.md."""
    fixture = Path(__file__).with_name(f"cascade-v{archive.FORMAT_VERSION}.workup")
    for source in (fixture, fixture.with_name("cascade-v1.workup")):
        load(source).save(tmp_path / "again")
        with zipfile.ZipFile(fixture) as then, zipfile.ZipFile(tmp_path / "again") as now:
            documents = (re.sub(rb"arrays/\w+", b"", z.read("content.json")) for z in (then, now))
            assert json.loads(next(documents)) == json.loads(next(documents))
