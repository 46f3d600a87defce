"""Deriving the default safety rules from how a robot moves in simulation."""

from collections.abc import Mapping

import numpy as np

from crossgap.arrays import Array
from crossgap.deploy.safety import resting_command
from crossgap.errors import CrossgapError
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.rollout import Recorder
from crossgap.runtime.metadata import Command
from crossgap.sim.names import object_names, scalar_joints
from crossgap.sim.simulator import Simulator

MOTION: Mapping[str, Recorder] = {
    "qpos": lambda scene: scene.qpos,
    "qvel": lambda scene: scene.qvel,
}
"""What the episodes must record, beside watching "output"."""

_RATE_MARGIN, _SPEED_MARGIN = 1.1, 2.0
_LEAST_STEP = 0.05  # of a command's range
_LEAST_SPEED, _LEAST_TRAVEL = 1.0, 0.1  # rad/s or m/s; m


def limited_commands(
    simulator: Simulator, units: Mapping[str, str], episodes: Episodes
) -> list[Command]:
    """Each command's range, and a rate a little above the fastest that the episodes show."""
    centre, scale, model = simulator.command_centre, simulator.command_scale, simulator.model
    commands = centre + scale * episodes.records["output"].clip(-1, 1)
    joints = object_names(model, "joint")
    starts = [
        resting_command(units, {f"{j}.pos": x for j, x in zip(joints, qpos, strict=True)})
        for qpos in episodes.records["qpos"][0][:, model.jnt_qposadr]
    ]
    changes = np.abs(np.diff(commands, axis=0, prepend=[starts]))[episodes.valid]
    steps = np.fmax.reduce([*(_RATE_MARGIN * changes), _LEAST_STEP * 2 * scale])
    figures = np.column_stack(
        [centre - scale, centre + scale, steps / simulator.task.control_period]
    )
    return [
        Command(name, unit, *(float(f"{x:.12g}") for x in row))
        for (name, unit), row in zip(units.items(), figures, strict=True)
    ]


def bounds(simulator: Simulator, episodes: Episodes, speeds: bool) -> dict[str, list[float]]:
    """The task's `workspace`, and bounds on each driven joint.

    A joint keeps to the model's range. A slide that has none keeps near where it went. Unless
    `speeds`, only a speed that the task measures is bounded.
    """
    task, model, names = simulator.task, simulator.model, object_names(simulator.model, "joint")
    measured, units = task.measure(simulator.scene), scalar_joints(model)
    qpos, qvel = (_valid(episodes, name) for name in MOTION)
    result = {}
    for name in (name for name in task.controller.strengths(model) if name in units):
        joint = names.index(name)
        went = qpos[:, model.jnt_qposadr[joint]]
        if model.jnt_limited[joint]:
            # MuJoCo's limits are soft, so a policy that leans on one is a little past it.
            reach = [*model.jnt_range[joint], *went]
            result[f"{name}.pos"] = [min(reach), max(reach)]
        elif units[name] == "m":
            margin = max(np.ptp(went) / 2, _LEAST_TRAVEL)
            result[f"{name}.pos"] = [went.min() - margin, went.max() + margin]
        if speeds or f"{name}.vel" in measured:
            fastest = np.abs(qvel[:, model.jnt_dofadr[joint]]).max()
            result[f"{name}.vel"] = np.array([-1, 1]) * max(_SPEED_MARGIN * fastest, _LEAST_SPEED)
    for name, ends in task.workspace.items():
        if np.shape(ends) != (2,) or not ends[0] < ends[1]:
            raise CrossgapError(f"{type(task).__name__}.workspace: {name} must be (low, high)")
    return {
        name: [float(x) for x in ends] for name, ends in (result | dict(task.workspace)).items()
    }


def _valid(episodes: Episodes, name: str) -> Array:
    record = episodes.records[name]
    return record[np.arange(len(record))[:, None] <= episodes.length]
