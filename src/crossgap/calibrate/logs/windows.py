"""Short stretches of the logs, each replayed from its own logged start."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from crossgap.arrays import Array, Ids
from crossgap.calibrate.logs.log import Log
from crossgap.calibrate.logs.settling import loose_objects, settled
from crossgap.calibrate.logs.signals import LocalFits, held_mean
from crossgap.calibrate.subject import Robot, parked
from crossgap.errors import CrossgapError
from crossgap.memory import require_memory

_FEWEST_SAMPLES = 3
_USUAL_DELAY = 0.05  # s; few are longer


@dataclass(frozen=True)
class Windows:
    """Arrays with one row for each window. Short windows are padded.

    A replay goes in steps: physics steps if the robot is `direct`, and control steps otherwise.

    Attributes:
        log: the index of the log.
        start: (nq + nv) the state to start from.
        start_noise: (nq + nv) its likely error; NaN where that is the sensor's own noise.
        first: the log's row at the start.
        rows: (samples) the log's rows to compare with; -1 in the padding.
        places: (samples) when those rows were logged, in steps from the start.
        targets: (samples, nq + nv) their states; NaN where there is nothing to compare.
        commands: (lead + steps, commands), from far enough back to be delayed.
        ticks: (steps) the length of each step, in timesteps.
        off: (commands) the actuators that give no force.
    """

    log: Ids
    start: Array
    start_noise: Array
    first: Ids
    rows: Ids
    places: Array
    targets: Array
    commands: Array
    ticks: Array
    off: Array

    def __len__(self) -> int:
        return len(self.log)

    def __getitem__(self, chosen: ArrayLike) -> Self:
        return type(self)(**{name: array[chosen] for name, array in vars(self).items()})

    def spread(self, most: int) -> Self:
        """At most `most` windows, from all over the logs."""
        return self[np.unique(np.linspace(0, len(self) - 1, most).round().astype(int))]

    def thinned(self, most: int) -> Self:
        """The same windows, compared with at most `most` rows each."""
        stride = -(-self.rows.shape[1] // most)
        kept = slice((self.rows.shape[1] - 1) % stride, None, stride)
        names = ("rows", "places", "targets")
        return dataclasses.replace(self, **{name: getattr(self, name)[:, kept] for name in names})


def cut_windows(logs: Sequence[Log], robot: Robot, seconds: float, longest_delay: float) -> Windows:
    """Cut logs into windows of about `seconds`, never across a gap or a switch of an actuator."""
    timestep = robot.model.opt.timestep
    step = timestep if robot.direct else robot.task.control_period
    pieces = [
        (index, stretch, list(_cuts(log, robot, stretch, seconds)))
        for index, log in enumerate(logs)
        for stretch in log.stretches
    ]
    pieces = [piece for piece in pieces if piece[2]]
    for index in set(range(len(logs))) - {piece[0] for piece in pieces}:
        raise CrossgapError(
            f"{logs[index].path} has no {_FEWEST_SAMPLES} control steps in a row without a gap, an "
            "empty cell or an actuator that is off"
        )
    cuts = [(index, stretch, rows) for index, stretch, group in pieces for rows in group]
    count, samples = len(cuts), max(len(rows) for *_, rows in cuts) - 1
    longest = max(np.ptp(logs[index].time[rows]) for index, _, rows in cuts)
    steps = int(np.ceil(longest / step - 1e-6)) if robot.direct else samples
    # Actuators with a state of their own are run up to it.
    lead = int(np.ceil(longest_delay / step)) + 1 + (steps if robot.model.na else 0)
    size = samples * robot.state_size + (lead + steps) * (len(robot.commands) + 1)
    require_memory(4 * 8 * count * size, f"{count:,} windows of {steps:,} steps")
    starts = [_starts(logs[index], robot, stretch, group) for index, stretch, group in pieces]
    windows = Windows(
        log=np.array([index for index, *_ in cuts]),
        start=np.concatenate([start for start, _ in starts]),
        start_noise=np.concatenate([noise for _, noise in starts]),
        first=np.array([rows[0] for *_, rows in cuts]),
        rows=np.full((count, samples), -1),
        places=np.zeros((count, samples)),
        targets=np.full((count, samples, robot.state_size), np.nan),
        commands=np.zeros((count, lead + steps, len(robot.commands))),
        ticks=np.full((count, steps), round(step / timestep)),
        off=np.array([logs[index].off[rows[0]] for index, _, rows in cuts]),
    )
    for window, (index, stretch, rows) in enumerate(cuts):
        log, used = logs[index], slice(len(rows) - 1)
        times = log.time[rows]
        edges = times[0] + step * np.arange(-lead, steps + 1)
        windows.rows[window, used], windows.targets[window, used] = rows[1:], log.state[rows[1:]]
        if robot.direct:
            windows.places[window, used] = ((times[1:] - times[0]) / step).clip(max=steps)
        else:
            windows.places[window, used] = np.arange(1, len(rows))
            windows.ticks[window, used] = np.diff(np.round((times - times[0]) / timestep)).clip(1)
            grid = log.time[_control_steps(log, robot, stretch)]
            grid = np.concatenate([grid[0] + step * np.arange(-lead, 0), grid])
            grid = np.concatenate([grid, grid[-1] + step * np.arange(1, steps + 1)])
            edges = grid[np.searchsorted(grid, times[0]) - lead :][: lead + steps + 1]
        low, high = np.searchsorted(log.time, edges[[0, -1]])
        near = slice(max(low - 1, stretch.start), min(high + 1, stretch.stop))
        windows.commands[window] = held_mean(log.time[near], log.commands[near], edges)
    return windows


def _control_steps(log: Log, robot: Robot, stretch: slice) -> Ids:
    """The rows at which a step may start. A log may be faster than a controller's own steps."""
    rows = np.arange(stretch.start, stretch.stop)
    if robot.direct or len(rows) < 2:
        return rows
    period, times = robot.task.control_period, log.time[rows]
    if np.median(np.diff(times)) > 0.75 * period:
        return rows
    changed = np.diff(log.commands[rows], axis=0).any(axis=1)
    origin = times[changed.argmax() + 1]  # when a new command is known to have been sent
    beats = origin + period * np.arange(-(origin - times[0]) // period, len(rows))
    beats = beats[(beats >= times[0]) & (beats <= times[-1])]
    return rows[np.unique(np.interp(beats, times, np.arange(len(rows))).round().astype(int))]


def _cuts(log: Log, robot: Robot, stretch: slice, seconds: float) -> Iterator[Ids]:
    """The rows of each window, the start included."""
    rows = _control_steps(log, robot, stretch)
    if robot.commands:  # those from before the first row are unknown, and may still be acting
        informed = rows[log.time[rows] > log.time[stretch.start] + _USUAL_DELAY - 1e-6]
        rows = informed if len(informed) >= max(len(rows) / 2, _FEWEST_SAMPLES) else rows
    switches = np.flatnonzero(np.diff(log.off[rows], axis=0).any(axis=1)) + 1
    for part in np.split(rows, switches):
        if len(part) < _FEWEST_SAMPLES or not _can_replay(robot, log.off[part[0]]):
            continue
        times, first = log.time[part], 0
        while first + _FEWEST_SAMPLES <= len(part):
            last = int(np.searchsorted(times, times[first] + 1.02 * seconds, "right")) - 1
            last -= abs(times[last - 1] - times[first] - seconds) < abs(
                times[last] - times[first] - seconds
            )
            last = max(last, first + _FEWEST_SAMPLES - 1)
            yield part[first : last + 1]
            first = last


def _can_replay(robot: Robot, off: Array) -> bool:
    """An actuator is switched off by giving it no strength, which not every kind has."""
    names = [f"actuator.{robot.commands[index]}.strength" for index in np.flatnonzero(off)]
    return all(name in robot.parameters.names for name in names)


def _starts(log: Log, robot: Robot, stretch: slice, cuts: list[Ids]) -> tuple[Array, Array]:
    """The state at the start of each window of one stretch, and its noise."""
    points = np.array([rows[0] for rows in cuts]) - stretch.start
    values = np.nan_to_num(log.state[stretch])
    local = LocalFits(log.time[stretch], values)
    (fits, slopes), (gains, slope_gains) = local.at(points)
    # At a stretch's end, a fit is hardly better than the sample.
    smoothed = local.smooths & (gains < 0.7) & (np.abs(fits - values[points]) < 3 * local.noise)
    start = np.where(smoothed, fits, values[points])
    noise = np.where(smoothed, gains * local.noise, np.nan)
    rest = parked(robot.model)
    for signal in robot.signals:
        if signal.is_rate:
            continue
        cells, rate = signal.cells, robot.rate_of(signal).cells
        if not log.logged[cells.start]:
            start[:, cells], noise[:, cells], noise[:, rate] = rest[cells], 0.0, 0.0
            continue
        if signal.kind == "quat":
            start[:, cells] /= np.linalg.norm(start[:, cells], axis=1, keepdims=True)
        if log.logged[rate.start]:
            continue
        if signal.kind == "quat":
            nudged = start[:, cells] + 1e-6 * slopes[:, cells]
            now, soon = (Rotation.from_quat(np.roll(q, -1, 1)) for q in (start[:, cells], nudged))
            start[:, rate], noise[:, rate] = (now.inv() * soon).as_rotvec() / 1e-6, 0.0
        else:
            start[:, rate] = slopes[:, cells]
            noise[:, rate] = slope_gains[:, cells] * local.noise[cells]
    if objects := loose_objects(robot, log.logged):
        poses = (robot.model.jnt_qposadr[objects, None] + np.arange(7)).ravel()
        start[:, : robot.model.nq] = settled(robot, start[:, : robot.model.nq], objects)
        noise[:, poses] = 0.0
    return start, noise
