import numpy as np
import pytest
from scipy.special import expit, logit

from workup.study.markers.calibration import draw_slopes, tempered

CLAIMED = np.tile([[0.9, 0.1], [0.1, 0.9]], (200, 1, 1))


def test_slope_multiplies_the_log_odds():
    found = tempered(CLAIMED[:3], np.array([0, 0.5, 1]))[:, 0, 0]
    assert found == pytest.approx(expit(logit(0.9) * np.array([0, 0.5, 1])))


@pytest.mark.parametrize(
    ("hits", "size", "accuracy"), [(600, 1000, 0.6), (970, 1000, 0.97), (9, 10, 0.9), (8, 10, 0.87)]
)
def test_many_held_out_specimens_overrule_the_model_and_few_hardly_move_it(hits, size, accuracy):
    slope = draw_slopes(CLAIMED, np.full(2, hits), np.full(2, size))
    assert tempered(CLAIMED, slope)[:, 0, 0].mean() == pytest.approx(accuracy, abs=0.015)
