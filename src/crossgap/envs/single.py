"""One simulation as a plain environment."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from crossgap.arrays import Array
from crossgap.envs.rendering import RENDER_MODES
from crossgap.envs.vector import TaskVectorEnv
from crossgap.sim.regime import Regime
from crossgap.sim.task import Physics
from crossgap.tasks.loading import TaskSource


class TaskEnv(gymnasium.Env):
    """A batch of one: see `TaskVectorEnv`."""

    metadata = {"render_modes": RENDER_MODES}

    def __init__(
        self,
        task: TaskSource,
        regime: str | Path | Regime = "nr",
        physics: Physics = "reference",
        render_mode: str | None = None,
    ) -> None:
        self._batch = TaskVectorEnv(
            task, 1, regime, physics, 1, AutoresetMode.DISABLED, render_mode
        )
        self.simulator, self.render_mode = self._batch.simulator, render_mode
        self.metadata = self.metadata | {"render_fps": self._batch.metadata["render_fps"]}
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        return self._batch.reset(seed=seed, options=options)[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._batch.step(
            np.asarray(action)[None]
        )
        details = {key: value.item() for key, value in info.items() if not key.startswith("_")}
        return observation[0], reward.item(), terminated.item(), truncated.item(), details

    def render(self) -> Any:
        pictures = self._batch.render()
        return pictures and pictures[0]
