import numpy as np
import pytest
from scipy.stats import multivariate_normal

from workup.neural.gaussians import Gaussians, condition, conditioned_neurons, outside_neurons
from workup.neural.maths import NUMPY

rng = np.random.default_rng(0)
SHARES, MEANS = np.array([0.2, 0.5, 0.3]), rng.normal(size=(3, 4))
ROOTS = rng.normal(size=(3, 4, 4))
FULL = ROOTS @ ROOTS.mT / 2 + 0.2 * np.eye(4)
LAYER = {"w": rng.normal(size=(4, 5)), "b": rng.normal(size=5)}
CASE = rng.normal(size=4)
PATTERNS = np.array([[0, 0, 0, 0], [0, 1, 0, 0], [1, 0, 1, 1]], dtype=float)


@pytest.fixture(params=["diagonal", "full"])
def gaussians(request):
    """The mixture, and its covariances as matrices."""
    if request.param == "full":
        return Gaussians(np.log(SHARES), MEANS, FULL), FULL
    return Gaussians(np.log(SHARES), MEANS, np.einsum("kff->kf", FULL)), FULL * np.eye(4)


def respond(maths, mixture, known, layer=LAYER):
    x = CASE * known
    return conditioned_neurons(maths, condition(maths, mixture, x, known), x, known, layer)


def posterior(matrices, seen):
    weights = SHARES.copy()
    for k in range(3) if seen.any() else ():
        weights[k] *= multivariate_normal(MEANS[k, seen], matrices[k][seen][:, seen]).pdf(
            CASE[seen]
        )
    return weights / weights.sum()


def assert_is_the_mean_response(response, draws):
    outputs = np.maximum(draws @ LAYER["w"] + LAYER["b"], 0)
    error = outputs.std(axis=0) / np.sqrt(len(draws))
    assert (np.abs(response - outputs.mean(axis=0)) < 4.5 * error + 1e-4).all()


def test_the_classifier_integrates_out_unknown_features(gaussians):
    mixture, matrices = gaussians
    probs = NUMPY.softmax(condition(NUMPY, mixture, CASE * PATTERNS, PATTERNS).log_joint)
    np.testing.assert_allclose(probs, [posterior(matrices, seen) for seen in PATTERNS > 0])


def test_the_neuron_equals_a_monte_carlo_mean(gaussians):
    (mixture, matrices), rng = gaussians, np.random.default_rng(1)
    for seen, response in zip(PATTERNS > 0, respond(NUMPY, mixture, PATTERNS), strict=True):
        draws = []
        counts = rng.multinomial(100_000, posterior(matrices, seen))
        for count, mean, matrix in zip(counts, MEANS, matrices, strict=True):
            free = rng.multivariate_normal(mean, matrix, count)
            # Matheron's rule turns a free draw into a conditional one.
            slope = np.linalg.solve(matrix[seen][:, seen], matrix[seen])
            draws.append(free + (CASE - free)[:, seen] @ slope)
        assert_is_the_mean_response(response, np.vstack(draws))


def test_the_outside_neuron_does_not_condition(gaussians):
    (mixture, matrices), rng = gaussians, np.random.default_rng(2)
    parts = zip(MEANS, matrices, rng.multinomial(100_000, SHARES), strict=True)
    free = np.vstack([rng.multivariate_normal(*part) for part in parts])
    responses = outside_neurons(NUMPY, mixture, CASE * PATTERNS, PATTERNS, LAYER)
    for seen, response in zip(PATTERNS > 0, responses, strict=True):
        assert_is_the_mean_response(response, np.where(seen, CASE, free))


def test_with_everything_known_the_neuron_is_relu(gaussians):
    response = respond(NUMPY, gaussians[0], np.ones((1, 4)))
    np.testing.assert_allclose(
        response[0], np.maximum(CASE @ LAYER["w"] + LAYER["b"], 0), atol=1e-6
    )


def test_compiled_gradients_are_right_and_finite_with_everything_known(jax, gaussians):
    from workup.neural.jax_maths import JAX

    mixture, everything = gaussians[0], np.ones((3, 4))
    slopes = jax.jit(jax.value_and_grad(lambda *a: respond(JAX, *a).sum(), argnums=(0, 2)))

    _, (of_mixture, of_layer) = slopes(mixture, everything, LAYER)
    active = CASE @ LAYER["w"] + LAYER["b"] > 0
    np.testing.assert_allclose(of_layer["w"], 3 * np.outer(CASE, active), atol=1e-4)
    assert all(np.abs(part).max() < 1e-3 for part in of_mixture)
    _, at_the_kink = slopes(mixture, everything, {"w": np.zeros((4, 5)), "b": np.zeros(5)})
    assert all(np.isfinite(part).all() for part in jax.tree.leaves(at_the_kink))

    total, (of_mixture, _) = slopes(mixture, PATTERNS, LAYER)
    exact = respond(NUMPY, mixture, PATTERNS).sum()
    assert float(total) == pytest.approx(exact, rel=1e-4)
    nudge = 1e-6 * mixture.covariances[::-1]
    nudged = respond(NUMPY, mixture._replace(covariances=mixture.covariances + nudge), PATTERNS)
    predicted = (np.asarray(of_mixture.covariances) * nudge).sum()
    assert predicted == pytest.approx(nudged.sum() - exact, rel=1e-2)
