"""Delaying signals that are sampled once a control step."""

import numpy as np

from crossgap.arrays import Array, Ids

LONGEST_DELAY = 1000
"""In control steps."""


class DelayLine:
    """The recent past of a (simulations, size) signal.

    A delay between two samples interpolates them. Reading has no side effects.

    Args:
        count: simulations.
        size: columns.
        longest: the longest delay, in control steps.
        angles: columns that wrap around at ±π.
    """

    def __init__(self, count: int, size: int, longest: float, angles: Ids | None = None) -> None:
        self._past = np.zeros((int(np.ceil(longest - 1e-9)) + 2, count, size))
        self._cells = np.arange(count * size).reshape(count, size)
        self._newer = self._cells.copy()
        self._fraction = np.zeros((count, size))
        self._angles = angles

    def reset(self, ids: Ids, value: Array | float, delay: Array) -> None:
        """Fill the past of `ids` with `value`, and set their delay in control steps."""
        self._past[:, ids] = value
        delay = np.round(delay, 9)
        whole = delay.astype(int)
        self._newer[ids] = self._cells[ids] + whole * self._cells.size
        self._fraction[ids] = delay - whole

    def push(self, value: Array) -> None:
        """Advance by one control step."""
        self._past[1:] = self._past[:-1]
        self._past[0] = value

    def read(self) -> Array:
        """The delayed signal, (simulations, size)."""
        newer = self._past.take(self._newer)
        if not self._fraction.any():
            return newer
        change = self._past.take(self._newer + self._cells.size) - newer
        if self._angles is not None:
            change[:, self._angles] = (change[:, self._angles] + np.pi) % (2 * np.pi) - np.pi
        return newer + self._fraction * change
