"""Slide a puck to a goal by tilting the panel it lies on."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from crossgap import Physics, Range, Readings, Scene, Score, uniform
from crossgap.arrays import Array, Ids
from crossgap.runtime.rotations import euler_angles, rotation_matrix
from crossgap.tasks.sawyer import arm
from crossgap.tasks.sawyer.ranges import arm_ranges, puck_ranges

_LEVEL_POSE = arm.NEUTRAL_POSE - np.array([0, 0, 0, 0, 0, np.pi / 2, 0])
_JOINT_SPEED = 0.3
_PANEL_HALF_THICKNESS = 0.002
_PUCK_REST_HEIGHT = 0.015 - 0.0002  # it starts slightly sunk
_FALL_COST = 0.866


class Slide(arm.SawyerTask):
    """Command: velocities of joints 5 and 6 (rad/s).

    Observation: the puck's position (m), sin 4θ and cos 4θ of its yaw, and its velocity (m/s),
    all in the goal's frame; then the angles and the velocities of joints 5 and 6.
    """

    model = "slide.xml"
    horizon = 60
    # A slow loop's chatter shakes and tilts the panel, so training has to see it.
    controller = arm.velocity_servo(continuous_bias=True, keeps_period=True)
    angles = ("puck.angle", "goal.angle")
    traced = "puck"
    observed = (
        arm.vector("puck_from_goal", "xyz", "m")
        | arm.SQUARE_SYMMETRY
        | arm.vector("puck_velocity", "xyz", "m/s")
        | {"j5.pos": "rad", "j6.pos": "rad", "j5.vel": "rad/s", "j6.vel": "rad/s"}
    )
    commanded = {"j5": "rad/s", "j6": "rad/s"}

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:
        super().build(spec, physics)
        panel = spec.body("hand").add_body(name="panel", pos=[0, 0, 0.175], quat=[0, 0, 1, 1])
        panel.add_geom(
            name="panel",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[0.135, 0.105, _PANEL_HALF_THICKNESS],
            density=500,
            friction=[0.1, 0.001, 0.0001],
            conaffinity=0,
            rgba=[0.85, 0.85, 0.8, 1],
        )
        panel.add_site(name="start", pos=[-0.085, -0.05, _PANEL_HALF_THICKNESS], size=[0.001] * 3)
        # The observed frame lies on the top face; the rewarded point is in the panel's middle.
        panel.add_site(name="goal_point", pos=[0.085, 0.05, 0], size=[0.001] * 3)
        panel.add_site(
            spec.find_default("goal"),
            name="goal",
            pos=[0.085, 0.05, _PANEL_HALF_THICKNESS],
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=[0.0155, 0.0005, 0],
        )

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        shift = rng.uniform(0, [0.002, 0.002, 0], (len(ids), 3))
        _arrange(scene, ids, shift, rng.uniform(-np.pi, np.pi, len(ids)))

    def reset_to_goal(self, scene: Scene, ids: Ids, rng: np.random.Generator, goal: str) -> None:
        _arrange(scene, ids, 0.0, -np.pi / 2)

    def command_limits(self, model: mujoco.MjModel) -> tuple[ArrayLike, ArrayLike]:
        return [-_JOINT_SPEED] * 2, [_JOINT_SPEED] * 2

    def setpoint(self, scene: Scene, command: Array) -> Array:
        return np.concatenate([np.zeros((scene.count, 5)), command], axis=1)

    def measure(self, scene: Scene) -> Readings:
        return {
            "puck.pos": scene.site_pos("puck"),
            "puck.angle": euler_angles(scene.site_axes("puck")),
            "puck.vel": scene.joint_vel("puck")[:, :3],
            "goal.pos": scene.site_pos("goal"),
            "goal.angle": euler_angles(scene.site_axes("goal")),
            "j5.pos": scene.joint_pos("j5"),
            "j6.pos": scene.joint_pos("j6"),
            "j5.vel": scene.joint_vel("j5"),
            "j6.vel": scene.joint_vel("j6"),
        }

    def observe(self, readings: Readings) -> Array:
        puck_x_axis = rotation_matrix(readings["puck.angle"])[:, :, 0]
        offset = readings["puck.pos"] - readings["goal.pos"]
        vectors = np.stack([offset, puck_x_axis, readings["puck.vel"]], axis=1)
        position, heading, velocity = np.unstack(
            vectors @ rotation_matrix(readings["goal.angle"]), axis=1
        )
        yaw = np.arctan2(heading[:, 1:2], heading[:, :1])
        joints = [readings[name] for name in ("j5.pos", "j6.pos", "j5.vel", "j6.vel")]
        return np.concatenate([position, arm.square_symmetry(yaw), velocity, *joints], axis=1)

    def score(self, scene: Scene, command: Array) -> Score:
        offset = scene.site_pos("puck") - scene.site_pos("goal_point")
        distance = arm.length(offset)
        success, fell = distance <= 0.023, np.abs(offset[:, 2]) > 0.5
        at_limit = self.joints_near_limits(scene, 0.03).any(axis=1)
        reward = arm.SUCCESS_BONUS * success - distance - 0.5 * fell - at_limit
        return Score(reward, success, np.where(fell, _FALL_COST, distance), fell)

    def privileged(self, scene: Scene) -> Array:
        """The arm's whole pose, which tilts the panel, and the draws that matter most."""
        draws = "{geom.puck.friction,geom.puck.density,servo.period,sensor.puck.pos.delay}"
        return np.concatenate([scene.qpos[:, :7], scene.parameters[draws]], axis=1)

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        encoders = {
            "sensor.j?.pos.noise": uniform(0.0005, 0.005),
            "sensor.j?.vel.noise": uniform(0.005, 0.005),
        }
        return arm_ranges("{5,6}") | encoders | puck_ranges("{puck,goal}", 900, (0.1, 0.85))


def _arrange(scene: Scene, ids: Ids, shift: Array | float, yaw: Array | float) -> None:
    scene.qpos[ids, :7] = _LEVEL_POSE
    scene.update_positions(ids)
    start = scene.site_pos("start")[ids] + np.array([0, 0, _PUCK_REST_HEIGHT])
    arm.set_puck(scene, ids, start + shift, yaw)
