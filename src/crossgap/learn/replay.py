"""A replay buffer of multi-step transitions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.settings import Settings
from crossgap.learn.steps import Experience
from crossgap.memory import require_memory
from crossgap.sim.snapshot import Snapshot, prefixed, section


class Transitions(NamedTuple):
    """Each entry is (..., size).

    Over k steps, `reward` is their discounted sum and `discount` is γᵏ, or 0 if the last step was
    terminal. `fall` is γᵏ if the last step was a fall, and otherwise 0.
    """

    observation: Array
    truth: Array
    action: Array
    reward: Array
    discount: Array
    fall: Array
    next_observation: Array
    next_truth: Array


class Replay:
    """A ring of transitions over up to `return_steps` steps, one row each.

    A transition stops at the end of its episode. At a time limit it bootstraps from the true last
    observation; before a blow-up, from the last valid one. The step that blew up is dropped.
    """

    def __init__(
        self, observation_size: int, truth_size: int, action_size: int, settings: Settings
    ) -> None:
        self._settings = settings
        sizes = [observation_size, truth_size, action_size, 1, 1, 1, observation_size, truth_size]
        self._edges = [0, *np.cumsum(sizes).tolist()]
        self.capacity = capacity = min(settings.replay_size, settings.steps)
        require_memory(4 * capacity * sum(sizes), f"a replay buffer of {capacity:,} steps")
        self._rows = np.empty((capacity, sum(sizes)), np.float32)
        self._waiting: Experience | None = None
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, experience: Experience) -> Array:
        """Store each step as soon as the steps that follow it are known.

        Returns which of the (steps, simulations) that became ready were kept, in the rows' order.
        """
        if self._waiting is not None:
            pairs = zip(self._waiting, experience, strict=True)
            experience = Experience(*map(np.concatenate, pairs))
        ready = max(len(experience.reward) - self._settings.return_steps + 1, 0)
        self._waiting = Experience(*(entry[ready:] for entry in experience))
        rows = np.concatenate(self._transitions(experience, ready), axis=-1, dtype=np.float32)
        kept = ~experience.broken[:ready]
        rows = rows[kept][-len(self._rows) :]
        self._rows[(self.added + np.arange(len(rows))) % len(self._rows)] = rows
        self.added += len(rows)
        return kept

    def sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """(*shape, width) uniformly drawn rows, for `split`."""
        return self.take(rng.integers(len(self), size=shape))

    def take(self, slots: Array) -> Array:
        """The rows at these places in the ring."""
        return self._rows.take(slots, axis=0)

    def split(self, rows: Array) -> Transitions:
        """Name the columns of NumPy or JAX rows."""
        spans = zip(self._edges, self._edges[1:], strict=False)
        return Transitions(*(rows[..., start:stop] for start, stop in spans))

    @property
    def width(self) -> int:
        """Numbers in a row."""
        return self._edges[-1]

    def snapshot(self) -> Snapshot:
        """The filled rows, and the steps that still wait for their successors."""
        waiting = self._waiting._asdict() if self._waiting else {}
        stored = {"rows": self._rows[: len(self)], "added": np.array(self.added)}
        return stored | prefixed(waiting, "waiting")

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go back to a snapshot."""
        self.added = int(snapshot["added"])
        self._rows[: len(self)] = snapshot["rows"]
        waiting = section(snapshot, "waiting")
        self._waiting = Experience(**waiting) if waiting else None

    def _transitions(self, steps: Experience, ready: int) -> Transitions:
        gamma = self._settings.discount
        count = steps.reward.shape[1]
        total, discount = np.zeros((ready, count)), np.ones((ready, count))
        last = np.zeros((ready, count), int)
        going = np.ones((ready, count), bool)
        for ahead in range(self._settings.return_steps):
            window = slice(ahead, ahead + ready)
            going &= ~steps.broken[window]
            total += going * discount * steps.reward[window]
            discount[going] *= gamma
            last[going] = ahead
            going &= ~steps.done[window]
        end = last + np.arange(ready)[:, None], np.arange(count)
        return Transitions(
            steps.observation[:ready],
            steps.truth[:ready],
            steps.action[:ready],
            total[..., None],
            (discount * ~steps.terminated[end])[..., None],
            (discount * steps.fell[end])[..., None],
            steps.next_observation[end],
            steps.next_truth[end],
        )
