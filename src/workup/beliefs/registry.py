"""The belief models by name. `belief="auto"` pools them."""

from collections.abc import Callable

from workup.beliefs.compact import fit_compact
from workup.beliefs.forest import fit_forest
from workup.beliefs.gaussian import fit_gaussian
from workup.beliefs.protocol import Belief
from workup.beliefs.subgroups import fit_subgroups
from workup.beliefs.training import TrainingSet

FITTERS: dict[str, Callable[[TrainingSet], Belief]] = {
    "gaussian": fit_gaussian,
    "subgroups": fit_subgroups,
    "forest": fit_forest,
    "compact": fit_compact,
}
# A quick belief that needs many cases, and the slow one whose place it takes where it does better.
UNDERSTUDIES = {"compact": "forest"}
