"""A run's policy as a robot sees it: its metadata, and one function from inputs to commands."""

from collections.abc import Sequence

import numpy as np

from crossgap.arrays import Array
from crossgap.deploy import limits
from crossgap.errors import CrossgapError
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.rollout import roll_out
from crossgap.evaluate.worlds.world import reference_simulator
from crossgap.policy import ACTION, Arrays, Policy
from crossgap.runs.run import Run
from crossgap.runtime.metadata import Metadata
from crossgap.runtime.policy import STATE
from crossgap.sim import interface
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream

_EPISODES_OF_A_KIND = 8


def rehearse(run: Run, policy: Policy) -> tuple[Metadata, Episodes]:
    """Simulate training starts and each goal with `policy`, keeping its inputs and outputs."""
    task = run.task
    starts = [None, None, *task.goals]
    simulator = reference_simulator(task, run.regime, _EPISODES_OF_A_KIND * len(starts))
    simulator.seed(Stream.EXPORT.of(0))
    for ids, goal in zip(np.split(np.arange(simulator.count), len(starts)), starts, strict=True):
        simulator.reset(ids, goal)
    episodes = roll_out(simulator, policy, limits.MOTION, [*run.policy.reads, "output"])
    if not episodes.length.any():
        raise CrossgapError(f"every episode blew up at once: {simulator.last_blow_up}")
    bare = Simulator(task, threads=1)
    describe = {"observation": interface.observation_units, "internals": interface.internal_units}
    widths = _widths(run.policy)
    metadata = Metadata(
        task=run.config.task.label,
        policy=f"{run.config.method} under {run.config.regime.name}",
        control_period=float(task.control_period),
        horizon=int(task.horizon),
        settle_time=float(task.settle_time),
        goals=list(task.goals),
        inputs={name: describe[name](bare) for name in run.policy.reads},
        commands=limits.limited_commands(bare, interface.command_units(bare), episodes),
        bounds=limits.bounds(bare, episodes, speeds=False),
        state_size=sum(widths.values()),
        action_at=0 if ACTION in widths else None,
    )
    return metadata, episodes


def command_step(policy: Policy, metadata: Metadata, inputs: Arrays) -> Sequence[Array]:
    """The command and, if the policy has memory, all its next state side by side.

    Every policy's state starts as zeros. The arrays may be NumPy's or JAX's.
    """
    widths = _widths(policy)
    stops = np.cumsum(list(widths.values()), dtype=int).tolist()
    state = {
        name: inputs[STATE][:, stop - width : stop]
        for (name, width), stop in zip(widths.items(), stops, strict=True)
    }
    after, action = policy(state, inputs)
    xp = action.__array_namespace__()
    low, high = np.array([(c.low, c.high) for c in metadata.commands], np.float32).T
    command = xp.minimum(xp.maximum((high + low) / 2 + (high - low) / 2 * action, low), high)
    memory = [xp.concat([after[name] for name in widths], axis=1)] if widths else []
    return [output.astype(xp.float32) for output in (command, *memory)]


def _widths(policy: Policy) -> dict[str, int]:
    """Of each entry of the state, with the previous action first."""
    state = policy.initial_state(1)
    return {name: state[name].shape[1] for name in sorted(state, key=lambda name: name != ACTION)}
