"""Robots of any size, for timing."""

from pathlib import Path

import numpy as np

import crossgap


class Chain(crossgap.Task):
    """A hanging chain of 30 driven links that must hold its tip at a point."""

    model = str(Path(__file__).with_name("chain.xml"))
    control_period = 0.02
    horizon = 100

    def reset(self, scene, ids, rng):
        scene.qpos[ids] = rng.uniform(-0.1, 0.1, (len(ids), scene.model.nq))

    def score(self, scene, command):
        distance = np.linalg.norm(scene.body_pos("link29") - [0.2, 0, -1.4], axis=1)
        return crossgap.Score(-distance, distance < 0.05, distance)

    def build(self, spec, physics):
        body = spec.worldbody
        for index in range(30):
            body = body.add_body(name=f"link{index}", pos=[0, 0, -0.05 * bool(index)])
            body.add_geom(fromto=[0, 0, 0, 0, 0, -0.05])
            body.add_joint(name=f"j{index}", axis=[index % 2, 1 - index % 2, 0])
