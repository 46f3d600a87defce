"""Replaying stretches of episodes, for networks with memory."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.learn.replay import Replay
from crossgap.learn.settings import Settings
from crossgap.learn.steps import Experience, Sizes
from crossgap.sim.snapshot import Snapshot, capture, restore


class Stretches(NamedTuple):
    """Consecutive steps from the starts of episodes, and windows to train on within them.

    Attributes:
        rows: (stretches, length, width), for `split`. A stretch may run on into later episodes.
        stretch: for each window, the index of its stretch.
        offset: for each window, the index of its first step.
    """

    rows: Array
    stretch: Array
    offset: Array


class SequenceReplay:
    """A `Replay` that knows which row follows which.

    Each stored observation is followed by the previous action, and by the step's number within its
    episode.

    Args:
        sizes: of the experience.
        settings: the stage's.
        horizon: steps in an episode.
        window: steps in a window.
    """

    def __init__(self, sizes: Sizes, settings: Settings, horizon: int, window: int) -> None:
        self._window, self._tail = window, settings.return_steps - 1
        self._offsets = np.arange(0, horizon, window)
        self.length = int(self._offsets[-1]) + window + self._tail
        needed = settings.simulations * (horizon + self.length)
        if settings.replay_size < min(needed, settings.steps):
            raise CrossgapError(f"replay_size must be at least {needed:,} to hold whole episodes")
        extended = sizes.observation + sizes.action + 1
        self._replay = Replay(extended, sizes.truth, sizes.action, settings)
        self.split, self.width = self._replay.split, self._replay.width
        self._following = np.full(self._replay.capacity, -1, np.int32)
        self._starts = np.zeros(self._replay.capacity, bool)
        self._newest = np.full(settings.simulations, -1)
        self._before = np.zeros((settings.simulations, sizes.action + 1))

    def add(self, experience: Experience) -> None:
        """See `Replay.add`."""
        before, after = [], []
        for action, done in zip(experience.action, experience.done, strict=True):
            before.append(self._before)
            after.append(np.hstack([action, self._before[:, -1:] + 1]))
            self._before = np.where(done[:, None], 0, after[-1])
        number = self._replay.added
        kept = self._replay.add(
            experience._replace(
                observation=np.dstack([experience.observation, np.array(before)]),
                next_observation=np.dstack([experience.next_observation, np.array(after)]),
            )
        )
        for simulations in map(np.flatnonzero, kept):
            slots = (number + np.arange(len(simulations))) % self._replay.capacity
            number += len(simulations)
            linked = self._newest[simulations] >= 0
            self._following[self._newest[simulations][linked]] = slots[linked]
            self._following[slots], self._newest[simulations] = -1, slots
            self._starts[slots] = self.split(self._replay.take(slots)).observation[:, -1] == 0

    def sample(
        self, stretches: int, windows: tuple[int, ...], rng: np.random.Generator
    ) -> Stretches | None:
        """Windows of shape `windows` within `stretches` stretches; None if none is stored yet."""
        if not self._starts.any():
            return None
        slots = [rng.choice(np.flatnonzero(self._starts), stretches)]
        for _ in range(self.length - 1):
            slots.append(np.where(slots[-1] < 0, -1, self._following[slots[-1]]))
        order = np.stack(slots, axis=1)
        whole = np.argwhere(order[:, self._offsets + self._window + self._tail - 1] >= 0)
        if not len(whole):
            return None
        stretch, index = np.moveaxis(whole[rng.integers(len(whole), size=windows)], -1, 0)
        rows = self._replay.take(order.clip(0))
        return Stretches(rows, stretch.astype(np.int32), self._offsets[index].astype(np.int32))

    def snapshot(self) -> Snapshot:
        """See `Replay.snapshot`."""
        return self._replay.snapshot() | capture({"order": self})

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go back to a snapshot."""
        self._replay.restore(snapshot)
        restore({"order": self}, snapshot)
