import numpy as np

from workup.evaluation.fixed_panel.learners import InputEncoder, Learners


def test_the_quick_logistic_fit_equals_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    inputs = rng.normal(size=(200, 3)) + truth[:, None] * [0, 1, 4]
    learners = Learners(truth, rng.uniform(0.5, 1.5, 200), 2)
    quick, plain = learners.quick_logistic(inputs, inputs), learners.logistic(inputs)(inputs)
    np.testing.assert_allclose(quick, plain, atol=0.005)


def test_a_gap_becomes_the_typical_value_with_no_mark_of_its_own():
    design = InputEncoder(np.array([[1, 0], [2, 0], [9, 0], [np.nan, 1]]), [False, True])
    number, category = design.blocks(np.array([[np.nan, np.nan], [2, 1]]))
    assert number.tolist() == [[0], [0]]
    assert category.tolist() == [[0.75, 0.25], [0, 1]]
