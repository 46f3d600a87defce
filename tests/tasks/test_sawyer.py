"""The built-in tasks against the paper's figures and plain MuJoCo."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from toys import hold, started

from crossgap.tasks.sawyer import arm


def at_goal(task, goal, count=1):
    simulator = started(task, count=count)
    simulator.reset(goal=goal)
    return simulator


def test_the_neutral_pose():
    scene = at_goal("reach", "easy").scene
    np.testing.assert_allclose(scene.site_pos("hand")[0], [0.4496, 0.1603, 0.2158], atol=1e-4)
    np.testing.assert_allclose(scene.site_axes("hand")[0], arm.HAND_AXES, atol=5e-3)


def test_the_jacobian_is_mujocos():
    simulator = started("push", count=3)
    scene = simulator.scene
    linear, angular = scene.batch.jac(simulator.model.body("hand").id, scene.site_pos("hand"))
    expected = np.concatenate([linear, angular], axis=1)[..., :7]
    np.testing.assert_allclose(simulator.task.hand_jacobian(scene), expected, atol=1e-12)


def test_reach_observes_and_moves_in_hand_axes():
    simulator = at_goal("reach", "hard")
    start = simulator.observation[0]
    np.testing.assert_allclose(start, [-0.0578, 0.0837, 0.2648, 0, 0, 0], atol=2e-4)
    end = hold(simulator, [0.5, -0.2, 1], 10)[-1].observation[0]
    np.testing.assert_allclose(end[3:], [0.05, -0.02, 0.1], atol=0.004)
    np.testing.assert_allclose(start[:3] - end[:3], [0.05, -0.02, 0.1], atol=0.01)


def test_reach_rewards():
    steps = hold(at_goal("reach", "easy"), [0, 0, 1], 32)
    extras = np.round([step.reward[0] + step.cost[0] for step in steps], 6)
    assert list(dict.fromkeys(extras)) == [0, 0.1, -1]  # free, at the goal, on the table
    assert all(step.success[0] == (step.cost[0] < 0.01) for step in steps)


@pytest.mark.parametrize(
    ("goal", "distance"), [("easy", 0.2840), ("intermediate", 0.2605), ("hard", 0.3254)]
)
def test_an_unmoved_puck_costs_what_table_10_gives_uposi(goal, distance):
    assert hold(at_goal("push", goal), 0, 5)[-1].cost[0] == pytest.approx(distance, abs=2e-4)


def test_push_observes_and_moves_in_hand_axes():
    simulator = at_goal("push", "hard")
    expected = [0.03505, 0, 0.30445, -0.115, 0, 0, 0, 0, 0, 1]
    np.testing.assert_allclose(simulator.observation[0], expected, atol=1e-5)
    step = hold(simulator, [1, 0], 5)[-1]
    np.testing.assert_allclose(step.observation[0, 4:8], [0.1, 0, 0.1, 0], atol=0.012)
    assert simulator.scene.site_pos("tip")[0, 2] == pytest.approx(-0.194 + 0.007, abs=1e-3)
    gap = np.linalg.norm(step.truth[0, :2])
    assert step.reward[0] == pytest.approx(-step.cost[0] - 0.1 * gap, abs=2e-4)


def test_push_sees_a_square():
    simulator = at_goal("push", "easy")
    arm.set_puck(simulator.scene, [0], [[0.7, 0, -0.179]], np.pi + 0.1)
    observed = hold(simulator, 0, 1)[0].observation[0, 8:]
    np.testing.assert_allclose(observed, [np.sin(0.4), np.cos(0.4)], atol=1e-3)


def spans(values, low, high):
    margin = 0.06 * (np.array(high) - low)
    inside = (values >= np.array(low) - 1e-6).all() and (values <= np.array(high) + 1e-6).all()
    return (
        inside and (values.min(0) <= low + margin).all() and (values.max(0) >= high - margin).all()
    )


def test_training_starts_and_goals():
    reach, push = (started(task, count=300).scene for task in ("reach", "push"))
    assert spans(reach.site_pos("hand")[:, :2] - arm.NEUTRAL_XY, -0.1, 0.1)
    assert spans(reach.mocap_pos("goal")[:, :2] - arm.NEUTRAL_XY, -0.2, 0.2)
    assert spans(push.site_pos("hand")[:, :2], [0.44, -0.27], [0.68, -0.03])
    assert spans(push.mocap_pos("goal")[:, :2], [0.41, 0.07], [0.71, 0.23])
    offset = push.site_pos("puck") - push.site_pos("tip")
    assert spans(offset[:, :2], [0, 0.04625], [0.0012, 0.04725])
    for scene, height in ((reach, 0.2158), (push, -0.067)):
        np.testing.assert_allclose(scene.site_pos("hand")[:, 2], height, atol=1e-5)
        assert np.abs(scene.site_axes("hand") - arm.HAND_AXES).max() < 1e-4


def test_the_panel_starts_level():
    simulator = at_goal("slide", "default")
    scene = simulator.scene
    np.testing.assert_allclose(scene.body_pos("panel")[0], [0.759, 0.1603, 0.3505], atol=5e-4)
    np.testing.assert_allclose(
        scene.body_axes("panel")[0].T, [[0, -1, 0], [1, 0, 0], [0, 0, 1]], atol=5e-3
    )
    expected = [-0.17, -0.1, 0.0148, 0, 1, 0, 0, 0, 0.57 - np.pi / 2, 3.3161, 0, 0]
    np.testing.assert_allclose(simulator.observation[0], expected, atol=0.02)
    assert hold(simulator, 0, 10)[-1].cost[0] == pytest.approx(0.198, abs=1e-3)
    assert simulator.model.body("puck").mass[0] == pytest.approx(0.037, abs=1e-4)


def test_slide_observes_in_the_goals_frame():
    simulator = started("slide")
    observed = hold(simulator, [0.6, -1], 12)[-1].observation[0]
    model, data = simulator.model, simulator.scene.batch.get_data(0)
    mujoco.mj_forward(model, data)
    to_goal = Rotation.from_matrix(data.site("goal").xmat.reshape(3, 3)).inv()
    yaw = (to_goal * Rotation.from_quat(data.qpos[10:], scalar_first=True)).as_euler("xyz")[2]
    position = to_goal.apply(data.qpos[7:10] - data.site("goal").xpos)
    motion = [*to_goal.apply(data.qvel[7:10]), *data.qpos[5:7], *data.qvel[5:7]]
    np.testing.assert_allclose(
        observed, [*position, np.sin(4 * yaw), np.cos(4 * yaw), *motion], atol=1e-9
    )
    np.testing.assert_allclose(observed[10:], [0.18, -0.3], atol=0.01)
    assert np.linalg.norm(observed[5:8]) > 0.05


@pytest.mark.parametrize("physics", ["reference", "coarse"])
def test_the_puck_slides_at_the_angle_of_friction_and_falls(physics):
    simulator = started("slide", physics=physics)
    simulator.reset(goal="default")
    steps = hold(simulator, [0, -0.5], 45)
    slipping = next(step for step in steps if abs(step.truth[0, 0] + 0.17) > 0.003)
    assert abs(slipping.truth[0, 9] - 3.3161) == pytest.approx(np.arctan(0.3), abs=0.05)
    fall = next(step for step in steps if step.terminated[0])
    assert (fall.fell[0], fall.cost[0]) == (True, 0.866)
    assert fall.reward[0] < -1


ARM = {
    "loop.jitter": (0, 0.01),
    "servo.period": (0.002, 0.012),
    "action.noise": (0.01, 0.1),
    "action.gain_noise": (0.005, 0.02),
    "action.offset": (-0.05, 0.05),
    "joint.j5.torque": (0, 1.5),
    "body.link5.mass": (0.98 * 1.5625, 1.02 * 1.5625),
    "joint.j5.damping": (0.5 * 0.126808, 2 * 0.126808),
    "joint.j5.armature": (0.66 * 0.259623, 1.5 * 0.259623),
    "joint.j5.frictionloss": (0.66 * 0.000425, 1.5 * 0.000425),
    "servo.j5.kp": (0.66 * 28.2424, 1.5 * 28.2424),
    "servo.j5.ki": (0.66 * 2.18659, 1.5 * 2.18659),
    "servo.j5.kd": (0.66 * 0.20363, 1.5 * 0.20363),
}
HAND = {"sensor.hand.pos.noise": (0.0005, 0.001), "sensor.hand.vel.noise": (0.0005, 0.001)}
PUCK = {
    "joint.puck.force": (0, 0.0011),
    "joint.puck.torque": (0, 0.0005),
    "sensor.puck.pos.delay": (0, 0.2),
    "sensor.puck.pos.noise": (0.0005, 0.001),
    "sensor.puck.vel.noise": (0.0005, 0.0015),
    "sensor.puck.angle.noise": (0.005, 0.05),
    "geom.puck.spin_friction": (0.001, 0.3),
}
TABLES = {
    "reach": ARM | HAND,
    "push": ARM
    | HAND
    | PUCK
    | {
        "sensor.hand.vel.delay": (0, 0.1),
        "geom.puck.density": (100, 800),
        "geom.puck.friction": (0.01, 0.8),
    },
    "slide": ARM
    | PUCK
    | {
        "sensor.j6.pos.noise": (0.0005, 0.005),
        "sensor.j6.vel.noise": (0.005, 0.005),
        "sensor.goal.angle.delay": (0, 0.2),
        "geom.puck.density": (100, 900),
        "geom.puck.friction": (0.1, 0.85),
    },
}


@pytest.mark.parametrize("task", TABLES)
@pytest.mark.parametrize("regime", ["nr", "dr", "rfi", "rfi+"])
def test_regimes_follow_tables_4_to_6(task, regime):
    parameters = started(task, regime, 400, "coarse").parameters
    for name, (low, high) in TABLES[task].items():
        users = ("dr", "rfi+") if name.startswith("sensor") else ("dr",)
        if name.endswith(("torque", "force")):
            users = ("rfi", "rfi+")
        if regime in users:
            assert spans(parameters[name].ravel(), low, high), name
        else:
            assert (parameters[name] == parameters.nominal[parameters.columns(name)]).all(), name
    varies_the_shoulder = np.ptp(parameters["joint.j1.{torque,damping}"], axis=0).any()
    assert varies_the_shoulder == (task != "slide" and regime != "nr")
