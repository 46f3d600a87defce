"""The paper's thirteen calibration runs, and tilts that make the sliding task's puck slide."""

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.calibrate.record.excitation import Excitation
from crossgap.sim.scene import Scene
from crossgap.tasks.sawyer import arm
from crossgap.tasks.sawyer.reach import Reach

_PERIOD = 0.1
_JOINT_SPEED, _HAND_SPEED, _TILT_SPEED = 0.2, 0.05, 0.25
_SINES = (0.4, 0.3, 0.5)  # Hz
_CIRCLE = 0.2  # Hz
_LINES = {
    (0, 0, 1): 36,
    (1, 1, 1): 36,
    (-1, 1, 1): 36,
    (1, 0, 0): 36,
    (0, 1, 0): 36,
    (-1, 0, 0): 36,
    (1, 1, 0): 36,
    (0, -1, 0): 24,
    (-1, -1, 0): 18,
}
_TILTS = 8
_PANEL_EDGE = np.array([0.135, 0.105]) - 0.02  # m; beyond it the puck starts to tip


class SawyerRuns(Excitation):
    """Three sines on all joints, then a circle and nine lines of the hand, from the neutral pose.

    With `tilts`, further runs tip the panel in different directions until the puck nears its edge.
    """

    def __init__(self, tilts: bool) -> None:
        self.names = [f"sine-{hertz}Hz" for hertz in _SINES] + ["circle"]
        self.names += ["line-" + "".join("0pn"[sign] for sign in axis) for axis in _LINES]
        self._paper = len(self.names)
        self.names += [f"tilt-{index}" for index in range(_TILTS * tilts)]
        self.steps = np.array([50] * 4 + list(_LINES.values()) + [50] * (_TILTS * tilts)) + 1
        self.with_objects = np.arange(len(self.names)) >= self._paper
        self._hand = Reach()  # for its Cartesian control, which suits every scene with this arm

    def place(self, scene: Scene, ids: Ids, run: int) -> None:
        if self.with_objects[run]:
            scene.update_positions(ids)
            scene.joint_pos("puck")[ids, :2] = scene.body_pos("panel")[ids, :2]
        else:
            scene.qpos[ids, :7] = arm.NEUTRAL_POSE

    def setpoints(self, scene: Scene, state: Array, step: int) -> Array:
        self._hand.setup(scene)
        step -= 1  # a step at rest tells a replay what was commanded before the motion began
        angle, count = 2 * np.pi * _PERIOD * step, len(self.names)
        velocity = np.zeros((count, 3))
        velocity[3, :2] = np.sin(_CIRCLE * angle), np.cos(_CIRCLE * angle)
        moving = step < np.array(list(_LINES.values())) * 5 // 6
        velocity[4 : self._paper] = np.array(list(_LINES)) * moving[:, None]
        setpoints = self._hand.track_velocity(scene, _HAND_SPEED * velocity @ arm.HAND_AXES).copy()
        setpoints[:3] = _JOINT_SPEED * np.sin(np.array(_SINES) * angle)[:, None]
        turns = 2 * np.pi * (np.arange(count - self._paper) + 0.5) / _TILTS
        setpoints[self._paper :] = 0
        setpoints[self._paper :, 5:] = _TILT_SPEED * np.column_stack([np.cos(turns), np.sin(turns)])
        return setpoints * (step >= 0)

    def ended(self, scene: Scene) -> Array | bool:
        if not self.with_objects.any():
            return False
        offset = scene.site_pos("puck") - scene.body_pos("panel")
        on_panel = (offset[:, None] @ scene.body_axes("panel"))[:, 0, :2]
        return self.with_objects & (np.abs(on_panel) > _PANEL_EDGE).any(axis=1)
