"""Names of a MuJoCo model's objects."""

import mujoco

from crossgap.errors import unknown_name

_COUNTS = {"body": "nbody", "joint": "njnt", "actuator": "nactuator"}
_JOINT_UNITS = {int(mujoco.mjtJoint.mjJNT_HINGE): "rad", int(mujoco.mjtJoint.mjJNT_SLIDE): "m"}


def object_names(model: mujoco.MjModel, kind: str) -> list[str]:
    """The name of each object of `kind` ("body", "joint", ...); `#3` for unnamed number 3."""
    count = getattr(model, _COUNTS.get(kind, f"n{kind}"))
    code = mujoco.mju_str2Type(kind)
    return [mujoco.mj_id2name(model, code, index) or f"#{index}" for index in range(count)]


def object_id(model: mujoco.MjModel, kind: str, name: str) -> int:
    """The id of a named object, or an error that lists the valid names."""
    names = object_names(model, kind)
    if name not in names:
        raise unknown_name(kind, name, names)
    return names.index(name)


def scalar_joints(model: mujoco.MjModel) -> dict[str, str]:
    """The unit of each hinge and slide, by name."""
    joints = zip(object_names(model, "joint"), model.jnt_type.tolist(), strict=True)
    return {name: _JOINT_UNITS[kind] for name, kind in joints if kind in _JOINT_UNITS}
