"""Open a model file."""

import os
from importlib import import_module
from typing import Any

from workup.cascade.base import FORMAT, FORMAT_VERSION
from workup.errors import InputError
from workup.model_file.archive import damaged, read_archive

_ESTIMATORS = {"Cascade": "workup.cascade.estimator", "NeuralCascade": "workup.neural.estimator"}


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator that `save` wrote. No code in the file is run."""
    content = read_archive(path, FORMAT, FORMAT_VERSION)
    try:
        name = content["estimator"]
        model = getattr(import_module(_ESTIMATORS[name]), name)._restore(content)
        model.advise({})  # parts that do not fit together fail here, not at the bedside
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise damaged(path, FORMAT, error) from None
    return model
