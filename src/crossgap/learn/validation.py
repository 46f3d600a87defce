"""Choosing which checkpoint becomes the run's policy."""

import numpy as np

from crossgap.evaluate.metrics import Outcomes, outcomes
from crossgap.evaluate.rollout import roll_out
from crossgap.policy import Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream


class Validation:
    """Runs each checkpoint on the same episodes, drawn from the training starts and goals.

    A later checkpoint has trained longer, so it replaces the selected one unless it is worse than
    the best so far by more than chance explains: in success, or in return when neither succeeds.
    """

    def __init__(self, training: Simulator, episodes: int, seed: int) -> None:
        self._simulator = training.resized(episodes)
        self._seed = Stream.VALIDATION.of(seed)
        self.best_success = np.zeros(episodes)
        self.best_return = np.full(episodes, -_WORST)

    def run(self, policy: Policy) -> Outcomes:
        """The policy's outcomes on the validation episodes."""
        self._simulator.seed(self._seed)
        self._simulator.reset()
        return outcomes(roll_out(self._simulator, policy), self._simulator.task)

    def selects(self, scores: Outcomes) -> bool:
        """Whether the checkpoint with these outcomes should be kept. Records the best."""
        success = scores.success.astype(float)
        if self.best_success.any() or success.any():
            shortfall = self.best_success - success
        else:
            shortfall = self.best_return - scores.total_reward
        if shortfall.mean() <= 0:
            self.best_success, self.best_return = success, scores.total_reward
        return bool(
            shortfall.mean() <= _STANDARD_ERRORS * shortfall.std() / np.sqrt(len(shortfall))
        )


_WORST = 1e100
_STANDARD_ERRORS = 2
