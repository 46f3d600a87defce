"""A task as it is in a world: with an imperfect drive, and imperfect sensors."""

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.evaluate.worlds.drive import ImperfectDrive
from crossgap.evaluate.worlds.effects import Anatomy, Effects
from crossgap.sim.scene import Scene
from crossgap.sim.task import Readings, Task
from crossgap.sim.wrapper import Wrapper


class InWorld(Wrapper):
    """Its score is the task's own, from the true state."""

    controller: ImperfectDrive

    def __init__(self, task: Task, effects: Effects, anatomy: Anatomy) -> None:
        super().__init__(task)
        self._effects, self._anatomy = effects, anatomy
        self.controller = ImperfectDrive(task.controller, effects, anatomy)

    def setup(self, scene: Scene) -> None:
        self.inner.controller = self.controller.inner
        self.inner.setup(scene)
        self._rng = np.random.default_rng(0)
        self._read_at = np.zeros(scene.count)
        self._dropped = np.zeros((scene.count, 1), bool)
        self._last: dict[str, Array] = {}

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        self.inner.reset(scene, ids, rng)
        self._rng = rng.spawn(1)[0]

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        self.inner.reset_to_goal(scene, ids, rng, goal)
        self._rng = rng.spawn(1)[0]

    def measure(self, scene: Scene) -> Readings:
        """Reading twice at one time gives the same values."""
        effects, time = self._effects, scene.field("time")
        fresh, later = (time == 0)[:, None], time != self._read_at
        self._read_at = time.copy()
        self._dropped[later, 0] = self._rng.random(later.sum()) < effects.dropped_frames
        readings = dict(self.inner.measure(scene))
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
