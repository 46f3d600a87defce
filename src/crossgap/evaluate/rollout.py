"""Running one whole episode in every simulation."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.inputs import policy_inputs
from crossgap.policy import Policy
from crossgap.sim.scene import Scene
from crossgap.sim.simulator import Simulator

Recorder = Callable[[Scene], Array]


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
        watch: what else to record: the policy's inputs, entries of its new state, its "output" or
            the "next_observation".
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
        known = {**inputs, **state, "output": action, "next_observation": step.observation}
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
