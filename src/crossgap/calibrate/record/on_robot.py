"""Recording logs on a robot."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.record.recorded import Recorded, start_runs
from crossgap.deploy import limits
from crossgap.deploy.driver import RobotSource
from crossgap.deploy.results import Deployment
from crossgap.deploy.rig import OnTrial, connected
from crossgap.deploy.safety import Safety
from crossgap.deploy.trial import Plan, Row
from crossgap.errors import CrossgapError
from crossgap.evaluate.rollout import roll_out
from crossgap.policy import Arrays, Policy
from crossgap.runtime.metadata import Metadata
from crossgap.runtime.policy import OBSERVATION, STATE
from crossgap.runtime.policy import Policy as Deployed
from crossgap.sim.names import scalar_joints
from crossgap.sim.simulator import Simulator
from crossgap.tasks.loading import TaskSource, load_task, task_reference


def record_on_robot(
    task: TaskSource,
    robot: RobotSource,
    *,
    out: str | Path,
    seed: int = 0,
    safety: str | Path | Safety | None = None,
    on_trial: OnTrial = None,
) -> Deployment:
    """As `record`, with each run a trial on the robot under the rules of `deploy_policy`.

    The driver takes the controller's setpoints as its commands, and a run's name as the goal. The
    default limits come from rehearsing the runs in simulation.
    """
    if seed < 0:
        raise CrossgapError("the seed must be at least 0")
    mirror = _Mirror(Recorded(load_task(task), seed))
    with connected(robot, mirror.plan(0).policy, Path(out), safety) as rig:
        for run in mirror.possible_runs(rig.first):
            rig.run(mirror.plan(run), on_trial)
    return rig.deployment


class _Rehearsal(Policy):
    """All runs at once, each in its own simulation."""

    def __init__(self, simulator: Simulator, task: Recorded) -> None:
        self._simulator, self._task = simulator, task

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        simulator, runs = self._simulator, self._task.excitation
        measured = inputs["observation"][:, : self._task.robot.state_size]
        setpoints = runs.setpoints(simulator.scene, measured, int(simulator.elapsed[0]))
        return state, (setpoints - simulator.command_centre) / simulator.command_scale


class _Mirror:
    """The model, posed as the robot is, from which the excitation computes its commands."""

    def __init__(self, task: Recorded) -> None:
        self._simulator = simulator = Simulator(task, count=len(task.goals), threads=1)
        self._task = task = start_runs(simulator)
        steps, robot = task.excitation.steps, task.robot
        rehearsal = _Rehearsal(simulator, task)
        episodes = roll_out(simulator, rehearsal, limits.MOTION, ["output"], int(steps.max()))
        episodes = dataclasses.replace(episodes, length=np.minimum(episodes.length, steps))
        self._cells = {
            column: signal.cells.start + index
            for signal in robot.signals
            for index, column in enumerate(signal.columns)
        }
        joints = [name for name in scalar_joints(robot.model) if name in robot.driven]
        self._needed = [f"{joint}.{kind}" for kind in ("pos", "vel") for joint in joints]
        units = simulator.task.controller.setpoint_units(robot.model)
        self._metadata = Metadata(
            task=Path(task_reference(task.inner)).name,
            policy="excitation",
            control_period=task.control_period,
            horizon=0,
            settle_time=0.0,
            goals=list(task.goals),
            inputs={OBSERVATION: dict.fromkeys(self._needed, "")},
            commands=limits.limited_commands(simulator, units, episodes),
            bounds=limits.bounds(simulator, episodes, speeds=True),
            state_size=1,
        )
        start_runs(simulator)

    def possible_runs(self, readings: Row) -> list[int]:
        """Runs that are there for a loose object need its whole pose."""
        wanted = [c for c in self._cells if c.startswith(self._task.objects) and ".pos" in c]
        objects = self._task.excitation.with_objects
        return np.flatnonzero(~objects | objects.all() | set(wanted).issubset(readings)).tolist()

    def plan(self, run: int) -> Plan:
        """One run as a trial."""
        runs = self._task.excitation

        def step(inputs: Arrays) -> Sequence[Array]:
            state = self._pose(dict(zip(self._needed, inputs[OBSERVATION][0], strict=True)))
            setpoints = runs.setpoints(self._simulator.scene, state, int(inputs[STATE].item()))
            return setpoints[run : run + 1], inputs[STATE] + 1

        def ended(readings: Row) -> bool:
            self._pose(readings)
            return bool(np.broadcast_to(runs.ended(self._simulator.scene), len(runs.names))[run])

        unlogged = () if runs.with_objects[run] else self._task.objects
        policy = Deployed(self._metadata, step)
        return Plan(policy, runs.names[run], int(runs.steps[run]), ended, unlogged)

    def _pose(self, readings: Row) -> Array:
        scene = self._simulator.scene
        state = np.hstack([scene.qpos, scene.qvel])
        for name in self._cells.keys() & readings.keys():
            state[:, self._cells[name]] = readings[name]
        scene.qpos[:], scene.qvel[:] = np.split(state, [scene.model.nq], axis=1)
        scene.update_positions(np.arange(scene.count))
        return state
