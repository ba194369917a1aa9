"""Which tests of an export seem to be ordered as one panel."""

import numpy as np
import pandas as pd

from workup._utils.arrays import Ints
from workup._utils.limits import MAX_PRICED_COLUMNS
from workup.tables.exports.results import Results

_TOGETHER = 0.9  # of the draws of either test


def panels(results: Results) -> list[list[str]]:
    """Every test, among those with which it is nearly always drawn.

    Only as many tests as a policy can price are compared, the commonest. Any other stands alone.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.sparse import csc_array

    test, names = results.tests
    groups: Ints = -np.arange(len(names))
    if len(names) > 1:
        moment = 0 if results.times is None else pd.factorize(results.times.values)[0]
        draw = pd.factorize(moment * len(results.cases) + results.case)[0]
        common = np.sort(np.argsort(-np.bincount(test), kind="stable")[:MAX_PRICED_COLUMNS])
        drawn = (csc_array((np.ones(len(test)), (draw, test)))[:, common] > 0).astype(float)
        both = (drawn.T @ drawn).toarray()
        apart = 1 - both / np.maximum.outer(both.diagonal(), both.diagonal())
        tree = linkage(apart[np.triu_indices(len(apart), 1)], "complete")
        groups[common] = fcluster(tree, 1 - _TOGETHER + 1e-9, "distance")
    return list(pd.Series(names, dtype=object).groupby(groups, sort=False).agg(list))
