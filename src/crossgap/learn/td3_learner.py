"""What every learner that uses TD3 has in common."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np

from crossgap.arrays import Array
from crossgap.learn.moments import Moments
from crossgap.learn.networks import normalised_relu, relu
from crossgap.learn.replay import Replay, Transitions
from crossgap.learn.rewards import batch_standardised, caution_at, centred_rewards
from crossgap.learn.sequences import SequenceReplay
from crossgap.learn.settings import Settings
from crossgap.learn.stage import Learner
from crossgap.learn.steps import Experience, Sizes
from crossgap.learn.td3 import TD3, Batch, State
from crossgap.learn.trees import flattened, on_host, refilled
from crossgap.memory import require_memory
from crossgap.policy import Arrays, Policy
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream

Package = Callable[[Arrays], Policy]
"""Makes a policy of the actor's weights and the scaling of its inputs."""


class Schedule(NamedTuple):
    """What changes from round to round, apart from the data."""

    observations: Arrays
    truths: Arrays
    rewards: Arrays
    pace: Any
    caution: Any


class TD3Learner(Learner):
    """Scaling, schedules and checkpoints. A subclass supplies the replay and the networks.

    Args:
        sizes: of the experience.
        settings: the stage's.
        seed: the run's.
        package: makes the policy.
        batch_shape: the leading axes of one update's batch.
    """

    _replay: Replay | SequenceReplay
    _td3: TD3
    _state: State

    def __init__(
        self,
        sizes: Sizes,
        settings: Settings,
        seed: int,
        package: Package,
        batch_shape: tuple[int, ...],
    ) -> None:
        self._settings, self._package = settings, package
        self._rng = np.random.default_rng(Stream.LEARNER.of(seed))
        self._observations, self._truths = Moments(sizes.observation), Moments(sizes.truth)
        self._rewards = Moments(1)
        self._critic_activation = normalised_relu if settings.critic_normalises else relu
        updates = settings.round_length * settings.simulations * settings.updates_per_step
        cycles = max(round(updates / settings.policy_delay), 1)
        self._shape = (cycles, settings.policy_delay, *batch_shape)
        self._noise_shape = (*self._shape, sizes.action)

    @abstractmethod
    def _sample(self) -> Any:
        """The data for one round of updates, or None if there is too little."""

    @abstractmethod
    def _sample_shapes(self) -> Any:
        """The shapes and types of `_sample`."""

    @abstractmethod
    def _batches(self, state: State, sample: Any, noise: Any, schedule: Schedule) -> Batch:
        """Scale a sample, and arrange it for the networks."""

    def prepare(self) -> None:
        def learn(state: State, sample: Any, noise: Any, schedule: Schedule) -> tuple[State, Any]:
            batches = self._batches(state, sample, noise, schedule)
            return self._td3.update(state, batches, schedule.pace)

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

    def policy(self, exploring: bool = False) -> Policy:
        # The target actor averages recent actors, which makes it the steadier one to keep.
        actor = self._state.actor if exploring else self._state.target_actor
        return self._package(on_host(actor) | self._observations.scaling())

    def snapshot(self) -> Snapshot:
        replay = prefixed(self._replay.snapshot(), "replay")
        return flattened(self._state, "td3") | capture(self._parts()) | replay

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._state = refilled(self._state, snapshot, "td3")
        restore(self._parts(), snapshot)
        self._replay.restore(section(snapshot, "replay"))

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
