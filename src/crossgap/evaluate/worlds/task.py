"""A task as it is in a world: with an imperfect drive, and imperfect sensors."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.evaluate.worlds.drive import ImperfectDrive
from crossgap.evaluate.worlds.effects import Anatomy, Effects
from crossgap.sim.model import model_path
from crossgap.sim.ranges import Range
from crossgap.sim.scene import Scene
from crossgap.sim.task import Physics, Readings, Score, Task


class InWorld(Task):
    """Its score is the task's own, from the true state."""

    controller: ImperfectDrive

    def __init__(self, task: Task, effects: Effects, anatomy: Anatomy) -> None:
        self._inner, self._effects, self._anatomy = task, effects, anatomy
        for name in Task.__annotations__:
            setattr(self, name, getattr(task, name))
        self.model = model_path(task)
        self.controller = ImperfectDrive(task.controller, effects, anatomy)

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:
        self._inner.build(spec, physics)

    def setup(self, scene: Scene) -> None:
        self._inner.controller = self.controller.inner
        self._inner.setup(scene)
        self._rng = np.random.default_rng(0)
        self._read_at = np.zeros(scene.count)
        self._dropped = np.zeros((scene.count, 1), bool)
        self._last: dict[str, Array] = {}

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        self._inner.reset(scene, ids, rng)
        self._rng = rng.spawn(1)[0]

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        self._inner.reset_to_goal(scene, ids, rng, goal)
        self._rng = rng.spawn(1)[0]

    def measure(self, scene: Scene) -> Readings:
        """Reading twice at one time gives the same values."""
        effects, time = self._effects, scene.field("time")
        fresh, later = (time == 0)[:, None], time != self._read_at
        self._read_at = time.copy()
        self._dropped[later, 0] = self._rng.random(later.sum()) < effects.dropped_frames
        readings = dict(self._inner.measure(scene))
        for name, value in readings.items():
            owner, _, kind = name.rpartition(".")
            before = np.where(fresh, value, self._last.get(name, value))
            if owner in self._anatomy.loose:
                readings[name] = self._last[name] = np.where(self._dropped, before, value)
            elif owner in self._anatomy.strengths and kind == "pos":
                play = 0 if self.controller.slips else effects.backlash / 2
                self._last[name] = value = before.clip(value - play, value + play)
                step = effects.encoder_step
                readings[name] = step * np.round(value / step) if step else value
        return readings

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return self._inner.command_limits(model)

    def setpoint(self, scene: Scene, command: Array) -> Array:
        return self._inner.setpoint(scene, command)

    def observe(self, readings: Readings) -> Array:
        return self._inner.observe(readings)

    def internals(self, scene: Scene) -> Readings:
        return self._inner.internals(scene)

    def score(self, scene: Scene, command: Array) -> Score:
        return self._inner.score(scene, command)

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        return self._inner.ranges(suggested)
