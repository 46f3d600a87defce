"""Recording in a simulated world, and finding that world again."""

import tomllib

import numpy as np
import polars as pl
import pytest
from rigs import pendulum, saved, solved, task_of
from toys import SWING_UP, fixed, started

import crossgap
from crossgap.calibrate.calibration import load_problem
from crossgap.tasks.sawyer.arm import JOINTS, NEUTRAL_POSE


def world_of(folder):
    return tomllib.loads((folder / "world.toml").read_text())["base"]


def test_the_sawyer_runs_the_papers_thirteen(tmp_path):
    logs = [pl.read_csv(path) for path in crossgap.record("reach", tmp_path, "nr")]
    # Each log also has a row at rest and a row for its last state.
    assert [len(log) - 2 for log in logs] == [50] * 4 + [36] * 7 + [24, 18]
    assert logs[0].select(f"{j}.pos" for j in JOINTS).row(0) == pytest.approx(NEUTRAL_POSE)
    sine = 0.2 * np.sin(2 * np.pi * 0.3 * np.arange(50) / 10)
    np.testing.assert_allclose(logs[1]["j4.cmd"][1:-1], sine, atol=1e-12)
    hand = logs[6].select(f"hand.pos.{axis}" for axis in "xyz").to_numpy()
    # 3 s at 0.05 × (-1, 1, 1) m/s in hand axes: x and y swap, and z points down.
    np.testing.assert_allclose(hand[-1] - hand[0], [0.15, -0.15, -0.15], atol=0.012)


@pytest.mark.parametrize(
    "actuator", ['motor ctrlrange="-9 9"', 'position kp="20" ctrlrange="-1 1"']
)
def test_sweeps_move_a_joint_widely_but_within_its_limits(actuator, tmp_path):
    xml = pendulum('range="-0.2 0.9" damping="0.1"', f'<{actuator} name="motor" joint="hinge"/>')
    paths = crossgap.record(task_of(saved(tmp_path, "arm.xml", xml)), tmp_path / "logs")
    angles = np.array([pl.read_csv(path)["hinge.pos"] for path in paths])
    assert angles.shape == (8, 401)
    assert angles.min() > -0.2 and angles.max() < 0.9 and np.ptp(angles, axis=1).min() > 0.3


def test_runs_that_meet_a_limit_are_cut_short_with_a_warning(tmp_path):
    xml = pendulum('range="0.1 3"', '<motor name="motor" joint="hinge" ctrlrange="-0.1 0.1"/>')
    with pytest.warns(UserWarning, match="8 of 8 runs were cut short: a joint reached its limit"):
        paths = crossgap.record(task_of(saved(tmp_path, "weak.xml", xml)), tmp_path / "logs")
    assert min(pl.read_csv(path)["hinge.pos"].min() for path in paths) > 0.09


def test_a_recorded_world_is_found_again(tmp_path):
    paths = crossgap.record(SWING_UP, tmp_path, seed=1)
    world, values = world_of(tmp_path), solved(SWING_UP, paths[:2])[1]
    assert values == pytest.approx({name: world[name] for name in values}, rel=0.15)


def test_a_servos_gain_delay_noise_and_jitter_are_found_and_trained_on(tmp_path):
    hidden = {"servo.j3.kp": 25.0, "action.delay": 0.13, "loop.jitter": 0.005}
    hidden |= {
        "sensor.j?.pos.noise": 1e-4,
        "sensor.hand.pos.noise": 1e-3,
        "sensor.hand.pos.delay": 0.2,
    }
    paths = crossgap.record("reach", tmp_path / "logs", fixed(hidden))
    choices = {"servo.j3.kp": {}, "action.delay": {}}
    result = crossgap.calibrate_model("reach", paths[:4], tmp_path / "out", parameters=choices)
    assert result["servo.j3.kp"].value == pytest.approx(25, rel=0.05)
    assert result.gap.delay == pytest.approx(0.13, abs=0.005)
    assert result.gap.jitter == pytest.approx(0.005, rel=0.3)
    assert result.gap.lags == {"hand.pos": pytest.approx(0.2, abs=0.02)}
    assert result.gap.noise["j2.pos"] == pytest.approx(1e-4, rel=0.2)
    assert result.gap.noise["hand.pos"] == pytest.approx(1e-3, rel=0.2)

    regime = crossgap.Regime.load(tmp_path / "out/regime.toml")
    assert started("push", regime, 50, "coarse").parameters["servo.j3.kp"].mean() == pytest.approx(
        25, 0.06
    )
    fitted = fixed({name: result[name].value for name in choices})
    pair = [started("reach", r) for r in (regime.model_copy(update={"parameters": {}}), fitted)]
    for action in np.random.default_rng(0).uniform(-1, 1, (5, 1, 3)):
        np.testing.assert_allclose(*(simulator.step(action).truth for simulator in pair), atol=1e-5)


def test_the_pucks_friction_is_found_from_tilts(tmp_path):
    world = fixed({"geom.puck.friction": 0.55, "sensor.puck.{pos,vel}.noise": 5e-4})
    tilts = [path for path in crossgap.record("slide", tmp_path, world) if "tilt" in path.name]
    assert "geom.puck.friction" in [u.name for u in load_problem("slide", tilts[:1]).unknowns.all]
    values = solved("slide", tilts[:4], parameters={"geom.puck.friction": {}})[1]
    assert values["geom.puck.friction"] == pytest.approx(0.55, rel=0.1)
