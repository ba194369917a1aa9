import numpy as np
import pytest
from samples import clinic, training
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

from workup.data.binning import MISSING
from workup.diagnosis.boosting import fit_bagged_trees, from_boosting


def fitted(n_classes):
    rng = np.random.default_rng(0)
    levels = rng.integers(6, size=(500, 3)).astype(np.int8)
    truth = (
        (levels[:, 0] * levels[:, 1] + levels[:, 2] + rng.integers(4, size=500)) // 5 % n_classes
    )
    reference = GradientBoostingClassifier(n_estimators=4, max_leaf_nodes=7).fit(levels, truth)
    return levels, reference, from_boosting(reference, n_classes)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_all_results_the_trees_are_scikit_learn_s(n_classes):
    levels, reference, trees = fitted(n_classes)
    log_ratio = np.log(reference.predict_proba(levels) / softmax(trees.scores(levels), axis=1))
    # What is left may differ by class and by case, but not by both.
    np.testing.assert_allclose(np.diff(np.diff(log_ratio, axis=0), axis=1), 0, atol=1e-9)


def test_with_gaps_they_equal_a_plain_recursion():
    levels, reference, trees = fitted(2)

    def expected(tree, node, case):
        sides = tree.children_left[node], tree.children_right[node]
        if sides[0] < 0:
            return reference.learning_rate * tree.value[node].item()
        if (result := case[tree.feature[node]]) != MISSING:
            return expected(tree, sides[int(result > tree.threshold[node])], case)
        counts = tree.n_node_samples
        return sum(counts[side] * expected(tree, side, case) for side in sides) / counts[node]

    cases = np.where(np.random.default_rng(1).random((30, 3)) < 0.4, MISSING, levels[:30])
    cases[0] = MISSING
    plain = np.array(
        [sum(expected(t.tree_, 0, c) for (t,) in reference.estimators_) for c in cases]
    )
    np.testing.assert_allclose(trees.scores(cases), np.outer(plain - plain[0], [0, 1]), atol=1e-12)


def test_bagged_trees_vote_as_scikit_learns_do():
    cases = training(*clinic(200, gaps=0))
    settings = {"min_samples_leaf": 2, "max_features": 0.15, "random_state": cases.settings.seed}
    votes = (
        RandomForestClassifier(40, **settings)
        .fit(cases.levels, cases.truth)
        .predict_proba(cases.levels)
    )
    scores = fit_bagged_trees(cases).scores(cases.levels)
    np.testing.assert_allclose(scores - scores[0], 6 * (votes - votes[0]), atol=1e-9)
