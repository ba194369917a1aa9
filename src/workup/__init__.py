"""Diagnosis on a budget.

Public are the names in ``__all__`` here, in `workup.study` and in `workup.plots`. All else is
private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workup.errors import InputError, Notice

if TYPE_CHECKING:
    from workup.cascade.advice import Advice
    from workup.cascade.estimator import Cascade
    from workup.evaluation.validation import validate
    from workup.loading import load
    from workup.neural.estimator import NeuralCascade
    from workup.problem.menu import Menu
    from workup.report.page import write_report
    from workup.study import OptimalBayesianClassifier, Study
    from workup.tables import read_table

__version__ = "0.1.0"
__all__ = [
    "Advice",
    "Cascade",
    "InputError",
    "Menu",
    "NeuralCascade",
    "Notice",
    "OptimalBayesianClassifier",
    "Study",
    "load",
    "read_table",
    "validate",
    "write_report",
]

# Imported on first use, so that `workup --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "Advice": "cascade.advice",
    "Cascade": "cascade.estimator",
    "Menu": "problem.menu",
    "NeuralCascade": "neural.estimator",
    "OptimalBayesianClassifier": "study",
    "Study": "study",
    "load": "loading",
    "read_table": "tables",
    "validate": "evaluation.validation",
    "write_report": "report.page",
}


def __getattr__(name: str) -> Any:
    if name in ("plots", "study"):
        return import_module(f"workup.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'workup' has no attribute {name!r}")
    return getattr(import_module(f"workup.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", "plots", "study"]
