"""Pictures for `render_mode="rgb_array"`."""

from typing import TYPE_CHECKING

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.errors import unknown_name
from crossgap.sim.simulator import Simulator

if TYPE_CHECKING:
    from crossgap.report.shapes import Sketcher

RENDER_MODES = ["rgb_array"]
_WIDTH = 480
_MARGIN = 2.2  # the view is fixed from one pose, and must hold the poses to come


class Camera:
    """Sketches simulations from copies of their state, so it never holds a stale model."""

    def __init__(self, simulator: Simulator, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown_name("render mode", str(render_mode), RENDER_MODES)
        self._simulator = simulator
        self._sketcher: Sketcher | None = None

    def picture(self, index: int) -> Array:
        """(height, width, 3) bytes."""
        from crossgap.report.drawing import sketch
        from crossgap.report.shapes import Sketcher

        scene = self._simulator.scene
        model, data = scene.model, scene.batch.get_data(index)
        mujoco.mj_kinematics(model, data)
        self._sketcher = self._sketcher or Sketcher(model, [data], _MARGIN)
        return np.array(sketch(self._sketcher.polygons(data), _WIDTH))
