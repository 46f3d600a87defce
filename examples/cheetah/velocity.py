"""Cheetah-Vel (Rakelly et al., 2019), on the half-cheetah model that Gymnasium ships."""

from importlib.resources import files

import numpy as np

import crossgap

TRAINING_SPEEDS = np.random.default_rng(0).uniform(0, 3, 100).round(3)


class CheetahVelocity(crossgap.Task):
    """Run at a speed (m/s) that shows only in the reward."""

    model = str(files("gymnasium") / "envs/mujoco/assets/half_cheetah.xml")
    control_period = 0.05
    horizon = 200
    parameters = {"speed": 1.5}
    training_steps = 400_000

    def reset(self, scene, ids, rng):
        scene.qpos[ids] += rng.uniform(-0.1, 0.1, (len(ids), scene.model.nq))
        scene.qvel[ids] = rng.normal(0, 0.1, (len(ids), scene.model.nv))

    def setpoint(self, scene, command):
        self.before = scene.qpos[:, 0].copy()
        return command

    def observe(self, readings):
        """Everything but the distance travelled."""
        return np.hstack([value for name, value in readings.items() if name != "rootx.pos"])

    def score(self, scene, command):
        """The reward is PEARL's. Success, which is ours, is to end within 0.3 m/s of the speed."""
        speed = (scene.qpos[:, 0] - self.before) / self.control_period
        error = np.abs(speed - scene.parameters["task.speed"][:, 0])
        return crossgap.Score(-error - 0.05 * np.sum(command**2, axis=1), error < 0.3)

    def ranges(self, suggested):
        return {"task.speed": crossgap.Range(values=TRAINING_SPEEDS.tolist())}
