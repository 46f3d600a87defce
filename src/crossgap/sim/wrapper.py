"""Tasks that change part of another task."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.sim.model import model_path
from crossgap.sim.ranges import Range
from crossgap.sim.scene import Scene
from crossgap.sim.task import Physics, Readings, Score, Task


class Wrapper(Task):
    """The task `inner`, until a subclass overrides something."""

    def __init__(self, task: Task) -> None:
        self.inner = task
        for name in Task.__annotations__:
            setattr(self, name, getattr(task, name, None))
        self.model = self.model and model_path(task)

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:
        self.inner.build(spec, physics)

    def setup(self, scene: Scene) -> None:
        self.inner.controller = self.controller
        self.inner.setup(scene)

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        self.inner.reset(scene, ids, rng)

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        self.inner.reset_to_goal(scene, ids, rng, goal)

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return self.inner.command_limits(model)

    def setpoint(self, scene: Scene, command: Array) -> Array:
        return self.inner.setpoint(scene, command)

    def measure(self, scene: Scene) -> Readings:
        return self.inner.measure(scene)

    def observe(self, readings: Readings) -> Array:
        return self.inner.observe(readings)

    def internals(self, scene: Scene) -> Readings:
        return self.inner.internals(scene)

    def score(self, scene: Scene, command: Array) -> Score:
        return self.inner.score(scene, command)

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        return self.inner.ranges(suggested)
