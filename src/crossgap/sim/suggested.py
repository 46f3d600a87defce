"""Ranges for a task that states none, derived from its model."""

from collections.abc import Mapping

import mujoco
import numpy as np

from crossgap.sim.forces import translates
from crossgap.sim.names import object_id
from crossgap.sim.parameters import Parameters
from crossgap.sim.ranges import Range, matching, scaled, uniform

_FORCE_SHARE = 0.1
_LONGEST_SENSOR_DELAY = 0.01
_JITTER_SHARE = 0.05
_GRAVITY = 9.81


def suggested_ranges(
    model: mujoco.MjModel, parameters: Parameters, strengths: Mapping[str, float], period: float
) -> dict[str, Range]:
    """Moderate ranges for every kind of parameter that the model makes use of.

    Args:
        model: the compiled model.
        parameters: its parameter table.
        strengths: the largest torque or force on each driven joint.
        period: the control period in seconds.
    """
    ranges = {}
    for name, strength in strengths.items():
        joint = object_id(model, "joint", name)
        linear = translates(model, model.jnt_dofadr[joint])
        # A stiff servo with no force limit is far stronger than anything its joint carries.
        weight = model.body_subtreemass[model.jnt_bodyid[joint]] * _GRAVITY
        load = min(strength, weight * (1 if linear else model.stat.extent))
        bound = float(f"{_FORCE_SHARE * load:.3g}")
        ranges[f"joint.{name}.{'force' if linear else 'torque'}"] = uniform(0, bound)

    optional = {
        "sensor.*.pos.noise": uniform(0, 0.002),
        "sensor.*.vel.noise": uniform(0, 0.02),
        "sensor.*.delay": uniform(0, min(period, _LONGEST_SENSOR_DELAY), shared=True),
        "loop.jitter": uniform(0, _JITTER_SHARE * period),
        "action.noise": uniform(0, 0.02),
        "action.offset": uniform(-0.01, 0.01),
        "body.*.mass": scaled(0.9, 1.1),
        "joint.*.damping": scaled(0.5, 2, log=True),
        "joint.*.armature": scaled(0.66, 1.5, log=True),
        "joint.*.frictionloss": scaled(0.66, 1.5, log=True),
        "joint.*.stiffness": scaled(0.9, 1.1),
        "actuator.*.strength": scaled(0.9, 1.1),
        "actuator.*.{kp,kv}": scaled(0.8, 1.25, log=True),
        "servo.*.{kp,ki,kd}": scaled(0.66, 1.5, log=True),
    }
    if model.npair or _geoms_can_touch(model):
        # One draw for all: a contact takes its larger coefficient, so separate draws would cancel.
        optional["{geom,pair}.*.friction"] = scaled(0.7, 1.3, shared=True)
    for name in matching("sensor.*.noise", parameters.names):
        if not name.endswith((".pos.noise", ".vel.noise")):
            ranges[name] = uniform(0, 0.002)
    for pattern, spread in optional.items():
        if not matching(pattern, parameters.names):
            continue
        if spread.mode != "scale" or parameters.nominal[parameters.columns(pattern)].any():
            ranges[pattern] = spread
    return ranges


def _geoms_can_touch(model: mujoco.MjModel) -> bool:
    if model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT):
        return False
    return bool(
        np.bitwise_or.reduce(model.geom_contype) & np.bitwise_or.reduce(model.geom_conaffinity)
    )
