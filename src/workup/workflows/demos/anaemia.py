"""A simulated anaemia clinic: its patients, its doctors, and its laboratory's export.

No real patient is behind any of it. The directions are those of any textbook of haematology:

- Iron deficiency gives small cells of uneven size, a low ferritin and a low saturation.
- Inflammation raises CRP and ferritin, and lowers the saturation. The cells are nearly normal.
- A lack of vitamin B12 gives large cells of uneven size.
- Thalassaemia trait gives very small cells of even size, a mild anaemia and a raised HbA2.
- Haemolysis raises reticulocytes and uses haptoglobin up.

The sizes of those effects, the prices and the doctors' habits are made up.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

N_PATIENTS = 1000
HEALTHY, IRON, INFLAMMATION = "no anaemia", "iron deficiency", "inflammation"
B12, THALASSAEMIA, HAEMOLYSIS = "B12 deficiency", "thalassaemia", "haemolysis"
_SHARES = {
    HEALTHY: 0.25,
    IRON: 0.27,
    INFLAMMATION: 0.18,
    B12: 0.11,
    THALASSAEMIA: 0.1,
    HAEMOLYSIS: 0.09,
}
_DRAW_FEE = 5
_CANCELLED = 0.02  # of the results. Each is measured again an hour later


class _Analyte(NamedTuple):
    """Its results are log-normal."""

    unit: str
    loinc: str
    decimals: int
    spread: float  # the standard deviation of the logarithm
    usual: float  # the median, unless the diagnosis has its own
    medians: Mapping[str, float]


_ANALYTES = {
    "haemoglobin": _Analyte(
        *("g/dL", "718-7", 1, 0.075, 13.8),
        {IRON: 10, INFLAMMATION: 10.6, B12: 10, THALASSAEMIA: 11.2, HAEMOLYSIS: 9.6},
    ),
    "MCV": _Analyte(
        *("fL", "787-2", 0, 0.06, 89),
        {IRON: 73, INFLAMMATION: 85, B12: 107, THALASSAEMIA: 66, HAEMOLYSIS: 97},
    ),
    "RDW": _Analyte(
        *("%", "788-0", 1, 0.13, 13.2),
        {IRON: 17, INFLAMMATION: 14.3, B12: 16.8, THALASSAEMIA: 14.8, HAEMOLYSIS: 17},
    ),
    "reticulocytes": _Analyte("%", "17849-1", 1, 0.42, 1.2, {THALASSAEMIA: 1.6, HAEMOLYSIS: 5.5}),
    "ferritin": _Analyte("ng/mL", "2276-4", 0, 0.65, 95, {IRON: 10, INFLAMMATION: 260}),
    "saturation": _Analyte("%", "2502-3", 0, 0.42, 29, {IRON: 8, INFLAMMATION: 15}),
    "CRP": _Analyte("mg/L", "1988-5", 1, 0.95, 2.5, {INFLAMMATION: 35}),
    "B12": _Analyte("pg/mL", "2132-9", 0, 0.33, 450, {B12: 125}),
    "haptoglobin": _Analyte(
        "mg/dL", "4542-7", 0, 0.55, 115, {INFLAMMATION: 200, B12: 70, HAEMOLYSIS: 14}
    ),
    "HbA2": _Analyte("%", "4551-8", 1, 0.12, 2.6, {IRON: 2.3, THALASSAEMIA: 5}),
}


class _Test(NamedTuple):
    price: int  # without the fee for the draw
    hours: int
    reveals: tuple[str, ...]


_TESTS = {
    "blood count": _Test(7, 1, ("haemoglobin", "MCV", "RDW")),
    "CRP": _Test(12, 1, ("CRP",)),
    "iron studies": _Test(26, 4, ("ferritin", "saturation")),
    "B12": _Test(24, 6, ("B12",)),
    "haemolysis screen": _Test(30, 4, ("reticulocytes", "haptoglobin")),
    "electrophoresis": _Test(45, 48, ("HbA2",)),
}
# The share of the patients that each kind of doctor sees.
_HABITS = {"orders everything": 0.45, "follows the cell size": 0.3, "stops early": 0.25}


def price_list() -> pd.DataFrame:
    rows = [
        (
            name,
            test.price + _DRAW_FEE,
            "|".join(test.reveals),
            "draw",
            test.price,
            f"{test.hours} h",
        )
        for name, test in _TESTS.items()
    ]
    headers = ["test", "cost", "reveals", "group", "discounted_cost", "turnaround"]
    return pd.DataFrame(rows, columns=headers)


def dictionary() -> list[dict[str, str]]:
    """Each result's LOINC code."""
    return [{"column": name, "code": analyte.loinc} for name, analyte in _ANALYTES.items()]


def simulate(year: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A year's export from the laboratory, and a row for each patient with the true diagnosis."""
    rng, results, patients = np.random.default_rng(year), [], []
    for number in range(1, N_PATIENTS + 1):
        truth, habit = (rng.choice(list(of), p=list(of.values())) for of in (_SHARES, _HABITS))
        blood = {
            name: round(rng.lognormal(np.log(a.medians.get(truth, a.usual)), a.spread), a.decimals)
            for name, a in _ANALYTES.items()
        }
        patient, seen = (
            f"{year}-P{number:04}",
            pd.Timestamp(year, 1, 1, 9) + pd.Timedelta(days=355 * number // N_PATIENTS),
        )
        known = {}
        for day, tests in enumerate(_draws(habit, blood)):
            for name in (name for test in tests for name in _TESTS[test].reveals):
                time, unit, known[name] = (
                    seen + pd.Timedelta(days=day),
                    _ANALYTES[name].unit,
                    blood[name],
                )
                if rng.random() < _CANCELLED:
                    results.append((patient, time, name, 0.0, unit, "cancelled"))
                    time += pd.Timedelta(hours=1)
                results.append((patient, time, name, blood[name], unit, "final"))
        if truth == IRON:  # a check after treatment, which a policy must not learn from
            results.append(
                (patient, seen + pd.Timedelta(days=60), "ferritin", 60, "ng/mL", "final")
            )
        patients.append((patient, seen + pd.Timedelta(days=5), _opinion(known), truth))
    return (
        pd.DataFrame(results, columns=["patient", "time", "test", "value", "unit", "status"]),
        pd.DataFrame(patients, columns=["patient", "diagnosed_at", "doctor_said", "diagnosis"]),
    )


def _draws(habit: str, blood: Mapping[str, float]) -> list[list[str]]:
    """The tests of each draw. A second draw depends only on the blood count."""
    if habit == "orders everything":
        return [list(_TESTS)]
    if habit == "stops early" or blood["haemoglobin"] >= 12:
        return [["blood count"]]
    if blood["MCV"] < 80:
        return [["blood count"], ["iron studies", "electrophoresis"]]
    if blood["MCV"] > 100:
        return [["blood count"], ["B12", "haemolysis screen"]]
    return [["blood count"], ["iron studies", "CRP", "B12", "haemolysis screen"]]


def _opinion(known: Mapping[str, float]) -> str:
    """What a doctor concludes from the usual cut-offs, and failing those from the cell size."""
    if known.get("HbA2", 0) > 3.5:
        return THALASSAEMIA
    if known["haemoglobin"] >= 12:
        return HEALTHY
    if known.get("B12", np.inf) < 200:
        return B12
    if known.get("reticulocytes", 0) > 3 or known.get("haptoglobin", np.inf) < 25:
        return HAEMOLYSIS
    if known.get("ferritin", np.inf) < 30 or ("ferritin" not in known and known["MCV"] < 80):
        return IRON
    return B12 if "B12" not in known and known["MCV"] > 100 else INFLAMMATION
