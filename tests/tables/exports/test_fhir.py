"""FHIR Observations as an export."""

import json

import pandas as pd
import pytest

from workup import InputError, Notice, pivot
from workup.data.frames import as_table

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def coded(name, code="2823-3", system="http://loinc.org"):
    return {"coding": [{"system": system, "code": code, "display": name}]}


def observation(value=4.1, hour=8, **fields):
    quantity = {"valueQuantity": {"value": value, "unit": "mEq per litre", "code": "mmol/L"}}
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": coded("K"),
        "subject": {"reference": "Patient/a"},
        "effectiveDateTime": f"2024-03-01T{hour:02}:00:00+01:00",
        **(quantity if value is not None else {}),
        **fields,
    }


@pytest.fixture
def ndjson(saved):
    return lambda *resources: saved("\n".join(map(json.dumps, resources)), "export.ndjson")


@pytest.mark.parametrize(
    "first",
    [
        *({"status": s} for s in ("registered", "preliminary", "cancelled", "entered-in-error")),
        {"value": None},
        {"value": None, "dataAbsentReason": {"coding": [{"code": "error"}]}},
        {"focus": [{"reference": "Patient/fetus"}]},
        {"modifierExtension": [{"url": "urn:example:void"}]},
        {"subject": {"reference": "Device/a"}},
    ],
    ids=str,
)
def test_only_a_patients_final_results_count(ndjson, first):
    path = ndjson(observation(**{"value": 7.9} | first), observation(4.1, 9, status="amended"))
    with pytest.warns(Notice, match="Left out 1 "):
        assert pivot(path).to_dict("records") == [{"patient": "a", "K": 4.1}]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"valueQuantity": {"value": 0.01, "comparator": "<"}}, "<0.01"),
        ({"valueQuantity": {"value": 0}}, 0),
        ({"valueInteger": 0}, 0),
        ({"valueBoolean": False}, "false"),
        ({"valueString": " trace "}, "trace"),
        ({"valueCodeableConcept": coded("Detected") | {"text": "pos!"}}, "Detected"),
        ({"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 80}}}, "1:80"),
        ({"valueRange": {"low": {"value": 2}, "high": {"value": 5}}}, "2 to 5"),
    ],
)
def test_each_kind_of_value(ndjson, fields, expected):
    assert pivot(ndjson(observation(None, **fields)))["K"].tolist() == [expected]


def test_components_are_tests_with_their_codes_and_units(ndjson):
    parts = [
        {"code": coded("BP", "8480-6"), "valueQuantity": {"value": 120, "code": "mm[Hg]"}},
        {"code": coded("BP", "dia", "urn:lab"), "valueQuantity": {"value": 80, "unit": "mmHg"}},
        {"code": coded("Mean", "8478-0"), "dataAbsentReason": {"text": "not done"}},
    ]
    path = ndjson(observation(None, component=parts), {"resourceType": "Patient"})
    cases = pivot(path, dictionary=[{"column": "systolic", "code": "http://loinc.org|8480-6"}])
    assert cases.to_dict("records") == [{"patient": "a", "systolic": 120, "BP": 80}]
    reading = as_table(cases).reading("BP")
    assert (reading.code, reading.unit) == ("urn:lab|dia", "mmHg")
    assert list(pivot(path)) == ["patient", "BP (8480-6)", "BP (urn:lab|dia)"]


def test_an_observation_that_was_withdrawn_later_does_not_count(ndjson):
    versions = [
        observation(7.9, id="1", status=status, meta={"lastUpdated": f"2024-03-02T{time}"})
        for status, time in (("entered-in-error", "10:30:00Z"), ("final", "11:00:00+01:00"))
    ]
    assert pivot(ndjson(*versions, observation(4.1, 9, id="2")))["K"].tolist() == [4.1]


def test_a_date_alone_is_never_taken_to_be_early(ndjson):
    path = ndjson(observation(1, 8), observation(2, effectiveDateTime="2024-03-01"))
    assert pivot(path, take="last", before="2024-03-01T23:00Z")["K"][0] == 1
    assert pivot(path, take="last", before="2024-03-02")["K"][0] == 2


def test_a_folder_of_bundles_is_joined_by_the_patients_own_ids(tmp_path):
    for number, name in enumerate("ab"):
        entries = [
            {"resource": observation(number, subject={"reference": "urn:uuid:1"})},
            {"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": name}},
        ]
        bundle = json.dumps({"resourceType": "Bundle", "entry": entries}, indent=number or None)
        (tmp_path / f"{name}.json").write_text(bundle, "utf-16" if number else "utf-8-sig")
    cases = pivot(tmp_path, join=pd.DataFrame({"patient": ["b", "a"]}))
    assert cases.to_dict("list") == {"patient": ["b", "a"], "K": [1, 0]}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(observation(status="done")), "line 2: An Observation is not valid.*status"),
        (json.dumps(observation())[:-9], "line 2 is not valid JSON"),
        (json.dumps(observation()).replace("mmol", "mg"), "'K' is in the units"),
        (json.dumps(observation(effectiveDateTime="2024-13-45")), "is not a time"),
        (json.dumps([observation(resourceType="observation")]), "not a type of FHIR resource"),
        ('{"resourceType": "Bundle", "entry": 3}', "entries of a Bundle"),
    ],
)
def test_a_fault_is_named(saved, second, message):
    with pytest.raises(InputError, match=message):
        pivot(saved(f"{json.dumps(observation())}\n{second}\n"))


def test_the_synthetic_patients(data_folder):
    cases = pivot(data_folder / "fhir" / "observations.ndjson").set_index("patient")
    names = {reading.code: name for name, reading in as_table(cases).readings.items()}
    assert (cases.shape, cases.count().sum()) == ((20, 16), 288)
    assert cases[names["718-7"]].mean() == pytest.approx(14.3886, abs=1e-4)
    for take, expected in {"first": 13.26, "last": 15.47}.items():
        found = pivot(data_folder / "fhir" / "bundle.json", take=take)[names["718-7"]]
        assert found.tolist() == pytest.approx([expected], abs=0.005)
