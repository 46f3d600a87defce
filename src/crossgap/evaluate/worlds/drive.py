"""The effects that act between a setpoint and the physics."""

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.worlds.effects import Anatomy, Effects
from crossgap.sim.controller import Controller
from crossgap.sim.names import object_id
from crossgap.sim.parameters import Field
from crossgap.sim.scene import Scene
from crossgap.sim.servo import VelocityServo

_PATCH = 0.08  # m from one rough spot to the next


class ImperfectDrive(Controller):
    """A controller with lag, backlash and an unknown payload, and a patchy surface under it.

    Attributes:
        slips: whether backlash takes up velocity setpoints. Otherwise it shows in the encoders.
    """

    def __init__(self, inner: Controller, effects: Effects, anatomy: Anatomy) -> None:
        self.inner, self._effects, self._anatomy = inner, effects, anatomy
        self.slips = isinstance(inner, VelocityServo)

    def build(self, spec: mujoco.MjSpec, coarse: bool) -> None:
        self._tick = spec.option.timestep
        self.inner.build(spec, coarse)

    def limits(self, model: mujoco.MjModel) -> tuple[Array, Array]:
        return self.inner.limits(model)

    def strengths(self, model: mujoco.MjModel) -> dict[str, float]:
        return self.inner.strengths(model)

    def setpoint_units(self, model: mujoco.MjModel) -> dict[str, str]:
        return self.inner.setpoint_units(model)

    def whole_ticks(self, ticks: Array, rng: np.random.Generator) -> Array:
        return self.inner.whole_ticks(ticks, rng)

    def bind(self, scene: Scene, coarse: bool) -> list[Field]:
        fields = self.inner.bind(scene, coarse)
        self._scene, self.setpoint_size = scene, self.inner.setpoint_size
        self._lagging, self._gap = np.zeros((2, scene.count, self.setpoint_size))
        return fields

    def advance(self, setpoint: Array, disturbance: Array | float, ticks: Array | int) -> None:
        effects, scene = self._effects, self._scene
        period = np.reshape(ticks * self._tick, (-1, 1))
        fresh = scene.field("time") == 0
        self._lagging[fresh] = self._gap[fresh] = 0
        if effects.lag:  # a first-order lag, averaged over the period
            behind, decay = self._lagging - setpoint, np.exp(-period / effects.lag)
            self._lagging = setpoint + behind * decay
            setpoint = setpoint + behind * (1 - decay) * effects.lag / period
        if effects.backlash and self.slips:  # the motor crosses the gap before the link follows
            gap = (self._gap + setpoint * period).clip(-effects.backlash / 2, effects.backlash / 2)
            setpoint, self._gap = setpoint - (gap - self._gap) / period, gap
        if effects.payload and self.slips and self._anatomy.tip:
            # The servo compensates gravity from the true model, so the weight is put back.
            weight = effects.payload * self._anatomy.robot_mass * scene.model.opt.gravity
            tip = object_id(scene.model, "body", self._anatomy.tip)
            scene.field("xfrc_applied")[:, tip, :3] = weight
        if effects.patchiness:
            self._roughen()
        self.inner.advance(setpoint, disturbance, ticks)

    def _roughen(self) -> None:
        scene = self._scene
        for name in self._anatomy.loose_geoms:
            geom = object_id(scene.model, "geom", name)
            place = scene.field("geom_xpos")[:, geom, :2]
            factor = 1 + self._effects.patchiness * np.sin(2 * np.pi / _PATCH * place).prod(axis=1)
            friction = scene.parameters[f"geom.{name}.friction"][:, 0]
            scene.batch.expand("geom_friction")[:, geom, 0] = factor * friction
