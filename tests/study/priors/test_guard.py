import warnings

import numpy as np
import pytest

from workup import Notice, Study
from workup.study import zipf
from workup.study.posterior import Truth
from workup.study.priors.guard import DISCOUNTS, TRUST, conflicts
from workup.study.sampling.simulation import World, steps


@pytest.mark.parametrize("worth", [None, 6])
def test_the_guarded_estimate_matches_importance_sampling(worth):
    alpha = np.array([[40.0, 15, 5], [4, 8, 12]])
    study = Study(dict(enumerate(alpha)), [0.6, 0.4], prevalence_worth=worth)
    for label, bin in [(0, 0), (0, 2), (0, 0), (1, 1), (1, 2)]:
        study.add(label, bin)
    assert set(study.decisions) == {0, 1}
    rng, n = np.random.default_rng(0), 150_000
    doubted, weights, errors = rng.random(n) > TRUST, np.ones(n), []
    for label, counts in study.counts.items():
        options = np.array([*(alpha[label] / d for d in (1, *DISCOUNTS)), np.ones(3)])
        gammas = rng.gamma(options[doubted * rng.integers(len(options), size=n)]) + 1e-300
        chances = gammas / gammas.sum(axis=1, keepdims=True)
        weights *= (chances**counts).prod(axis=1)
        errors.append(chances @ (np.array(study.decisions) != label))
    share = 0.6 if worth is None else rng.beta(0.6 * worth, 0.4 * worth, n)
    error = share * errors[0] + (1 - share) * errors[1]
    mean = np.average(error, weights=weights)
    spread = np.average((error - mean) ** 2, weights=weights) ** 0.5
    noise = 4 * spread * np.linalg.norm(weights) / weights.sum()
    assert study.estimate_error() == pytest.approx((mean, spread), abs=noise)
    assert study.error == pytest.approx(study.estimate_error().error)

    posterior, density = study._state.posterior, study._state.density
    drawn = posterior.draw(40_000, rng)
    assert drawn.error(density.decisions, posterior.loss).mean() == pytest.approx(mean, abs=0.005)
    means = density.means[..., 0]
    matched = (means * (1 - means)).sum(axis=1) / (density.strength[:, 0] + 1)
    assert drawn.chances.var(axis=2).sum(axis=1) == pytest.approx(matched, rel=0.04)


@pytest.mark.parametrize("guard", [False, True])
def test_a_wrong_prior_is_noticed_and_the_guard_drops_it(guard):
    study = Study({"a": [90, 10], "b": [20, 80]}, [0.5, 0.5], guard=guard)
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        for _ in range(6):
            study.add("a", 1)
            study.add("b", 0)
    assert [str(one.message)[:29] for one in caught] == [
        f"The specimens of '{name}' conflict" for name in "ab"
    ]
    assert len(study.warnings) == 2
    assert study.decisions == (["b", "a"] if guard else ["a", "b"])


def test_a_right_prior_is_seldom_accused():
    rng, alpha, alarms = np.random.default_rng(0), 20 * zipf(6)[None], 0
    for chances in rng.dirichlet(alpha[0], 200):
        running = rng.multinomial(5, chances, 6).cumsum(axis=0)
        alarms += any(conflicts(alpha, counts[None], ["a"], True) for counts in running)
    assert alarms <= 10


def test_the_guard_limits_the_harm_of_a_vague_prior_over_a_sparse_truth():
    chances = np.zeros((2, 48))
    chances[0, :4], chances[1, 3:8] = [0.1, 0.1, 0.2, 0.6], [0.1, 0.3, 0.2, 0.2, 0.2]
    truth = Truth(chances[..., None].repeat(100, -1), np.tile([[0.6], [0.4]], 100))
    world = World.draw(truth, 20, np.random.default_rng(0))

    def error(rule, guard):
        state = Study({0: [1] * 48, 1: [1] * 48}, [0.6, 0.4], guard=guard)._state
        *_, last = steps(state.posterior, state.rule(rule), world, 20)
        return truth.error(last.density.decisions, state.design.loss).mean()

    assert error("horizon", True) < error("balanced", False) + 0.02
    assert error("horizon", True) < error("horizon", False)
