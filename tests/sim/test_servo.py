import mujoco
import numpy as np
import pytest
from toys import fixed, hold, started

from crossgap import Regime, uniform


def literal_pid(simulator, setpoint, held, control_steps):
    """The servo as the paper's code runs it, one scalar simulation in plain MuJoCo."""
    model, data = simulator.model, simulator.scene.batch.get_data(0)
    kp, ki, kd = (simulator.parameters[f"servo.*.{gain}"][0] for gain in ("kp", "ki", "kd"))
    for _ in range(control_steps):
        mujoco.mj_forward(model, data)
        integral, last = np.zeros(7), None
        for tick in range(50):
            if tick % held == 0:
                speed = data.qvel[:7].copy()
                torque = kp * (setpoint - speed)
                if last is not None:
                    integral = np.clip(integral + ki * (setpoint - speed) * held * 0.002, -5, 5)
                    torque += integral - kd * (speed - last) / (held * 0.002)
                last = speed
            data.qfrc_applied[:7] = np.clip(torque, -5, 5) + data.qfrc_bias[:7]
            mujoco.mj_step(model, data)
    return data.qpos


@pytest.mark.parametrize("held", [1, 3, 6])
def test_reference_physics_is_the_literal_pid(held):
    simulator = started("slide", fixed({"servo.period": 0.002 * held}))
    expected = literal_pid(simulator, np.array([0, 0, 0, 0, 0, 0.3, -0.15]), held, 3)
    hold(simulator, [1, -0.5], 3)
    np.testing.assert_allclose(simulator.scene.qpos[0], expected, atol=1e-7)


def test_the_servo_inside_the_engine_tracks_the_literal_one():
    pair = [started("reach", "rfi", 16, physics) for physics in ("reference", "coarse")]
    reference, coarse = (
        hold(simulator, [0.5, -0.5, 0.7], 20)[-1].truth[:, :3] for simulator in pair
    )
    assert np.linalg.norm(reference - coarse, axis=1).max() < 0.005  # over a move of 0.2 m


def test_slide_keeps_a_slow_loops_chatter_on_coarse_physics():
    def drift(period, physics):
        simulator = started("slide", fixed({"servo.period": period}), 1, physics)
        start = simulator.scene.qpos[0, 1]
        hold(simulator, [0, 0.6], 20)
        return simulator.scene.qpos[0, 1] - start

    assert drift(0.01, "reference") > 20 * drift(0.002, "reference") > 0
    assert drift(0.01, "coarse") == pytest.approx(drift(0.01, "reference"), rel=0.2)


@pytest.mark.parametrize("task", ["reach", "slide"])
def test_coarse_steps_keep_every_control_period(task):
    jittery = Regime(extends=("dr",), parameters={"loop.jitter": uniform(0.005, 0.005)})
    pair = [started(task, jittery, 60, physics) for physics in ("reference", "coarse")]
    for simulator in pair:
        hold(simulator, 0, 10)
    reference, coarse = (simulator.scene.field("time") for simulator in pair)
    np.testing.assert_allclose(coarse, reference, atol=1e-9)
    rounded_up_mean = 0.002 / (1 - np.exp(-0.002 / 0.005))
    assert reference.mean() / 10 == pytest.approx(0.1 + rounded_up_mean, abs=6e-4)
