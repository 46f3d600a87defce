"""Head a thrown ball to a goal that the robot cannot see, and stay upright."""

import numpy as np

from crossgap import CrossgapError, Range, Readings, Scene, Score, Task, uniform
from crossgap.arrays import Array, Ids
from crossgap.tasks.heading import ball

JOINTS = ("waist", "neck", "hip", "knee", "ankle")
LEVELS = {
    "restitution": (0.6, 0.8),
    "goal_x": (1.5, 2.5),
    "goal_z": (0.8, 1.8),
    "throw_x": (2.1, 2.9),
    "throw_z": (1.2, 1.8),
}
_POSSIBLE = {
    "restitution": (0.15, 1.0),  # a softer bounce needs more than critical damping
    "goal_x": (-20.0, 20.0),
    "goal_z": (0.0, 20.0),
    "throw_x": (0.5, 20.0),
    "throw_z": (0.11, 20.0),
}
_ARRIVAL, _ARRIVAL_SPREAD, _FLIGHT_SECONDS = np.array([0.12, 1.78]), 0.02, 0.7
_BALL_RADIUS, _HEAD_RADIUS = 0.11, 0.12
_GOAL_RADIUS = 0.2
_LOWEST_HEAD = 0.7 * 1.58
_KICK = 0.5  # m/s
_JOINT_RANGE = 0.35
_PLANE = slice(0, 3, 2)


class Heading(Task):
    """Command: the angles of the five joints (rad).

    Observation, as x and z: the centre of mass, the head and the foot (m); then the joints' angles
    and velocities; the ball's position and velocity; and the previous action. A pair's second
    element, which logs call `.y`, is the height.
    """

    model = "monopod.xml"
    control_period = 0.04
    coarse_timestep = 0.004
    horizon = 60
    parameters = {name: sum(ends) / 2 for name, ends in LEVELS.items()}
    traced = "ball"
    observed = (
        {f"{point}.pos.{axis}": "m" for point in ("com", "head", "foot") for axis in "xy"}
        | {f"{joint}.pos": "rad" for joint in JOINTS}
        | {f"{joint}.vel": "rad/s" for joint in JOINTS}
        | {"ball.pos.x": "m", "ball.pos.y": "m", "ball.vel.x": "m/s", "ball.vel.y": "m/s"}
        | {f"action.{index}": "1" for index in range(len(JOINTS))}
    )
    commanded = dict.fromkeys(JOINTS, "rad")

    def setup(self, scene: Scene) -> None:
        self._thrown_speed, self._aim = np.zeros((2, scene.count))

    def reset(self, scene: Scene, ids: Ids, rng: np.random.Generator) -> None:
        factors = {name: scene.parameters[f"task.{name}"][ids, 0] for name in LEVELS}
        for name, (low, high) in _POSSIBLE.items():
            if len(wrong := factors[name][(factors[name] < low) | (factors[name] > high)]):
                raise CrossgapError(f"{name} must be from {low:g} to {high:g}, not {wrong[0]:g}")
        start = np.column_stack([factors["throw_x"], factors["throw_z"]])
        arrival = _ARRIVAL + rng.uniform(-_ARRIVAL_SPREAD, _ARRIVAL_SPREAD, start.shape)
        scene.qpos[ids, -2:] = start
        scene.qvel[ids, -2:] = ball.launch_velocity(start, arrival, _FLIGHT_SECONDS)
        goal = scene.mocap_pos("goal")
        goal[ids, 0], goal[ids, 2] = factors["goal_x"], factors["goal_z"]
        self._thrown_speed[ids], self._aim[ids] = scene.qvel[ids, -2], 0

    def setpoint(self, scene: Scene, command: Array) -> Array:
        pair = scene.model.pair("ball")
        damping = ball.contact_damping(scene.parameters["task.restitution"][:, 0], -pair.solref[0])
        scene.batch.expand("pair_solref")[:, pair.id, 1] = -damping
        return command

    def measure(self, scene: Scene) -> Readings:
        return {
            "com.pos": scene.field("subtree_com")[:, 1, _PLANE],
            "head.pos": scene.site_pos("head")[:, _PLANE],
            "foot.pos": scene.site_pos("foot")[:, _PLANE],
            **{f"{joint}.pos": scene.joint_pos(joint) for joint in JOINTS},
            **{f"{joint}.vel": scene.joint_vel(joint) for joint in JOINTS},
            "ball.pos": scene.qpos[:, -2:],
            "ball.vel": scene.qvel[:, -2:],
            "action": scene.field("ctrl") / _JOINT_RANGE,
        }

    def score(self, scene: Scene, command: Array) -> Score:
        """The aim is paid once, when the ball leaves the head, so a slow lob earns no more."""
        position, velocity = scene.qpos[:, -2:], scene.qvel[:, -2:]
        head = scene.site_pos("head")[:, _PLANE]
        offset = position - scene.mocap_pos("goal")[:, _PLANE]
        headed = np.abs(velocity[:, 0] - self._thrown_speed) > _KICK  # nothing else touches it
        flying = headed & (np.hypot(*(position - head).T) > _BALL_RADIUS + _HEAD_RADIUS)
        miss, when = ball.closest_approach(offset, velocity, -self.control_period)
        aim = np.where(flying, 0.3 * np.exp(-miss) + 0.7 * np.exp(-miss / 0.25), self._aim)
        fell = head[:, 1] < _LOWEST_HEAD
        passed = flying & (when <= 0)
        lost = (velocity[:, 1] < 0) & (position[:, 1] < np.where(headed, 0, head[:, 1] - 0.3))
        reward = aim - self._aim - 0.5 * fell - 0.002 * np.mean((command / _JOINT_RANGE) ** 2, 1)
        self._aim = aim
        success = passed & (miss < _GOAL_RADIUS) & ~fell
        cost = np.where(flying, miss, np.hypot(*offset.T))
        return Score(reward, success, cost, fell, finished=passed | lost)

    def privileged(self, scene: Scene) -> Array:
        """The root's motion, the ball's place beside the head, and the aim that was paid."""
        beside = scene.qpos[:, -2:] - scene.site_pos("head")[:, _PLANE]
        return np.column_stack([scene.qvel[:, :3], np.tanh(3 * beside), self._aim])

    def ranges(self, suggested: dict[str, Range]) -> dict[str, Range]:
        levels = {f"task.{name}": Range(values=ends) for name, ends in LEVELS.items()}
        return levels | {f"joint.{{{','.join(JOINTS)}}}.torque": uniform(0, 5)}
