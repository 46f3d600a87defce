"""The simulated robot itself: a simulation that keeps to the wall clock."""

import time
from typing import Any

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.evaluate.worlds.world import World, reference_simulator
from crossgap.sim.interface import command_units, observation_units
from crossgap.sim.names import scalar_joints
from crossgap.sim.scene import Scene
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream
from crossgap.sim.task import Readings, Task
from crossgap.sim.wrapper import Wrapper

_GRACE = 0.5  # control periods
_WATCHDOG = 5  # control periods without a command


class _Instrumented(Wrapper):
    """Every joint has an encoder. All readings follow the task's observation."""

    def setup(self, scene: Scene) -> None:
        super().setup(scene)
        self._encoded = scalar_joints(scene.model)
        self.own = list(self.inner.measure(scene))
        self.sizes = {name: value.shape[1] for name, value in self.measure(scene).items()}
        self.setpoints = np.zeros((scene.count, self.controller.setpoint_size))

    def measure(self, scene: Scene) -> Readings:
        readings = dict(self.inner.measure(scene))
        for joint in self._encoded:
            readings.setdefault(f"{joint}.pos", scene.joint_pos(joint))
            readings.setdefault(f"{joint}.vel", scene.joint_vel(joint))
        return readings

    def observe(self, readings: Readings) -> Array:
        observation = self.inner.observe({name: readings[name] for name in self.own})
        return np.hstack([observation, *readings.values()])

    def setpoint(self, scene: Scene, command: Array) -> Array:
        self.setpoints = np.array(self.inner.setpoint(scene, command))
        return self.setpoints


class Plant:
    """Its control cycle starts with a trial's first command, and then keeps its own time.

    A period is simulated when its command comes, and its end can be read once that is due. With no
    command by the middle of a period, the last one holds. When stopped, everything stands still.

    Attributes:
        commands: their names.
    """

    def __init__(self, task: Task, world: World, seed: int) -> None:
        bare = Simulator(task, threads=1)
        self.commands, self._observed = list(command_units(bare)), list(observation_units(bare))
        self._setpoints = [
            f"{name}.cmd" for name in bare.task.controller.setpoint_units(bare.model)
        ]
        self._simulator = reference_simulator(_Instrumented(task), world, threads=1)
        self._simulator.seed(Stream.ROBOT.of(seed))
        wrapped: Any = self._simulator.task
        self._task: _Instrumented = wrapped if isinstance(wrapped, _Instrumented) else wrapped.inner
        self._period, self._origin = task.control_period, time.monotonic()
        self.reset(task.goals[0])

    @property
    def patience(self) -> float | None:
        """The seconds until `hold` is due; None while it stands still."""
        if not self._running:
            return None
        return max(self._due + _GRACE * self._period - time.monotonic(), 0.0)

    def reset(self, goal: str) -> None:
        """Jump to the start of a trial."""
        self._simulator.reset(goal=goal)
        self._running, self._broken = False, False
        self._score = dict.fromkeys(("reward", "cost", "success", "fell", "finished"), 0.0)
        self._shown = self._next = self._readings()

    def read(self) -> dict[str, Any]:
        """What the policy needs, every joint's state, and the task's score of the true state."""
        if self._broken:
            raise CrossgapError(f"the simulation blew up: {self._simulator.last_blow_up}")
        now = time.monotonic()
        if not self._running:
            return self._next | {"time": now - self._origin}
        if now >= self._due - _GRACE * self._period:
            return self._next | {"time": self._due - self._origin}
        return self._shown | {"time": self._due - self._period - self._origin}

    def send(self, command: list[float]) -> dict[str, float]:
        """Take a command. Returns the setpoints in effect."""
        simulator, now = self._simulator, time.monotonic()
        self._action = (np.array([command]) - simulator.command_centre) / simulator.command_scale
        self._held, self._score["reward"] = 0, 0.0
        if not self._running:
            self._running, self._due = True, now
        if now >= self._due - _GRACE * self._period:
            self._advance()
        return dict(zip(self._setpoints, self._task.setpoints[0].tolist(), strict=True))

    def hold(self) -> None:
        """Go on with the last command, until the watchdog stops it."""
        self._held += 1
        self._advance()
        self._running = self._held < _WATCHDOG

    def stop(self) -> None:
        """Stand still."""
        self._running = False

    def _advance(self) -> None:
        self._due += self._period
        self._shown = self._next
        if not (self._score["fell"] or self._score["finished"] or self._broken):
            step = self._simulator.step(self._action)
            self._broken = bool(step.broken[0])
            ends = {"fell": step.fell, "finished": step.terminated & ~step.fell}
            score = ends | {"cost": step.cost, "success": step.success}
            score["reward"] = self._score["reward"] + step.reward
            self._score = {name: float(value[0]) for name, value in score.items()}
            self._next = self._readings()

    def _readings(self) -> dict[str, Any]:
        simulator, sizes = self._simulator, self._task.sizes
        edges = np.cumsum([len(self._observed), *sizes.values()])[:-1]
        observation, *measured = (
            part.tolist() for part in np.split(simulator.observation[0], edges)
        )
        internals = simulator.task.internals(simulator.scene)
        return (
            {name: value[0].tolist() for name, value in internals.items()}
            | dict(zip(sizes, measured, strict=True))
            | dict(zip(self._observed, observation, strict=True))
            | self._score
        )
