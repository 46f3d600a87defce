"""EPI's transitions: the same states and actions, stepped once under each set of dynamics."""

from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.learn.moments import Moments
from crossgap.learn.networks import joined, standardise
from crossgap.methods.conservative.policy import act
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.epi.settings import EpiSettings
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream


class Transitions(NamedTuple):
    """What the prediction networks learn from.

    Attributes:
        inputs: (states, size) a true observation and an action.
        targets: (sets, states, size) where they led.
        valid: (sets, states) 0 where the step blew up.
    """

    inputs: Array
    targets: Array
    valid: Array


class Vine:
    """States that an ε-greedy policy visited, each with the action that it chose there.

    Args:
        template: of the task, regime and physics.
        start: a conservative policy's weights.
        dynamics: what differs between sets. All else, noise included, is the same in each.
        settings: the run's.
        seed: the run's.

    Attributes:
        sets: (sets, columns) binned dynamics.
        transitions: under those sets.
    """

    def __init__(
        self,
        template: Simulator,
        start: Arrays,
        dynamics: Dynamics,
        settings: EpiSettings,
        seed: int,
    ) -> None:
        self._simulator = simulator = template.resized(settings.vine_states)
        self._dynamics, self._scales = dynamics, settings.scaling == "running"
        rng = np.random.default_rng(Stream.VINE.of(seed))
        simulator.seed(Stream.VINE.of(seed))
        simulator.reset()

        def choose() -> Array:
            action = act(start, simulator.observation)
            explores = rng.random((len(action), 1)) < settings.vine_epsilon
            return np.where(explores, rng.uniform(-1, 1, action.shape), action)

        # Each simulation restarts at its own time, so that all ages are present at the end.
        restart = rng.integers(simulator.task.horizon, size=simulator.count)
        for step in range(simulator.task.horizon):
            if (due := simulator.step(choose()).done | (restart == step)).any():
                simulator.reset(due)
        self._actions, self._truth = choose(), simulator.truth
        self._saved = {name: array.copy() for name, array in simulator.snapshot().items()}
        self._values = simulator.parameters.values.copy()

        self.sets = dynamics.binned(settings.vine_sets, settings.vine_bins, rng)
        outcomes, valid = self._step(self.sets)
        if not valid.any():
            raise CrossgapError(f"every restarted step blew up: {simulator.last_blow_up}")
        self._states, self._changes = Moments(self._truth.shape[1]), Moments(self._truth.shape[1])
        if self._scales:
            self._states.add(self._truth)
            self._changes.add(outcomes[valid])
        self.transitions = self._scaled(outcomes, valid)

    def under(self, sets: Array) -> Transitions:
        """The transitions under other (sets, columns) dynamics, scaled alike."""
        return self._scaled(*self._step(sets))

    def _step(self, sets: Array) -> tuple[Array, Array]:
        simulator, steps = self._simulator, []
        for chosen in sets:
            values = self._dynamics.imposed(self._values, chosen)
            simulator.restore(self._saved | {"parameters.values": values})
            simulator.scene.batch.forward()
            step = simulator.step(self._actions)
            steps.append((step.truth - self._scales * self._truth, ~step.broken))
        outcomes, valid = map(np.array, zip(*steps, strict=True))
        return outcomes, valid

    def _scaled(self, outcomes: Array, valid: Array) -> Transitions:
        inputs = joined(standardise(self._truth, self._states.scaling()), self._actions)
        targets = standardise(outcomes, self._changes.scaling())
        return Transitions(inputs, targets, valid.astype(np.float32))
