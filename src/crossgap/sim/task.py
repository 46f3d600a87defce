"""The class that describes a robot and its job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.sim.controller import Actuators, Controller
from crossgap.sim.names import object_names
from crossgap.sim.ranges import Range
from crossgap.sim.scene import Scene

Physics = Literal["reference", "coarse"]
Readings = Mapping[str, Array]
"""Measurements by name, each (simulations, size)."""


class Score(NamedTuple):
    """The judgement of one control step, from the true state. Each entry is (simulations,).

    Attributes:
        reward: what training maximises.
        success: whether the goal is met at this step.
        cost: what evaluation reports, usually a distance to the goal; by default, -reward.
        fell: ends the episode as a failure; its last cost then counts until the horizon.
        finished: ends the episode without failing it.
        unstable: the physics is no longer believable; the step is dropped and counted.
    """

    reward: Array
    success: Array
    cost: Array | None = None
    fell: Array | bool = False
    finished: Array | bool = False
    unstable: Array | bool = False


class Task(ABC):
    """A model, a controller, an observation, a reward and goals.

    Methods work on all simulations at once: arrays have one row for each. Keep per-episode state
    in NumPy arrays on `self`, made in `setup`; checkpoints save those.

    Attributes:
        model: an MJCF or URDF file, relative to the file that defines the class.
        control_period: seconds between actions; a whole number of the model's timesteps.
        horizon: control steps in an episode.
        controller: turns setpoints into forces; by default, the model's own actuators.
        coarse_timestep: a longer physics step for training, in seconds. None trains on the model
            as it is.
        goals: names of the evaluation goals, each set up by `reset_to_goal`.
        settle_time: an episode succeeds if all its steps in these last seconds do.
        parameters: the task's own named numbers, which regimes vary as `task.<name>`.
        angles: measurements that wrap around at ±π.
        traced: the site whose path the report plots; by default, whatever moves most.
        tool: a pattern for the geoms that touch the work, which some worlds reshape.
        observed: the unit of each element of the observation, by name and in order. By default,
            an element that copies a measurement has its name.
        commanded: the same for the command. By default, those of the controller's setpoints.
        workspace: the lowest and highest safe value on a robot, by element of a measurement.
        training_steps: control steps that the default preset trains for without randomisation.
        paper_episodes: episodes that the paper preset trains for.
    """

    model: str | Path
    control_period: float
    horizon: int
    controller: Controller = Actuators()
    coarse_timestep: float | None = None
    goals: Sequence[str] = ("default",)
    settle_time: float = 0.5
    parameters: Mapping[str, float] = {}
    angles: Sequence[str] = ()
    traced: str | None = None
    tool: str | None = None
    observed: Mapping[str, str] | None = None
    commanded: Mapping[str, str] | None = None
    workspace: Mapping[str, tuple[float, float]] = {}
    training_steps: int = 200_000
    paper_episodes: int = 28_000

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:  # noqa: B027
        """Edit the model before it is compiled."""

    def setup(self, scene: Scene) -> None:  # noqa: B027
        """Make any per-simulation arrays. Called once, before the first reset."""

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:  # noqa: B027
        """Write a training start and goal into the rows `ids`, which hold the model's defaults."""

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        """Write the start of an evaluation trial for one of `goals`."""
        self.reset(scene, ids, rng)

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        """The commands, in physical units, that actions of -1 and +1 stand for."""
        return self.controller.limits(model)

    def setpoint(self, scene: Scene, command: Array) -> Array:
        """The controller's input for this control step, given the command."""
        return command

    def measure(self, scene: Scene) -> Readings:
        """True values of all that the robot can sense. The regime then adds delay and noise.

        By default, `<joint>.pos` and `<joint>.vel` of every joint.
        """
        if "_joints" not in vars(self):
            self._joints = object_names(scene.model, "joint")
        positions = {f"{joint}.pos": scene.joint_pos(joint) for joint in self._joints}
        return positions | {f"{joint}.vel": scene.joint_vel(joint) for joint in self._joints}

    def observe(self, readings: Readings) -> Array:
        """The policy's input, (simulations, size), from the readings alone."""
        return np.concatenate(list(readings.values()), axis=1)

    @abstractmethod
    def score(self, scene: Scene, command: Array) -> Score:
        """Judge the state that `command` led to."""

    def privileged(self, scene: Scene) -> Array | None:
        """Hidden values that help training, (simulations, size). The policy never sees them."""
        return None

    def internals(self, scene: Scene) -> Readings:
        """What else the robot reports about itself, such as joint states. Only `uposi` reads it.

        These readings get no delay or noise.
        """
        return {}

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        """What the built-in regimes vary. `suggested` is derived from the model."""
        return suggested
