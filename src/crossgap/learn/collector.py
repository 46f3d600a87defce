"""Gathering experience with an exploring policy."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.settings import Settings
from crossgap.policy import Policy
from crossgap.sim.simulator import Simulator, Step
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream

_COHORTS = 4
_CALMEST = 0.25


class Experience(NamedTuple):
    """Consecutive steps of every simulation. Each entry is (steps, simulations, ...).

    `truth` is the `critic_view`. `next_observation` and `next_truth` are where a step led, before
    any reset.
    """

    observation: Array
    truth: Array
    action: Array
    reward: Array
    next_observation: Array
    next_truth: Array
    fell: Array
    terminated: Array
    done: Array
    broken: Array


def critic_view(simulator: Simulator, settings: Settings) -> Array:
    """(simulations, size): what the critics may know of the current state."""
    return simulator.privileged() if settings.critic_sees_truth else simulator.observation


class Collector:
    """Steps a simulator and resets finished episodes.

    Each simulation explores with its own noise scale. The noise is smooth in time, which covers
    far more states than independent draws do.

    Attributes:
        steps: control steps taken, over all simulations.
        episodes: episodes ended.
    """

    def __init__(
        self, simulator: Simulator, settings: Settings, seed: int, blow_ups: BlowUpWatch
    ) -> None:
        self._simulator, self._settings, self._blow_ups = simulator, settings, blow_ups
        self._rng = np.random.default_rng(Stream.EXPLORATION.of(seed))
        count, (low, high) = simulator.count, settings.exploration
        self._noise_scale = low + (high - low) * (np.arange(count)[:, None] + 0.5) / count
        self._noise = self._rng.standard_normal((count, simulator.action_size))
        self._memory: Mapping[str, Array] = {}
        self._returns = np.zeros(count)
        self._return_sum, self._return_count = 0.0, 0
        self.steps = self.episodes = 0
        simulator.reset()
        # First episodes are cut short, so that every round holds early and late steps. A few
        # cohorts do that, and keep resets batched.
        simulator.elapsed[:] = np.arange(count) % _COHORTS * simulator.task.horizon // _COHORTS
        self._whole = simulator.elapsed == 0

    def collect(self, policy: Policy, length: int) -> Experience:
        """Take `length` control steps in every simulation."""
        simulator, rows = self._simulator, []
        for _ in range(length):
            seen = simulator.observation, critic_view(simulator, self._settings)
            action = self._explore(policy)
            state = simulator.scene.batch.state.copy()
            step = simulator.step(action)
            done = step.done
            outcome = step.fell, step.terminated, done, step.broken
            rows.append(
                Experience(
                    *seen,
                    action,
                    step.reward,
                    step.observation,
                    critic_view(simulator, self._settings),
                    *outcome,
                )
            )
            self.steps += simulator.count
            self._returns += step.reward
            if done.any():
                self._blow_ups.observe(np.flatnonzero(done), step.broken, state, action)
                self._end_episodes(policy, step)
        return Experience(*map(np.array, zip(*rows, strict=True)))

    def take_mean_return(self) -> float | None:
        """The mean return of the whole episodes that ended since the last call."""
        mean = self._return_sum / self._return_count if self._return_count else None
        self._return_sum, self._return_count = 0.0, 0
        return mean

    def snapshot(self) -> Snapshot:
        """See `Simulator.snapshot`."""
        simulator = prefixed(self._simulator.snapshot(), "simulator")
        return capture({"own": self}) | simulator | prefixed(self._memory, "memory")

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """See `Simulator.restore`."""
        restore({"own": self}, snapshot)
        self._simulator.restore(section(snapshot, "simulator"))
        self._memory = section(snapshot, "memory")

    def _explore(self, policy: Policy) -> Array:
        settings, count = self._settings, self._simulator.count
        memory = self._memory or policy.initial_state(count)
        self._memory, action = policy(memory, {"observation": self._simulator.observation})
        keep, fresh = settings.exploration_memory, self._rng.standard_normal(action.shape)
        self._noise = keep * self._noise + (1 - keep**2) ** 0.5 * fresh
        if self.steps < settings.random_steps:
            return np.tanh(self._noise)
        decay = settings.exploration_decay ** (self.episodes / count)
        # Calmer late data makes the multi-step returns fit the policy that will be deployed.
        decay *= max(settings.pace_at(self.steps / settings.steps), _CALMEST)
        return (action + decay * self._noise_scale * self._noise).clip(-1, 1)

    def _end_episodes(self, policy: Policy, step: Step) -> None:
        done = step.done
        counted = self._returns[done & self._whole & ~step.broken]
        self._return_sum += float(counted.sum())
        self._return_count += len(counted)
        self.episodes += int(done.sum())
        self._returns[done], self._whole[done] = 0, True
        self._simulator.reset(done)
        self._memory = {
            name: np.where(done, fresh.T, self._memory[name].T).T
            for name, fresh in policy.initial_state(len(done)).items()
        }
