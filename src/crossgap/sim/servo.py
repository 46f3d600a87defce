"""A joint velocity PID with bias compensation, as on the Sawyer."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.sim.controller import Controller, run_for
from crossgap.sim.names import object_id, scalar_joints
from crossgap.sim.parameters import TINY, Field
from crossgap.sim.scene import VELOCITY_STAGE, Scene


class VelocityServo(Controller):
    """Tracks joint velocities: τ = clip(kp·e + I − kd·Δq̇/Δt, ±torque_limit) + bias.

    The integral I and the derivative's memory are cleared at each control step. The output is held
    for `servo.period`, in whole timesteps. The bias (gravity and Coriolis forces) is added outside
    the limit.

    On coarse physics the loop runs inside the engine as an implicit velocity actuator: kd becomes
    armature, the bias is sampled once a control step, and the integral and the hold are left out.

    Args:
        joints: names of hinge or slide joints.
        kp: N·m per rad/s, for each joint.
        ki: N·m per rad.
        kd: N·m per rad/s².
        torque_limit: N·m, for all joints or each.
        speed_limit: rad/s; the setpoint that an action of 1 stands for, unless the task differs.
        continuous_bias: sample the bias at every physics step instead of once a control step.
        keeps_period: under a regime that varies `servo.period`, coarse physics keeps the literal
            loop and takes one physics step for each of its updates. That is slower, but it
            reproduces the chatter of a slow loop.
    """

    def __init__(
        self,
        joints: Sequence[str],
        kp: ArrayLike,
        ki: ArrayLike,
        kd: ArrayLike,
        torque_limit: ArrayLike,
        speed_limit: ArrayLike = 1.0,
        continuous_bias: bool = False,
        keeps_period: bool = False,
    ) -> None:
        def per_joint(value: ArrayLike) -> Array:
            return np.broadcast_to(value, len(joints)).astype(float)

        self._joints = list(joints)
        self.setpoint_size = len(joints)
        self._gains = {"kp": per_joint(kp), "ki": per_joint(ki), "kd": per_joint(kd)}
        self._torque_limit, self._speed_limit = per_joint(torque_limit), per_joint(speed_limit)
        self._continuous_bias, self._keeps_period = continuous_bias, keeps_period

    def build(self, spec: mujoco.MjSpec, coarse: bool) -> None:
        self._tick = spec.option.timestep
        for actuator in list(spec.actuators):
            spec.delete(actuator)
        if not coarse:
            return
        for index, joint in enumerate(self._joints):
            actuator = spec.add_actuator(name=joint, target=joint)
            actuator.trntype = mujoco.mjtTrn.mjTRN_JOINT
            actuator.set_to_velocity(kv=self._gains["kp"][index])
            actuator.armature = self._gains["kd"][index]
            actuator.forcerange = [-self._torque_limit[index], self._torque_limit[index]]
            actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE

    def limits(self, model: mujoco.MjModel) -> tuple[Array, Array]:
        return -self._speed_limit, self._speed_limit

    def strengths(self, model: mujoco.MjModel) -> dict[str, float]:
        return dict(zip(self._joints, self._torque_limit.tolist(), strict=True))

    def setpoint_units(self, model: mujoco.MjModel) -> dict[str, str]:
        return {joint: f"{scalar_joints(model)[joint]}/s" for joint in self._joints}

    def bind(self, scene: Scene, coarse: bool) -> list[Field]:
        model = scene.model
        self._batch, self._coarse = scene.batch, coarse
        dofs = model.jnt_dofadr[[object_id(model, "joint", joint) for joint in self._joints]]
        self._dofs = slice(dofs[0], dofs[-1] + 1) if (np.diff(dofs) == 1).all() else dofs
        self._qvel, self._bias = scene.qvel, scene.field("qfrc_bias")
        self._ctrl, self._applied = scene.field("ctrl"), scene.field("qfrc_applied")
        write = self._write_gains if coarse else None
        self._kp, self._ki, self._kd = (
            Field([f"servo.{joint}.{name}" for joint in self._joints], gains, write=write)
            for name, gains in self._gains.items()
        )
        self._period = Field(["servo.period"], self._tick, minimum=TINY, write=write)
        self._kd.rederive = self._period.rederive = coarse
        return [self._kp, self._ki, self._kd, self._period]

    def whole_ticks(self, ticks: Array, rng: np.random.Generator) -> Array:
        """A late command takes effect at the servo's next tick."""
        return np.ceil(ticks).astype(int)

    def advance(self, setpoint: Array, disturbance: Array | float, ticks: Array | int) -> None:
        self._applied[:] = disturbance
        if self._in_engine:
            self._ctrl[:] = setpoint
            self._applied[:, self._dofs] += self._bias[:, self._dofs]
            run_for(self._batch, ticks, self._tick)
        else:
            self._run_pid(setpoint, ticks)

    @property
    def _in_engine(self) -> bool:
        return self._coarse and not (self._keeps_period and self._period.varied)

    def _write_gains(self, ids: Ids) -> None:
        gain, armature = (field.values[ids] * self._in_engine for field in (self._kp, self._kd))
        self._batch.expand("actuator_gainprm")[ids, :, 0] = gain
        self._batch.expand("actuator_biasprm")[ids, :, 2] = -gain
        self._batch.expand("actuator_armature")[ids] = armature

    def _run_pid(self, setpoint: Array, ticks: Array | int) -> None:
        dofs, hold = self._dofs, np.ceil(self._period.values / self._tick - 1e-9).astype(int)
        # The loop is quickest on whole, contiguous arrays.
        kp, highest = self._kp.values.copy(), np.tile(self._torque_limit, (len(hold), 1))
        ki, kd = self._ki.values * (hold * self._tick), self._kd.values / (hold * self._tick)
        lowest, disturbance = -highest, self._applied[:, dofs].copy()

        def limited(torque: Array) -> Array:
            return np.minimum(np.maximum(torque, lowest), highest)

        outside = disturbance + self._bias[:, dofs]
        previous = self._qvel[:, dofs].copy()
        memory = np.zeros_like(previous), limited(kp * (setpoint - previous)), previous
        for index, (moving, timestep, due) in enumerate(self._physics_steps(hold[:, 0], ticks)):
            if index:
                integral, _, previous = memory
                speed = self._qvel[:, dofs].copy()
                error = setpoint - speed
                integral = limited(integral + ki * error)
                fresh = integral, limited(kp * error + integral - kd * (speed - previous)), speed
                memory = fresh if due is None else tuple(np.where(due[:, None], fresh, memory))
                if self._continuous_bias:
                    outside = disturbance + self._bias[:, dofs]
            self._applied[:, dofs] = memory[1] + outside
            if self._coarse:
                self._batch.expand("opt.timestep").reshape(-1)[:] = timestep
            self._batch.step(moving)
        self._batch.forward(stage=VELOCITY_STAGE)

    def _physics_steps(
        self, hold: Array, ticks: Array | int
    ) -> Iterator[tuple[Array, Array, Array | None]]:
        """For each step: who takes it, its length (s), and whose output is due, or None for all.

        Steps are one tick long or, on coarse physics, as long as the output is held.
        """
        stride = np.ones(len(hold), int)
        if self._coarse:
            stride = hold.clip(max=round(self._batch.model.opt.timestep / self._tick))
        starts = np.arange(np.max(-(-ticks // stride)))[:, None] * stride
        lengths = np.minimum(ticks - starts, stride)
        due = repeat(None) if (hold == stride).all() else starts % hold < stride
        return zip(lengths > 0, lengths.clip(1) * self._tick, due, strict=False)
