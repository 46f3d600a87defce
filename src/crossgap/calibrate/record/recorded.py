"""A task as `record` drives it."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.calibrate.record.excitation import Excitation, Sweeps
from crossgap.calibrate.record.sawyer import SawyerRuns
from crossgap.calibrate.subject import FREE, JointLevel, Robot, parked
from crossgap.sim import contract
from crossgap.sim.scene import Scene
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Task
from crossgap.tasks.sawyer.arm import SawyerTask
from crossgap.tasks.sawyer.slide import Slide


class Recorded(JointLevel):
    """Its goals are the runs of an excitation.

    Attributes:
        robot: what the logs can hold.
        excitation: the commands.
        objects: the starts of the names of loose objects' measurements.
    """

    def __init__(self, task: Task, seed: int) -> None:
        super().__init__(task)
        self.robot = robot = Robot(task)
        self._limits = _setpoint_limits(task, robot)
        self.excitation: Excitation = (
            SawyerRuns(isinstance(task, Slide))
            if isinstance(task, SawyerTask)
            else Sweeps(robot, self._limits, np.random.default_rng(seed))
        )
        self.goals = self.excitation.names
        self.objects = tuple(f"{name}." for j, name in enumerate(robot.joints) if robot.is_loose(j))

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return self._limits

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        run = self.goals.index(goal)
        self.inner.reset_to_goal(scene, ids, rng, self.inner.goals[0])
        self.excitation.place(scene, ids, run)
        for signal in () if self.excitation.with_objects[run] else self.robot.signals:
            if scene.model.jnt_type[signal.joint] == FREE and signal.kind == "pos":
                scene.qpos[ids, signal.cells] = parked(scene.model)[signal.cells]


def start_runs(simulator: Simulator) -> Recorded:
    """Give each simulation its run. Returns the simulator's own task, inside any world."""
    for run, name in enumerate(simulator.task.goals):
        simulator.reset([run], name)
    task = simulator.task
    return task if isinstance(task, Recorded) else task.inner  # type: ignore[attr-defined]


def _setpoint_limits(task: Task, robot: Robot) -> tuple[Array, Array]:
    if type(task).setpoint is Task.setpoint:
        return contract.command_limits(task, robot.model)
    return task.controller.limits(robot.model)
