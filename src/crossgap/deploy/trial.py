"""One trial: read, act and send at the control rate, with every step logged."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from crossgap.arrays import Array
from crossgap.deploy.guard import Guard, Halt
from crossgap.deploy.safety import Freshness, Rules
from crossgap.runtime.log import LogWriter, by_column
from crossgap.runtime.policy import Policy, listed

Row = dict[str, float]
_POLLS = 20  # in a control period, while a reading is stale


@dataclass(frozen=True)
class Plan:
    """What to do in one trial.

    Attributes:
        policy: gives the commands.
        goal: for the driver's `reset`.
        steps: the most commands to send.
        ended: whether these readings end it early.
        unlogged: the starts of names that mean nothing in this trial.
    """

    policy: Policy
    goal: str
    steps: int
    ended: Callable[[Row], bool] = lambda row: bool(row.get("fell") or row.get("finished"))
    unlogged: tuple[str, ...] = ()


@dataclass
class Course:
    """What has happened in a trial so far.

    Attributes:
        rows: as logged. The last one has no command of its own.
        lateness: by how many seconds each step began after its tick.
        missed: steps whose command was not sent before the next tick.
        limited: steps whose command a range or a rate changed.
    """

    rows: list[Row] = field(default_factory=list)
    lateness: list[float] = field(default_factory=list)
    missed: int = 0
    limited: int = 0

    def columns(self) -> dict[str, Array]:
        """The rows as (rows,) arrays by name."""
        names = self.rows[0] if self.rows else ()
        return {name: np.array([row.get(name, np.nan) for row in self.rows]) for name in names}


class Loop:
    """The control loop. Its caller stops the robot afterwards, however it ends."""

    def __init__(self, guard: Guard, rules: Rules, plan: Plan, log: LogWriter, dry: bool) -> None:
        self._guard, self._rules, self._plan, self._log, self._dry = guard, rules, plan, log, dry
        self._period = plan.policy.metadata.control_period
        self._freshness = Freshness()
        self._pending: Row | None = None
        self._in_effect: Row = {}
        self._names: set[str] = set()
        self.course = Course()

    def run(self) -> None:
        """Ticks are whole periods from the first. One that has passed is skipped, not caught up."""
        plan, course, period = self._plan, self.course, self._period
        plan.policy.reset()
        self._start, tick = time.monotonic(), 0
        for step in range(plan.steps + 1):
            due = self._start + tick * period
            self._guard.sleep_until(due)
            course.lateness.append(time.monotonic() - due)
            readings = self._fresh_readings()
            if step == plan.steps or (step and plan.ended(readings)):
                return
            if not step:
                self._previous = self._rules.at_rest(readings)
            self._command(readings)
            passed = math.floor((time.monotonic() - due) / period)
            course.missed += passed > 0
            tick += 1 + passed
            self.flush()

    def flush(self) -> None:
        """Log the latest readings with the command in effect, unless they are logged already."""
        if row := self._pending:
            self._pending = None
            row = {k: v for k, v in row.items() if not k.startswith(self._plan.unlogged)}
            self.course.rows.append(row | self._in_effect)
            signals = dict(self.course.rows[-1])
            self._log.write(signals.pop("time"), signals)

    def _fresh_readings(self) -> Row:
        """Waits for readings that would otherwise go stale before the next tick."""
        while True:
            readings = as_row(self._guard.call("read", self._rules.timeout), "read")
            now = time.monotonic()
            self._pending = {"time": now - self._start} | readings | {"elapsed": now - self._start}
            self._names = self._names or set(readings)
            if lost := self._names - set(readings):
                raise Halt(f"read() no longer gives {listed(sorted(lost))}")
            self._rules.check(readings)
            age, what = self._freshness.oldest(readings, now)
            if age + self._period <= self._rules.stale_after:
                return readings
            if age > self._rules.stale_after:
                raise Halt(f"the readings are stale: {what} has not changed for {age:.3g} s")
            self._guard.sleep_until(now + self._period / _POLLS)

    def _command(self, readings: Row) -> None:
        policy = self._plan.policy
        wanted = policy.act(readings)
        self._previous = command = self._rules.limited(wanted, self._previous)
        if (command != wanted).any():
            policy.sent(command)
            self.course.limited += 1
        named = dict(zip(self._rules.names, command.tolist(), strict=True))
        kind = "unsent" if self._dry else "cmd"
        self._in_effect |= {f"{name}.{kind}": value for name, value in named.items()}
        if not self._dry:
            more = self._guard.call("send", self._rules.timeout, named)
            self._in_effect |= as_row(more, "send") if isinstance(more, Mapping) else {}


def as_row(values: object, method: str) -> Row:
    """What one of the driver's methods returned, as single numbers by name."""
    if isinstance(values, Mapping) and all(isinstance(name, str) for name in values):
        with contextlib.suppress(TypeError, ValueError):
            return by_column(values)
    raise Halt(f"{method}() must return a dict of numbers or vectors by name, not {values!r:.80}")
