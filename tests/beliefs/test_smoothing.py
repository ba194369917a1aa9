import numpy as np
from samples import training

from workup.beliefs.smoothing import Smoother, count, kernels


def sample():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    spike = np.where(rng.random(400) < 0.7, 0, rng.exponential(size=400))
    X = np.column_stack([rng.normal(truth), spike, rng.integers(5, size=400) + truth])
    X[rng.random(X.shape) < 0.1] = np.nan
    return training(X, truth)


def test_counts_equal_a_loop():
    cases = sample()
    expected = np.zeros((3, 2, 16))
    for bins, label in zip(cases.bins, cases.truth, strict=True):
        for column, bin_ in enumerate(bins):
            expected[column, label, bin_] += bin_ >= 0
    np.testing.assert_array_equal(count(cases.bins, cases.truth, 2), expected)


def test_kernels_keep_the_overall_histogram_and_leave_grades_alone():
    binning = sample().binning
    for kernel in kernels(binning):
        blurred = np.einsum("cb,cbt->ct", binning.bin_counts, kernel)
        np.testing.assert_allclose(blurred, binning.bin_counts, rtol=0.01, atol=1e-9)
        np.testing.assert_array_equal(kernel[2], np.eye(16))


def test_leaving_one_out_equals_counting_again():
    cases = sample()
    counts = count(cases.bins, cases.truth, 2)
    smoother = Smoother(kernels(cases.binning)[3], np.array([2.0, 6.0, 20.0]))
    parents = np.full(counts.shape, 1 / 16)
    for cell in list(zip(*np.nonzero(counts), strict=True))[::7]:
        fewer = counts.copy()
        fewer[cell] -= 1
        expected = smoother.histograms(fewer, parents)[cell]
        np.testing.assert_allclose(smoother.left_out(counts, parents)[cell], expected)
