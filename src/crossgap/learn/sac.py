"""Soft actor-critic (Haarnoja et al., 2018), with an optional stochastic context encoder."""

from typing import Any

import jax
import jax.numpy as jnp

from crossgap.learn.adam import Tree
from crossgap.learn.gaussians import divergence, gaussian, squashed_draw
from crossgap.learn.networks import joined, mlp
from crossgap.learn.settings import Settings
from crossgap.learn.twin_critics import Batch, Critic, State, TwinCritics
from crossgap.sim.snapshot import section


class SAC(TwinCritics):
    """The actor's weights also hold `log_temperature`, and any encoder as `encoder.*`.

    A batch's actor inputs are pairs of an observation and a context, and its noise has a column
    for each next action, each action and each latent dimension, in that order.
    """

    def __init__(self, critic: Critic, settings: Settings, kl_weight: float) -> None:
        super().__init__(mlp, critic, settings)
        self._kl_weight = kl_weight

    def completed(self, actor: Tree, batch: Batch) -> Batch:
        """Draws z ~ q(z|c) anew, the same on both sides of a transition.

        The critics get z with no gradient, so the encoder learns through the policy alone.
        """
        (observation, context), (following, _) = batch.actor_inputs, batch.next_actor_inputs
        latent = seen = context
        critic_inputs = [batch.critic_inputs, batch.next_critic_inputs]
        if encoder := section(actor, "encoder"):
            mean, log_spread = gaussian(mlp(encoder, context))
            latent = mean + jnp.exp(log_spread) * batch.noise[..., -mean.shape[-1] :]
            seen = jax.lax.stop_gradient(latent)
            critic_inputs = [[joined(x, seen) for x in twins] for twins in critic_inputs]
        return batch._replace(
            actor_inputs=joined(observation, latent),
            next_actor_inputs=joined(following, seen),
            critic_inputs=critic_inputs[0],
            next_critic_inputs=critic_inputs[1],
        )

    def target(self, state: State, batch: Batch) -> jax.Array:
        """r + γ · [min over both target critics of Q(s', a') − α log π(a'|s')], for a' ~ π."""
        action, log_chance = self._draw(state.actor, batch.next_actor_inputs, batch, 0)
        value = self.lower_value(state.target_critics, batch.next_critic_inputs, action)
        temperature = jnp.exp(state.actor["log_temperature"])
        return batch.reward + batch.discount * (value - temperature * log_chance)

    def actor_loss(self, actor: Tree, critics: Tree, batch: Batch, pace: jax.Array) -> jax.Array:
        """E[α log π(a|s, z) − min Q(s, a)] + β' KL(q(z|c) ‖ N(0, I)), and the temperature's loss.

        The temperature α seeks an entropy of −1 for each action.
        """
        context, batch = batch.actor_inputs[1], self.completed(actor, batch)
        action, log_chance = self._draw(actor, batch.actor_inputs, batch, 1)
        log_temperature = actor["log_temperature"][0]
        temperature = jax.lax.stop_gradient(jnp.exp(log_temperature))
        value = self.lower_value(critics, batch.critic_inputs, action)
        loss = jnp.mean(temperature * log_chance - value)
        loss -= log_temperature * jax.lax.stop_gradient(log_chance.mean() - action.shape[-1])
        if encoder := section(actor, "encoder"):
            loss += self._kl_weight * divergence(*gaussian(mlp(encoder, context))).mean()
        return loss

    def _draw(self, actor: Tree, inputs: Any, batch: Batch, block: int) -> tuple[Any, Any]:
        size = batch.action.shape[-1]
        noise = batch.noise[..., block * size : (block + 1) * size]
        return squashed_draw(self._actor(actor, inputs), noise)
