"""Gathering transitions with an exploring policy."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.inputs import policy_inputs
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.settings import Settings
from crossgap.learn.stage import Collector
from crossgap.policy import ACTION, CONTEXT, PROBING, Policy
from crossgap.sim.simulator import Simulator, Step
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream

_COHORTS = 4
_CALMEST = 0.25


class Experience(NamedTuple):
    """Consecutive steps of every simulation. Each entry is (steps, simulations, ...).

    `truth` is the `critic_view`. `next_observation` and `next_truth` are where a step led, before
    any reset. `broken` marks the steps that are not data.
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


class Sizes(NamedTuple):
    """Widths of the entries of an `Experience`."""

    observation: int
    truth: int
    action: int


class StepCollector(Collector):
    """Steps a simulator and resets finished episodes.

    Each simulation explores with its own noise scale. The noise is smooth in time, which covers
    far more states than independent draws do.

    Args:
        template: of the task, regime and physics.
        settings: the stage's.
        seed: the run's.
        context_size: of the policy's `CONTEXT`, which is appended to the observation and the truth.
        hidden: picks dynamics from the parameter table. Critics that see the truth get those, in
            place of the context.
    """

    def __init__(
        self,
        template: Simulator,
        settings: Settings,
        seed: int,
        context_size: int = 0,
        hidden: Callable[[Array], Array] | None = None,
    ) -> None:
        self._simulator = simulator = template.resized(settings.simulations)
        simulator.seed(Stream.TRAINING.of(seed))
        self._settings, self._hidden = settings, hidden if settings.critic_sees_truth else None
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
        observation, truth = self._views(np.zeros((count, context_size)))
        self.sizes = Sizes(observation.shape[1], truth.shape[1], simulator.action_size)

    def collect(self, policy: Policy, blow_ups: BlowUpWatch) -> Experience:
        simulator, rows = self._simulator, []
        for _ in range(self._settings.round_length):
            action = self._explore(policy)
            context = self._memory.get(CONTEXT)
            seen = self._views(context)
            state = simulator.scene.batch.state.copy()
            step = simulator.step(action)
            done, dropped = step.done, step.broken
            if PROBING in self._memory:
                dropped = dropped | (self._memory[PROBING][:, 0] > 0)
            outcome = step.fell, step.terminated, done, dropped
            rows.append(Experience(*seen, action, step.reward, *self._views(context), *outcome))
            self.steps += simulator.count
            self._returns += step.reward
            if done.any():
                blow_ups.observe(simulator, step, state, action)
                self._end_episodes(policy, step)
        return Experience(*map(np.array, zip(*rows, strict=True)))

    def take_mean_return(self) -> float | None:
        mean = self._return_sum / self._return_count if self._return_count else None
        self._return_sum, self._return_count = 0.0, 0
        return mean

    def snapshot(self) -> Snapshot:
        simulator = prefixed(self._simulator.snapshot(), "simulator")
        return capture({"own": self}) | simulator | prefixed(self._memory, "memory")

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        restore({"own": self}, snapshot)
        self._simulator.restore(section(snapshot, "simulator"))
        self._memory = section(snapshot, "memory")

    def _views(self, context: Array | None) -> tuple[Array, Array]:
        simulator = self._simulator
        observation, truth = simulator.observation, critic_view(simulator, self._settings)
        known = self._hidden(simulator.parameters.values) if self._hidden else context
        if context is not None:
            observation = np.hstack([observation, context])
        if known is not None:
            truth = np.hstack([truth, known])
        return observation, truth

    def _explore(self, policy: Policy) -> Array:
        memory = self._memory or policy.initial_state(self._simulator.count)
        memory, intended = policy(memory, policy_inputs(policy, self._simulator, self._rng))
        action = self._disturbed(intended)
        if PROBING in memory:
            action = np.where(memory[PROBING], intended, action)
        self._memory = {**memory, ACTION: action} if ACTION in memory else memory
        return action

    def _disturbed(self, action: Array) -> Array:
        settings, count = self._settings, self._simulator.count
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
