"""Diagnosis on a budget. The names in ``__all__`` are the public interface; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workup.errors import InputError, Notice

if TYPE_CHECKING:
    from workup.cascade.advice import Advice
    from workup.cascade.estimator import Cascade
    from workup.loading import load
    from workup.problem.menu import Menu
    from workup.tables import read_table

__version__ = "0.1.0"
__all__ = [
    "Advice",
    "Cascade",
    "InputError",
    "Menu",
    "Notice",
    "load",
    "read_table",
]

# Imported on first use, so that `workup --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "Advice": "cascade.advice",
    "Cascade": "cascade.estimator",
    "Menu": "problem.menu",
    "load": "loading",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workup' has no attribute {name!r}")
    return getattr(import_module(f"workup.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
