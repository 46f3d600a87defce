"""Taking the sensor's noise out of how a loose object touches its support."""

import copy

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.subject import FREE, Robot

_SECONDS = 0.15
_FARTHEST = 0.005  # m; an object that moves further was not resting on anything
_STICKY = 5.0


def settled(robot: Robot, qpos: Array, joints: list[int]) -> Array:
    """(windows, nq) starts, with the objects on the free `joints` let down onto their supports.

    A logged pose is a little above or inside the support. Replayed as it is, the object would
    bounce, and its friction would seem to be another.
    """
    model, qpos = copy.copy(robot.model), qpos.copy()
    model.geom_friction[:, 0] = model.pair_friction[:, :2] = _STICKY
    data, held = mujoco.MjData(model), np.ones(model.nq, bool)
    poses = [slice(first, first + 7) for first in model.jnt_qposadr[joints]]
    for pose in poses:
        held[pose] = False
    still = ~np.isin(model.dof_jntid, joints)
    for start in qpos:
        mujoco.mj_resetData(model, data)
        data.qpos = start
        for _ in range(round(_SECONDS / model.opt.timestep)):
            data.qfrc_applied[still] = data.qfrc_bias[still]
            mujoco.mj_step(model, data)
            data.qpos[held], data.qvel[still] = start[held], 0
        for pose in poses:
            if np.linalg.norm((data.qpos - start)[pose][:3]) < _FARTHEST:
                start[pose] = data.qpos[pose]
    return qpos


def loose_objects(robot: Robot, logged: Array) -> list[int]:
    """The free joints of loose objects, among the (nq + nv,) `logged` parts of the state."""
    model = robot.model
    free = np.flatnonzero((model.jnt_type == FREE) & logged[model.jnt_qposadr])
    return [joint for joint in free.tolist() if robot.is_loose(joint)]
