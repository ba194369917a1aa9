import pytest
from samples import clinic, clinic_menu

from workup import Cascade


@pytest.fixture(scope="session")
def model():
    return Cascade(clinic_menu(), error_cost=300, random_state=0).fit(*clinic())


@pytest.fixture(scope="session")
def new_cases():
    return clinic(150, seed=1)[0]
