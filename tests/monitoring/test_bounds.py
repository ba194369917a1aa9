import numpy as np
import pytest
from scipy.stats import binomtest

from workup.monitoring.bounds import bounds, departures
from workup.policy.baseline import Tallies


def tallies(scores, patients=None):
    n, width = scores.shape
    patients = np.arange(n) if patients is None else patients
    return Tallies.of(scores, np.ones(n), patients, np.ones(width))


@pytest.mark.parametrize(("hits", "n"), [(0, 7), (1, 1), (3, 40), (200, 200)])
def test_for_a_share_the_bounds_are_clopper_and_pearsons(hits, n):
    found = bounds(tallies((np.arange(n) < hits)[:, None] * 1.0), 0.005)
    assert np.ravel(found) == pytest.approx(binomtest(hits, n).proportion_ci(0.99), abs=1e-7)


@pytest.mark.parametrize(("n_now", "n_before"), [(5, 300), (300, 12), (100, 100)])
@pytest.mark.parametrize("shape", [(1, 1), (0.05, 1), (0.01, 0.5)])
def test_equal_populations_depart_no_more_often_than_stated(n_now, n_before, shape):
    rng, trials = np.random.default_rng(0), 3000
    now, before = (tallies(rng.beta(*shape, (n, trials))) for n in (n_now, n_before))
    signs = departures(now, before, np.zeros(trials), (0.01, 0.01))
    assert max(np.mean(signs > 0), np.mean(signs < 0)) < 0.01 + 3 * (0.01 / trials) ** 0.5


def test_copies_of_a_patient_add_no_certainty():
    scores = np.random.default_rng(0).random((30, 1))
    copies = tallies(scores.repeat(6, axis=0), np.arange(30).repeat(6))
    assert np.ravel(bounds(copies, 0.01)) == pytest.approx(np.ravel(bounds(tallies(scores), 0.01)))
