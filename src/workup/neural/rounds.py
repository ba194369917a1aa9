"""The compiled training loop. A round moves each episode one action on, then updates twice.

Cases and random numbers arrive as arguments, so one compilation serves any number of cases, any
prices and any length of training.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax  # type: ignore[import-untyped,unused-ignore]

from workup.neural.architecture import Architecture, Values
from workup.neural.jax_maths import JAX
from workup.neural.maths import Tensor, Weights

EPISODES, MINIBATCH, MEMORY = 16, 32, 4096
_CORRELATED_MINIBATCH = 8  # each state costs a matrix inverse and its gradient for every class
_SETTLED_RISK = 0.1
_STOP_WHEN_EXPLORING = 0.3
# θ starts near its optimum, and the networks far from theirs.
_THETA_PACE = {"classifier": 0.1, "rejector": 0.03}
_ADAM = optax.scale_by_adam(b2=0.99)


class RuleMatrices(NamedTuple):
    """`OrderingRules` as matrices, with money in units of an error. None is no such rule."""

    price: Tensor
    discounted: Tensor
    cap: Tensor
    intake: Tensor
    reveals: Tensor  # (tests, features)
    opens_others: Tensor
    same_group: Tensor | None  # (tests, tests)
    needs: Tensor | None  # (prerequisite, test)
    urgency: Tensor | None  # positive for required tests, and highest for the first


class States(NamedTuple):
    """Cases in progress. `x` holds all results; only `_shown` passes any on to a network."""

    x: Tensor
    truth: Tensor
    ordered: Tensor
    spent: Tensor


class Transitions(NamedTuple):
    before: States
    test: Tensor  # -1 where none could be ordered


class Minibatch(NamedTuple):
    before: States
    test: Tensor
    after: States
    least_q: Tensor  # of the actions open after the purchase


class Learner(NamedTuple):
    weights: Weights
    optimisers: dict[str, Any]
    episodes: States
    latest: Transitions
    memory: Transitions


class Draws(NamedTuple):
    """What chance and the schedules decide for one round."""

    x: Tensor  # (episodes, features): the case that each episode takes up if it ends now
    truth: Tensor
    explores: Tensor  # (episodes,)
    luck: Tensor  # (2, episodes), uniform
    recalled: Tensor  # (minibatch,) places in the memory
    learning_rate: Tensor


class Progress(NamedTuple):
    episodes: Tensor
    classifier_loss: Tensor
    rejector_loss: Tensor


def optimisers(architecture: Architecture, weights: Weights) -> dict[str, Any]:
    return {kind: _ADAM.init(_moved_by(architecture, kind, weights)) for kind in _THETA_PACE}


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def play(
    architecture: Architecture,
    learner: Learner,
    fixed: Weights,
    rules: RuleMatrices,
    draws: Draws,
    slots: Tensor,
) -> tuple[Learner, Progress]:
    """Play a round for each of `slots`, its place in the memory. All else has a row per run."""

    def run(learner: Learner, fixed: Weights, rules: RuleMatrices, draws: Draws) -> Any:
        def one(learner: Learner, inputs: tuple[Draws, Tensor]) -> tuple[Learner, Progress]:
            return _round(architecture, learner, fixed, rules, *inputs)

        return jax.lax.scan(one, learner, (draws, slots))

    played: tuple[Learner, Progress] = jax.vmap(run)(learner, fixed, rules, draws)
    return played


def _round(
    architecture: Architecture,
    learner: Learner,
    fixed: Weights,
    rules: RuleMatrices,
    draws: Draws,
    slot: Tensor,
) -> tuple[Learner, Progress]:
    weights, states = learner.weights, dict(learner.optimisers)
    # Written a round late: a read before the write would make XLA copy the whole memory.
    memory = jax.tree.map(
        lambda kept, new: jax.lax.dynamic_update_slice_in_dim(kept, new, slot, 0),
        learner.memory,
        learner.latest,
    )
    recalled = jax.tree.map(
        lambda kept: kept.at[draws.recalled].get(mode="promise_in_bounds"), memory
    )
    # One pass through the networks serves the episodes in progress and the minibatch's targets.
    after = _buy(rules, *recalled)
    both = jax.tree.map(lambda *parts: jnp.concatenate(parts), learner.episodes, after)
    values = architecture.values(JAX, weights, fixed, *_shown(rules, both))
    advantage, must_order = _advantages(rules, both, values)
    best = advantage.max(axis=1)
    least_q = values.risk - jnp.where(must_order, best, jnp.maximum(best, 0))
    batch = Minibatch(recalled.before, recalled.test, after, least_q[EPISODES:])

    episodes, latest, ended = _act(
        rules, learner.episodes, advantage[:EPISODES], must_order[:EPISODES], draws
    )
    losses: dict[str, Tensor] = {}
    for kind in _THETA_PACE:
        weights, states[kind], figures = update(
            architecture, kind, weights, states[kind], fixed, rules, batch, draws.learning_rate
        )
        losses |= figures
    return Learner(weights, states, episodes, latest, memory), Progress(ended.sum(), **losses)


def _moved_by(architecture: Architecture, kind: str, weights: Weights) -> Weights:
    """The weights that one kind of update reaches. In the paper's method, both reach θ."""
    if kind == "classifier":
        names = {"gaussian": ["theta"], "network": ["classifier"]}.get(architecture.classifier, [])
    else:
        reads_theta = architecture.generalised and architecture.density == "conditioned"
        names = ["rejector", "theta"] if reads_theta else ["rejector"]
    return {name: weights[name] for name in names}


def update(
    architecture: Architecture,
    kind: str,
    weights: Weights,
    optimiser: Any,
    fixed: Weights,
    rules: RuleMatrices,
    batch: Minibatch,
    rate: Tensor,
) -> tuple[Weights, Any, dict[str, Tensor]]:
    """One Adam step on the loss of the "classifier" or of the "rejector"."""
    if not (moved := _moved_by(architecture, kind, weights)):
        return weights, optimiser, {}
    loss = classifier_loss if kind == "classifier" else rejector_loss
    slopes, figures = jax.grad(
        lambda part: loss(architecture, weights | part, fixed, rules, batch), has_aux=True
    )(moved)
    steps, optimiser = _ADAM.update(slopes, optimiser)
    for name in moved:
        pace = rate * (_THETA_PACE[kind] if name == "theta" else 1)
        moved[name] = optax.tree_utils.tree_add_scale(moved[name], -pace, steps[name])
    return weights | moved, optimiser, figures


def classifier_loss(
    architecture: Architecture,
    weights: Weights,
    fixed: Weights,
    rules: RuleMatrices,
    batch: Minibatch,
) -> tuple[Tensor, dict[str, Tensor]]:
    """The weighted likelihood of the bought features, or a network's cross-entropy."""
    if architecture.classifier == "gaussian" and architecture.covariance != "diagonal":
        batch = jax.tree.map(lambda part: part[:_CORRELATED_MINIBATCH], batch)
    before = batch.before
    # Half are taken after their purchase, since the rejector's targets ask about those states.
    ordered = jnp.where(
        jnp.arange(len(batch.test))[:, None] % 2, batch.after.ordered, before.ordered
    )
    seen = _shown(rules, before._replace(ordered=ordered))
    scores = architecture.class_scores(JAX, weights, fixed, *seen)
    labels = jax.nn.one_hot(before.truth, scores.shape[1])  # all zero without a label
    if architecture.classifier == "gaussian":
        posterior = JAX.constant(jax.nn.softmax(scores))
        labels = jnp.where(before.truth[:, None] < 0, posterior, labels)
    else:
        scores = jax.nn.log_softmax(scores)
    loss = -(labels * scores).sum() / jnp.maximum(labels.sum(), 1)
    return loss, {"classifier_loss": loss}


def rejector_loss(
    architecture: Architecture,
    weights: Weights,
    fixed: Weights,
    rules: RuleMatrices,
    batch: Minibatch,
) -> tuple[Tensor, dict[str, Tensor]]:
    """The squared error of Q(buy) against its price + the least Q after it. The price cancels."""
    before = batch.before
    now = architecture.values(JAX, weights, fixed, *_shown(rules, before))
    gain = (now.gain * jax.nn.one_hot(batch.test, len(rules.price))).sum(axis=1)
    # Unweighted, the nearly settled states would count for nothing, and there the policy must stop.
    weight = (batch.test >= 0) * (4 * _SETTLED_RISK / (now.risk + _SETTLED_RISK)) ** 2
    loss = (weight * (now.risk - gain - batch.least_q) ** 2).mean()
    if architecture.classifier != "rejector":
        return loss, {"rejector_loss": loss}
    wrong = 1 - jax.nn.one_hot(before.truth, now.errors.shape[1])
    naming = ((before.truth[:, None] >= 0) * (now.errors - wrong) ** 2).mean()
    return loss + naming, {"rejector_loss": loss, "classifier_loss": naming}


def _act(
    rules: RuleMatrices, states: States, advantage: Tensor, must_order: Tensor, draws: Draws
) -> tuple[States, Transitions, Tensor]:
    """One ε-greedy action each. An episode that stops still records the purchase it declined."""
    n_tests = advantage.shape[1]
    so_far = (advantage > -jnp.inf) @ jnp.triu(jnp.ones((n_tests, n_tests)))
    at_random = (so_far <= jnp.floor(draws.luck[0] * so_far[:, -1])[:, None]).sum(axis=1)
    test = jnp.where(draws.explores, at_random, advantage.argmax(axis=1))
    test = jnp.where(so_far[:, -1] > 0, test, -1)
    stops = jnp.where(
        draws.explores, draws.luck[1] < _STOP_WHEN_EXPLORING, advantage.max(axis=1) <= 0
    )
    stops = (stops & ~must_order) | (test < 0)
    going = _buy(rules, states, test)
    following = States(
        jnp.where(stops[:, None], draws.x, going.x),
        jnp.where(stops, draws.truth, going.truth),
        jnp.where(stops[:, None], rules.intake, going.ordered),
        jnp.where(stops, 0, going.spent),
    )
    return following, Transitions(states, test), stops


def _shown(rules: RuleMatrices, states: States) -> tuple[Tensor, Tensor]:
    known = (states.ordered @ rules.reveals > 0) & ~jnp.isnan(states.x)
    return jnp.where(known, states.x, 0), known.astype(float)


def _prices(rules: RuleMatrices, states: States) -> Tensor:
    """`Tariff.prices` in a form that JAX can trace. A test holds the two equal."""
    if rules.same_group is None:
        return rules.price
    return jnp.where(states.ordered @ rules.same_group > 0, rules.discounted, rules.price)


def _buy(rules: RuleMatrices, states: States, test: Tensor) -> States:
    chosen = jax.nn.one_hot(test, len(rules.price))
    spent = states.spent + (chosen * _prices(rules, states)).sum(axis=1)
    return states._replace(ordered=states.ordered + chosen, spent=spent)


def _advantages(rules: RuleMatrices, states: States, values: Values) -> tuple[Tensor, Tensor]:
    """Q(stop) - Q(buy), or -inf for a test not on offer, and whether a required one is due."""
    price = _prices(rules, states)
    allowed = (states.ordered == 0) & (states.spent[:, None] + price <= rules.cap)
    if rules.needs is not None:
        allowed &= (1 - states.ordered) @ rules.needs == 0
    # A test is learned from the cases that have its result, so the others do not count against it.
    new = ~jnp.isnan(states.x) & (states.ordered @ rules.reveals == 0)
    offered = allowed & ((new @ rules.reveals.T > 0) | (rules.opens_others > 0))
    must_order = jnp.zeros(len(allowed), dtype=bool)
    if rules.urgency is not None:
        urgency = allowed * rules.urgency
        first = urgency.max(axis=1, keepdims=True)
        offered, must_order = jnp.where(first > 0, urgency == first, offered), first[:, 0] > 0
    gain = jnp.minimum(values.gain, values.risk[:, None])
    return jnp.where(offered, gain - price, -jnp.inf), must_order
