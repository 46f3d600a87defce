"""What TD3 and SAC share: two critics, slowly following targets, and a delayed actor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from crossgap.learn.adam import Tree, descend, zero_moments
from crossgap.learn.settings import Settings

Actor = Callable[[Tree, Any], Any]
"""(weights, inputs) to the actor's outputs, before any tanh."""
Critic = Callable[[Tree, Any, Any], Any]
"""(weights, inputs, actions) to (batch, 1) values."""


class Batch(NamedTuple):
    """Scaled training data. Each entry starts with the same leading axes.

    Attributes:
        actor_inputs: what the actor saw.
        critic_inputs: what each of the two critics sees of the same moment.
        action: (..., actions).
        reward: (..., 1).
        discount: (..., 1) weight of the next value; 0 after a terminal step.
        next_actor_inputs: where the transition led.
        next_critic_inputs: where the transition led.
        noise: (..., size) standard normal draws.
    """

    actor_inputs: Any
    critic_inputs: Any
    action: Any
    reward: Any
    discount: Any
    next_actor_inputs: Any
    next_critic_inputs: Any
    noise: Any


class State(NamedTuple):
    """Weights, their slowly following targets, and optimiser moments."""

    actor: Tree
    critics: Tree
    target_actor: Tree
    target_critics: Tree
    actor_moments: Tree
    critic_moments: Tree


class TwinCritics(ABC):
    """An update rule for any actor and critic functions."""

    def __init__(self, actor: Actor, critic: Critic, settings: Settings) -> None:
        self._actor, self._critic, self._settings = actor, critic, settings

    @abstractmethod
    def target(self, state: State, batch: Batch) -> jax.Array:
        """What the critics regress on."""

    @abstractmethod
    def actor_loss(self, actor: Tree, critics: Tree, batch: Batch, pace: jax.Array) -> jax.Array:
        """What the actor minimises."""

    def completed(self, actor: Tree, batch: Batch) -> Batch:
        """The batch, with any inputs that depend on the actor's weights."""
        return batch

    def initial_state(self, actor: Tree, critics: tuple[Tree, Tree]) -> State:
        """The state before any update."""
        return State(actor, critics, actor, critics, zero_moments(actor), zero_moments(critics))

    def lower_value(self, critics: Tree, inputs: Any, action: Any) -> jax.Array:
        """The smaller of the two critics' values."""
        first, second = (self._critic(*twin, action) for twin in zip(critics, inputs, strict=True))
        return jnp.minimum(first, second)

    def critic_loss(self, critics: Tree, batch: Batch, target: jax.Array) -> jax.Array:
        """The critics' summed mean squared error."""
        twins = zip(critics, batch.critic_inputs, strict=True)
        values = [self._critic(weights, inputs, batch.action) for weights, inputs in twins]
        return jnp.sum(jnp.stack([jnp.mean((value - target) ** 2) for value in values]))

    def update(self, state: State, batches: Batch, pace: jax.Array) -> tuple[State, jax.Array]:
        """Many updates at a share `pace` of the learning rate; also returns the mean critic loss.

        `batches` has leading axes (actor updates, policy delay, batch size).
        """
        rate = pace * self._settings.learning_rate

        def critic_step(state: State, batch: Batch) -> tuple[State, jax.Array]:
            batch = self.completed(state.actor, batch)
            target = self.target(state, batch)
            loss, gradient = jax.value_and_grad(self.critic_loss)(state.critics, batch, target)
            critics, moments = descend(state.critics, gradient, state.critic_moments, rate)
            return state._replace(critics=critics, critic_moments=moments), loss

        def cycle(state: State, group: Batch) -> tuple[State, jax.Array]:
            state, losses = jax.lax.scan(critic_step, state, group)
            last = jax.tree.map(lambda entry: entry[-1], group)
            gradient = jax.grad(self.actor_loss)(state.actor, state.critics, last, pace)
            actor, moments = descend(state.actor, gradient, state.actor_moments, rate)
            target_actor, target_critics = optax.incremental_update(
                (actor, state.critics),
                (state.target_actor, state.target_critics),
                self._settings.target_rate,
            )
            state = state._replace(target_actor=target_actor, target_critics=target_critics)
            return state._replace(actor=actor, actor_moments=moments), losses

        state, losses = jax.lax.scan(cycle, state, batches)
        return state, losses.mean()
