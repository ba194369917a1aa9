"""Plan a small study: the optimal Bayesian classifier, and which class of specimen to collect."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workup.study.classifier import OptimalBayesianClassifier
    from workup.study.networks import Network
    from workup.study.pathways import pathway_prior
    from workup.study.planner import Study
    from workup.study.priors import flat_prior, shares_prior, table_prior, zipf

__all__ = [
    "Network",
    "OptimalBayesianClassifier",
    "Study",
    "flat_prior",
    "pathway_prior",
    "shares_prior",
    "table_prior",
    "zipf",
]

# Imported on first use, so that recording a specimen does not wait for scikit-learn.
_HOMES = {
    "Network": "networks",
    "OptimalBayesianClassifier": "classifier",
    "Study": "planner",
    "pathway_prior": "pathways",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'priors')}"), name)
