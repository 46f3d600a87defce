"""Stable-Baselines3 and SBX, trained on crossgap's Gymnasium environments."""

import copy
import os

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from crossgap.policy import Policy

ENDLESS = 10**8


class BatchAdapter(VecEnv):
    """The native vector environment behind Stable-Baselines3's interface.

    `bonus` is added to each reward: it centres costs, and keeps a fall from paying.
    """

    def __init__(self, envs, seed, bonus):
        self._envs, self._seed, self._bonus = envs, seed, bonus
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        return self._envs.reset(seed=self._seed)[0]

    def step_async(self, actions):
        self._actions = actions

    def step_wait(self):
        observation, reward, terminated, truncated, info = self._envs.step(self._actions)
        done, infos = terminated | truncated, [{} for _ in reward]
        for index in np.flatnonzero(done):
            infos[index]["terminal_observation"] = info["final_obs"][index]
            infos[index]["TimeLimit.truncated"] = bool(truncated[index])
        return observation, reward + self._bonus, done, infos

    def get_attr(self, name, indices=None):
        return [getattr(self._envs, name)] * self.num_envs

    def close(self):
        self._envs.close()

    def _unused(self, *_, **__):
        raise NotImplementedError

    set_attr = env_method = env_is_wrapped = _unused


class SpreadNoise(ActionNoise):
    """Smooth exploration noise with another scale in each simulation.

    The library asks each simulation's own copy for its noise in turn; here all copies share one
    batched draw.
    """

    def __init__(self, shape, scales, memory, seed):
        self._rng, self._memory = np.random.default_rng(seed), memory
        self._scales = np.linspace(*scales, shape[0])[:, None]
        self._state, self._rows = np.zeros(shape), iter(())

    def __deepcopy__(self, _):
        return self

    def __call__(self):
        row = next(self._rows, None)
        if row is None:
            fresh = np.sqrt(1 - self._memory**2) * self._rng.standard_normal(self._state.shape)
            self._state = self._memory * self._state + fresh
            self._rows = iter(self._scales * self._state)
            row = next(self._rows)
        return row


class FrozenPeer(Policy):
    """A peer's deterministic policy, as the referee calls it."""

    def __init__(self, model):
        self._normaliser = None
        if normaliser := model.get_vec_normalize_env():
            self._normaliser = copy.deepcopy(normaliser.obs_rms)
            self._policy = copy.copy(model.policy)  # JAX states are immutable
            self._policy.predict(np.zeros(model.observation_space.shape), deterministic=True)
        else:
            self._policy = copy.deepcopy(model.policy.actor)

    def __call__(self, state, inputs):
        observation = inputs["observation"]
        if moments := self._normaliser:
            observation = ((observation - moments.mean) / np.sqrt(moments.var + 1e-8)).clip(-10, 10)
        return state, self._policy.predict(observation.astype(np.float32), deterministic=True)[0]


class Visit(BaseCallback):
    def __init__(self, referee):
        super().__init__()
        self._referee = referee

    def _on_step(self):
        self._referee.visit(self.num_timesteps, lambda: FrozenPeer(self.model))
        return True


def run_peer(name, task, regime, seed, referee, options):
    if name == "sb3":
        from stable_baselines3 import TD3

        env = gymnasium.make("crossgap/Task-v0", task=task, regime=regime)
        model = TD3("MlpPolicy", env, seed=seed)
    else:
        physics = "reference" if name == "sbx-reference" else "coarse"
        model = _sbx(task, regime, physics, seed, **options)
    model.learn(ENDLESS, Visit(referee))


def _sbx(
    task, regime, physics, seed, algorithm, simulations, policy, noise=None, bonus=0, **settings
):
    os.environ["PJRT_NPROC"] = "1"  # as for crossgap; these networks use one core anyway
    import sbx

    envs = gymnasium.make_vec(
        "crossgap/Task-v0",
        simulations,
        task=task,
        regime=regime,
        physics=physics,
        autoreset_mode=AutoresetMode.SAME_STEP,
    )
    settings.setdefault("gamma", min(max(1 - 3 / task.horizon, 0.9), 0.99))
    env = VecNormalize(BatchAdapter(envs, seed, bonus), gamma=settings["gamma"])
    if noise:
        settings["action_noise"] = SpreadNoise(envs.action_space.shape, *noise, seed)
    return getattr(sbx, algorithm)("MlpPolicy", env, seed=seed, policy_kwargs=policy, **settings)
