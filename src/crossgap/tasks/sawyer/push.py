"""Push a square puck across the table to a goal with the closed fingers."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap import Range, Readings, Scene, Score
from crossgap.arrays import Array, Ids
from crossgap.tasks.sawyer import arm
from crossgap.tasks.sawyer.ranges import HAND_NOISE, arm_ranges, puck_ranges

_GOALS = {"easy": (0.003, 0.1515), "intermediate": (0.095, 0.1101), "hard": (-0.115, 0.172)}
_HAND_HEIGHT = -0.067
_PUCK_HEIGHT = -0.179
_HEIGHT_GAIN = 2.0
_BLOW_UP_REWARD = -2.5


class Push(arm.HandTask):
    """Command: planar hand velocity (m/s), in hand axes.

    Observation, x and y in hand axes: puck − hand, goal − puck (m), hand velocity, puck velocity
    (m/s), then sin 4θ and cos 4θ of the puck's yaw.
    """

    model = "push.xml"
    horizon = 80
    goals = tuple(_GOALS)
    angles = ("puck.angle",)
    traced = "puck"
    tool = "{left,right}_{finger,tip}"
    observed = (
        arm.vector("puck_from_hand", "xy", "m")
        | arm.vector("goal_from_puck", "xy", "m")
        | arm.vector("hand_velocity", "xy", "m/s")
        | arm.vector("puck_velocity", "xy", "m/s")
        | arm.SQUARE_SYMMETRY
    )
    commanded = arm.vector("hand", "xy", "m/s")
    workspace = {"hand.pos.x": (0.2, 0.85), "hand.pos.y": (-0.4, 0.5)}
    training_steps = 180_000
    paper_episodes = 36_000

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        pairs = (len(ids), 2)
        hand = np.array([0.56, -0.15]) + rng.uniform(-0.12, 0.12, pairs)
        puck = hand + rng.uniform([0, 0.04625], [0.0012, 0.04725], pairs)
        yaw = np.pi / 2 + rng.uniform(-np.pi / 6, np.pi / 6, len(ids))
        goal = np.array([0.56, 0.15]) + rng.uniform([-0.15, -0.08], [0.15, 0.08], pairs)
        self._arrange(scene, ids, hand, puck, yaw, goal)

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        hand = arm.NEUTRAL_XY + np.array([0, -0.1675])
        puck = hand + np.array([0, 0.03505])
        self._arrange(scene, ids, hand, puck, np.pi / 2, arm.NEUTRAL_XY + _GOALS[goal])

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return [-arm.HAND_SPEED] * 2, [arm.HAND_SPEED] * 2

    def setpoint(self, scene: Scene, command: Array) -> Array:
        velocity = command @ arm.HAND_AXES[:2]
        velocity[:, 2] = _HEIGHT_GAIN * (_HAND_HEIGHT - scene.site_pos("hand")[:, 2])
        return self.track_velocity(scene, velocity)

    def measure(self, scene: Scene) -> Readings:
        axes = scene.site_axes("puck")
        return {
            "hand.pos": scene.site_pos("hand")[:, :2],
            "hand.vel": scene.sensor("hand_velocity")[:, :2],
            "puck.pos": scene.site_pos("puck")[:, :2],
            "puck.vel": scene.joint_vel("puck")[:, :2],
            "puck.angle": np.arctan2(axes[:, 1, :1], axes[:, 0, :1]),
            "goal.pos": scene.mocap_pos("goal")[:, :2],
        }

    def observe(self, readings: Readings) -> Array:
        puck = readings["puck.pos"]
        planar = [
            puck - readings["hand.pos"],
            readings["goal.pos"] - puck,
            readings["hand.vel"],
            readings["puck.vel"],
        ]
        in_hand_axes = [vector[:, ::-1] for vector in planar]
        yaw = readings["puck.angle"] - np.pi / 2
        return np.concatenate([*in_hand_axes, arm.square_symmetry(yaw)], axis=1)

    def score(self, scene: Scene, command: Array) -> Score:
        puck = scene.site_pos("puck")[:, :2]
        distance = arm.length(scene.mocap_pos("goal")[:, :2] - puck)
        gap = arm.length(scene.site_pos("tip")[:, :2] - puck)
        success = distance < 0.03
        at_limit = self.joints_near_limits(scene, 0.05).any(axis=1)
        reward = arm.SUCCESS_BONUS * success - distance - 0.1 * gap - at_limit
        return Score(reward, success, distance, unstable=reward < _BLOW_UP_REWARD)

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        hand_delay = {"sensor.hand.*.delay": Range(values=(0, 0.1), shared=True)}
        return arm_ranges("?") | HAND_NOISE | hand_delay | puck_ranges("puck", 800, (0.01, 0.8))

    def _arrange(
        self, scene: Scene, ids: Ids, hand: Array, puck: Array, yaw: Array | float, goal: Array
    ) -> None:
        def at_height(planar: Array, height: float) -> Array:
            points = np.full((len(ids), 3), height)
            points[:, :2] = planar
            return points

        self.place_hand(scene, ids, at_height(hand, _HAND_HEIGHT))
        arm.set_puck(scene, ids, at_height(puck, _PUCK_HEIGHT), yaw)
        scene.mocap_pos("goal")[ids] = at_height(goal, _PUCK_HEIGHT)
