"""What the training loop needs from a method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from crossgap.arrays import Array
from crossgap.learn.collector import Experience
from crossgap.policy import Policy
from crossgap.sim.snapshot import Snapshot


class Learner(ABC):
    """Turns experience into a policy.

    `update` runs on a second thread while the next round is collected, and nothing else is called
    meanwhile. `prepare` runs there too, during the random steps: it may only read shapes.
    """

    @abstractmethod
    def prepare(self) -> None:
        """Do slow start-up work, such as compiling."""

    @abstractmethod
    def remember(self, experience: Experience) -> None:
        """Take in one round of experience."""

    @abstractmethod
    def update(self, progress: float) -> float | None:
        """Do one round of updates, a share `progress` of the way through the budget.

        Returns their loss, or None if there is too little data.
        """

    @abstractmethod
    def policy(self, exploring: bool = False) -> Policy:
        """The policy to keep, or the one to explore with. Later updates leave it unchanged."""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """Everything needed to go on bit for bit."""

    @abstractmethod
    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go back to a snapshot."""
