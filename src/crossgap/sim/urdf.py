"""Making a URDF mean in MuJoCo what it means in ROS."""

import os
from itertools import product
from pathlib import Path, PurePosixPath

import mujoco

from crossgap.errors import CrossgapError


def adapt_urdf(spec: mujoco.MjSpec, path: Path) -> None:
    """Find the meshes that it names by package, and keep the base from jamming the first links."""
    for mesh in spec.meshes:
        mesh.file = mesh.file.removeprefix("file://")
        if mesh.file.startswith("package://"):
            mesh.file = os.path.relpath(_in_package(mesh.file, path), path.parent / spec.meshdir)
    # MuJoCo lets no two links of one joint collide, unless one of them is fixed to the world.
    base = _welded(spec.worldbody)
    hinged = [
        child
        for body in base
        for child in body.bodies
        if child.joints and child.joints[0].type != mujoco.mjtJoint.mjJNT_FREE
    ]
    for body, link in product(base, (link for child in hinged for link in _welded(child))):
        if body.geoms and link.geoms:
            spec.add_exclude(bodyname1=body.name, bodyname2=link.name)


def _welded(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """A body, and those that are fixed to it."""
    return [body, *(each for child in body.bodies if not child.joints for each in _welded(child))]


def _in_package(address: str, urdf: Path) -> Path:
    """The longest end of the address that exists in a folder that holds the URDF."""
    parts = PurePosixPath(address.removeprefix("package://")).parts
    for first in range(len(parts)):
        for folder in urdf.absolute().parents:
            if (file := folder.joinpath(*parts[first:])).is_file():
                return file
    raise CrossgapError(f"{urdf} needs {address}: put that package beside the file's own")
