"""Running one whole episode in every simulation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.inputs import policy_inputs
from crossgap.policy import Policy
from crossgap.sim.scene import Scene
from crossgap.sim.simulator import Simulator

Recorder = Callable[[Scene], Array]


@dataclass(frozen=True)
class Episodes:
    """One episode for each simulation. Steps past an episode's end hold no data.

    Attributes:
        reward: (steps, episodes).
        cost: (steps, episodes).
        success: (steps, episodes).
        length: (episodes,) the number of valid steps.
        fell: (episodes,) ended in a fall.
        finished: (episodes,) ended by the task without a fall.
        broken: (episodes,) ended in a blow-up.
        records: by name, (steps + 1, episodes, ...), starting with the reset state. What was
            watched has one row less.
    """

    reward: Array
    cost: Array
    success: Array
    length: Array
    fell: Array
    finished: Array
    broken: Array
    records: dict[str, Array]

    @property
    def valid(self) -> Array:
        """(steps, episodes): which steps hold data."""
        return np.arange(len(self.reward))[:, None] < self.length


def roll_out(
    simulator: Simulator,
    policy: Policy,
    record: Mapping[str, Recorder] | None = None,
    watch: Sequence[str] = (),
    steps: int | None = None,
    rng: np.random.Generator | None = None,
) -> Episodes:
    """Run the policy from the simulator's current, freshly reset state.

    Args:
        simulator: is left where the episodes end.
        policy: gets no exploration noise.
        record: what to read from the scene at the start and after each step.
        watch: inputs of the policy, entries of its new state, or "next_observation", to record.
        steps: by default, the horizon.
        rng: for a policy that reads noise.
    """
    count, horizon = simulator.count, steps or simulator.task.horizon
    recorders = record or {}
    records = {name: [read(simulator.scene).copy()] for name, read in recorders.items()}
    watched: dict[str, Array] = {}
    reward, cost = np.zeros((2, horizon, count))
    success = np.zeros((horizon, count), bool)
    length = np.zeros(count, int)
    fell, finished, broken = np.zeros((3, count), bool)
    running = np.ones(count, bool)
    state = policy.initial_state(count)
    for index in range(horizon):
        inputs = policy_inputs(policy, simulator, rng)
        state, action = policy(state, inputs)
        step = simulator.step(action)
        known = {**inputs, **state, "next_observation": step.observation}
        for name in watch:
            if not index:
                watched[name] = np.zeros((horizon, *known[name].shape), np.float32)
            watched[name][index] = known[name]
        reward[index], cost[index], success[index] = step.reward, step.cost, step.success
        length += running & ~step.broken
        fell |= running & step.fell
        finished |= running & step.terminated & ~step.fell
        broken |= running & step.broken
        running &= ~step.done
        for name, read in recorders.items():
            records[name].append(read(simulator.scene).copy())
        if not running.any():
            break
    stacked = {name: np.stack(values) for name, values in records.items()}
    return Episodes(reward, cost, success, length, fell, finished, broken, stacked | watched)
