import numpy as np
import pytest

from workup.evaluation.giveaways import giveaways
from workup.problem.task import Cases

RNG = np.random.default_rng(0)


def named(values, truth):
    values = np.asarray(values, float).reshape(len(truth), -1)
    names = [f"c{index}" for index in range(values.shape[1])]
    return [name for caution in giveaways(names, Cases(values, truth)) for name in caution.columns]


@pytest.mark.parametrize("truth", [np.arange(14) % 2, np.r_[np.arange(60) % 2, 2:9]])
def test_a_copy_of_the_label_is_found_among_few_cases_or_lone_classes(truth):
    assert named(10 - truth, truth) == ["c0"]


@pytest.mark.parametrize("n_classes", [4, 16])
def test_flags_that_spell_out_the_label_are_found_despite_a_gap(n_classes):
    truth = np.arange(800) % n_classes
    flags = np.eye(n_classes)[truth]
    flags[0] = np.nan
    assert len(named(flags, truth)) >= n_classes - 1


def test_gaps_filled_in_by_class_give_the_label_away_and_others_do_not():
    truth, results, gaps = np.arange(600) % 2, RNG.normal(200, 30, 600), np.arange(600) % 3 == 0
    assert named(np.where(gaps, 190.25 + 21 * truth, results.round()), truth) == ["c0"]
    assert named(np.where(gaps, 190.25, results.round()), truth) == []
