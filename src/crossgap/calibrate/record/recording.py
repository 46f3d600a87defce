"""Recording logs in a simulated world."""

import contextlib
import warnings
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.logs.files import WORLD
from crossgap.calibrate.output import new_folder, write_regime
from crossgap.calibrate.record.recorded import Recorded, start_runs
from crossgap.calibrate.subject import FREE, Robot
from crossgap.errors import CrossgapError
from crossgap.evaluate.worlds.world import World
from crossgap.runtime.log import LogWriter
from crossgap.sim.ranges import matching, scaled, uniform
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Task
from crossgap.tasks.loading import TaskSource, load_task

_FEWEST_ROWS = 10


def record(
    task: TaskSource,
    out: str | Path,
    regime: str | Path | Regime | None = None,
    seed: int = 0,
    world: str | Path | Regime | None = None,
) -> list[Path]:
    """Run excitation commands in one simulated world, and write a CSV log of each run.

    Args:
        task: as for `train`.
        out: a new or empty folder. It also gets `world.toml`, which has the world's true values.
        regime: the world is one draw from it. By default, joints, servo gains and loose objects
            differ from the model, commands are late and encoders are noisy.
        seed: of the world, the commands and the noise.
        world: in place of a regime, as for `evaluate`. `world.toml` then lacks its effects.
    """
    if seed < 0:
        raise CrossgapError("the seed must be at least 0")
    if regime and world:
        raise CrossgapError("give a regime or a world, not both")
    with new_folder(Path(out)) as folder:
        recorded = Recorded(load_task(task), seed)
        driven: Task = recorded
        if world:
            driven, regime = World.load(world).applied(recorded)
        truth = _one_world(driven, regime or _hidden_differences(recorded.robot), seed)
        simulator = Simulator(driven, truth, len(recorded.goals), seed=seed)
        paths = [folder / f"{index:02}-{name}.csv" for index, name in enumerate(recorded.goals)]
        lengths, cut = _play(simulator, paths)
        for path in np.array(paths)[lengths < _FEWEST_ROWS]:
            path.unlink()
        cause = simulator.last_blow_up or "a joint reached its limit"
        if lengths.max() < _FEWEST_ROWS:
            raise CrossgapError(f"every run stopped within {_FEWEST_ROWS} steps: {cause}")
        if cut.any():
            warnings.warn(f"{cut.sum()} of {len(cut)} runs were cut short: {cause}", stacklevel=2)
        comment = "The true values of the simulated world in which these logs were recorded."
        write_regime(folder / WORLD, comment, model=truth.model, base=truth.base)
    return [Path(out) / path.name for path in np.array(paths)[lengths >= _FEWEST_ROWS]]


def _hidden_differences(robot: Robot) -> Regime:
    timestep, period = robot.model.opt.timestep, robot.task.control_period
    ranges = {
        "servo.*.{kp,ki}": scaled(0.5, 2, log=True),
        "servo.*.kd": scaled(0.5, 1.25, log=True),
        "action.delay": uniform(timestep, max(timestep, min(period / 2, 0.05))),
        "sensor.*.pos.noise": uniform(3e-5, 6e-5),
        "sensor.*.vel.noise": uniform(1e-3, 2e-3),
    }
    for joint, name in enumerate(robot.joints):
        if robot.model.jnt_type[joint] != FREE:
            ranges[f"joint.{name}.{{damping,frictionloss}}"] = scaled(0.33, 3, log=True)
            # With less inertia, a servo that was tuned for the model could chatter.
            ranges[f"joint.{name}.armature"] = scaled(1, 3, log=True)
        elif robot.is_loose(joint):
            ranges[f"geom.{name}.friction"] = scaled(0.6, 1.8, log=True)
    names = robot.parameters.names
    return Regime(parameters={key: ranges[key] for key in ranges if matching(key, names)})


def _one_world(task: Task, regime: str | Path | Regime, seed: int) -> Regime:
    """A regime with no spread, at one draw from `regime`."""
    simulator = Simulator(task, regime, threads=1)
    table, regime = simulator.parameters, simulator.regime
    values = table.draw(1, np.random.default_rng(seed))[0]
    drawn = {
        name: tuple(values[table.columns(name)].tolist())
        for name in table.owners(regime.parameters)
    }
    return Regime(model=regime.model, base=regime.base | drawn)


def _play(simulator: Simulator, paths: list[Path]) -> tuple[Array, Array]:
    """Write each run until it ends, blows up or reaches a joint's limit.

    Returns their lengths, and which ones did not get to their end.
    """
    task = start_runs(simulator)
    scene, robot, model, runs = simulator.scene, task.robot, task.robot.model, task.excitation
    sizes = {signal.name: len(signal.columns) for signal in robot.signals} | robot.extras
    limited = [s for s in robot.signals if s.unit in ("rad", "m") and model.jnt_limited[s.joint]]
    cells, (low, high) = (
        [s.cells.start for s in limited],
        model.jnt_range[[s.joint for s in limited]].T,
    )
    lengths, going = np.zeros(len(paths), int), np.ones(len(paths), bool)
    cut = going.copy()
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(LogWriter(path)) for path in paths]
        for step in range(runs.steps.max() + 1):
            observation = simulator.observation
            setpoints = runs.setpoints(scene, observation[:, : robot.state_size], step)
            actions = ((setpoints - simulator.command_centre) / simulator.command_scale).clip(-1, 1)
            sent = simulator.command_centre + simulator.command_scale * actions
            cut &= ~(going & ((step == runs.steps) | runs.ended(scene)))
            going &= (step <= runs.steps) & ~np.asarray(runs.ended(scene))
            going &= ((low <= scene.qpos[:, cells]) & (scene.qpos[:, cells] <= high)).all(axis=1)
            for run in np.flatnonzero(going):
                readings = np.split(observation[run], np.cumsum(list(sizes.values()))[:-1])
                row = {
                    name: reading
                    for name, reading in zip(sizes, readings, strict=True)
                    if runs.with_objects[run] or not name.startswith(task.objects)
                }
                row |= {f"{name}.cmd": sent[run, i] for i, name in enumerate(robot.commands)}
                writers[run].write(float(scene.field("time")[run]), row)
            lengths += going
            going &= ~simulator.step(actions).broken
    return lengths, cut
