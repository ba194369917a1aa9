"""The belief models by name. `belief="auto"` pools them."""

from collections.abc import Callable

from workup.beliefs.compact import fit_compact
from workup.beliefs.forest import fit_forest
from workup.beliefs.gaussian import fit_gaussian
from workup.beliefs.protocol import Belief
from workup.beliefs.subgroups import fit_subgroups
from workup.beliefs.training import TrainingSet
from workup.beliefs.tree import fit_tree

FITTERS: dict[str, Callable[[TrainingSet], Belief]] = {
    "gaussian": fit_gaussian,
    "subgroups": fit_subgroups,
    "forest": fit_forest,
    "tree": fit_tree,
    "compact": fit_compact,
}
