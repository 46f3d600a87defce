"""What a policy may read from a simulator."""

import numpy as np

from crossgap.arrays import Array
from crossgap.policy import Arrays, Policy
from crossgap.sim.contract import checked
from crossgap.sim.simulator import Simulator


def policy_inputs(
    policy: Policy, simulator: Simulator, rng: np.random.Generator | None = None
) -> Arrays:
    """The current value of each of `policy.reads`.

    A run's policy reads only `observation` and `internals`, which a robot can measure. Policies
    that serve training and analysis may also read the true `parameters`, and standard normal
    `noise`.
    """
    inputs = {"observation": simulator.observation}
    if "internals" in policy.reads:
        inputs["internals"] = internals(simulator)
    if "parameters" in policy.reads:
        inputs["parameters"] = simulator.parameters.values
    if "noise" in policy.reads and rng:
        inputs["noise"] = rng.standard_normal((simulator.count, policy.noise_size))
    return inputs


def internals(simulator: Simulator) -> Array:
    """(simulations, size): the task's `internals` side by side."""
    task, count = simulator.task, simulator.count
    readings = [
        checked(task, f"internals()[{name!r}]", value, count, None)
        for name, value in task.internals(simulator.scene).items()
    ]
    return np.hstack([np.zeros((count, 0)), *readings])
