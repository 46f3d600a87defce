"""Everything that a fit needs, gathered and checked before it starts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.fit import search
from crossgap.calibrate.fit.certainty import Certainty, certainty
from crossgap.calibrate.fit.objective import ROUGH_STEP, STEP, Objective
from crossgap.calibrate.fit.scales import Scales
from crossgap.calibrate.fit.unknowns import Unknowns
from crossgap.calibrate.logs.binding import expanded
from crossgap.calibrate.logs.files import log_paths
from crossgap.calibrate.logs.log import read_log
from crossgap.calibrate.logs.settling import loose_objects
from crossgap.calibrate.logs.windows import cut_windows
from crossgap.calibrate.replay import Replay
from crossgap.calibrate.settings import Fitted, Settings
from crossgap.calibrate.subject import FREE, Robot
from crossgap.errors import CrossgapError, unknown_name
from crossgap.sim.names import object_names
from crossgap.sim.ranges import Range, matching
from crossgap.sim.regime import Regime

MOST_WINDOWS = 400
_HELD_PLACES = (1, 0.5, 0.75, 0.25, 0)  # logs of like motions should not all lose the same part
_ROUGH_WINDOWS = 6
_LONGEST_DELAY = 0.25  # s, unless the user bounds it


class Problem:
    """A robot, its logs and what to fit.

    Args:
        robot: what was logged.
        logs: files or folders.
        held_out: further logs, only to be scored on; by default, `settings` choose among `logs`.
        settings: the user's choices.
        threads: for the physics; 0 uses every core.

    Attributes:
        windows: of all logs.
        held: (windows,) which ones the fit never sees.
        known: (logs, columns) each log's known settings; NaN where the model's values hold.
    """

    def __init__(
        self,
        robot: Robot,
        logs: Sequence[str | Path],
        held_out: Sequence[str | Path],
        settings: Settings,
        threads: int = 0,
    ) -> None:
        self.robot, self.settings = robot, settings
        for pattern in settings.unlogged:
            if not matching(pattern, robot.joints):
                raise CrossgapError(f"unlogged: {unknown_name('joint', pattern, robot.joints)}")
        columns, scored = expanded(settings.columns, robot), log_paths(held_out)
        reserved = {path.resolve() for path in scored}
        paths = [path for path in log_paths(logs) if path.resolve() not in reserved]
        if not paths:
            raise CrossgapError("there is no log to fit")
        self.logs = [read_log(path, robot, columns, settings.unlogged) for path in paths + scored]
        self.logged = np.any([log.logged for log in self.logs], axis=0)
        self.interval = float(np.median(np.concatenate([log.intervals for log in self.logs])))

        choices = dict(settings.parameters or self._usual_choices())
        patterns = [*choices, *(name for table in settings.logs.values() for name in table)]
        own = float(robot.model.actuator_delay.max(initial=0))
        longest = self._bound_delay(choices, own)
        room = {"action.delay": Range(range=(0, longest))} if own else {}
        regime = Regime(base={"action.delay": (own,)}, parameters=self.settable(patterns) | room)
        self.replay = Replay(robot, regime, threads)
        table = self.replay.parameters
        self.known = self._known_settings()
        longest = np.nanmax([longest, *self.known[:, table.columns("action.delay")[0]]])
        self.windows = cut_windows(self.logs, robot, settings.window, longest)
        self.held = self._hold_out(len(paths))
        self.scales = Scales(robot, self.windows[~self.held], self.interval)
        fitted_logs = np.unique(self.windows.log[~self.held]).tolist()
        self.unknowns = Unknowns(table, choices, self.scales, fitted_logs, self.known)

    def settable(self, patterns: list[str]) -> dict[str, Range]:
        """Ranges that change nothing, but let a replay set `patterns` and switch actuators off."""
        if any(log.off.any() for log in self.logs):
            patterns = patterns + matching("actuator.*.strength", self.robot.parameters.names)
        return dict.fromkeys(patterns, Range(values=(0,), mode="add"))

    def with_known(self, values: Array) -> Array:
        """(logs + 1, columns): a row of `values` with each log's known settings, then as it is."""
        return np.vstack([np.where(np.isnan(self.known), values, self.known), values])

    def objective(self, most: int = MOST_WINDOWS, step: float = STEP) -> Objective:
        """Over at most `most` of the windows that are not held out."""
        windows = self.windows[~self.held].spread(most)
        return Objective(self.replay, self.unknowns, windows, self.settings, step)

    def solve(self, watch: search.Watcher = lambda x: None) -> tuple[Array, Certainty]:
        """The fitted point, and how certain it is."""
        settings, unknowns, full = self.settings, self.unknowns, self.objective()
        if settings.optimizer == "de":
            x, sensitivity = search.evolution(full, settings.generations, settings.seed, watch)
        else:
            few = max(_ROUGH_WINDOWS, 4 * len(unknowns) // self.logged.sum())
            rough = self.objective(few, ROUGH_STEP)
            x, sensitivity = search.least_squares(
                rough, full, settings.restarts, settings.seed, watch
            )
        if np.isnan(full.errors(x[None])).all():
            raise CrossgapError(
                "every replay blew up, with every candidate tried: shorten the model's timestep, "
                'or give it integrator="implicitfast"'
            )
        verdict = certainty(full, x, sensitivity)
        self._require_effects(verdict)
        idle = np.array(verdict.status) == "no effect"
        x = np.where(idle, unknowns.centre, x)
        settled = self._applicable(x)
        free = np.flatnonzero((settled == x) & ~idle)
        if (settled != x).any() and len(free):
            settled = search.polished(full, settled, free, sensitivity)
        return settled, verdict

    def _usual_choices(self) -> dict[str, Fitted]:
        """Each logged joint's own losses, any servo's gains, and how logged objects slide."""
        robot, model = self.robot, self.robot.model
        names = []
        for joint in np.flatnonzero(self.logged[model.jnt_qposadr]).tolist():
            name = robot.joints[joint]
            if model.jnt_type[joint] != FREE:
                names += [
                    f"joint.{name}.{kind}" for kind in ("armature", "damping", "frictionloss")
                ]
                names += [f"servo.{name}.{gain}" for gain in ("kp", "ki", "kd")]
        for joint in loose_objects(robot, self.logged):
            own = model.geom_bodyid == model.jnt_bodyid[joint]
            own &= (model.geom_contype | model.geom_conaffinity) > 0
            names += [f"geom.{g}.friction" for g in np.array(object_names(model, "geom"))[own]]
        names += ["action.delay"] if robot.commands else []
        return {name: Fitted() for name in names if name in robot.parameters.names}

    def _bound_delay(self, choices: dict[str, Fitted], own: float) -> float:
        """Give the delay in `choices` its bounds. Returns the longest delay (s) to replay."""
        longest = max(_LONGEST_DELAY, 3 * self.interval, 2 * own)
        for pattern, choice in choices.items():
            if choice.range and matching(pattern, ["action.delay"]):
                spread = Range(range=choice.range, mode=choice.mode)
                longest = max(longest, spread.applied(choice.range[1], np.array([own]))[0])
            elif matching(pattern, ["action.delay"]):
                choices[pattern] = choice.model_copy(update={"range": (0, longest), "mode": "set"})
        return min(longest, self.robot.parameters.limits("action.delay")[1])

    def _known_settings(self) -> Array:
        table = self.replay.parameters
        known = np.full((len(self.logs), len(table.names)), np.nan)
        for pattern, values in self.settings.logs.items():
            matched = [
                index
                for index, log in enumerate(self.logs)
                if matching(pattern, [log.path.name, log.path.stem, log.path.as_posix()])
            ]
            for index in matched:
                for key, value in values.items():
                    for name in table.named(key):
                        table.assign(known[index], name, np.atleast_1d(value).tolist())
        if self.settings.logs and np.isnan(known).all():
            names = [log.path.name for log in self.logs]
            raise CrossgapError(f"[logs]: {unknown_name('log', pattern, names)}")
        return known

    def _hold_out(self, fitted_logs: int) -> Array:
        """Whole logs if there are enough, and otherwise a fifth of each."""
        owner, mode = self.windows.log, self.settings.hold_out
        if fitted_logs < len(self.logs):
            return owner >= fitted_logs
        if mode == "logs" and fitted_logs < 2:
            raise CrossgapError('hold_out = "logs" needs at least two logs')
        if mode == "logs" or (mode == "auto" and fitted_logs >= 3):
            return np.isin(owner, range(min(2, fitted_logs - 1), fitted_logs, 4))
        held = np.zeros(len(owner), bool)
        for index in range(fitted_logs):
            own = np.flatnonzero(owner == index)
            count = max(len(own) // 5, len(own) > 1)
            first = round((len(own) - count) * _HELD_PLACES[index % len(_HELD_PLACES)])
            held[own[first : first + count]] = True
        if not held.any():
            raise CrossgapError(
                f"{self.logs[0].path} is too short to hold part of it out: log at least two "
                f"windows of {self.settings.window:g} s, or set a shorter `window`"
            )
        return held

    def _require_effects(self, verdict: Certainty) -> None:
        pairs = list(zip(self.unknowns.all, verdict.status, strict=True))
        acting = {unknown.name for unknown, status in pairs if status != "no effect"}
        asked = self.settings.parameters
        idle = [
            unknown.name
            for unknown in self.unknowns.all
            if unknown.name not in acting and (not acting or unknown.name in asked)
        ]
        if idle:
            raise CrossgapError(
                f"{', '.join(dict.fromkeys(idle))}: no effect on the replayed logs, so nothing can "
                "be fitted; log motion that depends on it, or take it out of [parameters]"
            )

    def _applicable(self, x: Array) -> Array:
        """`x` with a delay that MuJoCo can apply: none, or at least a timestep."""
        unknowns, timestep = self.unknowns, self.robot.model.opt.timestep
        values, x = unknowns.values(x), x.copy()
        short = unknowns.delay[(values[unknowns.delay] < timestep) & self.robot.direct]
        values[short] = timestep * np.round(values[short] / timestep)
        x[short] = unknowns.point(values)[short]
        return x
