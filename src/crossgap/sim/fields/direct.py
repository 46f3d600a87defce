"""Parameters that map straight onto a MuJoCo array: joints, tendons, contacts and gravity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mujoco.batch import Batch

from crossgap.arrays import Ids
from crossgap.sim.names import object_names
from crossgap.sim.parameters import Field
from crossgap.sim.ranges import asked_for

FRICTIONS = ("friction", "spin_friction", "roll_friction")
TENDON_LOSSES = ("damping", "frictionloss", "stiffness")
_PAIR_FRICTION_COLUMNS = ([0, 1], [2], [3, 4])


def direct_field(
    batch: Batch, array: str, names: Sequence[str], cells: Any, **settings: Any
) -> Field:
    """A field over the model array `array`.

    Args:
        batch: the simulations.
        array: a name that `Batch.expand` takes.
        names: a name for each column.
        cells: (columns,) or (columns, copies) indices into the flattened array.
        settings: passed on to `Field`.
    """
    cells = np.asarray(cells, np.intp)
    cells = cells[:, None] if cells.ndim == 1 else cells
    owner, _, attribute = array.rpartition(".")
    nominal = getattr(batch.model.opt if owner else batch.model, attribute).ravel()[cells[:, 0]]

    def write(ids: Ids) -> None:
        rows = batch.expand(array).reshape(batch.nsim, -1)
        rows[ids[:, None, None], cells] = field.values[ids, :, None]

    field = Field(names, nominal, write=write, **settings)
    return field


def joint_fields(batch: Batch) -> list[Field]:
    """Damping, armature and dry friction of each degree of freedom, and joint stiffness."""
    model = batch.model
    joints = object_names(model, "joint")

    def per_dof(attribute: str, rederive: bool = False) -> Field:
        names = [f"joint.{joints[joint]}.{attribute}" for joint in model.dof_jntid]
        return direct_field(batch, f"dof_{attribute}", names, range(model.nv), rederive=rederive)

    springs = [f"joint.{joint}.stiffness" for joint in joints]
    return [
        per_dof("damping"),
        per_dof("armature", rederive=True),
        per_dof("frictionloss"),
        direct_field(batch, "jnt_stiffness", springs, range(model.njnt)),
    ]


def tendon_fields(batch: Batch, patterns: Sequence[str]) -> list[Field]:
    """Damping, dry friction and stiffness of the tendons that `patterns` ask for."""
    fields = []
    for kind in TENDON_LOSSES:
        tendons = object_names(batch.model, "tendon")
        cells = {f"tendon.{name}.{kind}": index for index, name in enumerate(tendons)}
        names = asked_for("tendon", cells, patterns)
        fields.append(direct_field(batch, f"tendon_{kind}", names, [cells[n] for n in names]))
    return fields


def offset_field(batch: Batch, patterns: Sequence[str]) -> Field:
    """What each hinge or slide that `patterns` ask for reads in the model's pose: its `ref`."""
    model = batch.model
    cells = {
        f"joint.{name}.offset": model.jnt_qposadr[joint]
        for joint, name in enumerate(object_names(model, "joint"))
        if (model.dof_jntid == joint).sum() == 1
    }
    names = asked_for("offset", cells, patterns)
    asked = [cells[name] for name in names]
    return direct_field(batch, "qpos0", names, asked, minimum=-np.inf, rederive=True)


def friction_fields(batch: Batch) -> list[Field]:
    """Sliding, spinning and rolling friction of geoms and of explicit contact pairs."""
    geoms, pairs = object_names(batch.model, "geom"), object_names(batch.model, "pair")
    fields = []
    for column, kind in enumerate(FRICTIONS):
        names = [f"geom.{geom}.{kind}" for geom in geoms]
        fields.append(
            direct_field(batch, "geom_friction", names, 3 * np.arange(len(geoms)) + column)
        )
        cells = 5 * np.arange(len(pairs))[:, None] + _PAIR_FRICTION_COLUMNS[column]
        names = [f"pair.{pair}.{kind}" for pair in pairs]
        fields.append(direct_field(batch, "pair_friction", names, cells))
    return fields


def gravity_field(batch: Batch) -> Field:
    """The gravity vector, m/s²."""
    return direct_field(batch, "opt.gravity", ["world.gravity"] * 3, range(3), minimum=-np.inf)
