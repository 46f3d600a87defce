"""Proximal policy optimisation (Schulman et al., 2017), for a Gaussian policy."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from crossgap.learn.adam import Tree, descend, zero_moments
from crossgap.learn.gaussians import log_chance
from crossgap.learn.networks import mlp

_LARGEST_LOG_RATIO = 3.0  # keeps the ratio of a stale sample finite


class Samples(NamedTuple):
    """Each entry starts with the same leading axes.

    Attributes:
        inputs: (..., size), scaled.
        action: (..., actions) as drawn, before any clipping.
        log_chance: (...) of that draw, under the policy that made it.
        returns: (...) discounted.
        advantage: (...) the returns less the value of the inputs.
        valid: (...) 1 for data, 0 for padding.
    """

    inputs: Any
    action: Any
    log_chance: Any
    returns: Any
    advantage: Any
    valid: Any


class State(NamedTuple):
    """The actor is an MLP with a tanh, and a `log_spread` for each action. The critic is an MLP."""

    actor: Tree
    critic: Tree
    actor_moments: Tree
    critic_moments: Tree

    @classmethod
    def of(cls, actor: Tree, critic: Tree) -> "State":
        """The state before any update."""
        return cls(actor, critic, zero_moments(actor), zero_moments(critic))


def discounted_returns(reward: Any, valid: Any, last_value: Any, discount: float) -> Any:
    """(steps, episodes) returns, bootstrapped from the (episodes,) value after the last step."""

    def back(later: Any, step: tuple[Any, Any]) -> tuple[Any, Any]:
        now = jnp.where(step[1], step[0] + discount * later, later)
        return now, now

    return jax.lax.scan(back, last_value, (reward, valid), reverse=True)[1]


def clipped_loss(ratio: Any, advantage: Any, clip: float) -> Any:
    """−min(ratio·A, clip(ratio, 1 ± ε)·A), for each sample."""
    return -jnp.minimum(ratio * advantage, ratio.clip(1 - clip, 1 + clip) * advantage)


def update(state: State, batches: Samples, rates: tuple[Any, Any], clip: float, calm: Any) -> State:
    """One step of the actor and of the critic for each of the (steps, batch size) samples.

    `calm` is added to the actor's log spread.
    """

    def actor_loss(actor: Tree, batch: Samples) -> jax.Array:
        log_spread = actor["log_spread"] + calm
        noise = (batch.action - jnp.tanh(mlp(actor, batch.inputs))) * jnp.exp(-log_spread)
        change = log_chance(noise, log_spread) - batch.log_chance
        ratio = jnp.exp(change.clip(max=_LARGEST_LOG_RATIO))
        return jnp.mean(batch.valid * clipped_loss(ratio, batch.advantage, clip))

    def critic_loss(critic: Tree, batch: Samples) -> jax.Array:
        return jnp.mean(batch.valid * (mlp(critic, batch.inputs)[..., 0] - batch.returns) ** 2)

    def step(state: State, batch: Samples) -> tuple[State, None]:
        gradient = jax.grad(actor_loss)(state.actor, batch)
        actor, actor_moments = descend(state.actor, gradient, state.actor_moments, rates[0])
        gradient = jax.grad(critic_loss)(state.critic, batch)
        critic, critic_moments = descend(state.critic, gradient, state.critic_moments, rates[1])
        return State(actor, critic, actor_moments, critic_moments), None

    return jax.lax.scan(step, state, batches)[0]
