"""A task or a bare model as its logs see it: setpoints go in and joint states come out."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.runtime.log import column_names
from crossgap.sim.controller import Actuators
from crossgap.sim.model import load_model, model_path
from crossgap.sim.names import object_names
from crossgap.sim.ranges import Range
from crossgap.sim.scene import Scene
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Physics, Readings, Score, Task

FREE, BALL, SLIDE, HINGE = (
    int(getattr(mujoco.mjtJoint, f"mjJNT_{kind}")) for kind in ("FREE", "BALL", "SLIDE", "HINGE")
)
# For each type of joint, the (name, size, unit) of the parts of its qpos and of its qvel.
_PARTS = {
    HINGE: ([("pos", 1, "rad")], [("vel", 1, "rad/s")]),
    SLIDE: ([("pos", 1, "m")], [("vel", 1, "m/s")]),
    BALL: ([("quat", 4, "")], [("spin", 3, "rad/s")]),
    FREE: ([("pos", 3, "m"), ("quat", 4, "")], [("vel", 3, "m/s"), ("spin", 3, "rad/s")]),
}
_USUAL_PERIOD = 0.02
_PARKING_HEIGHT = 1000.0


@dataclass(frozen=True)
class Signal:
    """One logged part of a joint's state.

    Attributes:
        name: such as `elbow.pos`.
        joint: the joint's id.
        kind: pos, quat, vel or spin.
        unit: SI.
        cells: its place in a state, which is qpos followed by qvel.
    """

    name: str
    joint: int
    kind: str
    unit: str
    cells: slice

    @property
    def columns(self) -> list[str]:
        """Its columns in a log."""
        return column_names(self.name, self.cells.stop - self.cells.start)

    @property
    def is_rate(self) -> bool:
        """Whether it is part of qvel."""
        return self.kind in ("vel", "spin")


def joint_signals(model: mujoco.MjModel) -> list[Signal]:
    """The signals that make up a state, in order."""
    signals, start = [], 0
    for half in (0, 1):
        for joint, name in enumerate(object_names(model, "joint")):
            for kind, size, unit in _PARTS[int(model.jnt_type[joint])][half]:
                signals.append(
                    Signal(f"{name}.{kind}", joint, kind, unit, slice(start, start + size))
                )
                start += size
    return signals


def parked(model: mujoco.MjModel) -> Array:
    """The model's resting qpos, with every free body far from everything else."""
    qpos = model.qpos0.copy()
    heights = model.jnt_qposadr[model.jnt_type == FREE] + 2
    qpos[heights] += _PARKING_HEIGHT * np.arange(1, len(heights) + 1)
    return qpos


class _AnyActuators(Actuators):
    """Also takes a model with nothing to drive, such as a pendulum that was let go."""

    def build(self, spec: mujoco.MjSpec, coarse: bool) -> None:
        self._tick = spec.option.timestep
        if any(joint.actfrcrange[0] < joint.actfrcrange[1] for joint in spec.joints):
            super().build(spec, coarse)


class _Unscored(Task):
    horizon = 10**9

    def score(self, scene: Scene, command: Array) -> Score:
        return Score(np.zeros(scene.count), np.zeros(scene.count, bool))


class BareModel(_Unscored):
    """A model file with no task. The control period (s) is rounded to whole timesteps."""

    controller = _AnyActuators()

    def __init__(self, path: Path, control_period: float | None) -> None:
        self.model = path.absolute()
        timestep = load_model(path).opt.timestep
        self.control_period = timestep * max(round((control_period or _USUAL_PERIOD) / timestep), 1)


class JointLevel(_Unscored):
    """`task` with its controller's setpoints as commands, and every joint measured too."""

    def __init__(self, task: Task) -> None:
        self.inner = task
        self.model = model_path(task) if getattr(task, "model", None) else ""
        for name in ("control_period", "controller", "parameters", "angles", "tool", "workspace"):
            setattr(self, name, getattr(task, name, None))

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:
        self.inner.build(spec, physics)

    def setup(self, scene: Scene) -> None:
        self.inner.controller = self.controller
        self.inner.setup(scene)
        self._signals = joint_signals(scene.model)

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        """Replays go straight to the controller, so these only have to be valid."""
        return [-1.0], [1.0]

    def measure(self, scene: Scene) -> Readings:
        state = np.concatenate([scene.qpos, scene.qvel], axis=1)
        joints = {signal.name: state[:, signal.cells] for signal in self._signals}
        return joints | dict(self.inner.measure(scene)) | joints

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        """The task's, less those that are shares of its own action range."""
        ranges = self.inner.ranges(suggested)
        return {key: ranges[key] for key in ranges if key not in ("action.noise", "action.offset")}


class Robot:
    """What the logs of a task can hold.

    Attributes:
        task: the task, at joint level.
        model: its compiled model.
        joints: their names.
        signals: the parts of a state.
        commands: the name of each element of a setpoint.
        extras: the size of each of the task's other measurements.
        direct: whether setpoints go straight to the model's actuators.
    """

    def __init__(self, task: Task) -> None:
        self.task = JointLevel(task)
        simulator = Simulator(self.task, threads=1)
        self.model, self.parameters = simulator.model, simulator.parameters
        self.joints = object_names(self.model, "joint")
        self.signals = joint_signals(self.model)
        self.commands = list(simulator.task.controller.setpoint_units(self.model))
        readings: Mapping[str, Array] = simulator.task.measure(simulator.scene)
        self.extras = {
            name: readings[name].shape[1] for name in list(readings)[len(self.signals) :]
        }
        self.direct = type(task.controller).advance is Actuators.advance
        self.driven = list(simulator.task.controller.strengths(self.model))

    @property
    def state_size(self) -> int:
        """nq + nv."""
        return int(self.model.nq + self.model.nv)

    def is_loose(self, joint: int) -> bool:
        """Whether a joint belongs to an object that is no part of the driven robot."""
        roots = self.model.body_rootid[self.model.jnt_bodyid]
        driven = [self.joints.index(name) for name in self.driven]
        if driven:
            return roots[joint] not in roots[driven]
        return bool(self.model.jnt_type[joint] == FREE and (roots == roots[joint]).sum() == 1)

    def rate_of(self, signal: Signal) -> Signal:
        """The velocity that goes with a position."""
        kind = {"pos": "vel", "quat": "spin"}[signal.kind]
        return next(s for s in self.signals if (s.joint, s.kind) == (signal.joint, kind))

    def actuator_of(self) -> Ids:
        """For each command of a `direct` robot, its actuator's id."""
        return np.repeat(np.arange(self.model.nactuator), self.model.actuator_ctrlnum)

    def joint_of(self, command: int) -> int | None:
        """The joint that a command drives, if it drives just one."""
        if not self.direct:
            name = self.commands[command]
            return self.joints.index(name) if name in self.joints else None
        actuator = self.actuator_of()[command]
        on_joint = self.model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_JOINT)
        return int(self.model.actuator_trnid[actuator, 0]) if on_joint else None

    def follows_position(self, command: int) -> bool:
        """Whether a command is the target of a position servo."""
        if not self.direct:
            return False
        actuator = self.actuator_of()[command]
        integrates = self.model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
        first = self.model.actuator_ctrladr[actuator] == command
        return bool(self.model.actuator_biasprm[actuator, 1] < 0 and first and not integrates)
