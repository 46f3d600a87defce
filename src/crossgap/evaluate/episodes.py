"""Whole episodes, simulated or logged."""

from dataclasses import dataclass

import numpy as np

from crossgap.arrays import Array


@dataclass(frozen=True)
class Episodes:
    """One episode for each simulation. Steps past an episode's end hold no data.

    Attributes:
        reward: (steps, episodes).
        cost: (steps, episodes).
        success: (steps, episodes).
        length: (episodes,) the number of valid steps.
        fell: (episodes,) ended in a fall.
        finished: (episodes,) ended by the task without a fall.
        broken: (episodes,) ended in a blow-up.
        records: by name, (steps + 1, episodes, ...), starting with the reset state. What was
            watched has one row less.
    """

    reward: Array
    cost: Array
    success: Array
    length: Array
    fell: Array
    finished: Array
    broken: Array
    records: dict[str, Array]

    @property
    def valid(self) -> Array:
        """(steps, episodes): which steps hold data."""
        return np.arange(len(self.reward))[:, None] < self.length
