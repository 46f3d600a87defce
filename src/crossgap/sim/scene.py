"""What a task sees of the batch: the true state of every simulation, by MuJoCo names."""

from collections.abc import Callable

import mujoco
import numpy as np
from mujoco.batch import DATA_FIELDS, Batch

from crossgap.arrays import Array, Ids
from crossgap.errors import CrossgapError, unknown_name
from crossgap.sim.names import object_id
from crossgap.sim.parameters import Parameters

POSITION_STAGE = int(mujoco.mjtStage.mjSTAGE_POS)
VELOCITY_STAGE = int(mujoco.mjtStage.mjSTAGE_VEL)
NO_STAGE = int(mujoco.mjtStage.mjSTAGE_NONE)


class Scene:
    """Live views with one row for each simulation. Positions are in the world frame, in SI units.

    Views of the state (`qpos`, `qvel`, `joint_pos`, `joint_vel`, `mocap_pos`) can be written in
    `Task.reset`. The others are computed by MuJoCo and are current whenever a task is called.

    Attributes:
        count: the number of simulations.
        model: the nominal model.
        batch: the underlying `mujoco.batch.Batch`.
        qpos: (count, nq).
        qvel: (count, nv).
        parameters: `parameters["task.speed"]` is this episode's draw, (count, elements).
    """

    def __init__(self, batch: Batch, parameters: Parameters) -> None:
        self.batch = batch
        self.model = batch.model
        self.count = batch.nsim
        self.qpos = batch.bind("qpos")
        self.qvel = batch.bind("qvel")
        self.outputs: dict[str, Array] = {}
        self.parameters = parameters
        self._views: dict[tuple[str, str], Array] = {}

    def field(self, name: str) -> Array:
        """Any `MjData` array, such as `"subtree_com"` or `"ncon"`, as (count, ...)."""
        if name in self.outputs:
            return self.outputs[name]
        if name not in DATA_FIELDS:
            raise unknown_name("MjData field", name, sorted(DATA_FIELDS))
        view = self.batch.bind(name)
        if not view.flags.writeable:
            self.outputs[name] = view
            self.batch.forward()  # a newly bound output reads zero until the next call
        return view

    def joint_pos(self, name: str) -> Array:
        """(count, 1) for a hinge or slide, (count, 4) for a ball, (count, 7) for a free joint."""
        return self._view("qpos", "joint", name, lambda j: _span(self.model.jnt_qposadr, j))

    def joint_vel(self, name: str) -> Array:
        """(count, 1) for a hinge or slide, (count, 3) for a ball, (count, 6) for a free joint."""
        return self._view("qvel", "joint", name, lambda j: _span(self.model.jnt_dofadr, j))

    def body_pos(self, name: str) -> Array:
        """(count, 3)."""
        return self._view("xpos", "body", name)

    def body_axes(self, name: str) -> Array:
        """(count, 3, 3) rotation matrices."""
        return self._view("xmat", "body", name).reshape(-1, 3, 3)

    def site_pos(self, name: str) -> Array:
        """(count, 3)."""
        return self._view("site_xpos", "site", name)

    def site_axes(self, name: str) -> Array:
        """(count, 3, 3) rotation matrices."""
        return self._view("site_xmat", "site", name).reshape(-1, 3, 3)

    def mocap_pos(self, name: str) -> Array:
        """(count, 3) position of a mocap body, which is handy as a visible goal."""

        def index(body: int) -> int:
            if self.model.body_mocapid[body] < 0:
                raise CrossgapError(f"body {name!r} is not a mocap body")
            return self.model.body_mocapid[body]

        return self._view("mocap_pos", "body", name, index)

    def sensor(self, name: str) -> Array:
        """(count, size) reading of one of the model's sensors."""
        return self._view("sensordata", "sensor", name, lambda s: _span(self.model.sensor_adr, s))

    def update_positions(self, ids: Ids) -> None:
        """Recompute body and site poses of `ids` after writing `qpos` within `Task.reset`."""
        self.batch.forward(ids, POSITION_STAGE)

    def _view(
        self, field: str, kind: str, name: str, index: Callable[[int], int | slice] = int
    ) -> Array:
        if (field, name) not in self._views:
            where = index(object_id(self.model, kind, name))
            self._views[field, name] = self.field(field)[:, where]
        return self._views[field, name]


def _span(addresses: np.ndarray, index: int) -> slice:
    return slice(addresses[index], addresses[index + 1] if index + 1 < len(addresses) else None)
