"""What the three tasks share: the arm, its servo and Cartesian control of its hand."""

import mujoco
import numpy as np

from crossgap import Physics, Readings, Scene, Task, VelocityServo
from crossgap.arrays import Array, Ids
from crossgap.runtime.cartesian import joint_velocities
from crossgap.runtime.rotations import euler_angles

JOINTS = [f"j{index}" for index in range(7)]
NEUTRAL_POSE = np.array([0, -1.18, 0, 2.18, 0, 0.57, 3.3161])
NEUTRAL_XY = np.array([0.44969, 0.16030])
HAND_AXES = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
"""The hand's orientation at the neutral pose. It is its own inverse."""
HAND_SPEED = 0.1
SUCCESS_BONUS = 0.1
SQUARE_SYMMETRY = {"sin_4_yaw": "1", "cos_4_yaw": "1"}
_NEWTON_STEPS = 5
# ω @ (r @ _CROSS).reshape(3, 3) is ω × r, and much quicker than np.cross.
_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def vector(name: str, axes: str, unit: str) -> dict[str, str]:
    """The units of a vector's elements, for `observed` and `commanded`."""
    return {f"{name}.{axis}": unit for axis in axes}


def velocity_servo(**options: bool) -> VelocityServo:
    """The paper's calibrated velocity PID, limited to 5 N·m on every joint."""
    return VelocityServo(
        JOINTS,
        kp=[85.5378, 77.2400, 53.5080, 48.8937, 35.7707, 28.2424, 16.2835],
        ki=[4.58211, 2.57670, 4.30959, 2.91439, 3.14960, 2.18659, 1.71284],
        kd=[0.098086, 0.042386, 0, 0.045220, 0.203121, 0.203630, 0.084427],
        torque_limit=5.0,
        **options,
    )


class SawyerTask(Task):
    """The arm is the first seven joints of each model."""

    control_period = 0.1
    coarse_timestep = 0.02
    controller = velocity_servo()

    def build(self, spec: mujoco.MjSpec, physics: Physics) -> None:
        if physics == "coarse":
            # Solving contacts together with the servo's damping keeps a resting puck from creeping.
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
            spec.option.tolerance = 1e-4

    def joints_near_limits(self, scene: Scene, margin: float) -> Array:
        """(simulations, 7): whether each joint is within `margin` radians of a limit."""
        low, high = scene.model.jnt_range[:7].T
        angles = scene.qpos[:, :7]
        return (angles < low + margin) | (angles > high - margin)


class HandTask(SawyerTask):
    """A task that commands the hand's velocity."""

    def setup(self, scene: Scene) -> None:
        self._base = scene.model.body("link0").id
        self._joint_command = np.zeros((scene.count, len(JOINTS)))

    def internals(self, scene: Scene) -> Readings:
        """Joint angles and velocities, and the joint velocities that were last commanded."""
        started = scene.field("time")[:, None] > 0
        kinds = {"pos": scene.qpos, "vel": scene.qvel, "last_cmd": self._joint_command * started}
        return {
            f"{joint}.{kind}": values[:, index : index + 1]
            for kind, values in kinds.items()
            for index, joint in enumerate(JOINTS)
        }

    def hand_jacobian(self, scene: Scene, ids: Ids | slice = slice(None)) -> Array:
        """(simulations, 6, 7) at the hand's origin, in base axes, linear rows first."""
        # MuJoCo holds each joint's motion as (angular, linear) about the arm's centre of mass.
        motion = scene.field("cdof")[ids, :7]
        lever = scene.site_pos("hand")[ids] - scene.field("subtree_com")[ids, self._base]
        jacobian = motion[..., [3, 4, 5, 0, 1, 2]]
        jacobian[..., :3] += motion[..., :3] @ (lever @ _CROSS).reshape(-1, 3, 3)
        return jacobian.mT

    def track_velocity(self, scene: Scene, velocity: Array) -> Array:
        """Joint velocities that move the hand at `velocity` (base axes) and keep it upright."""
        error = HAND_AXES @ np.ascontiguousarray(scene.site_axes("hand").mT)
        twist = np.concatenate([velocity, euler_angles(error @ error @ error)], axis=1)
        self._joint_command = joint_velocities(self.hand_jacobian(scene), twist)
        return self._joint_command

    def place_hand(self, scene: Scene, ids: Ids, position: Array) -> None:
        """Put the upright hand at `position` (len(ids), 3), by Newton steps from neutral."""
        scene.qpos[ids, :7] = NEUTRAL_POSE
        for _ in range(_NEWTON_STEPS):
            scene.update_positions(ids)
            turn = euler_angles(HAND_AXES @ scene.site_axes("hand")[ids].mT)
            error = np.concatenate([position - scene.site_pos("hand")[ids], turn], axis=1)
            scene.qpos[ids, :7] += joint_velocities(self.hand_jacobian(scene, ids), error)


def set_puck(scene: Scene, ids: Ids, position: Array, yaw: Array | float) -> None:
    """Lay the puck flat at `position` (len(ids), 3), turned by `yaw` radians."""
    pose = scene.joint_pos("puck")
    pose[ids, :3] = position
    pose[ids, 3], pose[ids, 6] = np.cos(yaw / 2), np.sin(yaw / 2)


def square_symmetry(yaw: Array) -> Array:
    """sin 4θ and cos 4θ, (simulations, 2), for (simulations, 1) angles."""
    return np.concatenate([np.sin(4 * yaw), np.cos(4 * yaw)], axis=1)


def length(vectors: Array) -> Array:
    """Euclidean length of each row."""
    return np.sqrt(np.vecdot(vectors, vectors))
