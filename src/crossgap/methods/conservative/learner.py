"""TD3 on single observations."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from crossgap.arrays import Array
from crossgap.learn.collector import Experience, critic_view
from crossgap.learn.learner import Learner
from crossgap.learn.moments import Moments
from crossgap.learn.networks import mlp, mlp_weights, standardise
from crossgap.learn.replay import Replay
from crossgap.learn.rewards import batch_standardised, caution_at, centred_rewards
from crossgap.learn.settings import Settings
from crossgap.learn.td3 import TD3, Batch, State
from crossgap.memory import require_memory
from crossgap.methods.conservative.policy import ConservativePolicy
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream


class _Schedule(NamedTuple):
    """What changes from round to round, apart from the data."""

    observations: Arrays
    truths: Arrays
    rewards: Arrays
    pace: Any
    caution: Any


class ConservativeLearner(Learner):
    """The actor sees the observation. The critics may see what only a simulator knows."""

    def __init__(self, simulator: Simulator, settings: Settings, seed: int) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(Stream.LEARNER.of(seed))
        inputs, actions = simulator.observation_size, simulator.action_size
        known = critic_view(simulator, settings).shape[1]
        self._truths = Moments(known)
        self._replay = Replay(inputs, known, actions, settings)
        self._observations, self._rewards = Moments(inputs), Moments(1)
        updates = settings.round_length * settings.simulations * settings.updates_per_step
        cycles = max(round(updates / settings.policy_delay), 1)
        self._shape = (cycles, settings.policy_delay, settings.batch_size)
        self._noise_shape = (*self._shape, actions)
        actor_sizes = [inputs, *settings.actor_layers, actions]
        critic_sizes = [known + actions, *settings.critic_layers, 1]
        require_memory(self._bytes_needed(actor_sizes, critic_sizes), "these networks and batches")
        actor, first, second = (
            mlp_weights(sizes, self._rng) for sizes in (actor_sizes, critic_sizes, critic_sizes)
        )
        self._td3 = TD3(mlp, self._critic, settings)
        self._state = self._td3.initial_state(actor, (first, second))

    def prepare(self) -> None:
        rows = jax.ShapeDtypeStruct((*self._shape, self._replay.width), np.float32)
        noise = jax.ShapeDtypeStruct(self._noise_shape, np.float32)
        arguments = self._state, rows, noise, self._schedule(0.0)
        self._update = jax.jit(self._learn).lower(*arguments).compile()

    def remember(self, experience: Experience) -> None:
        self._replay.add(experience)
        if self._settings.scaling == "running":
            valid = ~experience.broken
            self._observations.add(experience.observation[valid])
            self._truths.add(experience.truth[valid])
            self._rewards.add(experience.reward[valid][:, None])

    def update(self, progress: float) -> float | None:
        if len(self._replay) < min(self._settings.batch_size, self._settings.replay_size):
            return None
        rows = self._replay.sample(self._shape, self._rng)
        noise = self._rng.standard_normal(self._noise_shape, np.float32)
        self._state, loss = self._update(self._state, rows, noise, self._schedule(progress))
        return float(loss)

    def policy(self, exploring: bool = False) -> Policy:
        # The target actor averages recent actors, which makes it the steadier one to keep.
        actor = self._state.actor if exploring else self._state.target_actor
        weights = {name: np.asarray(weight) for name, weight in actor.items()}
        return ConservativePolicy(weights | self._observations.scaling())

    def snapshot(self) -> Snapshot:
        leaves = {
            f"td3.{i}": np.asarray(leaf) for i, leaf in enumerate(jax.tree.leaves(self._state))
        }
        return leaves | capture(self._parts()) | prefixed(self._replay.snapshot(), "replay")

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        structure: Any = jax.tree.structure(self._state)
        self._state = structure.unflatten(snapshot[f"td3.{i}"] for i in range(structure.num_leaves))
        restore(self._parts(), snapshot)
        self._replay.restore(section(snapshot, "replay"))

    def _parts(self) -> dict[str, object]:
        return {
            "own": self,
            "observations": self._observations,
            "truths": self._truths,
            "rewards": self._rewards,
        }

    def _schedule(self, progress: float) -> _Schedule:
        pace, caution = np.array(
            [self._settings.pace_at(progress), caution_at(progress)], np.float32
        )
        return _Schedule(
            self._observations.scaling(),
            self._truths.scaling(),
            self._rewards.scaling(),
            pace,
            caution,
        )

    def _bytes_needed(self, actor_sizes: list[int], critic_sizes: list[int]) -> int:
        networks = (actor_sizes, critic_sizes, critic_sizes)
        weights = sum(a * b for sizes in networks for a, b in pairwise(sizes))
        activations = self._settings.batch_size * sum(map(sum, networks))
        data = self._shape[0] * self._shape[1] * self._shape[2] * self._replay.width
        return 4 * (10 * weights + 4 * activations + 3 * data)

    def _critic(self, weights: Arrays, inputs: Any, action: Any) -> Any:
        joined: Any = jnp.concatenate([inputs, action], axis=-1)
        return mlp(weights, joined, self._settings.critic_normalises)

    def _learn(self, state: State, rows: Any, noise: Any, schedule: _Schedule) -> tuple[State, Any]:
        settings, data = self._settings, self._replay.split(rows)
        if settings.scaling == "running":
            reward = centred_rewards(data, schedule.rewards, settings.discount, schedule.caution)
        else:
            reward = batch_standardised(data.reward)
        batches = Batch(
            actor_inputs=standardise(data.observation, schedule.observations),
            critic_inputs=standardise(data.truth, schedule.truths),
            action=data.action,
            reward=reward,
            discount=data.discount,
            next_actor_inputs=standardise(data.next_observation, schedule.observations),
            next_critic_inputs=standardise(data.next_truth, schedule.truths),
            noise=noise,
        )
        return self._td3.update(state, batches, schedule.pace)
