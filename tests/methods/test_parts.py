import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm
from toys import Cart, Reversible, started

import crossgap
from crossgap.evaluate.inputs import internals
from crossgap.learn import ppo
from crossgap.learn.gaussians import log_chance
from crossgap.learn.networks import mlp, mlp_weights
from crossgap.learn.settings import resolve_settings
from crossgap.methods.adaptive.learner import unrolled
from crossgap.methods.adaptive.networks import two_branch_weights
from crossgap.methods.dynamics import influential_dynamics, varied_dynamics
from crossgap.methods.epi.losses import probing_bonus, separation_loss
from crossgap.methods.epi.settings import EpiSettings
from crossgap.methods.epi.vine import Vine
from crossgap.methods.history import empty_history, pushed


@given(st.integers(0, 99))
def test_the_lstm_follows_the_textbook_and_restarts_with_each_episode(seed):
    rng = np.random.default_rng(seed)
    weights = two_branch_weights([1, 1, 1], 2, 3, rng)
    frames, goes_on = rng.normal(size=(1, 6, 2)).astype("f"), rng.random((1, 6, 1)) < 0.7
    states = unrolled(weights, jnp.zeros((1, 6)), jnp.array(frames), goes_on)[0]
    output = cell = np.zeros(3)
    for frame, on, state in zip(frames[0], goes_on[0], states, strict=True):
        x = np.maximum(frame @ weights["w_frame"] + weights["b_frame"], 0)
        gates = x @ weights["w_gates"] + on * output @ weights["w_memory"] + weights["b_gates"]
        admit, keep, emit, candidate = np.split(gates, 4)
        cell = expit(keep) * on * cell + expit(admit) * np.tanh(candidate)
        output = expit(emit) * np.tanh(cell)
        np.testing.assert_allclose(state, np.r_[output, cell], atol=1e-5)


def test_a_history_starts_as_its_first_frame():
    """Pitfall 21."""
    state, seen = empty_history(1, 3, 1), []
    for value in (5.0, 6.0, 7.0, 8.0):
        state = {"history": pushed(state, np.array([[value]])), "age": state["age"] + 1}
        seen.append(state["history"][0].tolist())
    assert seen == [[5, 5, 5], [5, 5, 6], [5, 6, 7], [6, 7, 8]]


def test_dynamics_are_ranked_by_effect_and_shared_draws_count_once():
    ranges = {
        "joint.rail.damping": crossgap.uniform(0, 1e-3),
        "body.cart.mass": crossgap.uniform(1, 3),
        "geom.cart.{friction,spin_friction}": crossgap.scaled(0.5, 2, shared=True),
        "action.noise": crossgap.uniform(0, 0.1),
    }
    simulator = started(Cart, crossgap.Regime(parameters=ranges), 200)
    names = ["body.cart.mass", "joint.rail.damping", "geom.cart.friction"]
    assert varied_dynamics(simulator, True).labels == names
    assert influential_dynamics(simulator, 9, True, 0).labels == names[:2]
    mass = influential_dynamics(simulator, 1, True, 0)
    np.testing.assert_allclose(
        mass(simulator.parameters.values), simulator.parameters[names[0]] - 2
    )
    binned = mass(mass.binned(200, 5, np.random.default_rng(0)))
    np.testing.assert_allclose(np.unique(binned), [-0.8, -0.4, 0, 0.4, 0.8], atol=0.06)


def test_gains_that_the_coarse_servo_ignores_are_left_out():
    regime = crossgap.Regime(parameters={"servo.j1.{kp,ki}": crossgap.scaled(0.5, 2)})
    for physics, expected in (("coarse", {"kp"}), ("reference", {"kp", "ki"})):
        labels = influential_dynamics(started("reach", regime, 1, physics), 9, True, 0).labels
        assert {label[-2:] for label in labels} == expected


def test_vine_steps_the_same_states_under_each_set():
    simulator, rng = started(Reversible, "dr"), np.random.default_rng(0)
    settings = resolve_settings(EpiSettings, "default", {"scaling": "none"}, simulator)
    start = mlp_weights([1, 1], rng) | {"mean": 0, "scale": 1, "limit": 9}
    dynamics = influential_dynamics(simulator, 1, True, 0)
    vine = Vine(simulator, start, dynamics, settings, 0)
    position, action = vine.transitions.inputs.T
    expected = position + 0.1 * 0.5 * action * dynamics(vine.sets)
    np.testing.assert_allclose(vine.transitions.targets[..., 0], expected, atol=1e-6)
    assert 0.05 < np.mean(np.abs(action) > 0.02) < 0.4  # the ε-greedy share


def test_the_separation_loss_is_hinged():
    embedding = np.array([[-0.3, 0.3], [0.04, 0.04], [0.9, 0.9]])[..., None]
    assert separation_loss(embedding, np.arange(3)) == pytest.approx(2 * 0.06 + 0.2 / 3, abs=1e-5)
    assert separation_loss(embedding[1:], np.arange(2)) == 0
    assert separation_loss(embedding[:2], np.zeros(2)) == pytest.approx(0.2 / 2)


def test_probing_is_rewarded_for_better_prediction():
    without, informed = np.full(3, 1.0), np.array([0.999, 1.5, 0.5])
    np.testing.assert_allclose(probing_bonus(without, informed, 5e4, False), [50, 0, 500])
    np.testing.assert_allclose(probing_bonus(4 * without, 4 * informed, 2, True), [0.002, -1, 1])


def test_returns_bootstrap_and_skip_padding():
    reward, valid = jnp.ones((3, 2)), jnp.array([[1, 1], [1, 0], [1, 0]])
    returns = ppo.discounted_returns(reward, valid, jnp.array([8.0, 0]), 0.5)
    np.testing.assert_allclose(returns[0], [1 + 0.5 + 0.25 + 1, 1])


def test_ppo_moves_to_the_better_action_and_stops_at_the_clip():
    rng = np.random.default_rng(0)
    actor = {name: 0 * w for name, w in mlp_weights([1, 1], rng).items()}
    state = ppo.State.of(actor | {"log_spread": np.zeros(1, "f")}, mlp_weights([1, 1], rng))
    action, one = np.full((600, 1, 1), 1, "f"), np.ones((600, 1), "f")
    chance = log_chance(action, np.zeros(1))
    np.testing.assert_allclose(chance, norm.logpdf(1) * one, rtol=1e-6)
    batches = ppo.Samples(0 * action, action, chance, 0.3 * one, one, one)
    state = ppo.update(state, batches, (1e-3, 1e-2), 0.2, 0.0)
    mean, spread = np.tanh(state.actor["b0"]), np.exp(state.actor["log_spread"])
    assert norm.pdf(1, mean, spread) / norm.pdf(1) == pytest.approx(1.2, abs=0.02)
    assert mlp(state.critic, jnp.zeros(1)) == pytest.approx(0.3, abs=0.01)


def test_the_sawyer_reports_its_joints_and_their_last_command():
    simulator = started("reach", count=2)
    simulator.step(np.ones((2, 3)))
    simulator.reset([1])
    angles, speeds, commands = np.split(internals(simulator), 3, axis=1)
    np.testing.assert_array_equal(angles, simulator.scene.qpos)
    np.testing.assert_allclose(commands[0], speeds[0], atol=0.15)
    assert commands[0].any() and not commands[1].any()
