"""An edited model must roll out like one compiled with the same values."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import fixed, hold, started, task_for

import crossgap
from crossgap.sim.fields.solids import SIZE_COUNT, unit_solid

SCENE = """
<mujoco>
  <option timestep="0.002" gravity="{gravity}"/>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 .1" friction="0.1 0.001 0.0001"/>
    <body name="block" pos="0 0 .06" euler="10 0 20">
      <freejoint name="block"/>
      <geom name="block" type="{shape}" size="{size}" {weight} condim="6" friction="{friction}"/>
    </body>
    <body name="arm" pos="-.25 0 .2">
      <joint name="hinge" axis="0 1 0" damping="{damping}" armature="{armature}"
             frictionloss="{frictionloss}" stiffness="{stiffness}"/>
      <inertial pos="{com}" mass="{mass}" diaginertia="{inertia} {inertia} {inertia}"/>
      <geom name="arm" type="capsule" size="{radius}" fromto="0 0 0 .3 0 0"/>
    </body>
  </worldbody>
  <tendon><fixed name="cable" {tendon}><joint joint="hinge" coef="2"/></fixed></tendon>
  <contact><pair name="hit" geom1="arm" geom2="block" friction="{pair} {pair} .005 0 0"/></contact>
  <actuator>
    <position name="servo" joint="hinge" kp="{kp}" kv="{kv}" ctrlrange="-1 1"
              forcerange="-{limit} {limit}"/>
  </actuator>
</mujoco>
"""
NOMINAL = {
    "gravity": "0 0 -9.81",
    "shape": "box",
    "size": ".04 .04 .04",
    "weight": 'density="500"',
    "friction": ".5 .01 .001",
    "damping": 0.1,
    "armature": 0.01,
    "frictionloss": 0,
    "stiffness": 0,
    "com": ".1 0 0",
    "mass": 1,
    "inertia": 0.01,
    "radius": 0.02,
    "pair": 1,
    "tendon": "",
    "kp": 8,
    "kv": 0.2,
    "limit": 3,
}
DOUBLE = crossgap.scaled(2, 2)
CASES = [
    ("geom.block.size", DOUBLE, {}, {"size": ".08 .08 .08"}),
    ("geom.block.size", DOUBLE, {"weight": 'mass=".3"'}, {"size": ".08 .08 .08"}),
    ("geom.block.size", DOUBLE, {"shape": "capsule", "size": ".02 .03"}, {"size": ".04 .06"}),
    ("geom.block.density", DOUBLE, {}, {"weight": 'density="1000"'}),
    ("body.block.mass", DOUBLE, {}, {"weight": 'density="1000"'}),
    ("body.arm.mass", DOUBLE, {}, {"mass": 2, "inertia": 0.02}),
    ("body.arm.com", crossgap.Range(values=(0.02,), mode="add"), {}, {"com": ".12 .02 .02"}),
    ("geom.block.friction", DOUBLE, {}, {"friction": "1 .01 .001"}),
    ("geom.block.spin_friction", DOUBLE, {}, {"friction": ".5 .02 .001"}),
    ("geom.block.roll_friction", DOUBLE, {}, {"friction": ".5 .01 .002"}),
    ("pair.hit.friction", crossgap.uniform(0.1, 0.1), {}, {"pair": 0.1}),
    ("joint.hinge.damping", DOUBLE, {}, {"damping": 0.2}),
    ("joint.hinge.armature", DOUBLE, {}, {"armature": 0.02}),
    ("joint.hinge.frictionloss", crossgap.uniform(0.3, 0.3), {}, {"frictionloss": 0.3}),
    ("joint.hinge.stiffness", crossgap.uniform(2, 2), {}, {"stiffness": 2}),
    *(
        (f"tendon.cable.{kind}", crossgap.uniform(0.2, 0.2), {}, {"tendon": f'{kind}="0.2"'})
        for kind in ("damping", "frictionloss", "stiffness")
    ),
    ("actuator.servo.kp", DOUBLE, {}, {"kp": 16}),
    ("actuator.servo.kv", DOUBLE, {}, {"kv": 0.4}),
    ("actuator.servo.strength", DOUBLE, {}, {"kp": 16, "kv": 0.4, "limit": 6}),
    ("world.gravity", DOUBLE, {}, {"gravity": "0 0 -19.62"}),
]


def plain_rollout(xml):
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    data.ctrl = 0.8
    mujoco.mj_step(model, data, 200)
    return data.qpos


@pytest.mark.parametrize(("name", "spread", "base", "edit"), CASES)
def test_edited_model_matches_a_fresh_compile(tmp_path, name, spread, base, edit):
    """Pitfalls 4 and 5."""
    nominal = SCENE.format(**NOMINAL | base)
    simulator = started(task_for(tmp_path, nominal), crossgap.Regime(parameters={name: spread}), 2)
    hold(simulator, 0.8, 20)
    expected = plain_rollout(SCENE.format(**NOMINAL | base | edit))
    np.testing.assert_allclose(simulator.scene.qpos[1], expected, atol=1e-7)
    assert np.abs(expected - plain_rollout(nominal)).max() > 1e-5


def test_size_is_refused_where_inertia_cannot_follow(tmp_path):
    """Pitfall 4."""
    xml = SCENE.format(**NOMINAL).replace(
        '<geom name="block"', '<geom size=".01"/><geom name="block"'
    )
    with pytest.raises(crossgap.CrossgapError, match="several geoms"):
        started(task_for(tmp_path, xml), fixed({"geom.block.size": 0.05}))


def test_a_thousand_resets_do_not_drift(tmp_path):
    """Pitfall 3."""
    ranges = {
        "body.*.com": crossgap.Range(range=(0, 0.01), mode="add"),
        "body.*.mass": crossgap.scaled(1, 1.1),
    }
    simulator = started(
        task_for(tmp_path, SCENE.format(**NOMINAL)), crossgap.Regime(parameters=ranges)
    )
    for _ in range(1000):
        simulator.reset()
    arm = simulator.scene.batch.get_model(0).body("arm")
    assert np.all((arm.ipos - [0.1, 0, 0] > 0) & (arm.ipos - [0.1, 0, 0] < 0.01))
    assert 1 < arm.mass[0] < 1.1
    np.testing.assert_allclose(arm.inertia, 0.01 * arm.mass[0])
    assert simulator.model.body("arm").mass == 1


@given(st.sampled_from(sorted(SIZE_COUNT)), st.lists(st.floats(0.01, 2), min_size=3, max_size=3))
def test_solids_match_mujoco(shape, size):
    spec = mujoco.MjSpec()
    spec.worldbody.add_body().add_geom(type=mujoco.mjtGeom(shape), size=size, density=1)
    model = spec.compile()
    mass, inertia = unit_solid(shape, np.array([size[: SIZE_COUNT[shape]]]))
    np.testing.assert_allclose(mass, model.body_mass[1])
    np.testing.assert_allclose(inertia[0], model.body_inertia[1])
