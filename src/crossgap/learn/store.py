"""Where the training loop puts what it produces."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossgap.arrays import Array
from crossgap.learn.progress import Metrics
from crossgap.policy import Arrays


class Store(ABC):
    """Each method writes whole or not at all."""

    @abstractmethod
    def load_checkpoint(self) -> tuple[dict[str, Array], dict[str, Any]] | None:
        """The latest checkpoint's arrays and notes, if there is one."""

    @abstractmethod
    def save_checkpoint(self, arrays: Arrays, notes: Mapping[str, Any]) -> None:
        """Replace the checkpoint."""

    @abstractmethod
    def save_metrics(self, history: Sequence[Metrics]) -> None:
        """Replace the metrics."""

    @abstractmethod
    def save_policy(self, weights: Arrays, steps: int, finished: bool) -> None:
        """Replace the selected policy, which had trained for `steps`."""

    @abstractmethod
    def save_blow_up(self, number: int, arrays: Arrays, notes: Mapping[str, Any]) -> Path:
        """Keep what is needed to replay a step that blew up."""
