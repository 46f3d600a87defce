"""Running means and standard deviations."""

import numpy as np

from crossgap.arrays import Array

_SMALLEST_SCALE = 1e-4
_LIMIT = 6.0


class Moments:
    """The mean and variance of each column of all rows seen so far."""

    def __init__(self, size: int) -> None:
        self.count = 0
        self.mean = np.zeros(size)
        self.variance = np.ones(size)

    def add(self, rows: Array) -> None:
        """Include (n, size) rows."""
        if not len(rows):
            return
        self.count += len(rows)
        share, shift = len(rows) / self.count, rows.mean(axis=0, dtype=float) - self.mean
        self.variance = (1 - share) * (self.variance + share * shift**2) + share * rows.var(
            axis=0, dtype=float
        )
        self.mean = self.mean + share * shift

    def scaling(self) -> dict[str, Array]:
        """Arguments for `standardise`. With no rows seen, it changes nothing."""
        return {
            "mean": self.mean.astype(np.float32),
            "scale": np.sqrt(self.variance).clip(_SMALLEST_SCALE).astype(np.float32),
            "limit": np.array([_LIMIT if self.count else np.finfo(np.float32).max], np.float32),
        }
