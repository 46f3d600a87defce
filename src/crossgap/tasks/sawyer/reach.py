"""Move the hand to a point above the table."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap import Range, Readings, Scene, Score
from crossgap.arrays import Array, Ids
from crossgap.tasks.sawyer import arm
from crossgap.tasks.sawyer.ranges import HAND_NOISE, arm_ranges

_GOALS = {"easy": (0, 0), "intermediate": (-0.04465, 0.0585), "hard": (0.0837, -0.0578)}
_GOAL_HEIGHT = -0.049
_NEUTRAL_HEIGHT = 0.2158


class Reach(arm.HandTask):
    """Command: hand velocity (m/s). Observation: goal − hand (m), hand velocity; in hand axes."""

    model = "reach.xml"
    horizon = 50
    goals = tuple(_GOALS)
    traced = "hand"
    observed = arm.vector("goal_from_hand", "xyz", "m") | arm.vector("hand_velocity", "xyz", "m/s")
    commanded = arm.vector("hand", "xyz", "m/s")
    workspace = {"hand.pos.x": (0.15, 0.8), "hand.pos.y": (-0.2, 0.5), "hand.pos.z": (-0.08, 0.45)}
    training_steps = 50_000

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        start = np.full((len(ids), 3), _NEUTRAL_HEIGHT)
        start[:, :2] = arm.NEUTRAL_XY + rng.uniform(-0.1, 0.1, (len(ids), 2))
        self.place_hand(scene, ids, start)
        _set_goal(scene, ids, rng.uniform(-0.2, 0.2, (len(ids), 2)))

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        scene.qpos[ids] = arm.NEUTRAL_POSE
        _set_goal(scene, ids, _GOALS[goal])

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return [-arm.HAND_SPEED] * 3, [arm.HAND_SPEED] * 3

    def setpoint(self, scene: Scene, command: Array) -> Array:
        return self.track_velocity(scene, command @ arm.HAND_AXES)

    def measure(self, scene: Scene) -> Readings:
        return {
            "hand.pos": scene.site_pos("hand"),
            "hand.vel": scene.sensor("hand_velocity"),
            "goal.pos": scene.mocap_pos("goal"),
        }

    def observe(self, readings: Readings) -> Array:
        offset = readings["goal.pos"] - readings["hand.pos"]
        return np.concatenate(
            [offset @ arm.HAND_AXES, readings["hand.vel"] @ arm.HAND_AXES], axis=1
        )

    def score(self, scene: Scene, command: Array) -> Score:
        distance = arm.length(scene.mocap_pos("goal") - scene.site_pos("hand"))
        success = distance < 0.01
        on_table = scene.field("ncon") > 0  # only the gripper and the table can touch
        penalty = on_table + self.joints_near_limits(scene, 0.1).sum(axis=1)
        return Score(arm.SUCCESS_BONUS * success - distance - penalty, success, distance)

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        return arm_ranges("?") | HAND_NOISE


def _set_goal(scene: Scene, ids: Ids, offset: ArrayLike) -> None:
    goal = scene.mocap_pos("goal")
    goal[ids, :2], goal[ids, 2] = arm.NEUTRAL_XY + offset, _GOAL_HEIGHT
