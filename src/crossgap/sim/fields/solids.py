"""Volume and inertia of MuJoCo's primitive shapes."""

import mujoco
import numpy as np

from crossgap.arrays import Array

SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX = (
    int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}"))
    for name in ("SPHERE", "CAPSULE", "ELLIPSOID", "CYLINDER", "BOX")
)
SIZE_COUNT = {SPHERE: 1, CAPSULE: 2, CYLINDER: 2, ELLIPSOID: 3, BOX: 3}
"""How many numbers give the size of each shape."""


def unit_solid(shape: int, size: Array) -> tuple[Array, Array]:
    """Mass (n,) and principal inertia (n, 3) at 1 kg/m³, for sizes (n, k) in metres."""
    if shape in (CAPSULE, CYLINDER):
        radius, half = size[:, 0], size[:, 1]
        tube = 2 * np.pi * radius**2 * half
        caps = 4 / 3 * np.pi * radius**3 * (shape == CAPSULE)
        across = tube * (radius**2 / 4 + half**2 / 3)
        across += caps * (0.4 * radius**2 + half**2 + 0.75 * radius * half)
        along = (tube / 2 + 0.4 * caps) * radius**2
        return tube + caps, np.stack([across, across, along], axis=1)
    extents = np.broadcast_to(size, (len(size), 3))
    fill, divisor = (8, 3) if shape == BOX else (4 / 3 * np.pi, 5)
    mass = fill * extents.prod(axis=1)
    squares = extents**2
    return mass, mass[:, None] * (squares[:, [1, 0, 0]] + squares[:, [2, 2, 1]]) / divisor
