"""Carrying a fitted model's dynamics over to a task's model, by name.

The values are plain data, so a run that stores them needs no file, and they fit any scene that
holds the same robot.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.sim.fields.direct import TENDON_LOSSES
from crossgap.sim.model import load_model
from crossgap.sim.names import object_names

Values = dict[str, tuple[float, ...]]
_LINEAR = 1  # the `interp` that makes a delay continuous


def read_fitted(path: Path) -> tuple[Values, float | None]:
    """The dynamics of a model file, and its actuators' delay (s) if it has actuators."""
    model = load_model(path)
    values = {key: tuple(map(float, cells.ravel())) for key, cells in dynamics(model).items()}
    return values, float(model.actuator_delay.max()) if model.nu else None


def dynamics(model: mujoco.MjModel) -> dict[str, Array]:
    """Live views of what calibration can change, as `<MuJoCo's array>:<object>`."""
    joints = object_names(model, "joint")
    views = {}

    def add(name: str, rows: slice, *arrays: str) -> None:
        views.update({f"{array}:{name}": getattr(model, array)[rows] for array in arrays})

    for body, name in enumerate(_body_names(model, joints)):
        if model.body_weldid[body] and model.body_mass[body]:
            add(name, slice(body, body + 1), "body_mass", "body_ipos", "body_iquat", "body_inertia")
    for joint, name in enumerate(joints):
        dofs = np.flatnonzero(model.dof_jntid == joint)
        add(name, slice(dofs[0], dofs[-1] + 1), "dof_damping", "dof_armature", "dof_frictionloss")
        add(name, slice(joint, joint + 1), "jnt_stiffness")
        if len(dofs) == 1:
            add(name, slice(model.jnt_qposadr[joint], model.jnt_qposadr[joint] + 1), "qpos0")
    for index, name in enumerate(object_names(model, "tendon")):
        add(name, slice(index, index + 1), *(f"tendon_{kind}" for kind in TENDON_LOSSES))
    for index, name in enumerate(object_names(model, "actuator")):
        kinds = ("gaintype", "gainprm", "biastype", "biasprm", "forcelimited", "forcerange")
        add(name, slice(index, index + 1), *(f"actuator_{kind}" for kind in kinds))
    return views


def fitted_model(
    spec: mujoco.MjSpec, values: Mapping[str, Sequence[float]], longest_delay: float | None
) -> mujoco.MjModel:
    """Compile `spec` with `values` in place of its own.

    Unless `longest_delay` (s) is None, actuators have no delay, but room for one that long.
    """
    if longest_delay is not None:
        set_delay(spec, 0.0, longest_delay)
    model = spec.compile()
    views = dynamics(model)
    for key, cells in values.items():
        array, _, name = key.partition(":")
        lost = array == "qpos0" and key not in views
        if lost or (key in views and views[key].size != len(cells)):
            raise CrossgapError(
                f"the regime was fitted to another robot: the task has no joint like its {name!r}"
            )
        if key in views:
            views[key][...] = np.reshape(cells, views[key].shape)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def set_delay(spec: mujoco.MjSpec, delay: float, longest: float) -> None:
    """Delay every actuator by `delay` seconds, with a history that spans `longest`."""
    for actuator in spec.actuators:
        actuator.delay = delay
        actuator.nsample = math.ceil(longest / spec.option.timestep) + 1 if longest else 0
        actuator.interp = _LINEAR if longest else 0


def _body_names(model: mujoco.MjModel, joints: list[str]) -> list[str]:
    """An unnamed body goes by its joint or its parent, since ids differ from scene to scene."""
    names = object_names(model, "body")
    for body in range(1, model.nbody):
        if not model.body(body).name:
            parent = model.body_parentid[body]
            place = f"{names[parent]}/{(model.body_parentid[1:body] == parent).sum()}"
            names[body] = (
                f"@{joints[model.body_jntadr[body]]}" if model.body_jntnum[body] else place
            )
    return names
