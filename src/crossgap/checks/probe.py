"""Probing each randomised parameter at both ends of its range."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from crossgap.arrays import Array
from crossgap.checks.causes import ContactLog, why_no_effect
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Physics, Task
from crossgap.tasks.loading import TaskSource, load_task

_EPISODES = 4
_MOST_STEPS = 30
_ACTION_MEMORY = 0.9
_NEGLIGIBLE = 1e-9
EVERYTHING = Regime(name="dr and rfi", extends=("dr", "rfi"))


class Finding(BaseModel):
    """What one parameter does.

    Attributes:
        parameter: its name.
        low: the lowest value of any of its elements.
        high: the highest.
        effect: root mean square change in the observations and the robot's coordinates between the
            two ends, as a share of how much each varies.
        status: "masked" means that a part of its range, at one end, changes nothing.
        reason: why it has no effect, is masked or is unstable.
    """

    parameter: str
    low: float
    high: float
    effect: float
    status: Literal["ok", "no effect", "masked", "unstable"]
    reason: str = ""


class CheckReport(BaseModel):
    """The findings on one physics.

    Attributes:
        instability: why the task blows up with nominal values or with all drawn together.
    """

    physics: Physics
    regime: str
    findings: list[Finding]
    instability: str | None

    @property
    def stable(self) -> bool:
        """Whether nothing blew up."""
        return not self.instability and all(f.status != "unstable" for f in self.findings)


def check(
    task: TaskSource, regime: str | Path | Regime | None = None, physics: Physics = "reference"
) -> CheckReport:
    """Vary one parameter at a time, under the same starts and actions.

    Args:
        task: as for `train`.
        regime: by default, everything that the built-in regimes vary.
        physics: which physics to probe.
    """
    return _Probe(load_task(task), regime or EVERYTHING, physics).report()


class _Probe:
    """The rows are: nominal, a random draw, then each parameter's two ends."""

    def __init__(self, task: Task, regime: str | Path | Regime, physics: Physics) -> None:
        first = Simulator(task, regime, 3, physics)
        self._table = table = first.parameters
        self._names = list(table.owners(first.regime.parameters))
        self._low, self._high = table.extremes()
        rows = [table.nominal, table.nominal]
        for name in self._names:
            for end in (self._low, self._high):
                row = table.nominal.copy()
                columns = table.columns(name)
                if name == "forces.constant":  # acts only beside a bound
                    bounds = table.columns("joint.*.{force,torque}")
                    row[bounds] = self._high[bounds]
                row[columns] = end[columns]
                rows.append(row)
        self._values = np.array(rows)
        self._simulator = Simulator(task, first.regime, len(rows), physics)

    def report(self) -> CheckReport:
        simulator = self._simulator
        self._contacts = ContactLog(simulator)
        self._broken = np.zeros(simulator.count, bool)
        self._cause = ""
        traces = np.concatenate([self._episode(index) for index in range(_EPISODES)])
        valid = traces[np.isfinite(traces).all(axis=2)]
        spread = valid.std(axis=0).clip(1e-6) if len(valid) else 1.0
        findings = [
            self._finding(name, (traces[:, 2 * i + 3] - traces[:, 2 * i + 2]) / spread, 2 * i + 2)
            for i, name in enumerate(self._names)
        ]
        where = "with nominal values" if self._broken[0] else "with all parameters drawn together"
        return CheckReport(
            physics=simulator.physics,
            regime=simulator.regime.name,
            findings=findings,
            instability=f"{self._cause}, {where}" if self._broken[:2].any() else None,
        )

    def _episode(self, index: int) -> Array:
        """(steps, rows, signals) under smooth random actions; NaN once an episode has ended."""
        simulator, rng = self._simulator, np.random.default_rng(index)
        self._values[1] = self._table.draw(1, rng)
        for row, values in enumerate(self._values):
            simulator.seed(index)  # the same start for every row
            simulator.reset([row], values=values[None])
        wander, running, trace = (
            rng.standard_normal(simulator.action_size),
            np.ones(simulator.count, bool),
            [],
        )
        for _ in range(min(simulator.task.horizon, _MOST_STEPS)):
            fresh = np.sqrt(1 - _ACTION_MEMORY**2) * rng.standard_normal(len(wander))
            wander = _ACTION_MEMORY * wander + fresh
            step = simulator.step(np.tile(np.tanh(2 * wander), (simulator.count, 1)))
            if (running & step.broken).any():
                self._broken |= running & step.broken
                self._cause = simulator.last_blow_up
            running &= ~step.broken
            signals = np.hstack([step.observation, step.reward[:, None], simulator.scene.qpos])
            trace.append(np.where(running[:, None], signals, np.nan))
            running &= ~step.done
            self._contacts.look()
        return np.array(trace)

    def _finding(self, name: str, change: Array, row: int) -> Finding:
        columns = self._table.columns(name)
        low, high = self._low[columns], self._high[columns]
        effect = float(np.sqrt(np.nansum(change**2) / max(np.isfinite(change).sum(), 1)))
        finding = Finding(
            parameter=name, low=low.min(), high=high.max(), effect=effect, status="ok"
        )
        ends = [end for offset, end in enumerate(("low", "high")) if self._broken[row + offset]]
        if ends and not self._broken[0]:
            finding.status = "unstable"
            finding.reason = f"blows up at the {' and the '.join(ends)} end: {self._cause}"
        elif effect < _NEGLIGIBLE:
            finding.status = "no effect"
            finding.reason = why_no_effect(name, low, high, self._simulator, self._contacts)
        elif masking := self._contacts.masking(name, low.min(), high.max(), self._simulator):
            finding.status, finding.reason = "masked", masking
        return finding
