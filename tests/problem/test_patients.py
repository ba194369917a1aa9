import zipfile

import numpy as np
import pandas as pd
import pytest
from samples import visits

from workup import Cascade, InputError, Notice, load, validate
from workup.cascade.base import fitted_policy
from workup.data.frames import as_table
from workup.problem.overlap import includes_training_cases
from workup.problem.patients import patients_of

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
X, Y, PATIENT = visits()
QUICK = {"belief": "forest", "planner": "greedy", "error_cost": 200, "random_state": 0}


def found(frame):
    patients = patients_of(as_table(frame), None)
    return None if patients is False else patients.name


@pytest.mark.parametrize(
    "name", ["patient_id", "PatientID", "Subject No.", "MRN", "record_id", "id", "name", "case_id"]
)
@pytest.mark.parametrize("spread", [0.05, 100])
def test_an_identifier_that_repeats_is_the_patient(name, spread):
    cases = visits(spread=spread)[0]
    assert found(cases.assign(**{name: PATIENT})) == name
    assert found(cases.assign(**{name: [f"P{n}" for n in PATIENT]}).set_index(name)) == name
    assert found(cases.assign(**{name: np.arange(len(X))})) is None


@pytest.mark.parametrize(
    "name", ["ward_id", "site", "Centre ID", "hospital_id", "patient_type", "PT index"]
)
@pytest.mark.parametrize("n_values", [4, 25])
def test_the_code_of_a_ward_or_site_is_not(name, n_values):
    cases = visits(640, 1)[0]
    assert found(cases.assign(**{name: np.arange(640) % n_values})) is None


def test_the_patient_is_taken_and_not_the_stay():
    stays = np.arange(len(X)) // 4
    assert found(X.assign(stay_id=stays, subject_id=PATIENT, ward_id=PATIENT % 4)) == "subject_id"


@pytest.mark.parametrize(
    "cases",
    [
        *(X.assign(**{name: PATIENT}) for name in ("code", "unit_number", "Unnamed: 0")),
        X.assign(patient_no=np.arange(len(X)), name=PATIENT),
        X[PATIENT < 15].assign(mouse=PATIENT[PATIENT < 15]),
        X.assign(donor_code=PATIENT % 2),
        visits(spread=100)[0].assign(sample_id=PATIENT),
        X.assign(patient_id=np.where(PATIENT == 3, np.nan, PATIENT)),
    ],
)
def test_in_doubt_it_asks(cases):
    with pytest.raises(InputError, match=f"{cases.columns[-1]!r}.*groups=False"):
        found(cases)
    assert patients_of(as_table(cases), False) is False


@pytest.mark.parametrize("name", ["site_patient_id", "patient_index", "center-patient-id"])
def test_a_word_for_the_patient_outweighs_one_for_the_site(name):
    assert found(visits(spread=100)[0].assign(**{name: PATIENT + 0.5})) == name


def test_an_index_without_a_name_is_questioned_only_if_its_rows_are_alike():
    with pytest.raises(InputError, match="'index' may name the patients"):
        found(X.set_axis(PATIENT))
    assert found(visits(640, 1)[0].set_axis(PATIENT)) is None


def test_true_is_no_groups():
    with pytest.raises(InputError, match="groups=True"):
        Cascade().fit(X, Y, True)


@pytest.mark.parametrize("n_cases", [45, 100, 1000])
def test_measurements_in_whole_numbers_raise_no_question(n_cases):
    rng = np.random.default_rng(0)
    for _ in range(20):
        age = rng.integers(30, 55, n_cases)
        cases = {"age": age, "born": 2000 - age, "close": age + rng.normal(size=n_cases)}
        assert found(pd.DataFrame(cases | {"x": rng.normal(size=n_cases)})) is None


def test_visits_of_noise_show_no_skill_and_the_identifier_is_no_test():
    with pytest.warns(Notice, match="'patient_id' is taken to identify the patient"):
        model = Cascade(**QUICK).fit(X.assign(patient_id=PATIENT), Y)
    assert model.frontier_["accuracy"].max() < 0.7
    assert "patient_id" not in [test.name for test in model.menu_.tests]
    assert Cascade(**QUICK).fit(X, Y).frontier_["accuracy"].max() > 0.9  # what the column prevents
    with pytest.raises(InputError, match="cannot be a test"):
        Cascade({"a": 1, "patient_id": 0}).fit(X.assign(patient_id=PATIENT), Y)


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    path = tmp_path_factory.mktemp("grouped") / "model"
    Cascade(**QUICK).fit(*visits(shift=1)).save(path)
    return load(path)


def test_a_model_fitted_with_groups_asks_for_them(grouped):
    cases, labels, patients = visits(seed=1, first=100, shift=1)
    for use in (grouped.retarget, lambda *given: validate(grouped, *given, fixed_panel=False)):
        with pytest.raises(InputError, match="several rows for some patients"):
            use(cases, labels)
        assert use(cases, labels, patients)
        assert use(cases, labels, False)


def test_other_visits_of_the_training_patients_certify_nothing(grouped):
    cases, labels, patients = visits(shift=1)
    later = cases + 0.05 * np.random.default_rng(1).normal(size=cases.shape)
    floor = {"min_sensitivity": {"ill": 0.5}}
    with pytest.raises(InputError, match="their patients"):
        grouped.certify(later[::8], labels[::8], patients[::8], **floor)
    task = fitted_policy(grouped).goal.task
    others = (task.cases(*visits(seed=seed, shift=1)) for seed in range(1, 20))  # numbered alike
    assert not any(includes_training_cases(task, each) for each in others)


def test_a_saved_model_knows_a_table_that_is_half_its_own(tmp_path):
    cases, labels, _ = visits(2000, 1)
    Cascade(**QUICK | {"belief": "gaussian"}).fit(cases[:1000], labels[:1000]).save(tmp_path / "m")
    task = fitted_policy(load(tmp_path / "m")).goal.task
    assert includes_training_cases(task, task.cases(cases[800:1200], labels[800:1200]))
    assert not includes_training_cases(task, task.cases(cases[1000:], labels[1000:]))


@pytest.mark.parametrize(
    "weights",
    [np.ones(640), np.where(Y == "ill", 5, 1), np.random.default_rng(0).uniform(0.5, 2, 640)],
)
def test_weights_are_not_taken_for_groups(weights):
    with pytest.raises(InputError, match="third argument is groups"):
        Cascade().fit(X, Y, weights)


@pytest.mark.parametrize("menu", [None, {"a": 1, "who": 0, "notes": 0}])
def test_words_that_single_out_patients_are_not_stored(menu, tmp_path):
    who = [f"Secret{number}" for number in PATIENT]
    cases = X.assign(who=who, notes=np.where(PATIENT < 20, who, "none"))
    Cascade(menu, **QUICK).fit(cases, Y, PATIENT).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as file:
        assert not any(b"Secret" in file.read(name) for name in file.namelist())
