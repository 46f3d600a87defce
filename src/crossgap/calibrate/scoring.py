"""Scoring the saved files against the logs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.output import MODEL, REGIME
from crossgap.calibrate.problem import Problem
from crossgap.calibrate.replay import Replay
from crossgap.calibrate.results import Error, LogSummary
from crossgap.calibrate.subject import BareModel, Robot, Signal
from crossgap.sim.regime import Regime


class Reloaded:
    """A replay of the model and regime in `folder`, read as training reads them.

    Args:
        problem: what was fitted.
        folder: where it was saved.
        rows: (logs + 1, columns) the fitted values for each log, then for the model.

    Attributes:
        gains: (logs, columns) with `shifts`, turns the saved values into each log's own.
    """

    def __init__(self, problem: Problem, folder: Path, rows: Array, threads: int) -> None:
        robot, source = problem.robot, problem.replay.parameters
        if isinstance(robot.task.inner, BareModel):
            robot = Robot(BareModel(folder / MODEL, robot.task.control_period))
        differing = (rows != rows[-1]).any(axis=0)
        names = list(dict.fromkeys(np.array(source.names)[differing].tolist()))
        regime = Regime.load(folder / REGIME)
        ranges = problem.settable(names) | regime.parameters
        self.replay = Replay(robot, regime.model_copy(update={"parameters": ranges}), threads)
        table = self.replay.parameters
        self.gains = np.ones((len(rows) - 1, len(table.names)))
        self.shifts = np.zeros_like(self.gains)
        for name in names:
            own, base = rows[:-1, source.columns(name)], rows[-1, source.columns(name)]
            # A saved gain includes its actuator's fitted strength, so settings act as factors.
            if name.startswith("actuator.") and base.all():
                self.gains[:, table.columns(name)] = own / base
            else:
                self.shifts[:, table.columns(name)] = own - base

    @property
    def rows(self) -> Array:
        """(logs, columns) the values for each log."""
        return self.replay.parameters.nominal * self.gains + self.shifts


class Comparison:
    """Every window replayed before and after the fit.

    Attributes:
        before: (windows, samples, nq + nv) states; NaN after a blow-up.
        after: the same for the saved files.
        signals: those that were logged, positions first.
    """

    def __init__(self, problem: Problem, reloaded: Reloaded) -> None:
        self.problem, windows = problem, problem.windows
        every = np.arange(len(windows))
        unfitted = problem.with_known(problem.replay.parameters.nominal)
        self.before = problem.replay.run(unfitted[windows.log], windows, every)
        self.after = reloaded.replay.run(reloaded.rows[windows.log], windows, every)
        logged = [s for s in problem.robot.signals if problem.logged[s.cells.start]]
        self.signals = sorted(logged, key=lambda s: (s.is_rate, s.kind == "quat"))

    def error(self, signals: Iterable[Signal], chosen: Array) -> Error | None:
        """Of `signals` with one unit, in the `chosen` windows; None if those never logged them."""
        signals = list(signals)
        cells = np.concatenate([np.arange(s.cells.start, s.cells.stop) for s in signals])
        targets = self.problem.windows.targets[chosen][..., cells]
        if np.isnan(targets).all():
            return None

        def rms(states: Array) -> float | None:
            squares = np.square(states[chosen][..., cells] - targets)
            return None if np.isnan(squares).all() else float(np.sqrt(np.nanmean(squares)))

        return Error(unit=signals[0].unit, before=rms(self.before), after=rms(self.after))

    def by_unit(self, chosen: Array) -> dict[str, Error]:
        """The error in each unit, such as `rad`, over the `chosen` windows."""
        units = dict.fromkeys(signal.unit for signal in self.signals)
        errors = {u: self.error((s for s in self.signals if s.unit == u), chosen) for u in units}
        return {unit or "quaternion": error for unit, error in errors.items() if error}

    def by_signal(self) -> dict[str, Error]:
        """The held-out error of each signal."""
        errors = {s.name: self.error([s], self.problem.held) for s in self.signals}
        return {name: error for name, error in errors.items() if error}

    def by_log(self) -> list[LogSummary]:
        """How each log was used, and its error of positions over all its windows."""
        summaries, held = [], self.problem.held
        for index, log in enumerate(self.problem.logs):
            own = self.problem.windows.log == index
            summary = LogSummary(
                name=log.path.name,
                path=str(log.path),
                seconds=float(log.time[-1]),
                rate=float(1 / np.median(log.intervals)),
                fitted_windows=int((own & ~held).sum()),
                held_out_windows=int((own & held).sum()),
                gaps=log.gaps,
                incomplete_rows=log.incomplete,
                repeated_rows=log.repeated,
                off_rows=int(log.off.any(axis=1).sum()),
                error=next(iter(self.by_unit(own).values())),
            )
            summaries.append(summary)
        return summaries
