"""What the commands that take `--robot` share."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crossgap.deploy.driver import RobotSource
    from crossgap.deploy.results import Trial
    from crossgap.sim.regime import Regime
    from crossgap.tasks.loading import TaskSource

ROBOT_HELP = "Your driver as path/to/file.py:Class, or sim for a simulated robot in real time."


def is_simulated(robot: str) -> bool:
    """Whether `--robot` asks for the simulated one."""
    return robot.partition(":")[0].lower() == "sim"


def chosen_robot(
    robot: str,
    task: "TaskSource",
    world: "str | Regime | None",
    seed: int,
    joint_level: bool = False,
) -> "contextlib.AbstractContextManager[RobotSource]":
    """A driver's name as it is, or a running simulated robot of `task` or of the one it names."""
    from crossgap.errors import CrossgapError

    if not is_simulated(robot):
        if world:
            raise CrossgapError("a world or a target is simulated, so it goes with --robot sim")
        return contextlib.nullcontext(robot)
    from crossgap.deploy.simulated.robot import SimulatedRobot

    task = robot.partition(":")[2] or task
    if isinstance(task, str) and ":" in task and not Path(task.rpartition(":")[0]).is_file():
        raise CrossgapError(f"say where the task is, as in --robot sim:path/to/{Path(task).name}")
    return SimulatedRobot(task, world or "nominal", seed, joint_level)


def show_trial(trial: "Trial") -> None:
    """One line for each trial. A signal ends the process, so a stop is told here too."""
    verdict = {None: "done", True: "success", False: "failure"}[trial.success]
    verdict = f"stopped: {trial.stopped}" if trial.stopped else verdict
    print(f"{trial.log}: {trial.steps} steps, {verdict}", file=sys.stderr, flush=True)
