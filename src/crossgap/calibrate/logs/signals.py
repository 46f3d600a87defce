"""Arithmetic on unevenly sampled signals."""

import numpy as np

from crossgap.arrays import Array, Ids

_DEGREE = 4
_HALF_WIDTHS = (3, 4, 6, 9, 13, 20, 30)
_TRIAL_POINTS = 150
_LONGEST_LAG = 0.1


def held_mean(times: Array, values: Array, edges: Array) -> Array:
    """(len(edges) - 1, size) means between `edges` of (samples, size) values that are each held
    until the next. The first and last also hold before and after.
    """
    area = np.cumsum(np.diff(times, prepend=times[0])[:, None] * np.roll(values, 1, 0), axis=0)
    index = (np.searchsorted(times, edges, "right") - 1).clip(0)
    at_edges = area[index] + (edges - times[index])[:, None] * values[index]
    return np.diff(at_edges, axis=0) / np.diff(edges)[:, None]


def white_noise(values: Array, order: int = 3) -> float:
    """The standard deviation of the noise on signals (..., samples) that are otherwise smooth."""
    sizes = np.abs(np.diff(values, order))
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return np.nan
    gain = np.linalg.norm(np.diff(np.eye(order + 1), order))
    return float(np.sqrt(np.mean(sizes.clip(max=np.quantile(sizes, 0.99)) ** 2)) / gain)


class LocalFits:
    """Polynomials through the samples around chosen points of some signals.

    Each signal gets the width that best predicts a sample from its neighbours.

    Args:
        times: (samples,) with no gaps.
        values: (samples, size).

    Attributes:
        noise: (size,) each signal's standard deviation.
        smooths: (size,) whether a signal is sampled so densely that its fit beats its samples.
    """

    def __init__(self, times: Array, values: Array) -> None:
        self._times, self._values = times, values
        self._halves = [half for half in _HALF_WIDTHS if 2 * half < len(times)] or [len(times)]
        points = np.unique(np.linspace(0, len(times) - 1, _TRIAL_POINTS).astype(int))
        misses = []
        for half in self._halves:
            inner = points[(points >= half) & (points < len(times) - half)]
            inner = inner if len(inner) else points
            rows, weights = self._weights(inner, half, without_centre=True)
            predicted = np.einsum("pk,pks->ps", weights[:, 0], values[rows])
            misses.append(np.mean((predicted - values[inner]) ** 2, axis=0))
        self._choice = np.argmin(misses, axis=0)
        self.noise = np.nan_to_num([white_noise(column, order=4) for column in values.T])
        # A fit that misses by more than the noise is smoothing away true motion.
        self.smooths = (self._choice > 0) & (np.min(misses, axis=0) < 1.6 * self.noise**2)

    def at(self, points: Ids) -> tuple[Array, Array]:
        """Values and slopes (2, points, size), and the share of a sample's noise left in each."""
        fits, gains = np.empty((2, 2, len(points), self._values.shape[1]))
        for choice in np.unique(self._choice):
            chosen = self._choice == choice
            rows, weights = self._weights(points, self._halves[choice] if choice else 2)
            fits[..., chosen] = np.einsum("pdk,pks->dps", weights, self._values[rows][..., chosen])
            gains[..., chosen] = np.linalg.norm(weights, axis=2).T[..., None]
        return fits, gains

    def _weights(self, points: Ids, half: int, without_centre: bool = False) -> tuple[Ids, Array]:
        """The rows around each point, and their (points, 2, rows) weights in value and slope."""
        width = min(2 * half + 1, len(self._times))
        rows = (points - half).clip(0, len(self._times) - width)[:, None] + np.arange(width)
        offsets = self._times[rows] - self._times[points, None]
        span = np.abs(offsets).max(axis=1, keepdims=True)
        powers = (offsets / span)[..., None] ** np.arange(min(_DEGREE, width - 1) + 1)
        if without_centre:
            powers[offsets == 0] = 0
        weights = np.linalg.pinv(powers)[:, :2]
        weights[:, 1] /= span
        return rows, weights


def velocity_lag(times: Array, position: Array, velocity: Array) -> int:
    """By how many samples a logged velocity clearly trails the slope of its position."""
    longest = min(round(_LONGEST_LAG / np.median(np.diff(times))), len(times) // 4)
    if longest < 2:
        return 0
    count, span = len(times) - longest, max(longest // 2, 1)
    moved = position[span:count] - position[: count - span]
    misses = []
    for lag in range(longest + 1):
        shifted = velocity[lag : lag + count]
        steps = np.diff(times[:count]) * (shifted[1:] + shifted[:-1]) / 2
        travel = np.concatenate([[0], np.cumsum(steps)])
        misses.append(np.mean((travel[span:] - travel[:-span] - moved) ** 2))
    best = int(np.argmin(misses))
    # Half a sample comes from how any simulator or encoder differences its positions.
    return best if misses[best] < 0.8 * misses[0] and best > 1 else 0
