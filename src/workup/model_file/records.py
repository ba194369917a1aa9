"""The types that a model file may hold, under the names that it gives them."""

from workup.beliefs.gaussian import Gaussian
from workup.beliefs.mixture import Mixture
from workup.beliefs.pool import Pool
from workup.data.binning import Binning
from workup.data.column import Column
from workup.data.schema import Schema
from workup.diagnosis.boosting import BoostedTrees
from workup.diagnosis.calibrator import Calibrator
from workup.fitting.fitted_planner import FittedPlanner
from workup.model_file.values import Records
from workup.policy.certificate import CERTIFICATE_TYPES
from workup.policy.frontier import Frontier
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint
from workup.problem.labels import Labels
from workup.problem.losses import Losses
from workup.problem.menu import Menu, Test
from workup.problem.task import Task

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
        "grid": Binning,
        "gaussian": Gaussian,
        "mixture": Mixture,
        "pool": Pool,
        "boosted trees": BoostedTrees,
        "correction": Calibrator,
        "plan": OperatingPoint,
        "curve": Frontier,
        "cascade": FittedPlanner,
    }
)
