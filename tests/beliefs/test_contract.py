"""Laws that every belief obeys."""

import numpy as np
import pytest
from samples import clinic, training

from workup.beliefs.mixture import Mixture
from workup.beliefs.pool import Pool
from workup.beliefs.protocol import take
from workup.beliefs.registry import FITTERS
from workup.data.binning import MISSING
from workup.planners.gain_estimator import GainEstimator
from workup.problem.losses import Losses
from workup.problem.task import Task

FIRST = np.zeros(1, dtype=int)


@pytest.fixture(scope="module")
def cases():
    return training(*clinic(500))


@pytest.fixture(scope="module", params=[*FITTERS, "pool"])
def belief(request, cases):
    if request.param == "pool":
        return Pool((FITTERS["gaussian"](cases), FITTERS["forest"](cases)), (0.3, 0.7))
    return FITTERS[request.param](cases)


def after(belief, levels, columns):
    state = take(belief.start(), np.zeros(len(levels), dtype=int))
    for column in columns:
        rows = np.arange(len(levels))
        state = belief.observe(state, rows, np.full(len(levels), column), levels[:, column])
    return state


def test_starts_at_the_class_shares(belief, cases):
    shares = np.bincount(cases.truth) / len(cases.truth)
    np.testing.assert_allclose(belief.class_probs(belief.start())[0], shares, atol=1e-12)


def test_each_joint_table_sums_to_the_class_probabilities(belief, cases):
    state = after(belief, cases.levels[:20], [1, 3])
    sums = np.add.reduceat(belief.joint(state), belief.binning.offsets, axis=2)
    expected = np.broadcast_to(belief.class_probs(state).T[:, :, None], sums.shape)
    np.testing.assert_allclose(sums, expected, atol=1e-6)
    assert belief.joint(state).min() >= 0


def test_the_three_ways_to_a_joint_table_agree(belief, cases):
    state = after(belief, cases.levels[:20], [1, 3])
    joint = belief.joint(state)
    np.testing.assert_allclose(belief.joint(state, precise=False), joint, atol=2e-6)
    rows, columns = np.array([7, 2, 2]), np.array([0, 5, 2])
    tables = belief.column_joint(state, rows, columns)
    for index, (row, column) in enumerate(zip(rows, columns, strict=True)):
        start, size = belief.binning.offsets[column], belief.binning.n_bins[column]
        np.testing.assert_allclose(tables[:, index, :size], joint[:, row, start : start + size])
        assert not tables[:, index, size:].any()


def test_the_order_of_evidence_is_irrelevant(belief, cases):
    one, other = (after(belief, cases.levels[:30], order) for order in ([0, 1, 2, 3], [3, 1, 0, 2]))
    np.testing.assert_allclose(belief.class_probs(one), belief.class_probs(other), atol=1e-12)
    last = slice(belief.binning.offsets[4], None)
    np.testing.assert_allclose(
        belief.joint(one)[..., last], belief.joint(other)[..., last], atol=1e-12
    )


def test_a_gap_changes_nothing(belief, cases):
    levels = cases.levels[:10].copy()
    levels[:, 5] = MISSING
    with_gap, without = after(belief, levels, [1, 5, 2]), after(belief, levels, [1, 2])
    np.testing.assert_allclose(belief.joint(with_gap), belief.joint(without), atol=1e-12)


def test_observing_leaves_the_old_belief_as_it_was(belief, cases):
    state = after(belief, cases.levels[:1], [1])
    before = belief.joint(state)
    belief.observe(state, FIRST, np.array([5]), np.array([3]))
    np.testing.assert_array_equal(belief.joint(state), before)


def test_posteriors_average_back_to_the_prior(belief, cases):
    state, column = after(belief, cases.levels[:1], [1]), 2
    size = belief.binning.n_bins[column]
    chances = belief.column_joint(state, FIRST, np.array([column])).sum(axis=0)[0, :size]
    levels = belief.binning.bin_levels[column, :size]
    posteriors = belief.observe(state, FIRST.repeat(size), np.full(size, column), levels)
    tolerance = 1e-6 if isinstance(belief, Mixture) else 0.02
    np.testing.assert_allclose(
        chances @ belief.class_probs(posteriors), belief.class_probs(state)[0], atol=tolerance
    )


def test_all_results_diagnose_new_cases_nearly_as_well_as_the_truth(belief):
    X, y = clinic(2000, seed=1, gaps=0)
    new = Task.learn(*clinic(500), None).cases(X, y)
    probs = belief.class_probs(after(belief, belief.binning.table_levels(new.values), range(6)))
    assert (probs.argmax(axis=1) == new.truth).mean() > 0.87  # the true distribution: about 0.92


@pytest.mark.parametrize("name", FITTERS)
def test_that_a_result_was_recorded_is_no_evidence(name):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=4000)
    X = rng.normal(size=(4000, 3))
    X[rng.random(4000) < np.where(truth, 0.8, 0.05), 0] = np.nan
    cases = training(X, truth)
    belief = FITTERS[name](cases)
    probs = belief.class_probs(after(belief, cases.levels, [0, 1, 2]))[:, 1]
    gaps = np.isnan(X[:, 0])  # by themselves they would give 0.94 and 0.17
    assert probs[gaps].mean() == pytest.approx(0.5, abs=0.03)
    assert probs[~gaps].mean() == pytest.approx(0.5, abs=0.03)


def test_a_caller_may_overwrite_a_joint_table(belief):
    state = belief.start()
    for table in (lambda: belief.joint(state), lambda: belief.column_joint(state, FIRST, FIRST)):
        total = table().sum()
        table()[:] = 0
        assert table().sum() == total > 0


@pytest.mark.parametrize("columns", [(0, 3), (1, 2, 5)])
def test_a_panel_tells_what_its_columns_do_in_turn(belief, cases, columns):
    state, rows = after(belief, cases.levels[:6], [4]), np.arange(6)
    tables = belief.panel_joints(state, columns)
    np.testing.assert_allclose(sum(t.sum(axis=2) for t in tables).T, belief.class_probs(state))
    losses = Losses(1 - np.eye(3), False, None, np.ones(3))
    gains = GainEstimator(belief, None, losses, "entropy")
    together, _ = gains.panel_gains(state, rows, np.isin(np.tile(np.arange(6), (6, 1)), columns))
    in_turn = gains.chained_gains(state, rows, np.tile(columns, (6, 1)))
    assert together == pytest.approx(in_turn, abs=0.12)
