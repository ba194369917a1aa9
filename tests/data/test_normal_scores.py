import numpy as np
import pytest
from scipy.stats import norm

from workup.data.normal_scores import normal_scores


@pytest.mark.parametrize("shift", [0, 1, 3])
def test_two_normal_classes_come_out_as_far_apart_as_they_are(shift):
    edges = np.linspace(-4, 4 + shift, 100)
    by_class = np.diff(norm.cdf(edges[:, None] - [0, shift]), axis=0) * [6000, 4000]
    scores = normal_scores(np.pad(by_class, ((0, 0), (1, 0))))
    means = scores @ by_class / by_class.sum(axis=0)
    spread = np.sqrt((by_class * (scores[:, None] - means) ** 2).sum() / by_class.sum())
    assert (means[1] - means[0]) / spread == pytest.approx(shift, abs=0.1)
    assert (np.diff(scores) > 0).all()
