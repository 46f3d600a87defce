"""Noise, delays, forces and timing, against closed forms on a 1 kg cart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from toys import Cart, fixed, hold, started

from crossgap import Regime, uniform
from crossgap.sim.delay import DelayLine


def velocity_gains(simulator, action, steps):
    """(steps, simulations) mean force over each control step, in newtons."""
    speeds = [step.truth[:, 1] for step in hold(simulator, action, steps)]
    return np.diff(speeds, axis=0, prepend=0) / 0.1


def is_uniform(samples, low, high):
    return stats.kstest(samples.ravel(), stats.uniform(low, high - low).cdf).pvalue > 0.001


@pytest.mark.parametrize("parameter", ["sensor.rail.vel.delay", "action.delay"])
@pytest.mark.parametrize(
    ("delay", "seen"),
    [(0, [1, 1, 1, 1]), (0.1, [0, 1, 1, 1]), (0.3, [0, 0, 0, 1]), (0.125, [0, 0.75, 1, 1])],
)
def test_an_impulse_arrives_after_its_delay(parameter, delay, seen):
    """Pitfall 8: neither reading nor resetting a neighbour advances the delay."""
    simulator, speeds = started(Cart, fixed({parameter: delay}), 2), []
    for action in (1, 0, 0, 0):
        hold(simulator, action, 1)
        simulator.reset([1])
        simulator.reset([1])
        speeds.append(simulator.observation[0, 1])
    np.testing.assert_allclose(speeds, 0.2 * np.array(seen), atol=1e-12)


def test_a_delay_starts_from_the_reset_value():
    simulator = started(Cart, fixed({"sensor.*.delay": 0.2}))
    hold(simulator, 1, 5)
    first = simulator.reset()
    np.testing.assert_array_equal(hold(simulator, 1, 2)[-1].observation, first)


@given(st.floats(0, 5))
def test_a_delayed_ramp_is_the_ramp_shifted(delay):
    line = DelayLine(1, 1, 5)
    line.reset(np.array([0]), 0.0, np.array([[delay]]))
    for time in range(1, 9):
        line.push(np.array([[time]]))
        assert line.read().item() == pytest.approx(max(time - delay, 0), abs=1e-8)


def test_a_delayed_angle_takes_the_short_way_round():
    line = DelayLine(1, 1, 1, angles=np.array([0]))
    line.reset(np.array([0]), 3.1, np.array([[0.5]]))
    line.push(np.array([[-3.1]]))
    assert np.cos(line.read().item()) == pytest.approx(-1)


def test_sensor_noise_is_gaussian_independent_and_kept_from_rewards():
    simulator = started(Cart, fixed({"sensor.*.noise": 0.3}), 2000)
    (step,) = hold(simulator, 0, 1)
    errors = step.observation - step.truth
    assert stats.kstest(errors.ravel(), stats.norm(0, 0.3).cdf).pvalue > 0.001
    assert abs(np.corrcoef(errors.T)[0, 1]) < 0.08
    np.testing.assert_array_equal(step.reward, -np.abs(simulator.scene.qpos[:, 0]))


@pytest.mark.parametrize(
    ("values", "action", "low", "high"),
    [
        ({"action.noise": 0.1}, 0.5, 0.3, 0.7),
        ({"action.gain_noise": 0.2}, 0.5, 0.4, 0.6),
        ({"action.noise": 0.1, "action.offset": -0.05}, 0, -0.3, 0.1),
    ],
)
def test_action_noise(values, action, low, high):
    forces = velocity_gains(started(Cart, fixed(values), 200), action, 5)
    assert is_uniform(forces / 2, low, high)


def test_actions_are_clipped_after_noise():
    forces = velocity_gains(started(Cart, fixed({"action.noise": 0.1}), 200), 5, 2)
    assert forces.max() == pytest.approx(2)
    assert forces.min() < 1.7


def test_random_forces_are_fresh_each_step_and_outside_the_limit():
    forces = velocity_gains(started(Cart, fixed({"joint.rail.force": 1.5}), 500), 1, 6)
    assert is_uniform(forces, 0.5, 3.5)
    assert abs(np.corrcoef(forces[4], forces[5])[0, 1]) < 0.15


def test_erfi_holds_one_force_in_half_the_episodes():
    regime = Regime(extends=("erfi",), parameters={"joint.rail.force": uniform(1, 1)})
    forces = velocity_gains(started(Cart, regime, 1000), 0, 4)
    constant = np.ptp(forces, axis=0) < 1e-9
    assert constant.mean() == pytest.approx(0.5, abs=0.05)
    assert is_uniform(forces[0, constant], -1, 1)


class CoarseCart(Cart):
    coarse_timestep = 0.05


@pytest.mark.parametrize("physics", ["reference", "coarse"])
def test_jitter_adds_its_mean_to_the_period(physics):
    simulator = started(CoarseCart, fixed({"loop.jitter": 0.004}), 1000, physics)
    hold(simulator, 1, 10)
    elapsed = simulator.scene.field("time")
    assert elapsed.mean() == pytest.approx(1.04, abs=0.002)
    np.testing.assert_allclose(simulator.scene.qvel[:, 0], 2 * elapsed)
