"""How large each kind of parameter plausibly is, for a robot and its logs."""

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.logs.windows import Windows
from crossgap.calibrate.subject import Robot

_SLOWEST = 0.05  # rad/s or m/s
_USUAL_RATE = 5.0  # 1/s
_PLAIN = {"friction": 0.1, "spin_friction": 0.005, "roll_friction": 1e-4, "gravity": 1.0}


class Scales:
    """A model often says 0 for what it does not know, so its values cannot serve as scales.

    These follow from each joint's inertia, and from its speed and torque in the logs.
    """

    def __init__(self, robot: Robot, windows: Windows, interval: float) -> None:
        model, data = robot.model, mujoco.MjData(robot.model)
        self._robot, self._interval = robot, interval
        windows = windows.spread(100)
        net = []
        for start, commands in zip(windows.start, windows.commands, strict=True):
            data.qpos, data.qvel = start[: model.nq], start[model.nq :]
            if robot.direct:
                data.ctrl = commands[-windows.ticks.shape[1]]
            mujoco.mj_forward(model, data)
            net.append(data.qfrc_actuator - data.qfrc_bias * robot.direct)
        speed = _rms(windows.start[:, model.nq :]).clip(_SLOWEST)
        self.torque = np.maximum(_rms(np.nan_to_num(net)), _USUAL_RATE * model.dof_M0 * speed)
        self._of_dofs = {
            "armature": 0.1 * np.maximum(model.dof_M0, self.torque / (2 * _USUAL_RATE * speed)),
            "damping": 0.1 * self.torque / speed,
            "frictionloss": 0.05 * self.torque,
            "stiffness": 0.1 * self.torque,
        }

    def of(self, name: str, nominal: Array) -> float:
        """A change in the parameter `name` that would be noticed; 0 if nothing is known."""
        model, (owner, _, kind) = self._robot.model, name.partition(".")[2].rpartition(".")
        kind = {"kd": "armature", "kv": "damping"}.get(kind, kind)
        if name.startswith("actuator.") and owner in self._robot.commands:
            joint = self._robot.joint_of(self._robot.commands.index(owner))
            owner = "" if joint is None else self._robot.joints[joint]
        if kind in self._of_dofs and owner in self._robot.joints:
            return float(self._of_dofs[kind][model.jnt_dofadr[self._robot.joints.index(owner)]])
        if kind == "com":
            return 0.5 * max(float(np.linalg.norm(nominal)), 0.1 * model.stat.meansize)
        if kind == "offset":
            return 0.05
        return max(0.02, self._interval) if kind == "delay" else _PLAIN.get(kind, 0.0)


def _rms(values: Array) -> Array:
    return np.sqrt(np.mean(np.square(values), axis=0))
