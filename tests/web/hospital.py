"""A model with codes, and what a hospital's records system would send about its patients."""

import time
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache

import jwt
import numpy as np
import pandas as pd
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from workup import Cascade

LOINC, LOCAL = "http://loinc.org", "urn:example:lab"
# Each column's unit, system and code.
COLUMNS = {
    "age": ("years", LOINC, "30525-0"),
    "sex": ("", LOINC, "46098-0"),
    "pulse": ("/min", LOINC, "8867-4"),
    "wbc": ("10*3/uL", LOINC, "6690-2"),
    "hb": ("g/dL", LOINC, "718-7"),
    "crp": ("mg/L", LOINC, "1988-5"),
    "egfr": ("mL/min", LOINC, "33914-3"),
    "urine": ("", LOCAL, "U,1"),
    "ct": ("", LOCAL, "CT"),
    "noise": ("U/L", LOCAL, "N"),
}
TESTS = {
    "age": {"cost": 0},
    "sex": {"cost": 0},
    "pulse": {"cost": 0},
    "blood count": {"cost": 5, "reveals": "wbc|hb"},
    "crp": {"cost": 8},
    "egfr": {"cost": 4},
    "urine": {"cost": 2},
    "ct": {"cost": 60, "not_if": "egfr < 30"},
    "noise": {"cost": 25},
}


def patients(n=400, seed=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.4
    cases = {
        "age": rng.integers(18, 70, n) + 10 * ill,
        "sex": np.where(rng.random(n) < 0.4 + 0.2 * ill, "Male", "Female"),
        "pulse": rng.normal(75 + 6 * ill, 10).round(),
        "wbc": rng.normal(8 + 3 * ill, 2).round(1),
        "hb": rng.normal(14 - ill, 1.2).round(1),
        "crp": rng.normal(20 + 8 * ill, 5).round(1),
        "egfr": rng.uniform(15, 90, n).round(),
        "urine": np.array(["clear", "trace", "heavy"])[rng.binomial(2, 0.25 + 0.3 * ill)],
        "ct": rng.normal(3 * ill).round(2),
        "noise": rng.normal(50, 5, n).round(),
    }
    return pd.DataFrame(cases), pd.Series(np.where(ill, "ill", "well"))


def fitted(X=None, tests=(), columns=(), **settings):
    """`tests` and `columns` have the cells to change, in the price list and the dictionary."""
    cases, y = patients()
    X, tests, columns = cases if X is None else X, dict(tests), dict(columns)
    menu = [
        {"test": name, "code": f"{LOCAL}|order {name}"} | row | tests.get(name, {})
        for name, row in TESTS.items()
        if name in X or "reveals" in row
    ]
    dictionary = [
        {"column": name, "unit": unit, "code": f"{system}|{code}"} | columns.get(name, {})
        for name, (unit, system, code) in COLUMNS.items()
        if name in X
    ]
    usual = {"error_cost": 600, "belief": "gaussian", "planner": "greedy", "random_state": 0}
    return Cascade(menu, dictionary=pd.DataFrame(dictionary), **usual | settings).fit(X, y)


def ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat(timespec="seconds")


def observation(column, value, hours=1, unit=None, **changes):
    usual, system, code = COLUMNS[column]
    resource = {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": system, "code": code}]},
        "subject": {"reference": "Patient/p7"},
        "effectiveDateTime": ago(hours),
    }
    if isinstance(value, str):
        resource["valueCodeableConcept"] = {"text": value}
    elif value is not None:
        unit = usual if unit is None else unit
        resource["valueQuantity"] = {"value": value} | ({"code": unit} if unit else {})
    return {key: part for key, part in (resource | changes).items() if part is not None}


def order(test, hours=1, **changes):
    return {
        "resourceType": "ServiceRequest",
        "id": test.replace(" ", "-"),
        "status": "active",
        "intent": "order",
        "code": {"coding": [{"system": LOCAL, "code": f"order {test}"}]},
        "subject": {"reference": "Patient/p7"},
        "authoredOn": ago(hours),
    } | changes


def bundle(resources):
    entries = [{"resource": resource} for resource in resources]
    return {"resourceType": "Bundle", "type": "searchset", "total": len(entries), "entry": entries}


def call(observations=(), orders=(), age=50, sex="female", drafts=None):
    born = datetime.now() - timedelta(days=365.25 * age + 100)
    patient = {
        "resourceType": "Patient",
        "id": "p7",
        "gender": sex,
        "birthDate": f"{born:%Y-%m-%d}",
    }
    context = {"userId": "Practitioner/1", "patientId": "p7", "encounterId": "e1"}
    if drafts is not None:
        resources = [order(test, status="draft") for test in drafts]
        selections = [f"ServiceRequest/{each['id']}" for each in resources]
        context |= {"selections": selections, "draftOrders": bundle(resources)}
    return {
        "hook": "patient-view" if drafts is None else "order-select",
        "hookInstance": str(uuid.uuid4()),
        "context": context,
        "prefetch": {
            "patient": patient,
            "observations": bundle(observations),
            "orders": bundle(orders) if orders else None,
        },
    }


def call_with(results, **others):
    observed = [observation(name, v) for name, v in results.items() if name not in ("age", "sex")]
    return call(observed, age=results["age"], sex=results["sex"].lower(), **others)


@cache
def private_key(kid):
    if kid == "rsa":
        return rsa.generate_private_key(65537, 2048)
    return ec.generate_private_key(ec.SECP384R1())


def key_set():
    kinds = {"ec": jwt.algorithms.ECAlgorithm, "rsa": jwt.algorithms.RSAAlgorithm}
    public = {kid: private_key(kid).public_key() for kid in kinds}
    return {"keys": [kinds[k].to_jwk(public[k], as_dict=True) | {"kid": k} for k in kinds]}


def bearer(audience, kid="ec", algorithm="ES384", key=..., **changes):
    now = int(time.time())
    claims = {
        "iss": "urn:example:ehr",
        "aud": audience,
        "exp": now + 86_400,
        "iat": now,
        "jti": "1",
    }
    claims = {name: claim for name, claim in (claims | changes).items() if claim is not None}
    token = jwt.encode(claims, private_key(kid) if key is ... else key, algorithm, {"kid": kid})
    return {"Authorization": f"Bearer {token}"}
