"""The ways in which a world differs from the model. Each applies to any task."""

from typing import Annotated

import mujoco
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from crossgap.arrays import Array
from crossgap.sim.names import object_id, object_names
from crossgap.sim.ranges import matching
from crossgap.sim.simulator import Simulator

_Amount = Annotated[float, Field(ge=0)]
_Share = Annotated[float, Field(ge=0, lt=1)]
_DIAGONAL = np.array([1.0, 1.0, 0.0]) / np.sqrt(2)


class Effects(BaseModel):
    """`docs/worlds.md` describes each effect. One that finds nothing to act on does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    backlash: _Amount = 0.0
    stiction: _Amount = 0.0
    lag: _Amount = 0.0
    weakness: _Share = 0.0
    payload: _Amount = 0.0
    latency: _Amount = 0.0
    encoder_step: _Amount = 0.0
    dropped_frames: _Share = 0.0
    tilt: float = 0.0
    patchiness: _Share = 0.0
    off_centre: _Share = 0.0
    tool_width: Annotated[float, Field(gt=0)] = 1.0


class Anatomy:
    """The parts of a task that effects act on.

    Attributes:
        strengths: the largest torque or force of each driven joint.
        tip: the name of the body that the last driven joint moves.
        robot_mass: of everything that is joined to it, in kg.
        loose: the names of bodies that move, but are joined to no driven joint.
        loose_geoms: the names of their geoms.
    """

    def __init__(self, simulator: Simulator) -> None:
        model: mujoco.MjModel = simulator.scene.model
        self.strengths = simulator.task.controller.strengths(model)
        driven = model.jnt_bodyid[[object_id(model, "joint", name) for name in self.strengths]]
        bodies, geoms = object_names(model, "body"), object_names(model, "geom")
        tip = int(driven.max(initial=0))
        self.tip = bodies[tip] if tip else None
        self.robot_mass = float(model.body_subtreemass[model.body_rootid[tip]])
        moves = (model.body_dofnum[model.body_weldid] > 0) & (model.body_mass > 0)
        loose = moves & ~np.isin(model.body_rootid, model.body_rootid[driven]) & bool(tip)
        self.loose = [bodies[body] for body in np.flatnonzero(loose)]
        self.loose_geoms = [geoms[geom] for geom in np.flatnonzero(loose[model.geom_bodyid])]


def changed_parameters(
    effects: Effects, anatomy: Anatomy, simulator: Simulator
) -> dict[str, tuple[float, ...]]:
    """The nominal values that the effects replace, by name. The rest act at each step."""
    table, model = simulator.parameters, simulator.scene.model
    changed: dict[str, Array] = {}

    def change(pattern: str, factor: Array | float = 1.0, shift: Array | float = 0.0) -> None:
        for name in matching(pattern, table.names):
            before = table.nominal[table.columns(name)]
            after = before * np.resize(factor, len(before)) + shift
            if (after != before).any():
                changed[name] = after

    for joint, strength in anatomy.strengths.items():
        change(f"joint.{joint}.frictionloss", shift=effects.stiction * strength)
    for pattern in ("actuator.*.strength", "servo.*.{kp,ki,kd}"):
        change(pattern, factor=1 - effects.weakness)
    change(f"body.{anatomy.tip}.mass", shift=effects.payload * anatomy.robot_mass)
    change("action.delay", shift=effects.latency)
    gravity = table.nominal[table.columns("world.gravity")]
    downhill = np.linalg.norm(gravity) * np.sin(effects.tilt) * _DIAGONAL
    change("world.gravity", np.cos(effects.tilt), downhill)
    for body in anatomy.loose:
        # The radius of gyration is a size that every body has.
        radius = np.sqrt(model.body(body).inertia.max() / model.body(body).mass[0])
        change(f"body.{body}.com", shift=effects.off_centre * radius * _DIAGONAL)
    if simulator.task.tool:
        change(f"geom.{simulator.task.tool}.size", np.array([effects.tool_width] * 2 + [1.0]))
    return {name: tuple(values.tolist()) for name, values in changed.items()}
