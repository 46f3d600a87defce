"""What every learner that uses TD3 or SAC has in common."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np

from crossgap.arrays import Array
from crossgap.learn.moments import Moments
from crossgap.learn.networks import joined, mlp, normalised_relu, relu, standardise
from crossgap.learn.replay import Transitions
from crossgap.learn.rewards import batch_standardised, caution_at, centred_rewards
from crossgap.learn.settings import Settings
from crossgap.learn.stage import Learner
from crossgap.learn.steps import Experience, Sizes
from crossgap.learn.trees import flattened, on_host, refilled
from crossgap.learn.twin_critics import Batch, State, TwinCritics
from crossgap.memory import require_memory
from crossgap.policy import Arrays
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream


class Schedule(NamedTuple):
    """What changes from round to round, apart from the data."""

    observations: Arrays
    truths: Arrays
    rewards: Arrays
    pace: Any
    caution: Any


class OffPolicyLearner(Learner):
    """Scaling, schedules and checkpoints. A subclass supplies the replay and the networks.

    Args:
        settings: the stage's.
        seed: the run's.
        sizes: of the experience.
        batch_shape: the leading axes of one update's batch.
        noise_size: normal draws for each sample.
    """

    _replay: Any
    _rule: TwinCritics
    _state: State

    def __init__(
        self,
        settings: Settings,
        seed: int,
        sizes: Sizes,
        batch_shape: tuple[int, ...],
        noise_size: int,
    ) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(Stream.LEARNER.of(seed))
        self._observations, self._truths = Moments(sizes.observation), Moments(sizes.truth)
        self._rewards = Moments(1)
        self._critic_activation = normalised_relu if settings.critic_normalises else relu
        updates = settings.round_length * settings.simulations * settings.updates_per_step
        cycles = max(round(updates / settings.policy_delay), 1)
        self._shape = (cycles, settings.policy_delay, *batch_shape)
        self._noise_shape = (*self._shape, noise_size)

    def prepare(self) -> None:
        def learn(state: State, sample: Any, noise: Any, schedule: Schedule) -> tuple[State, Any]:
            batches = self._batches(state, sample, noise, schedule)
            return self._rule.update(state, batches, schedule.pace)

        noise = jax.ShapeDtypeStruct(self._noise_shape, np.float32)
        arguments = self._state, self._sample_shapes(), noise, self._schedule(0.0)
        self._update = jax.jit(learn).lower(*arguments).compile()

    def remember(self, experience: Experience) -> None:
        self._replay.add(experience)
        if self._settings.scaling == "running":
            valid = ~experience.broken
            self._observations.add(experience.observation[valid])
            self._truths.add(experience.truth[valid])
            self._rewards.add(experience.reward[valid][:, None])

    def update(self, progress: float) -> float | None:
        sample = self._sample()
        if sample is None:
            return None
        noise = self._rng.standard_normal(self._noise_shape, np.float32)
        self._state, loss = self._update(self._state, sample, noise, self._schedule(progress))
        return float(loss)

    def snapshot(self) -> Snapshot:
        replay = prefixed(self._replay.snapshot(), "replay")
        return flattened(self._state, "td3") | capture(self._parts()) | replay

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._state = refilled(self._state, snapshot, "td3")
        restore(self._parts(), snapshot)
        self._replay.restore(section(snapshot, "replay"))

    def _actor_weights(self, exploring: bool) -> dict[str, Array]:
        # The target actor averages recent actors, which makes it the steadier one to keep.
        actor = self._state.actor if exploring else self._state.target_actor
        return on_host(actor) | self._observations.scaling()

    def _critic(self, weights: Arrays, inputs: Any, action: Any) -> Any:
        return mlp(weights, joined(inputs, action), self._critic_activation)

    def _sample(self) -> Any:
        """The data for one round of updates, or None if there is too little."""
        if len(self._replay) < min(self._settings.batch_size, self._settings.replay_size):
            return None
        return self._replay.sample(self._shape, self._rng)

    def _sample_shapes(self) -> Any:
        return jax.ShapeDtypeStruct((*self._shape, self._replay.width), np.float32)

    def _batches(self, state: State, sample: Any, noise: Any, schedule: Schedule) -> Batch:
        """Scale a sample, and arrange it for the networks."""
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

    def _scaled_rewards(self, data: Transitions, schedule: Schedule) -> Any:
        settings = self._settings
        if settings.scaling == "running":
            return centred_rewards(data, schedule.rewards, settings.discount, schedule.caution)
        return data.reward if settings.scaling == "none" else batch_standardised(data.reward)

    def _require_memory(self, *networks: Sequence[int]) -> None:
        """Refuse networks of these layer sizes if they cannot fit."""
        weights = sum(a * b for sizes in networks for a, b in pairwise(sizes))
        activations = self._settings.batch_size * sum(map(sum, networks))
        data = int(np.prod(self._shape, dtype=float)) * self._replay.width
        needed = 4 * (10 * weights + 4 * activations + 3 * data)
        require_memory(needed, "these networks and batches")

    def _parts(self) -> dict[str, object]:
        return {
            "own": self,
            "observations": self._observations,
            "truths": self._truths,
            "rewards": self._rewards,
        }

    def _schedule(self, progress: float) -> Schedule:
        pace, caution = np.array(
            [self._settings.pace_at(progress), caution_at(progress)], np.float32
        )
        return Schedule(
            self._observations.scaling(),
            self._truths.scaling(),
            self._rewards.scaling(),
            pace,
            caution,
        )
