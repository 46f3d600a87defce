"""The one interface of every trained policy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from crossgap.arrays import Array

Arrays = Mapping[str, Array]

# Entries of a policy's state that its caller may use.
ACTION = "action"
"""The previous action. A caller that sends another action puts that one here."""
CONTEXT = "context"
"""What the actor was told about the dynamics, beside the observation."""
PROBING = "probing"
"""(count, 1): 1 where the latest action was a probe, which exploration must leave alone."""


class Policy(ABC):
    """A pure function from memory and inputs to memory and action.

    Collection and evaluation call it on NumPy arrays; it gives the same result on JAX arrays.

    Attributes:
        weights: everything learned, normalisation included.
        reads: the names of its inputs.
        noise_size: the width of the input `noise`, if it reads that.
    """

    reads: tuple[str, ...] = ("observation",)
    noise_size = 0

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights

    def initial_state(self, count: int) -> Arrays:
        """The memory at the start of `count` episodes; each entry has `count` rows."""
        return {}

    @abstractmethod
    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        """One control step.

        Args:
            state: from `initial_state` or the previous call.
            inputs: each of `reads`, as (count, size), raw and in SI units.

        Returns:
            The next state, and (count, action size) actions within ±1.
        """
