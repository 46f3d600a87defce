"""Controllers advance the physics through one control period."""

from abc import ABC, abstractmethod

import mujoco
import numpy as np
from mujoco.batch import Batch

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.sim.fields.actuators import actuator_fields
from crossgap.sim.names import object_names, scalar_joints
from crossgap.sim.parameters import Field
from crossgap.sim.scene import NO_STAGE, VELOCITY_STAGE, Scene


class Controller(ABC):
    """Turns setpoints into forces. Each simulator works on its own copy.

    Attributes:
        setpoint_size: the width of a setpoint, known once bound.
    """

    setpoint_size: int

    @abstractmethod
    def build(self, spec: mujoco.MjSpec, coarse: bool) -> None:
        """Add what the controller needs to the model."""

    @abstractmethod
    def limits(self, model: mujoco.MjModel) -> tuple[Array, Array]:
        """The lowest and highest setpoints."""

    @abstractmethod
    def strengths(self, model: mujoco.MjModel) -> dict[str, float]:
        """The largest torque (N·m) or force (N) on each driven joint, by name."""

    @abstractmethod
    def bind(self, scene: Scene, coarse: bool) -> list[Field]:
        """Attach to the simulations; returns the controller's own parameters."""

    @abstractmethod
    def advance(self, setpoint: Array, disturbance: Array | float, ticks: Array | int) -> None:
        """Simulate one control period.

        Args:
            setpoint: (simulations, size).
            disturbance: (simulations, nv) generalised forces to hold throughout.
            ticks: the period in reference timesteps, for all or as (simulations,).
        """

    def setpoint_units(self, model: mujoco.MjModel) -> dict[str, str]:
        """The unit of each element of a setpoint, by the name that logs give it before `.cmd`."""
        return {f"setpoint{index}": "" for index in range(self.setpoint_size)}

    def whole_ticks(self, ticks: Array, rng: np.random.Generator) -> Array:
        """Round jittered periods to whole reference timesteps, without biasing their mean."""
        return (ticks + rng.random(len(ticks))).astype(int)


class Actuators(Controller):
    """Writes setpoints to the model's actuators. A model with none gets a motor on each joint."""

    def build(self, spec: mujoco.MjSpec, coarse: bool) -> None:
        self._tick = spec.option.timestep
        if spec.actuators:
            return
        for joint in spec.joints:
            if joint.actfrcrange[0] < joint.actfrcrange[1]:  # a URDF's effort limit
                motor = spec.add_actuator(name=joint.name, target=joint.name)
                motor.trntype = mujoco.mjtTrn.mjTRN_JOINT
                motor.ctrlrange = joint.actfrcrange
                motor.ctrllimited = mujoco.mjtLimited.mjLIMITED_TRUE
        if not spec.actuators:
            raise CrossgapError("the model has no actuators, and no joint with an effort limit")

    def limits(self, model: mujoco.MjModel) -> tuple[Array, Array]:
        low, high = model.actuator_ctrlrange.T
        if (low >= high).any():
            actuator = np.searchsorted(model.actuator_ctrladr, np.argmax(low >= high), "right") - 1
            raise CrossgapError(
                f"actuator {object_names(model, 'actuator')[actuator]!r} has no ctrlrange: "
                "give it one, or define command_limits in the task"
            )
        return low, high

    def strengths(self, model: mujoco.MjModel) -> dict[str, float]:
        joints, strengths = object_names(model, "joint"), {}
        for actuator in np.flatnonzero(model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)):
            reach = np.abs(model.actuator_ctrlrange[model.actuator_ctrladr[actuator]]).max()
            gain = max(model.actuator_gainprm[actuator, 0], -model.actuator_biasprm[actuator, 1])
            force = (reach or 1.0) * abs(gain)
            if model.actuator_forcelimited[actuator]:
                force = min(force, np.abs(model.actuator_forcerange[actuator]).max())
            gear = np.abs(model.actuator_gear[model.actuator_outadr[actuator]]).max()
            strengths[joints[model.actuator_trnid[actuator, 0]]] = float(force * gear)
        return strengths

    def setpoint_units(self, model: mujoco.MjModel) -> dict[str, str]:
        units = {}
        for index, name in enumerate(object_names(model, "actuator")):
            if (size := model.actuator_ctrlnum[index]) == 1:
                units[name] = _control_unit(model, index)
            else:
                units |= {f"{name}.{element}": "" for element in range(size)}
        return units

    def bind(self, scene: Scene, coarse: bool) -> list[Field]:
        self._batch = scene.batch
        self._ctrl, self._applied = scene.field("ctrl"), scene.field("qfrc_applied")
        self.setpoint_size = scene.model.nu
        return actuator_fields(scene.batch)

    def advance(self, setpoint: Array, disturbance: Array | float, ticks: Array | int) -> None:
        self._ctrl[:] = setpoint
        self._applied[:] = disturbance
        run_for(self._batch, ticks, self._tick)


def _control_unit(model: mujoco.MjModel, actuator: int) -> str:
    """Of a plain motor or servo on one joint with no gear. Any other's is the model's own."""
    if model.actuator_trntype[actuator] != int(mujoco.mjtTrn.mjTRN_JOINT):
        return ""
    integrates = model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
    unit = scalar_joints(model).get(object_names(model, "joint")[model.actuator_trnid[actuator, 0]])
    if not unit or model.actuator_gear[model.actuator_outadr[actuator], 0] != 1:
        return ""
    gain, (_, stiffness, damping) = (
        model.actuator_gainprm[actuator, 0],
        -model.actuator_biasprm[actuator, :3],
    )
    if stiffness or damping:
        follows = f"{unit}/s" if integrates or not stiffness else unit
        return follows if gain == (stiffness or damping) else ""
    return {"rad": "N·m", "m": "N"}[unit] if gain == 1 and not integrates else ""


def run_for(batch: Batch, ticks: Array | int, tick: float) -> None:
    """Advance each simulation by exactly `ticks` × `tick` seconds, with its inputs held.

    Where the model's timestep is longer than `tick`, it is stretched to fit the period.
    """
    timestep = batch.model.opt.timestep
    if isinstance(ticks, int):
        batch.step(nstep=round(ticks * tick / timestep), stage=VELOCITY_STAGE)
        return
    steps = ticks
    if timestep != tick:
        steps = (ticks * (tick / timestep) + 1e-9).astype(int)
        batch.expand("opt.timestep").reshape(-1)[:] = ticks * tick / steps
    fewest = int(steps.min())
    for done in range(fewest, int(steps.max())):
        batch.step(np.flatnonzero(steps > done), stage=NO_STAGE)
    batch.step(nstep=fewest, stage=VELOCITY_STAGE)
