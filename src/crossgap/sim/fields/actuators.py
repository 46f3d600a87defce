"""Strength and feedback gains of the model's own actuators."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from crossgap.arrays import Ids
from crossgap.sim.names import object_names
from crossgap.sim.parameters import Field


def actuator_fields(batch: Batch) -> list[Field]:
    """`strength`, `kp` and `kv` of each actuator.

    Strength multiplies an actuator's whole force, limits included. Position servos have `kp` and
    `kv`, velocity servos `kv`.
    """
    model = batch.model
    names = object_names(model, "actuator")
    count = len(names)
    gain, bias = model.actuator_gainprm[:, :3], model.actuator_biasprm[:, :3]
    gain_type, bias_type = model.actuator_gaintype, model.actuator_biastype
    fixed = gain_type == int(mujoco.mjtGain.mjGAIN_FIXED)
    pid = gain_type == int(mujoco.mjtGain.mjGAIN_PID)
    linear = np.flatnonzero(fixed | pid | (gain_type == int(mujoco.mjtGain.mjGAIN_AFFINE)))
    servo = fixed & (bias_type == int(mujoco.mjtBias.mjBIAS_AFFINE)) & (gain[:, 0] > 0)
    position = servo & (gain[:, 0] == -bias[:, 1])
    velocity = servo & (gain[:, 0] == -bias[:, 2]) & (bias[:, 1] == 0)
    with_kp, with_kv = np.flatnonzero(position | pid), np.flatnonzero(position | velocity | pid)

    def write(ids: Ids) -> None:
        gains, biases = np.tile(gain, (len(ids), 1, 1)), np.tile(bias, (len(ids), 1, 1))
        biases[:, with_kp, 1] = -kp.values[ids]
        biases[:, with_kv, 2] = -kv.values[ids]
        gains[:, position, 0] = -biases[:, position, 1]
        gains[:, velocity, 0] = -biases[:, velocity, 2]
        factor = np.ones((len(ids), count, 1))
        factor[:, linear, 0] = strength.values[ids]
        batch.expand("actuator_gainprm")[ids, :, :3] = gains * factor
        batch.expand("actuator_biasprm")[ids, :, :3] = biases * factor
        limits = model.actuator_forcerange * factor
        batch.expand("actuator_forcerange")[ids] = limits

    strength = Field([f"actuator.{names[i]}.strength" for i in linear], 1.0, write=write)
    kp = Field([f"actuator.{names[i]}.kp" for i in with_kp], -bias[with_kp, 1], write=write)
    kv = Field([f"actuator.{names[i]}.kv" for i in with_kv], -bias[with_kv, 2], write=write)
    return [strength, kp, kv]
