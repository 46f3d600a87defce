"""The clock and the success rule that every contender runs under."""

import time

import numpy as np

from crossgap import Simulator
from crossgap.evaluate.metrics import outcomes
from crossgap.evaluate.rollout import roll_out
from crossgap.sim.streams import Stream

CHECKPOINT_STEPS = 4096
ALLOWED_FAILURES = 6  # of 60 trials: success of at least 0.90
STREAK = 3
# The trials run in groups, so that a checkpoint is dropped as soon as it has failed too often.
GROUPS = (12, 48)


class RaceOver(Exception):
    """Raised from a training callback to end the run."""


class Referee:
    """Takes a policy at evenly spaced steps, and ends the run at three successes in a row.

    Args:
        started: the `time.time()` just before the contender's process was launched.
        cap: seconds after which a run with no streak under way is stopped.
        known_steps: for a repeat of a deterministic run, where its streak began. Nothing is judged.
    """

    def __init__(self, task, regime, seed, started, cap, known_steps=None):
        self._known_steps = known_steps
        self._task, self._regime, self._seed = task, regime, seed
        self._started, self._cap = started, cap
        self._checkpoints, self._verdicts, self._simulators = [], {}, {}
        self._first_candidate = 0
        self.result = {"seconds": 0.0, "steps": 0, "reached": False}

    def visit(self, steps, freeze_policy):
        """Call often. `freeze_policy()` gives a policy that later training leaves unchanged."""
        if self._known_steps:
            self.result = {"seconds": time.time() - self._started, "steps": steps, "reached": True}
            if steps >= self._known_steps:
                raise RaceOver
        elif steps >= CHECKPOINT_STEPS * (len(self._checkpoints) + 1):
            self._checkpoint(steps, freeze_policy())

    def _checkpoint(self, steps, policy):
        paused = time.time()
        self._checkpoints.append((paused - self._started, steps, policy))
        streak = self._find_streak()
        candidates = self._checkpoints[self._first_candidate :]
        seconds, steps, _ = (candidates or self._checkpoints[-1:])[0]
        self.result = {"seconds": seconds, "steps": steps, "reached": streak}
        self._started += time.time() - paused
        if streak or seconds > self._cap:
            raise RaceOver

    def _find_streak(self):
        """Judge from the newest checkpoint back: one failure rules out every streak through it."""
        window = range(self._first_candidate, len(self._checkpoints))
        if len(window) < STREAK:
            return False
        for index in reversed(window):
            if index not in self._verdicts:
                self._verdicts[index] = self._succeeds(self._checkpoints[index][2])
            if not self._verdicts[index]:
                self._first_candidate = index + 1
                return False
        return True

    def _succeeds(self, policy):
        failures, goals = 0, self._task.goals
        for count in GROUPS:
            if count not in self._simulators:
                self._simulators[count] = Simulator(self._task, self._regime, count, "reference")
            simulator = self._simulators[count]
            simulator.seed((*Stream.EVALUATION.of(self._seed), count, len(self._verdicts)))
            for index, goal in enumerate(goals):
                simulator.reset(np.arange(index, count, len(goals)), goal)
            failures += (~outcomes(roll_out(simulator, policy), self._task).success).sum()
            if failures > ALLOWED_FAILURES:
                return False
        return True
