"""Commands that make a robot show its dynamics."""

from abc import ABC, abstractmethod

import mujoco
import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.calibrate.subject import HINGE, Robot
from crossgap.sim.scene import Scene

_RUNS = 8
_SECONDS = 8.0
_FREQUENCIES = (0.15, 1.5)  # Hz
_TONES = 3
_RAMP = 1.0  # s
_SWING = {True: 0.7, False: 0.2}  # rad for a hinge, m for a slide
_DITHER = 0.1


class Excitation(ABC):
    """Several runs, one in each simulation.

    Attributes:
        names: of the runs.
        steps: (runs,) how many control steps each takes at most.
        with_objects: (runs,) whether loose objects take part and are logged.
    """

    names: list[str]
    steps: Array
    with_objects: Array

    @abstractmethod
    def place(self, scene: Scene, ids: Ids, run: int) -> None:
        """Adjust the start that the task gave the simulations `ids`, for one run."""

    @abstractmethod
    def setpoints(self, scene: Scene, state: Array, step: int) -> Array:
        """(runs, commands), given the measured (runs, nq + nv) state."""

    def ended(self, scene: Scene) -> Array | bool:
        """(runs,) which runs have nothing more to show."""
        return False


class Sweeps(Excitation):
    """Each driven joint follows its own sum of sines, well inside its limits.

    Motors and velocity servos are steered by feedback from the measured state and the unfitted
    model. Any other actuator gets the sines as its command.

    Args:
        robot: what to move.
        limits: the lowest and highest setpoints, each (commands,).
        rng: draws the sines.
    """

    def __init__(self, robot: Robot, limits: tuple[Array, Array], rng: np.random.Generator) -> None:
        self._robot, self._limits, self._rng = robot, limits, rng
        model, period = robot.model, robot.task.control_period
        self.names = [f"sweep-{run}" for run in range(_RUNS)]
        self.steps = np.full(_RUNS, np.clip(round(_SECONDS / period), 80, 4000))
        self.with_objects = np.ones(_RUNS, bool)
        shape = (_TONES, _RUNS, len(robot.commands))
        slowing = min(1, 0.12 / period / _FREQUENCIES[1])
        levels = (np.arange(_TONES)[:, None, None] + rng.random(shape)) / _TONES
        self._rates = (
            2 * np.pi * slowing * _FREQUENCIES[0] * np.divide(*_FREQUENCIES[::-1]) ** levels
        )
        self._phases = rng.uniform(0, 2 * np.pi, shape)
        self._weights = self._rates**-0.5 / np.sum(self._rates**-0.5, axis=0)
        joints = [robot.joint_of(command) for command in range(len(robot.commands))]
        self._steered = {
            command: joint
            for command, joint in enumerate(joints)
            if joint is not None
            and (model.dof_jntid == joint).sum() == 1
            and joints.index(joint) == command
        }
        self._nominal = mujoco.MjData(model)
        self._origin, self._centre, self._swing = np.zeros((3, _RUNS, len(robot.commands)))
        self._cells = model.jnt_qposadr[list(self._steered.values())]
        self._inside = np.zeros((2, len(self._steered)))
        for index, (command, joint) in enumerate(self._steered.items()):
            low, high = model.jnt_range[joint] if model.jnt_limited[joint] else (-1e3, 1e3)
            if robot.follows_position(command):
                ends = np.sort([limit[command] / self._gear(command) for limit in limits])
                low, high = max(low, ends[0]), min(high, ends[1])
            margin = min(0.15 * (high - low), 0.3)
            swing = min(_SWING[bool(model.jnt_type[joint] == HINGE)], 0.3 * (high - low))
            self._inside[:, index], self._swing[:, command] = (low + margin, high - margin), swing

    def place(self, scene: Scene, ids: Ids, run: int) -> None:
        cells = np.ix_(ids, self._cells)
        scene.qpos[cells] = scene.qpos[cells].clip(*self._inside)

    def setpoints(self, scene: Scene, state: Array, step: int) -> Array:
        robot, model, period = self._robot, self._robot.model, self._robot.task.control_period
        (low, high), rate = self._limits, min(0.25 / period, 10.0)
        if not step:
            self._start_from(state[:, self._cells])
        before, now, after = (
            self._reference((step + ahead) * period) for ahead in (-0.5, 0.5, 1.5)
        )
        speed, change = (after - before) / (2 * period), (after - 2 * now + before) / period**2
        commands, joints = list(self._steered), list(self._steered.values())
        dofs = model.jnt_dofadr[joints]
        error = (before + now)[:, commands] / 2 - state[:, model.jnt_qposadr[joints]]
        wanted = change[:, commands] + rate**2 * error
        wanted += 1.4 * rate * (speed[:, commands] - state[:, model.nq + dofs])
        torques = np.array([self._torques(*run, dofs) for run in zip(state, wanted, strict=True)])
        dither = _DITHER * self._rng.uniform(-1, 1, now.shape) * (step > 0)
        setpoints = (high + low) / 2 + 0.3 * (high - low) * self._tones(step * period)
        for index, command in enumerate(commands):
            gear, gain, damping = self._gear(command), 1.0, -1.0
            if robot.direct:
                actuator = robot.actuator_of()[command]
                gain, damping = (
                    model.actuator_gainprm[actuator, 0],
                    model.actuator_biasprm[actuator, 2],
                )
            swing = self._swing[:, command] * dither[:, command]
            if robot.follows_position(command):
                setpoints[:, command] = gear * (now[:, command] + 0.3 * swing)
            elif damping < 0:
                setpoints[:, command] = gear * (speed[:, command] + rate * error[:, index] + swing)
            elif gain:
                shake = model.dof_M0[dofs[index]] * rate**2 * 3 * swing
                setpoints[:, command] = (torques[:, index] + shake) / (gear * gain)
        return setpoints.clip(low, high)

    def _start_from(self, positions: Array) -> None:
        commands, (low, high) = list(self._steered), self._inside
        swing, self._origin[:, commands] = self._swing[:, commands], positions
        self._centre[:, commands] = positions.clip(low + swing, high - swing)

    def _gear(self, command: int) -> float:
        robot = self._robot
        if not robot.direct:
            return 1.0
        return robot.model.actuator_gear[
            robot.model.actuator_outadr[robot.actuator_of()[command]], 0
        ]

    def _tones(self, time: float) -> Array:
        return np.sum(self._weights * np.sin(self._rates * time + self._phases), axis=0)

    def _reference(self, time: float) -> Array:
        ramp = (1 - np.cos(np.pi * np.clip(time / _RAMP, 0, 1))) / 2
        return self._origin + ramp * (self._centre + self._swing * self._tones(time) - self._origin)

    def _torques(self, state: Array, accelerations: Array, dofs: Ids) -> Array:
        """What the unfitted model needs on `dofs` to accelerate them, contacts aside."""
        model, data = self._robot.model, self._nominal
        data.qpos, data.qvel = state[: model.nq], state[model.nq :]
        mujoco.mj_forward(model, data)
        wanted, inertial = np.zeros((2, model.nv))
        wanted[dofs] = accelerations
        mujoco.mj_mulM(model, data, inertial, wanted)
        return (inertial + data.qfrc_bias - data.qfrc_passive)[dofs]
