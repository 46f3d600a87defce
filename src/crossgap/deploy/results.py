"""What a deployment's folder holds beside its logs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, computed_field

from crossgap.arrays import Array
from crossgap.deploy.safety import Safety
from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.metrics import Outcomes, outcomes
from crossgap.evaluate.summary import Summary, mean_summary, summarise
from crossgap.runtime.metadata import Metadata

RESULTS = "deployment.json"


class Trial(BaseModel):
    """One trial. The figures of the paper need the readings `cost` and `success`.

    Attributes:
        log: its file's name.
        steps: control steps that it lasted.
        stopped: why safety ended it, if it did. It then counts as a failure.
        total_reward: the driver's `score`, or else the sum of the reading `reward` or of −`cost`.
        missed_deadlines: steps whose command was not sent before the next tick.
        limited_steps: steps whose command a range or a rate changed.
        jitter: the mean, 99th percentile and maximum of the seconds from a tick to its step.
    """

    log: str
    goal: str
    steps: int = 0
    stopped: str | None = None
    success: bool | None = None
    final_cost: float | None = None
    cumulative_cost: float | None = None
    fell: bool = False
    total_reward: float | None = None
    missed_deadlines: int = 0
    limited_steps: int = 0
    jitter: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def scored(self, columns: Mapping[str, Array], metadata: Metadata) -> Self:
        """With the figures that `evaluate` gives a simulated trial, from a log's columns."""
        names = [
            name for name in ("cost", "reward", "success", "fell", "finished") if name in columns
        ]
        if not names:
            return self
        table = np.column_stack([columns[name] for name in names])
        table = table[: int(np.isfinite(table).all(axis=1).cumprod().sum())]
        if not len(steps := table[1:]):  # the first row is the start, which no command led to
            return self
        padded = np.pad(steps, [(0, metadata.horizon - len(steps)), (0, 0)])
        given = dict(zip(names, padded.T[..., None], strict=True))
        cost = given.get("cost", -given.get("reward", np.zeros((metadata.horizon, 1))))
        fell, finished = (given.get(k, 0 * cost)[len(steps) - 1] > 0 for k in ("fell", "finished"))
        episodes = Episodes(
            reward=given.get("reward", -cost),
            cost=cost,
            success=given.get("success", 0 * cost) > 0,
            length=np.array([len(steps)]),
            fell=fell,
            finished=finished & ~fell,
            broken=np.array([self.stopped is not None]),
            records={},
        )
        figures = {name: x.item() for name, x in outcomes(episodes, metadata)._asdict().items()}
        kept = ["fell"]
        if {"cost", "reward"} & set(names):
            kept += ["total_reward", "final_cost", "cumulative_cost"]
        kept += ["success"] if "success" in names else []
        return self.model_copy(update={name: figures[name] for name in kept})


class Deployment(BaseModel):
    """The contents of `deployment.json`.

    Attributes:
        task: the policy's.
        policy: its method and regime.
        robot: the driver's class.
        simulated: whether the driver says that it is a simulation.
    """

    format_version: Literal[1] = 1
    task: str
    policy: str
    robot: str
    simulated: bool
    dry_run: bool
    control_period: float
    safety: Safety
    trials: list[Trial] = []

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read a folder that `deploy` wrote."""
        path = Path(folder) / RESULTS
        if not path.is_file():
            raise CrossgapError(f"{folder} holds no deployed trials: it has no {RESULTS}")
        try:
            data = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise CrossgapError(f"{path} is damaged: {error}") from None
        return validated(cls, data, f"{path} is damaged, or is from a newer crossgap")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def goals(self) -> dict[str, Summary]:
        """The paper's figures for each goal; `blow_up_rate` is the share of safety stops.

        A trial that was stopped before it had a cost fails, with the highest costs of the others.
        """
        scored = [t for t in self.trials if t.success is not None and t.final_cost is not None]
        if not scored or self.dry_run:
            return {}
        worst = np.max([[t.final_cost, t.cumulative_cost] for t in scored], axis=0)  # type: ignore[arg-type]
        rows: dict[str, list[list[float]]] = {}
        for t in self.trials:
            costs = worst if t.final_cost is None else (t.final_cost, t.cumulative_cost)
            row = [bool(t.success), *costs, 0.0, t.fell, t.stopped is not None]
            rows.setdefault(t.goal, []).append(row)
        return {goal: summarise(Outcomes(*np.array(table).T)) for goal, table in rows.items()}

    @property
    def summary(self) -> Summary | None:
        """The mean over the goals, if the trials could be scored."""
        return mean_summary(list(self.goals.values())) if self.goals else None

    def caption(self) -> str:
        """What ran, and where."""
        return f"{self.task}, {self.policy}, on {self.place}"

    @property
    def place(self) -> str:
        """The robot, and whether it is known to be no real one."""
        return self.robot + (" (simulated)" if self.simulated else "")

    def timing(self) -> str:
        """Jitter, missed deadlines and limited commands, in a sentence."""
        steps = [trial.steps for trial in self.trials]
        mean = np.average([t.jitter[0] for t in self.trials], weights=np.add(steps, 1))
        worst = max(trial.jitter[2] for trial in self.trials)
        return (
            f"{sum(steps):,} steps of {1e3 * self.control_period:g} ms began {1e3 * mean:.2f} ms "
            f"late on average and {1e3 * worst:.2f} ms at worst. Missed deadlines: "
            f"{sum(t.missed_deadlines for t in self.trials)}. Commands limited: "
            f"{sum(t.limited_steps for t in self.trials)}."
        )
