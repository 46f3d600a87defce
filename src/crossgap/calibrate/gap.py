"""Measuring what a fitted model leaves unexplained, in the terms of a regime."""

import numpy as np
from scipy.optimize import nnls

from crossgap.arrays import Array
from crossgap.calibrate.logs.signals import white_noise
from crossgap.calibrate.logs.windows import Windows
from crossgap.calibrate.problem import Problem
from crossgap.calibrate.replay import Replay
from crossgap.calibrate.results import Gap
from crossgap.calibrate.subject import Signal

_MOST_WINDOWS = 24
_FORCE_TRIALS = 48  # rollouts for each joint
_BAND_ROLLOUTS = 39  # a fortieth rollout falls between the extremes of 39 with a chance of 95%
_NOISE_WINDOWS = 200
_LONGEST_LAG = 0.3  # s


def measure_gap(problem: Problem, replay: Replay, rows: Array, states: Array, delay: float) -> Gap:
    """The gap, given the fitted `rows` of values for each log and the `states` that they replay."""
    kept = np.unique(np.linspace(0, len(states) - 1, _NOISE_WINDOWS).astype(int))
    windows, states = problem.windows[kept], states[kept]
    signals = [signal for signal in problem.robot.signals if problem.logged[signal.cells.start]]
    noise = {s.name: _noise(windows.targets[..., s.cells], states[..., s.cells]) for s in signals}
    lags = {
        name: float(np.median([log.lags.get(name, 0.0) for log in problem.logs])) for name in noise
    }
    for name, (lag, size) in _extras(problem, replay, windows, states).items():
        lags[name], noise[name] = lag, size
    noise = {name: size for name, size in noise.items() if np.isfinite(size)}
    held = problem.windows[problem.held].spread(_MOST_WINDOWS).thinned(25)
    # An exponential wait has a standard deviation equal to its mean.
    waits = np.concatenate([log.intervals - log.intervals.mean() for log in problem.logs])
    return Gap(
        noise=noise,
        lags={name: lag for name, lag in lags.items() if lag},
        delay=delay,
        jitter=round(float(waits.std()), 8),
        control_period=problem.robot.task.control_period,
        forces=_force_bounds(problem, replay, rows, held, _by_cell(problem, noise)),
    )


def coverage(problem: Problem, replay: Replay, gains: Array, shifts: Array) -> float:
    """The share of held-out positions that lie among the rollouts of `replay`'s regime.

    `gains` and `shifts`, each (logs, columns), turn a draw into a log's own settings.
    """
    robot, table, rng = problem.robot, replay.parameters, np.random.default_rng(0)
    held = problem.windows[problem.held].spread(_MOST_WINDOWS).thinned(25)
    which = np.tile(np.arange(len(held)), _BAND_ROLLOUTS)
    values = table.draw(len(which), rng) * gains[held.log[which]] + shifts[held.log[which]]
    noise = np.zeros((len(which), robot.state_size))
    for signal in robot.signals:
        noise[:, signal.cells] = values[:, table.columns(f"sensor.{signal.name}.noise")]
    bounds = values[:, None, np.sort(table.columns("joint.*.{force,torque}"))]
    forces = bounds * rng.uniform(-1, 1, (len(which), replay.periods(held)[-1] + 1, robot.model.nv))
    states = replay.run(values, held, which, _noisy_starts(held, which, noise, rng), forces)
    states += noise[:, None] * rng.standard_normal(states.shape)
    states = states.reshape(_BAND_ROLLOUTS, *held.targets.shape)
    cells = [c for s in robot.signals if s.kind == "pos" for c in range(robot.state_size)[s.cells]]
    cells = cells or list(range(robot.model.nq))
    low, high, logged = np.fmin.reduce(states), np.fmax.reduce(states), held.targets
    inside = (low - 1e-7 <= logged) & (logged <= high + 1e-7)
    return float(inside[..., cells][~np.isnan(logged[..., cells])].mean())


def _noise(logged: Array, simulated: Array) -> float:
    """Of (windows, samples, size) values. What is rough in the log may be true motion, and what
    is rough in the errors may be the model's, so the smaller estimate is the nearer.
    """
    logged, simulated = np.moveaxis(logged, 1, 2), np.moveaxis(simulated, 1, 2)
    return float(np.fmin(white_noise(logged), white_noise(logged - simulated, order=2)))


def _extras(
    problem: Problem, replay: Replay, windows: Windows, states: Array
) -> dict[str, tuple[float, float]]:
    """The lag (s) and noise of each logged measurement of the task's that is no joint's state."""
    names = dict.fromkeys(name for log in problem.logs for name in log.extras)
    if not names:
        return {}
    sound = ~np.isnan(states[:, 0, 0])
    windows, states = windows[sound], states[sound]
    predictions, results = replay.measure(states.reshape(-1, states.shape[2])), {}
    for name in names:
        predicted = predictions[name].reshape(*states.shape[:2], -1)
        trials = []
        for lag in range(round(_LONGEST_LAG / problem.interval) + 1):
            logged = np.full_like(predicted, np.nan)
            for window, (index, rows) in enumerate(zip(windows.log, windows.rows, strict=True)):
                values = problem.logs[index].extras.get(name, np.empty((0, 1)))
                known = (rows >= 0) & (rows + lag < len(values))
                logged[window, known] = values[rows[known] + lag]
            if name in problem.robot.task.angles:
                logged = predicted + (logged - predicted + np.pi) % (2 * np.pi) - np.pi
            errors = logged - predicted
            drift = np.square(errors - errors[:, :1])
            trials.append(
                (
                    drift[np.isfinite(drift)].mean() if np.isfinite(drift).any() else np.inf,
                    _noise(logged, predicted),
                )
            )
        best = int(np.argmin([misfit for misfit, _ in trials]))
        best *= trials[best][0] < 0.7 * trials[0][0]
        results[name] = best * problem.interval, trials[best][1]
    return results


def _by_cell(problem: Problem, noise: dict[str, float]) -> Array:
    signals = problem.robot.signals
    return np.array([noise.get(s.name, 0.0) for s in signals for _ in s.columns])


def _noisy_starts(windows: Windows, which: Array, noise: Array, rng: np.random.Generator) -> Array:
    spread = np.where(np.isnan(windows.start_noise[which]), noise, windows.start_noise[which])
    return windows.start[which] + spread * rng.standard_normal(spread.shape)


def _force_bounds(
    problem: Problem, replay: Replay, rows: Array, held: Windows, noise: Array
) -> dict[str, float]:
    """Shake each joint in turn, then find the mix whose spread matches the held-out errors.

    Errors that sensor noise explains, directly or through a window's start, are left out.
    """
    robot, rng = problem.robot, np.random.default_rng(0)
    scalar: list[Signal] = [
        s
        for s in robot.signals
        if len(s.columns) == 1 and not np.isnan(held.targets[..., s.cells]).all()
    ]
    joints = [signal for signal in scalar if not signal.is_rate]
    if not joints:
        return {}
    cells, dofs = [s.cells.start for s in scalar], robot.model.jnt_dofadr[[s.joint for s in joints]]
    once = np.arange(len(held))
    calm = replay.run(rows[held.log], held, once) + 0 * held.targets
    which = np.resize(once, max(_FORCE_TRIALS // len(held), 1) * len(held))

    def variance(states: Array, reference: Array) -> Array:
        squares = np.square(states - reference)[..., cells].reshape(-1, len(cells))
        return np.nansum(squares, axis=0) / np.isfinite(squares).sum(axis=0).clip(1)

    total = variance(held.targets, calm).clip(1e-20)
    starts = _noisy_starts(held, which, noise, rng)
    floor = variance(replay.run(rows[held.log[which]], held, which, starts), calm[which])
    excess = (1 - (floor + noise[cells] ** 2) / total).clip(0)
    draws = rng.uniform(-1, 1, (len(dofs), len(which), replay.periods(held)[-1] + 1))
    every = np.tile(which, len(dofs))
    bounds = probes = 0.1 * problem.scales.torque[dofs]
    for _ in range(2):  # friction makes the response depend on the size of the probe
        forces = np.zeros((*draws.shape, robot.model.nv))
        forces[np.arange(len(dofs)), ..., dofs] = probes[:, None, None] * draws
        shaken = replay.run(rows[held.log[every]], held, every, None, np.concatenate(forces))
        shares = [variance(part, calm[which]) / total for part in np.split(shaken, len(dofs))]
        bounds = probes * np.sqrt(nnls(np.transpose(shares), excess)[0]).clip(max=30)
        probes = np.maximum(bounds, 0.1 * probes)
    kinds = {"rad": "torque", "m": "force"}
    names = [f"joint.{robot.joints[s.joint]}.{kinds[s.unit]}" for s in joints]
    return dict(zip(names, bounds.tolist(), strict=True))
