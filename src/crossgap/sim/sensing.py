"""Delay and noise between the true state and what the policy is told."""

from collections.abc import Mapping, Sequence

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.errors import lookup, unknown_name
from crossgap.sim.delay import LONGEST_DELAY, DelayLine
from crossgap.sim.parameters import Field


class _Readings(dict[str, Array]):
    def __missing__(self, name: str) -> Array:
        raise unknown_name("measurement", str(name), self)


class Sensors:
    """Each measurement is delayed by `sensor.<name>.delay` (s), then gets independent Gaussian
    noise of standard deviation `sensor.<name>.noise` (its own unit) on every element.
    """

    def __init__(self, sizes: Mapping[str, int], angles: Sequence[str], period: float) -> None:
        self._period = period
        stops = np.cumsum(list(sizes.values())).tolist()
        self._slices = {
            name: slice(stop - size, stop)
            for (name, size), stop in zip(sizes.items(), stops, strict=True)
        }
        self._owner = np.repeat(np.arange(len(sizes)), list(sizes.values()))
        wraps = np.zeros(len(self._owner), bool)
        for name in angles:
            wraps[lookup("measurement", name, self._slices)] = True
        self._angles = np.flatnonzero(wraps) if wraps.any() else None
        self.noise = Field([f"sensor.{name}.noise" for name in sizes], group="sensing")
        self.delay = Field(
            [f"sensor.{name}.delay" for name in sizes],
            group="sensing",
            maximum=LONGEST_DELAY * period,
        )

    @property
    def ideal(self) -> bool:
        """Whether readings always equal the truth."""
        return not (self.noise.varied or self.delay.varied)

    def allocate(self, count: int, longest_delay: float) -> None:
        """Make room for `count` simulations and delays of up to `longest_delay` seconds."""
        size = len(self._owner)
        self.line = DelayLine(count, size, longest_delay / self._period, self._angles)
        self._spread = np.zeros((count, size))

    def reset(self, ids: Ids, truth: Array, rng: np.random.Generator) -> Array:
        """The first readings of the simulations `ids`, from their (len(ids), size) true values."""
        self.line.reset(ids, truth, self.delay.values[ids][:, self._owner] / self._period)
        self._spread[ids] = self.noise.values[ids][:, self._owner]
        return truth + self._spread[ids] * rng.standard_normal(truth.shape)

    def step(self, truth: Array, rng: np.random.Generator) -> Array:
        """The readings of all simulations, one control step later."""
        if self.delay.varied:
            self.line.push(truth)
            truth = self.line.read()
        return truth + self._spread * rng.standard_normal(truth.shape)

    def by_name(self, readings: Array) -> dict[str, Array]:
        """Split (simulations, size) readings into the task's measurements."""
        return _Readings({name: readings[:, columns] for name, columns in self._slices.items()})
