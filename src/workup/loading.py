"""Open a model file."""

from workup._utils.atomic import FilePath
from workup.cascade.base import estimator_of, fitted_policy
from workup.cascade.estimator import Cascade
from workup.model_file.archive import reading_model
from workup.model_file.conversion import restore_planner
from workup.model_file.schema import StoredPlanner
from workup.neural.estimator import NeuralCascade
from workup.neural.fitted_network import FittedNetwork
from workup.policy.fitted import FittedPolicy


def load(path: FilePath) -> Cascade | NeuralCascade:
    """Open a saved model. No code in the file is run.

    Parameters
    ----------
    path : str or path
        A file from `save` or from ``workup fit``.

    Returns
    -------
    Cascade or NeuralCascade
        The fitted model.

    Raises
    ------
    InputError
        If the file is not a model, is damaged, or comes from a newer release.
    """
    with reading_model(path) as stored:
        model: Cascade | NeuralCascade
        if isinstance(stored, StoredPlanner):
            model = estimator_of(Cascade(), restore_planner(stored))
        else:
            model = estimator_of(NeuralCascade(), FittedNetwork.restore(stored))
        model.advise({})  # parts that do not fit together fail here, not at the bedside
    return model


def load_policy(path: FilePath) -> FittedPolicy:
    return fitted_policy(load(path))
