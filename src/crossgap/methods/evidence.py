"""Measurements of whether a trained policy adapts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.evaluation import Evaluation, run_trials
from crossgap.evaluate.rollout import roll_out
from crossgap.policy import Policy
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream
from crossgap.sim.task import Physics, Task

FRESH_EPISODES = 200


@dataclass(frozen=True)
class SearchEvidence:
    """What searching a latent gains on some targets.

    Attributes:
        returns: (trials, targets) of the search's rollouts.
        paths: of the traced site before and after, each a list of (steps, 3).
        goals: (paths, 3) where a site named "goal" ended up; (0, 3) if there is none.
        adapted_returns: each candidate's mean return after adapting.
    """

    returns: Array
    paths: dict[str, list[Array]]
    goals: Array
    adapted_returns: list[float]


@dataclass(frozen=True)
class Evidence:
    """What a method's adaptation is worth, on dynamics that it never trained on.

    Attributes:
        caption: how the figures were made.
        variants: evaluations of altered policies, on the same trials as the run's own.
        errors: mean squared prediction errors, by name.
        explained: by parameter, the share of its variance (R²) that the policy's estimate explains.
        draws: by parameter, its (episodes,) true values, scaled to ±1.
        estimates: by parameter, the policy's (episodes,) estimates of those.
        embedding: (episodes, size).
        search: what searching a latent gains.
    """

    caption: str
    variants: dict[str, Evaluation] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    explained: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Array] = field(default_factory=dict)
    estimates: dict[str, Array] = field(default_factory=dict)
    embedding: Array | None = None
    search: SearchEvidence | None = None


@dataclass(frozen=True)
class Subject:
    """A trained policy to gather evidence on.

    Attributes:
        policy: the run's.
        task: its task.
        simulator: of its task, regime and training physics.
        regime: what it is evaluated under.
        settings: its method's.
        training_seed: the run's.
        trials: for each goal, in evaluations.
        seed: of the episodes.
        candidates: the policies that it was selected from, if there were several.
        returns: of the rollouts that adapted it, if any did.
    """

    policy: Policy
    task: Task
    simulator: Simulator
    regime: Regime
    settings: Any
    training_seed: int
    trials: int
    seed: int
    candidates: list[Policy]
    returns: list[float]

    def evaluate(self, policy: Policy) -> Evaluation:
        """Another policy's results, on the trials that judge the run's own."""
        return run_trials(self.task, policy, self.regime, self.trials, self.seed).evaluation()

    def fresh(self, physics: Physics | None = None) -> Simulator:
        """By default on the training physics, with streams that training never used."""
        simulator = self.simulator.resized(FRESH_EPISODES, physics=physics)
        simulator.seed(Stream.EVIDENCE.of(self.seed))
        return simulator


def last_seen(simulator: Simulator, policy: Policy, name: str, steps: int | None = None) -> Array:
    """(episodes, size): an entry of the policy's state at the end of episodes from a reset."""
    episodes = roll_out(simulator, policy, watch=[name], steps=steps)
    return episodes.records[name][(episodes.length - 1).clip(0), np.arange(simulator.count)]


def r_squared(truth: Array, estimate: Array) -> Array:
    """1 − squared error / variance, for each column."""
    return 1 - ((truth - estimate) ** 2).mean(axis=0) / truth.var(axis=0).clip(1e-12)
