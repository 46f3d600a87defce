"""TD3 on sequences."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from crossgap.learn.networks import joined, standardise
from crossgap.learn.off_policy import OffPolicyLearner, Schedule
from crossgap.learn.sequences import SequenceReplay, Stretches
from crossgap.learn.steps import Sizes
from crossgap.learn.td3 import TD3
from crossgap.learn.twin_critics import Batch, State
from crossgap.methods.adaptive.networks import (
    drive,
    memory_size,
    remembered,
    two_branch,
    two_branch_weights,
)
from crossgap.methods.adaptive.policy import AdaptivePolicy
from crossgap.methods.adaptive.settings import AdaptiveSettings
from crossgap.policy import Arrays, Policy

_USES_OF_A_ROW = 2  # in one round


class _Window(NamedTuple):
    """A network's inputs over a window, each (windows, steps, size).

    With `frames`, the LSTM runs on them from the (windows, size) state `memory`, which is cleared
    where `goes_on` is 0. Without, `memory` is its state at every step.
    """

    present: Any
    memory: Any
    frames: Any = None
    goes_on: Any = None


def unrolled(weights: Arrays, start: Any, frames: Any, goes_on: Any) -> Any:
    """(sequences, steps, size) LSTM states after each frame."""

    def step(memory: Any, inputs: tuple[Any, Any]) -> tuple[Any, Any]:
        memory = remembered(weights, memory * inputs[1], inputs[0])
        return memory, memory

    by_time = drive(weights, frames.swapaxes(0, 1)), goes_on.swapaxes(0, 1)
    return jax.lax.scan(step, start, by_time)[1].swapaxes(0, 1)


def _memory(weights: Arrays, window: _Window) -> Any:
    if window.frames is None:
        return window.memory
    return unrolled(weights, window.memory, window.frames, window.goes_on)


class AdaptiveLearner(OffPolicyLearner):
    """Trains on windows of episodes.

    At the start of a round the target networks' LSTMs run over whole episodes from a zero state.
    That gives each window its starting memory and its targets, so no stale memory is stored.
    """

    _replay: SequenceReplay

    def __init__(self, sizes: Sizes, settings: AdaptiveSettings, seed: int, horizon: int) -> None:
        window = min(settings.window, horizon)
        batch_shape = max(settings.batch_size // window, 1), window
        super().__init__(settings, seed, sizes, batch_shape, sizes.action)
        self._sizes = sizes
        self._replay = SequenceReplay(sizes, settings, horizon, window)
        rows = math.prod(self._shape) / (_USES_OF_A_ROW if window < horizon else 1)
        self._stretches = math.ceil(rows / horizon)
        actor = [sizes.observation, *settings.actor_layers, sizes.action], settings.actor_memory
        critic = [sizes.truth + sizes.action, *settings.critic_layers, 1], settings.critic_memory
        networks, frame = (actor, critic, critic), sizes.observation + sizes.action
        self._require_memory(*([*layers, 2 * memory, 4 * memory] for layers, memory in networks))
        first, *twins = (two_branch_weights(n, frame, size, self._rng) for n, size in networks)
        self._rule = TD3(self._actor, self._critic, settings)
        self._state = self._rule.initial_state(first, (twins[0], twins[1]))

    def policy(self, exploring: bool = False) -> Policy:
        return AdaptivePolicy(self._actor_weights(exploring))

    def _sample(self) -> Stretches | None:
        return self._replay.sample(self._stretches, self._shape[:-1], self._rng)

    def _sample_shapes(self) -> Any:
        shape = self._stretches, self._replay.length, self._replay.width
        index: Any = jax.ShapeDtypeStruct(self._shape[:-1], np.int32)
        rows: Any = jax.ShapeDtypeStruct(shape, np.float32)
        return Stretches(rows, index, index)

    def _actor(self, weights: Arrays, window: _Window) -> Any:
        return two_branch(weights, window.present, _memory(weights, window))

    def _critic(self, weights: Arrays, window: _Window, action: Any) -> Any:
        present = joined(window.present, action)
        return two_branch(weights, present, _memory(weights, window), self._critic_activation)

    def _batches(self, state: State, sample: Stretches, noise: Any, schedule: Schedule) -> Batch:
        size, data = self._sizes.observation, self._replay.split(sample.rows)

        def frames_of(stored: Any) -> Any:
            scaled = standardise(stored[..., :size], schedule.observations)
            return joined(scaled, stored[..., size:-1])

        frames, next_frames = frames_of(data.observation), frames_of(data.next_observation)
        age, next_age = data.observation[..., -1], data.next_observation[..., -1]
        goes_on = (age[..., None] > 0).astype(np.float32)
        last_step = jnp.arange(age.shape[1]) + (next_age - age - 1).astype(np.int32)
        steps = sample.stretch[..., None], sample.offset[..., None] + np.arange(self._shape[-1])

        def inputs(target: Arrays, present: Any, following: Any) -> tuple[_Window, _Window]:
            present, following = present[steps], following[steps]
            if not memory_size(target):
                return _Window(present, present[..., :0]), _Window(following, present[..., :0])
            memory = unrolled(target, jnp.zeros((len(age), memory_size(target))), frames, goes_on)
            before: Any = jnp.take_along_axis(memory, last_step[..., None], axis=1, mode="clip")
            after = remembered(target, before, drive(target, next_frames))
            start = memory[sample.stretch, sample.offset - 1]  # cleared if the offset is 0
            window = _Window(present, start, frames[steps], goes_on[steps])
            return window, _Window(following, after[steps])

        actor = inputs(state.target_actor, frames[..., :size], next_frames[..., :size])
        truths = [standardise(truth, schedule.truths) for truth in (data.truth, data.next_truth)]
        now, later = zip(*(inputs(twin, *truths) for twin in state.target_critics), strict=True)
        reward = self._scaled_rewards(data, schedule)[steps]
        return Batch(
            actor[0], now, data.action[steps], reward, data.discount[steps], actor[1], later, noise
        )
