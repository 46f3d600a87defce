"""The one implementation of a policy's recent past, for training and deployment alike."""

import numpy as np

from crossgap.arrays import Array
from crossgap.policy import ACTION, Arrays

AGE = "age"
HISTORY = "history"


def empty_history(count: int, history_size: int, action_size: int) -> dict[str, Array]:
    """State with no past: the steps taken, the frames side by side, and the previous action."""
    sizes = {AGE: 1, HISTORY: history_size, ACTION: action_size}
    return {name: np.zeros((count, size), np.float32) for name, size in sizes.items()}


def pushed(state: Arrays, frame: Array) -> Array:
    """The history with a new (count, size) frame last. An episode's first frame fills it all."""
    xp, size = frame.__array_namespace__(), frame.shape[-1]
    filled = xp.tile(frame, (1, state[HISTORY].shape[-1] // size))
    return xp.where(state[AGE] > 0, xp.concat([state[HISTORY][:, size:], frame], axis=1), filled)


def differenced(history: Array, frame: int) -> Array:
    """The changes between frames of this size, then the last frame; for size 0, the history.

    Nothing is lost, and once standardised the small changes that reveal dynamics stand out.
    """
    if not frame:
        return history
    changes = history[..., frame:] - history[..., :-frame]
    return history.__array_namespace__().concat([changes, history[..., -frame:]], axis=-1)
