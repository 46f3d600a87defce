"""Many simulations of one task under one regime, stepped together."""

import contextlib
import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.errors import CrossgapError, unknown_name
from crossgap.memory import require_memory
from crossgap.sim import contract
from crossgap.sim.actuation import ActionChannel
from crossgap.sim.controller import Actuators
from crossgap.sim.delay import LONGEST_DELAY
from crossgap.sim.fields import direct
from crossgap.sim.fields.inertial import inertial_fields
from crossgap.sim.fitted import fitted_model
from crossgap.sim.forces import RandomForces
from crossgap.sim.model import compile_model, needs_own_data
from crossgap.sim.parameters import Field, Parameters
from crossgap.sim.regime import Regime
from crossgap.sim.scene import NO_STAGE, Scene
from crossgap.sim.sensing import Sensors
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.suggested import suggested_ranges
from crossgap.sim.task import Physics, Task

Seed = int | Sequence[int] | None
_LARGEST = 1e15  # its square still fits single precision


class Step(NamedTuple):
    """The result of one control step. Each entry has one row for each simulation.

    Attributes:
        observation: what the policy may see: delayed and noisy.
        truth: the same quantities without delay or noise.
        reward: see `Score`.
        success: see `Score`.
        cost: see `Score`.
        fell: see `Score`.
        terminated: the task ended the episode, so there is no future to bootstrap from.
        truncated: the horizon was reached, or the simulation broke.
        broken: the physics blew up or a value was not finite. The row is not data: it repeats the
            previous observation, with no reward.
    """

    observation: Array
    truth: Array
    reward: Array
    success: Array
    cost: Array
    fell: Array
    terminated: Array
    truncated: Array
    broken: Array

    @property
    def done(self) -> Array:
        """The simulations that need a reset."""
        return self.terminated | self.truncated


class Simulator:
    """The one owner of a task's model and of its per-simulation variants.

    Results depend on the seed and on `count`, never on `threads`.

    Args:
        task: the simulator works on its own copy.
        regime: a built-in name, a TOML file or a `Regime`.
        count: the number of simulations.
        physics: "coarse" is the same as "reference" for a task with no `coarse_timestep`.
        seed: starts separate streams for parameters, starts and noise.
        threads: 0 uses every core.

    Attributes:
        model: the task's own; `scene.model` also has any fitted values of the regime's.
        observation: (count, size), current after every `reset` and `step`.
        truth: `observation` without delay or noise.
        parameters: the values drawn for each simulation's current episode.
        regime: with every range spelled out.
        elapsed: (count,) control steps since each simulation's reset.
        last_blow_up: the cause of the latest blow-up.
    """

    def __init__(
        self,
        task: Task,
        regime: str | Path | Regime = "nr",
        count: int = 1,
        physics: Physics = "reference",
        seed: Seed = 0,
        threads: int = 0,
    ) -> None:
        if not isinstance(task, Task):
            raise CrossgapError(f"expected a task object, as from crossgap.load_task, not {task!r}")
        if physics not in get_args(Physics):
            raise unknown_name("physics", physics, get_args(Physics))
        if count < 1:
            raise CrossgapError(f"the number of simulations must be at least 1, not {count}")
        self._pristine_task, self._threads = task, threads
        self.task = task = copy.deepcopy(task)
        task.controller = copy.deepcopy(task.controller)
        self.count = count
        self.physics: Physics = physics if task.coarse_timestep else "reference"
        regime = Regime.load(regime)
        spec, self.model, self._ticks = compile_model(task, self.physics)
        model, engine_delays = self._under(regime, spec)
        require_memory(count * _bytes_each(self.model), f"{count:,} simulations")
        self._batch = Batch(model, count, threads, persistent=needs_own_data(model))
        low, high = contract.command_limits(task, self.model)
        self.command_centre, self.command_scale = (high + low) / 2, (high - low) / 2
        self.action_size = len(low)
        self._assemble(spec, [*regime.base, *regime.parameters], engine_delays)
        self._adopt(regime)
        self.elapsed = np.zeros(count, int)
        self.last_blow_up = ""
        self.observation = self.truth = np.zeros((count, 0))
        self.seed(seed)
        self.reset()
        self.observation_size = self.observation.shape[1]
        self.seed(seed)

    def resized(
        self, count: int, regime: Regime | None = None, physics: Physics | None = None
    ) -> "Simulator":
        """A new simulator of the same task, and by default the same regime and physics."""
        regime, physics = regime or self.regime, physics or self.physics
        return Simulator(self._pristine_task, regime, count, physics, 0, self._threads)

    def seed(self, seed: Seed) -> None:
        """Restart the random streams."""
        streams = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(4))
        self._parameter_rng, self._start_rng, self._reset_noise_rng, self._noise_rng = streams

    def reset(
        self, ids: ArrayLike | None = None, goal: str | None = None, values: Array | None = None
    ) -> Array:
        """Start new episodes, with newly drawn parameters. Other simulations are untouched.

        Args:
            ids: indices or a mask; all if None.
            goal: one of the task's evaluation goals, in place of a training start.
            values: (len(ids), columns) values of `parameters`, in place of a draw. Only the
                columns that the regime varies may differ from nominal.

        Returns:
            `observation`.
        """
        kept = np.ones(self.count, bool)
        kept[slice(None) if ids is None else np.asarray(ids)] = False
        ids = np.flatnonzero(~kept)
        if goal is not None and goal not in self.task.goals:
            raise unknown_name("goal", goal, self.task.goals)
        if values is None:
            values = self.parameters.draw(len(ids), self._parameter_rng)
        self.parameters.values[ids] = values
        self._write_parameters(ids)
        self._batch.reset(ids, stage=NO_STAGE)
        if goal is None:
            self.task.reset(self.scene, ids, self._start_rng)
        else:
            self.task.reset_to_goal(self.scene, ids, self._start_rng, goal)
        with contextlib.suppress(SimulationError):  # the next step reports it
            self._batch.forward(ids)
        self.elapsed[ids] = 0
        self._forces.reset(ids, self._reset_noise_rng)
        self._actions.reset(ids)
        measured = self._measure()
        truth = observation = self._observe(measured)
        if not self._sensors.ideal:
            measured[ids] = self._sensors.reset(ids, measured[ids], self._reset_noise_rng)
            observation = self._observe(measured)
        if len(ids) < self.count:
            truth = np.where(kept[:, None], self.truth, truth)
            observation = np.where(kept[:, None], self.observation, observation)
        self.observation, self.truth = observation, truth
        return observation

    def step(self, action: ArrayLike) -> Step:
        """Advance every simulation by one control step. The caller resets those that are done.

        Args:
            action: (count, action_size), clipped to ±1.
        """
        task, rng = self.task, self._noise_rng
        action = np.asarray(action, float)
        if action.shape != (self.count, self.action_size):
            wanted = (self.count, self.action_size)
            raise CrossgapError(f"actions have shape {action.shape}, but must have shape {wanted}")
        applied = self._actions.step(action.clip(-1, 1), rng)
        command = self.command_centre + self.command_scale * applied
        setpoint = task.setpoint(self.scene, command)
        setpoint = contract.checked(
            task, "setpoint()", setpoint, self.count, task.controller.setpoint_size
        )
        errors = self._advance(setpoint)
        self.elapsed += 1
        measured = self._measure()
        truth = observation = self._observe(measured)
        if not self._sensors.ideal:
            observation = self._observe(self._sensors.step(measured, rng))
        reward, success, cost, fell, finished, broken = contract.complete_score(
            task, task.score(self.scene, command), self.count
        )
        terminated = fell | finished
        total = reward + cost + observation.sum(axis=1) + truth.sum(axis=1) + command.sum(axis=1)
        faults = {
            "the task's score called it unstable": broken,
            "an action, observation, reward or cost is not finite": ~(np.abs(total) < _LARGEST),
            "MuJoCo found the physics unstable": self._warnings.any(axis=1),
        } | errors
        for cause, rows in faults.items():
            if rows.any():
                broken, self.last_blow_up = broken | rows, cause
        if broken.any():
            observation[broken], truth[broken] = self.observation[broken], self.truth[broken]
            reward[broken] = cost[broken] = success[broken] = fell[broken] = terminated[broken] = 0
        truncated = broken | ((self.elapsed >= task.horizon) & ~terminated)
        self.observation, self.truth = observation, truth
        return Step(observation, truth, reward, success, cost, fell, terminated, truncated, broken)

    def privileged(self) -> Array:
        """(count, size): `truth`, followed by the task's privileged values."""
        hidden = self.task.privileged(self.scene)
        if hidden is None:
            return self.truth
        hidden = contract.checked(self.task, "privileged()", hidden, self.count, None)
        return np.concatenate([self.truth, hidden], axis=1)

    def snapshot(self) -> Snapshot:
        """Everything needed to go on bit for bit. Write it out before the next step."""
        return capture(self._parts()) | prefixed(self.scene.outputs, "outputs")

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go back to a snapshot of a simulator that was built with the same arguments."""
        outputs = {name: self.scene.field(name) for name in section(snapshot, "outputs")}
        self.observation, self.truth = self.observation.copy(), self.truth.copy()
        restore(self._parts(), snapshot)
        self._write_parameters(np.arange(self.count))
        for name, view in outputs.items():
            view.flags.writeable = True
            view[...] = snapshot[f"outputs.{name}"]
            view.flags.writeable = False

    def _under(self, regime: Regime, spec: mujoco.MjSpec) -> tuple[mujoco.MjModel, bool]:
        """The model with any fitted values, and whether its actuators apply `action.delay`."""
        longest = regime.longest_delay() if isinstance(self.task.controller, Actuators) else None
        if longest is None and not regime.model:
            return self.model, False
        if longest and self.physics == "coarse":
            longest = 0.0  # MuJoCo's shortest delay is a whole timestep
        longest = longest and min(longest, LONGEST_DELAY * self.task.control_period)
        return fitted_model(spec, regime.model, longest), bool(longest and self.model.nu)

    def _assemble(self, spec: mujoco.MjSpec, patterns: list[str], engine_delays: bool) -> None:
        """Create the scene, the sources of disturbance and the table of their parameters."""
        task, batch, period = self.task, self._batch, self.task.control_period
        names = [f"task.{name}" for name in task.parameters]
        named = Field(names, list(task.parameters.values()), minimum=-np.inf)
        # The table is completed below, but `setup` and `measure` may read the task's own part.
        self.scene = Scene(batch, Parameters([named], self.count))
        self._warnings = batch.warning[:, :, 1]
        controller_fields = task.controller.bind(self.scene, self.physics == "coarse")
        task.setup(self.scene)
        sizes = contract.measurement_sizes(task, task.measure(self.scene), self.count)
        self._sensors = Sensors(sizes, task.angles, period)
        self._actions = ActionChannel(period, batch if engine_delays else None)
        self._forces = RandomForces(self.model, self.count)
        self._jitter = Field(["loop.jitter"], maximum=10 * period)
        fields = [
            *inertial_fields(batch, spec, patterns),
            *direct.joint_fields(batch),
            *direct.tendon_fields(batch, patterns),
            direct.offset_field(batch, patterns),
            *direct.friction_fields(batch),
            direct.gravity_field(batch),
            *controller_fields,
            named,
            self._jitter,
        ]
        for part in (self._forces, self._actions, self._sensors):
            fields += [value for value in vars(part).values() if isinstance(value, Field)]
        self.parameters = self.scene.parameters = Parameters(fields, self.count)

    def _adopt(self, regime: Regime) -> None:
        task, parameters = self.task, self.parameters
        parameters.rebase(regime.base)
        strengths = task.controller.strengths(self.scene.model)
        suggested = suggested_ranges(self.scene.model, parameters, strengths, task.control_period)
        declared = contract.declared_ranges(task, dict(suggested))
        self.regime = regime.resolved(suggested, declared, parameters)
        parameters.vary(self.regime.parameters)
        highest = parameters.extremes()[1]
        self._sensors.allocate(self.count, highest[parameters.columns("sensor.*.delay")].max())
        action_delay = highest[parameters.columns("action.delay")].max()
        self._actions.allocate(self.count, self.action_size, action_delay)

    def _write_parameters(self, ids: Ids) -> None:
        if self.parameters.write(ids):
            self._batch.set_const(ids)

    def _advance(self, setpoint: Array) -> dict[str, Array]:
        """Run the physics. Returns any error of MuJoCo's, with a mask of the simulations hit."""
        controller, rng = self.task.controller, self._noise_rng
        ticks: Array | int = self._ticks
        if self._jitter.varied:
            late = self._jitter.values[:, 0] * rng.standard_exponential(self.count)
            ticks = controller.whole_ticks(self._ticks * (1 + late / self.task.control_period), rng)
        try:
            controller.advance(setpoint, self._forces.step(rng), ticks)
        except SimulationError as error:
            # The period was cut short for the other simulations too.
            return {str(error): np.ones(self.count, bool)}
        return {}

    def _measure(self) -> Array:
        return np.concatenate(list(self.task.measure(self.scene).values()), axis=1, dtype=float)

    def _observe(self, readings: Array) -> Array:
        observation = self.task.observe(self._sensors.by_name(readings))
        return contract.checked(self.task, "observe()", observation, self.count, None).astype(float)

    def _parts(self) -> dict[str, object]:
        return {
            "simulator": self,
            "batch": self._batch,
            "task": self.task,
            "controller": self.task.controller,
            "parameters": self.parameters,
            "forces": self._forces,
            "sensors": self._sensors,
            "sensor_delay": self._sensors.line,
            "action_delay": self._actions.line,
        }


def _bytes_each(model: mujoco.MjModel) -> int:
    """A generous estimate of one simulation's share of memory."""
    return mujoco.MjData(model).nbuffer + 100 * (model.nv + model.nbody + model.ngeom) * 8
