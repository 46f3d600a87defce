"""The paper's table: trials for each evaluation goal, on the reference physics."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from crossgap.errors import CrossgapError
from crossgap.evaluate.metrics import Outcomes, outcomes
from crossgap.evaluate.rollout import Episodes, Recorder, roll_out
from crossgap.policy import Policy
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream
from crossgap.sim.task import Task


class Summary(BaseModel):
    """Means over trials. Each `_std` is the standard deviation between trials."""

    success_rate: float
    final_cost: float
    final_cost_std: float
    cumulative_cost: float
    cumulative_cost_std: float
    fall_rate: float
    blow_up_rate: float


class Evaluation(Summary):
    """Averages over the goals, with each goal's own figures under `goals`."""

    regime: str
    physics: str = "reference"
    trials: int
    seed: int
    goals: dict[str, Summary]

    def caption(self) -> str:
        """How the figures were made."""
        return (
            f"{self.trials} simulated trials a goal under {self.regime}, on the {self.physics} "
            "physics; ± is the standard deviation between trials"
        )

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and rows of text: one for each goal, then their average."""
        summaries: list[tuple[str, Summary]] = list(self.goals.items())
        if len(summaries) > 1:
            summaries.append(("average", self))
        rows = [
            [
                name,
                f"{row.final_cost:.4f} ± {row.final_cost_std:.4f}",
                f"{row.cumulative_cost:.3f} ± {row.cumulative_cost_std:.3f}",
                *(f"{rate:.3f}" for rate in (row.success_rate, row.fall_rate, row.blow_up_rate)),
            ]
            for name, row in summaries
        ]
        return ["Goal", "Final cost", "Cumulative cost", "Success", "Falls", "Blow-ups"], rows


@dataclass(frozen=True)
class Trials:
    """Episodes in the order of the task's goals, with the simulator that ran them."""

    simulator: Simulator
    episodes: Episodes
    outcomes: Outcomes
    per_goal: int
    seed: int

    def of_goal(self, index: int) -> slice:
        """The episodes of one goal."""
        return slice(index * self.per_goal, (index + 1) * self.per_goal)

    def evaluation(self) -> Evaluation:
        """The table."""
        goals = {
            goal: _summary(Outcomes(*(column[self.of_goal(index)] for column in self.outcomes)))
            for index, goal in enumerate(self.simulator.task.goals)
        }
        means: dict[str, Any] = {
            key: float(np.mean([getattr(summary, key) for summary in goals.values()]))
            for key in Summary.model_fields
        }
        regime = self.simulator.regime.name
        return Evaluation(**means, regime=regime, trials=self.per_goal, seed=self.seed, goals=goals)


def run_trials(
    task: Task,
    policy: Policy,
    regime: str | Path | Regime,
    trials: int = 50,
    seed: int = 0,
    record: Mapping[str, Recorder] | None = None,
) -> Trials:
    """Run `trials` episodes for each of the task's goals."""
    if trials < 1 or seed < 0:
        raise CrossgapError("trials must be at least 1, and the seed at least 0")
    count = trials * len(task.goals)
    simulator = Simulator(task, regime, count, "reference", Stream.EVALUATION.of(seed))
    for index, goal in enumerate(task.goals):
        simulator.reset(np.arange(index * trials, (index + 1) * trials), goal)
    episodes = roll_out(simulator, policy, record)
    return Trials(simulator, episodes, outcomes(episodes, task), trials, seed)


def _summary(scores: Outcomes) -> Summary:
    return Summary(
        success_rate=scores.success.mean(),
        final_cost=scores.final_cost.mean(),
        final_cost_std=scores.final_cost.std(),
        cumulative_cost=scores.cumulative_cost.mean(),
        cumulative_cost_std=scores.cumulative_cost.std(),
        fall_rate=scores.fell.mean(),
        blow_up_rate=scores.broken.mean(),
    )
