"""Recording blow-ups, and stopping a run that keeps producing them."""

from pathlib import Path

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.errors import CrossgapError
from crossgap.learn.store import Store
from crossgap.sim.simulator import Simulator

_EXAMPLES_KEPT = 5
_WINDOW = 200
_TOLERATED = 50


class BlowUpWatch:
    """Saves the first few blow-ups. Stops the run when 50 of the last 200 episodes blew up."""

    def __init__(self, simulator: Simulator, store: Store) -> None:
        self._simulator, self._store = simulator, store
        self._recent = np.zeros(0, bool)
        self._example: Path | None = None
        self.count = 0

    def observe(self, done: Ids, broken: Array, state: Array, action: Array) -> None:
        """Note the episodes that one step ended.

        Args:
            done: the simulations whose episodes ended.
            broken: (simulations,) which blew up.
            state: (simulations, size) MuJoCo's integration state before the step.
            action: (simulations, size) the step's action.
        """
        for index in np.flatnonzero(broken).tolist():
            self.count += 1
            if self.count <= _EXAMPLES_KEPT:
                self._save(index, state[index], action[index])
        self._recent = np.concatenate([self._recent, broken[done]])[-_WINDOW:]
        if self._recent.sum() >= _TOLERATED:
            example = f"; one is saved in {self._example}" if self._example else ""
            raise CrossgapError(
                f"training stopped: {self._recent.sum()} of the last {len(self._recent)} episodes "
                f"blew up (latest cause: {self._simulator.last_blow_up}){example}. "
                "`crossgap check` finds parameters that destabilise a task"
            )

    def _save(self, index: int, state: Array, action: Array) -> None:
        simulator = self._simulator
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
        self._example = self._store.save_blow_up(self.count, arrays, notes)
