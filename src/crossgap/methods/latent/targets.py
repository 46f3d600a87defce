"""Adapting to many simulated targets at once, for reports and benchmarks."""

from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.metrics import Outcomes, outcomes
from crossgap.evaluate.rollout import Recorder, roll_out
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.latent.policy import LatentPolicy
from crossgap.methods.latent.search import lasting_return, make_search
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream


class Searches(NamedTuple):
    """One search for each target.

    Attributes:
        returns: (trials, targets) of each rollout.
        answers: (trials, targets, size) the latent chosen after each rollout.
    """

    returns: Array
    answers: Array


class Targets:
    """Fixed contexts. All else that the regime varies is drawn anew for each episode.

    Args:
        template: of the task, the training regime and the physics to run.
        weights: a latent policy's.
        contexts: (targets, factors), with the training ranges as ±1.
        seed: of the episodes.
    """

    def __init__(self, template: Simulator, weights: Arrays, contexts: Array, seed: int) -> None:
        self._template, self._policy, self._seed = template, LatentPolicy(weights), seed
        self._dynamics = Dynamics.stored_in(weights, template.parameters)
        self._values = self._dynamics.at(contexts)

    def search(self, name: str, trials: int) -> Searches:
        """Adapt to each target, from its own rollouts alone."""
        count, weights = len(self._values), self._policy.weights
        searches = [make_search(name, weights, self._seed * count + i) for i in range(count)]
        simulator = self._template.resized(count)
        returns = np.zeros((trials, count))
        latents, answers = np.zeros((2, trials, count, len(weights["z"])))
        for trial in range(trials):
            for i, search in enumerate(searches):
                latents[trial, i] = search.propose(latents[:trial, i], returns[:trial, i])
            seed = (*Stream.SEARCH.of(self._seed), trial)
            episodes = self._run(simulator, latents[trial], seed)
            total, horizon = outcomes(episodes, simulator.task).total_reward, simulator.task.horizon
            returns[trial] = lasting_return(total, episodes.fell, episodes.length, horizon)
            for i, search in enumerate(searches):
                best = search.choose(latents[: trial + 1, i], returns[: trial + 1, i])
                answers[trial, i] = latents[best, i]
        return Searches(returns, answers)

    def judge(
        self, latents: Array, repeats: int, record: dict[str, Recorder] | None = None
    ) -> tuple[Outcomes, Episodes]:
        """`repeats` fresh episodes of each target in turn, with its row of `latents`."""
        simulator = self._template.resized(repeats * len(self._values))
        episodes = self._run(simulator, latents, Stream.EVIDENCE.of(self._seed), record)
        return outcomes(episodes, simulator.task), episodes

    def _run(
        self,
        simulator: Simulator,
        latents: Array,
        seed: tuple[int, ...],
        record: dict[str, Recorder] | None = None,
    ) -> Episodes:
        repeats = simulator.count // len(latents)
        values = simulator.parameters.draw(simulator.count, np.random.default_rng(seed))
        simulator.seed(seed)
        simulator.reset(values=self._dynamics.imposed(values, self._values.repeat(repeats, axis=0)))
        policy = self._policy.with_latent(latents.repeat(repeats, axis=0))
        return roll_out(simulator, policy, record)
