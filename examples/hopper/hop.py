"""Hop forwards without falling, on the Hopper model that Gymnasium ships."""

from importlib.resources import files

import numpy as np

import crossgap


class Hop(crossgap.Task):
    model = str(files("gymnasium") / "envs/mujoco/assets/hopper.xml")
    control_period = 0.024
    horizon = 200

    def reset(self, scene, ids, rng):
        scene.qpos[ids] += rng.uniform(-0.005, 0.005, (len(ids), scene.model.nq))

    def observe(self, readings):
        """Everything but the distance travelled."""
        return np.hstack([value for name, value in readings.items() if name != "rootx.pos"])

    def score(self, scene, command):
        """Success is to be upright and at least 4 m away at the end."""
        travelled, height, pitch = scene.qpos[:, :3].T
        reward = 1 + scene.qvel[:, 0] - 1e-3 * np.sum(command**2, axis=1)
        fell = (height < 0.7) | (np.abs(pitch) > 0.2)
        return crossgap.Score(reward, travelled > 4, np.maximum(4 - travelled, 0), fell)
