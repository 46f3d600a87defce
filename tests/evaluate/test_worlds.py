"""Each effect against its closed form."""

import numpy as np
import pytest
from toys import Cart, hold, task_for

import crossgap
from crossgap import CrossgapError, World
from crossgap.evaluate.worlds.world import TARGETS, reference_simulator

TABLE = """<mujoco><option timestep="0.002" cone="elliptic"/><worldbody>
  <geom name="table" type="plane" size="1 1 1" friction="0.01"/>
  <body name="puck" pos="0.02 0.02 0.02"><freejoint name="puck"/>
    <geom name="puck" type="box" size=".02 .02 .02" friction="0.5"/></body>
  <body name="slider" pos="0 1 1"><joint name="x" type="slide" axis="1 0 0"/>
    <geom name="tool" type="box" size=".1 .1 .1" mass="2"/></body>
  </worldbody><actuator><motor name="motor" joint="x" ctrlrange="-4 4"/></actuator></mujoco>"""


@pytest.fixture
def world(tmp_path):
    def simulator(count=1, attributes=(), **effects):
        task = task_for(tmp_path, TABLE, tool="tool", **dict(attributes))
        result = reference_simulator(task, World(effects=effects), count)
        result.reset()
        return result

    return simulator


def speed(simulator):
    return simulator.scene.joint_vel("x")[0, 0]


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ({}, 2.0),
        ({"weakness": 0.25}, 1.5),
        ({"payload": 0.25}, 1.6),
        ({"stiction": 0.1}, 1.8),
        ({"latency": 0.1}, 1.8),
        ({"lag": 0.2}, 2 * (1 - 0.2 * (1 - np.exp(-5)))),
        ({"tilt": 0.1}, 2 + 9.81 * np.sin(0.1) / 2**0.5),
    ],
)
def test_the_speed_after_a_second_of_full_force(world, effects, expected):
    simulator = world(**effects)
    hold(simulator, 1, 50)
    assert speed(simulator) == pytest.approx(expected, rel=0.005)


def test_encoders_show_steps_and_backlash_but_the_truth_does_not(world):
    for effects in ({"encoder_step": 0.01}, {"backlash": 0.01}):
        simulator = world(**effects)
        seen = hold(simulator, 1, 23)[-1].observation[0, 7]
        true = simulator.scene.joint_pos("x")[0, 0]
        assert seen == pytest.approx(true - 0.005 if "backlash" in effects else round(true, 2))


def test_a_velocity_servo_loses_the_backlash_at_each_reversal(world):
    servo = {"controller": crossgap.VelocityServo(["x"], 500, 0, 0, 500)}
    ends = []
    for backlash in (0, 0.02):
        simulator = world(attributes=servo, backlash=backlash)
        for action, steps in ((0.2, 20), (-0.2, 10), (0, 5)):
            hold(simulator, action, steps)
        ends.append(simulator.scene.joint_pos("x")[0, 0])
    assert ends[1] - ends[0] == pytest.approx(-0.01 + 0.02, abs=1e-4)


def test_frames_of_loose_objects_are_dropped_at_the_stated_rate(world):
    simulator = world(50, dropped_frames=0.3)
    simulator.scene.joint_pos("puck")[:, 2] = 100
    seen = np.array([step.observation for step in hold(simulator, 1, 40)])[10:]
    repeats = (np.diff(seen[..., [2, 7]], axis=0) == 0).mean(axis=(0, 1))
    assert repeats == pytest.approx([0.3, 0], abs=0.03)


def test_shapes_and_surfaces(world):
    simulator = world(patchiness=0.4, off_centre=0.5, tool_width=1.5)
    hold(simulator, 0, 1)
    model = simulator.scene.batch.get_model(0)
    assert model.geom("puck").friction[0] == pytest.approx(0.7)  # a quarter of a patch each way
    assert model.geom("tool").size == pytest.approx([0.15, 0.15, 0.1])
    assert np.linalg.norm(model.body("puck").ipos) == pytest.approx(0.5 * 0.04 / 6**0.5)


@pytest.mark.parametrize("task", ["reach", "push", "slide", "heading"])
def test_every_target_world_changes_every_task_and_is_stable(task):
    def motion(name):
        simulator = reference_simulator(crossgap.load_task(task), World.load(name), threads=1)
        simulator.reset(goal=simulator.task.goals[0])
        assert not any(step.broken for step in hold(simulator, 0.5, 5))
        return simulator.scene.qpos.tobytes()

    assert len({motion(name) for name in ("nominal", *TARGETS)}) == len(TARGETS) + 1


def test_a_world_is_a_file_or_a_name_and_is_never_trained_in(cart_run, tmp_path):
    (tmp_path / "weak.toml").write_text("[effects]\nweakness = 0.9")
    weak, nominal = (cart_run.evaluate(5, world=w) for w in (tmp_path / "weak.toml", "Nominal"))
    assert weak.regime == "weak" and weak.cumulative_cost > 1.5 * nominal.cumulative_cost
    with pytest.raises(CrossgapError, match="did you mean 'worn'"):
        cart_run.evaluate(world="wron")
    for regime in (World.load("mild"), tmp_path / "weak.toml"):
        with pytest.raises(CrossgapError, match=r"not a regime|unknown key 'effects'"):
            crossgap.train(Cart, regime=regime, out=tmp_path / "run")


def test_a_sweep_is_an_evaluation_at_each_value(cart_run):
    sweep = cart_run.sweep(["body.cart.mass=1:30"], trials=4)
    (axis,) = sweep.axes
    assert (axis.mode, axis.trained) == ("scale", (0.9, 1.1))
    assert sweep.success[0][0] > 0.7 and sweep.success[-1][0] == 0
    assert np.shape(cart_run.sweep(["body.cart.mass", "action.delay=0:0.3"], 1).success) == (5, 5)
    with pytest.raises(CrossgapError, match="must be above 0"):
        cart_run.sweep(["body.cart.mass=-1:1"])
