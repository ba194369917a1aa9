"""An estimator's arguments."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats

BeliefName: TypeAlias = Literal["auto", "gaussian", "subgroups", "forest"]
PlannerName: TypeAlias = Literal["auto", "greedy", "lookahead"]
CovarianceName: TypeAlias = Literal["full", "diagonal", "sparse"]
Seed: TypeAlias = int | np.random.RandomState
ByColumn: TypeAlias = Mapping[str, float] | pd.Series | Sequence[float] | Floats


class Moments(TypedDict):
    """What an expert knows of one class. It needs either `sd` or `covariance`."""

    mean: ByColumn
    sd: NotRequired[ByColumn]
    covariance: NotRequired[pd.DataFrame | Sequence[Sequence[float]] | Floats]
    worth: NotRequired[float]  # in cases


Prior: TypeAlias = Mapping[Any, Moments]  # by label
