"""The types that a model file may hold, under the names that it gives them."""

from workup.beliefs.boosting import BoostedTrees
from workup.beliefs.gaussian import Gaussian
from workup.beliefs.mixture import Mixture
from workup.beliefs.pool import Pool
from workup.cascade.certificate import CERTIFICATE_TYPES
from workup.cascade.correction import Correction
from workup.cascade.frontier import Curve
from workup.cascade.goal import Goal
from workup.cascade.model import Model
from workup.cascade.policy import Plan
from workup.problem.column import Column
from workup.problem.grid import Grid
from workup.problem.labels import Labels
from workup.problem.losses import Losses
from workup.problem.menu import Menu, Test
from workup.problem.schema import Schema
from workup.problem.task import Task
from workup.storage.records import Records

# These names, and the types' fields, are the file format: a change needs a new format version.
GOAL_TYPES: dict[str, type] = {
    "column": Column,
    "schema": Schema,
    "labels": Labels,
    "test": Test,
    "menu": Menu,
    "task": Task,
    "losses": Losses,
    "goal": Goal,
}
CASCADE_RECORDS = Records(
    GOAL_TYPES
    | CERTIFICATE_TYPES
    | {
        "grid": Grid,
        "gaussian": Gaussian,
        "mixture": Mixture,
        "pool": Pool,
        "boosted trees": BoostedTrees,
        "correction": Correction,
        "plan": Plan,
        "curve": Curve,
        "cascade": Model,
    }
)
