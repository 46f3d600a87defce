"""One log of a robot, bound to its model and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.calibrate.logs import units
from crossgap.calibrate.logs.binding import Binding, time_names
from crossgap.calibrate.logs.files import read_table
from crossgap.calibrate.logs.signals import velocity_lag, white_noise
from crossgap.calibrate.settings import Column
from crossgap.calibrate.subject import FREE, HINGE, Robot, Signal
from crossgap.errors import CrossgapError
from crossgap.runtime.log import FORMAT_VERSION, VERSION_COLUMN, column_names
from crossgap.sim.ranges import matching

_FEWEST_ROWS = 8
_LONGEST_INTERVAL = 0.9  # s
_STILL = 1e-5  # rad or m


@dataclass
class Log:
    """The complete rows of a log, in SI units.

    Attributes:
        path: the file.
        time: (rows,) seconds from the first row.
        state: (rows, nq + nv), NaN in the columns that were not logged.
        commands: (rows, commands), each held until the next row.
        off: (rows, commands) whether the actuator gave no force.
        extras: the task's other measurements that were logged, each (rows, size).
        stretches: runs of rows with no gap or empty cell between them.
        gaps: how many times the log paused.
        incomplete: rows left out for an empty cell.
        repeated: rows left out for having the time of the row before.
        lags: by velocity, the seconds by which it trailed its position. `state` is corrected.
    """

    path: Path
    time: Array
    state: Array
    commands: Array
    off: Array
    extras: dict[str, Array]
    stretches: list[slice]
    gaps: int
    incomplete: int
    repeated: int
    lags: dict[str, float]

    @property
    def intervals(self) -> Array:
        """The seconds between neighbouring rows, gaps left out."""
        return np.concatenate([np.diff(self.time[rows]) for rows in self.stretches])

    @property
    def logged(self) -> Array:
        """(nq + nv,) which parts of the state it holds."""
        return ~np.isnan(self.state[0])


def read_log(
    path: Path, robot: Robot, columns: Mapping[str, Column], unlogged: Sequence[str] = ()
) -> Log:
    """Read a file. `columns` are by name, and `unlogged` are patterns of joints to do without."""
    table = read_table(path, time_names(columns))
    if len(table.rows) < _FEWEST_ROWS:
        raise CrossgapError(f"{path} has {len(table.rows)} rows; a log needs {_FEWEST_ROWS}")
    binding = Binding(table, columns)
    version = binding.optional(VERSION_COLUMN)
    if version is not None and np.nanmax(version) > FORMAT_VERSION:
        cause = f"this crossgap reads logs up to format {FORMAT_VERSION}: upgrade crossgap"
        raise binding.fault(VERSION_COLUMN, int(np.nanargmax(version)), cause)
    time = _time(binding, time_names(columns))
    state = _state(binding, robot, unlogged)
    commands, off = _commands(binding, robot)
    logged: Array = (~np.isnan(state)).sum(axis=0) > 0
    complete = ~np.isnan(np.column_stack([time, state[:, logged], commands, off])).any(axis=1)
    rows = np.flatnonzero(complete)
    rows = rows[np.diff(time[rows], prepend=-np.inf) > 0]
    intervals = np.diff(time[rows])
    broken = np.diff(np.cumsum(~complete)[rows]) > 0
    if (~broken).sum() < _FEWEST_ROWS - 1:
        raise _too_few(binding, robot, np.column_stack([state, commands]), logged)
    usual, long = np.quantile(intervals[~broken], [0.5, 0.9])
    paused = (intervals > max(3 * usual, 2 * long)) & ~broken
    edges = [0, *(np.flatnonzero(paused | broken) + 1), len(rows)]
    log = Log(
        path,
        time[rows] - time[rows[0]],
        state[rows],
        commands[rows],
        off[rows] != 0,
        {name: values[rows] for name, values in _extras(binding, robot).items()},
        [slice(start, stop) for start, stop in pairwise(edges)],
        gaps=int(paused.sum()),
        incomplete=int((~complete).sum()),
        repeated=int(complete.sum() - len(rows)),
        lags={},
    )
    _require_motion(log, robot, binding, rows)
    for signal in robot.signals:
        if logged[signal.cells.start] and not signal.is_rate:
            _prepare(log, robot, signal, binding, rows)
    _require_commands_in_radians(log, robot, binding, rows)
    return log


def _time(binding: Binding, names: Sequence[str]) -> Array:
    time = binding.required("time", "s", names)
    if "time" not in binding.stated:
        time = time * units.epoch_factor(time)
    known = np.flatnonzero(~np.isnan(time))
    steps = np.diff(time[known])
    if (steps < 0).any():
        first = int((steps < 0).argmax())
        cause = f"time runs backwards, by {-steps[first]:.6g} s; sort the rows, or split the log"
        raise binding.fault("time", known[first + 1], cause)
    if (steps > 0).sum() <= len(steps) / 4:
        cause = "most rows repeat the time of the row before; log it with more digits"
        raise binding.fault("time", known[min(1, len(steps))], cause)
    if (usual := np.median(steps[steps > 0])) > _LONGEST_INTERVAL and "time" not in binding.stated:
        raise binding.fault(
            "time",
            known[1],
            f"rows are {usual:.6g} apart, which does not look like seconds; "
            'state the unit, as in time = { unit = "ms" } under [columns] in calibrate.toml',
        )
    return time


def _state(binding: Binding, robot: Robot, unlogged: Sequence[str]) -> Array:
    state = np.full((len(binding.table.rows), robot.state_size), np.nan)
    excused = {joint for pattern in unlogged for joint in matching(pattern, robot.joints)}
    for signal in robot.signals:
        parts = [binding.optional(column, signal.unit) for column in signal.columns]
        absent = [name for name, part in zip(signal.columns, parts, strict=True) if part is None]
        if not absent:
            state[:, signal.cells] = np.column_stack(parts)  # type: ignore[arg-type]
    for signal in robot.signals:
        name = robot.joints[signal.joint]
        if signal.is_rate or not np.isnan(state[:, signal.cells]).all():
            continue
        own = [other.cells for other in robot.signals if other.joint == signal.joint]
        if robot.model.jnt_type[signal.joint] == FREE and not robot.is_loose(signal.joint):
            raise CrossgapError(
                f"{binding.table.path} has no columns {signal.columns[0]} and so on, and the robot "
                f"floats on the free joint {name!r}. Fix the base: clamp the robot while it is "
                "logged, and remove that joint from the model"
            )
        if name in excused or robot.is_loose(signal.joint):
            for cells in own:
                state[:, cells] = np.nan
        else:
            absent = [c for c in signal.columns if binding.optional(c, signal.unit) is None]
            raise binding.missing(absent[0])
    if np.isnan(state).all():
        raise binding.missing(robot.signals[0].columns[0])
    return state


def _commands(binding: Binding, robot: Robot) -> tuple[Array, Array]:
    commands, off = np.zeros((2, len(binding.table.rows), len(robot.commands)))
    joints = [robot.joint_of(index) for index in range(len(robot.commands))]
    for index, (name, joint) in enumerate(zip(robot.commands, joints, strict=True)):
        # A joint's only actuator may go by the joint's name.
        alone = joint is not None and joints.count(joint) == 1
        other = robot.joints[joint] if alone and joint is not None else name
        other = name if other in robot.commands else other
        commands[:, index] = binding.required(f"{name}.cmd", "", [f"{other}.cmd"])
        if (flags := binding.optional(f"{name}.off", "", [f"{other}.off"])) is not None:
            off[:, index] = flags
        elif (flags := binding.optional(f"{name}.enabled", "", [f"{other}.enabled"])) is not None:
            off[:, index] = np.where(np.isnan(flags), np.nan, flags == 0)
    commands[(off > 0) & np.isnan(commands)] = 0.0
    return commands, off


def _extras(binding: Binding, robot: Robot) -> dict[str, Array]:
    extras = {}
    for name, size in robot.extras.items():
        parts = [binding.optional(column) for column in column_names(name, size)]
        if all(part is not None for part in parts):
            extras[name] = np.column_stack(parts)  # type: ignore[arg-type]
    return extras


def _too_few(binding: Binding, robot: Robot, values: Array, logged: Array) -> CrossgapError:
    names = [column for signal in robot.signals for column in signal.columns]
    names += [f"{name}.cmd" for name in robot.commands]
    empty = np.isnan(values) & np.append(logged, np.ones(len(robot.commands), bool))
    worst = int(empty.sum(axis=0).argmax())
    cause = f"{empty[:, worst].sum()} cells are empty, which leaves too few complete rows in a run"
    return binding.fault(names[worst], int(empty[:, worst].argmax()), cause)


def _require_motion(log: Log, robot: Robot, binding: Binding, rows: Ids) -> None:
    names = [column for signal in robot.signals for column in signal.columns]
    cells = np.flatnonzero(log.logged[: robot.model.nq])
    if not any(v.std() > max(_STILL, 2 * white_noise(v)) for v in log.state[:, cells].T):
        last = binding.table.rows[rows[-1]]
        cause = f"there is no motion from here to row {last}: no joint moves more than its noise"
        raise binding.fault(names[cells[0]], rows[0], f"{cause}; leave this log out")


def _prepare(log: Log, robot: Robot, signal: Signal, binding: Binding, rows: Ids) -> None:
    """Check a position's unit, make it continuous, and line its velocity up with it."""
    model, values = robot.model, log.state[:, signal.cells]
    if signal.kind == "quat":
        lengths = np.linalg.norm(values, axis=1)
        if (wrong := np.abs(lengths - 1) > 0.3).any():
            cause = f"the quaternion's length is {lengths[wrong][0]:.3g}, not 1"
            raise binding.fault(signal.columns[0], rows[wrong.argmax()], cause)
        flips = np.sum(values[1:] * values[:-1], axis=1) < 0
        values[1:] *= np.cumprod(1 - 2 * flips)[:, None]
    if values.shape[1] > 1:
        return
    position, rate = values[:, 0], robot.rate_of(signal)
    if model.jnt_type[signal.joint] == HINGE:
        limits = model.jnt_range[signal.joint] if model.jnt_limited[signal.joint] else None
        turns = np.diff(position) / (2 * np.pi)
        if limits is None and np.abs(position).max() < 2 * np.pi + 0.1:
            position[1:] -= 2 * np.pi * np.cumsum(np.where(np.abs(turns) > 0.8, np.sign(turns), 0))
        elif signal.name not in binding.stated:
            index = units.first_in_degrees(log.time, position, limits)
            if index is not None:
                raise _degrees(binding, signal.name, rows[index], position[index], "deg")
    if not log.logged[rate.cells.start]:
        return
    velocity = log.state[:, rate.cells.start]
    longest = max(log.stretches, key=lambda rows: rows.stop - rows.start)
    sample = log.time[longest], position[longest], velocity[longest]
    ratio, fastest = units.slope_ratio(*sample), int(np.abs(velocity).argmax())
    if 0.6 < ratio / units.DEGREES_PER_RADIAN < 1.6:
        raise _degrees(binding, rate.name, rows[fastest], velocity[fastest], "deg/s")
    if 0.6 < ratio * units.DEGREES_PER_RADIAN < 1.6:
        farthest = int(np.abs(position).argmax())
        raise _degrees(binding, signal.name, rows[farthest], position[farthest], "deg")
    if ratio < 0.4 or ratio > 2.5:
        cause = f"it is {ratio:.3g} times the slope of {signal.name}; check units and signs"
        raise binding.fault(rate.name, rows[fastest], cause)
    if lag := velocity_lag(*sample):
        log.lags[rate.name] = lag * float(np.median(log.intervals))
        for stretch in log.stretches:
            ahead = np.arange(stretch.start, stretch.stop) + lag
            velocity[stretch] = velocity[ahead.clip(max=stretch.stop - 1)]


def _require_commands_in_radians(log: Log, robot: Robot, binding: Binding, rows: Ids) -> None:
    for index, name in enumerate(robot.commands):
        joint = robot.joint_of(index)
        if joint is None or not robot.follows_position(index) or f"{name}.cmd" in binding.stated:
            continue
        gear = robot.model.actuator_gear[robot.model.actuator_outadr[robot.actuator_of()[index]], 0]
        target = np.abs(log.commands[:, index] / gear)
        reached = np.abs(log.state[:, robot.model.jnt_qposadr[joint]]).max()
        if robot.model.jnt_type[joint] == HINGE and target.max() > max(2 * np.pi, 20 * reached):
            worst = int(target.argmax())
            raise _degrees(binding, f"{name}.cmd", rows[worst], log.commands[worst, index], "deg")


def _degrees(binding: Binding, name: str, row: int, value: float, unit: str) -> CrossgapError:
    return binding.fault(
        name,
        row,
        f"{value:.6g} looks like degrees, not radians; state the unit either way, as in "
        f'"{name}" = {{ unit = "{unit}" }} under [columns] in calibrate.toml',
    )
