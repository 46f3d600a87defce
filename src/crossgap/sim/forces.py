"""Random force injection."""

import mujoco
import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.sim.names import object_names
from crossgap.sim.parameters import Field


class RandomForces:
    """A uniform force within ±bound on each degree of freedom, outside any actuator limit.

    The bounds are `joint.<name>.torque` (N·m) and `joint.<name>.force` (N). The force is redrawn
    at each control step, except in episodes where `forces.constant` is 1: those keep one draw.
    """

    def __init__(self, model: mujoco.MjModel, count: int) -> None:
        joints = object_names(model, "joint")
        self.bound = Field(
            [
                f"joint.{joints[joint]}.{'force' if translates(model, dof) else 'torque'}"
                for dof, joint in enumerate(model.dof_jntid)
            ],
            group="forces",
        )
        self.constant = Field(["forces.constant"], group="forces", maximum=1)
        self._held = np.zeros((count, model.nv))

    def reset(self, ids: Ids, rng: np.random.Generator) -> None:
        """Draw the constant forces of the simulations `ids`."""
        if self.constant.varied:
            self._held[ids] = rng.uniform(-1, 1, (len(ids), self._held.shape[1]))

    def step(self, rng: np.random.Generator) -> Array | float:
        """The (simulations, nv) forces for one control step."""
        if not self.bound.varied:
            return 0.0
        draw = np.asarray(rng.uniform(-1, 1, self._held.shape))
        if self.constant.varied:
            draw += self.constant.values * (self._held - draw)
        return self.bound.values * draw


def translates(model: mujoco.MjModel, dof: int) -> bool:
    """Whether a degree of freedom is a translation."""
    joint = model.dof_jntid[dof]
    if model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_FREE):
        return bool(dof - model.jnt_dofadr[joint] < 3)
    return bool(model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_SLIDE))
