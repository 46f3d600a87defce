import os

import mujoco
import numpy as np
import pytest
from toys import Cart, Plain, fixed, hold, started, task_for

import crossgap
from crossgap import CrossgapError, Score

EVERYTHING = crossgap.Regime(extends=("dr", "erfi"))


def observations(simulator, steps=4):
    return np.array([step.observation for step in hold(simulator, 0.3, steps)])


def test_each_episode_redraws_start_and_physics():
    """Pitfall 7."""
    simulator, starts, masses = started(Cart, "dr"), set(), set()
    for _ in range(5):
        simulator.reset()
        mass = simulator.parameters["body.cart.mass"].item()
        assert simulator.scene.batch.get_model(0).body("cart").mass == pytest.approx(mass)
        starts.add(simulator.scene.qpos.item())
        masses.add(mass)
    assert len(starts) == len(masses) == 5


@pytest.mark.parametrize("task", [Cart, "push", "slide"])
def test_resetting_one_leaves_the_rest_bit_identical(task):
    """Pitfall 9."""
    touched, untouched = (started(task, EVERYTHING, 3, "coarse") for _ in range(2))
    for simulator in (touched, untouched):
        observations(simulator)
    assert touched.scene.field("qfrc_applied")[1].any()
    touched.reset([1])
    assert not touched.scene.field("qfrc_applied")[1].any()
    np.testing.assert_array_equal(touched.observation[::2], untouched.observation[::2])
    np.testing.assert_array_equal(observations(touched)[:, ::2], observations(untouched)[:, ::2])


def test_streams_are_separate_and_explicit():
    """Pitfall 10."""
    before = np.random.get_state()[1].copy()
    plain, noisy, stepped = (started(Cart, regime, 4, seed=3) for regime in ("nr", "dr", "dr"))
    np.testing.assert_array_equal(plain.truth, noisy.truth)
    observations(stepped)
    for simulator in (noisy, stepped):
        simulator.reset()
    np.testing.assert_array_equal(noisy.parameters.values, stepped.parameters.values)
    np.testing.assert_array_equal(noisy.observation, stepped.observation)
    assert not np.array_equal(plain.truth, started(Cart, "nr", 4, seed=4).truth)
    np.testing.assert_array_equal(np.random.get_state()[1], before)


@pytest.mark.parametrize("physics", ["reference", "coarse"])
def test_threads_do_not_change_results(physics):
    one, many = (started("push", EVERYTHING, 6, physics, threads=n) for n in (1, 3))
    np.testing.assert_array_equal(observations(one), observations(many))


class Remembering(Cart):
    def setup(self, scene):
        self.travelled = np.zeros(scene.count)

    def score(self, scene, command):
        self.travelled += np.abs(scene.qvel[:, 0])
        return Score(self.travelled, self.travelled > 1)


@pytest.mark.parametrize("task", [Remembering, "push", "slide"])
def test_a_restored_simulator_goes_on_bit_for_bit(task):
    original, copy = (started(task, EVERYTHING, 4, "coarse", seed=seed) for seed in (1, 2))
    observations(original)
    copy.restore(original.snapshot())
    for _ in range(2):
        for expected, step in zip(hold(original, 0.5, 3), hold(copy, 0.5, 3), strict=True):
            np.testing.assert_equal(step, expected)
        original.reset([0, 2])
        copy.reset([0, 2])


def test_the_horizon_truncates():
    steps = hold(started(Cart), 0, 30)
    assert [step.truncated.item() for step in steps] == [False] * 29 + [True]
    assert not any(step.terminated.item() for step in steps)


class NanReward(Cart):
    def score(self, scene, command):
        return Score(np.array([0, np.nan]), np.ones(2, bool))


class NanSensor(Cart):
    def measure(self, scene):
        return {"speed": np.where(scene.qvel * [[0], [1]] > 0, np.inf, 0)}


class Unbelievable(Cart):
    def score(self, scene, command):
        return Score(np.zeros(2), np.ones(2, bool), unstable=np.array([False, True]))


@pytest.mark.parametrize(
    ("task", "action"), [(NanReward, 1), (NanSensor, 1), (Unbelievable, 1), (Cart, np.nan)]
)
def test_bad_values_never_get_out(task, action):
    """Pitfall 14."""
    simulator = started(task, count=2)
    before = simulator.observation
    step = simulator.step([[1], [action]])
    assert step.broken.tolist() == step.truncated.tolist() == [False, True]
    assert all(np.isfinite(entry).all() for entry in step)
    np.testing.assert_array_equal(step.observation[1], before[1])
    assert not step.success[1]


def test_mujocos_silent_reset_counts_as_a_blow_up(tmp_path, monkeypatch):
    """Pitfall 15."""
    monkeypatch.chdir(tmp_path)
    simulator = started(Cart, count=2)
    simulator.scene.qvel[1] = 1e11
    (step,) = hold(simulator, 0, 1)
    assert np.abs(simulator.scene.qvel).max() < 1  # MuJoCo has already hidden it
    assert step.broken.tolist() == [False, True]
    simulator.reset(step.done)
    assert not hold(simulator, 0, 1)[0].broken.any()
    assert not os.listdir(tmp_path)


URDF = """
<robot name="pendulum">
  <link name="base"/>
  <link name="rod">
    <inertial>
      <mass value="1"/><inertia ixx=".5" iyy=".5" izz=".5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="pivot" type="revolute">
    <parent link="base"/><child link="rod"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="4" velocity="10"/>
  </joint>
</robot>
"""


def test_a_urdf_is_driven_up_to_its_effort_limit(tmp_path):
    task = task_for(tmp_path, URDF, "pendulum.urdf")
    assert hold(started(task), 0.5, 5)[-1].truth[0, 1] == pytest.approx(2 / 0.5 * 0.1)
    assert started(task, "dr", 4).parameters["body.rod.mass"].std() > 0


def test_a_urdf_finds_its_packages_meshes_and_its_base_does_not_jam_it(tmp_path):
    collision = (
        '<collision><geometry><mesh filename="package://arm/meshes/a.obj"/></geometry></collision>'
    )
    urdf = URDF.replace('<link name="base"/>', f'<link name="base">{collision}</link>')
    urdf = urdf.replace("</inertial>", "</inertial>" + collision)
    for folder in ("urdf", "meshes"):
        (tmp_path / folder).mkdir()
    task = task_for(tmp_path / "urdf", urdf, "pendulum.urdf")
    with pytest.raises(CrossgapError, match="needs package://arm/meshes/a"):
        started(task)
    (tmp_path / "meshes/a.obj").write_text("v 1 0 0\nv 0 1 0\nv -1 -1 -1\nv 0 0 1\n")
    assert hold(started(task), 0.5, 5)[-1].truth[0, 1] == pytest.approx(2 / 0.5 * 0.1)


class Loaded(Cart):
    parameters = {"push": 0.0}

    def setpoint(self, scene, command):
        return command + scene.parameters["task.push"]


def test_a_tasks_own_parameters_can_be_varied():
    assert hold(started(Loaded, fixed({"task.push": 1.5})), 0, 1)[0].truth[0, 1] == pytest.approx(
        0.15
    )


def test_outputs_are_current_on_first_use():
    simulator = started(Cart)
    hold(simulator, 1, 2)
    assert simulator.scene.site_pos("centre")[0, 0] == simulator.scene.qpos[0, 0] != 0


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (
            {"observe": lambda _, r: r["rail.pos"][:, 0]},
            r"observe\(\) has shape \(3,\).*\(3, size\)",
        ),
        ({"measure": lambda _, s: s.qpos}, "dict of named arrays"),
        ({"measure": lambda _, s: {"x": s.qpos[0]}}, r"measure\(\)\['x'\] has shape"),
        ({"measure": lambda _, s: {"x": s.site_pos("center")}}, "did you mean 'centre'"),
        ({"measure": lambda _, s: {"x": s.mocap_pos("cart")}}, "not a mocap body"),
        ({"score": lambda _, s, c: Score(s.qpos, s.qpos)}, r"reward has shape \(3, 1\)"),
        ({"score": lambda _, s, c: s.qpos[:, 0]}, "must return a crossgap.Score"),
        ({"setpoint": lambda _, s, c: np.hstack([c, c])}, r"setpoint\(\) has shape \(3, 2\)"),
        ({"command_limits": lambda _, m: ([1], [-1])}, "lower limits first"),
        ({"observe": lambda _, r: r["rial.pos"]}, "did you mean 'rail.pos'"),
        ({"ranges": lambda _, r: {"body.*.mass": (1, 2)}}, "dict from patterns to ranges"),
        ({"ranges": lambda _, r: {"body.*.mass": crossgap.scaled(2, 1)}}, "reversed"),
        ({"control_period": 0.015}, "whole multiple"),
        ({"coarse_timestep": -1}, "coarse_timestep"),
        ({"horizon": 2.5}, "horizon must be a positive whole number"),
        ({"model": "absent.xml"}, "no model file"),
    ],
)
def test_a_faulty_task_is_told_what_is_wrong(members, message):
    with pytest.raises(CrossgapError, match=message):
        hold(started(type("Faulty", (Cart,), members), count=3, physics="coarse"), 0, 1)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<mujoco><worldbody>", "MuJoCo cannot load"),
        ('<mujoco><worldbody><geom sise="1"/></worldbody></mujoco>', "sise"),
        ("<mujoco/>", "no actuators"),
        (
            '<mujoco><worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>'
            '<actuator><motor name="m" joint="j"/></actuator></mujoco>',
            "'m' has no ctrlrange",
        ),
    ],
)
def test_a_broken_model_is_named(tmp_path, xml, message):
    with pytest.raises(CrossgapError, match=message):
        started(task_for(tmp_path, xml, base=Plain))


def test_a_batch_that_cannot_fit_is_refused():
    with pytest.raises(CrossgapError, match=r"would need [\d,.]+ GB"):
        started(Cart, count=10**11)


def test_the_nominal_model_is_plain_mujoco():
    simulator = started(Cart)
    data = mujoco.MjData(simulator.model)
    data.qpos, data.ctrl = simulator.scene.qpos[0], -1.2
    mujoco.mj_step(simulator.model, data, 50)
    np.testing.assert_array_equal(hold(simulator, -0.6, 5)[-1].truth[0], [*data.qpos, *data.qvel])
