import numpy as np
import pytest

from benchmarks.evidence.decisions import QUICK, RARE_COSTS, rare_disease
from workup import Cascade, Menu, load, read_table, validate
from workup.evaluation.metrics import wilson
from workup.evaluation.site_decision import Change

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def draw(shift, n, seed):
    return rare_disease(shift, n, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rare") / "model"
    Cascade(error_cost=RARE_COSTS, **QUICK, random_state=0).fit(*draw(3, 6000, 0)).save(path)
    return load(path)


@pytest.mark.parametrize(
    ("shift", "n_cases", "outcome"),
    [(0.7, 3000, "fails"), (3, 12_000, "holds"), (3, 300, "undecided")],
)
def test_a_rare_disease_is_judged_by_its_own_sensitivity(model, shift, n_cases, outcome):
    X, y = draw(shift, n_cases, 1)
    decision = validate(model, X, y, fixed_panel=False)["decision"]
    assert decision["outcome"] == outcome
    found = {label: np.mean(model.predict(X[y == label]) == label) for label in ("ill", "well")}
    assert f"Sensitivity for 'ill' is {found['ill']:.1%}" in decision["reason"]
    assert f"Specificity is {found['well']:.1%}" in decision["reason"]


def test_each_certified_claim_is_in_the_decision(model):
    certified = model.certify(*draw(3, 6000, 2), min_sensitivity={"ill": 0.8, "well": 0.8})
    result = validate(certified, *draw(3, 3000, 3), fixed_panel=False)
    assert result["decision"]["reason"].count("The certificate's claim") == 2
    assert result["at_home"]["source"] == "cases set aside"


def test_the_interval_of_a_change_is_newcombes():
    """His example (a): 56 of 70 against 48 of 80 differ by 0.0524 to 0.3339."""
    for tolerance, clear in ((0.3335, False), (0.3343, True), (0.0528, False), (0.0520, True)):
        assert Change("", wilson(48 / 80, 80), wilson(56 / 70, 70), tolerance).is_clear == clear


def test_the_heart_model_does_not_hold_at_a_lower_prevalence(data_folder):
    home, site = (
        read_table(data_folder / name / "data.csv", target="target")
        for name in ("heart", "heart_hungarian")
    )
    model = Cascade(Menu.read(data_folder / "heart" / "costs.csv"), error_cost=1000, random_state=0)
    model.fit(home, home.pop("target"))
    result = validate(model, site, site.pop("target"), prevalence={1: 0.2}, fixed_panel=False)
    assert result["decision"]["outcome"] in ("fails", "undecided")
    assert (
        "Sensitivity for '1' is clearly more than 10 points lower" in result["decision"]["reason"]
    )
