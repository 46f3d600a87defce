"""Recording blow-ups, and stopping a run that keeps producing them."""

from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.learn.store import Store
from crossgap.sim.simulator import Simulator, Step

_EXAMPLES_KEPT = 5
_WINDOW = 200
_TOLERATED = 50


class BlowUpWatch:
    """Saves the first few blow-ups. Stops the run when 50 of the last 200 episodes blew up."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent = np.zeros(0, bool)
        self._example: Path | None = None
        self.count = 0

    def observe(self, simulator: Simulator, step: Step, state: Array, action: Array) -> None:
        """Note the episodes that one step ended.

        Args:
            simulator: not yet reset.
            step: its result.
            state: (simulations, size) MuJoCo's integration state before the step.
            action: (simulations, size) the step's action.
        """
        for number, index in enumerate(np.flatnonzero(step.broken).tolist(), self.count + 1):
            if number <= _EXAMPLES_KEPT:
                self._save(number, simulator, index, state[index], action[index])
        self.tally(simulator, step.broken[step.done])

    def tally(self, simulator: Simulator, broken: Array) -> None:
        """Count ended episodes, given whether each blew up."""
        self.count += int(broken.sum())
        self._recent = np.concatenate([self._recent, broken])[-_WINDOW:]
        if self._recent.sum() >= _TOLERATED:
            example = f"; one is saved in {self._example}" if self._example else ""
            raise CrossgapError(
                f"training stopped: {self._recent.sum()} of the last {len(self._recent)} episodes "
                f"blew up (latest cause: {simulator.last_blow_up}){example}. "
                "`crossgap check` finds parameters that destabilise a task"
            )

    def _save(
        self, number: int, simulator: Simulator, index: int, state: Array, action: Array
    ) -> None:
        arrays = {
            "state": state,
            "action": action,
            "parameters": simulator.parameters.values[index],
        }
        notes = {
            "cause": simulator.last_blow_up,
            "step": int(simulator.elapsed[index]),
            "parameter_names": simulator.parameters.names,
        }
        self._example = self._store.save_blow_up(number, arrays, notes)
