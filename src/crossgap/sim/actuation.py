"""Delay and noise between the policy's action and the command that the robot follows."""

import numpy as np
from mujoco.batch import Batch

from crossgap.arrays import Array, Ids
from crossgap.sim.delay import LONGEST_DELAY, DelayLine
from crossgap.sim.parameters import Field


class ActionChannel:
    """a' = clip(a·(1 + gain_noise·u₁) + 2·noise·u₂ + 2·offset, ±1), after `action.delay` seconds.

    Each u is uniform in ±1 for each axis and step. `action.noise` and `action.offset` are shares
    of the full action range, which is 2.

    Args:
        period: the control period in seconds.
        engine: simulations whose actuators apply the delay, to the physics step. Otherwise
            actions are delayed here, once a control step.
    """

    def __init__(self, period: float, engine: Batch | None = None) -> None:
        self._period, self._engine = period, engine
        self.noise = Field(["action.noise", "action.gain_noise"])
        self.offset = Field(["action.offset"], minimum=-1, maximum=1)
        self.delay = Field(["action.delay"], maximum=LONGEST_DELAY * period)
        if engine is not None:
            self.delay.maximum = engine.model.actuator_history[0, 0] * engine.model.opt.timestep

            def write(ids: Ids) -> None:
                engine.expand("actuator_delay")[ids] = self.delay.values[ids]

            self.delay.write = write

    def allocate(self, count: int, size: int, longest_delay: float) -> None:
        """Make room for `count` simulations and delays of up to `longest_delay` seconds."""
        self.line = DelayLine(count, size, longest_delay / self._period)

    def reset(self, ids: Ids) -> None:
        """Until the first action arrives, the simulations `ids` follow an action of zero."""
        if self.delay.varied and self._engine is None:
            self.line.reset(ids, 0.0, self.delay.values[ids] / self._period)

    def step(self, action: Array, rng: np.random.Generator) -> Array:
        """The (simulations, size) action that takes effect in this control step."""
        if self.delay.varied and self._engine is None:
            self.line.push(action)
            action = self.line.read()
        if not (self.noise.varied or self.offset.varied):
            return action
        additive, gain = self.noise.values.T[..., None] * rng.uniform(-1, 1, (2, *action.shape))
        return (action * (1 + gain) + 2 * (additive + self.offset.values)).clip(-1, 1)
