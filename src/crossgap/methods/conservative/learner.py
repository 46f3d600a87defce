"""TD3 on single steps."""

from typing import Any

import jax
import numpy as np

from crossgap.arrays import Array
from crossgap.learn.networks import joined, mlp, mlp_weights, standardise
from crossgap.learn.replay import Replay
from crossgap.learn.settings import Settings
from crossgap.learn.steps import Sizes
from crossgap.learn.td3 import TD3, Batch, State
from crossgap.learn.td3_learner import Package, Schedule, TD3Learner
from crossgap.policy import Arrays


class MemorylessLearner(TD3Learner):
    """The actor sees the observation. The critics may see what only a simulator knows."""

    _replay: Replay

    def __init__(self, sizes: Sizes, settings: Settings, seed: int, package: Package) -> None:
        super().__init__(sizes, settings, seed, package, (settings.batch_size,))
        self._replay = Replay(*sizes, settings)
        actor_sizes = [sizes.observation, *settings.actor_layers, sizes.action]
        critic_sizes = [sizes.truth + sizes.action, *settings.critic_layers, 1]
        networks = actor_sizes, critic_sizes, critic_sizes
        self._require_memory(*networks)
        actor, first, second = (mlp_weights(layers, self._rng) for layers in networks)
        self._td3 = TD3(mlp, self._critic, settings)
        self._state = self._td3.initial_state(actor, (first, second))

    def _sample(self) -> Array | None:
        if len(self._replay) < min(self._settings.batch_size, self._settings.replay_size):
            return None
        return self._replay.sample(self._shape, self._rng)

    def _sample_shapes(self) -> Any:
        return jax.ShapeDtypeStruct((*self._shape, self._replay.width), np.float32)

    def _critic(self, weights: Arrays, inputs: Any, action: Any) -> Any:
        return mlp(weights, joined(inputs, action), self._critic_activation)

    def _batches(self, state: State, sample: Any, noise: Any, schedule: Schedule) -> Batch:
        data = self._replay.split(sample)
        return Batch(
            actor_inputs=standardise(data.observation, schedule.observations),
            critic_inputs=(standardise(data.truth, schedule.truths),) * 2,
            action=data.action,
            reward=self._scaled_rewards(data, schedule),
            discount=data.discount,
            next_actor_inputs=standardise(data.next_observation, schedule.observations),
            next_critic_inputs=(standardise(data.next_truth, schedule.truths),) * 2,
            noise=noise,
        )
