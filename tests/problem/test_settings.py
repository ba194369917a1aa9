import inspect
from typing import get_args

import pytest

from workup import Cascade, NeuralCascade
from workup.beliefs.registry import FITTERS
from workup.beliefs.sparse import COVARIANCES
from workup.neural.architecture import METHODS, MethodName
from workup.neural.settings import NeuralSettings
from workup.problem.settings import BeliefName, Changes, CovarianceName, Settings


@pytest.mark.parametrize(
    ("estimator", "record"), [(Cascade, Settings), (NeuralCascade, NeuralSettings)]
)
def test_the_record_has_the_estimators_arguments_in_order_and_their_defaults(estimator, record):
    parameters = inspect.signature(estimator).parameters.values()
    assert list(record().arguments().items()) == [(each.name, each.default) for each in parameters]


def test_a_change_has_the_type_of_its_setting():
    assert Changes.__annotations__.items() <= Settings.__annotations__.items()


@pytest.mark.parametrize(
    ("offered", "known"),
    [(BeliefName, ["auto", *FITTERS]), (CovarianceName, COVARIANCES), (MethodName, METHODS)],
)
def test_an_editor_offers_just_the_names_that_work(offered, known):
    assert set(get_args(offered)) == set(known)
