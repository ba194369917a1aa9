"""How likely each result of a test is, for one case."""

import numpy as np
from scipy.special import expit, logit

from workup._utils.arrays import Floats
from workup.beliefs.protocol import State
from workup.data.column import Column
from workup.policy.planned import CalibratedPolicy, PlannedPolicy
from workup.policy.protocol import Policy
from workup.problem.task import Task


def chances_of_results(
    task: Task, policy: Policy, state: State, index: int, values: Floats, ratios: Floats
) -> Floats:
    """(values,): the chance of each value of a column, which stands for those near it too.

    `ratios` is (values, classes): P(class | value, results) / P(class | results).
    """
    if isinstance(policy, CalibratedPolicy):
        policy, state = policy.planned, state[0]
    if isinstance(policy, PlannedPolicy):
        chances = _by_belief(policy, state, index, values)
    else:
        # A network predicts no results. If they are independent within a class, Bayes' rule gives
        # P(value) = P(value | results) Σ_k P(k) ratio_k, where P(value) and P(k) are of training.
        chances = _in_training(task.schema.columns[index], values) / (ratios @ task.shares)
    return np.asarray(chances / (chances.sum() or 1))


def _by_belief(policy: PlannedPolicy, state: State, index: int, values: Floats) -> Floats:
    """The belief gives each bin's chance, and its levels share that as the training cases did."""
    binning, levels = policy.belief.binning, policy.read(np.full(len(values), index), values)
    joint = policy.belief.column_joint(state, np.zeros(1, np.intp), np.array([index]))[:, 0]
    bins, counts = binning.level_bins[index], binning.level_counts[index]
    of_level = (
        (policy.losses.shift @ joint)[bins] * counts / np.bincount(bins, counts)[bins].clip(1)
    )
    # A narrow level that no value falls in goes with the nearest that has one.
    spanned = np.arange(levels.min(), levels.max() + 1)
    nearest = levels[np.abs(spanned[:, None] - levels).argmin(axis=1)]
    return np.asarray(np.bincount(nearest, of_level[spanned])[levels] / np.bincount(levels)[levels])


def _in_training(column: Column, values: Floats) -> Floats:
    """The shares of the cases. Between the stored deciles, the tails fall off exponentially."""
    n_cases = column.counts.sum()
    if column.categories is not None:
        return np.asarray(column.counts[values.astype(np.intp)] / n_cases)
    at_most = dict(zip([values[0], *column.edges], [1, *column.counts.cumsum()], strict=False))
    at_most[values[-1]] = n_cases
    shares = np.array([*at_most.values()]) / (n_cases + 1)
    return np.asarray(np.diff(expit(np.interp(values, [*at_most], logit(shares))), prepend=0))
