"""Masses, centres of mass, and the sizes and densities that masses follow."""

from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco.batch import Batch

from crossgap.arrays import Array, Ids
from crossgap.sim.fields.direct import direct_field
from crossgap.sim.fields.solids import SIZE_COUNT, unit_solid
from crossgap.sim.names import object_names
from crossgap.sim.parameters import TINY, Field
from crossgap.sim.ranges import asked_for


def inertial_fields(batch: Batch, spec: mujoco.MjSpec, patterns: Sequence[str]) -> list[Field]:
    """`body.*.mass`, `body.*.com`, `geom.*.size` and `geom.*.density`.

    Inertia scales with mass, except where `patterns` ask for `body.B.inertia` itself. A body that
    takes its mass from one solid primitive follows that geom's size and density, as it would if
    the model were compiled with them.
    """
    model = batch.model
    body_names, geom_names = object_names(model, "body"), object_names(model, "geom")
    bodies = np.flatnonzero((model.body_mass > 0) & (model.body_weldid > 0))
    sized = [g for g in range(model.ngeom) if model.geom_type[g] in SIZE_COUNT]
    solids, fixed_mass, compound = _mass_sources(model, spec)
    size_owner = np.repeat(sized, [SIZE_COUNT[model.geom_type[g]] for g in sized]).astype(np.intp)
    size_axis = np.array([a for g in sized for a in range(SIZE_COUNT[model.geom_type[g]])], np.intp)
    nominal_size = model.geom_size[size_owner, size_axis]
    solid_columns = [np.flatnonzero(size_owner == geom) for geom in solids]
    volumes = [
        unit_solid(model.geom_type[geom], nominal_size[None, columns])[0][0]
        for geom, columns in zip(solids, solid_columns, strict=True)
    ]
    nominal_density = model.body_mass[model.geom_bodyid[solids]] / volumes
    by_inertia = {f"body.{body_names[b]}.inertia": b for b in bodies}
    inertia_names = asked_for("inertia", by_inertia, patterns)
    own_inertia = [by_inertia[name] for name in inertia_names]

    def write(ids: Ids) -> None:
        masses = np.tile(model.body_mass, (len(ids), 1))
        inertias = np.tile(model.body_inertia, (len(ids), 1, 1))
        if size.varied:
            batch.expand("geom_size")[ids[:, None], size_owner, size_axis] = size.values[ids]
        if size.varied or density.varied:
            for index, geom in enumerate(solids):
                sizes = size.values[ids][:, solid_columns[index]]
                volume, inertia = unit_solid(model.geom_type[geom], sizes)
                drawn = density.values[ids, index]
                if geom in fixed_mass:
                    drawn = drawn * volumes[index] / volume
                masses[:, model.geom_bodyid[geom]] = drawn * volume
                inertias[:, model.geom_bodyid[geom]] = drawn[:, None] * inertia
        factor = mass.values[ids] / model.body_mass[bodies]
        masses[:, bodies] *= factor
        inertias[:, bodies] *= factor[..., None]
        if own_inertia:
            inertias[:, own_inertia] = _physical(moments.values[ids].reshape(len(ids), -1, 3))
        batch.expand("body_mass")[ids] = masses
        batch.expand("body_inertia")[ids] = inertias

    def field(names: list[str], nominal: np.ndarray) -> Field:
        return Field(names, nominal, minimum=TINY, write=write, rederive=True)

    mass = field([f"body.{body_names[b]}.mass" for b in bodies], model.body_mass[bodies])
    density = field([f"geom.{geom_names[g]}.density" for g in solids], nominal_density)
    size = field([f"geom.{geom_names[g]}.size" for g in size_owner], nominal_size)
    size.refusals = {
        f"geom.{geom_names[g]}.size": (
            f"the inertia of body {body_names[model.geom_bodyid[g]]!r} is computed from several "
            "geoms or from a shell; give that body an explicit <inertial>"
        )
        for g in compound
    }
    centres = [f"body.{body_names[b]}.com" for b in bodies for _ in range(3)]
    cells = (3 * bodies[:, None] + np.arange(3)).ravel()
    com = direct_field(batch, "body_ipos", centres, cells, minimum=-np.inf, rederive=True)
    moment_names = [name for name in inertia_names for _ in range(3)]
    moments = field(moment_names, model.body_inertia[own_inertia].ravel())
    return [mass, com, size, density, moments]


def _physical(moments: Array) -> Array:
    """Principal moments (..., 3), with the smaller two raised until they outweigh the largest."""
    half = moments.sum(axis=-1, keepdims=True) / 2
    spreads = np.maximum(half - moments, 1e-5 * half)  # the margin survives saving to six digits
    return spreads.sum(axis=-1, keepdims=True) - spreads


def _mass_sources(
    model: mujoco.MjModel, spec: mujoco.MjSpec
) -> tuple[list[int], set[int], list[int]]:
    """Geoms that are a body's only mass; those of them with a stated mass; other massive geoms."""
    rule = spec.compiler.inertiafromgeom
    low, high = spec.compiler.inertiagrouprange
    solids, fixed_mass = [], set()
    compound: list[int] = []
    for body in spec.bodies:
        explicit = (
            body.explicitinertial and rule != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
        )
        if body.id <= 0 or explicit or model.body_weldid[body.id] == 0:
            continue
        geoms = [
            geom
            for geom in body.geoms
            if geom.id >= 0
            and low <= geom.group <= high
            and (geom.density if np.isnan(geom.mass) else geom.mass) > 0
        ]
        if len(geoms) == 1 and _is_whole_body(model, geoms[0].id):
            solids.append(geoms[0].id)
            if not np.isnan(geoms[0].mass):
                fixed_mass.add(geoms[0].id)
        else:
            compound.extend(geom.id for geom in geoms)
    return solids, fixed_mass, compound


def _is_whole_body(model: mujoco.MjModel, geom: int) -> bool:
    """Whether a geom, as a uniform solid, has its body's inertia."""
    shape, body = model.geom_type[geom], model.geom_bodyid[geom]
    if shape not in SIZE_COUNT:
        return False
    volume, inertia = unit_solid(shape, model.geom_size[None, geom, : SIZE_COUNT[shape]])
    return np.allclose(inertia * model.body_mass[body] / volume, model.body_inertia[body], atol=0)
