"""The paper's table: trials for each evaluation goal, on the reference physics."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossgap.errors import CrossgapError
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.metrics import Outcomes, outcomes
from crossgap.evaluate.rollout import Recorder, roll_out
from crossgap.evaluate.summary import Summary, mean_summary, summarise
from crossgap.evaluate.worlds.world import reference_simulator
from crossgap.policy import Policy
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream
from crossgap.sim.task import Task


class Evaluation(Summary):
    """Averages over the goals, with each goal's own figures under `goals`.

    `told_dynamics` marks a policy that was given each trial's true parameters, as no robot can be.
    """

    regime: str
    physics: str = "reference"
    trials: int
    seed: int
    told_dynamics: bool = False
    goals: dict[str, Summary]

    def caption(self) -> str:
        """How the figures were made."""
        told = ", with the policy told each trial's true context" if self.told_dynamics else ""
        return (
            f"{self.trials} simulated trials a goal under {self.regime}, on the {self.physics} "
            f"physics{told}; ± is the standard deviation between trials"
        )

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and rows of text: one for each goal, then their average."""
        summaries: list[tuple[str, Summary]] = list(self.goals.items())
        if len(summaries) > 1:
            summaries.append(("average", self))
        rows = [[name, *row.cells()] for name, row in summaries]
        return ["Goal", "Final cost", "Cumulative cost", "Success", "Falls", "Blow-ups"], rows


@dataclass(frozen=True)
class Trials:
    """Episodes in the order of the task's goals, with the simulator that ran them."""

    simulator: Simulator
    episodes: Episodes
    outcomes: Outcomes
    per_goal: int
    seed: int
    told_dynamics: bool

    def of_goal(self, index: int) -> slice:
        """The episodes of one goal."""
        return slice(index * self.per_goal, (index + 1) * self.per_goal)

    def evaluation(self) -> Evaluation:
        """The table."""
        goals = {
            goal: summarise(Outcomes(*(column[self.of_goal(index)] for column in self.outcomes)))
            for index, goal in enumerate(self.simulator.task.goals)
        }
        means = mean_summary(list(goals.values())).model_dump()
        means |= {"regime": self.simulator.regime.name, "told_dynamics": self.told_dynamics}
        return Evaluation(**means, trials=self.per_goal, seed=self.seed, goals=goals)


def run_trials(
    task: Task,
    policy: Policy,
    regime: str | Path | Regime,
    trials: int = 50,
    seed: int = 0,
    record: Mapping[str, Recorder] | None = None,
    threads: int = 0,
) -> Trials:
    """Run `trials` episodes for each of the task's goals, under a regime or in a world."""
    if trials < 1 or seed < 0:
        raise CrossgapError("trials must be at least 1, and the seed at least 0")
    count = trials * len(task.goals)
    simulator = reference_simulator(task, regime, count, threads)
    simulator.seed(Stream.EVALUATION.of(seed))
    for index, goal in enumerate(task.goals):
        simulator.reset(np.arange(index * trials, (index + 1) * trials), goal)
    episodes = roll_out(simulator, policy, record)
    told = "parameters" in policy.reads
    return Trials(simulator, episodes, outcomes(episodes, task), trials, seed, told)
