"""What the training loop needs from a method: stages, each with a collector and a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from crossgap.arrays import Array
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.settings import Settings
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import Snapshot

START = "start"
"""The name of a first stage that an existing conservative run can replace."""


class Resumable(ABC):
    """A part of a checkpoint."""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """Everything needed to go on bit for bit."""

    @abstractmethod
    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go back to a snapshot."""


class Collector(Resumable):
    """Gathers experience with an exploring policy.

    Attributes:
        steps: control steps taken, over all simulations.
        episodes: episodes ended.
    """

    steps: int
    episodes: int

    @abstractmethod
    def collect(self, policy: Policy, blow_ups: BlowUpWatch) -> Any:
        """One round of experience, in the form that the stage's learner takes."""

    @abstractmethod
    def take_mean_return(self) -> float | None:
        """The mean return of the whole episodes that ended since the last call, if known."""


class Learner(Resumable):
    """Turns experience into a policy.

    `update` runs on a second thread while the next round is collected, and nothing else is called
    meanwhile. `prepare` runs there too, during the random steps: it may only read shapes.
    """

    def prepare(self) -> None:
        """Do slow start-up work, such as compiling."""

    @abstractmethod
    def remember(self, experience: Any) -> None:
        """Take in one round of experience."""

    @abstractmethod
    def update(self, progress: float) -> float | None:
        """Do one round of updates, a share `progress` of the way through the stage.

        Returns their loss, or None if there is too little data.
        """

    @abstractmethod
    def policy(self, exploring: bool = False) -> Policy:
        """The policy to keep, or the one to explore with. Later updates leave it unchanged."""


@dataclass(frozen=True)
class Stage:
    """One part of a method's training. The last stage's policy is the run's.

    Attributes:
        name: shown in progress and metrics.
        settings: with this stage's budget as `steps`.
        begin: makes the collector and the learner, from the weights that the stage before kept.
        validated: whether validation selects the policy to keep. Otherwise it is the last one.
        simulator: to validate on, if not the run's.
    """

    name: str
    settings: Settings
    begin: Callable[[Arrays], tuple[Collector, Learner]]
    validated: bool = True
    simulator: Simulator | None = None
