"""Swing a double pendulum up with motors too weak to lift it, then balance it."""

import numpy as np

import crossgap

TOP = np.array([0.0, 0.0, 0.5])


class SwingUp(crossgap.Task):
    model = "double_pendulum.xml"
    control_period = 0.04
    horizon = 150

    def reset(self, scene, ids, rng):
        """Train from any pose, so that the policy sees the top before it can get there."""
        scene.qpos[ids] = rng.uniform(-np.pi, np.pi, (len(ids), 2))

    def reset_to_goal(self, scene, ids, rng, goal):
        """Evaluate from hanging at rest."""
        scene.qpos[ids] = rng.uniform(-0.05, 0.05, (len(ids), 2))

    def observe(self, readings):
        angles = np.hstack([readings["shoulder.pos"], readings["elbow.pos"]])
        speeds = np.hstack([readings["shoulder.vel"], readings["elbow.vel"]])
        return np.hstack([np.sin(angles), np.cos(angles), speeds])

    def score(self, scene, command):
        distance = np.linalg.norm(scene.site_pos("tip") - TOP, axis=1)
        speed = np.linalg.norm(scene.qvel, axis=1)
        upright = distance < 0.1
        return crossgap.Score(
            reward=0.5 * upright - distance - 0.01 * speed, success=upright, cost=distance
        )
