"""The native batched environment."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from crossgap.arrays import Array
from crossgap.envs.rendering import RENDER_MODES, Camera
from crossgap.errors import CrossgapError
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Physics
from crossgap.tasks.loading import TaskSource, load_task


class TaskVectorEnv(VectorEnv):
    """Many simulations on one thread pool.

    Actions lie within ±1. Step infos hold `is_success`, `cost`, `fell` and `blew_up`; a simulation
    that blows up is truncated, with its last valid observation and no reward. `reset` takes the
    options `goal`, an evaluation goal's name, and `reset_mask`.

    Args:
        task: as for `train`.
        num_envs: the number of simulations.
        regime: a built-in name, a TOML file or a `Regime`.
        physics: "reference" or "coarse".
        threads: 0 uses every core.
        autoreset_mode: any of Gymnasium's three.
        render_mode: None or "rgb_array".
    """

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: TaskSource,
        num_envs: int = 1,
        regime: str | Path | Regime = "nr",
        physics: Physics = "reference",
        threads: int = 0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        self.simulator = Simulator(load_task(task), regime, num_envs, physics, None, threads)
        self.num_envs, self.render_mode = num_envs, render_mode
        self._mode = AutoresetMode(autoreset_mode)
        rate = 1 / self.simulator.task.control_period
        self.metadata = self.metadata | {"autoreset_mode": self._mode, "render_fps": rate}
        size, largest = self.simulator.observation_size, np.finfo(np.float32).max
        self.single_observation_space = Box(-largest, largest, (size,), np.float32)
        self.single_action_space = Box(-1, 1, (self.simulator.action_size,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._camera = Camera(self.simulator, render_mode)
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            if not isinstance(seed, int | np.integer):
                raise CrossgapError("give one seed for the whole batch")
            super().reset(seed=int(seed))
            self.simulator.seed(seed)
        mask, goal = ((options or {}).get(key) for key in ("reset_mask", "goal"))
        self._ended[slice(None) if mask is None else mask] = False
        return self.simulator.reset(mask, goal).astype(np.float32), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        simulator, ended = self.simulator, self._ended
        step = simulator.step(actions)
        details = {"is_success": step.success, "cost": step.cost, "fell": step.fell}
        details["blew_up"] = step.broken
        info: dict[str, Any] = details | {f"_{key}": ~ended for key in details}
        if self._mode == AutoresetMode.NEXT_STEP:
            if ended.any():
                simulator.reset(ended)
                for entry in (step.reward, step.terminated, step.truncated, *details.values()):
                    entry[ended] = 0
            self._ended = step.done
        elif self._mode == AutoresetMode.SAME_STEP and (done := step.done).any():
            final = np.full(self.num_envs, None)
            for index in np.flatnonzero(done):
                final[index] = step.observation[index].astype(np.float32)
            final_info: dict[str, Any] = details | {f"_{key}": done for key in details}
            info |= {"final_obs": final, "final_info": final_info}
            info |= {"_final_obs": done, "_final_info": done}
            simulator.reset(done)
        observation = simulator.observation.astype(np.float32)
        return observation, step.reward, step.terminated, step.truncated, info

    def render(self) -> tuple[Array, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(self._camera.picture(index) for index in range(self.num_envs))
