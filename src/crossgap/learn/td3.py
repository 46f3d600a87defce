"""Twin delayed deterministic policy gradients (Fujimoto, van Hoof and Meger, 2018)."""

import jax
import jax.numpy as jnp

from crossgap.learn.adam import Tree
from crossgap.learn.twin_critics import Batch, State, TwinCritics


class TD3(TwinCritics):
    """The actor gives actions before their tanh. A batch's noise has a column for each action."""

    def target(self, state: State, batch: Batch) -> jax.Array:
        """r + γ · min over both target critics of Q(s', clip(π'(s') + clipped noise))."""
        limit = self._settings.target_noise_limit
        noise = (self._settings.target_noise * batch.noise).clip(-limit, limit)
        action = jnp.tanh(self._actor(state.target_actor, batch.next_actor_inputs)) + noise
        value = self.lower_value(state.target_critics, batch.next_critic_inputs, action.clip(-1, 1))
        return batch.reward + batch.discount * value

    def actor_loss(self, actor: Tree, critics: Tree, batch: Batch, pace: jax.Array) -> jax.Array:
        """−Q₁(s, π(s)), plus a penalty against saturating the tanh, which fades with `pace`."""
        raw = self._actor(actor, batch.actor_inputs)
        action = jnp.tanh(raw)
        if self._settings.actor_noise:
            action += self._settings.actor_noise * batch.noise
        value = self._critic(critics[0], batch.critic_inputs[0], action)
        return pace * self._settings.saturation_penalty * jnp.mean(raw**2) - jnp.mean(value)
