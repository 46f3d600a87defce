"""Projecting a model's geoms onto a picture, without OpenGL."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from crossgap.arrays import Array
from crossgap.sim.fields.solids import BOX, CAPSULE, CYLINDER, ELLIPSOID, SPHERE

_MESH = int(mujoco.mjtGeom.mjGEOM_MESH)
_VISIBLE_GROUPS = 3
_MARKER_SIZE = 0.005
_MOST_MESH_POINTS = 60
ASPECT = 4 / 3


@dataclass(frozen=True)
class Shape:
    """A convex outline: `points` (n, 3) in the frame of a geom or a site."""

    is_site: bool
    index: int
    points: Array
    rgba: Array


@dataclass(frozen=True)
class Polygon:
    """(n, 2) corners in a picture that is 1 wide, with y down, and an RGBA colour within 0 to 1."""

    corners: Array
    rgba: Array


class Sketcher:
    """Draws a model as flat, depth-sorted silhouettes, seen from the model's default direction.

    Meshes appear as their convex hulls. The view is `margin` times what `poses` need, and follows a
    robot that travels.
    """

    def __init__(
        self, model: mujoco.MjModel, poses: Iterable[mujoco.MjData], margin: float = 1.2
    ) -> None:
        self._shapes = _shapes(model)
        azimuth, elevation = np.radians([model.vis.global_.azimuth, model.vis.global_.elevation])
        forward = np.cos(elevation) * np.array(
            [np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]
        )
        right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
        self._axes = np.stack([right, np.cross(forward, right), forward], axis=1)
        bodies = [
            (model.site_bodyid if s.is_site else model.geom_bodyid)[s.index] for s in self._shapes
        ]
        self._moving = [model.body_weldid[b] > 0 or model.body_mocapid[b] >= 0 for b in bodies]
        bounds = np.array([self._bounds(self._project(data)) for data in poses])
        span = bounds[:, 1].max(axis=0) - bounds[:, 0].min(axis=0)
        size = (bounds[:, 1] - bounds[:, 0]).max(axis=0)
        self._follows = bool(span[0] > 3 * size.max())
        self._centre = bounds[:, 0].min(axis=0) + span / 2
        self._width = margin * max((size if self._follows else span)[0], span[1] * ASPECT)

    def polygons(self, data: mujoco.MjData) -> list[Polygon]:
        """The frame's outlines, the farthest first. Scenery lies behind all that moves."""
        projected, centre = self._project(data), self._centre.copy()
        if self._follows:
            centre[0] = self._bounds(projected)[:, 0].mean()
        order = sorted(
            range(len(projected)), key=lambda i: (self._moving[i], -projected[i][:, 2].max())
        )
        polygons = []
        for index in order:
            flat = (projected[index][:, :2] - centre) / self._width + [0.5, 0.5 / ASPECT]
            corners = flat[ConvexHull(flat, qhull_options="QJ").vertices]
            polygons.append(Polygon(corners, self._shapes[index].rgba))
        return polygons

    def _project(self, data: mujoco.MjData) -> list[Array]:
        projected = []
        for shape in self._shapes:
            position = (data.site_xpos if shape.is_site else data.geom_xpos)[shape.index]
            axes = (data.site_xmat if shape.is_site else data.geom_xmat)[shape.index].reshape(3, 3)
            projected.append((shape.points @ axes.T + position) @ self._axes)
        return projected

    def _bounds(self, projected: list[Array]) -> Array:
        moving = [points for points, moves in zip(projected, self._moving, strict=True) if moves]
        points = np.concatenate([*moving, np.zeros((int(not moving), 3))])[:, :2]
        return np.array([points.min(axis=0) - 1e-3, points.max(axis=0) + 1e-3])


def _shapes(model: mujoco.MjModel) -> list[Shape]:
    shapes = []
    for geom in np.flatnonzero(model.geom_group < _VISIBLE_GROUPS).tolist():
        material = model.geom_matid[geom]
        rgba = model.geom_rgba[geom] if material < 0 else model.mat_rgba[material]
        if model.geom_type[geom] == _MESH:
            mesh = model.geom_dataid[geom]
            vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            points = vertices[np.unique((vertices @ _ball(_MOST_MESH_POINTS).T).argmax(axis=0))]
        else:
            points = _primitive(model.geom_type[geom], model.geom_size[geom])
        shapes.append(Shape(False, geom, points, rgba))
    for site in np.flatnonzero(model.site_size[:, 0] > _MARKER_SIZE).tolist():
        points = _primitive(model.site_type[site], model.site_size[site])
        shapes.append(Shape(True, site, points, model.site_rgba[site]))
    return [shape for shape in shapes if len(shape.points) > 2 and shape.rgba[3] > 0]


def _primitive(kind: int, size: Array) -> Array:
    ends = np.array([[0, 0, -size[1]], [0, 0, size[1]]])[:, None]
    if kind in (SPHERE, ELLIPSOID):
        return _ball(150) * (size if kind == ELLIPSOID else size[0])
    if kind == CAPSULE:
        return (_ball(150) * size[0] + ends).reshape(-1, 3)
    if kind == CYLINDER:
        turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        return (size[0] * np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1) + ends).reshape(
            -1, 3
        )
    if kind == BOX:
        return np.array(list(product((-1, 1), repeat=3))) * size
    if kind == int(mujoco.mjtGeom.mjGEOM_PLANE):
        return np.array(list(product((-1, 1), (-1, 1), (0, -1e-3)))) * [
            size[0] or 100,
            size[1] or 100,
            1,
        ]
    return np.empty((0, 3))


def _ball(count: int) -> Array:
    """Evenly spread points on the unit sphere."""
    height = 1 - (2 * np.arange(count) + 1) / count
    turn, ring = np.pi * (3 - np.sqrt(5)) * np.arange(count), np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(turn), ring * np.sin(turn), height], axis=1)
