"""Replaying logged commands open-loop, with every candidate and window in one batch."""

import contextlib

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from crossgap.arrays import Array, Ids
from crossgap.calibrate.logs.windows import Windows
from crossgap.calibrate.subject import Robot
from crossgap.sim.regime import Regime
from crossgap.sim.scene import VELOCITY_STAGE
from crossgap.sim.simulator import Simulator

_MOST_ROWS = 512
_MOST_NUMBERS = 4_000_000  # in one call's inputs and records
_STATE = int(mujoco.mjtState.mjSTATE_QPOS) | int(mujoco.mjtState.mjSTATE_QVEL)
_CTRL = int(mujoco.mjtState.mjSTATE_CTRL)
_FORCES = int(mujoco.mjtState.mjSTATE_QFRC_APPLIED)


class Replay:
    """The simulator that training uses, driven by logs.

    Args:
        robot: what was logged.
        regime: rows of values may differ from nominal in the parameters that it varies.
        threads: 0 uses every core.

    Attributes:
        parameters: the table that rows of values belong to.
    """

    def __init__(self, robot: Robot, regime: Regime, threads: int = 0) -> None:
        self.robot, self._threads = robot, threads
        self._simulators: dict[int, Simulator] = {}
        first = Simulator(robot.task, regime, _MOST_ROWS if robot.direct else 1, threads=threads)
        self._simulators[first.count], self._regime = first, first.regime
        self.parameters = first.parameters
        self._delay = int(self.parameters.columns("action.delay")[0])

    def run(
        self,
        values: Array,
        windows: Windows,
        which: Ids,
        starts: Array | None = None,
        forces: Array | None = None,
    ) -> Array:
        """(rows, samples, nq + nv) states when each window was logged; NaN if a row blew up.

        Args:
            values: (rows, columns) of `parameters`.
            windows: what to replay.
            which: (rows,) the window of each row.
            starts: (rows, nq + nv), in place of the windows' own.
            forces: (rows, control periods, nv) disturbances; see `periods`.
        """
        robot = self.robot
        starts = windows.start[which] if starts is None else starts
        each = windows.commands.shape[1] * (robot.state_size + len(robot.commands) + robot.model.nv)
        calls = -(-len(which) // np.clip(_MOST_NUMBERS // each, 1, _MOST_ROWS))
        states = np.empty((len(which), *windows.targets.shape[1:]))
        for rows in np.array_split(np.arange(len(which)), calls):
            pushes = None if forces is None else forces[rows]
            states[rows] = self._run(values[rows], windows, which[rows], starts[rows], pushes)
        return states

    def periods(self, windows: Windows) -> Ids:
        """For each step of a window, the control period that it lies in."""
        ticks = round(self.robot.task.control_period / self.robot.model.opt.timestep)
        return np.arange(windows.ticks.shape[1]) // (ticks if self.robot.direct else 1)

    def measure(self, states: Array) -> dict[str, Array]:
        """The task's measurements, each (rows, size), in (rows, nq + nv) states."""
        simulator = self._simulator(_MOST_ROWS)
        simulator.reset(values=np.tile(self.parameters.nominal, (_MOST_ROWS, 1)))
        parts = []
        for first in range(0, len(states), _MOST_ROWS):
            chunk = states[first : first + _MOST_ROWS]
            self._place(simulator.scene.batch, chunk)
            simulator.scene.batch.forward()
            readings = simulator.task.measure(simulator.scene)
            parts.append({name: np.array(readings[name][: len(chunk)]) for name in readings})
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def model(self, values: Array) -> mujoco.MjModel:
        """The model that one row of values makes."""
        simulator = next(iter(self._simulators.values()))
        simulator.reset([0], values=values[None])
        return simulator.scene.batch.get_model(0)

    def _simulator(self, count: int) -> Simulator:
        if count not in self._simulators:
            simulator = Simulator(self.robot.task, self._regime, count, threads=self._threads)
            self._simulators[count] = simulator
        return self._simulators[count]

    def _run(
        self, values: Array, windows: Windows, which: Ids, starts: Array, forces: Array | None
    ) -> Array:
        robot, count = self.robot, len(which)
        # A controller steps its whole batch, so that batch has just enough rows.
        simulator = self._simulator(_MOST_ROWS if robot.direct else -(-count // 16) * 16)
        batch, ids = simulator.scene.batch, np.arange(count)
        commands = self._delayed(windows, which, values[:, self._delay])
        values[:, self._delay] = 0
        for index in np.flatnonzero(windows.off[which].any(axis=0)):
            column = self.parameters.columns(f"actuator.{robot.commands[index]}.strength")[0]
            values[windows.off[which, index], column] = 0
        if forces is not None:
            forces = forces[:, self.periods(windows)]
        path = np.full((count, windows.ticks.shape[1] + 1, robot.state_size), np.nan)
        path[:, 0] = starts
        simulator.reset(ids, values=values)
        failed = np.zeros(count, bool)
        try:
            if robot.direct:
                self._roll_out(batch, path, commands, forces)
            else:
                self._control(simulator, path, commands, windows.ticks[which], forces)
        except SimulationError as error:
            failed[error.ids[error.ids < count] if robot.direct else ids] = True
        places = windows.places[which]
        before = np.minimum(places.astype(int), path.shape[1] - 2)
        earlier, later = path[ids[:, None], before], path[ids[:, None], before + 1]
        with np.errstate(invalid="ignore"):
            states = earlier + (places - before)[..., None] * (later - earlier)
        failed |= batch.warning[:count, :, 1].any(axis=1) | ~np.isfinite(states).all(axis=(1, 2))
        states[failed] = np.nan
        return states

    def _delayed(self, windows: Windows, which: Ids, delay: Array) -> Array:
        """(rows, steps, commands), after as many steps again if actuators have to be run up.

        Between steps it interpolates, as MuJoCo's `interp="linear"` and `action.delay` both do.
        """
        robot, steps = self.robot, windows.ticks.shape[1]
        total = windows.commands.shape[1]
        kept = 2 * steps if robot.model.na else steps
        back = delay / (robot.model.opt.timestep if robot.direct else robot.task.control_period)
        whole = back.astype(int)
        index = (np.arange(total - kept, total) - whole[:, None]).clip(1)
        newer = windows.commands[which[:, None], index]
        older = windows.commands[which[:, None], index - 1]
        return newer + (back - whole)[:, None, None] * (older - newer)

    def _place(self, batch: Batch, states: Array) -> None:
        nq = self.robot.model.nq
        batch.bind("qpos")[: len(states)] = states[:, :nq]
        batch.bind("qvel")[: len(states)] = states[:, nq:]

    def _roll_out(self, batch: Batch, path: Array, commands: Array, forces: Array | None) -> None:
        model, ids, steps = self.robot.model, np.arange(len(path)), path.shape[1] - 1
        self._place(batch, path[:, 0])
        if model.na:
            with contextlib.suppress(SimulationError):
                batch.rollout(steps, commands[:, :steps], record=(), ids=ids)
            batch.warning[ids] = 0
            self._place(batch, path[:, 0])
            # An integrator's past is unknown, but a servo keeps it near the actuator's length.
            integrators = model.actuator_dyntype == int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
            lengths = batch.bind("actuator_length")
            batch.forward(ids, VELOCITY_STAGE)
            cells = model.actuator_actadr[integrators]
            batch.bind("act")[ids[:, None], cells] = lengths[ids][
                :, model.actuator_outadr[integrators]
            ]
        inputs, spec = commands[:, -steps:], _CTRL
        if forces is not None:
            inputs, spec = np.concatenate([inputs, forces], axis=2), _CTRL | _FORCES
        records = {_STATE: np.empty_like(path[:, 1:])}
        try:
            batch.rollout(steps, inputs, spec, [_STATE], ids, records)
        finally:
            path[:, 1:] = records[_STATE]

    def _control(
        self, simulator: Simulator, path: Array, commands: Array, ticks: Array, forces: Array | None
    ) -> None:
        scene, count = simulator.scene, len(path)
        rows = np.arange(simulator.count) % count  # spare rows repeat the first ones
        simulator.reset(
            np.arange(count, simulator.count), values=scene.parameters.values[rows[count:]]
        )
        self._place(scene.batch, path[rows, 0])
        scene.batch.forward()
        steps = ticks.shape[1]
        for step in range(steps):
            push = 0.0 if forces is None else forces[rows, step]
            simulator.task.controller.advance(commands[rows, step - steps], push, ticks[rows, step])
            path[:, step + 1] = np.concatenate([scene.qpos, scene.qvel], axis=1)[:count]
