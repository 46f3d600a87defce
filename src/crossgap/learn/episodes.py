"""Gathering and keeping whole episodes, for the stages that do not learn from transitions."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.rollout import roll_out
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.stage import Collector, Resumable
from crossgap.memory import require_memory
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import Snapshot, capture, restore
from crossgap.sim.streams import Stream

Draw = Callable[[np.random.Generator], tuple[Array, Arrays]]
"""Gives the (simulations, columns) parameters of a round, and records to add to its episodes."""


class EpisodeCollector(Collector):
    """In each round, every simulation runs one episode. Its parameters are recorded as `values`.

    Args:
        simulator: for this collector alone.
        seed: the run's.
        watch: see `roll_out`.
        length: steps of each episode; by default, the horizon.
        draw: in place of the regime's draws.
    """

    def __init__(
        self,
        simulator: Simulator,
        seed: int,
        watch: Sequence[str],
        length: int | None = None,
        draw: Draw | None = None,
    ) -> None:
        self._simulator, self._watch, self._length, self._draw = simulator, watch, length, draw
        self._rng = np.random.default_rng(Stream.EPISODES.of(seed))
        self.steps = self.episodes = 0

    def collect(self, policy: Policy, blow_ups: BlowUpWatch) -> Episodes:
        simulator = self._simulator
        values, extra = self._draw(self._rng) if self._draw else (None, {})
        simulator.seed(int(self._rng.integers(2**62)))
        simulator.reset(values=values)
        episodes = roll_out(simulator, policy, watch=self._watch, steps=self._length, rng=self._rng)
        episodes.records.update(extra, values=simulator.parameters.values.copy())
        self.steps += episodes.reward.size
        self.episodes += simulator.count
        blow_ups.tally(simulator, episodes.broken)
        return episodes

    def take_mean_return(self) -> None:
        return None

    def snapshot(self) -> Snapshot:
        return capture({"own": self})

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        restore({"own": self}, snapshot)


class Recent(Resumable):
    """The latest `capacity` rows of some named arrays."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._arrays: Snapshot = {}

    def __len__(self) -> int:
        return max(map(len, self._arrays.values()), default=0)

    def add(self, **arrays: Array) -> None:
        """Append equally many rows to each array."""
        if not self._arrays:
            row = sum(array[:1].nbytes for array in arrays.values())
            require_memory(2 * self._capacity * row, f"keeping {self._capacity:,} episodes")
        for name, array in arrays.items():
            kept = self._arrays.get(name, array[:0])
            self._arrays[name] = np.concatenate([kept, array])[-self._capacity :]

    def sample(self, size: int, rng: np.random.Generator) -> Arrays:
        """`size` rows of each array; distinct ones, if there are enough."""
        rows = np.resize(rng.permutation(len(self)), size)
        return {name: array[rows] for name, array in self._arrays.items()}

    def snapshot(self) -> Snapshot:
        return self._arrays

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._arrays = dict(snapshot)
