"""Generation: SAC with a stochastic context encoder."""

from typing import Any

import numpy as np

from crossgap.learn.networks import mlp_weights
from crossgap.learn.off_policy import OffPolicyLearner, Schedule
from crossgap.learn.replay import Replay
from crossgap.learn.rewards import reward_unit
from crossgap.learn.sac import SAC
from crossgap.learn.steps import Sizes
from crossgap.learn.twin_critics import Batch, State
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.latent.policy import Encoded, Sampling
from crossgap.methods.latent.settings import LatentSettings
from crossgap.policy import Policy
from crossgap.sim.snapshot import prefixed


class LatentLearner(OffPolicyLearner):
    """The replay holds the context c after each observation, and never z.

    The critics always see c. The actor sees z ~ q(z|c), or for a baseline c itself or nothing.
    """

    def __init__(
        self, sizes: Sizes, context: Dynamics, settings: LatentSettings, seed: int
    ) -> None:
        drawn = settings.latent_size if settings.conditioning == "latent" else 0
        super().__init__(settings, seed, sizes, (settings.batch_size,), 2 * sizes.action + drawn)
        self._replay = Replay(*sizes, settings)
        self._context, self._actions = context, sizes.action
        self._observed = sizes.observation - len(context)
        self._told = 0 if settings.conditioning == "none" else len(context)
        self._latent_size = drawn or self._told
        actor_sizes = [self._observed + self._latent_size, *settings.actor_layers, 2 * sizes.action]
        critic_sizes = [sizes.truth + drawn + sizes.action, *settings.critic_layers, 1]
        encoder_sizes = [len(context), *settings.encoder_layers, 2 * drawn]
        networks = actor_sizes, critic_sizes, critic_sizes, encoder_sizes
        self._require_memory(*networks)
        actor, first, second, encoder = (mlp_weights(layers, self._rng) for layers in networks)
        actor["log_temperature"] = np.log([settings.temperature], dtype=np.float32)
        if drawn:
            actor |= prefixed(encoder, "encoder")
        self._rule = SAC(self._critic, settings, settings.kl_weight)
        self._state = self._rule.initial_state(actor, (first, second))

    def policy(self, exploring: bool = False) -> Policy:
        weights = self._actor_weights(exploring) | self._context.as_weights()
        weights |= {name: weights[name][: self._observed] for name in ("mean", "scale")}
        weights["z"] = np.zeros(self._latent_size, np.float32)
        weights["reward_unit"] = reward_unit(self._rewards.scaling(), self._settings)
        if exploring:
            return Sampling(weights, self._context, self._actions)
        return Encoded(weights, self._context)

    def _batches(self, state: State, sample: Any, noise: Any, schedule: Schedule) -> Batch:
        batch, size = super()._batches(state, sample, noise, schedule), self._observed
        context = self._replay.split(sample).observation[..., size : size + self._told]
        return batch._replace(
            actor_inputs=(batch.actor_inputs[..., :size], context),
            next_actor_inputs=(batch.next_actor_inputs[..., :size], context),
        )
